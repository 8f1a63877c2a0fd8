"""Every message is whole, and translated."""

import ast
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from string import Formatter

import pytest
from babel.messages.pofile import read_po
from jinja2 import Environment, nodes

from dtree.i18n import LANGUAGES, LOCALE_DIRECTORY, InputError, _, use_language
from tests.support.browser import ROOT

TRANSLATED_LANGUAGES = [language for language in LANGUAGES if language != "en"]


def get_placeholders(message):
    return {
        (name, format_spec)
        for _text, name, format_spec, _conversion in Formatter().parse(message)
        if name is not None
    }


@pytest.mark.parametrize("language", TRANSLATED_LANGUAGES)
def test_catalog_translates_exactly_the_extracted_messages(language, tmp_path):
    with (LOCALE_DIRECTORY / f"{language}.po").open("rb") as file:
        catalog = {message.id: message for message in read_po(file) if message.id}
    template = tmp_path / "messages.pot"
    extract = "babel.messages.frontend extract -F pyproject.toml -k N_ -k InputError . -o"
    subprocess.run([sys.executable, "-m", *extract.split(), template], cwd=ROOT, check=True)
    with template.open("rb") as file:
        expected = {message.id for message in read_po(file) if message.id}
    assert len(expected) > 100
    assert catalog.keys() == expected, "run pybabel, as in docs/architecture.md"
    for english, message in catalog.items():
        english, text = (
            (english[-1], message.string[0]) if message.pluralizable else (english, message.string)
        )
        assert text, english
        assert not message.fuzzy, english
        assert get_placeholders(text) == get_placeholders(english), english


def test_no_message_is_concatenated():
    concatenated = []
    for file in [*ROOT.glob("dtree/**/*.py"), *ROOT.glob("pages/*.py")]:
        for call in ast.walk(ast.parse(file.read_text("utf-8"))):
            is_message = isinstance(call, ast.Call) and ast.unparse(call.func) in (
                "_",
                "N_",
                "ngettext",
                "InputError",
            )
            if is_message and isinstance(call.args[0], ast.JoinedStr | ast.BinOp):
                concatenated.append(f"{file}:{call.lineno}")
    assert concatenated == []


def test_no_template_holds_english_outside_a_message():
    untranslated = []
    for file in [*ROOT.glob("dtree/**/*.html"), *ROOT.glob("dtree/**/*.svg")]:
        parts = Environment().parse(file.read_text("utf-8")).find_all(nodes.TemplateData)
        static_markup = re.sub(r"(?s)<style.*?</style>|&\w+;", "", " ".join(part.data for part in parts))
        texts = re.findall(r'(?:aria-label|title|alt)="([^"]*)"', static_markup) + re.findall(
            r">([^<>]*)<", static_markup
        )
        untranslated += [
            f"{file.name}: {text.strip()}" for text in texts if re.search(r"[A-Za-z][a-z]{3}", text)
        ]
    assert untranslated == []


def test_language_is_per_thread_and_a_stored_error_follows_it():
    error = InputError("the file is empty")

    def translate_repeatedly(language):
        with use_language(language):
            return {(_("Clear"), str(error)) for _repeat in range(2000)}

    with ThreadPoolExecutor(2) as threads:
        english, chinese = threads.map(translate_repeatedly, ["en", "zh"])
    assert english == {("Clear", "the file is empty")}
    assert [any(text.isascii() for text in texts) for texts in chinese] == [False]
