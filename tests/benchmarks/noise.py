"""Planes under noise: python -m tests.benchmarks.noise [labels] [ranges] [validity]."""

from tests.benchmarks.measure import report  # isort: skip

import sys

import numpy as np

import alframe
from tests.benchmarks.labels import floor
from tests.faults import box, plane_through
from tests.truth import exact_angle

FIRST_SEED = 10_000


def run(space, seed, rate, batch=1, undo=0.0, **settings):
    """The labels, and whether the true normal lies within the radius.

    `rate(point, label)` is the chance of a flip. In a batch, the wrong answers come back first.
    """
    rng = np.random.default_rng([seed, 13])
    (normal,) = plane_through(space, rng)
    learner = alframe.Learner(space, seed=seed, audit=0, **settings)
    while queries := learner.ask_batch(batch):
        points = np.array([query.point for query in queries])
        labels = space.to_sphere(points) @ normal >= 0
        flips = rng.random(len(points)) < list(map(rate, points, labels))
        for row in np.argsort(~flips, kind="stable"):
            learner.tell(queries[row], labels[row] != flips[row])
        if rng.random() < undo:
            learner.undo()
    result = learner.result()
    angle = exact_angle(result.classifier.normals[0], normal)
    return result.n_labels, result.status == "certified" and angle <= result.radii[0]


def mean(space, runs, noise, rate=None, **settings):
    seeds, rate = range(FIRST_SEED, FIRST_SEED + runs), rate or (lambda *_: noise)
    return np.mean([run(space, seed, rate, noise=noise, **settings) for seed in seeds], axis=0)


def sphere(size):
    return alframe.manifold("sphere", dim=size - 1)


def labels():
    count, held = mean(sphere(10), 1000, 0.1, error=1e-3)
    report("10% flips, R^10: mean labels of 1,000", count, at_most=290)
    report("  share of runs whose bound holds", held, at_least=0.95)
    for size, runs in [(3, 100), (10, 40), (30, 20), (80, 5)]:
        for noise in (0.03, 0.1, 0.2):
            capacity = 1 + noise * np.log2(noise) + (1 - noise) * np.log2(1 - noise)
            count, least = mean(sphere(size), runs, noise, error=1e-3)[0], floor(size, 1e-3)
            name = f"{noise:.0%} flips, R^{size}: {count:.0f} labels over {least / capacity:.0f}"
            report(name, count * capacity / least, at_most=2.4)


def ranges():
    for size, runs in [(1, 40), (2, 20), (4, 20), (8, 10)]:
        count = mean(box(size), runs, 0.1, error=1e-3)[0]
        report(f"10% flips, {size} ranges, 1e-3: mean labels of {runs}", count)


def validity():
    trials = {
        "the stated rate": {},
        "half the rate": {"rate": lambda *_: 0.05},
        "only a yes is flipped": {"rate": lambda _, label: 0.1 * label},
        "a rate that varies with the point": {"rate": lambda x, _: 0.1 * min(3 * abs(x[0]), 1)},
        "batches, wrong answers first, undos": {"batch": 4, "undo": 0.05},
    }
    for name, trial in trials.items():
        for space, kind, runs in [(sphere(3), "R^3", 1000), (box(2), "2 ranges", 200)]:
            held = mean(space, runs, 0.1, error=0.02, **trial)[1]
            report(f"{name}, {kind}: held, of {runs:,}", held, at_least=0.95)


if __name__ == "__main__":
    for part in (labels, ranges, validity):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
