"""Regression trees of every depth, fitted to noisy samples of a sine curve."""

from dataclasses import dataclass

import numpy as np
import streamlit as st
from markupsafe import Markup

from dtree.i18n import _, get_language
from dtree.templates import render_macro
from dtree.tree.dataset import Dataset
from dtree.tree.estimators.axis_aligned import DecisionTreeRegressor
from dtree.tree.pruning import score_by_depth
from dtree.ui.components.frame_player import render_frames
from dtree.ui.learn.figures import STEP_MACROS, ChartAxis, ChartSeries, draw_frame_chart

MAX_X = 6
NOISE_SCALE = 0.3
TRAINING_COUNT = 70
VALIDATION_COUNT = 400
DEPTHS = range(1, 9)


@dataclass(frozen=True, eq=False)
class DepthFit:
    depth: int
    predictions: np.ndarray  # for the validation samples
    training_error: float
    validation_error: float
    standard_error: float  # of validation_error


def generate_samples() -> tuple[Dataset, Dataset]:
    """Return random training samples, and evenly spaced validation samples."""
    rng = np.random.default_rng(3)
    training_x = rng.uniform(0, MAX_X, TRAINING_COUNT)
    validation_x = np.linspace(0, MAX_X, VALIDATION_COUNT)
    training, validation = (
        Dataset(x[:, None], np.sin(x) + rng.normal(0, NOISE_SCALE, len(x)))
        for x in (training_x, validation_x)
    )
    return training, validation


def fit_each_depth(training: Dataset, validation: Dataset) -> list[DepthFit]:
    tree = DecisionTreeRegressor().fit(training.X, training.y).tree_
    training_scores = score_by_depth(tree, training.X, training.y, DEPTHS)
    validation_scores = score_by_depth(tree, validation.X, validation.y, DEPTHS)
    fits = []
    for training_score, validation_score in zip(training_scores, validation_scores, strict=True):
        squared_errors = (validation_score.predictions - validation.y) ** 2
        fits.append(
            DepthFit(
                validation_score.depth,
                validation_score.predictions,
                training_error=np.mean((training_score.predictions - training.y) ** 2),
                validation_error=squared_errors.mean(),
                standard_error=squared_errors.std() / np.sqrt(len(validation)),
            )
        )
    return fits


def describe_fit(fit: DepthFit, fits: list[DepthFit]) -> str:
    """An error within one standard error of the lowest is not distinguishable from it."""
    best = min(fits, key=lambda other: other.validation_error)
    if fit.validation_error <= best.validation_error + best.standard_error:
        return _("About right.")
    if fit.depth < best.depth:
        return _("Underfitted: the steps miss the curve.")
    return _("Overfitted: the steps chase the noise.")


def render_regression() -> None:
    render_frames(_draw_regression_step(get_language()), "regression", uses_query_params=True)


@st.cache_resource(show_spinner=False)
def _draw_regression_step(language: str) -> Markup:
    training, validation = generate_samples()
    fits = fit_each_depth(training, validation)
    curve_x = np.linspace(0, MAX_X, 60)
    charts = [
        draw_frame_chart(
            ChartAxis("x", range(MAX_X + 1)),
            ChartAxis("y", range(-2, 3)),
            [
                ChartSeries(_("the tree"), validation.X[:, 0], fit.predictions),
                ChartSeries(_("training points"), training.X[:, 0], training.y, "dots"),
                ChartSeries(_("the true curve"), curve_x, np.sin(curve_x), "dashed"),
            ],
        )
        for fit in fits
    ]
    descriptions = [describe_fit(fit, fits) for fit in fits]
    return render_macro(
        STEP_MACROS, "draw_regression_step", fits=fits, charts=charts, descriptions=descriptions
    )
