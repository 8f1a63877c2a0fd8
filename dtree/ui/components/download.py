"""Download buttons whose files are created on demand, and CSV that is safe to open in a spreadsheet."""

from collections.abc import Callable
from contextvars import copy_context
from typing import Any

import streamlit as st
lazy import pandas as pd

from dtree.i18n import _
from dtree.spreadsheet import format_csv_rows


def render_download_button(
    label: str, file_name: str, create_file: Callable[[], str | bytes], **button_options: Any
) -> None:
    # Streamlit calls `create_file` later, in a thread that does not have the session's language.
    context = copy_context()
    st.download_button(
        label, lambda: context.copy().run(create_file), file_name, on_click="ignore", **button_options
    )


def format_csv(table: pd.DataFrame, note: str = "") -> bytes:
    """Serialize `table` without its index. `note` fills a last column, so that the file stays rectangular."""
    header = list(table.columns)
    rows = table.astype(object).where(table.notna(), None).to_numpy().tolist()
    if note:
        header.append(_("Note"))
        rows = [[*row, note] for row in rows]
    return format_csv_rows([header, *rows]).encode("utf-8-sig")  # Excel needs the byte order mark
