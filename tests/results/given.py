"""Results whose rule is a formula, so that the right answer is known exactly."""

import attrs
import numpy as np
from scipy.special import ndtr

import alframe
from alframe.interfaces import Limit

NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}


@attrs.frozen
class Formula(alframe.Rule):
    """`function` takes one array for each parameter, and gives a margin or a list of them."""

    function: object

    def margins(self, manifold, points):
        return np.atleast_2d(self.function(*points.T)).T.astype(float)

    def scores(self, manifold, points):
        return self.margins(manifold, points).min(axis=1)


@attrs.frozen
class Doubtful(Formula):
    deviation: float

    def probabilities(self, manifold, points):
        return ndtr(np.outer(self.scores(manifold, points) / self.deviation, [-1, 1]))


def given(function, parameters, *, deviation=0, limits=(), density=None, **options):
    space = alframe.manifold("ranges", parameters=parameters, **options)
    result = alframe.Learner(space, max_labels=0, seed=0, density=density).result()
    rule = Doubtful(function, deviation) if deviation else Formula(function)
    spec = tuple(Limit(name, "min", 0) for name in limits)
    findings = attrs.evolve(result.findings, rule=rule, informed=True, spec=spec)
    return attrs.evolve(result, findings=findings)


def cube(size, kind=(0, 1)):
    return {f"x{column}": kind for column in range(size)}
