"""Type aliases for arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Bools = NDArray[np.bool_]
type Array = NDArray[Any]
type Matrix = Any
"""Float64 features of shape (n_rows, n_features): a NumPy array or a SciPy CSR array."""
