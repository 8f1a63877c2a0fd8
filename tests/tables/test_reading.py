"""A file as people save it gives the same table as a clean one, or a message that names the cause."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtree.i18n import InputError
from dtree.tables import read_rows, read_table
from dtree.tables.parsing.grid import MAX_CELLS, MAX_COLUMNS
from tests.support.tables import to_lists, write_markup_table, write_workbook

HEADER = ["城市", "面积", "楼层", "价格", "电梯"]
ROWS = [
    ["北京", 89.5, 3, 5200000, "有"],
    ["上海", 120.25, None, 8100000, "有"],
    [None, 65.0, 6, 2300000, "无"],
    ["北京", 70.125, 2, 4100000, "无"],
    ["上海", None, 20, 6900000, "有"],
    ["广州", 110.0, 15, 4000000, "有"],
    ["广州", 55.5, 5, 3300000, "无"],
]
CLEAN = pd.DataFrame(ROWS, columns=HEADER)


def write_csv(separator=",", missing="", format_number=str, header=HEADER, rows=ROWS, **dialect):
    file = io.StringIO()

    def format_cell(cell):
        if cell is None:
            return missing
        return cell if isinstance(cell, str) else format_number(cell)

    cells = [list(map(format_cell, row)) for row in rows]
    csv.writer(file, delimiter=separator, **{"lineterminator": "\n"} | dialect).writerows([header, *cells])
    return file.getvalue()


def format_german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def join_notes(table):
    return " ".join(map(str, table.notes))


PLAIN = write_csv()
TEXTS = {
    "plain": PLAIN,
    "tabs": write_csv("\t"),
    "semicolons": write_csv(";"),
    "decimal commas": write_csv(";", format_number=lambda n: str(n).replace(".", ",")),
    "decimal commas in quotes": write_csv(format_number=lambda n: str(n).replace(".", ",")),
    "thousands commas": write_csv(format_number="{:,}".format),
    "thousands points": write_csv(";", format_number=format_german),
    "thousands spaces": write_csv(";", format_number=lambda n: format_german(n).replace(".", "\u202f")),
    "currency": write_csv(format_number="¥{:,}".format),
    "exponents": write_csv(format_number="{:E}".format),
    "full-width digits": PLAIN.replace("89.5", "８９．５"),
    "Chinese commas": PLAIN.replace(",", "，"),
    "spaces": write_csv(missing="NA").replace(",", "   "),
    "spaces after commas": write_csv(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "Windows line ends": write_csv(lineterminator="\r\n"),
    "old Mac line ends": write_csv(lineterminator="\r"),
    "no last line end": PLAIN.rstrip(),
    "a title": "房价, 2024\n\n" + PLAIN,
    "a title that Excel padded": "房价,,,,\n,,,,\n" + PLAIN,
    "export details": "Exported by,Li\nDate,2024-01-01\n" + PLAIN,
    "group names": "位置,大小,大小,其他,其他\n" + PLAIN,
    "units": PLAIN.replace("\n", "\n,m2,层,元,\n", 1),
    "two files joined": write_csv(rows=ROWS[:4]) + write_csv(rows=ROWS[4:]),
    "a separator line": "sep=;\n" + write_csv(";"),
    "empty rows": "\n" + PLAIN.replace("有\n", "有\n\n , \n,,,,\n"),
    "a separator after each row": PLAIN.replace("\n", ",\n"),
    "a total and a footnote": PLAIN + "合计,510,51,33900000,\n\n来源：统计局\n",
    "Markdown": "```\n|"
    + write_csv("|").replace("\n", "|\n|").replace("\n", "\n|---|--:|---|---|:-:|\n", 1)
    + "\n```",
    "full-width spaces": write_csv(missing="NA").replace(",", "\u3000"),
    "currency codes": write_csv(format_number="EUR {}".format),
    "single quotes": write_csv(quoting=csv.QUOTE_ALL, quotechar="'"),
    "each line quoted": "".join(
        f'"{line}"\n' for line in write_csv(";", quoting=csv.QUOTE_ALL).replace('"', '""').splitlines()
    ),
    "comments": "# Prices\n# city, area, floor, price, lift\n"
    + PLAIN.replace("有\n", "有\n# checked, twice\n", 1),
    "a commented header": "# " + PLAIN,
    "a total without a label": PLAIN + ",510.375,51,33900000,\n",
    "a total and a mean": PLAIN + "Total,510.4,51,33900000,\nAverage,85.06,8.5,4842857,\n",
    "subtotals": write_csv(
        rows=[
            *ROWS[:4],
            ["小计", 344.875, 11, 19700000, None],
            *ROWS[4:],
            ["小计", 165.5, 40, 14200000, None],
        ]
    ),
    "Orange": write_csv("\t", rows=[list("dcccd"), [*[None] * 4, "class"], *ROWS]),
    "ARFF": "% Prices\n@RELATION flats\n@attribute '城市' string\n@attribute 面积 real\n"
    + "@attribute 楼层 integer\n@attribute 价格 numeric\n@attribute 电梯 {有, 无}\n@data\n% rows\n"
    + write_csv(missing="?").partition("\n")[2],
    **{
        f"missing values as {token}": write_csv(missing=token)
        for token in ["NA", "n/a", "NULL", "NaN", "?", "-", "#N/A"]
    },
}
FILES = {name: text.encode() for name, text in TEXTS.items()} | {
    **{encoding: PLAIN.encode(encoding) for encoding in ["utf-8-sig", "utf-16", "gbk"]},
    "a workbook": write_workbook(data=[HEADER, *ROWS]),
    "a workbook with notes and a title": write_workbook(
        notes=[["About", "this"], ["It", "is"]],
        data=[["房价"], [], *([None, *row] for row in [HEADER, *ROWS])],
    ),
    "numbers stored as text": write_workbook(
        data=list(csv.reader(io.StringIO(write_csv(format_number=format_german))))
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_as_people_save_it_gives_the_clean_table(name):
    table = read_table(FILES[name])
    assert to_lists(table.frame) == to_lists(CLEAN)
    assert read_table(FILES[name], **table.options.to_dict()).frame.equals(table.frame)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (write_markup_table(), "gbk"),
        (write_markup_table(), "utf-8"),
        ("x,y,类别\n1,2,甲\n3,4,乙\n", "gbk"),
        ("a,b,c\n" + "1,2,是\n3,4,否\n" * 200, "gbk"),
        ("id,city\n" + "1,北京\n2,上海\n" * 5, "gbk"),
        ("企鹅\n编号,种类\n1,a\n2,b\n", "gbk"),
        ("id,answer\n1,はい\n2,いいえ\n", "cp932"),
        ("id,city\n1,서울\n2,부산\n", "cp949"),
        ("id,city\n1,台北\n2,高雄\n3,臺中\n", "big5"),
        ("id,city\n1,Москва\n2,Казань\n", "cp1251"),
        ("a,b\n" + "1,x\n" * 100_000 + "2,北京\n", "gbk"),
        ("Größe;Art\n1,5;Möwe\n3,5;Bär\n", "cp1252"),
    ],
    ids=lambda value: value[:12],
)
def test_a_few_cells_identify_the_encoding(text, encoding):
    assert to_lists(read_table(text.encode(encoding)).frame) == to_lists(read_rows(text).frame)


@pytest.mark.parametrize(
    ("text", "names", "row_count"),
    [
        ("5.1,3.5,a\n4.9,3.0,b\n4.7,3.2,a\n", ["A", "B", "C"], 3),
        ("hot,yes\ncold,no\nhot,no\ncold,yes\nhot,yes\ncold,no\n", ["A", "B"], 6),
        ("0,1,2,y\n5.1,3.5,1,a\n4.9,3.0,2,b\n", ["0", "1", "2", "y"], 2),
        ("land,2023,2024\nx,1.5,2\ny,3,4\n", ["land", "2023", "2024"], 2),
        (",a,a,y\nr,1,2,u\ns,3,4,v\n", ["A", "a", "a (2)", "y"], 2),
        ("who,400,450,500\nx,0.1,0.2,0.3\ny,0.2,0.1,0.5\n", ["who", "400", "450", "500"], 2),
        ("1,2,a\n4,7,b\n3,3,a\n", ["A", "B", "C"], 3),
        ("Saved,today\n\nsize,kind\n1,a\n2,b\n3,a\n", ["size", "kind"], 3),
        ("x,y\nabout 3,p\n2,q\n3,p\n5,q\n6,p\n", ["x", "y"], 5),
        ("sky,play\nsunny,no\nrain,yes\n", ["sky", "play"], 2),
        ("kind,a,b\nx,NA,NA\ny,1,2\nx,3,4\n", ["kind", "a", "b"], 3),
        ("1,2,3,low\n3,1,1,high\n2,3,2,high\n2,2,1,low\n", ["A", "B", "C", "D"], 4),
        ("land,1/22/20,1/23/20\nx,0,1\ny,2,3\n", ["land", "1/22/20", "1/23/20"], 2),
        ("2024-01-31,7:30\n2024-02-01,8:00\n", ["A", "B"], 2),
        ("name,maths,art\nAnn,absent,absent\nBo,1,2\nCy,3,5\n", ["name", "maths", "art"], 3),
        ("firm,sales,ok\nShell,5,yes\nTotal,5,no\nEni,3,no\n", ["firm", "sales", "ok"], 3),
        ("#ff0000,1,a\n#0000ff,2,b\n#abcdef,3,a\n", ["A", "B", "C"], 3),
        ("#,kind,size\n1,a,2.5\n2,b,3.5\n", ["#", "kind", "size"], 2),
        ('"size" "kind"\n"1" 2.5 "a b"\n"2" 3.5 "c"\n', ["A", "size", "kind"], 2),
        ("Sky    Wind speed\nclear  very strong\ngrey   light\n", ["Sky", "Wind speed"], 2),
        ('1.5  2\t"a b"\n2.5  3\t"c d"\n', ["A", "B", "C"], 2),
        (
            "size,Spring,,Autumn,\n,min,max,min,max\n1,2,3,4,5\n2,3,4,5,7\n",
            ["size", "Spring min", "Spring max", "Autumn min", "Autumn max"],
            2,
        ),
        ("rating,price,sold\nGood,1,no\nPoor,3,yes\nAverage,2,yes\n", ["rating", "price", "sold"], 3),
        ("rating,price\nGood,1\nPoor,3\nAverage,9\n", ["rating", "price"], 3),
        ("rating,price\nGood,1\nPoor,5\nAverage,5\n", ["rating", "price"], 3),
        ("a,b\n1,1\n2,1\n3,2\n", ["a", "b"], 3),
        ("name,size\nx,1\ny,2\nz,\n", ["name", "size"], 3),
        ('"a\nb",c\n1,2\n', ["a b", "c"], 1),
    ],
)
def test_the_header_and_the_rows_are_located(text, names, row_count):
    frame = read_rows(text).frame
    assert (list(frame), len(frame)) == (names, row_count)


@pytest.mark.parametrize("word", ["about 70", "inf", "1e999"])
def test_a_word_among_numbers_is_missing_and_its_line_is_named(word):
    table = read_rows('"a\ntitle"\n\n' + PLAIN.replace("70.125", word))
    assert to_lists(table.frame)["面积"] == [89.5, 120.25, 65, None, None, 110, 55.5]
    assert f"Line 8: “{word}” is not a number" in join_notes(table)


def test_a_total_with_other_numbers_is_kept_and_reported():
    table = read_rows("shop,sales\nnorth,5\nsouth,7\nTotal,99\n")
    assert len(table.frame) == 3
    assert "was kept as data" in join_notes(table)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"header": None}, {"A": ["a", "1", "3", "-9"], "B": ["b", "x", "y", "y"]}),
        ({"header": 1}, {"1": [3, -9], "x": ["y", "y"]}),
        ({"header_lines": [2]}, {"1": [3, -9], "x": ["y", "y"]}),
        ({"skipped_lines": [2, 4]}, {"a": [3], "b": ["y"]}),
        ({"missing_values": ["-9", "x"]}, {"a": [1, 3, None], "b": [None, "y", "y"]}),
        ({"column_types": {"a": "text"}}, {"a": ["1", "3", "-9"], "b": ["x", "y", "y"]}),
    ],
    ids=str,
)
def test_an_option_overrides_inference(options, expected):
    data = "a:b\n1:x\n3:y\n-9:y\n".encode("utf-32")
    assert to_lists(read_table(data, encoding="utf-32", separator=":", **options).frame) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "not the name of an encoding"),
        ({"encoding": "ascii"}, "line 1 is not valid ascii"),
        ({"decimal": ";"}, "decimal must be"),
        ({"separator": "ab"}, "separator must be"),
        ({"missing_values": "NA"}, "must be a sequence of str"),
        ({"header": 99}, "line 100 is empty"),
        ({"column_types": {"size": "text"}}, "no column called “size”"),
        ({"column_types": {"城市": "city"}}, "must be one of"),
    ],
    ids=str,
)
def test_an_invalid_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        read_table(PLAIN.encode(), **options)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b" \n,,\n", "empty"),
        (b"<html><table></table></html>", "HTML or XML"),
        (b"a,b\n", "no rows under the header in line 1"),
        (b"a\n1\n2\n", "only one column"),
        (b"a,b,c\n1,2,x\n\n3,4,5,y\n5,6,x\n", "line 4 has 4 cells, but line 1 has 3"),
        (b"a,b,c\n1,2,x\n3,y\n5,6,x\n", "line 3 has 2 of the 3 cells"),
        (b"a,b,c\n1,2,x\n5,6,x\n3,4", "line 4 has 2 of the 3 cells"),
        (b"a,b\n1,5,x\n2,5,y\n3,5,x\n", "line 2 has 3 cells, but line 1 has 2"),
        (b'a,b\n1,x\n2,"y\n3,x\n4,y\n', "line 3 opens a quotation mark"),
        (b'a,b\n1,x\n"2,y\n3,x\n4,y\n', "line 3 opens a quotation mark"),
        (b'a,b\n1,"x\n2,y\n3,x\n4,"y\n5,x\n', "line 2 opens a quotation mark"),
        (write_workbook(data=[HEADER, *ROWS])[:900], "damaged"),
        (write_workbook(data=[]), "empty"),
        (np.random.default_rng(0).bytes(3000), "neither a workbook nor readable text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_names_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)


def test_a_table_past_the_limits_is_refused():
    with pytest.raises(InputError, match="1,001 columns"):
        read_rows(("1," * MAX_COLUMNS + "1\n") * 3)
    with pytest.raises(InputError, match="over 10,000,000 cells"):
        read_rows(("1," * 99 + "1\n") * 100_002)
    with pytest.raises(InputError, match="over 10,000,000 cells"):
        read_table(b"\x81\xff" + b"1," * 3 * MAX_CELLS)  # before it is found to be undecodable


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.lists(
        st.lists(
            st.sampled_from([*'ab12"-;\t ', "", "1,5", "2.5", "NA", "合计", "#", "Total", "7:30"]), max_size=4
        ),
        max_size=7,
    )
)
def test_any_text_gives_a_table_or_a_message(rows):
    try:
        frame = read_rows("\n".join(map(",".join, rows))).frame
    except InputError as error:
        assert str(error)  # noqa: PT017
    else:
        assert len(frame) >= 1
        assert frame.columns.is_unique
        assert {str(dtype) for dtype in frame.dtypes} <= {"float64", "category"}
