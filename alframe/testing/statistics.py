"""Margins for sampled means, so wide that a correct component does not fail by chance."""

from __future__ import annotations

import math

from alframe.interfaces import Manifold

FALSE_ALARM = 1e-12  # for one side of one comparison
MOST_NUMBERS = 4_000_000  # in one sample


def margin(mean: float, count: int) -> float:
    """How far the mean of `count` independent values in [0, 1] can be from its expectation.

    This is Chernoff's bound, solved for the expectation.
    """
    level = -math.log(FALSE_ALARM) / count
    return math.sqrt(2 * mean * level) + 2 * level


def agree(first: float, second: float, count: int) -> bool:
    """Whether two such means can have one expectation."""
    return abs(first - second) <= margin(first, count) + margin(second, count)


def affordable(count: int, manifold: Manifold) -> int:
    """A sample size that does not outgrow memory with the dimension."""
    return min(count, MOST_NUMBERS // (manifold.point_size + 1))
