"""Decision trees written from scratch, and a handwriting reader made of one."""

# Lazy, so that `dtree --help` does not wait for numba and scikit-learn.
lazy from dtree.digits.reader import DigitReader
lazy from dtree.tree.comparison import compare_tree
lazy from dtree.tree.estimators.axis_aligned import DecisionTreeClassifier, DecisionTreeRegressor
lazy from dtree.tree.estimators.oblique import ObliqueTreeClassifier
lazy from dtree.tree.export.figure import plot_tree
lazy from dtree.tree.export.graphviz import export_graphviz
lazy from dtree.tree.export.text import export_text

__all__ = [
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "DigitReader",
    "ObliqueTreeClassifier",
    "compare_tree",
    "export_graphviz",
    "export_text",
    "plot_tree",
]
