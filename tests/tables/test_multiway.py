import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from dtree.tables.datasets import load_weather
from dtree.tables.multiway import c45, compute_splits, grow, id3, predict, split_by_column
from dtree.tree.plain import entropy
from tests.support.tables import load_watermelon

X, Y = load_weather().iloc[:, :-1], load_weather().iloc[:, -1].to_numpy()


def to_nested_dict(node):
    if node.split is None:
        return node.label
    return {node.split.column: {value: to_nested_dict(child) for value, child in node.children.items()}}


def test_the_weather_scores_are_the_published_ones():
    splits = compute_splits(X, Y)
    assert [split.gain for split in splits] == pytest.approx([0.246, 0.029, 0.151, 0.048], abs=0.001)
    assert [split.gain_ratio for split in splits] == pytest.approx([0.156, 0.019, 0.152, 0.049], abs=0.001)
    assert [split.gini for split in splits] == pytest.approx([0.343, 0.440, 0.367, 0.429], abs=0.001)


@pytest.mark.parametrize("choose", [id3, c45])
def test_the_weather_tree_is_the_published_one(choose):
    tree = grow(X, Y, choose)
    assert to_nested_dict(tree) == {
        "outlook": {
            "sunny": {"humidity": {"high": "stay in", "normal": "play"}},
            "overcast": "play",
            "rain": {"wind": {"weak": "play", "strong": "stay in"}},
        }
    }
    assert [predict(tree, row) for row in X.to_dict("records")] == list(Y)


def test_id3_splits_on_an_id_column_and_c45_does_not():
    with_id = X.assign(day=[f"D{n}" for n in range(14)])
    assert len(grow(with_id, Y, id3).children) == 14
    assert to_nested_dict(grow(with_id, Y, c45)) == to_nested_dict(grow(X, Y, c45))


def test_an_unseen_value_gets_the_majority_class_of_the_last_node():
    assert predict(grow(X, Y), {"outlook": "sunny", "humidity": "dry"}) == "stay in"


@pytest.mark.parametrize("seed", range(5))
def test_gain_is_mutual_information(seed):
    rng = np.random.default_rng(seed)
    table, y = pd.DataFrame(rng.choice(list("abcd"), (40, 3)), columns=list("pqr")), rng.integers(0, 3, 40)
    expected = [mutual_info_score(table[column], y) / np.log(2) for column in table]
    assert [split.gain for split in compute_splits(table, y)] == pytest.approx(expected)


def test_watermelon_gains_match_the_textbook():
    table = load_watermelon()
    splits = compute_splits(table.drop(columns=["编号", "好瓜"]), table["好瓜"].to_numpy())
    expected_gains = [0.109, 0.143, 0.141, 0.381, 0.289, 0.006, 0.262, 0.349]
    assert [split.gain for split in splits] == pytest.approx(expected_gains, abs=0.001)
    assert [split.threshold for split in splits[-2:]] == [0.3815, 0.126]


def test_watermelon_id3_tree_has_the_empty_branch():
    table = load_watermelon()
    tree = grow(table.loc[:, "色泽":"触感"], table["好瓜"].to_numpy())
    by_colour = {"色泽": {"青绿": "是", "乌黑": {"触感": {"硬滑": "是", "软粘": "否"}}, "浅白": "是"}}
    assert to_nested_dict(tree) == {
        "纹理": {
            "清晰": {"根蒂": {"蜷缩": "是", "稍蜷": by_colour, "硬挺": "否"}},
            "稍糊": {"触感": {"硬滑": "否", "软粘": "是"}},
            "模糊": "否",
        }
    }
    assert len(tree.children["清晰"].children["稍蜷"].children["浅白"].y) == 0


def test_watermelon_tree_bisects_continuous_features():
    table = load_watermelon()
    tree = grow(table.loc[:, "色泽":"含糖率"], table["好瓜"].to_numpy())
    assert to_nested_dict(tree.children["清晰"]) == {"密度": {"≤ 0.3815": "否", "> 0.3815": "是"}}
    assert [predict(tree, row) for row in table.to_dict("records")] == list(table["好瓜"])


@pytest.mark.parametrize(("min_branch_size", "expected_column"), [(1, "触感"), (2, "敲声")])
def test_c45_min_branch_size_decides_the_split(min_branch_size, expected_column):
    rows = load_watermelon().query("纹理 == '稍糊'")
    splits = compute_splits(rows.loc[:, "色泽":"触感"], rows["好瓜"].to_numpy())
    assert c45(splits, min_branch_size).column == expected_column


@pytest.mark.parametrize("seed", range(5))
def test_bisection_matches_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    values = rng.choice([*rng.normal(size=12), np.nan], 40)
    y = rng.integers(0, 3, 40)

    def compute_gain(threshold):
        groups = [y[values <= threshold], y[values > threshold], y[np.isnan(values)]]
        return entropy(y) - sum(len(group) * entropy(group) for group in groups if len(group)) / len(y)

    expected_gain = max(map(compute_gain, np.unique(values[~np.isnan(values)])))
    assert split_by_column(pd.Series(values), y).gain == pytest.approx(expected_gain)
