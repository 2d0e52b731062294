"""Black boxes with awkward scatter, whose pass rates are known in closed form."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, stats

import alframe


@dataclass
class Unruly:
    """Its pass rate rises or falls along `x`. Any other parameter runs from 0 to 1."""

    name: str
    parameters: dict
    chance: float
    runs: int
    rate: Callable  # of the columns
    measure: Callable | None = None  # of a generator and the columns; it passes up to 50

    def learn(self, seed, runs=None):
        rng = np.random.default_rng([seed, 1])

        def oracle(point):
            if self.measure:
                return {"y": self.measure(rng, *point)}
            return rng.random() < self.rate(*point)

        space = alframe.manifold("ranges", parameters=self.parameters)
        settings = {"chance": self.chance, "max_labels": runs or self.runs, "seed": seed}
        return alframe.learn(space, oracle, spec=self.measure and {"y": {"max": 50}}, **settings)

    def edge(self, *others):
        return optimize.brentq(lambda x: self.rate(x, *others) - self.chance, *self.parameters["x"])

    def is_false(self, window):
        """Whether some setting in it passes less often than `chance`."""
        grid = np.meshgrid(*(np.linspace(*limits, 21) for limits in window.limits.values()))
        return bool(self.rate(*grid).min() < self.chance)


def _with_scatter(name, law):
    def measure(rng, x):
        return x / 2 + law.rvs(random_state=rng)

    return Unruly(name, {"x": (0, 100)}, 0.9, 80, lambda x: law.cdf(50 - x / 2), measure)


def _with_stalls(name, parameters, runs, level, stalling):
    def rate(*x):
        return (1 - stalling(*x)) * stats.norm.cdf((50 - level(*x)) / 2)

    def measure(rng, *x):
        return level(*x) + 2 * rng.normal() + 200 * (rng.random() < stalling(*x))

    return Unruly(name, parameters, 0.9, runs, rate, measure)


def _in_steps(name, scatter):
    def measure(rng, x):
        return np.floor(40 + 20 * x + scatter * rng.normal())

    return Unruly(
        name, {"x": (0, 1)}, 0.9, 100, lambda x: stats.norm.cdf((11 - 20 * x) / scatter), measure
    )


LINE, PLANE = {"x": (0, 1)}, {"x": (0, 1), "z": (0, 1)}
NUMBERS = [
    _with_scatter("normal", stats.norm(5, 2)),
    _with_scatter("student", stats.t(2, 0, 2)),
    _with_scatter("lognormal", stats.lognorm(1, scale=3)),
    _in_steps("coarse-steps", 0.4),
    _in_steps("fine-steps", 1.5),
    Unruly(
        "clipped",
        LINE,
        0.9,
        100,
        lambda x: stats.norm.cdf((0.6 - x) / 0.1),
        lambda rng, x: 50 + max(rng.normal(x - 0.6, 0.1), 0),
    ),
    _with_stalls("stalls", {"x": (0, 100)}, 80, lambda x: x / 2, lambda x: x / 400),
    _with_stalls("rare-stalls", {"x": (0, 120)}, 80, lambda x: x / 2, lambda x: 0.04 + 0 * x),
    _with_stalls("stalls-in-2d", PLANE, 150, lambda x, z: 45 * x + 20 * z, lambda x, z: x * x / 3),
]
LABELS = [
    Unruly("observer", LINE, 0.75, 120, lambda x: 1 / 3 + 0.65 * stats.norm.cdf((x - 0.4) / 0.06)),
    Unruly("weibull", LINE, 0.8, 120, lambda x: 0.98 - 0.48 * np.exp(-((x / 0.6) ** 3.5))),
    Unruly("logistic", LINE, 0.9, 120, lambda x: stats.logistic.sf((x - 0.7) / 0.05)),
    Unruly("steep", LINE, 0.9, 120, lambda x: stats.norm.sf((x - 0.3) / 0.005)),
    Unruly(
        "bend", PLANE, 0.9, 200, lambda x, z: stats.norm.sf((x - 0.4 - z * z / 2) / (0.04 + z / 10))
    ),
    Unruly(
        "ripple", PLANE, 0.5, 200, lambda x, z: stats.norm.sf((x - 0.5 - np.sin(6 * z) / 6) / 0.07)
    ),
]
TASKS = {task.name: task for task in (*NUMBERS, *LABELS)}
