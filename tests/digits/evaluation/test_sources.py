import json

import numpy as np
import pytest

from dtree.digits.data import load_mnist_images
from dtree.digits.evaluation.datasets import LabeledInputs
from dtree.digits.evaluation.mnist_features import (
    MAX_CACHE_FILE_COUNT,
    TEST_SIZE,
    VALIDATION_SIZE,
    FeatureCache,
    hash_dependencies,
    load_mnist_features,
    load_mnist_test_set,
    load_mnist_validation_set,
)
from dtree.digits.evaluation.sample_files import UploadedFile, load_sample_files, merge_sample_files
from dtree.digits.evaluation.sources import load_digit
from dtree.i18n import InputError
from tests.support.browser import make_strokes


def make_upload(name, drawn, labels=None, writer=None):
    records = [
        {"label": int(label), "writer": writer, "strokes": [stroke.tolist() for stroke in make_strokes(text)]}
        for text, label in zip(drawn, labels or drawn, strict=True)
    ]
    return UploadedFile(name, "\n".join(map(json.dumps, records)).encode())


def test_cached_mnist_features_match_the_pipeline():
    images, labels = load_mnist_images()
    stored = load_mnist_features()
    rows = np.union1d(np.arange(0, len(images), 49), np.flatnonzero(~stored.is_single_digit))
    extracted = LabeledInputs([images[row] for row in rows], [labels[row] for row in rows]).extract_features()
    assert stored.labels.tolist() == labels
    assert np.array_equal(stored.is_single_digit[rows], extracted.is_single_digit)
    assert np.array_equal(stored.text_lengths[rows], extracted.text_lengths)
    for name, matrix in extracted.features.items():
        assert np.array_equal(stored.features[name][rows], matrix)


def test_cache_file_round_trips_and_a_corrupt_one_is_a_miss(tmp_path):
    path = tmp_path / "new" / "mnist-a.npz"
    digits = load_mnist_features()[:20]
    assert FeatureCache(path).get() is None
    FeatureCache(path).store([digits[:5], digits[5:]])
    loaded = FeatureCache(path).get()
    assert np.array_equal(loaded.grids, digits.grids)
    assert np.array_equal(loaded.labels, digits.labels)
    data = path.read_bytes()
    for corrupt_data in (b"", b"text", data[:-100], data[:3000] + b"x" * 50 + data[3050:]):
        path.write_bytes(corrupt_data)
        assert FeatureCache(path).get() is None


def test_unwritable_cache_directory_keeps_the_features_in_memory(tmp_path):
    (tmp_path / "file").touch()
    feature_cache = FeatureCache(tmp_path / "file" / "mnist-a.npz")
    feature_cache.store([load_mnist_features()[:3]])
    assert len(feature_cache.get()) == 3


def test_old_cache_files_are_deleted(tmp_path):
    for index in range(MAX_CACHE_FILE_COUNT + 2):
        FeatureCache(tmp_path / f"mnist-{index}.npz").store([load_mnist_features()[:1]])
    assert len(list(tmp_path.iterdir())) == MAX_CACHE_FILE_COUNT


@pytest.mark.parametrize("name", ["vision/segmentation/a.py", "digits/glyph.py", "digits/models/a.json"])
def test_cache_key_changes_with_the_code_and_the_models(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(parents=True)
    path.write_text("1")
    original_hash = hash_dependencies(tmp_path)
    path.write_text("2")
    assert hash_dependencies(tmp_path) != original_hash


def test_mnist_validation_and_test_sets_are_disjoint_and_balanced():
    validation_set = load_mnist_validation_set()
    test_set = load_mnist_test_set()
    assert not set(validation_set.indices) & set(test_set.indices)
    assert np.bincount(validation_set.labels).tolist() == [VALIDATION_SIZE // 10] * 10
    assert np.bincount(test_set.labels).tolist() == [TEST_SIZE // 10] * 10


@pytest.mark.parametrize(
    "digit_id", ["", "mnist:0", "mnist:5001", "mnist:-1", "mnist:²", "360", "9" * 5000, "sample:", "sample:{"]
)
def test_invalid_digit_id_raises_input_error(digit_id):
    with pytest.raises(InputError):
        load_digit(digit_id)


def test_anonymous_samples_take_their_files_name():
    uploads = [
        make_upload("samples.jsonl", "1", writer="me"),
        make_upload("samples.jsonl", "2"),
        make_upload("张三.jsonl", "3"),
        make_upload("fourth.jsonl", "4", writer="Writer 4"),
    ]
    source = merge_sample_files(load_sample_files(uploads))
    assert source.load().writers.tolist() == ["samples #1", "samples #2", "张三", "Writer 4"]
    assert load_digit(source.format_digit_id(2))[1] == "Sample by 张三, labelled 3"


def test_sample_repeated_in_a_later_file_counts_once_with_the_later_label():
    uploads = [
        make_upload("old.jsonl", "12", writer="A"),
        make_upload("new.jsonl", "23", labels="73", writer="A"),
        make_upload("other.jsonl", "2", writer="B"),
    ]
    source = merge_sample_files(load_sample_files(uploads))
    assert source.load().labels.tolist() == [1, 7, 3, 2]
    assert "1 more is repeated" in source.get_description()


def test_bad_file_does_not_stop_the_others():
    uploads = [
        UploadedFile("empty.jsonl", b""),
        make_upload("first.jsonl", "12"),
        UploadedFile("broken.jsonl", b"{"),
        make_upload("too-many.jsonl", "34"),
        make_upload("last.jsonl", "5"),
    ]
    results = load_sample_files(uploads, max_sample_count=3)
    assert [isinstance(result, InputError) for result in results] == [True, False, True, True, False]
