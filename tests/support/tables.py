"""Tables that several test modules use."""

import csv
import io

import numpy as np
import pandas as pd
import xlsxwriter

MARKUP_NAMES = [
    "<img src=x onerror=alert(1)>",
    "![a](http://127.0.0.1:9/a.png) **b** `c`",
    "'\"]]; raise SystemExit # {x} \\",
]
MARKUP_TARGET = "=1+1 </text><script>alert(1)</script>"
MARKUP_CLASSES = ["<b>甲</b>", '{0} & "乙"']


def write_markup_table(separator: str = ",") -> str:
    """A table whose names and values look like code, markup or formulas."""
    rng = np.random.default_rng(0)
    file = io.StringIO()
    rows = rng.choice(["<i>", ":red[x]", "$a$"], (60, 3))
    labels = [MARKUP_CLASSES[int((row == "<i>").any())] for row in rows]
    csv.writer(file, delimiter=separator).writerows(
        [[*MARKUP_NAMES, MARKUP_TARGET], *np.c_[rows, labels].tolist()]
    )
    return file.getvalue()


# Watermelon data set 3.0, table 4.3 of Zhou Zhihua's "Machine Learning" (2016).
WATERMELON_CSV = """\
编号,色泽,根蒂,敲声,纹理,脐部,触感,密度,含糖率,好瓜
1,青绿,蜷缩,浊响,清晰,凹陷,硬滑,0.697,0.460,是
2,乌黑,蜷缩,沉闷,清晰,凹陷,硬滑,0.774,0.376,是
3,乌黑,蜷缩,浊响,清晰,凹陷,硬滑,0.634,0.264,是
4,青绿,蜷缩,沉闷,清晰,凹陷,硬滑,0.608,0.318,是
5,浅白,蜷缩,浊响,清晰,凹陷,硬滑,0.556,0.215,是
6,青绿,稍蜷,浊响,清晰,稍凹,软粘,0.403,0.237,是
7,乌黑,稍蜷,浊响,稍糊,稍凹,软粘,0.481,0.149,是
8,乌黑,稍蜷,浊响,清晰,稍凹,硬滑,0.437,0.211,是
9,乌黑,稍蜷,沉闷,稍糊,稍凹,硬滑,0.666,0.091,否
10,青绿,硬挺,清脆,清晰,平坦,软粘,0.243,0.267,否
11,浅白,硬挺,清脆,模糊,平坦,硬滑,0.245,0.057,否
12,浅白,蜷缩,浊响,模糊,平坦,软粘,0.343,0.099,否
13,青绿,稍蜷,浊响,稍糊,凹陷,硬滑,0.639,0.161,否
14,浅白,稍蜷,沉闷,稍糊,凹陷,硬滑,0.657,0.198,否
15,乌黑,稍蜷,浊响,清晰,稍凹,软粘,0.360,0.370,否
16,浅白,蜷缩,浊响,模糊,平坦,硬滑,0.593,0.042,否
17,青绿,蜷缩,沉闷,稍糊,稍凹,硬滑,0.719,0.103,否
"""


def load_watermelon() -> pd.DataFrame:
    return pd.read_csv(io.StringIO(WATERMELON_CSV))


def write_workbook(**sheets: list[list]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for row_index, row in enumerate(rows):
                sheet.write_row(row_index, 0, row)
    return file.getvalue()


def write_churn_table(row_count: int = 2000) -> str:
    """About 7% of the rows churn, and no group of rows mostly does."""
    rng = np.random.default_rng(0)
    plans = rng.choice(["monthly", "yearly"], row_count)
    call_counts = rng.integers(0, 8, row_count)
    risks = np.where(plans == "monthly", 0.035, 0.005) * call_counts
    churn = np.where(rng.random(row_count) < risks, "yes", "no")
    return pd.DataFrame({"plan": plans, "calls": call_counts, "churn": churn}).to_csv(index=False)


def to_lists(frame: pd.DataFrame) -> dict[str, list]:
    return {name: [None if pd.isna(value) else value for value in frame[name]] for name in frame}
