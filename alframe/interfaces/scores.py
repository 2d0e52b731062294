"""Random inputs as independent standard normal scores."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from alframe.geometry import Array, by_blocks
from alframe.interfaces.manifold import Manifold

SCORE_SPAN = 6.0
"""The normal score at the position 1 of a parameter that has a distribution."""


class NormalScores(Manifold):
    """A manifold whose own measure is the image of independent standard normal scores.

    There is one score for each of a point's numbers. Where constraints cut the space, the own
    measure is that image given that the manifold `contains` the point. Rare events can be sampled
    on such a manifold, however small their probability.
    """

    @property
    @abstractmethod
    def random_columns(self) -> tuple[int, ...]:
        """The columns for which the user stated a distribution.

        Unless such a column's `Axis` has a `count`, its position is its own normal score over
        `SCORE_SPAN`. It does not end at -1 and 1, and `nearest` serves scores up to 37 in size.
        """

    @property
    def is_constrained(self) -> bool:
        """Whether the points of some scores may lie outside it."""
        return True

    @abstractmethod
    def from_scores(self, scores: Array, held: Mapping[int, Any] | None = None) -> Array:
        """The point for each row of scores.

        The columns in `held` take those values whatever their scores are, and the others follow
        their distribution given these. Each value is a number, or an array with one for each row.
        A part with a tolerance scatters around its value, as its score says.
        """

    @abstractmethod
    def to_scores(self, points: Array) -> Array:
        """The inverse of `from_scores`. A step or a choice gives the middle of its mass."""


def in_scores(
    manifold: NormalScores,
    function: Callable[[Array], Array],
    held: Mapping[int, float] | None = None,
) -> Callable[[Array], Array]:
    """A function of points as one of their scores, which is NaN outside the constraints.

    Parameters
    ----------
    manifold : NormalScores
        The space.
    function : callable
        It takes points, and gives a number for each.
    held : dict, optional
        Values at which to hold some columns, by position.

    Returns
    -------
    callable

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> import numpy as np
    >>> alframe.in_scores(space, lambda points: points[:, 0])(np.zeros((1, 1))).tolist()
    [0.5]
    """

    def of_block(scores: Array) -> Array:
        points, values = manifold.from_scores(scores, held), np.full(len(scores), np.nan)
        if (inside := manifold.contains(points)).all():
            return function(points)
        if inside.any():
            values[inside] = function(points[inside])
        return values

    return lambda scores: by_blocks(of_block, scores)


def random_columns(manifold: Manifold) -> tuple[int, ...]:
    """The columns of any manifold for which the user stated a distribution.

    Parameters
    ----------
    manifold : Manifold
        The space.

    Returns
    -------
    tuple of int

    Examples
    --------
    >>> import alframe
    >>> parameters = {"width": (1, 2), "load": {"distribution": "exponential", "mean": 5}}
    >>> alframe.random_columns(alframe.manifold("ranges", parameters=parameters))
    (1,)
    """
    return manifold.random_columns if isinstance(manifold, NormalScores) else ()
