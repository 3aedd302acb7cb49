"""Compiling the kernels once, and keeping them on disk.

A kernel has one signature and is compiled or loaded when its module is imported. So no request
can wait for a compile, and an array of the wrong type is an error rather than a new variant.
"""

import fcntl
import hashlib
import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

_log = logging.getLogger(__name__)

_HERE = Path(__file__).parent
# Without Numba's runtime, a kernel cannot allocate, and pays for no reference counts.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _cache_folder() -> Path:
    in_tree = _HERE / "__pycache__" if os.access(_HERE, os.W_OK) else None
    base = os.environ.get("NUMBA_CACHE_DIR") or in_tree or Path.home() / ".cache" / "covey"
    # Numba notices a change to a kernel's own file, but not to the files that it calls into.
    sources = b"".join(file.read_bytes() for file in sorted(_HERE.glob("*.py")))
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


def kernel(*arguments: object, any_order: bool = False) -> Callable[[Function], Function]:
    """Compile a function that Python calls, for arguments of these Numba types.

    With `any_order`, the compiler may reorder its sums, and so vectorise them.
    """
    options = {
        "cache": True,
        "fastmath": {"reassoc", "contract"} if any_order else False,
        **_OPTIONS,
    }

    def compile_now(function: Function) -> Function:
        usual_cache, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(_CACHE)
        try:
            # Processes that start together compile once between them.
            with (
                (_CACHE / "lock").open("w") as lock,
                numba.core.event.install_listener("numba:compile", _announcer),
            ):
                fcntl.flock(lock, fcntl.LOCK_EX)
                return cast(Function, numba.njit([arguments], **options)(function))
        finally:
            numba.config.CACHE_DIR = usual_cache

    return compile_now


def stage(function: Function) -> Function:
    """Mark a function that only kernels call. It is compiled into each of them."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **_OPTIONS}
    return cast(Function, numba.njit(**options)(function))


INT = numba.int64
FLOAT = numba.float64
FLAG = numba.boolean
FLAGS = numba.boolean[::1]
INTS = numba.int64[::1]
INTS_2D = numba.int64[:, ::1]
FLOATS = numba.float64[::1]
FLOATS_2D = numba.float64[:, ::1]
FLOATS_3D = numba.float64[:, :, ::1]
SINGLES = numba.float32[::1]
SINGLES_2D = numba.float32[:, ::1]
INDICES = numba.uint32[::1]


def record(kind: type, *fields: object) -> object:
    """Return the Numba type of a `NamedTuple` with fields of these types."""
    return numba.types.BaseTuple.from_types(fields, kind)
