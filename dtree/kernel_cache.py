"""numba's on-disk cache, made to survive corrupt files and to notice edits outside a kernel's own file."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, EnumType
from functools import cache, cached_property
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache, NullCache

# numba implements these packages' functions itself, and its version is part of every cache index.
_NUMBA_IMPLEMENTED_PACKAGES = {"numpy", "numba", "math"}


class CacheMissError(Exception):
    """The kernel has no machine code for these argument types. Its body has not run."""

    def __init__(self, signature: tuple) -> None:
        super().__init__(signature)
        self.signature = signature


class KernelCache(NullCache):
    """Raises CacheMissError where numba would compile, unless the signature is in `signatures_to_compile`."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        self.function = function
        self.options = options
        self.signatures_to_compile: set[tuple] = set()

    @cached_property
    def _disk_cache(self) -> Any:
        try:
            return _FingerprintedCache(self.function, self.options)
        except RuntimeError:  # no cache directory is writable
            return NullCache()

    def load_overload(self, signature: tuple, target_context: Any) -> Any:
        disk_cache = self._disk_cache
        try:
            compiled = disk_cache.load_overload(signature, target_context)
        except Exception:  # unpickling a corrupt file can raise anything
            compiled = None
            with suppress(OSError):
                disk_cache.flush()
        # Two processes that save at once can choose the same file name for different signatures.
        if compiled is not None and compiled.signature.args == signature:
            return compiled
        if signature not in self.signatures_to_compile:
            raise CacheMissError(signature)
        return None

    def save_overload(self, signature: tuple, compiled: Any) -> None:
        with suppress(Exception):  # a full disk, or a corrupt index that cannot be replaced
            self._disk_cache.save_overload(signature, compiled)


class _FingerprintedCache(FunctionCache):
    """numba checks only a kernel's own file, although it compiles in helpers and constants from others."""

    def __init__(self, function: FunctionType, options: dict[str, Any]) -> None:
        super().__init__(function)
        digest = hashlib.sha256(repr(options).encode())
        for part in _describe_dependency(function, set(), set()):
            digest.update(part)
        self.fingerprint = digest.hexdigest()

    def _index_key(self, signature: tuple, codegen: Any) -> tuple:
        return *super()._index_key(signature, codegen), self.fingerprint


def _describe_dependency(value: Any, attribute_names: set[str], visited: set[Any]) -> Iterator[bytes]:
    """Bytes that change whenever the code compiled from `value` could. A function includes its globals."""
    match value:
        case np.ndarray():
            yield f"{value.dtype}{value.shape}".encode() + value.tobytes()
        case tuple():
            for item in value:
                yield from _describe_dependency(item, attribute_names, visited)
        case Enum():
            yield repr(value).encode()
        case EnumType():
            yield repr(value.__members__).encode()
        case Number() | np.generic() | np.dtype() | str() | bytes() | None:
            yield repr(value).encode()
        case type():
            yield repr(getattr(value, "_fields", value.__name__)).encode()
        case FunctionType() if value not in visited and not _is_implemented_by_numba(value.__module__):
            visited.add(value)
            yield _read_source(value.__code__.co_filename)
            yield from _describe_dependency(value.__defaults__, set(), visited)
            yield from _describe_namespace(value.__globals__, _collect_names(value.__code__), visited)
        case ModuleType() if not _is_implemented_by_numba(value.__name__):
            if (key := (value, frozenset(attribute_names))) not in visited:
                visited.add(key)
                yield from _describe_namespace(vars(value), attribute_names, visited)


def _describe_namespace(namespace: dict[str, Any], names: set[str], visited: set[Any]) -> Iterator[bytes]:
    for name in sorted(names & namespace.keys()):
        yield name.encode()
        yield from _describe_dependency(namespace[name], names, visited)


def _collect_names(code: CodeType) -> set[str]:
    """The globals and attributes that `code` and its nested functions refer to."""
    nested_names = (_collect_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*nested_names)


def _is_implemented_by_numba(module_name: str) -> bool:
    return module_name.partition(".")[0] in _NUMBA_IMPLEMENTED_PACKAGES


@cache
def _read_source(path: str) -> bytes:
    return Path(path).read_bytes()
