"""Mount the browser components. Python renders the markup and decides; the scripts only display it."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st
from markupsafe import Markup

_PACKAGE_DIRECTORY = Path(__file__).parents[2]
_VIEW_SCRIPTS = ("ui/components/morph.js", "ui/components/view.js")


def _concatenate_files(paths: Sequence[str | Path]) -> str:
    return "\n".join((_PACKAGE_DIRECTORY / path).read_text(encoding="utf-8") for path in paths)


@cache
def _load_stylesheet() -> str:
    """The pages' stylesheets come after the shared one, so that their rules take precedence."""
    paths = sorted(_PACKAGE_DIRECTORY.glob("ui/**/*.css"), key=lambda path: (path.name != "style.css", path))
    return f"<style>{_concatenate_files(paths)}</style>"


@cache
def _register_component(scripts: tuple[str, ...]) -> Any:
    name = "-".join(Path(script).stem for script in scripts)
    return st.components.v2.component(name, js=_concatenate_files(scripts), isolate_styles=False)


def mount_script(script: str | Sequence[str], key: str, data: Any) -> Any:
    """Run a script, or several as one module. Returns what it last passed to `setStateValue("state", …)`.

    A state, unlike an event, is sent again with every request, so a broken connection cannot lose it.
    """
    component = _register_component((script,) if isinstance(script, str) else tuple(script))
    return component(key=key, data=data, on_state_change=lambda: None).get("state")


def mount_stylesheet() -> None:
    """Not as a component's CSS: the first components of a page can be the last to load."""
    st.html(_load_stylesheet())


def get_component_state(key: str) -> Any:
    """What `mount_script` is about to return, for a component whose data depends on its own state."""
    return st.session_state.get(key, {}).get("state")


def render_markup(markup: str, key: str) -> None:
    """Show rendered HTML and SVG."""
    mount_script(_VIEW_SCRIPTS, key, {"markup": markup})


def render_error(message: str) -> None:
    """Unlike st.error, this does not interpret a file's name as Markdown."""
    st.html(Markup('<p class="error-message" role="alert">{}</p>').format(message))
