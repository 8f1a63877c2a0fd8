"""A sheet of numbers as an editable table, beside the photo with a box around each number."""

import base64
import hashlib

import streamlit as st

from dtree.digits.reading import Reading
from dtree.spreadsheet import FORMULA_PATTERN
from dtree.templates import render
from dtree.ui.components.mounting import mount_script

MIN_UNMARKED_CONFIDENCE = 0.9  # a number with a lower confidence is marked for checking
MAX_CELLS = 3_000


def show_sheet(reading: Reading, key: str) -> None:
    """Show nothing unless `reading` is a table. The browser keeps the edits of each `key` separately."""
    segmentation = reading.writing
    if segmentation is None or not segmentation.is_table:
        return
    if segmentation.row_count * segmentation.column_count > MAX_CELLS:  # scattered ink, not a table
        return
    pages = [
        (index, preview.size, base64.b64encode(preview.jpeg).decode())
        for index, preview in enumerate(segmentation.previews)
        if preview.jpeg
    ]
    markup = render(
        "ui/draw/sheet.html",
        pages=pages,
        table=reading.table,
        numbers=reading.numbers,
        marked={
            (number.row, number.column)
            for number in reading.numbers
            if number.confidence < MIN_UNMARKED_CONFIDENCE
        },
        min_confidence=MIN_UNMARKED_CONFIDENCE,
    )
    # Edits belong to positions in one layout, so they outlive a change of tree or of language.
    layout = repr((key, [(number.row, number.column, number.box) for number in reading.numbers]))
    storage_key = f"dtree.sheet.{hashlib.blake2s(layout.encode(), digest_size=8).hexdigest()}"
    with st.container(key="sheet"):
        data = {"markup": markup, "storageKey": storage_key, "formulaPattern": FORMULA_PATTERN}
        mount_script("ui/draw/sheet.js", "sheet-editor", data)
