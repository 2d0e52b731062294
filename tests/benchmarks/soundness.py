"""False bounds, the audit's catch, and answers lost to kills."""

from tests.benchmarks.measure import report  # isort: skip

import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import binom
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

import alframe
from tests.files.killing import lost_answers
from tests.truth import Counted, exact_angle, plane, true_error, unit_vector

POINTS = 4000


def random_task(rng):
    """A manifold, a density that suits it, and a version space."""
    dim = int(rng.choice([1, 2, 3, 5, 8, 20], p=[0.2, 0.25, 0.25, 0.15, 0.1, 0.05]))
    few, units = (
        min(dim, 3),
        {"center": rng.normal(0, 100, dim), "scale": 10 ** rng.uniform(-3, 3, dim)},
    )
    parts = [alframe.manifold("sphere", dim=few), alframe.manifold("euclidean", dim=few)]
    name, options = [
        ("sphere", {"dim": dim}),
        ("linear-no-bias", {"dim": dim + 1}),
        ("euclidean", {"dim": dim, **units}),
        ("euclidean", {"dim": dim, "chart": "stereographic", **units}),
        ("torus", {"dim": few}),
        ("torus", {"dim": few, "chart": "gnomonic"}),
        ("product", {"factors": parts}),
        ("ranges", {"parameters": {f"p{i}": (i, 10 ** rng.uniform(1, 4)) for i in range(few)}}),
    ][rng.integers(8)]
    space = alframe.manifold(name, **options)
    densities = [
        alframe.density("uniform"),
        alframe.density("aspherical"),
        alframe.density("von-mises", kappa=10 ** rng.uniform(-1, 2), peaks=int(rng.integers(1, 3))),
        alframe.density("empirical", rows=space.sample(100, rng)),
    ]
    densities = [density for density in densities if not density.refusal(space)]
    strategy = rng.choice(["box", "simplex", "polytope"], p=[0.6, 0.35, 0.05])
    return (
        space,
        densities[rng.integers(len(densities))],
        "polytope" if name == "ranges" else str(strategy),
    )


def is_false(seed):
    """The angle is checked exactly, and the error and the proven rows by sampling."""
    rng = np.random.default_rng([seed, 3])
    space, density, strategy = random_task(rng)
    oracle = alframe.oracle("simulated", manifold=space, seed=seed)
    error = rng.choice([0.1, 1e-2, 1e-3, 1e-6, 1e-12], p=[0.3, 0.3, 0.25, 0.1, 0.05])
    settings = {"density": density, "version_space": strategy, "max_labels": 2000}
    result = alframe.learn(space, oracle, error=error, seed=seed, audit=0, **settings)
    if result.status == "refuted":
        return True
    angles = map(exact_angle, result.classifier.normals, oracle.classifier.normals)
    points = density.sample(space, POINTS, rng)
    wrong = result.classifier.predict(points) != oracle.classifier.predict(points)
    return (
        any(angle > radius for angle, radius in zip(angles, result.radii, strict=True))
        or binom.sf(wrong.sum() - 1, POINTS, result.error_bound) < 1e-7
        or result.certain(points[wrong][:50]).any()
    )


def audit(runs=1000):
    space, misled, caught, false_alarms = alframe.manifold("sphere", dim=9), 0, 0, 0
    for seed in range(runs):
        normal, settings = unit_vector(10, seed), {"error": 1e-3, "seed": seed}
        honest = alframe.learn(space, plane(normal), **settings)
        false_alarms += honest.status == "refuted"
        wrong = int(np.random.default_rng(seed).integers(honest.history.roles.count("cut")))
        blind = alframe.learn(space, Counted(plane(normal), wrong), audit=0, **settings)
        if true_error(blind, normal) > 10 * blind.error_bound:
            misled += 1
            caught += (
                alframe.learn(space, Counted(plane(normal), wrong), **settings).status == "refuted"
            )
    report(f"audit: share refuted of {misled} misled runs", caught / misled, at_least=0.99)
    report(f"audit: honest runs refuted, of {runs}", false_alarms, at_most=0)
    X, y = make_classification(500, 10, random_state=0)
    space = alframe.manifold("euclidean", dim=10, center=X.mean(0), scale=X.std(0))
    for model in (SVC(), RandomForestClassifier(30, random_state=0)):
        oracle = alframe.oracle("estimator", estimator=model.fit(X, y))
        statuses = [
            alframe.learn(space, oracle, error=1e-3, seed=seed).status for seed in range(20)
        ]
        report(
            f"audit: {type(model).__name__} refuted, of 20", statuses.count("refuted"), at_least=20
        )


def main():
    false = [seed for seed in range(10_000) if is_false(seed)]
    report(f"false bounds in 10,000 runs {false or ''}", len(false), at_most=0)
    audit()
    with tempfile.TemporaryDirectory() as folder:
        lost, total = lost_answers(Path(folder) / "run.db", kills=200, seed=0)
    report(f"answers lost in 200 kills, of {total:,} acknowledged", lost, at_most=0)


if __name__ == "__main__":
    main()
