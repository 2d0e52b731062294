"""Constraints on `ranges`: python -m tests.benchmarks.constraints."""

from tests.benchmarks.measure import report  # isort: skip

import numpy as np

import alframe
from tests.manifolds.spaces import at_most, ranges, steps

SEEDS = range(3)


def summed(count, limits=(0, 1), **ends):
    names = [f"x{i}" for i in range(count)]
    return ranges({"terms": dict.fromkeys(names, 1), **ends}, **dict.fromkeys(names, limits))


def rising(count):
    pairs = [at_most(0, **{f"x{i}": 1, f"x{i + 1}": -1}) for i in range(count - 1)]
    return ranges(*pairs, **{f"x{i}": (0, 1) for i in range(count)})


def certify(space, seed):
    """A random plane with 40% of the remainder on one side."""
    rng = np.random.default_rng(seed)
    points, slopes = space.sample(5000, rng), rng.standard_normal(space.point_size)
    level = np.quantile(points @ slopes, 0.4) + 1e-6
    result = alframe.learn(space, lambda x: x @ slopes > level, error=0.01, audit=0, seed=seed)
    wrong = result.classifier.predict(points) != (points @ slopes > level)
    assert wrong.mean() <= result.error_bound + 3 * np.sqrt(result.error_bound / len(points))
    return result.n_labels, result.error_bound


if __name__ == "__main__":
    for name, space in {
        "3, no constraint": summed(3, max=3),
        "3, sum at most 1": summed(3, max=1),
        "10, no constraint": summed(10, max=10),
        "10, sum at most 1": summed(10, max=1),
        "4, sum from 0.99 to 1.01": summed(4, min=0.99, max=1.01),
        "5 in rising order": rising(5),
        "5 with steps of 0.01, sum at most 1": summed(5, steps(0, 1, 0.01), max=1),
    }.items():
        labels, bounds = np.transpose([certify(space, seed) for seed in SEEDS])
        report(f"{name}: mean labels", labels.mean())
        report("  worst bound", bounds.max())
        for group in getattr(space._box, "groups", ()):
            report("  tries for a sample", group._tries)
