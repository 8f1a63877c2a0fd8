"""The reason for a digit's prediction, and its confidence."""

from markupsafe import Markup

from dtree.digits import explanations
from dtree.digits.confidence import RejectionReason
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.reading import DigitReading
from dtree.i18n import _, ngettext
from dtree.templates import render_macro

MAX_CONFIDENCE_DECIMALS = 4


def render_explanation(digit: DigitReading) -> Markup:
    """The confidence's formula is behind one click."""
    is_overruled = digit.withheld is not None and digit.digit != NOT_A_DIGIT
    return render_macro(
        "ui/draw/draw.html",
        "render_explanation",
        reason=_format_reason(digit),
        is_weak=digit.is_weak,
        withheld_prediction=explanations.format_with_article(digit.digit) if is_overruled else "",
        summary=_format_confidence_summary(digit),
        details=_list_confidence_details(digit),
    )


def describe_fine_tuning_effect(digit: DigitReading) -> str:
    assert digit.base is not None
    texts = {"text": digit.text, "before": digit.base.text}
    return _("It reads “{text}” because of what you taught it. Untaught, it reads “{before}”.", **texts)


def _format_reason(digit: DigitReading) -> str:
    if digit.withheld not in (None, RejectionReason.NOT_A_DIGIT):
        return digit.withheld.message
    if digit.is_changed_by_fine_tuning:
        return describe_fine_tuning_effect(digit)
    return digit.explainer.explain_prediction(digit.path)


def _format_confidence_summary(digit: DigitReading) -> str:
    if digit.withheld:
        return _("What the training examples say")
    if digit.is_weak:
        return _("Only a guess: {percent} sure", percent=_format_confidence(digit.confidence))
    return _("{percent} sure", percent=_format_confidence(digit.confidence))


def _list_confidence_details(digit: DigitReading) -> list[str]:
    if digit.shape_rejection:  # the leaf's counts had no part in that
        return []
    class_counts = digit.class_counts
    details = [_format_leaf_counts(digit)]
    if digit.base is not None and digit.base.class_counts.total != class_counts.total:
        details.append(_("Each of your samples counts as many examples."))
    if not digit.withheld:
        numerator = f"({class_counts.counts[digit.digit]:,.0f} + 1)"
        denominator = f"({class_counts.total:,.0f} + {class_counts.n_classes})"
        details.append(f"{numerator} ÷ {denominator} = {_format_confidence(digit.confidence)}")
        smoothing_note = _(
            "One more example of each of the {n} possible answers is imagined. "
            "So a few examples prove little, and many prove a lot.",
            n=class_counts.n_classes,
        )
        details.append(smoothing_note)
    return details


def _format_leaf_counts(digit: DigitReading) -> str:
    counts = digit.class_counts.counts
    total = round(digit.class_counts.total)
    if digit.withheld:
        return ngettext(
            "Of {n:,} training example with the same answers, {count:,.0f} showed a letter or a sign.",
            "Of {n:,} training examples with the same answers, {count:,.0f} showed letters or signs.",
            total,
            count=counts[-1],
        )
    return ngettext(
        "Of {n:,} training example with the same answers, {count:,.0f} showed {digit}.",
        "Of {n:,} training examples with the same answers, {count:,.0f} showed {digit}.",
        total,
        count=counts[digit.digit],
        digit=explanations.format_with_article(digit.digit),
    )


def _format_confidence(confidence: float) -> str:
    """With as many decimals as it takes not to round to 100%."""
    candidates = (count for count in range(MAX_CONFIDENCE_DECIMALS) if round(100 * confidence, count) < 100)
    return f"{confidence:.{next(candidates, MAX_CONFIDENCE_DECIMALS)}%}"
