"""What passes between the parts of the core: arrays, stored state, and reports of progress."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

# Only a kernel's arguments are held to the dtype and the number of dimensions in these notes.
Floats = Annotated[NDArray[np.float64], np.float64, 1]
Floats2D = Annotated[NDArray[np.float64], np.float64, 2]
Floats3D = Annotated[NDArray[np.float64], np.float64, 3]
Singles = Annotated[NDArray[np.float32], np.float32, 1]
Singles2D = Annotated[NDArray[np.float32], np.float32, 2]
Singles3D = Annotated[NDArray[np.float32], np.float32, 3]
Indices = Annotated[NDArray[np.uint32], np.uint32, 1]
Indices2D = Annotated[NDArray[np.int32], np.int32, 2]
Ints = Annotated[NDArray[np.int64], np.int64, 1]
Ints2D = Annotated[NDArray[np.int64], np.int64, 2]
Flags = Annotated[NDArray[np.bool_], np.bool_, 1]
Array = TypeVar("Array", bound=NDArray[Any])

State = dict[str, Any]
"""A fitted model as arrays and JSON values. Its keys are stored, so none is ever renamed."""

Progress = Callable[[float, str], None]
"""Takes the share of the work done, from 0 to 1, and the name of the current stage."""


def silent(fraction: float, stage: str) -> None:
    """Report to nobody."""


def part_of(progress: Progress, start: float, end: float) -> Progress:
    """Return the callback for a stage that takes the whole from `start` to `end`."""
    return lambda fraction, stage: progress(start + fraction * (end - start), stage)
