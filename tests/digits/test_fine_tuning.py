from functools import cache

import numpy as np
import pytest

from dtree import DecisionTreeClassifier, DigitReader, ObliqueTreeClassifier
from dtree.digits.augmentation import warp_strokes
from dtree.digits.data import load_test_digits
from dtree.digits.features import FEATURE_SETS
from dtree.digits.fine_tuning_report import FineTuningStatus, verify_fine_tuning
from dtree.digits.glyph import Glyph
from dtree.digits.pretrained import load_training_sample
from dtree.digits.samples import Sample, dump_samples, parse_samples
from dtree.digits.settings import Settings
from dtree.digits.specs import EXPERT, SHAPES, TEXTBOOK
from dtree.digits.training.generator import generate_digit
from dtree.vision.strokes import check_strokes
from tests.support import scenes
from tests.support.browser import DIGITS, make_strokes

ARABIC_SEVEN = [np.array([[0, 0], [18, 50], [32, 100], [46, 50], [64, 0]], float)]  # unknown to the generator
# The strokes of these two are too far apart to be grouped without fine-tuning.
SPLIT_EIGHT = check_strokes([DIGITS[0][0], np.add(DIGITS[0][0], (0, 190))])
SPLIT_FOUR = [[(14, 0), (0, 58), (30, 58)], [(75, 0), (75, 100)]]


@pytest.fixture(params=[SHAPES, EXPERT], ids=str)
def reader(request):
    return DigitReader.default(request.param)


@cache
def generate_validation_glyphs():
    rng = np.random.default_rng(1)
    return [Glyph.from_strokes(generate_digit(index % 10, rng)) for index in range(3000)]


def compute_validation_accuracy(reader):
    X = np.array([reader.spec.features.extract(glyph) for glyph in generate_validation_glyphs()])
    return reader.model.score(X, np.arange(len(X)) % 10)


def build_checked_report(sample, settings, *other_samples):
    def get_reader(settings):
        reader = DigitReader.from_settings(settings)
        return reader.taught([sample, *other_samples]) if reader.can_fine_tune else reader

    report = verify_fine_tuning(sample, settings, get_reader)
    if report.succeeded:
        assert get_reader(settings).read(sample).text == str(sample.label)
    if report.suggested_settings:
        assert get_reader(report.suggested_settings).read(sample).text == str(sample.label)
    return report


@pytest.mark.parametrize("label", range(10))
def test_any_label_is_learned_without_modifying_the_base_reader(reader, label):
    original_counts = reader.model.tree_.node_values.copy()
    tuned = reader.taught([(make_strokes("3"), label)])
    (digit,) = tuned.read(make_strokes("3")).digits
    assert (digit.text, tuned.model.predict([digit.row])[0]) == (str(label), label)
    assert digit.is_changed_by_fine_tuning == (label != 3)
    assert np.array_equal(reader.model.tree_.node_values, original_counts)
    assert reader.read(make_strokes("3")).text == "3"


def test_new_form_generalizes_with_little_forgetting(reader):
    rng = np.random.default_rng(0)
    tuned = reader.taught([(warp_strokes(ARABIC_SEVEN, rng, 0.5), 7) for _ in range(3)])
    variants = [warp_strokes(ARABIC_SEVEN, rng, 0.5) for _ in range(40)]
    assert np.mean([reader.read(strokes).text == "7" for strokes in variants]) < 0.2
    assert np.mean([tuned.read(strokes).text == "7" for strokes in variants]) > 0.7
    assert compute_validation_accuracy(tuned) > compute_validation_accuracy(reader) - 0.005


@pytest.mark.parametrize("features", FEATURE_SETS, ids=lambda features: features.name)
def test_custom_oblique_tree_is_fine_tuned_on_either_feature_set(features):
    training_set = load_training_sample(features)[:1500]
    model = ObliqueTreeClassifier(max_depth=6, refine_epochs=0).fit(training_set.X, training_set.y)
    reader = DigitReader(model)
    assert reader.read(make_strokes("3")).text != "7"
    (digit,) = reader.taught([(make_strokes("3"), 7)]).read(make_strokes("3")).digits
    assert digit.text == "7"
    assert len(digit.why()) == len(digit.path)


def test_custom_shape_tree_without_non_digit_class_is_fine_tuned():
    training_set = SHAPES.load_training_sample()[:1500]
    digits = training_set[training_set.y < 10]
    reader = DigitReader(DecisionTreeClassifier(max_depth=8).fit(digits.X, digits.y))
    assert reader.taught([(ARABIC_SEVEN, 7)]).read(ARABIC_SEVEN).text == "7"


def test_shapes_learns_random_labels_and_keeps_consistent_counts():
    rng = np.random.default_rng(0)
    samples = [Sample(int(rng.integers(10)), generate_digit(index % 10, rng)) for index in range(60)]
    tuned = DigitReader.default("Shapes").taught(samples)
    assert [tuned.read(sample).text for sample in samples] == [str(sample.label) for sample in samples]
    tree = tuned.model.tree_
    nodes = tree.internal_nodes
    child_sums = tree.node_values[tree.children_left[nodes]] + tree.node_values[tree.children_right[nodes]]
    assert np.array_equal(tree.node_values[nodes], child_sums)
    assert np.array_equal(tree.node_values, tree.node_values.round().clip(0))
    assert np.array_equal(tree.children_left[nodes], nodes + 1)


