"""The library functions that the other benchmarks leave out, at a typical size and at ten times that."""

import io
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import tables
from benchmarks.timing import format_duration, print_header, print_row, time_interleaved
from dtree import DecisionTreeRegressor, DigitReader, ObliqueTreeClassifier
from dtree.digits.samples import Sample, dump_samples, parse_samples
from dtree.digits.training.generator import generate_digit
from dtree.vision.image_io import open_image
from tests.support import scenes, surroundings
from tests.support.browser import make_strokes


def prepare_jobs(scale: int, path: Path) -> dict:
    reader, rng = DigitReader.default(), np.random.default_rng(0)
    X, y = tables.make_regression(10_000 * scale, 10)
    tree, side = DecisionTreeRegressor().fit(X, y), round(1000 * scale**0.5)
    tree.save(path)
    page = scenes.render_photo(make_strokes("2027"), rng, paper="squared")
    photo = scenes.encode_image(surroundings.place_on_desk(page, rng).resize((side * 6 // 5, side)), "JPEG")
    samples = [(generate_digit(n % 10, rng), n % 10) for n in range(30 * scale)]
    sample_file = dump_samples(Sample(label, strokes) for strokes, label in samples * 30).encode()
    return {
        "Read a drawn number of 5 digits": partial(reader.read, make_strokes("20457" * scale)),
        "Read a scribble of 10,000 points": partial(reader.read, [rng.uniform(0, 400, (10_000 * scale, 2))]),
        "Read a 1.2-megapixel JPEG of a sheet on a desk": lambda: reader.read(open_image(io.BytesIO(photo))),
        "Teach 30 samples": partial(reader.taught, samples),
        "Parse a file of 900 samples": partial(parse_samples, sample_file),
        "Fit an oblique tree to 5,000 × 20": partial(
            ObliqueTreeClassifier().fit, *tables.make_continuous_classes(5000 * scale, 20)
        ),
        "Export 10,000 leaves as text": tree.export_text,
        "Save them": partial(tree.save, path),
        "Load them": partial(tree.load, path),
        "Find their pruning path": partial(tree.cost_complexity_pruning_path, X, y),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        typical_times, large_times = (
            time_interleaved(prepare_jobs(scale, Path(directory, "tree.json"))) for scale in (1, 10)
        )
    print_header("Job", "Time", "At ten times the size")
    for name in typical_times:
        print_row(name, format_duration(typical_times[name]), format_duration(large_times[name]))
