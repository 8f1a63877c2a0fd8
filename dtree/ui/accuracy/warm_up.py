"""Fill the caches that the Accuracy page's opening view needs, ahead of its first request."""

from dtree.digits.data import load_mnist_images
from dtree.digits.evaluation.scoring import PREDICTION_LABELS
from dtree.digits.evaluation.sources import MNIST_SOURCE, SKLEARN_SOURCE
from dtree.digits.reader import DigitReader
from dtree.digits.settings import Settings
from dtree.ui.accuracy.report import build_report
from dtree.ui.components.charts import BarChart
from dtree.ui.components.confusion_matrix import ConfusionMatrix
from dtree.ui.mnist_loader import MNIST_LOADER


def warm_up_accuracy() -> None:
    """On the first start, this only begins the extraction of the MNIST features."""
    MNIST_LOADER.start()
    if MNIST_LOADER.is_ready:
        build_report(MNIST_SOURCE, DigitReader.default, Settings().spec)
    report = build_report(SKLEARN_SOURCE, DigitReader.default, Settings().spec)
    load_mnist_images()
    ConfusionMatrix("", report.evaluation.confusion_matrix, PREDICTION_LABELS).build_spec()
    BarChart("", "", "", [], [], is_scaled_to_max=False).build_spec()
