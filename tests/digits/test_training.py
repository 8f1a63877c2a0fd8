import json
import re
from collections import Counter
from itertools import product

import numpy as np
import pytest

from dtree import DecisionTreeClassifier, DigitReader
from dtree.cli import main
from dtree.digits import pretrained
from dtree.digits.data import NOT_A_DIGIT
from dtree.digits.features import FEATURE_SETS, GRID_FEATURES, SKELETON_FEATURES
from dtree.digits.samples import Sample, dump_samples
from dtree.digits.specs import EXPERT, SHAPES
from dtree.digits.training.datasets import MAX_COPIES, build_datasets, create_glyph, select_sources
from dtree.digits.training.letters import LETTERS, SIGNS
from dtree.digits.training.sources import load_samples
from dtree.digits.training.styles import STYLES
from tests.support import scenes
from tests.support.browser import make_strokes

PATH_PATTERN = re.compile(r"(\s*-?\d+,-?\d+!?){2,}\s*")
ARABIC_SEVEN = [np.array([[0, 0], [18, 50], [32, 100], [46, 50], [64, 0]], float)]  # generated only as a V


@pytest.mark.parametrize("styles", [*STYLES.values(), *LETTERS.values(), SIGNS])
def test_every_alternative_of_a_style_is_a_valid_path(styles):
    for _, style in styles:
        for alternatives in product(*(part.split("/") for part in re.split(r"[()]", style))):
            assert all(PATH_PATTERN.fullmatch(path) for path in "".join(alternatives).split("|")), style


def test_each_row_is_reproducible_from_its_index():
    datasets = build_datasets([None] * 300, {SKELETON_FEATURES: 300, GRID_FEATURES: 200})
    assert [len(dataset) for dataset in datasets.values()] == [300, 200]
    assert set(datasets[SKELETON_FEATURES].y) == set(range(NOT_A_DIGIT + 1))
    for index, (features, dataset) in product((199, 0, 57), datasets.items()):
        glyph, label = create_glyph(index)
        assert label == dataset.y[index]
        assert np.array_equal(features.extract(glyph), dataset.X[index])


def test_sample_set_shares_follow_the_square_root_of_their_sizes():
    small_set, large_set = [Sample(1, ARABIC_SEVEN)] * 100, [Sample(2, ARABIC_SEVEN)] * 900
    sources = select_sources(50_000, [small_set, large_set], generated_prefix=1000)
    counts = Counter(source and source.label for source in sources)
    assert not any(sources[:1000])
    assert counts[2] / counts[1] == pytest.approx(3, rel=0.05)
    assert counts[None] > len(sources) / 2


def test_small_sample_set_has_a_limited_number_of_copies():
    sources = select_sources(50_000, [[Sample(1, ARABIC_SEVEN)] * 2], generated_prefix=0)
    assert sum(source is not None for source in sources) == 2 * MAX_COPIES


def test_degenerate_samples_are_augmented():
    dots = Sample(1, [np.array([[5.0, 5.0]])])
    sources = select_sources(
        200, [[dots, Sample(1, [np.zeros((1, 2)), np.ones((1, 2))])]], generated_prefix=0
    )
    assert len(build_datasets(sources, dict.fromkeys(FEATURE_SETS, 200))[GRID_FEATURES]) == 200


def test_image_directory_is_loaded_without_excluded_writers_and_unreadable_files(tmp_path, caplog):
    (tmp_path / "7").mkdir()
    for writer in ("ann", "bob"):
        scenes.render_clean_image(make_strokes("7"), np.random.default_rng(0)).save(
            tmp_path / f"7/{writer}-1.png"
        )
    (tmp_path / "7/ann-2.png").write_text("not an image")
    (sample,) = load_samples(tmp_path, re.compile("b.*"))
    assert (sample.label, sample.writer) == (7, "ann")
    assert "ann-2.png" in caplog.text
    sources = select_sources(40, [[sample]], generated_prefix=0)
    copies = [create_glyph(index, source)[0] for index, source in enumerate(sources) if source]
    assert np.mean([DigitReader.default().read(glyph).text == "7" for glyph in copies]) > 0.8


@pytest.mark.parametrize(
    ("file_name", "message"),
    [("missing.jsonl", "No such file"), ("bad.jsonl", "bad.jsonl: line 1"), ("", "has no images")],
)
def test_rebuild_reports_invalid_samples_and_writes_nothing(tmp_path, capsys, file_name, message):
    (tmp_path / "bad.jsonl").write_text('{"label": 12, "strokes": [[[0, 0]]]}')
    assert main(["rebuild", "--samples", str(tmp_path / file_name), "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_small_rebuild_learns_samples_but_stores_only_generated_rows(tmp_path):
    letter = {"letter": "L", "strokes": [[[0, 0], [0, 100], [60, 100]]]}
    samples = [Sample(7, ARABIC_SEVEN, writer="ann")] * 2 + [Sample(3, ARABIC_SEVEN, writer="bob")] * 9
    (tmp_path / "class.jsonl").write_text(dump_samples(samples) + json.dumps(letter))
    output_directory = tmp_path / "models"
    options = ["--samples", str(tmp_path / "class.jsonl"), "--exclude-writers", "bob", "--glyphs", "10000"]
    assert main(["rebuild", *options, "--out", str(output_directory)]) == 0

    assert {path.name for path in output_directory.iterdir()} == {
        path.name for path in pretrained.MODEL_DIRECTORY.iterdir()
    }
    validation_sets = build_datasets([None] * 1500, dict.fromkeys(FEATURE_SETS, 1500), seed=1)
    for spec in EXPERT, SHAPES:
        model = spec.estimator_class.load(output_directory / f"{spec.format_model_id('entropy')}.json")
        validation_set = validation_sets[spec.features]
        digits = validation_set[validation_set.y != NOT_A_DIGIT]
        assert model.score(digits.X, digits.y) > 0.8
    assert DigitReader.default().read(ARABIC_SEVEN).text == "?"
    assert (
        DigitReader(DecisionTreeClassifier.load(output_directory / "shapes-gini.json"))
        .read(ARABIC_SEVEN)
        .text
        == "7"
    )

    sources = select_sources(10_000, [load_samples(tmp_path / "class.jsonl", re.compile("bob"))], 5000)
    copies = [create_glyph(index, source)[0] for index, source in enumerate(sources) if source]
    with np.load(output_directory / pretrained.SAMPLES_FILE) as arrays:
        stored_grids = {
            grid.tobytes() for grid in np.vstack([arrays["sample_grids"], arrays["example_grids"]])
        }
        skeletons = np.split(arrays["skeleton_pixel_gaps"], arrays["skeleton_offsets"][1:-1])
    assert stored_grids.isdisjoint(glyph.grid.tobytes() for glyph in copies)
    assert {gaps.tobytes() for gaps in skeletons}.isdisjoint(
        pretrained.encode_skeleton(glyph).tobytes() for glyph in copies
    )
