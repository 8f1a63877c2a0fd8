"""The user's samples, with the controls to relabel and delete them."""

from operator import attrgetter
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

import streamlit as st
from markupsafe import Markup

from dtree.digits.samples import Sample
from dtree.i18n import _, get_language
from dtree.templates import render_macro
from dtree.ui.components.figures import draw_grid, draw_strokes
from dtree.ui.components.mounting import render_markup
from dtree.ui.correction import render_label_buttons
from dtree.ui.server.addresses import DEFAULT_PORT, FALLBACK_PORT_COUNT
from dtree.ui.session import Session

MACROS = "ui/teach/macros.html"

_thumbnails: WeakKeyDictionary[Sample, dict[str, Markup]] = WeakKeyDictionary()  # by language


def draw_sample(sample: Sample) -> Markup:
    """Cached for the life of the sample, since up to 500 are rendered again after every stroke."""
    thumbnails = _thumbnails.setdefault(sample, {})
    language = get_language()
    if language not in thumbnails:
        label = _("A sample of {digit}", digit=sample.label)
        if sample.strokes:
            thumbnails[language] = draw_strokes(sample.strokes, "small", label)
        elif sample.skeleton:
            thumbnails[language] = draw_strokes(sample.skeleton.points, "small", label)
        else:
            thumbnails[language] = draw_grid(sample.grid, "small", label)
    return thumbnails[language]


def render_sample_list(session: Session) -> None:
    """The samples in order of label, with an editor under the selected one."""
    stored = session.stored_samples

    def render_editor(sample: Sample) -> Markup:
        label_buttons = render_label_buttons(_("Relabel it as"), sample, stored)
        return render_macro(
            MACROS, "render_editor", sample, label_buttons, stored.build_delete_change(sample)
        )

    markup = render_macro(
        MACROS,
        "render_sample_list",
        samples=sorted(stored.samples, key=attrgetter("label")),
        browser_state=session.browser_state,
        draw_sample=draw_sample,
        render_editor=render_editor,
        default_url=get_default_port_url(st.context.url or ""),
    )
    render_markup(markup, "samples")


def get_default_port_url(page_url: str) -> str | None:
    """This page on the default port, if `page_url` is on one of the fallback ports."""
    url = urlsplit(page_url)
    if url.port not in range(DEFAULT_PORT + 1, DEFAULT_PORT + FALLBACK_PORT_COUNT):
        return None
    return url._replace(netloc=f"{url.netloc.rpartition(':')[0]}:{DEFAULT_PORT}").geturl()
