"""Awkward regions and awkward numbers, in closed form on the unit cube."""

import numpy as np

from .task import Task


def below(name, size, limit, function):
    """Passes where a function of the columns is at most `limit`."""
    parameters = {f"x{i}": (0, 1) for i in range(size)}
    return Task(name, parameters, {"y": {"max": limit}}, lambda points: {"y": function(*points.T)})


def bowl(a, b, c):
    return (a - 0.3) ** 2 + 2 * (b - 0.6) ** 2 + 0.5 * c * (1 + a)


def two_discs(a, b):
    return np.minimum(np.hypot(a - 0.25, b - 0.3) / 0.2, np.hypot(a - 0.7, b - 0.75) / 0.15)


TASKS = [
    below("union", 2, 1, two_discs),
    below("band", 3, 0.06, lambda a, b, c: np.abs(b - 0.2 - 0.4 * a**2 - 0.2 * c)),
    below("corner", 4, 0.83, lambda a, b, c, d: a + (1 - b) + c + d),
    below("island", 2, 0.08, lambda a, b: np.hypot(a - 0.63, b - 0.28)),
    below("wave", 2, 0.5, lambda a, b: b + 0.2 * np.sin(9 * a)),
    below("idle", 10, 0.6, lambda a, b, c, *unused: bowl(a, b, c)),
    below("clipped", 3, 0.6, lambda *x: np.clip(bowl(*x), 0.5, 0.65)),
    below("decades", 3, 1e-3, lambda *x: 1e-3 * np.exp(30 * (bowl(*x) - 0.6))),
    below("flag", 3, 0.5, lambda *x: 1.0 * (bowl(*x) > 0.6)),
    below("jump", 3, 0.6, lambda a, b, c: bowl(a, b, c) + 5 * (a + b**2 > 1.1)),
    below("infinite", 3, 0.6, lambda *x: np.where(bowl(*x) > 0.7, np.inf, bowl(*x))),
    below("hole", 3, 0.6, lambda a, b, c: np.where(a + c**2 < 0.4, np.nan, bowl(a, b, c))),
]
