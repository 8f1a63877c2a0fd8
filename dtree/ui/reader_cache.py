"""Readers by their settings: shared between sessions, or fine-tuned on one user's samples."""

from dataclasses import dataclass, field
from functools import lru_cache
from threading import Lock

from dtree.digits.model_spec import ModelSpec
from dtree.digits.reader import DigitReader
from dtree.digits.samples import Sample
from dtree.digits.settings import Settings

MAX_SHARED_READERS = 64

get_shared_reader = lru_cache(maxsize=MAX_SHARED_READERS)(DigitReader.from_settings)

# Concurrent fine-tuning would finish no sooner, and would take the processor from users who only draw.
_FINE_TUNING_LOCK = Lock()


@dataclass(frozen=True)
class _CacheEntry:
    samples: tuple[Sample, ...]
    reader: DigitReader


@dataclass
class ReaderCache:
    """One session's fine-tuned readers: at most one for each tree and criterion."""

    _entries: dict[tuple[ModelSpec, str], _CacheEntry] = field(default_factory=dict)

    def get_reader(self, settings: Settings, samples: tuple[Sample, ...]) -> DigitReader:
        if not (samples and settings.spec.can_fine_tune):
            return get_shared_reader(settings)
        key = (settings.spec, settings.criterion)
        if not self._is_current(key, samples):
            with _FINE_TUNING_LOCK:
                # An interrupted run of this session may have done it while this one waited.
                if not self._is_current(key, samples):
                    self._entries[key] = _CacheEntry(samples, get_shared_reader(settings).taught(samples))
        reader = self._entries[key].reader
        if reader.settings != settings:
            reader = reader.with_settings(settings)
            self._entries[key] = _CacheEntry(samples, reader)
        return reader

    def _is_current(self, key: tuple[ModelSpec, str], samples: tuple[Sample, ...]) -> bool:
        return key in self._entries and self._entries[key].samples == samples
