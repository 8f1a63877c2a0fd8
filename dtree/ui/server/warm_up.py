"""Do the pages' one-time work ahead of the first user: import, load the trees and compile the kernels."""

import gc
import pkgutil
import time
from importlib import import_module

from dtree import ui
from dtree.digits.reader import DigitReader
from dtree.digits.specs import MODEL_SPECS
from dtree.jit import disable_interpreter
from dtree.ui.draw.examples import load_examples
lazy from dtree.digits.evaluation.mnist_features import load_mnist_features
lazy from dtree.tables import classic
lazy from dtree.tables.evaluation import cross_validate
lazy from dtree.ui.accuracy.warm_up import warm_up_accuracy
lazy from dtree.ui.mnist_loader import MNIST_LOADER
lazy from dtree.ui.trade_off.best_setting import warm_up_trade_off

FIRST_PAGE_SECONDS = 4  # the browser that has just opened needs the CPU more than the other pages do


@disable_interpreter()
def warm_up() -> None:
    """In the order in which a user is likely to need it."""
    strokes = load_examples()[7].strokes
    DigitReader.default().read(strokes)
    readers = [DigitReader.default(spec) for spec in MODEL_SPECS]
    for reader in readers:
        reader.read(strokes)
    warm_up_accuracy()
    gc.freeze()  # these objects are permanent, so the collector need not traverse them
    time.sleep(FIRST_PAGE_SECONDS)

    for module in pkgutil.walk_packages(ui.__path__, "dtree.ui."):
        import_module(module.name)
    for reader in readers:
        if reader.can_fine_tune:
            reader.taught([(strokes, 1)])
    for name in ("penguins", "diabetes"):
        table = classic(name)
        cross_validate(table.iloc[:, :-1], table.iloc[:, -1])
    if MNIST_LOADER.wait():
        warm_up_trade_off()
    gc.freeze()


if __name__ == "__main__":  # the Dockerfile compiles the kernels and caches the MNIST features this way
    load_mnist_features()
    warm_up()
