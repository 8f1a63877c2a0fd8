"""The further views: metrics for each digit, feature importances, and other classifiers."""

from dataclasses import dataclass, field, replace

import numpy as np
import streamlit as st
lazy import pandas as pd

from dtree.digits.evaluation.baselines import RANDOM_SEED, Baseline, run_other_baselines, run_tree_baselines
from dtree.digits.evaluation.datasets import EvaluationSet
from dtree.digits.evaluation.scoring import DIGIT_COUNT, evaluate_predictions
from dtree.digits.explanations import format_pixel_name
from dtree.digits.reader import DigitReader
from dtree.digits.settings import Settings
from dtree.digits.specs import TEXTBOOK
from dtree.i18n import InputError, _
from dtree.ui.accuracy.report import Report, format_settings
from dtree.ui.components.charts import BarChart, render_chart, render_footnote, render_headline, render_table
from dtree.ui.components.figures import draw_grid
from dtree.ui.components.mounting import render_error, render_markup
from dtree.ui.job_queue import run_job
from dtree.vision.pixel_grid import MAX_INTENSITY

MAX_FEATURE_COUNT = 10


def render_digit_table(report: Report) -> None:
    counts = report.evaluation.confusion_matrix
    table = pd.DataFrame(
        {
            _("Digit"): range(DIGIT_COUNT),
            _("Written"): counts.sum(axis=1),
            _("Right"): counts.diagonal(),
            _("Recall"): report.evaluation.recall,
            _("Precision"): report.evaluation.precision,
        }
    )
    render_headline(report.format_headline())
    title = _(
        "Recall: how many of the 7s does the tree find? Precision: when it says 7, how often is it one?"
    )
    render_table(title, table, "digits", report.format_note(), [_("Recall"), _("Precision")])
    render_footnote(report.format_note())


def render_importances(reader: DigitReader) -> None:
    tree = reader.model.tree_
    importances = reader.model.feature_importances_
    ranking = np.argsort(-importances, kind="stable")[:MAX_FEATURE_COUNT]
    features = ranking[importances[ranking] > 0]
    if not len(features):
        render_headline(_("With these settings the tree asks no questions."))
        return
    if reader.spec.features.requires_skeleton:
        render_headline(_("These shape features have done most to tell the training digits apart."))
        # A feature is named by its split with the greatest impurity decrease.
        nodes = [int(np.argmax(tree.impurity_decrease * (tree.feature == feature))) for feature in features]
        labels = [reader.explainer.format_split(node) for node in nodes]
        chart_column = st.container()
    else:
        render_headline(
            _("The stronger a pixel shows, the more it has helped to tell the training digits apart.")
        )
        labels = [format_pixel_name(feature) for feature in features]
        grid_column, chart_column = st.columns([1, 2], gap="medium")
        with grid_column:
            intensities = MAX_INTENSITY * importances / importances.max()
            render_markup(
                draw_grid(intensities, "wide", _("The pixels that it relies on")), "importance-grid"
            )
    title = _("Share of the total impurity decrease")
    note = f"{_('Measured on the training set, with no split.')} {format_settings(reader)}"
    with chart_column:
        render_chart(
            BarChart(title, _("Feature"), _("Importance"), labels, importances[features]), "importances", note
        )


@dataclass
class BaselineState:
    """A session's last results, with the arguments that produced them."""

    digits: EvaluationSet | None = None
    settings: Settings | None = None
    trees: list[Baseline] = field(default_factory=list)
    others: list[Baseline] = field(default_factory=list)

    def update(self, digits: EvaluationSet, settings: Settings) -> None:
        if digits is not self.digits:
            self.others = run_job(run_other_baselines, digits.grids)
            self.digits = digits
            self.settings = None
        if settings != self.settings:
            self.trees = run_job(run_tree_baselines, settings, digits.grids)
            self.settings = settings


def render_baselines(report: Report, settings: Settings, state: BaselineState) -> None:
    digits = report.source.load()
    settings = replace(settings, spec=TEXTBOOK)
    render_headline(
        _(
            "A fair race: each learner was fitted on this machine, on the same 1,437 training digits, "
            "and reads the same 8×8 grids."
        )
    )
    try:
        state.update(digits, settings)
    except InputError as error:
        render_error(_("The other learners were not scored: {cause}.", cause=error))
        return
    baselines = state.trees + state.others
    table = pd.DataFrame(
        {
            _("Learner"): [_(baseline.name) for baseline in baselines],
            _("Accuracy"): [
                evaluate_predictions(baseline.predictions, digits).accuracy for baseline in baselines
            ],
            _("Time to fit (ms)"): [1000 * baseline.fit_seconds for baseline in baselines],
        }
    )
    sentences = [
        report.source.get_description(),
        format_settings(DigitReader.from_settings(settings)),
        _("scikit-learn's learners use random_state={seed}.", seed=RANDOM_SEED),
    ]
    render_table(report.source.get_name(), table, "learners", " ".join(sentences), [_("Accuracy")])
    render_footnote(
        _(
            "Both trees have your settings. They differ only in how they choose between equally good "
            "questions. Our other trees learned from far more digits, so they are not in this race."
        )
    )
