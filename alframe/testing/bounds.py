"""Holds a bound against the measured error. Manifolds and densities share these tests."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import TypeAlias

import attrs
import numpy as np
from hypothesis import strategies as st

from alframe.geometry import Array, angle, length, unit
from alframe.interfaces import Ball, Certificate, Density, Directions, Manifold, require_directions
from alframe.report.outcome import Status
from alframe.simulation.trials import plane_prover
from alframe.testing import strategies
from alframe.testing.law import Example, require
from alframe.testing.statistics import affordable, margin

RADII = (0.3, 0.03, 1.0, math.pi / 2, 2.5, 0.003)
SEARCH_SAMPLE, PROOF_SAMPLE = 6_000, 400_000
STARTS, STEPS = 12, 36

Planes: TypeAlias = list[Array]  # per factor, two rows that span the plane of a pair of normals


@attrs.frozen
class Measure:
    """A way to sample a manifold, and the bound that is claimed for it."""

    manifold: Manifold
    sample: Callable[[int, np.random.Generator], Array]
    bound: Callable[[Certificate], float] = lambda _: 1.0

    @property
    def planar(self) -> Directions:
        return require_directions(self.manifold)

    def directions(self, count: int, rng: np.random.Generator) -> list[Array]:
        points = np.asarray(self.sample(affordable(count, self.manifold), rng), dtype=float)
        parts = zip(self.planar.factors, self.planar.split(points), strict=True)
        return [factor.to_sphere(part) for factor, part in parts]

    def claim(self, centers: list[Array], radii: list[float]) -> float:
        return float(self.bound(Certificate(self.planar, tuple(map(Ball, centers, radii)))))


def is_informative(measure: Measure, example: Example) -> None:
    centers = list(example.draw("center", strategies.classifiers(measure.manifold)).normals)
    for radius in (math.pi, math.pi / 2, 1e-9, 0.0):
        example.show(radius=radius)
        bound = measure.claim(centers, [radius] * len(centers))
        require(bound >= 0, f"the bound is {bound}")
    rng = example.rng()
    example.show(center="random")
    centers = [unit(rng.standard_normal(len(center))) for center in centers]
    bound = measure.claim(centers, [0.0] * len(centers))
    require(bound < 1, f"the bound is {bound} even at radius 0, so no run can reach an error")


def holds_on_worst_pairs(measure: Measure, example: Example) -> None:
    rng = example.rng()
    directions = measure.directions(SEARCH_SAMPLE, rng)
    shares = [1.0] * len(directions)
    if len(directions) > 1 and example.draw("unequal radii", st.booleans()):
        shares = rng.permutation(np.geomspace(1, 0.05, len(directions))).tolist()
    # A search finds the flukes of its sample, so only a fresh one can convict.
    fresh = functools.cache(lambda: measure.directions(PROOF_SAMPLE, rng))
    for radius in RADII:
        radii = [radius * share for share in shares]
        centers, truths = _worst_pair(measure, directions, radii, rng)
        example.show(radii=radii, centers=centers, truths=truths)
        claimed = measure.claim(centers, radii)
        if _disagreement(directions, centers, truths) > claimed:
            _require_covered(fresh(), centers, truths, claimed)


def holds_in_runs(measure: Measure, density: Density | None, example: Example) -> None:
    manifold = measure.planar
    size = min(manifold.normal_size, 25)
    labels = example.draw("max_labels", st.sampled_from([4 * size, 2 * size, 8 * size]))
    settings = {"density": density, "version_space": plane_prover(manifold), "audit": 5}
    run = example.draw("truth", strategies.runs(manifold, max_labels=labels, **settings))
    truth, result, rng = run.truth, run.result, example.rng()
    example.show(truth=truth.normals, seed=run.seed)
    require(result.status is not Status.REFUTED, "a run with true answers was refuted")
    assert result.radii is not None and result.error_bound is not None
    centers, truths = list(result.classifier.normals), list(truth.normals)
    for center, normal, radius in zip(centers, truths, result.radii, strict=True):
        off = angle(center, normal)
        require(off <= radius + 1e-15, f"the normal is off by {off:.4g}, the radius {radius:.4g}")
    points = np.asarray(measure.sample(affordable(SEARCH_SAMPLE, manifold), rng), dtype=float)
    wrong = result.classifier.predict(points) != truth.predict(points)
    require(not result.certain(points[wrong][:50]).any(), "a wrong label is called certain")
    if wrong.mean() > result.error_bound:
        _require_covered(measure.directions(PROOF_SAMPLE, rng), centers, truths, result.error_bound)


def _require_covered(
    directions: list[Array], centers: list[Array], truths: list[Array], claimed: float
) -> None:
    measured, count = _disagreement(directions, centers, truths), len(directions[0])
    require(
        measured - margin(measured, count) <= claimed,
        f"the bound is {claimed:.4g}, but the two differ on {measured:.4g} of {count:,} points",
    )


def _disagreement(directions: list[Array], centers: list[Array], truths: list[Array]) -> float:
    first, second = (
        np.logical_and.reduce([u @ c >= 0 for u, c in zip(directions, normals, strict=True)])
        for normals in (centers, truths)
    )
    return int(np.count_nonzero(first != second)) / len(directions[0])


def _worst_pair(
    measure: Measure, directions: list[Array], radii: list[float], rng: np.random.Generator
) -> tuple[list[Array], list[Array]]:
    """Climb toward the normals, `radii` apart, whose disagreement is largest for its bound."""

    def excess(planes: Planes) -> float:
        centers, truths = _pair(planes, radii)
        return _disagreement(directions, centers, truths) / (measure.claim(centers, radii) + 1e-9)

    def noise(scale: float) -> Planes:
        return [scale * unit(rng.standard_normal((2, u.shape[1]))) for u in directions]

    # Most is lost by a boundary that lies along the data and turns across it.
    principal = [np.linalg.eigh(u.T @ u)[1].T[[0, -1]] for u in directions]
    axes = [
        [np.eye(u.shape[1])[rng.choice(u.shape[1], 2, replace=False)] for u in directions]
        for _ in range(STARTS // 2)
    ]
    best = max([principal, *axes, *(noise(1) for _ in range(STARTS // 2))], key=excess)
    record = excess(best)
    for scale in np.geomspace(0.7, 0.02, STEPS):
        moved = [unit(plane + step) for plane, step in zip(best, noise(scale), strict=True)]
        if (score := excess(moved)) > record:
            best, record = moved, score
    return _pair(best, radii)


def _pair(planes: Planes, radii: list[float]) -> tuple[list[Array], list[Array]]:
    centers, truths = [], []
    for (middle, other), radius in zip(planes, radii, strict=True):
        across = other - (other @ middle) * middle
        along, across = (
            math.cos(radius / 2) * middle,
            math.sin(radius / 2) / length(across) * across,
        )
        centers.append(unit(along - across))
        truths.append(unit(along + across))
    return centers, truths
