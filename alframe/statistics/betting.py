"""The mathematics of a check that may be read after every point.

After n independent points with m mistakes, and for a fixed c < 1,

    E(ε) = c^m · ((1 - cε) / (1 - ε))^(n - m)

is a supermartingale if the true error is at least ε, and so is an average over several c. By
Ville's inequality it ever reaches 1/risk with probability at most `risk`. E rises with ε, so at
any moment every ε at which it has once been that high is ruled out together.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping

# Each c with its weight. The first pays best for a clean sample, the last for many mistakes.
BETS = {0.05: 0.55, 0.25: 0.3, 0.6: 0.15}


def rules_out(
    error: float, n: int, mistakes: int, risk: float, bets: Mapping[float, float] = BETS
) -> bool:
    """Whether this sample shows that the error is below `error`."""
    logarithms = [
        math.log(weight * risk)
        + mistakes * math.log(c)
        + (n - mistakes) * (math.log1p(-c * error) - math.log1p(-error))
        for c, weight in bets.items()
    ]
    return max(logarithms) >= 0 or sum(map(math.exp, logarithms)) >= 1


@functools.lru_cache(maxsize=4096)
def limit(n: int, mistakes: int, risk: float) -> float:
    """The least error that the sample rules out, rounded up; 1 if there is none."""
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (low, middle) if rules_out(middle, n, mistakes, risk) else (middle, high)
    return high


def points_needed(error: float, mistakes: int, risk: float) -> int:
    """The size of the smallest sample with so many mistakes that rules out `error`."""
    low, high = mistakes, mistakes + 1
    while not rules_out(error, high, mistakes, risk):
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if rules_out(error, middle, mistakes, risk) else (middle, high)
    return high
