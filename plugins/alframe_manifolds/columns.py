"""What manifolds share that shift and scale the user's columns."""

from typing import Any

import numpy as np

import alframe
from alframe.geometry import EPS, Array, length
from alframe.options import numeric


def per_column(name: str, value: Any, size: int) -> Array:
    """An option that is one number for all columns, or one for each."""
    values = numeric(name, value)
    if values.shape not in ((), (size,)):
        raise alframe.ArgumentError(
            f"{name} must be one number or {size}, not of shape {values.shape}"
        )
    return np.broadcast_to(values, size)


def shifted_rounding(size: int, offsets: Array) -> float:
    """The rounding angle for `size` columns, whose centers are `offsets` scales from zero."""
    # An oracle that works in the user's units adds terms as large as the offsets.
    return (size + 17) * EPS / 2 * (1 + 2 * length(offsets))
