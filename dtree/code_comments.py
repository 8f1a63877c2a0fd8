"""Source code with its comments and docstrings in the current language, for code that students read.

locale/code_comments.LANGUAGE.json maps each English comment to its translation, so the code exists once.
"""

import inspect
import json
import re
from collections.abc import Callable
from functools import cache
from types import ModuleType

from dtree.i18n import LOCALE_DIRECTORY, get_language

# A docstring, or a comment to the end of its line. The modules shown have no "# " inside a string.
COMMENT_PATTERN = re.compile(r'(?<=""")(?=\S)(?s:.+?)(?=""")|(?<=# ).+')


def get_translated_source(definition: ModuleType | Callable[..., object]) -> str:
    """Return the source of a module, class or function. A comment with no translation stays in English."""
    translations = load_translations(get_language())
    return COMMENT_PATTERN.sub(
        lambda match: translations.get(match[0], match[0]), inspect.getsource(definition)
    )


@cache
def load_translations(language: str) -> dict[str, str]:
    if language == "en":
        return {}
    return json.loads((LOCALE_DIRECTORY / f"code_comments.{language}.json").read_text(encoding="utf-8"))
