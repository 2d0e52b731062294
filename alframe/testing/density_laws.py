"""The laws of a density, on each manifold that it does not refuse."""

from __future__ import annotations

import functools
from unittest import SkipTest

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, random_directions
from alframe.interfaces import DensityFunction, Directions, PlaneBound, with_planes
from alframe.testing import bounds, sampling
from alframe.testing.common_laws import common_laws
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.statistics import affordable, margin

SAMPLE = 60_000
RATIO_CAPS = (1.5, 4.0, 20.0)

laws = Laws()


def behaviour(subject: Subject, seed: int) -> list[Array]:
    measure, rng = _measure(subject), np.random.default_rng(seed)
    claim = 1.0
    if _has_bound(subject):
        centers = [random_directions(1, f.normal_size, rng)[0] for f in subject.planar.factors]
        claim = measure.claim(centers, [0.01] * len(centers))
    return [measure.sample(20, rng), np.array(claim)]


def _measure(subject: Subject) -> bounds.Measure:
    density, manifold = subject.component, subject.manifold
    measure = bounds.Measure(manifold, functools.partial(density.sample, manifold))
    return attrs.evolve(measure, bound=density.bound) if _has_bound(subject) else measure


def _has_bound(subject: Subject) -> bool:
    return isinstance(subject.component, PlaneBound) and with_planes(subject.manifold) is not None


def _has_ratio(subject: Subject) -> bool:
    return isinstance(subject.component, DensityFunction)


@laws.add(examples=2)
def samples_are_points(subject: Subject, example: Example) -> None:
    """`sample` gives `count` rows of the manifold's `point_size` finite numbers."""
    sampling.gives_rows(_measure(subject), example, inside=False)


@laws.add(examples=1)
def samples_follow_the_rng(subject: Subject, example: Example) -> None:
    """`sample` draws from the generator that it is given."""
    sampling.follows_the_rng(_measure(subject), example)


@laws.add(examples=1, when=_has_ratio)
def samples_agree_with_ratio(subject: Subject, example: Example) -> None:
    """The share of the samples in a set is the integral of `ratio` over it, under the manifold's
    own measure."""
    density, manifold, rng = subject.component, subject.manifold, example.rng()
    count = affordable(SAMPLE, manifold)
    own = np.asarray(manifold.sample(count, rng), dtype=float)
    drawn = np.asarray(density.sample(manifold, count, rng), dtype=float)
    try:
        own_ratios, drawn_ratios = density.ratio(manifold, own), density.ratio(manifold, drawn)
    except ArgumentError as reason:  # it has none with these options
        raise SkipTest(str(reason)) from None
    for ratios in (own_ratios, drawn_ratios):
        require(np.shape(ratios) == (count,), "ratio must give one number a row")
        require((ratios >= 0).all(), "ratio is negative or NaN")
    coordinates = (
        manifold.to_sphere if isinstance(manifold, Directions) else manifold.model_coordinates
    )
    size = coordinates(own[:1]).shape[1]
    poles = np.vstack([np.eye(size)[[0, -1]], random_directions(4, size, rng)])
    own_heights, drawn_heights = (poles @ coordinates(x).T for x in (own, drawn))
    edge = 0.7 / np.sqrt(size)
    # Sets where the ratio is capped, so that even an unbounded one gives means of bounded values.
    for cap in RATIO_CAPS:
        weights, kept = np.where(own_ratios <= cap, own_ratios / cap, 0), drawn_ratios <= cap
        for pole, mine, theirs in zip(poles, own_heights, drawn_heights, strict=True):
            for low, high in ((-np.inf, np.inf), (0, np.inf), (-edge, edge), (edge, np.inf)):
                mean = float(weights @ ((low < mine) & (mine < high))) / count
                share = np.count_nonzero(kept & (low < theirs) & (theirs < high)) / count
                example.show(set=f"{low:.3g} < direction @ pole < {high:.3g}, ratio <= {cap}")
                example.show(pole=pole)
                require(
                    abs(cap * mean - share) <= cap * margin(mean, count) + margin(share, count),
                    f"the set holds {share:.4f} of the samples; ratio gives it {cap * mean:.4f}",
                )


@laws.add(examples=3, when=_has_bound)
def bound_is_informative(subject: Subject, example: Example) -> None:
    """`bound` is a number at every radius, and below 1 at radius 0."""
    bounds.is_informative(_measure(subject), example)


@laws.add(examples=2, when=_has_bound)
def bound_holds_on_worst_pairs(subject: Subject, example: Example) -> None:
    """`bound` is never below the disagreement, on `sample`, of the center and a possible truth."""
    bounds.holds_on_worst_pairs(_measure(subject), example)


@laws.add(examples=3, when=_has_bound)
def bound_holds_in_runs(subject: Subject, example: Example) -> None:
    """At the end of a run with true answers, the measured error is within the bound."""
    bounds.holds_in_runs(_measure(subject), subject.component, example)


@laws.add(examples=1, when=lambda s: s.component.listed_points(s.manifold) is not None)
def listed_points_agree_with_samples(subject: Subject, example: Example) -> None:
    """Every sample is among `listed_points`, and their weights are those of `sample`."""
    points, weights = subject.component.listed_points(subject.manifold)
    sampling.follows_the_list(_measure(subject), points, weights, example)


laws += common_laws(behaviour)
