"""The interface that each tree type implements to explain its splits and predictions."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.glyph import Glyph
from dtree.i18n import N_, _
from dtree.tree.candidates import count_decisive_steps
from dtree.tree.structure import Step, Tree

MAX_REASONS = 3
RIGHT_BRANCH_WEIGHT = 4  # a feature that is present is a more convincing reason than one that is absent
_REASON_MESSAGES = (
    N_("it has {first}"),
    N_("it has {first}, and {second}"),
    N_("it has {first}, {second}, and {third}"),
)


def format_class(label: int) -> str:
    return _("not a digit") if label == NOT_A_DIGIT else str(label)


def format_with_article(label: int) -> str:
    """The class as it follows "it is": "a 4", "an 8" or "no digit"."""
    if label == NOT_A_DIGIT:
        return _("no digit")
    return _("an 8") if label == 8 else _("a {digit}", digit=label)


def get_class_names(tree: Tree) -> list[str]:
    return [format_class(label) for label in range(tree.n_classes[0])]


def format_alternatives(items: Sequence[str]) -> str:
    """A disjunction in the current language: "1, 2 or 7"."""
    *others, last = items
    return _("{others} or {last}", others=_(", ").join(others), last=last) if others else last


@dataclass(frozen=True, eq=False)
class Counterfactual:
    """A small edit of a glyph that changes the tree's prediction."""

    glyph: Glyph  # after the edit
    prediction: int
    stroke: np.ndarray | None = None  # the added stroke in editor coordinates, if the edit is a stroke


@dataclass(frozen=True, eq=False)
class Explainer(ABC):
    """Formats one tree's splits and predictions in the current language, and finds its counterfactuals."""

    tree: Tree

    @abstractmethod
    def get_feature_names(self) -> list[str]:
        """Identifiers for exported rules, the same in every language."""

    @abstractmethod
    def format_split(self, node: int) -> str:
        """The split as a question that includes its threshold."""

    @abstractmethod
    def format_split_label(self, node: int) -> str:
        """A short form of the split, for one line of a diagram."""

    @abstractmethod
    def format_feature_value(self, step: Step) -> str:
        """The value that the split compared with its threshold, as a sentence."""

    @abstractmethod
    def format_finding(self, node: int, goes_right: bool, feature_value: float | None = None) -> str:
        """What a row on one branch of the split has, as it follows "it has"."""

    @abstractmethod
    def get_value_range(self, step: Step) -> tuple[float, float] | None:
        """The limits of a gauge for the step's feature value. None if only presence or a count decides."""

    @abstractmethod
    def find_counterfactuals(self, glyph: Glyph) -> list[Counterfactual]:
        """The smallest edit found for each other prediction, smallest first. Each is verified on the tree."""

    def format_branch(self, node: int, goes_right: bool) -> str:
        """The label of one branch of the split."""
        return _("Yes") if goes_right else _("No")

    def format_step(self, step: Step) -> str:
        """The split, the branch taken and the feature value."""
        values = {"question": self.format_split(step.node), "amount": self.format_feature_value(step)}
        if step.answer:
            return _("{question} Yes. {amount}", **values)
        return _("{question} No. {amount}", **values)

    def format_added_split(self, node: int) -> str:
        """A split that fine-tuning added to the tree."""
        finding = self.format_finding(node, goes_right=True)
        return _("It now also asks whether the digit has {finding}.", finding=finding)

    def explain_prediction(self, path: Sequence[Step]) -> str:
        """The prediction and its main reasons, in one sentence."""
        prediction = int(self.tree.majority_class[path[-1].child if path else 0])
        if steps := self._rank_supporting_steps(path, prediction):
            reason = self._format_reason(steps, prediction)
        else:
            reason = _("that is the commonest answer in its training")
        if prediction == NOT_A_DIGIT:
            return _("Not a digit, because {reason}.", reason=reason)
        if prediction == 8:
            return _("An 8, because {reason}.", reason=reason)
        return _("A {digit}, because {reason}.", digit=prediction, reason=reason)

    def _rank_supporting_steps(self, path: Sequence[Step], prediction: int) -> list[Step]:
        """The decisive steps that raised the predicted class's fraction, the largest rise first."""

        def compute_support(step: Step) -> float:
            # After the square root, a rise from 1% to 10% counts about as much as one from 60% to 100%.
            before, after = np.sqrt(self.tree.class_fractions[[step.node, step.child], prediction])
            return (after - before) * (RIGHT_BRANCH_WEIGHT if step.answer else 1)

        decisive_steps = path[: count_decisive_steps(self.tree, path)]
        supporting_steps = [step for step in decisive_steps if compute_support(step) > 0]
        return sorted(supporting_steps, key=compute_support, reverse=True)

    def _get_topic(self, step: Step) -> object:
        """A key that is equal for steps that would give the same reason twice."""
        return step.question.feature

    def _format_reason(self, ranked_steps: Sequence[Step], prediction: int) -> str:
        """The findings of the best step of each topic: present features first, then absent ones."""
        steps_by_topic: dict[object, Step] = {}
        for step in ranked_steps:
            steps_by_topic.setdefault(self._get_topic(step), step)
        main_steps = list(steps_by_topic.values())[:MAX_REASONS]
        main_steps.sort(key=lambda step: not step.answer)
        findings = [self.format_finding(step.node, step.answer, step.measure) for step in main_steps]
        placeholders = dict(zip(("first", "second", "third"), findings, strict=False))
        return _(_REASON_MESSAGES[len(findings) - 1], **placeholders)
