"""Explanations of a tree on shape features, whose splits each test one shape in one region."""

import math
from collections.abc import Sequence

from dtree.digits.explanations.base import Counterfactual, Explainer
from dtree.digits.explanations.pixels import ObliqueExplainer
from dtree.digits.explanations.shape_messages import (
    COUNT_MESSAGES,
    DIRECTIONS,
    REGIONS,
    SIZE_MESSAGES,
    SYMBOLS,
)
from dtree.digits.explanations.stroke_search import find_stroke_counterfactuals
from dtree.digits.glyph import Glyph
from dtree.i18n import _, ngettext
from dtree.tree.export.captions import format_threshold
from dtree.tree.structure import Step
from dtree.vision.shape_features import SHAPE_FEATURES, Shape, ShapeFeature, Side
from dtree.vision.shape_features.measuring import AREA_UNIT, HEIGHT, WIDTH

LOOP_SHAPES = (Shape.LOOPS, Shape.LOOP_AREA, Shape.ENCLOSED)
DIGITS_WITH_LOOPS = (0, 6, 8, 9)


def _format_size(feature: ShapeFeature, value: float) -> str:
    """A length as a percentage of the glyph's height, or an area as a percentage of its frame.

    Consecutive integer values never round to the same text, so a value never seems to equal a threshold.
    """
    if feature.is_area:
        return f"{value * AREA_UNIT / (HEIGHT * WIDTH):.1%}"
    return f"{value / HEIGHT:.0%}"


def _fill_message(message: str, feature: ShapeFeature, **values: object) -> str:
    """Translate `message`, and fill in the feature's region, direction and symbol."""
    region = REGIONS[feature.band][list(Side).index(feature.side)]
    direction = DIRECTIONS.get(feature.shape, "")
    text = _(
        message,
        where=region and _(region),
        way=direction and _(direction),
        sign=SYMBOLS.get(feature.shape, ""),
        **values,
    )
    # An empty region leaves a space behind.
    return " ".join(text.split()).replace(" ?", "?")


class ShapeExplainer(Explainer):
    def get_feature_names(self) -> list[str]:
        return [
            f"{feature.shape.name}_{feature.band.name}_{feature.side.name}".lower()
            for feature in SHAPE_FEATURES
        ]

    def _get_split(self, node: int) -> tuple[ShapeFeature, int]:
        """The feature, and the greatest value that goes left. Feature values are integers."""
        return SHAPE_FEATURES[self.tree.feature[node]], math.floor(self.tree.threshold[node])

    def format_split(self, node: int) -> str:
        feature, threshold = self._get_split(node)
        if feature.is_count:
            count_messages = COUNT_MESSAGES[feature.shape]
            message = count_messages.plural_question if threshold else count_messages.question
            return _fill_message(message, feature, min_count=threshold + 1)
        messages = SIZE_MESSAGES[feature.shape]
        if not threshold:
            return _fill_message(messages.question, feature)
        values = {
            "finding": _fill_message(messages.present, feature),
            "size": _format_size(feature, threshold),
        }
        if feature.is_area:
            return _("Is there {finding}, larger than {size} of the digit's area?", **values)
        return _("Is there {finding}, longer than {size} of the digit's height?", **values)

    def format_split_label(self, node: int) -> str:
        feature, threshold = self._get_split(node)
        if feature.is_count and threshold:
            finding = _fill_message(COUNT_MESSAGES[feature.shape].several, feature, n=threshold + 1)
            return _("At least {finding}?", finding=finding)
        if feature.is_count:
            label = _("{finding}?", finding=_fill_message(COUNT_MESSAGES[feature.shape].one, feature))
        else:
            finding = _fill_message(SIZE_MESSAGES[feature.shape].present, feature)
            size = _format_size(feature, threshold)
            if not threshold:
                label = _("{finding}?", finding=finding)
            elif feature.is_area:
                label = _("{finding} > {size} of area?", finding=finding, size=size)
            else:
                label = _("{finding} > {size} of height?", finding=finding, size=size)
        return label[0].upper() + label[1:]

    def format_feature_value(self, step: Step) -> str:
        feature, _threshold = self._get_split(step.node)
        value = round(step.measure)
        if not value:
            return _("There is none.")
        if feature.is_count:
            return ngettext("There is one.", "There are {n}.", value)
        if feature.is_area:
            return _("It covers {size} of the digit's area.", size=_format_size(feature, value))
        return _("Its length is {size} of the digit's height.", size=_format_size(feature, value))

    def format_finding(self, node: int, goes_right: bool, feature_value: float | None = None) -> str:
        """Describes `feature_value` itself, so that a left branch never denies a shape that is present."""
        feature, threshold = self._get_split(node)
        if feature_value is None:
            feature_value = threshold + 1 if goes_right else threshold
        value = round(feature_value)
        if feature.is_count:
            counts = COUNT_MESSAGES[feature.shape]
            singular = counts.one if goes_right else counts.only_one
            return _fill_message({0: counts.absent, 1: singular}.get(value, counts.several), feature, n=value)
        messages = SIZE_MESSAGES[feature.shape]
        if goes_right:
            is_large = threshold + 1 >= messages.min_large_value
            return _fill_message(messages.large if is_large else messages.present, feature)
        if value < messages.min_large_value:
            return _fill_message(messages.not_large if value else messages.absent, feature)
        finding, size = _fill_message(messages.present, feature), _format_size(feature, threshold)
        if feature.is_area:
            return _("{finding} of at most {size} of its area", finding=finding, size=size)
        return _("{finding} of at most {size} of its height", finding=finding, size=size)

    def get_value_range(self, step: Step) -> tuple[float, float] | None:
        feature, threshold = self._get_split(step.node)
        if feature.is_count or not threshold or not step.measure:
            return None
        return 0, max(2 * step.question.threshold, step.measure)

    def find_counterfactuals(self, glyph: Glyph) -> list[Counterfactual]:
        return find_stroke_counterfactuals(self.tree, glyph)

    def _finds_loop(self, step: Step) -> bool:
        feature, _threshold = self._get_split(step.node)
        return step.answer and feature.shape in LOOP_SHAPES

    def _get_topic(self, step: Step) -> object:
        # One loop is found in several regions, and naming two of them would suggest two loops.
        return "loop" if self._finds_loop(step) else step.question.feature

    def _rank_supporting_steps(self, path: Sequence[Step], prediction: int) -> list[Step]:
        """For a digit with a loop, a step that found it ranks first, even after the decisive steps."""
        steps = super()._rank_supporting_steps(path, prediction)
        if prediction not in DIGITS_WITH_LOOPS:
            return steps
        return [step for step in [*steps, *path] if self._finds_loop(step)][:1] + steps


class ObliqueShapeExplainer(ObliqueExplainer):
    """For a user's own oblique tree on shape features."""

    def get_feature_names(self) -> list[str]:
        return ShapeExplainer(self.tree).get_feature_names()

    def format_split(self, node: int) -> str:
        threshold = format_threshold(self.tree.threshold[node]).replace("-", "−")
        return _("Is a weighted sum of the shape features more than {threshold}?", threshold=threshold)

    def find_counterfactuals(self, glyph: Glyph) -> list[Counterfactual]:
        return find_stroke_counterfactuals(self.tree, glyph)
