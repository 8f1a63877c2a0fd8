"""Streamlit interprets a widget's label as Markdown, in which a user's text could be a link or an image."""

import re

# Words joined by single spaces or harmless punctuation. An underscore inside a word is not emphasis.
_PLAIN_TEXT_PATTERN = re.compile(r"[^\W_]+((_|-|,? \(?|\)? ?/ ?|\) )[^\W_]+)*\)?")


def escape_label(text: str) -> str:
    """Plain text is returned unchanged, and any other as a code span, in which nothing is markup."""
    if _PLAIN_TEXT_PATTERN.fullmatch(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"
