from graphlib import TopologicalSorter

import grimp


def test_no_circle_passes_through_a_package_init():
    """import-linter forbids circles among siblings, but not between a module and its own package."""
    graph = grimp.build_graph("dtree", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # raises at a circle, and names it
    assert order.index("dtree.i18n") < order.index("dtree.cli")
