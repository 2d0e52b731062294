"""The chart that puts two peaks at opposite poles (section 8 of the paper)."""

import math
from typing import Any

import numpy as np

import alframe
from alframe.options import numeric
from alframe_manifolds.euclidean import Euclidean


def two_peaks(first: Any, second: Any) -> Euclidean:
    """The stereographic chart of R^n in which two points have opposite directions.

    Give either point as the `mean` of the "von-mises" density to put a peak on each. The paper
    also rotates the points onto the first axis, which changes neither classifiers nor bounds.

    The chart fixes the classifiers too. They are the balls that cut the sphere through both peaks,
    centered midway between them, in opposite points, and the planes through that center. For any
    other plane, use the gnomonic chart.

    Parameters
    ----------
    first, second : array
        The two peaks.

    Returns
    -------
    Euclidean

    Raises
    ------
    ArgumentError
        If the points are equal, or differ in length.

    Examples
    --------
    >>> from alframe_manifolds.two_peaks import two_peaks
    >>> space = two_peaks([10, 4], [16, 12])
    >>> space.center.tolist(), space.scale.tolist()
    ([13.0, 8.0], [5.0, 5.0])
    """
    a, b = np.atleast_1d(numeric("first", first), numeric("second", second))
    if a.ndim != 1 or a.shape != b.shape:
        raise alframe.ArgumentError(
            f"the peaks must be two points of one length, not of shapes {a.shape} and {b.shape}"
        )
    if np.array_equal(a, b):
        raise alframe.ArgumentError("the peaks must be two different points")
    return Euclidean(len(a), "stereographic", center=a / 2 + b / 2, scale=math.dist(a, b) / 2)
