"""Workbooks in the forms that Excel, WPS and LibreOffice write, and small ones that would need gigabytes."""

import io
import zipfile
from datetime import date, datetime, time

import numpy as np
import pytest
import xlsxwriter

from dtree.i18n import InputError
from dtree.tables import read_rows, read_table
from dtree.tables.parsing import workbook as workbook_parsing
from tests.support.tables import to_lists, write_workbook

ROWS = [["size", "kind"], *([size, "ab"[size % 2]] for size in range(6))]
EXPECTED = {"size": list(range(6)), "kind": list("ababab")}
SHEET_PART = "xl/worksheets/sheet1.xml"


def build_workbook(fill_sheet, **workbook_options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, workbook_options) as workbook:
        fill_sheet(workbook, workbook.add_worksheet())
    return file.getvalue()


def write_rows(sheet, rows=ROWS, first_row=0):
    for row_index, row in enumerate(rows, first_row):
        sheet.write_row(row_index, 0, row)


def edit_sheet_xml(data, old, new):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(output, "w") as archive:
        assert old in source.read(SHEET_PART)
        for name in source.namelist():
            archive.writestr(
                name, source.read(name).replace(old, new) if name == SHEET_PART else source.read(name)
            )
    return output.getvalue()


def write_ods(rows_xml):
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "table")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {namespaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{rows_xml}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    return file.getvalue()


def format_ods_row(value, row_count, column_count):
    attributes = "" if value is None else f'office:value-type="float" office:value="{value}"'
    cell = f'<table:table-cell {attributes} table:number-columns-repeated="{column_count}"/>'
    return f'<table:table-row table:number-rows-repeated="{row_count}">{cell}</table:table-row>'


@pytest.mark.parametrize("date_1904", [False, True])
def test_formatted_cells_equal_their_csv_export(date_1904):
    def fill_sheet(workbook, sheet):
        # WPS and the Chinese Excel use these formats for dates and for money.
        formats = ["0%", 'yyyy"年"m"月"d"日"', "h:mm", "yyyy/m/d h:mm", '"￥"#,##0.00', "General", "@"]
        sheet.write_row(0, 0, ["rate", "day", "time", "moment", "price", "paid", "code"])
        rows = [
            [0.12, date(2024, 1, 31), time(7, 59), datetime(2024, 1, 31, 8, 5), 1234.5, True, "00123"],
            [0.5, date(2023, 6, 1), time(18), datetime(2023, 6, 1, 23), 1.234, False, "00456"],
        ]
        for row_index, row in enumerate(rows, 1):
            for position, (cell, number_format) in enumerate(zip(row, formats, strict=True)):
                sheet.write(row_index, position, cell, workbook.add_format({"num_format": number_format}))

    exported = read_rows(
        "rate,day,time,moment,price,paid,code\n"
        '12%,2024年1月31日,7:59,2024/1/31 8:05,"￥1,234.50",TRUE,00123\n'
        "50%,2023年6月1日,18:00,2023/6/1 23:00,￥1.234,FALSE,00456\n"
    )
    table = read_table(build_workbook(fill_sheet, date_1904=date_1904))
    assert to_lists(table.frame) == to_lists(exported.frame)
    assert table.column_types == exported.column_types


def test_formulas_give_their_stored_results():
    def fill_sheet(_workbook, sheet):
        write_rows(sheet)
        sheet.write_formula("A2", "=1-1", value=0)
        sheet.write_formula("A3", "=1/0", value="#DIV/0!")
        sheet.write("A8", "=SUM(A2:A7)", None, 14)

    assert to_lists(read_table(build_workbook(fill_sheet)).frame) == EXPECTED | {
        "size": [0, None, 2, 3, 4, 5]
    }


def test_inline_strings_and_a_wrong_dimension_are_read():
    data = build_workbook(lambda _workbook, sheet: write_rows(sheet), constant_memory=True)
    for dimension in b"A1", b"A1:XFD1048576":
        assert to_lists(read_table(edit_sheet_xml(data, b"A1:B7", dimension)).frame) == EXPECTED


def test_merged_titles_headers_and_cells():
    def fill_sheet(_workbook, sheet):
        sheet.merge_range("A1:D1", "Results")
        sheet.merge_range("A2:A3", "Group")
        sheet.merge_range("B2:C2", "Marks")
        sheet.write_row("B3", ["Maths", "Art"])
        sheet.merge_range("D2:D3", "Passed")
        sheet.merge_range("A4:A5", "red")
        sheet.merge_range("A6:A7", "blue")
        for row_index in range(3, 7):
            sheet.write_row(row_index, 1, [row_index, 10 * row_index, "yes"])
        sheet.merge_range("A8:D8", "Source: the school")

    assert to_lists(read_table(build_workbook(fill_sheet)).frame) == {
        "Group": ["red", "red", "blue", "blue"],
        "Maths": [3, 4, 5, 6],
        "Art": [30, 40, 50, 60],
        "Passed": ["yes"] * 4,
    }


@pytest.mark.parametrize("reference", ["D2", "D1", "H900"])
def test_remarks_beside_the_table_are_skipped(reference):
    def fill_sheet(workbook, sheet):
        write_rows(sheet)
        sheet.write_row(reference, ["mean", 2.5])
        sheet.write_blank("XFD1048576", None, workbook.add_format({"bold": True}))

    table = read_table(build_workbook(fill_sheet))
    assert to_lists(table.frame) == EXPECTED
    assert "stand beside the table" in str(table.notes[-1])


def test_a_stored_number_is_not_affected_by_text_with_a_decimal_comma():
    data = write_workbook(data=[["size", "kind"], ["1,5", "a"], [1.234, "b"], ["2,5", "a"]])
    assert to_lists(read_table(data).frame)["size"] == [1.5, 1.234, 2.5]


def test_a_long_workbook_keeps_every_digit():
    numbers = np.random.default_rng(0).normal(size=(120, 2)) * [1e-12, 1e9]
    frame = read_table(write_workbook(data=[["a", "b"], *numbers.tolist()])).frame
    np.testing.assert_allclose(frame, numbers, rtol=1e-15)  # a workbook holds 16 digits


def test_the_largest_sheet_is_read_unless_another_is_named():
    data = write_workbook(small=[["a", "b"], [1, 2]], large=ROWS)
    assert read_table(data).sheet == "large"
    assert to_lists(read_table(data, "small").frame) == {"a": [1], "b": [2]}
    with pytest.raises(InputError, match="no sheet called “other”"):
        read_table(data, "other")


def test_the_empty_rows_that_libreoffice_appends_cost_nothing():
    data = write_ods(format_ods_row(1.5, 3, 2) + format_ods_row(None, 1_048_573, 16_384))
    assert read_table(data).frame.shape == (3, 2)


@pytest.mark.parametrize("reference", ["AU1048576", "XFD1048576", "XFD5000"])
def test_a_distant_cell_is_refused_by_name(reference):
    def fill_sheet(_workbook, sheet):
        write_rows(sheet)
        sheet.write(reference, 1)

    data = edit_sheet_xml(build_workbook(fill_sheet), f'<dimension ref="A1:{reference}"/>'.encode(), b"")
    with pytest.raises(InputError, match=f"as far as cell {reference}") as raised:
        read_table(data)
    assert raised.value.sheet_names == ("Sheet1",)


@pytest.mark.parametrize(
    "build_data",
    [
        lambda: write_ods(format_ods_row(1, 1_048_576, 90)),
        lambda: write_workbook(data=[["a", "b"], *[[1, "text " * 6000]] * 10_000]),
    ],
    ids=["repeated cells", "repeated long text"],
)
def test_a_small_file_that_expands_is_refused(build_data):
    with pytest.raises(InputError, match="too large to read"):
        read_table(build_data())


def test_a_reader_that_passes_the_timeout_is_stopped(monkeypatch):
    monkeypatch.setattr(workbook_parsing, "TIMEOUT_SECONDS", 0)
    monkeypatch.setattr(workbook_parsing, "POLL_INTERVAL_SECONDS", 0)
    with pytest.raises(InputError, match="too large to read"):
        read_table(write_workbook(data=ROWS))
