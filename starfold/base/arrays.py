"""Array types and the labels with a special meaning."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Outcome = dict[str, Array]  # what one task hands back

NOISE = -1
ABSENT = -2  # a row that was left out of the table, or that a refit did not draw
