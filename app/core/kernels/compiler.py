"""Compiling the kernels once, and keeping them on disk.

A kernel has one signature, so an array of the wrong type is an error rather than a new variant.
It is compiled or loaded at its first call. A server calls `load_all`, so that no request waits.
"""

import fcntl
import functools
import hashlib
import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar, cast, get_args

import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger(__name__)

_HERE = Path(__file__).parent
# Without Numba's runtime, a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    in_tree = _HERE / "__pycache__" if os.access(_HERE, os.W_OK) else None
    base = os.environ.get("NUMBA_CACHE_DIR") or in_tree or Path.home() / ".cache" / "covey"
    # Numba notices a change to a kernel's own file, but not to the files that it calls into.
    files = *_HERE.glob("*.py"), *_HERE.with_name("metrics").glob("*.py")
    sources = b"".join(file.read_bytes() for file in sorted(files))
    folder = Path(base) / f"kernels-{hashlib.sha256(sources).hexdigest()[:16]}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


class _Announcer(numba.core.event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, event: object) -> None:
        if not self.announced:
            self.announced = True
            _log.warning("Compiling Covey's kernels for this processor. This happens only once.")

    def on_end(self, event: object) -> None:
        pass


_CACHE = _cache_folder()
_announcer = _Announcer()
_in_this_process = threading.RLock()


@contextmanager
def _compiling() -> Iterator[None]:
    """Processes and threads that start together compile once between them."""
    with _in_this_process:
        if str(_CACHE) == numba.config.CACHE_DIR:
            yield
            return
        with (
            (_CACHE / "lock").open("w") as lock,
            numba.core.event.install_listener("numba:compile", _announcer),
        ):
            fcntl.flock(lock, fcntl.LOCK_EX)
            usual_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
            try:
                yield
            finally:
                numba.config.CACHE_DIR = usual_cache


class _Kernel:
    def __init__(self, function: Callable[..., Any], fastmath: set[str] | bool) -> None:
        self._function, self._fastmath = function, fastmath

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.compiled(*arguments, **named)

    @functools.cached_property
    def compiled(self) -> Any:
        hints = (each.annotation for each in signature(self._function).parameters.values())
        types = tuple(map(_numba_type, hints))
        with _compiling():
            return numba.njit([types], cache=True, fastmath=self._fastmath, **_OPTIONS)(
                self._function
            )

    @property
    def _numba_type_(self) -> Any:
        """Numba asks for this when one kernel calls another."""
        return numba.typeof(self.compiled)


_kernels: list[_Kernel] = []


def kernel(function: Function, fastmath: set[str] | bool = False) -> Function:
    """Mark a function that Python calls, with the types that its arguments are annotated with."""
    _kernels.append(_Kernel(function, fastmath))
    return cast(Function, _kernels[-1])


def load_all() -> list[Any]:
    """Compile or load the kernels of every module that has been imported."""
    return [each.compiled for each in _kernels]


def reordering_kernel(function: Function) -> Function:
    """The compiler may reorder this kernel's sums, and so vectorise them."""
    return kernel(function, {"reassoc", "contract"})


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "_fields"):
        parts = [_numba_type(part) for part in hint.__annotations__.values()]
        return numba.types.BaseTuple.from_types(parts, hint)
    if hint in (int, float, bool):
        return numba.from_dtype(np.dtype(hint))
    _, dtype, n_dimensions = get_args(hint)
    return numba.types.Array(numba.from_dtype(np.dtype(dtype)), n_dimensions, "C")


def stage(function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into each of them."""
    return cast(
        Function, numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)
    )


@functools.cache
def stage_argument(function: Function) -> Function:
    """Let a stage take a plain function as an argument. Passing a stage would defeat the cache."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@functools.cache
def address_of(marked: Any) -> int:
    """Return where a kernel's machine code is, for `call`."""
    [result] = marked.compiled.overloads.values()
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def call(_: Any, address: Any, arguments: Any) -> Any:
    """From a kernel, call another that is chosen at run time. It must take exactly these types."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        convention, kinds, void = context.call_conv, list(arguments), numba.types.none
        kind = convention.get_function_type(void, kinds).as_pointer()
        unpacked = numba.core.cgutils.unpack_tuple(builder, values[1])
        convention.call_function(builder, builder.inttoptr(values[0], kind), void, kinds, unpacked)

    return numba.types.none(address, arguments), emit


@intrinsic  # type: ignore[untyped-decorator]
def on_the_stack(_: Any, count: Any) -> Any:
    """Return an array of so many floats, which lasts until the kernel returns."""
    kind = numba.types.Array(numba.float64, 1, "C")

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        floats = builder.alloca(context.get_value_type(numba.float64), values[0])
        floats.align, array = 64, context.make_array(kind)(context, builder)
        size = context.get_constant(numba.intp, 8)
        context.populate_array(
            array, data=floats, shape=values, strides=[size], itemsize=size, meminfo=None
        )
        return array._getvalue()

    return kind(count), emit
