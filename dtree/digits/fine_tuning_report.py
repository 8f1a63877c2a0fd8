"""Verify that fine-tuning learned a sample, by reading it again, and report the result."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

from dtree.digits.confidence import predict_nodes
from dtree.digits.finding import find
from dtree.digits.reader import DigitReader
from dtree.digits.reading import Reading
from dtree.digits.samples import Sample
from dtree.digits.settings import MAX_DEPTH, Settings
from dtree.digits.specs import MODEL_SPECS
from dtree.i18n import _


class FineTuningStatus(Enum):
    LEARNED = auto()
    KNOWN = auto()  # it was also read correctly before fine-tuning
    CANNOT_LEARN = auto()
    NO_SKELETON = auto()
    TOO_SHALLOW = auto()
    PRUNED = auto()
    CONTRADICTED = auto()


@dataclass(frozen=True, eq=False)
class FineTuningReport:
    sample: Sample
    settings: Settings
    reading: Reading | None  # of the sample under those settings, if that tree can read it
    status: FineTuningStatus
    suggested_settings: Settings | None = None  # after a failure: settings verified to read the sample
    was_split: bool = False  # without fine-tuning, its strokes are segmented into several glyphs

    @property
    def succeeded(self) -> bool:
        return self.status in (FineTuningStatus.LEARNED, FineTuningStatus.KNOWN)

    @property
    def messages(self) -> list[str]:
        values = {
            "tree": _(self.settings.spec.name),
            "digit": self.sample.label,
            "depth": self.settings.max_depth,
        }
        summary = {
            FineTuningStatus.LEARNED: _(
                "The {tree} tree has learned it, and now reads it as {digit}.", **values
            ),
            FineTuningStatus.KNOWN: _(
                "The {tree} tree reads it as {digit}, as it did without lessons.", **values
            ),
            FineTuningStatus.CANNOT_LEARN: _(
                "The sample is kept, but the {tree} tree cannot be taught.", **values
            ),
            FineTuningStatus.NO_SKELETON: _(
                "The sample is kept, but it is only an 8×8 grid, and the {tree} tree learns from lines.",
                **values,
            ),
            FineTuningStatus.TOO_SHALLOW: _(
                "The sample is kept, but at depth {depth} the tree stops before it reaches the lesson.",
                **values,
            ),
            FineTuningStatus.PRUNED: _(
                "The sample is kept, but your settings prune the lesson off the tree."
            ),
            FineTuningStatus.CONTRADICTED: _(
                "The sample is kept, but the tree cannot tell it from a sample with another label."
            ),
        }[self.status]
        return [summary, *self._describe_changes()]

    def _describe_changes(self) -> list[str]:
        if self.status != FineTuningStatus.LEARNED or self.reading is None:
            return []
        digit = self.reading.digits[0]
        assert digit.spec.fine_tuning is not None
        changes = [_("It now takes these strokes for one digit.")] if self.was_split else []
        return changes + digit.spec.fine_tuning.describe_changes(digit.explainer, digit.fine_tuned_steps)

    @property
    def suggestion_label(self) -> str | None:
        """The label of a button that applies `suggested_settings`."""
        if self.suggested_settings is None:
            return None
        if self.suggested_settings.spec != self.settings.spec:
            return _("Switch to the {tree} tree, which reads it", tree=_(self.suggested_settings.spec.name))
        if self.status == FineTuningStatus.TOO_SHALLOW:
            return _("Set the depth to {depth}, where it reads it", depth=self.suggested_settings.max_depth)
        return _("Cut the tree back less, so that it reads it")


def verify_fine_tuning(
    sample: Sample, settings: Settings, get_reader: Callable[[Settings], DigitReader]
) -> FineTuningReport:
    """`get_reader` returns the user's reader under any settings, fine-tuned if its tree allows that."""
    segmented = find(sample)

    def reads_correctly(reader: DigitReader) -> bool:
        return reader.can_read(sample.glyph) and reader.read(segmented).text == str(sample.label)

    reader = get_reader(settings)
    reading = reader.read(segmented) if reader.can_read(sample.glyph) else None
    if not reader.can_fine_tune:
        status = FineTuningStatus.CANNOT_LEARN
    elif reading is None:
        status = FineTuningStatus.NO_SKELETON
    elif reads_correctly(reader):
        status = (
            FineTuningStatus.KNOWN if reads_correctly(reader.base or reader) else FineTuningStatus.LEARNED
        )
        return FineTuningReport(sample, settings, reading, status, was_split=len(segmented.glyphs) > 1)
    else:
        for cause, relaxed_settings in _iter_relaxed_settings(settings, sample, reader):
            if reads_correctly(reader.with_settings(relaxed_settings)):
                return FineTuningReport(sample, settings, reading, cause, relaxed_settings)
        status = FineTuningStatus.CONTRADICTED
    for spec in reversed(MODEL_SPECS):
        alternative = Settings(spec, settings.criterion)
        if spec != settings.spec and spec.can_fine_tune and reads_correctly(get_reader(alternative)):
            return FineTuningReport(sample, settings, reading, status, alternative)
    return FineTuningReport(sample, settings, reading, status)


def _iter_relaxed_settings(
    settings: Settings, sample: Sample, reader: DigitReader
) -> Iterator[tuple[FineTuningStatus, Settings]]:
    """Settings that prune less, smallest change first, each with the cause of failure that it would show."""
    tree = reader.full_model.tree_
    for depth, step in enumerate(tree.path(reader.spec.features.extract(sample.glyph)), 1):
        if settings.max_depth < depth <= MAX_DEPTH and predict_nodes(tree, step.child) == sample.label:
            yield FineTuningStatus.TOO_SHALLOW, replace(settings, max_depth=depth)
    for depth in (settings.max_depth, MAX_DEPTH):
        yield FineTuningStatus.PRUNED, replace(settings, max_depth=depth, min_samples_split=2, ccp_alpha=0.0)
