"""Oracles and true errors that share no code with the product."""

import math
from fractions import Fraction

import numpy as np

import alframe
from alframe.loop.asking import as_oracle


def unit_vector(size, seed):
    vector = np.random.default_rng([seed, 7]).standard_normal(size)
    return vector / np.linalg.norm(vector)


def plane(normal):
    return lambda x: bool(x @ normal >= 0)


def exact_dot(a, b):
    return sum(Fraction(x) * Fraction(y) for x, y in zip(a, b, strict=True))


def exact_plane(normal):
    return lambda x: exact_dot(x, normal) >= 0


def exact_angle(a, b):
    """Exact up to the last two roundings."""
    cos = exact_dot(a, b)
    scale = exact_dot(a, a) * exact_dot(b, b)
    return math.atan2(math.sqrt(1 - cos * cos / scale), float(cos) / math.sqrt(scale))


def true_error(result, normal):
    """Under the uniform density on one sphere."""
    return exact_angle(result.classifier.normals[0], normal) / math.pi


def liar(normal, tolerance, strategy):
    """Wrong within `tolerance` of the boundary: always, always toward one side, or at random."""
    rng = np.random.default_rng(0)

    def answer(x):
        margin = x @ normal / np.linalg.norm(x)
        if abs(margin) >= math.sin(tolerance) * (1 - 1e-9):
            return bool(margin >= 0)
        lies = {"wrong": margin < 0, "yes": True, "no": False, "random": rng.random() < 0.5}
        return bool(lies[strategy])

    return answer


def flipping(oracle, rate, seed):
    rng = np.random.default_rng([seed, 11])
    return lambda x: oracle(x) != (rng.random() < rate)


class Counted(alframe.Oracle):
    """Counts calls, and can get the call at position `wrong` wrong, or raise at `fail`."""

    def __init__(self, oracle, wrong=None, fail=None, error=RuntimeError):
        self.oracle, self.wrong, self.fail, self.error = oracle, wrong, fail, error
        self.points = []

    def __call__(self, x):
        position = len(self.points)
        if position == self.fail:
            raise self.error("the bench is on fire")
        self.points.append(x)
        return self.oracle(x) != (position == self.wrong)

    def fingerprint(self):
        return as_oracle(self.oracle).fingerprint()


def answer(learner, oracle, count=math.inf):
    while count > 0 and not learner.done:
        query = learner.ask()
        learner.tell(query, oracle(query.point))
        count -= 1
    return learner.result()