def test_result_depends_only_on_the_sample_list(reader):
    samples = [Sample(7, ARABIC_SEVEN), Sample(1, make_strokes("1"))]
    incremental = reader.taught(samples[:1]).taught(samples[1:])
    from_file = reader.taught(parse_samples(dump_samples(samples).encode()))
    assert incremental.model.to_json() == from_file.model.to_json()
    assert reader.taught([]).model is reader.model


def test_later_label_replaces_earlier_label(reader):
    tuned = reader.taught([(ARABIC_SEVEN, 7), (ARABIC_SEVEN, 8)])
    assert (tuned.read(ARABIC_SEVEN).text, len(tuned.samples)) == ("8", 1)


def test_settings_prune_the_fine_tuned_tree(reader):
    assert reader.taught([(ARABIC_SEVEN, 7)]).with_settings(Settings(max_depth=4)).model.get_depth() == 4


def test_images_flat_glyphs_and_distant_strokes_are_learned(reader):
    image = scenes.render_clean_image(ARABIC_SEVEN, np.random.default_rng(0))
    examples = [(image, 7), ([[(0, 0), (60, 20), (120, 0)]], 0), (SPLIT_FOUR, 4), (SPLIT_EIGHT, 8)]
    tuned = reader.taught(examples)
    assert [tuned.read(ink).text for ink, _ in examples] == ["7", "0", "4", "8"]


def test_learned_stroke_group_stays_grouped_beside_another_digit(reader):
    assert reader.taught([(SPLIT_FOUR, 4)]).read([*SPLIT_FOUR, *make_strokes("3", 100, 110, 0)]).text == "43"


def test_learned_one_does_not_split_the_stem_from_a_four(reader):
    four = [[(14, 0), (0, 58), (40, 58)], [(47, 0), (47, 100)]]
    assert reader.taught([(make_strokes("1"), 1)]).read(four).text == "4"


@pytest.mark.parametrize(
    ("example", "message"),
    [((ARABIC_SEVEN, 10), "0 to 9"), ((ARABIC_SEVEN, True), "0 to 9"), (([], 3), "no ink")],
)
def test_invalid_sample_raises_error(example, message):
    with pytest.raises(ValueError, match=message):
        DigitReader.default().taught([example])


def test_single_pixel_tree_cannot_be_fine_tuned():
    with pytest.raises(ValueError, match=r"Textbook tree cannot be fine-tuned.*Expert"):
        DigitReader.default("Textbook").taught([(ARABIC_SEVEN, 7)])


@pytest.mark.parametrize(
    ("spec", "prefix"), [(SHAPES, "It now also asks whether "), (EXPERT, "It adjusted ")]
)
def test_report_describes_the_changed_splits(spec, prefix):
    report = build_checked_report(Sample(5, make_strokes("3")), Settings(spec))
    assert report.status == FineTuningStatus.LEARNED
    assert report.messages[1].startswith(prefix)


def test_report_mentions_grouped_strokes(reader):
    assert len(reader.read(SPLIT_EIGHT).digits) == 2
    report = build_checked_report(Sample(8, SPLIT_EIGHT), reader.settings)
    assert "It now takes these strokes for one digit." in report.messages


@pytest.mark.parametrize(
    ("settings", "expected_status"),
    [
        (Settings(TEXTBOOK), FineTuningStatus.CANNOT_LEARN),
        (Settings(SHAPES, max_depth=3), FineTuningStatus.TOO_SHALLOW),
        (Settings(EXPERT, max_depth=1), FineTuningStatus.TOO_SHALLOW),
        (Settings(SHAPES, ccp_alpha=0.1), FineTuningStatus.PRUNED),
    ],
)
def test_failure_report_has_cause_and_suggested_settings(settings, expected_status):
    report = build_checked_report(Sample(5, make_strokes("3")), settings)
    assert (report.status, report.succeeded, bool(report.suggestion_label)) == (expected_status, False, True)


@pytest.mark.parametrize("label", range(10))
def test_at_depth_eight_report_succeeds_or_suggests_settings(reader, label):
    report = build_checked_report(Sample(label, make_strokes("2")), Settings(reader.spec, max_depth=8))
    assert report.succeeded != bool(report.suggested_settings)


def test_grid_only_sample_suggests_expert():
    report = build_checked_report(
        Sample.from_glyph(Glyph.from_grid(load_test_digits().X[0]), 2), Settings(SHAPES)
    )
    assert (report.status, report.suggested_settings.spec) == (FineTuningStatus.NO_SKELETON, EXPERT)


def test_translated_copy_with_another_label_is_reported_as_contradiction():
    original = Sample(5, make_strokes("3"))
    translated = Sample(8, make_strokes("3", left=164))
    assert (
        build_checked_report(original, Settings(SHAPES), translated).status == FineTuningStatus.CONTRADICTED
    )
