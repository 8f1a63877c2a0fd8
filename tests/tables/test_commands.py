"""`dtree fit` and `dtree predict`."""

import csv
import io
import json
from pathlib import Path

import pytest

from dtree import DecisionTreeClassifier
from dtree.cli import main
from dtree.tables import classic
from tests.support.tables import WATERMELON_CSV, write_churn_table

PENGUINS = classic("penguins")
SMALL_TABLE = "id,size,region,kind\n" + "".join(
    f"{index},{index % 10}.5,{['NA', 'EU'][index % 3 == 0]},{'ab'[index % 10 > 4 and index % 3 > 0]}\n"
    for index in range(60)
)


@pytest.fixture
def run_command(tmp_path, monkeypatch, capsys):
    """Run `dtree` beside the given CSV files, and return its exit code, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, text in files.items():
            Path(f"{name}.csv").write_text(text, encoding="utf-8")
        return main(command.split()), *capsys.readouterr()

    return run


def parse_csv(text):
    return list(csv.reader(io.StringIO(text)))


def test_fit_reports_its_choices(run_command):
    exit_code, output, messages = run_command("fit t.csv --json", t=SMALL_TABLE)
    report = json.loads(output)
    assert (exit_code, report["target"], report["task"]) == (0, "kind", "classification")
    assert (report["features"], report["score"]) == (["size", "region"], 1)
    assert "“id” (an ID for each row)" in messages
    report = json.loads(run_command("fit t.csv --json --target size --include id --exclude kind")[1])
    assert (report["task"], report["features"]) == ("regression", ["id", "region"])


def test_balanced_weights_raise_the_recall_of_a_rare_class(run_command):
    plain = json.loads(run_command("fit t.csv --json", t=write_churn_table())[1])
    balanced = json.loads(run_command("fit t.csv --json --class-weight balanced")[1])
    assert plain["recall"]["yes"] == 0
    assert plain["auc"] > 0.7
    assert balanced["recall"]["yes"] > 0.6


def test_predict_passes_cells_through_unchanged(run_command):
    run_command("fit t.csv --output m.json", t=SMALL_TABLE)
    new_rows = 'REGION;code;size;prediction\nNA; 00123 ;7,50;"=1;2"\nEU;1e3;9;NA\nAsia;;1;\n'
    exit_code, output, messages = run_command("predict m.json new.csv", new=new_rows)
    assert exit_code == 0
    assert parse_csv(output) == [
        ["REGION", "code", "size", "prediction", "prediction (2)"],
        ["NA", " 00123 ", "7,50", "=1;2", "b"],
        ["EU", "1e3", "9", "NA", "a"],
        ["Asia", "", "1", "", "a"],
    ]
    assert "first “Asia” in line 4" in messages


def test_predict_reads_one_row_with_the_types_of_training(run_command):
    table = "rooms,day,kind\n" + "".join(
        f"{rooms},{day}/01/2024,{'ab'[rooms == '2' and day > 4]}\n"
        for rooms in ("1", "2", "3+")
        for day in range(1, 20)
    )
    run_command("fit t.csv --output m.json", t=table)
    for day, expected in ("02/01/2024", "a"), ("01/02/2024", "b"):
        output = run_command("predict m.json new.csv", new=f"rooms,day\n2,{day}\n")[1]
        assert parse_csv(output)[1] == ["2", day, expected]


@pytest.mark.parametrize("algorithm", ["CART --max-depth 9", "ID3", "C4.5"])
def test_a_fully_grown_model_predicts_its_training_labels(run_command, algorithm):
    run_command(f"fit t.csv --output m.json --algorithm {algorithm}", t=WATERMELON_CSV)
    _header, *rows = parse_csv(run_command("predict m.json t.csv")[1])
    assert [row[-1] for row in rows] == [row[-2] for row in rows]


def test_model_files_are_shared_with_the_library(run_command):
    X = PENGUINS.iloc[:, :-1]
    run_command("fit t.csv --output fitted.json", t=PENGUINS.to_csv(index=False))
    DecisionTreeClassifier(max_depth=2).fit(X, PENGUINS["species"]).save("saved.json")
    for name in "fitted.json", "saved.json":
        _header, *rows = parse_csv(run_command(f"predict {name} t.csv")[1])
        assert [row[-1] for row in rows] == list(DecisionTreeClassifier.load(name).predict(X))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit absent.csv", "No such file"),
        ("fit t.csv --target colour", "no column called “colour”"),
        ("fit t.csv --target size --class-weight balanced", "class weights need classes"),
        ("fit t.csv --target size --algorithm id3", "ID3 and C4.5 need classes"),
        ("fit t.csv --algorithm id3 --ccp-alpha 0.1", "for CART only"),
        ("fit t.csv --output t.csv", "would overwrite the table"),
        ("fit ambiguous.csv", "--decimal"),
        ("predict t.csv t.csv", "not a dtree model"),
        ("predict m.json ambiguous.csv", "lacks columns that the tree was fitted on: “size”, “region”"),
    ],
)
def test_bad_input_is_named(run_command, command, message):
    run_command("fit t.csv --output m.json", t=SMALL_TABLE, ambiguous="a;b\n900;x\n1.250;y\n")
    exit_code, output, messages = run_command(command)
    assert (exit_code, output) == (1, "")
    assert message in messages
