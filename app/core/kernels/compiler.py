"""Compiling the kernels once, and keeping them on disk.

A kernel has one signature and is compiled or loaded when its module is imported. So no request
can wait for a compile, and an array of the wrong type is an error rather than a new variant.
"""

import fcntl
import functools
import hashlib
import logging
import os
from collections.abc import Callable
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


def kernel(function: Function, fastmath: set[str] | bool = False) -> Function:
    """Compile a function that Python calls, for the types that its arguments are annotated with."""
    arguments = tuple(
        _numba_type(each.annotation) for each in signature(function).parameters.values()
    )
    compile_now = numba.njit([arguments], cache=True, fastmath=fastmath, **_OPTIONS)
    usual_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
    try:
        # Processes that start together compile once between them.
        with (
            (_CACHE / "lock").open("w") as lock,
            numba.core.event.install_listener("numba:compile", _announcer),
        ):
            fcntl.flock(lock, fcntl.LOCK_EX)
            return cast(Function, compile_now(function))
    finally:
        numba.config.CACHE_DIR = usual_cache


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


def address_of(compiled: Any) -> int:
    """Return where a kernel's machine code is, for `call`."""
    [result] = compiled.overloads.values()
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
