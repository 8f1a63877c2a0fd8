"""The second view: a small tree overfits wrong labels, and depth, pruning or more examples reduce that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import streamlit as st

from dtree.digits.evaluation.label_noise import NOISE_PERCENTS, NOISE_SEED
from dtree.digits.evaluation.overfitting import DEPTHS, TRAINING_SIZES, NoiseExperiment
from dtree.digits.evaluation.validation_curves import CurvePoint, select_best_point
from dtree.digits.settings import CCP_ALPHA_OPTIONS, CRITERIA
from dtree.i18n import N_, _
from dtree.ui import query_params
from dtree.ui.components.charts import (
    Axis,
    LineChart,
    render_chart,
    render_footnote,
    render_headline,
    render_table,
)
from dtree.ui.sidebar import get_criterion_name
from dtree.ui.trade_off.curves import (
    build_accuracy_axis,
    build_accuracy_series,
    build_depth_axis,
    build_peak_marker,
    build_pruning_axis,
    build_table,
)

MIN_NOTABLE_GAIN = 0.02  # about the standard error of an accuracy on 437 digits
CHART_HEIGHT = 375


def describe_depth_curve(curve: Sequence[CurvePoint]) -> str:
    peak = select_best_point(curve)
    deepest = curve[-1]
    if peak.validation_accuracy - deepest.validation_accuracy < MIN_NOTABLE_GAIN:
        return _(
            "At depth {depth}, training accuracy is {training:.1%} and validation accuracy {validation:.1%}. "
            "No smaller depth gains two points on validation.",
            depth=deepest.settings.max_depth,
            training=deepest.training_accuracy,
            validation=deepest.validation_accuracy,
        )
    return _(
        "Past depth {depth} the tree overfits: training accuracy rises to {training:.1%}, while validation "
        "accuracy falls from {peak:.1%} to {validation:.1%}.",
        depth=peak.settings.max_depth,
        training=deepest.training_accuracy,
        peak=peak.validation_accuracy,
        validation=deepest.validation_accuracy,
    )


def describe_pruning_curve(curve: Sequence[CurvePoint]) -> str:
    peak = select_best_point(curve)
    unpruned = curve[0]
    if peak.validation_accuracy - unpruned.validation_accuracy < MIN_NOTABLE_GAIN:
        return _(
            "Unpruned, training accuracy is {training:.1%} and validation accuracy {validation:.1%}. "
            "No amount of pruning shown gains two points on validation.",
            training=unpruned.training_accuracy,
            validation=unpruned.validation_accuracy,
        )
    return _(
        "Pruning {before:,} leaves down to {after:,} lifts validation accuracy "
        "from {unpruned:.1%} to {peak:.1%}.",
        before=unpruned.leaf_count,
        after=peak.leaf_count,
        unpruned=unpruned.validation_accuracy,
        peak=peak.validation_accuracy,
    )


def describe_learning_curve(curve: Sequence[CurvePoint]) -> str:
    return _(
        "Validation accuracy is {first:.1%} with {min_size:,} examples, and {last:.1%} with {max_size:,}.",
        first=curve[0].validation_accuracy,
        min_size=TRAINING_SIZES[0],
        last=curve[-1].validation_accuracy,
        max_size=TRAINING_SIZES[-1],
    )


@dataclass(frozen=True)
class Plot:
    """What the x axis varies."""

    label: str  # untranslated
    x_values: Sequence[float]
    build_axis: Callable[[], Axis]
    compute_curve: Callable[[NoiseExperiment], Sequence[CurvePoint]]
    describe: Callable[[Sequence[CurvePoint]], str]


PLOTS = {
    "depth": Plot(
        N_("Depth"),
        DEPTHS,
        lambda: build_depth_axis(DEPTHS),
        NoiseExperiment.compute_depth_curve,
        describe_depth_curve,
    ),
    "pruning": Plot(
        N_("Pruning"),
        CCP_ALPHA_OPTIONS,
        build_pruning_axis,
        NoiseExperiment.compute_pruning_curve,
        describe_pruning_curve,
    ),
    "examples": Plot(
        N_("Data size"),
        TRAINING_SIZES,
        lambda: Axis(
            _("Training examples"), ",d", (TRAINING_SIZES[0], TRAINING_SIZES[-1]), ticks=TRAINING_SIZES
        ),
        NoiseExperiment.compute_learning_curve,
        describe_learning_curve,
    ),
}


def render_noise_experiment() -> None:
    headline_container = st.container()
    plot, experiment = _render_controls()
    curves = {
        criterion: plot.compute_curve(replace(experiment, criterion=criterion)) for criterion in CRITERIA
    }
    curve = curves[experiment.criterion]
    with headline_container:
        render_headline(plot.describe(curve))
    peak = select_best_point(curve)
    chart = LineChart(
        _(
            "A small pixel tree, with {percent}% of its training labels made wrong",
            percent=experiment.noise_percent,
        ),
        plot.build_axis(),
        build_accuracy_axis(min(point.validation_accuracy for point in curve)),
        build_accuracy_series(curves, plot.x_values),
        [build_peak_marker(plot.x_values[curve.index(peak)], peak)],
    )
    note = _format_note(experiment)
    chart_column, table_column = st.columns([2, 1], gap="medium")
    with chart_column:
        render_chart(chart, "wrong-labels", note, CHART_HEIGHT)
    with table_column:
        table = build_table(_(plot.label), [f"{x:g}" for x in plot.x_values], curve)
        title = get_criterion_name(experiment.criterion)
        render_table(
            title, table, "wrong-labels-scores", note, [_("Training"), _("Validation")], height=CHART_HEIGHT
        )
    render_footnote(note)


def _render_controls() -> tuple[Plot, NoiseExperiment]:
    defaults = NoiseExperiment()
    noise_column, size_column, criterion_column, plot_column = st.columns([4, 4, 3, 5], gap="medium")
    with noise_column:
        noise_percent = query_params.bind_widget(
            st.select_slider,
            _("Wrong labels"),
            "wrong",
            NOISE_PERCENTS,
            defaults.noise_percent,
            format_func="{}%".format,
        )
    with size_column:
        training_size = query_params.bind_widget(
            st.select_slider,
            _("Training examples"),
            "examples",
            TRAINING_SIZES,
            defaults.training_size,
            format_func="{:,}".format,
        )
    with criterion_column:
        criterion = query_params.bind_widget(
            st.segmented_control,
            _("Criterion"),
            "criterion",
            CRITERIA,
            defaults.criterion,
            format_func=get_criterion_name,
            required=True,
        )
    with plot_column:
        plot_name = query_params.bind_widget(
            st.segmented_control,
            _("Plot against"),
            "against",
            list(PLOTS),
            "depth",
            format_func=lambda name: _(PLOTS[name].label),
            required=True,
        )
    return PLOTS[plot_name], NoiseExperiment(criterion, training_size, noise_percent)


def _format_note(experiment: NoiseExperiment) -> str:
    return _(
        "This is not the tree that reads your digits. Unless plotted, it has depth {depth} and no pruning, "
        "and learns from the first {size:,} of scikit-learn's 1,437 training digits (test_size=0.2, "
        "random_state=42), with {percent}% wrong labels (seed {seed}). The last 437 validate it, with no "
        "folds. They keep their true labels, so they can score higher than the training digits.",
        depth=DEPTHS[-1],
        size=experiment.training_size,
        percent=experiment.noise_percent,
        seed=NOISE_SEED,
    )
