"""One trial: a random target, a run of the learner, and its curves."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe import registry
from alframe.geometry import Array, random_directions, unit
from alframe.interfaces import Density, Directions, Oracle, PlaneBound, Reach
from alframe.interfaces.context import stream
from alframe.loop.learner import Learner
from alframe.planes.hypotheses import certificate_of
from alframe.simulation.scoring import draw_directions, error_rates

TEST_POINTS, TRIAL = range(2)
SEGMENT = 2048  # classifiers kept for scoring at once


@attrs.frozen
class Trial:
    curves: Array
    """One row per name in `Experiment.names`."""
    status: str
    escaped: bool
    """Whether a true normal was ever outside its certified radius."""


@attrs.frozen(eq=False, kw_only=True)
class Experiment:
    """All that a worker needs. It holds components, not names, which a worker may not know."""

    manifold: Directions
    densities: Mapping[str, Density]
    settings: Mapping[str, Any]
    labels: Array
    test_points: int
    flips: float
    seed: int

    @property
    def names(self) -> list[str]:
        scores = [f"{kind}:{name}" for kind in ("bound", "error") for name in self.densities]
        return ["diameter", "radius", "angle", *scores]

    def run(self, numbers: range) -> list[Trial]:
        with one_thread():
            tests = self.tests()
            return [self.trial(number, tests) for number in numbers]

    def tests(self) -> list[list[Array]]:
        """Each density's test points. All trials share them."""
        return [
            draw_directions(self.manifold, d, self.test_points, stream(self.seed, TEST_POINTS, i))
            for i, d in enumerate(self.densities.values())
        ]

    def start(self, number: int) -> tuple[Learner, Oracle, list[Array]]:
        """A trial's learner, its oracle and the true normals."""
        rng = stream(self.seed, TRIAL, number)
        truth = [draw_target(factor, rng) for factor in self.manifold.factors]
        learner_seed, oracle_seed = rng.integers(2**63, size=2).tolist()
        oracle = registry.oracle(
            "simulated", manifold=self.manifold, normals=truth, noise=self.flips, seed=oracle_seed
        )
        return Learner(self.manifold, **self.settings, seed=learner_seed), oracle, truth

    def trial(self, number: int, tests: Sequence[Sequence[Array]]) -> Trial:
        learner, oracle, truth = self.start(number)
        segments, escaped = [], False
        for first in range(0, len(self.labels), SEGMENT):
            stops = _advance(learner, oracle, self.labels[first : first + SEGMENT])
            normals, radii, claims = zip(*(self._read(learner) for _ in stops), strict=True)
            centers = [np.array(factor) for factor in zip(*normals, strict=True)]
            angles = np.array([_angles(*pair) for pair in zip(centers, truth, strict=True)])
            escaped |= bool((angles > np.transpose(radii)).any())
            diameters, *bounds = np.transpose(claims)
            errors = [error_rates(test, truth, centers) for test in tests]
            segments.append([diameters, np.max(radii, 1), angles.max(axis=0), *bounds, *errors])
            if learner.done:
                break
        curves = np.hstack(segments)
        # A run that ended early keeps its last values.
        curves = np.pad(curves, [(0, 0), (0, len(self.labels) - curves.shape[1])], mode="edge")
        return Trial(curves, str(learner.result().status), escaped)

    def _read(self, learner: Learner) -> tuple[list[Array], Sequence[float], list[float]]:
        """The centers; their radii; and the largest diameter, then each density's bound."""
        certificate = certificate_of(learner.hypotheses)
        normals = [normal.copy() for normal in certificate.normals]
        if learner.error_bound is None or not self.settings["version_space"].guaranteed:
            return normals, [math.nan] * len(normals), [math.nan] * (1 + len(self.densities))
        diameter = max(cell.diameter for cell in certificate.cells)
        bounds = [
            min(density.bound(certificate), 1.0) if isinstance(density, PlaneBound) else 1.0
            for density in self.densities.values()
        ]
        return normals, certificate.radii, [diameter, *bounds]


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """BLAS rounds differently on several threads, and how many it has depends on the back end."""
    import scipy.linalg  # noqa: F401  (it brings its own BLAS, which must be loaded to be limited)
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        yield


def _advance(learner: Learner, oracle: Oracle, stops: Array) -> Iterator[None]:
    """Answer the learner, pausing at each of these numbers of labels until it is done."""
    for stop in stops.tolist():
        while learner.n_labels < stop and not learner.done:
            query = learner.ask()
            learner.tell(query, oracle.answer(query))
        done = learner.done  # asked first, since planning may find that the answers conflict
        yield
        if done:
            return


def _angles(centers: Array, normal: Array) -> Array:
    apart, together = (np.linalg.norm(centers + sign * normal, axis=1) for sign in (-1, 1))
    return np.asarray(2 * np.arctan2(apart, together))


def plane_prover(manifold: Directions) -> str:
    """The name of a version space that proves planes there."""
    return "box" if manifold.reach is Reach.ANYWHERE else "polytope"


def draw_target(factor: Directions, rng: np.random.Generator) -> Array:
    """A uniformly random normal; where not everything can be asked, one that splits the points."""
    normal: Array = random_directions(1, factor.normal_size, rng)[0]
    if factor.reach is Reach.ANYWHERE:
        return normal
    directions = factor.to_sphere(factor.sample(256, rng))
    # The boundary passes between the first point and the next that differs from it.
    other = np.argmax(np.linalg.norm(directions - directions[0], axis=1) > 1e-9)
    if not other:
        return normal
    share = rng.uniform(0.1, 0.9)
    between = unit(share * directions[0] + (1 - share) * directions[other])
    return unit(normal - (normal @ between) * between)
