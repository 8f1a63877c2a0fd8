import ast
import inspect
import io
import re
import tokenize

import pytest

from dtree.code_comments import COMMENT_PATTERN, get_translated_source, load_translations
from dtree.i18n import use_language
from dtree.tables import multiway
from dtree.tree import plain

MODULES = [plain, multiway]


def dump_without_docstrings(source):
    return ast.dump(ast.parse(source, optimize=2))


def test_every_comment_has_a_translation_and_every_translation_is_used():
    comments = {text for module in MODULES for text in COMMENT_PATTERN.findall(inspect.getsource(module))}
    assert comments == load_translations("zh").keys(), "update dtree/locale/code_comments.zh.json"


@pytest.mark.parametrize("module", MODULES)
def test_translation_changes_every_comment_and_no_code(module):
    with use_language("zh"):
        source = get_translated_source(module)
    assert dump_without_docstrings(source) == dump_without_docstrings(inspect.getsource(module))
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT or token.string.startswith('"""'):
            assert re.search(r"[\u4e00-\u9fff]", token.string), token.string


def test_english_source_is_unchanged():
    assert get_translated_source(plain.entropy) == inspect.getsource(plain.entropy)
