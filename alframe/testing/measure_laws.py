"""The laws of a manifold's own measure."""

from __future__ import annotations

from unittest import SkipTest

import numpy as np
from hypothesis import strategies as st
from scipy.special import betainc

from alframe.errors import ArgumentError
from alframe.geometry import Array, random_directions, unit
from alframe.interfaces import Directions, Manifold
from alframe.testing import sampling
from alframe.testing.bounds import Measure
from alframe.testing.factors import (
    anywhere,
    factors_with,
    is_continuous,
    own_measure,
    some,
    whole,
)
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.statistics import affordable, agree, margin

SAMPLE = 100_000
LARGEST_INTEGRAL = 4  # dimensions in which a pdf is integrated

laws = Laws()


def _sampler(subject: Subject) -> Measure:
    return Measure(subject.manifold, subject.manifold.sample)


def _has_pdf(factor: Directions) -> bool:
    return type(factor).pdf is not Manifold.pdf


def _can_be_integrated(factor: Directions) -> bool:
    """Points on a surface have no volume, and in many dimensions a box holds too few."""
    is_small_chart = (
        factor.point_size < factor.normal_size and factor.point_size <= LARGEST_INTEGRAL
    )
    return _has_pdf(factor) and is_small_chart and is_continuous(factor)


@laws.add(examples=4)
def samples_belong(subject: Subject, example: Example) -> None:
    """`sample` gives `count` rows of `point_size` finite numbers, which `contains` accepts."""
    sampling.gives_rows(_sampler(subject), example, inside=True)


@laws.add(examples=1)
def samples_follow_the_rng(subject: Subject, example: Example) -> None:
    """`sample` draws from the generator that it is given."""
    sampling.follows_the_rng(_sampler(subject), example)


def _require_uniform(factor: Directions, example: Example, signed: bool) -> None:
    rng, size = example.rng(), factor.normal_size
    (directions,) = own_measure(factor).directions(SAMPLE, rng)
    principal = np.linalg.eigh(directions.T @ directions)[1].T[[0, -1]]
    poles = np.vstack([np.eye(size)[[0, -1]], principal, random_directions(4, size, rng)])
    if (mean := directions.mean(axis=0)).any():
        poles = np.vstack([poles, unit(mean)])
    (directions,) = own_measure(factor).directions(SAMPLE, rng)  # apart from the poles' sample
    for pole in poles:
        heights = directions @ pole if signed else np.abs(directions @ pole)
        for height in np.array([0.0, 0.1, 0.3, 0.6, 0.9, 1.2]) / np.sqrt(size):
            example.show(pole=pole, height=height)
            expected = (1 - betainc(0.5, (size - 1) / 2, height**2)) / (2 if signed else 1)
            share = float((heights >= height).mean())
            require(
                abs(share - expected) <= margin(share, len(heights)),
                f"{share:.4f} of the directions are that high, and {expected:.4f} should be",
            )


@laws.add(examples=1, when=some(anywhere))
def samples_are_uniform_up_to_sign(subject: Subject, example: Example) -> None:
    """With `Reach.ANYWHERE`, the directions of `sample` are uniform on the sphere, up to sign."""
    for factor in factors_with(subject, anywhere):
        _require_uniform(factor, example, signed=False)


@laws.add(examples=1, when=some(whole))
def covers_the_whole_sphere(subject: Subject, example: Example) -> None:
    """With `whole_sphere`, the directions of `sample` are uniform on all of the sphere."""
    for factor in factors_with(subject, whole):
        _require_uniform(factor, example, signed=True)


def _pdf_at(factor: Directions, points: Array) -> Array:
    try:
        return factor.pdf(points)
    except ArgumentError as reason:  # it has none with these options
        raise SkipTest(str(reason)) from None


@laws.add(examples=2, when=some(_has_pdf))
def pdf_is_well_formed(subject: Subject, example: Example) -> None:
    """`pdf` gives one number a row, which is not negative."""
    for factor in factors_with(subject, _has_pdf):
        values = _pdf_at(factor, np.asarray(factor.sample(1000, example.rng()), dtype=float))
        require(values.shape == (1000,), "pdf must give one number a row")
        require((values >= 0).all(), "pdf is negative or NaN at a sampled point")


@laws.add(examples=4, when=some(_can_be_integrated))
def pdf_agrees_with_samples(subject: Subject, example: Example) -> None:
    """On a small chart without steps, the integral of `pdf` over a box is the share in it."""
    for factor in factors_with(subject, _can_be_integrated):
        rng, count = example.rng(), affordable(SAMPLE, factor)
        points = np.asarray(factor.sample(count, rng), dtype=float)
        values = _pdf_at(factor, points[:1000])
        require(values.all(), "pdf is zero at a sampled point")
        shares = example.draw("quantiles", st.sampled_from([(0.15, 0.85), (0.1, 0.5), (0.4, 0.9)]))
        low, high = np.quantile(factor.sample(1000, rng), shares, axis=0)
        example.show(low=low, high=high)
        probes = rng.uniform(low, high, points.shape)
        inside = factor.contains(probes)
        masses = np.zeros(count)
        masses[inside] = factor.pdf(probes[inside]) * np.prod(high - low)
        # Both sides leave out where the pdf is very high, so that the means are of bounded values.
        most = 2 * float(np.quantile(values, 0.9) * np.prod(high - low))
        boxed = points[((points >= low) & (points <= high)).all(axis=1)]
        share = np.count_nonzero(factor.pdf(boxed) * np.prod(high - low) <= most) / count
        integral, scale = float(masses[masses <= most].sum()) / count, max(most, 1.0)
        require(
            agree(share / scale, integral / scale, count),
            f"the box holds {share:.4f} of the samples, and the pdf gives it {integral:.4f}",
        )


@laws.add(examples=1, when=lambda subject: subject.manifold.listed_points() is not None)
def listed_points_agree_with_samples(subject: Subject, example: Example) -> None:
    """Every sample is among `listed_points`, and their weights are those of `sample`."""
    points, weights = subject.component.listed_points()
    sampling.follows_the_list(_sampler(subject), points, weights, example)
