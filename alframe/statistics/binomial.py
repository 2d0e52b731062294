"""The exact one-sided limits of Clopper and Pearson, for a sample whose size was fixed."""

import math


def upper_limit(count: int, n: int, confidence: float) -> float:
    """The most that a probability can be, whose event came `count` times in `n` trials."""
    from scipy.special import betaincinv

    return 1.0 if count == n else float(betaincinv(count + 1, n - count, confidence))


def lower_limit(count: int, n: int, confidence: float) -> float:
    from scipy.special import betaincinv

    return float(betaincinv(count, n - count + 1, 1 - confidence)) if count else 0.0


def fewest_trials(limit: float, confidence: float) -> int:
    """No test that assumes nothing shows a probability to be below `limit` in fewer."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-limit))
