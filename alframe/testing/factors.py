"""Which of a manifold's factors a law applies to."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from alframe.interfaces import Directions, Reach, with_planes
from alframe.testing import bounds
from alframe.testing.law import Subject


def factors_with(subject: Subject, test: Callable[[Directions], bool]) -> list[Directions]:
    """The factors with planes that pass a test. A torus repeats one, which is tried once."""
    factors = subject.planar.factors if has_planes(subject) else ()
    return [f for f in {id(f): f for f in factors}.values() if test(f)]


def some(test: Callable[[Directions], bool]) -> Callable[[Subject], bool]:
    return lambda subject: bool(factors_with(subject, test))


def has_planes(subject: Subject) -> bool:
    return with_planes(subject.manifold) is not None


def anywhere(factor: Directions) -> bool:
    return factor.reach is Reach.ANYWHERE


def region(factor: Directions) -> bool:
    return factor.reach is Reach.REGION


def whole(factor: Directions) -> bool:
    return factor.whole_sphere


def is_continuous(factor: Directions) -> bool:
    columns = np.transpose(factor.sample(20_000, np.random.default_rng(0)))
    return factor.reach is not Reach.FINITE and all(len(set(c)) > 0.999 * len(c) for c in columns)


def own_measure(manifold: Directions) -> bounds.Measure:
    return bounds.Measure(manifold, manifold.sample, manifold.bound)
