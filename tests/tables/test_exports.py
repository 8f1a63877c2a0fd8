"""The downloads: the script fits the same tree, the rules are readable, and a user's text stays text."""

import csv
import io
import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from dtree.tables import ImportOptions, classic, learners
from dtree.tables.analysis import Choices, analyze
from dtree.tables.learners import Algorithm, TreeSettings
from dtree.tables.model import export_predictions
from dtree.tables.script import build_script
from dtree.tables.sources import BuiltinSource, FileSource, PastedSource
from dtree.tree.export.diagram import Diagram
from tests.support.tables import (
    MARKUP_CLASSES,
    MARKUP_NAMES,
    WATERMELON_CSV,
    write_churn_table,
    write_markup_table,
)

PENGUINS = classic("penguins").assign(sex=lambda rows: rows["sex"].map({"male": 1, "female": 0}))
PENGUINS_FILE = FileSource("p.csv", ("Title\n" + PENGUINS.to_csv(sep=";", decimal=",", index=False)).encode())
MARKUP_FILE = FileSource('it\'s "a" {file}.csv', write_markup_table(";").encode("gbk"))
DAYS = pd.date_range("2023-11-01", "2024-02-29")
REVENUE = PastedSource(
    pd.DataFrame({"Date": DAYS, "Revenue": 100.1 * (DAYS.year - 2022) + DAYS.day % 3}).to_csv(index=False)
)
ID3 = Choices(settings=TreeSettings(Algorithm.ID3))
C45 = Choices(settings=TreeSettings(Algorithm.C45))
BALANCED = Choices(
    settings=TreeSettings(class_weight="balanced", criterion="entropy", min_samples_leaf=5, ccp_alpha=0.001)
)
CASES = {
    "missing values and class codes": (PENGUINS_FILE, Choices(target="sex")),
    "regression": (BuiltinSource("diabetes", "en"), Choices()),
    "Chinese": (BuiltinSource("weather", "zh"), C45),
    "a chosen decimal separator": (
        PastedSource("a;y\n900;u\n1.250;v\n700;u\n1.100;v\n"),
        Choices(ImportOptions(decimal=",")),
    ),
    "dates": (REVENUE, Choices()),
    "every CART setting": (PastedSource(write_churn_table(300)), BALANCED),
    "continuous features by ID3": (PastedSource(WATERMELON_CSV), ID3),
    "markup": (MARKUP_FILE, Choices()),
    "markup by ID3": (MARKUP_FILE, ID3),
    "pasted markup": (PastedSource(write_markup_table("\t")), C45),
}
# What version 0.3's page gave out.
RELEASED_SCRIPT = """\
from dtree.tables import read_table
from dtree.tables.learners import as_categories
from dtree.tables.multiway import c45, grow, id3
from dtree.tables.multiway_export import rules
from dtree import DecisionTreeClassifier

table = read_table('p.csv', decimal=',').frame
rows = table.dropna(subset=['sex'])
X, y = rows[['island', 'species']], rows['sex'].astype(int)

print(DecisionTreeClassifier(max_depth=2).fit(X, y).export_text())
print(rules(grow(as_categories(X), y.to_numpy(), id3, max_depth=2)))
"""


def build_model(source, choices, depth=3):
    return analyze(source, choices).build_model(depth)


@pytest.mark.parametrize("depth", [2, 7])
@pytest.mark.parametrize("case", CASES)
def test_the_script_fits_the_same_tree(case, depth, tmp_path, monkeypatch, capsys):
    source, choices = CASES[case]
    monkeypatch.chdir(tmp_path)
    if isinstance(source, FileSource):
        (tmp_path / source.name).write_bytes(source.content)
    analysis = analyze(source, choices)
    exec(build_script(source, analysis, depth), {})
    assert capsys.readouterr().out == analysis.build_model(depth).format_rules() + "\n"


def test_the_script_states_the_import_options():
    script = build_script(PENGUINS_FILE, analyze(PENGUINS_FILE, Choices()), 3)
    for text in "encoding='utf-8'", "separator=';'", "header_lines=(2,)", "decimal=','", "'island': 'text'":
        assert text in script


def test_a_released_script_still_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "p.csv").write_bytes(PENGUINS_FILE.content)
    exec(RELEASED_SCRIPT, {})
    assert "|--- island = Biscoe" in capsys.readouterr().out


def test_the_script_bins_a_large_table_as_the_page_does(monkeypatch):
    monkeypatch.setattr(learners, "LARGE_CELL_COUNT", 10)
    monkeypatch.setattr(learners, "BIN_COUNT", 8)
    source = BuiltinSource("penguins", "en")
    analysis = analyze(source, Choices())
    namespace = {}
    exec(build_script(source, analysis, 3), namespace)
    assert namespace["tree"].max_bins == 8
    assert namespace["tree"].to_json() == analysis.build_model(3).learner.estimator.to_json()


def test_dates_are_shown_as_dates_and_estimates_without_float_noise():
    analysis = analyze(REVENUE, Choices())
    model = analysis.build_model(1)
    assert analysis.result.validation_scores[0] > 0.9
    assert model.build_nodes()[0].title == "Date after 2023-12-31?"
    assert model.format_rules().splitlines()[:2] == [
        "|--- Date up to 2023-12-31",
        "|   |--- Revenue = 101.1 (n = 61)",
    ]


@pytest.mark.parametrize("class_weight", [None, "balanced"])
def test_leaves_give_the_true_rate_of_a_rare_class(class_weight):
    text = write_churn_table()
    model = build_model(
        PastedSource(text), Choices(settings=TreeSettings(class_weight=class_weight)), depth=1
    )
    yearly = pd.read_csv(io.StringIO(text)).query("plan == 'yearly'")["churn"]
    rate = f"{(yearly == 'yes').mean():.0%}"
    (leaf,) = (node for node in model.build_nodes() if node.title == f"churn = no (yes: {rate})")
    assert [count.weight for count in leaf.counts] == yearly.value_counts().tolist()
    assert re.search(rf"churn = no \(n = {len(yearly)}; no \d+%, yes {rate}\)", model.format_rules())


@pytest.mark.parametrize("algorithm", Algorithm)
def test_markup_stays_text_in_every_download(algorithm):
    model = build_model(MARKUP_FILE, Choices(settings=TreeSettings(algorithm)))
    diagram = ElementTree.fromstring(Diagram.from_nodes(model.build_nodes()).svg())
    assert not {"script", "img", "b", "i"} & {element.tag.rpartition("}")[2] for element in diagram.iter()}
    assert MARKUP_CLASSES[0] in "".join(diagram.itertext())
    assert all(name in model.format_rules() for name in MARKUP_NAMES)
    assert list(json.loads(model.to_json())["table"]["options"]["column_types"]) == MARKUP_NAMES


def test_spreadsheet_downloads_hold_no_formula():
    model = build_model(PastedSource("size,kind\n1,=a\n2,=a\n8,b\n9,b\n"), Choices())
    content = b"code;=remark;size\n00123;=1+1;-1,5\n7;-;9\n"
    csv_text = export_predictions(model, content, "csv").decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(csv_text))) == [
        ["code", "'=remark", "size", "prediction"],
        ["00123", "'=1+1", "-1,5", "'=a"],
        ["7", "-", "9", "b"],
    ]
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(export_predictions(model, content, "xlsx")))
    assert workbook.get_sheet_by_index(0, load_merged_cells=False).to_python() == [
        ["code", "=remark", "size", "prediction"],
        ["00123", "=1+1", "-1,5", "=a"],
        [7, "-", 9, "b"],
    ]
