"""The worker's side of the job queue. It is a separate module so that a worker does not import Streamlit."""

from collections.abc import Callable

from threadpoolctl import threadpool_limits

from dtree.i18n import use_language
lazy from dtree.tables.analysis import warm_up


def initialize() -> None:
    """Load what nearly every job needs, before the first one arrives."""
    warm_up()
    threadpool_limits(1)  # BLAS threads spin while they wait for a busy core


def execute[Result](language: str, function: Callable[..., Result], arguments: tuple[object, ...]) -> Result:
    with use_language(language):
        return function(*arguments)
