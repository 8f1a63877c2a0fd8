"""The URL holds the settings, the open tab and the step, so that a link, a reload and Back all work.

`set_values` is its only writer. Values are the same in every language. A missing or unknown one gives the
default.
"""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from dtree.i18n import get_language
from dtree.ui import streamlit_internals
from dtree.ui.session import get_session

SHARED_NAMES = ("lang", "tree", "criterion", "depth", "node_size", "pruning")  # kept from page to page


@dataclass
class _Binding:
    """A widget whose value is a query parameter."""

    name: str  # of the parameter
    key: str  # of the widget
    labels: list[str]  # Streamlit identifies an option by its label
    default: Any
    value: Any
    values_by_label: Mapping[str, Any] | None = None  # for a widget whose state is a label


@dataclass
class _QueryState:
    bindings: dict[str, _Binding] = field(default_factory=dict)
    unconfirmed_values: dict[str, str] = field(default_factory=dict)  # written, but not yet seen in a request
    applied_request_id: str = ""
    page: str = ""  # of the last run


def _get_state() -> _QueryState:
    return get_session().get_page_state(_QueryState)


def _format_value(value: object) -> str:
    if value is None:
        return ""
    return f"{value:g}" if isinstance(value, float) else str(value)


def build_href(page: str = "", /, **values: object) -> str:
    """For a link inside markup. It sets `values`, drops those that are None, and keeps the others."""
    return f"{page}?{urlencode({name: _format_value(value) for name, value in values.items()})}"


def render_page_link(page: str, label: str, /, **values: object) -> None:
    """A link to `page`, named as in its URL, that keeps the settings and sets `values`."""
    texts = {name: st.query_params[name] for name in SHARED_NAMES if name in st.query_params}
    texts |= {name: _format_value(value) for name, value in values.items()}
    parameters = {name: text for name, text in texts.items() if text}
    st.page_link(f"pages/{page or 'draw'}.py", label=label, query_params=parameters)


def get_text(name: str) -> str:
    """The free-form value of a parameter, or "" if it is missing."""
    return st.query_params.get(name, "")


def get_option[Value](name: str, options: Sequence[Value], default: Value) -> Value:
    text = get_text(name).casefold()
    if text:
        for option in options:
            if text in (_format_value(option).casefold(), str(option).casefold()):
                return option
    return default


def set_values(**values: object) -> None:
    """Set these parameters in one step of the history. None drops one."""
    unconfirmed_values = _get_state().unconfirmed_values
    unconfirmed_values |= {name: _format_value(value) for name, value in values.items()}
    texts = st.query_params.to_dict() | unconfirmed_values
    st.query_params.from_dict({name: text for name, text in texts.items() if text})


def sync_url(page: str) -> str:
    """Write the values that a widget or a link has changed. Returns the id of the last link's request."""
    state = _get_state()
    # A request that left before the browser received `set_values` carries the old URL.
    is_outdated = not streamlit_internals.is_history_navigation()
    state.unconfirmed_values = {
        name: text
        for name, text in state.unconfirmed_values.items()
        if is_outdated and st.query_params.get(name, "") != text
    }
    _collect_widget_changes(state)
    if page != state.page:  # the previous page's own parameters stay behind
        state.page = page
        state.unconfirmed_values = {
            name: text for name, text in state.unconfirmed_values.items() if name in SHARED_NAMES
        }
    _collect_query_request(state, page)
    if state.unconfirmed_values:
        set_values()
    return state.applied_request_id


def _collect_widget_changes(state: _QueryState) -> None:
    # An on_change callback would be lost if the next request interrupted it.
    for binding_id, binding in list(state.bindings.items()):
        value = st.session_state.get(binding.key)
        if binding.values_by_label and value is not None:
            value = binding.values_by_label.get(value)
        if binding.key in st.session_state and value == binding.value:
            continue
        if value is None:  # the widget is gone, or was deselected
            del state.bindings[binding_id]
        else:
            binding.value = value
            state.unconfirmed_values[binding.name] = "" if value == binding.default else _format_value(value)


def _collect_query_request(state: _QueryState, page: str) -> None:
    session = get_session()
    request = session.browser_state.query_request
    # Streamlit repeats the browser's last message to a restarted server, long after it was applied.
    is_for_this_session = session.browser_state.session_token == session.token
    if request and is_for_this_session and request["id"] != state.applied_request_id:
        state.applied_request_id = request["id"]
        if request["page"] == page:
            state.unconfirmed_values |= request["values"]


def _bind(binding_id: str, name: str, value: Any, default: Any, labels: Sequence[str]) -> _Binding:
    """A widget gets a new key if its value was changed from outside, so that a late report is ignored."""
    bindings = _get_state().bindings
    labels = [get_language(), *labels]
    binding = bindings.get(binding_id)
    if binding is None or (binding.value, binding.default, binding.labels) != (value, default, labels):
        binding = _Binding(name, f"{name}-{secrets.token_hex(4)}", labels, default, value)
        bindings[binding_id] = binding
    return binding


def bind_widget[Value](
    widget: Callable[..., Any],
    label: str,
    name: str,
    options: Sequence[Value],
    default: Value,
    **widget_options: Any,
) -> Value:
    """Show a widget whose value is the parameter `name`.

    `widget` is st.radio, st.selectbox, st.select_slider, st.segmented_control or st.pills; st.slider, with
    a range for `options`; or st.toggle, with (False, True).
    """
    value = get_option(name, options, default)
    labels = list(map(widget_options.get("format_func", str), options))
    binding = _bind(name, name, value, default, labels)
    if widget == st.slider:
        assert isinstance(options, range)
        widget_options |= {"min_value": options[0], "max_value": options[-1], "step": options.step}
    elif widget != st.toggle:
        widget_options["options"] = options
    if widget in (st.radio, st.selectbox):
        widget_options["index"] = options.index(value)
    elif widget in (st.segmented_control, st.pills):
        widget_options["default"] = value
    else:
        widget_options["value"] = value
    widget(label, key=binding.key, **widget_options)
    return value


def bind_radio_groups[Value](
    name: str,
    groups: Mapping[str, Sequence[Value]],
    default: Value,
    format_label: Callable[[Value], str],
    format_caption: Callable[[Value], str],
) -> None:
    """Show one choice, the parameter `name`, as a titled radio for each of `groups`."""
    value = get_option(name, [option for options in groups.values() for option in options], default)
    for title, options in groups.items():
        labels = list(map(format_label, options))
        index = options.index(value) if value in options else None
        binding = _bind(f"{name}/{title}", name, None if index is None else value, default, labels)
        binding.values_by_label = dict(zip(labels, options, strict=True))
        st.radio(title, labels, index, captions=list(map(format_caption, options)), key=binding.key)


def render_tabs(name: str, labels: Mapping[str, str]) -> str:
    """Show a row of tabs, given each one's id and label. Returns the open tab's id: its content follows."""
    tab_ids = list(labels)
    open_id = get_option(name, tab_ids, tab_ids[0])
    binding = _bind(name, name, open_id, tab_ids[0], list(labels.values()))
    binding.values_by_label = {label: tab_id for tab_id, label in labels.items()}
    st.tabs(list(labels.values()), default=labels[open_id], key=binding.key, on_change="rerun")
    return open_id
