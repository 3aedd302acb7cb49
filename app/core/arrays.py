"""The types of the arrays that pass between algorithms."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.uint32]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
