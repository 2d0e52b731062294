"""Hypothesis strategies for directions, points, classifiers and runs."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np
from hypothesis import strategies as st

from alframe.classifier import Classifier
from alframe.geometry import Array, length, random_directions, unit
from alframe.interfaces import Manifold, Reach, require_directions
from alframe.loop.driver import learn
from alframe.loop.result import Result
from alframe.planes.normals import Normals
from alframe.testing.truth import Truth

__all__ = ["Run", "classifiers", "points", "runs", "seeds", "unit_vectors"]

SPARSE_ENTRIES = 6


def seeds() -> st.SearchStrategy[int]:
    """Whole numbers to seed a run or a generator with."""
    return st.integers(0, 2**32 - 1)


def _generators(stream: int) -> st.SearchStrategy[np.random.Generator]:
    # Hypothesis likes equal seeds, and a point must not be the normal by that accident.
    return seeds().map(lambda seed: np.random.default_rng([seed, stream]))


@st.composite
def unit_vectors(draw: st.DrawFn, size: int) -> Array:
    """Directions of `size` numbers: uniform ones, axes, ties, and some with entries near zero."""
    if draw(st.booleans()):
        return np.asarray(random_directions(1, size, draw(_generators(1)))[0])
    vector, axes = np.zeros(size), st.integers(0, size - 1)
    entries = st.sampled_from([1.0, -1.0, 1e-9, -1e-9]) | st.floats(-1, 1, width=32)
    for axis, entry in draw(st.lists(st.tuples(axes, entries), max_size=SPARSE_ENTRIES)):
        vector[axis] = entry
    vector[draw(axes)] = draw(st.sampled_from([1.0, -1.0]))
    return unit(vector)


@st.composite
def points(draw: st.DrawFn, manifold: Manifold, max_count: int = 20) -> Array:
    """From one to `max_count` rows from the own measure of `manifold`."""
    return manifold.sample(draw(st.integers(1, max_count)), draw(_generators(2)))


@st.composite
def classifiers(draw: st.DrawFn, manifold: Manifold) -> Classifier:
    """Planes on `manifold`, whose boundaries pass through what can be asked."""
    normals = []
    for factor in require_directions(manifold).factors:
        normal = draw(unit_vectors(factor.normal_size))
        if factor.reach is not Reach.ANYWHERE:
            inner = unit(factor.to_sphere(draw(points(factor))).mean(axis=0))
            across = normal - (normal @ inner) * inner
            if length(across) > 1e-3:
                # Beside a point and not through it, where rounding would decide its label.
                normal = unit(unit(across) + 1e-6 * inner)
        normals.append(normal)
    return Classifier(manifold, Normals.of(manifold, normals))


@attrs.frozen
class Run:
    """A finished run, and the classifier that answered it."""

    truth: Classifier
    """The classifier that answered."""
    seed: int
    """The run's seed."""
    result: Result
    """What was learned."""


@st.composite
def runs(draw: st.DrawFn, /, manifold: Manifold, **settings: Any) -> Run:
    """Finished runs against true classifiers.

    Parameters
    ----------
    manifold : Manifold
        It must have directions.
    **settings
        Those of `learn`, with a goal or `max_labels` among them.

    Examples
    --------
    >>> import alframe, hypothesis
    >>> from alframe.testing import strategies
    >>> @hypothesis.settings(deadline=None, max_examples=5, derandomize=True)
    ... @hypothesis.given(strategies.runs(alframe.manifold("circle"), error=1e-3, audit=0))
    ... def test_few_labels(run):
    ...     assert run.result.n_labels <= 15
    >>> test_few_labels()
    """
    truth, seed = draw(classifiers(manifold)), draw(seeds())
    settings = {"seed": seed, "per_factor": len(truth.normals) > 1} | settings
    return Run(truth, settings["seed"], learn(manifold, Truth(truth), **settings))
