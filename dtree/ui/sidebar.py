"""The tree's settings: in the URL on every page, and in the sidebar where they have an effect."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

import streamlit as st

from dtree.digits.evaluation.scoring import summarize_accuracy
from dtree.digits.evaluation.sources import MNIST_SOURCE, get_default_source
from dtree.digits.model_spec import ModelSpec
from dtree.digits.settings import (
    CCP_ALPHA_OPTIONS,
    CRITERIA,
    MAX_DEPTH,
    MIN_SAMPLES_SPLIT_OPTIONS,
    Settings,
)
from dtree.digits.specs import MODEL_SPECS
from dtree.i18n import N_, _
from dtree.templates import render
from dtree.ui import query_params
from dtree.ui.components.figures import format_percent
from dtree.ui.components.mounting import render_markup
from dtree.ui.mnist_loader import MNIST_LOADER, rerun_when_ready
from dtree.ui.session import PIXEL_SPECS, get_session

# Each field of Settings, with its name in the URL and its options.
PARAMETERS: dict[str, tuple[str, Sequence[Any]]] = {
    "spec": ("tree", list(MODEL_SPECS)),
    "criterion": ("criterion", CRITERIA),
    "max_depth": ("depth", range(1, MAX_DEPTH + 1)),
    "min_samples_split": ("node_size", MIN_SAMPLES_SPLIT_OPTIONS),
    "ccp_alpha": ("pruning", CCP_ALPHA_OPTIONS),
}
_CRITERION_NAMES = {"entropy": N_("Entropy"), "gini": N_("Gini")}
_DEFAULTS = vars(Settings())


def get_tree_name(spec: ModelSpec) -> str:
    return _(spec.name)


def get_criterion_name(criterion: str) -> str:
    return _(_CRITERION_NAMES[criterion])


def read_settings() -> Settings:
    values = {
        field: query_params.get_option(name, options, _DEFAULTS[field])
        for field, (name, options) in PARAMETERS.items()
    }
    return Settings(**values)


def to_query_values(settings: Settings) -> dict[str, object]:
    """For `query_params.set_values` or `render_page_link`. A default is None, so the URL omits it."""
    return {
        PARAMETERS[field][0]: None if value == _DEFAULTS[field] else value
        for field, value in vars(settings).items()
    }


def build_settings_href(settings: Settings, page: str = "") -> str:
    return query_params.build_href(page, **to_query_values(settings))


def render_sidebar(fields: Collection[str] = tuple(PARAMETERS)) -> None:
    """On a phone, Criterion, Depth and the accuracy are in a bar at the bottom, outside the drawer."""

    def render_setting(field: str, widget: Callable[..., Any], label: str, **widget_options: Any) -> None:
        if field in fields:
            name, options = PARAMETERS[field]
            with st.container(key=name):
                query_params.bind_widget(widget, label, name, options, _DEFAULTS[field], **widget_options)

    if "spec" in fields:
        with st.sidebar.container(key="tree"):
            _render_tree_selector()

    parent = st.bottom if get_session().browser_state.is_narrow else st.sidebar
    with parent.container(key="main-settings"):
        criterion_help = _(
            "How the tree measures how mixed a group of digits is. For the Expert tree it shapes "
            "only the first draft of each question: refining then moves them all."
        )
        render_setting(
            "criterion",
            st.radio,
            _("Criterion"),
            format_func=get_criterion_name,
            horizontal=True,
            help=criterion_help,
        )
        render_setting(
            "max_depth", st.slider, _("Depth"), help=_("The most questions that the tree may ask.")
        )
        if "max_depth" in fields:
            _render_accuracy()

    with st.sidebar:
        node_size_help = _(
            "A group with fewer training digits than this is not split again (`min_samples_split`)."
        )
        render_setting("min_samples_split", st.select_slider, _("Node size"), help=node_size_help)
        pruning_help = _("Branches whose questions gain less than this are cut off (`ccp_alpha`).")
        render_setting(
            "ccp_alpha", st.select_slider, _("Pruning"), format_func="{:g}".format, help=pruning_help
        )


def _render_tree_selector() -> None:
    groups = {
        _("Tree that sees shapes"): [spec for spec in MODEL_SPECS if spec.name not in PIXEL_SPECS],
        _("Trees that see 8×8 pixels"): list(PIXEL_SPECS.values()),
    }
    query_params.bind_radio_groups("tree", groups, _DEFAULTS["spec"], get_tree_name, _format_tree_caption)


def _format_tree_caption(spec: ModelSpec) -> str:
    introduction = _(spec.description) if spec.uses_generated_data else _("The classic experiment.")
    training = _(spec.training_description)
    default_spec = _DEFAULTS["spec"]  # listed first
    if spec is not default_spec and spec.training_description == default_spec.training_description:
        training = _("Learned from the same sources as {tree}.", tree=get_tree_name(default_spec))
    return _("{introduction} {training}", introduction=introduction, training=training)


def _render_accuracy() -> None:
    reader = get_session().get_reader()
    summary = None
    if MNIST_LOADER.is_ready or get_default_source(reader.spec) is not MNIST_SOURCE:
        summary = summarize_accuracy(reader)
    elif not MNIST_LOADER.has_failed:
        MNIST_LOADER.start()
        with st.container(key="hidden-accuracy-poll"):
            rerun_when_ready()
    markup = render(
        "ui/sidebar.html",
        tree_name=get_tree_name(reader.spec),
        leaf_count=reader.model.get_n_leaves(),
        summary=summary,
        has_failed=MNIST_LOADER.has_failed,
        format_percent=format_percent,
    )
    render_markup(markup, "accuracy")
