"""What surrounds every page: the exchange with the browser, the language, the header and notifications."""

from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from dtree.i18n import LANGUAGES, N_, _, get_language, ngettext, use_language
from dtree.templates import render
from dtree.ui import query_params, sharing
from dtree.ui.components.mounting import mount_script, mount_stylesheet, render_markup
from dtree.ui.components.uploader import check_file_selection
from dtree.ui.draw.images import read_pending_images
from dtree.ui.session import Session, get_session
from dtree.ui.sidebar import read_settings

# By the page's path in the URL.
PAGE_TITLES = {
    "": N_("Draw"),
    "path": N_("Decision path"),
    "accuracy": N_("Accuracy"),
    "trade_off": N_("Trade-off"),
    "learn": N_("Learn"),
    "teach": N_("Teach"),
    "table": N_("Your table"),
}
SIDEBAR_WIDTH = 280
_SCRIPT_NAMES = ("streamlit", "storage", "samples", "state", "navigation", "share", "canvas", "sync")
_SCRIPTS = [f"ui/browser/{name}.js" for name in _SCRIPT_NAMES]


def select_page() -> st.Page:
    """Streamlit's own navigation bar is hidden, because its links drop the settings from the URL."""
    pages = [st.Page(f"pages/{path or 'draw'}.py", default=not path) for path in PAGE_TITLES]
    return st.navigation(pages, position="hidden")


@contextmanager
def wrap_page(page: str) -> Iterator[None]:
    session = get_session()
    mount_stylesheet()
    with st.container(key="hidden"):
        config = {
            "session_token": session.token,
            "page": page,
            "pages": list(PAGE_TITLES),
            "network_host": sharing.get_network_host(),
        }
        session.update_from_browser(mount_script(_SCRIPTS, "browser-state", config))
        reply_container = st.container()
    query_request_id = query_params.sync_url(page)
    session.update_settings(read_settings())

    with use_language(_select_language()):
        title = f"{_(PAGE_TITLES[page])} · dtree"
        st.set_page_config(title, "🌳", layout="wide", initial_sidebar_state=SIDEBAR_WIDTH)
        check_file_selection(page)
        _render_header(session, page)
        yield
        with reply_container:
            mount_script(_SCRIPTS, "reply", {"reply": _build_reply(session, query_request_id)})


def _select_language() -> str:
    """The URL decides, or else the browser's own language."""
    browser_language = (st.context.locale or "").partition("-")[0].lower()
    default = browser_language if browser_language in LANGUAGES else "en"
    return query_params.get_option("lang", list(LANGUAGES), default)


def _render_header(session: Session, page: str) -> None:
    with st.container(key="header"):
        with st.container(key="navigation", horizontal=True):
            for path, title in PAGE_TITLES.items():
                query_params.render_page_link(path, _(title))
        tools_container = st.container()
        read_pending_images(session)
    # The stylesheet puts these labels where Streamlit has none, or only English.
    labels = {
        "settings": _("Settings"),
        "upload": _("Choose a file"),
        "offline": _("The connection is lost. Keep drawing: the answer will follow when it is back."),
    }
    other_languages = {code: name for code, name in LANGUAGES.items() if code != get_language()}
    with tools_container:
        markup = render(
            "ui/shell.html",
            labels=labels,
            page_number=list(PAGE_TITLES).index(page) + 1,
            other_languages=other_languages,
            build_href=query_params.build_href,
            qr_code=sharing.create_qr_code(session.browser_state.qr_link),
            notifications=_list_notifications(session),
        )
        render_markup(markup, "shell")


def _build_reply(session: Session, query_request_id: str) -> dict[str, object]:
    return {
        "language": get_language(),
        "sequence": session.browser_state.sequence,
        "samples_version": session.stored_samples.version,
        "selection_version": session.browser_state.selection_version,
        "input_id": session.selection.input_id,
        "digit_index": session.selection.digit_index,
        "pixel_tree": session.pixel_tree_name,
        "query_request_id": query_request_id,
        "requests": session.requests,
    }


def _list_notifications(session: Session) -> dict[str, str]:
    """By id. A storage warning's id includes its count, so a dismissed one returns if that changes."""
    messages = {
        notification_id: _("{name}: {cause}.", name=name, cause=error)
        for notification_id, (name, error) in session.notifications.items()
    }
    if n_unsaved := session.browser_state.n_unsaved:
        messages[f"unsaved-{n_unsaved}"] = ngettext(
            "This browser's storage is full or switched off, so {n} sample will be lost when you leave. "
            "Download your samples from the Teach page.",
            "This browser's storage is full or switched off, so {n} samples will be lost when you leave. "
            "Download your samples from the Teach page.",
            n_unsaved,
        )
    if n_invalid := session.stored_samples.n_invalid:
        messages[f"invalid-{n_invalid}"] = ngettext(
            "{n} sample stored in this browser is damaged, and is left out.",
            "{n} samples stored in this browser are damaged, and are left out.",
            n_invalid,
        )
    return {
        key: message for key, message in messages.items() if key not in session.browser_state.dismissed_ids
    }
