"""A limit for a sample that a user may extend, as often as they like and whatever it has shown.

The first look has the exact binomial limit. At most probabilities p, that rules p out with less
than the risk allowed, since counts are whole. Later looks bet with what is left over at p, which
is fixed before any point is drawn. So all looks together rule out the true p with at most the risk.
"""

from __future__ import annotations

from alframe.statistics import betting, binomial

RESERVE = 1e-7  # of the risk, which the first look leaves at every p
BETS = {0.05: 0.3, 0.25: 0.2, 0.6: 0.2, 0.8: 0.15, 0.9: 0.1, 0.97: 0.05}


def limit(first: tuple[int, int], now: tuple[int, int], confidence: float) -> float:
    """Each look is its count of mistakes and its size, and `now` includes the `first`."""
    from scipy.special import bdtr

    risk = 1 - confidence

    def exact(mistakes: int, n: int) -> float:
        return binomial.upper_limit(mistakes, n, 1 - risk * (1 - RESERVE))

    def is_ruled_out(p: float, count: int) -> bool:
        """At a p that the first look would have ruled out with fewer than `count` mistakes."""
        left = risk - (float(bdtr(count - 1, first[1], p)) if count else 0)
        return left > 0 and p < 1 and betting.rules_out(p, now[1], now[0], left, BETS)

    if now == first:
        return exact(*now)
    count = first[0]
    while count and is_ruled_out(exact(count - 1, first[1]), count):
        count -= 1
    low, high = exact(count - 1, first[1]) if count else 0.0, exact(count, first[1])
    for _ in range(50):
        middle = (low + high) / 2
        low, high = (low, middle) if is_ruled_out(middle, count) else (middle, high)
    return max(high, exact(*now))  # or a lucky first look would outlast all later evidence
