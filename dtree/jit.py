"""Decorators that compile functions with numba, and the policy for when compilation happens.

A *kernel* is called from Python. A *jitable* is plain Python that kernels can call too.

A call for which no machine code is cached normally compiles it, which takes up to a few seconds.
A small call of an `interpretable` kernel runs the Python body instead, so that a first result comes at once.
Within `compile_in_background`, a subprocess does the compiling, so that it never holds this process's GIL.
"""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, update_wrapper
from importlib import import_module
from typing import Any, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload, register_jitable
lazy from joblib.externals.loky import ProcessPoolExecutor

from dtree.kernel_cache import CacheMissError, KernelCache

MAX_INTERPRETED_SIZE = 30_000  # elements in the first argument of an interpreted call
# After this much interpreting, the process is not a short one, and compiling pays.
INTERPRETER_BUDGET_SECONDS = 1.0
_COMPILER_IDLE_TIMEOUT_SECONDS = 10
_COMPILER_NICENESS = 3  # any more, and a busy server starves the compiler that would relieve it

# A kernel works in arrays that its caller allocates, which lets numba drop reference counting (_nrt).
# These private options and `prefetch` are why numba's version is capped: benchmarks/low_level.py times them.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_ALLOCATING_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}

_is_interpreter_enabled = ContextVar("is_interpreter_enabled", default=True)
_background_compiler: _BackgroundCompiler | None = None


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on demand and cache on disk. A kernel releases the GIL, and cannot allocate arrays."""
    return _create_kernel(function, _OPTIONS)


def allocating_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that may allocate arrays, at the cost of reference counting."""
    return _create_kernel(function, _ALLOCATING_OPTIONS)


def interpretable[Function: Callable[..., Any]](compiled: Function) -> Function:
    """Declare that a kernel's Python body gives identical results, in time bounded by its first argument."""
    cast(Any, compiled).is_interpretable = True
    return compiled


def jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """Leave a function as plain Python, and let kernels call a compiled copy of it."""
    return cast(Function, register_jitable(**_OPTIONS)(function))


def inline_jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """A jitable for an innermost loop, inlined into its caller."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def fastmath_jitable[Function: Callable[..., Any]](function: Function) -> Function:
    """A jitable whose sums may be reordered, so that it can use vector instructions."""
    # Unless it is inlined, the freshly compiled copy and the cached one round differently.
    return cast(Function, register_jitable(fastmath=True, forceinline=True, **_OPTIONS)(function))


@contextmanager
def disable_interpreter() -> Iterator[None]:
    """In this thread, every kernel call waits for machine code. For warm-ups and large batches."""
    with _is_interpreter_enabled.set(False):
        yield


@contextmanager
def compile_in_background() -> Iterator[None]:
    """In every thread, leave compiling to a subprocess, which exists only while it has work."""
    global _background_compiler
    _background_compiler = compiler = _BackgroundCompiler()
    try:
        yield
    finally:
        _background_compiler = None
        compiler.stop()


def _create_kernel[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    return cast(Function, _Kernel(function, options))


class _Kernel:
    interpreted_seconds = 0.0  # by all kernels

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.function = function
        self.is_interpretable = False
        self.cache = KernelCache(function, options)
        self.dispatcher = numba.njit(nogil=True, **options)(function)
        self.dispatcher._cache = self.cache

    def __call__(self, *arguments: Any) -> Any:
        try:
            return self.dispatcher(*arguments)
        except CacheMissError as miss:
            signature = miss.signature
        may_interpret = (
            self.is_interpretable
            and _is_interpreter_enabled.get()
            and getattr(arguments[0], "size", 0) <= MAX_INTERPRETED_SIZE
        )
        if compiler := _background_compiler:
            compilation = compiler.submit(self.function, signature)
            if may_interpret and not compilation.done():
                return self._interpret(arguments)
            wait([compilation])
        elif may_interpret and _Kernel.interpreted_seconds < INTERPRETER_BUDGET_SECONDS:
            return self._interpret(arguments)
        else:
            _log_compilation_once()
        # This loads the subprocess's result. If it failed or could not write the cache, it compiles here.
        self.compile(signature)
        return self.dispatcher(*arguments)

    def compile(self, signature: tuple) -> None:
        self.cache.signatures_to_compile.add(signature)
        self.dispatcher.compile(signature)

    def _interpret(self, arguments: tuple) -> Any:
        start = time.thread_time()
        with np.errstate(all="ignore"):  # as in compiled code
            result = self.function(*arguments)
        _Kernel.interpreted_seconds += time.thread_time() - start
        return result


class _BackgroundCompiler:
    """Compiles kernels into the disk cache, in order of request."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.executor: Any = None
        self.compilations: dict[tuple, Future] = {}

    def submit(self, function: Any, signature: tuple) -> Future:
        request = function.__module__, function.__name__, signature
        with self.lock:
            if request not in self.compilations:
                _log_compilation_once()
                self.compilations[request] = self._start_compilation(request)
            return self.compilations[request]

    def _start_compilation(self, request: tuple) -> Future:
        try:
            # Unlike multiprocessing's, loky's worker exits when idle, and does not import __main__.
            self.executor = self.executor or ProcessPoolExecutor(
                1, timeout=_COMPILER_IDLE_TIMEOUT_SECONDS, initializer=_initialize_compiler_process
            )
            return self.executor.submit(_compile_kernel, *request)
        except (OSError, RuntimeError) as error:  # the subprocess cannot start, or was killed
            self.executor = None
            failure: Future = Future()
            failure.set_exception(error)
            return failure

    def stop(self) -> None:
        with self.lock:
            if self.executor:
                self.executor.shutdown(kill_workers=True)


def _initialize_compiler_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops this process
    if hasattr(os, "nice"):
        os.nice(_COMPILER_NICENESS)
    gc.disable()  # saves a sixth of the time, in a process that soon exits


def _compile_kernel(module_name: str, function_name: str, signature: tuple) -> None:
    getattr(import_module(module_name), function_name).compile(signature)


@cache
def _log_compilation_once() -> None:
    logging.getLogger("dtree").warning(
        "dtree is compiling its code for this computer. It takes a few seconds, once."
    )


def prefetch(array: np.ndarray, flat_index: int) -> None:
    """Hint to the processor that this element will be read soon. The index may be out of bounds."""


@overload(prefetch, strict=False, jit_options=cast(Any, {"forceinline": True, **_OPTIONS}))
def _overload_prefetch(array: Any, flat_index: Any) -> Any:
    prefetch_address = cast(Any, _prefetch_address)
    return lambda array, flat_index: prefetch_address(
        np.intp(array.ctypes.data) + flat_index * array.itemsize
    )


@intrinsic
def _prefetch_address(typing_context: Any, address: Any) -> Any:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer_type = ir.IntType(8).as_pointer()
        int32 = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer_type, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer_type], function_type)
        for_reading, high_locality, data_cache = int32(0), int32(3), int32(1)
        pointer = builder.inttoptr(arguments[0], pointer_type)
        builder.call(function, [pointer, for_reading, high_locality, data_cache])

    return numba.void(address), generate_code
