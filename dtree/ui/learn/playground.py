"""The four steps on the plane: drag a split, grow a tree, overfit it and prune it."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import streamlit as st
from markupsafe import Markup

from dtree.digits.evaluation.label_noise import NOISE_PERCENTS
from dtree.i18n import N_, _, get_language
from dtree.templates import render_macro
from dtree.tree import plain
from dtree.tree.dataset import Dataset
from dtree.tree.export.captions import Captions
from dtree.tree.export.nodes import CLASS_COLOURS
from dtree.ui import query_params
from dtree.ui.components.frame_player import render_frames
from dtree.ui.learn import plane
from dtree.ui.learn.figures import (
    ELEMENT_SCRIPTS,
    STEP_MACROS,
    ChartAxis,
    ChartSeries,
    draw_frame_chart,
    render_code_panel,
)
from dtree.ui.learn.points import (
    AXIS_NAMES,
    CLASS_NAMES,
    MAX_ADDED_POINTS,
    PLANE_SIZE,
    PlaneDataset,
    generate_points,
    has_several_classes,
    parse_points,
    split_train_validation,
)
from dtree.ui.learn.split_gain import evaluate_thresholds

THRESHOLDS = (np.arange(PLANE_SIZE - 1) + 0.5).tolist()
DEPTHS = range(1, 13)
# With these, every built-in dataset overfits, and the unpruned diagram fits beside the plane.
PRUNING_NOISE_PERCENT = 20
PRUNING_MAX_LEAVES = 16

DATASET_NAMES = {
    PlaneDataset.MOONS: N_("Moons"),
    PlaneDataset.BLOBS: N_("Blobs"),
    PlaneDataset.SLOPE: N_("Slope"),
    PlaneDataset.RING: N_("Ring"),
    PlaneDataset.BLANK: N_("Blank"),
}
SPLIT_TYPE_NAMES = {"upright": N_("About x or y"), "oblique": N_("Oblique")}


@dataclass(frozen=True)
class Scene:
    """The contents of the plane, as the query parameters give them."""

    dataset: PlaneDataset
    added_text: str = ""
    is_oblique: bool = False

    class_names = CLASS_NAMES
    class_colors = CLASS_COLOURS
    max_added_points = MAX_ADDED_POINTS

    @property
    def added_points(self) -> Dataset:
        return parse_points(self.added_text)

    @property
    def points(self) -> Dataset:
        return generate_points(self.dataset) + self.added_points


@dataclass
class PlaygroundState:
    """The added points of the datasets that are not shown. The URL holds those of the current one."""

    added_text_by_dataset: dict[PlaneDataset, str] = field(default_factory=dict)


def render_playground(draw_step: Callable[[Scene], Markup], state: PlaygroundState) -> None:
    scene = Scene(
        query_params.get_option("points", list(PlaneDataset), PlaneDataset.MOONS),
        st.query_params.get("added", ""),
        query_params.get_option("cuts", list(SPLIT_TYPE_NAMES), "upright") == "oblique",
    )
    if scene.added_text:
        markup = draw_step(scene)
    else:
        markup = _draw_builtin_scene(draw_step, draw_step.__name__, scene, get_language())
    render_frames(markup, "playground", uses_query_params=True, extra_scripts=ELEMENT_SCRIPTS)
    with st.container(horizontal=True):
        _render_dataset_selector(scene, state)
        if draw_step is not draw_split_step:
            query_params.bind_widget(
                st.segmented_control,
                _("Questions"),
                "cuts",
                list(SPLIT_TYPE_NAMES),
                "upright",
                format_func={split_type: _(name) for split_type, name in SPLIT_TYPE_NAMES.items()}.get,
                required=True,
            )
    if draw_step is draw_pruning_step:
        render_code_panel(plain, plain.prune_reduced_error, plain.prune_cost_complexity, plain.count_errors)


@st.cache_resource(show_spinner=False)
def _draw_builtin_scene(
    _draw_step: Callable[[Scene], Markup], step_name: str, scene: Scene, language: str
) -> Markup:
    return _draw_step(scene)


def _render_dataset_selector(scene: Scene, state: PlaygroundState) -> None:
    """Added points belong to one dataset, so `points` and `added` change in the same history step."""
    selected = st.segmented_control(
        _("Points"),
        list(PlaneDataset),
        default=scene.dataset,
        format_func={dataset: _(name) for dataset, name in DATASET_NAMES.items()}.__getitem__,
        key=f"dataset-{scene.dataset}-{get_language()}",
        required=True,
    )
    if selected != scene.dataset:
        state.added_text_by_dataset[scene.dataset] = scene.added_text
        query_params.set_values(points=selected, added=state.added_text_by_dataset.get(selected))
        st.rerun()


def draw_split_step(scene: Scene) -> Markup:
    points = scene.points
    if not has_several_classes(points):
        return _draw_too_few_points(scene)
    evaluations = {
        axis: evaluate_thresholds(column, points.y, THRESHOLDS, plain.entropy)
        for axis, column in zip(AXIS_NAMES, points.X.T, strict=True)
    }
    gains = {axis: [evaluation.gain for evaluation in evaluations[axis]] for axis in AXIS_NAMES}
    best_gains = {axis: max(gains[axis]) for axis in AXIS_NAMES}
    max_tick = max(np.ceil(10 * max(best_gains.values())) / 10, 0.1)
    x_axis = ChartAxis(_("threshold"), range(0, PLANE_SIZE + 1, 20))
    y_axis = ChartAxis(_("information gain"), np.linspace(0, max_tick, 3))
    charts = {
        axis: draw_frame_chart(x_axis, y_axis, [ChartSeries("", THRESHOLDS, gains[axis])]) for axis in gains
    }
    return render_macro(
        STEP_MACROS,
        "draw_split_step",
        scene=scene,
        evaluations=evaluations,
        best_gains=best_gains,
        charts=charts,
    )


def draw_growth_step(scene: Scene) -> Markup:
    points = scene.points
    if not has_several_classes(points):
        return _draw_too_few_points(scene)
    frames = plane.build_growth_frames(plane.fit_tree(points, is_oblique=scene.is_oblique))
    return render_macro(
        STEP_MACROS,
        "draw_growth_step",
        scene=scene,
        frames=frames,
        captions=Captions(frames.tree, AXIS_NAMES, CLASS_NAMES),
        correct_counts=frames.check_predictions(points).sum(axis=1),
    )


@dataclass(frozen=True, eq=False)
class NoisyFit:
    training: Dataset  # with the corrupted labels
    frames: plane.TreeFrames
    training_accuracies: np.ndarray
    validation_accuracies: np.ndarray
    misclassified_points: list[np.ndarray]  # for each frame, the coordinates of the validation errors

    @staticmethod
    def from_frames(frames: plane.TreeFrames, training: Dataset, validation: Dataset) -> NoisyFit:
        is_correct = frames.check_predictions(validation)
        return NoisyFit(
            training,
            frames,
            frames.check_predictions(training).mean(axis=1),
            is_correct.mean(axis=1),
            [validation.X[~mask] for mask in is_correct],
        )


def fit_by_depth(training: Dataset, validation: Dataset, noise_percent: int, *, is_oblique: bool) -> NoisyFit:
    training = plane.corrupt_labels(training, noise_percent)
    frames = plane.build_depth_frames(plane.fit_tree(training, is_oblique=is_oblique), DEPTHS)
    return NoisyFit.from_frames(frames, training, validation)


def fit_and_prune(training: Dataset, validation: Dataset, *, is_oblique: bool) -> NoisyFit:
    training = plane.corrupt_labels(training, PRUNING_NOISE_PERCENT)
    tree = plane.fit_tree(training, is_oblique=is_oblique, max_leaf_nodes=PRUNING_MAX_LEAVES)
    return NoisyFit.from_frames(plane.build_pruning_frames(tree, validation), training, validation)


def draw_overfitting_step(scene: Scene) -> Markup:
    training, validation = split_train_validation(scene.dataset, scene.added_points)
    if not has_several_classes(training) or not len(validation):
        return _draw_too_few_points(scene)
    fits = {
        percent: fit_by_depth(training, validation, percent, is_oblique=scene.is_oblique)
        for percent in NOISE_PERCENTS
    }
    min_accuracy = min(min(*fit.training_accuracies, *fit.validation_accuracies) for fit in fits.values())
    x_axis = ChartAxis(_("depth"), DEPTHS)
    y_axis = ChartAxis(_("accuracy"), np.arange(min(int(5 * min_accuracy), 3), 6) / 5, "{:.0%}")
    charts = {
        percent: draw_frame_chart(
            x_axis,
            y_axis,
            [
                ChartSeries(_("validation"), DEPTHS, fit.validation_accuracies),
                ChartSeries(_("training"), DEPTHS, fit.training_accuracies, "dashed"),
            ],
        )
        for percent, fit in fits.items()
    }
    return render_macro(
        STEP_MACROS,
        "draw_overfitting_step",
        scene=scene,
        fits=fits,
        validation=validation,
        charts=charts,
        depths=DEPTHS,
    )


def draw_pruning_step(scene: Scene) -> Markup:
    training, validation = split_train_validation(scene.dataset, scene.added_points)
    if not has_several_classes(training) or not len(validation):
        return _draw_too_few_points(scene)
    fit = fit_and_prune(training, validation, is_oblique=scene.is_oblique)
    return render_macro(
        STEP_MACROS,
        "draw_pruning_step",
        scene=scene,
        fit=fit,
        captions=Captions(fit.frames.tree, AXIS_NAMES, CLASS_NAMES),
        validation=validation,
        noise_percent=PRUNING_NOISE_PERCENT,
        max_leaves=PRUNING_MAX_LEAVES,
    )


def _draw_too_few_points(scene: Scene) -> Markup:
    return render_macro(STEP_MACROS, "draw_too_few_points", scene=scene)
