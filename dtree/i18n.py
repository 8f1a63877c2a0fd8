"""Translation of messages into the session's language.

Every message is a whole English sentence with `{named}` placeholders. The catalogs in locale/ translate it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path

lazy from babel.messages import mofile, pofile

LANGUAGES = {"en": "English", "zh": "中文"}
LOCALE_DIRECTORY = Path(__file__).parent / "locale"

# Each session's page runs in its own thread, and so has its own value.
_language = ContextVar("language", default="en")


def get_language() -> str:
    return _language.get()


@contextmanager
def use_language(language: str) -> Iterator[None]:
    if language not in LANGUAGES:
        raise ValueError(f"the language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    with _language.set(language):
        yield


@cache
def _load_translations(language: str) -> NullTranslations:
    if language == "en":
        return NullTranslations()
    # Compiling takes milliseconds, and leaves no .mo file to go stale.
    compiled = BytesIO()
    with (LOCALE_DIRECTORY / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    compiled.seek(0)
    return GNUTranslations(compiled)


def _(message: str, /, **values: object) -> str:
    """Translate `message` into the current language, and fill its placeholders with `values`."""
    return _load_translations(_language.get()).gettext(message).format(**values)


def ngettext(singular: str, plural: str, n: int, /, **values: object) -> str:
    """Translate a message about the count `n`, which fills the placeholder `{n}`."""
    return _load_translations(_language.get()).ngettext(singular, plural, n).format(n=n, **values)


def N_(message: str) -> str:
    """Mark `message` for extraction. `_` translates it when it is shown."""
    return message


class InputError(ValueError):
    """Invalid user input. The message is translated when shown, so a stored error follows the language."""

    def __init__(self, message: str, /, **values: object) -> None:
        super().__init__(message)
        self.values = values

    def __str__(self) -> str:
        return _(self.args[0], **self.values)


def strip_traceback(error: ValueError) -> ValueError:
    """Drop the traceback and causes of `error`, whose frames would keep a whole uploaded file in memory."""
    error.__cause__ = error.__context__ = None
    return error.with_traceback(None)
