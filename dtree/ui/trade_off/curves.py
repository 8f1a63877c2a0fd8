"""Series, axes and tables that both views of the Trade-off page build from validation curves."""

import math
from collections.abc import Mapping, Sequence

lazy import pandas as pd

from dtree.digits.evaluation.validation_curves import CurvePoint
from dtree.digits.settings import CCP_ALPHA_OPTIONS, CRITERIA
from dtree.i18n import _
from dtree.ui.components.charts import GREEN, VIOLET, Axis, Marker, Numbers, Series
from dtree.ui.sidebar import get_criterion_name

type Curves = Mapping[str, Sequence[CurvePoint]]  # by criterion

CRITERION_COLORS = dict(zip(CRITERIA, (GREEN, VIOLET), strict=True))
MIN_AXIS_SPAN = 0.1  # shown below the lowest value that matters


def build_accuracy_series(curves: Curves, x_values: Numbers) -> list[Series]:
    series = []
    for criterion, curve in curves.items():
        name = get_criterion_name(criterion)
        color = CRITERION_COLORS[criterion]
        validation = [point.validation_accuracy for point in curve]
        training = [point.training_accuracy for point in curve]
        series.append(Series(_("{name}, validation", name=name), x_values, validation, color))
        series.append(Series(_("{name}, training", name=name), x_values, training, color, is_dashed=True))
    return series


def build_peak_marker(x: float, point: CurvePoint) -> Marker:
    label = _("peak: {score}", score=format(point.validation_accuracy, ".1%"))
    return Marker(x, point.validation_accuracy, label)


def build_current_marker(x: float, point: CurvePoint) -> Marker:
    label = _("now: {score}", score=format(point.validation_accuracy, ".1%"))
    return Marker(x, point.validation_accuracy, label, is_current=True, is_label_below=True)


def build_accuracy_axis(lowest_accuracy: float) -> Axis:
    """An axis up to 100%. From zero, the differences between good settings would be invisible."""
    lower_bound = max(math.floor(10 * (lowest_accuracy - MIN_AXIS_SPAN)) / 10, 0)
    return Axis("", ".0%", (lower_bound, 1))


def build_depth_axis(depths: range) -> Axis:
    return Axis(_("Depth"), "d", (depths[0], depths[-1]))


def build_pruning_axis() -> Axis:
    domain = CCP_ALPHA_OPTIONS[0], CCP_ALPHA_OPTIONS[-1]
    return Axis(_("Pruning"), "~g", domain, CCP_ALPHA_OPTIONS[1] / 2, (0, 0.0001, 0.001, 0.01, 0.1))


def build_table(x_title: str, x_values: Sequence[object], curve: Sequence[CurvePoint]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            x_title: x_values,
            _("Training"): [point.training_accuracy for point in curve],
            _("Validation"): [point.validation_accuracy for point in curve],
            _("Leaves"): [point.leaf_count for point in curve],
            _("Splits"): [point.mean_split_count for point in curve],
        }
    )
