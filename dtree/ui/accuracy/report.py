"""Every tree's evaluation on one source of digits, and the sentences that describe it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from dtree.digits.evaluation.scoring import ReaderEvaluation, evaluate_reader
from dtree.digits.evaluation.sources import DigitSource
from dtree.digits.model_spec import ModelSpec
from dtree.digits.reader import DigitReader
from dtree.digits.specs import MODEL_SPECS
from dtree.i18n import _, ngettext
from dtree.ui.components.figures import format_percent
from dtree.ui.sidebar import get_criterion_name

type ReaderGetter = Callable[[ModelSpec], DigitReader]


@dataclass(frozen=True, eq=False)
class Report:
    source: DigitSource
    reader: DigitReader  # of the selected tree
    evaluations: Mapping[ModelSpec, ReaderEvaluation]
    taught_count: int  # of the source's digits

    @property
    def evaluation(self) -> ReaderEvaluation:
        return self.evaluations[self.reader.spec]

    def format_headline(self) -> str:
        return ngettext(
            "The {tree} tree reads {correct:,} of {n:,} digit correctly: {accuracy}.",
            "The {tree} tree reads {correct:,} of {n:,} digits correctly: {accuracy}.",
            len(self.evaluation),
            tree=_(self.reader.spec.name),
            correct=self.evaluation.correct_count,
            accuracy=format_percent(self.evaluation.accuracy, 1),
        )

    def format_caveats(self) -> list[str]:
        """What a user must know to interpret the headline."""
        caveats = [
            _(
                "The {tree} tree is scored only on the {n:,} that have a line.",
                tree=_(spec.name),
                n=len(evaluation),
            )
            for spec, evaluation in self.evaluations.items()
            if 0 < len(evaluation) < len(self.source.load())
        ]
        if self.taught_count:
            caveats.append(
                _(
                    "You have taught {n:,} of them, so the trees are scored as they were before teaching.",
                    n=self.taught_count,
                )
            )
        elif self.reader.samples:
            caveats.append(_("This tree has also learned the samples that you taught."))
        return caveats

    def format_note(self) -> str:
        """The split and the settings, for a downloaded file."""
        sentences = [
            self.source.get_description(),
            _("A “?” counts as wrong."),
            *self.format_caveats(),
            format_settings(self.reader),
        ]
        return " ".join(sentences)


def build_report(source: DigitSource, get_reader: ReaderGetter, selected_spec: ModelSpec) -> Report:
    digits = source.load()
    readers = {spec: get_reader(spec) for spec in reversed(MODEL_SPECS)}
    taught_count = max(int(digits.match_samples(reader.samples).sum()) for reader in readers.values())
    if taught_count:  # as in `select_unbiased_reader`, but for all trees alike
        readers = {spec: reader.base or reader for spec, reader in readers.items()}
    evaluations = {spec: evaluate_reader(reader, digits) for spec, reader in readers.items()}
    return Report(source, readers[selected_spec], evaluations, taught_count)


def format_settings(reader: DigitReader) -> str:
    assert reader.settings is not None
    return _(
        "Tree: {tree}, {criterion}, depth {depth}, node size {size}, pruning {alpha:g}.",
        tree=_(reader.spec.name),
        criterion=get_criterion_name(reader.settings.criterion),
        depth=reader.settings.max_depth,
        size=reader.settings.min_samples_split,
        alpha=reader.settings.ccp_alpha,
    )
