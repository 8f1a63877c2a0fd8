"""Write both lab reports from lab_report.source.md: `python -m examples.build_notebooks`.

In the source, «English|中文» gives a passage in both languages. Everything else is shared.
"""

import re
from pathlib import Path

import jupytext
import nbformat

DIRECTORY = Path(__file__).parent
NOTEBOOK_PATHS = {"en": DIRECTORY / "lab_report.ipynb", "zh": DIRECTORY / "lab_report.zh.ipynb"}
BILINGUAL_PATTERN = re.compile(r"«(?P<en>[^«|»]*)\|(?P<zh>[^«|»]*)»")


def build_notebook(language: str) -> nbformat.NotebookNode:
    source = (DIRECTORY / "lab_report.source.md").read_text(encoding="utf-8")
    source = source.removeprefix("<!-- fmt:off -->\n")  # ruff formats the notebooks, not their source
    notebook = jupytext.reads(BILINGUAL_PATTERN.sub(lambda match: match[language], source), "md")
    notebook.metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"  # the default is random, and would change on every build
        cell.metadata = {}
    return notebook


if __name__ == "__main__":
    for language, path in NOTEBOOK_PATHS.items():
        nbformat.write(build_notebook(language), path)
