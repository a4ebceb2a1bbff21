"""Array types, and the little that every summary in this package needs of them."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

TINY = 1e-307  # the least scale: its reciprocal is still finite


def row_dots(a: Floats, b: Floats) -> Floats:
    """The dot product of each row of `a` with the same row of `b`."""
    dots: Floats = np.matmul(a[:, None, :], b[:, :, None])[:, 0, 0]
    return dots


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """numerator / denominator, or 0 where the denominator is 0."""
    quotient: Floats = numerator / np.where(denominator == 0, np.inf, denominator)
    return quotient
