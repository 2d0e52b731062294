"""The laws of a manifold. Those about one sphere apply to each factor of a product."""

from __future__ import annotations

import json
from collections.abc import Callable
from unittest import SkipTest

import numpy as np
from hypothesis import strategies as st
from scipy.special import betainc

from alframe.classifier import Classifier
from alframe.errors import ArgumentError
from alframe.geometry import Array, length, random_directions, unit
from alframe.interfaces import Manifold, Reach
from alframe.planes.cell import Ball
from alframe.planes.certificate import Certificate
from alframe.run.driver import learn
from alframe.simulation.trials import draw_target
from alframe.storage.description import describe
from alframe.testing import bounds, sampling, strategies
from alframe.testing.common_laws import common_laws
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.sampling import require_inside, require_rows
from alframe.testing.statistics import affordable, agree, margin
from alframe.testing.truth import Truth

MISS = 1e-7  # between a wanted direction and the realised one, beyond the stated rounding
SAMPLE = 100_000
LARGEST_RUN = 8  # coordinates, with which a run is taken to its end
LARGEST_INTEGRAL = 4  # dimensions in which a pdf is integrated

laws = Laws()


def behaviour(subject: Subject, seed: int) -> list[Array]:
    manifold, rng = subject.component, np.random.default_rng(seed)
    points = manifold.sample(20, rng)
    if manifold.why_no_planes:
        return [points]
    seen = [points, manifold.to_sphere(np.asarray(points, dtype=float))]
    for factor in manifold.factors:
        normal = random_directions(1, factor.normal_size, rng)[0]
        seen += [factor.offer(normal, np.eye(len(normal)), rng, set())]
        seen += [np.array(factor.bound(Certificate(factor, (Ball(normal, 0.1),))))]
    return seen


def _factors(subject: Subject, test: Callable[[Manifold], bool]) -> list[Manifold]:
    """The factors with planes that pass a test. A torus repeats one, which is tried once."""
    factors = () if subject.manifold.why_no_planes else subject.manifold.factors
    return [f for f in {id(f): f for f in factors}.values() if test(f)]


def _some(test: Callable[[Manifold], bool]) -> Callable[[Subject], bool]:
    return lambda subject: bool(_factors(subject, test))


def _has_planes(subject: Subject) -> bool:
    return not subject.manifold.why_no_planes


def _anywhere(factor: Manifold) -> bool:
    return factor.reach is Reach.ANYWHERE


def _region(factor: Manifold) -> bool:
    return factor.reach is Reach.REGION


def _whole(factor: Manifold) -> bool:
    return factor.whole_sphere


def _has_pdf(factor: Manifold) -> bool:
    return type(factor).pdf is not Manifold.pdf


def _is_continuous(factor: Manifold) -> bool:
    columns = np.transpose(factor.sample(20_000, np.random.default_rng(0)))
    return factor.reach is not Reach.FINITE and all(len(set(c)) > 0.999 * len(c) for c in columns)


def _can_be_integrated(factor: Manifold) -> bool:
    """Points on a surface have no volume, and in many dimensions a box holds too few."""
    is_small_chart = (
        factor.point_size < factor.normal_size and factor.point_size <= LARGEST_INTEGRAL
    )
    return _has_pdf(factor) and is_small_chart and _is_continuous(factor)


def _should_converge(factor: Manifold) -> bool:
    return factor.normal_size <= LARGEST_RUN and _is_continuous(factor)


def _own_measure(manifold: Manifold) -> bounds.Measure:
    return bounds.Measure(manifold, manifold.sample, manifold.bound)


def _read_only(array: Array | list[Array]) -> Array:
    array = np.array(array, dtype=float)
    array.flags.writeable = False
    return array


def _same_direction(factor: Manifold, found: Array, wanted: Array) -> bool:
    """On half a sphere, opposite directions are one."""
    signs = (1,) if factor.whole_sphere else (1, -1)
    return min(length(found - sign * wanted) for sign in signs) <= MISS + 4 * factor.rounding


def _realise(factor: Manifold, direction: Array, example: Example) -> Array:
    point = factor.from_sphere(_read_only(direction[None]))
    example.show(point=point)
    require_rows(point, 1, factor.point_size, "from_sphere")
    require_inside(factor, point, "from_sphere")
    return np.asarray(factor.to_sphere(_read_only(point))[0])


@laws.add(examples=4)
def samples_belong(subject: Subject, example: Example) -> None:
    """`sample` gives `count` rows of `point_size` finite numbers, which `contains` accepts."""
    sampling.gives_rows(_own_measure(subject.manifold), example, inside=True)


@laws.add(examples=1)
def samples_follow_the_rng(subject: Subject, example: Example) -> None:
    """`sample` draws from the generator that it is given."""
    sampling.follows_the_rng(_own_measure(subject.manifold), example)


@laws.add(examples=15, when=_has_planes)
def directions_are_unit(subject: Subject, example: Example) -> None:
    """`to_sphere` gives a unit vector of `normal_size` numbers a row, and changes no argument."""
    for factor in _factors(subject, lambda _: True):
        points = _read_only(example.draw("points", strategies.points(factor)))
        directions = factor.to_sphere(points)
        require_rows(directions, len(points), factor.normal_size, "to_sphere")
        worst = max(map(length, directions), key=lambda size: abs(size - 1))
        require(abs(worst - 1) <= 1e-12, f"a direction has the length {worst!r}")


@laws.add(examples=15, when=_has_planes)
def batches_agree_with_single_rows(subject: Subject, example: Example) -> None:
    """A row maps the same alone and in a batch, and a batch may be empty."""
    manifold = subject.manifold
    points = _read_only(example.draw("points", strategies.points(manifold)))
    directions = _read_only(manifold.to_sphere(points))
    require_rows(manifold.to_sphere(points[:0]), 0, manifold.normal_size, "an empty to_sphere")
    back = manifold.to_sphere(np.asarray(manifold.from_sphere(directions), dtype=float))
    for row in range(len(points)):
        example.show(row=row)
        alone = manifold.to_sphere(points[row : row + 1])[0]
        gap = length(alone - directions[row])
        allowed = 2 * sum(factor.rounding for factor in manifold.factors)
        require(gap <= allowed, f"to_sphere differs by {gap:.3g}, which is more than `rounding`")
        point = np.asarray(manifold.from_sphere(directions[row : row + 1]), dtype=float)
        gap = length(manifold.to_sphere(point)[0] - back[row])
        require(gap <= MISS + allowed, f"from_sphere differs by {gap:.3g}")


@laws.add(examples=100, when=_some(_anywhere))
def realises_every_direction(subject: Subject, example: Example) -> None:
    """`from_sphere` gives a point whose direction is the wanted one or its opposite, so that
    the point's label is the direction's. With `whole_sphere` it is never the opposite."""
    for factor in _factors(subject, _anywhere):
        wanted = example.draw("direction", strategies.unit_vectors(factor.normal_size))
        found = _realise(factor, wanted, example)
        require(_same_direction(factor, found, wanted), f"the point's direction is {found}")


@laws.add(examples=20, when=_some(_anywhere))
def samples_along_directions(subject: Subject, example: Example) -> None:
    """`sample_along` gives a point with the direction that `from_sphere` would give."""
    for factor in _factors(subject, _anywhere):
        wanted = _read_only(
            [example.draw("direction", strategies.unit_vectors(factor.normal_size))]
        )
        point = factor.sample_along(wanted, example.rng())
        require_rows(point, 1, factor.point_size, "sample_along")
        found, expected = (factor.to_sphere(x)[0] for x in (point, factor.from_sphere(wanted)))
        require(
            _same_direction(factor, found, expected), f"its direction is {found}, not {expected}"
        )


@laws.add(examples=40, when=_some(_region))
def realises_its_region(subject: Subject, example: Example) -> None:
    """For a direction between those of its points, `from_sphere` gives a point that belongs.
    Asking for that point's own direction gives it again."""
    for factor in _factors(subject, _region):
        ends = factor.to_sphere(example.draw("between", strategies.points(factor, 3)))
        found = _realise(factor, unit(ends.sum(axis=0)), example)
        again = _realise(factor, found, example)
        miss = length(found - again)
        require(miss <= MISS + 4 * factor.rounding, f"{found} came back as {again}")


@laws.add(examples=15, when=_has_planes)
def offers_can_be_asked(subject: Subject, example: Example) -> None:
    """`offer` gives points that belong. Those of a finite manifold have an `index` not taken."""
    for factor in _factors(subject, lambda _: True):
        (normal,) = example.draw("classifier", strategies.classifiers(factor)).normals
        rng, spread, taken = example.rng(), np.eye(len(normal)), set[int]()
        for _ in range(3):
            points = factor.offer(_read_only(normal), _read_only(spread), rng, frozenset(taken))
            require_rows(points, None, factor.point_size, "offer")
            require(len(points) or taken, "nothing is offered, though nothing is taken")
            require_inside(factor, points, "offer")
            if factor.reach is Reach.FINITE:
                rows = [factor.index(np.asarray(point, dtype=float)) for point in points]
                require(None not in rows, "an offered point has no index")
                require(taken.isdisjoint(rows), "a row that is taken was offered")
                taken.update(row for row in rows[:5] if row is not None)


def _require_uniform(factor: Manifold, example: Example, signed: bool) -> None:
    rng, size = example.rng(), factor.normal_size
    (directions,) = _own_measure(factor).directions(SAMPLE, rng)
    principal = np.linalg.eigh(directions.T @ directions)[1].T[[0, -1]]
    poles = np.vstack([np.eye(size)[[0, -1]], principal, random_directions(4, size, rng)])
    if (mean := directions.mean(axis=0)).any():
        poles = np.vstack([poles, unit(mean)])
    (directions,) = _own_measure(factor).directions(SAMPLE, rng)  # apart from the poles' sample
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


@laws.add(examples=1, when=_some(_anywhere))
def samples_are_uniform_up_to_sign(subject: Subject, example: Example) -> None:
    """With `Reach.ANYWHERE`, the directions of `sample` are uniform on the sphere, up to sign."""
    for factor in _factors(subject, _anywhere):
        _require_uniform(factor, example, signed=False)


@laws.add(examples=1, when=_some(_whole))
def covers_the_whole_sphere(subject: Subject, example: Example) -> None:
    """With `whole_sphere`, the directions of `sample` are uniform on all of the sphere."""
    for factor in _factors(subject, _whole):
        _require_uniform(factor, example, signed=True)


def _pdf_at(factor: Manifold, points: Array) -> Array:
    try:
        return factor.pdf(points)
    except ArgumentError as reason:  # it has none with these options
        raise SkipTest(str(reason)) from None


@laws.add(examples=2, when=_some(_has_pdf))
def pdf_is_well_formed(subject: Subject, example: Example) -> None:
    """`pdf` gives one number a row, which is not negative."""
    for factor in _factors(subject, _has_pdf):
        values = _pdf_at(factor, np.asarray(factor.sample(1000, example.rng()), dtype=float))
        require(values.shape == (1000,), "pdf must give one number a row")
        require((values >= 0).all(), "pdf is negative or NaN at a sampled point")


@laws.add(examples=4, when=_some(_can_be_integrated))
def pdf_agrees_with_samples(subject: Subject, example: Example) -> None:
    """On a small chart without steps, the integral of `pdf` over a box is the share in it."""
    for factor in _factors(subject, _can_be_integrated):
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


@laws.add(examples=20, when=_has_planes)
def describes_its_classifiers(subject: Subject, example: Example) -> None:
    """`rule` is text, `values` has a value per number, and `coef_` and `intercept_`, if they are
    all of its `coefficients`, predict what the normal does."""
    for factor in _factors(subject, lambda _: True):
        (normal,) = example.draw("classifier", strategies.classifiers(factor)).normals
        example.show(classifier=normal)
        points = np.asarray(factor.sample(50, example.rng()), dtype=float)
        require(isinstance(factor.rule(normal), str), "rule must give a string")
        values = factor.values(points[0])
        require(len(values) >= factor.point_size, f"values gave {values}")
        terms = factor.coefficients(normal)
        if {"coef_", "intercept_"} == terms.keys():
            margins = factor.to_sphere(points) @ normal
            wrong = (points @ terms["coef_"] + terms["intercept_"] >= 0) != (margins >= 0)
            wrong &= np.abs(margins) > MISS + 4 * factor.rounding
            require(not wrong.any(), f"{terms} predicts otherwise at {points[wrong][:1]}")


@laws.add(examples=3, when=_has_planes)
def can_be_saved(subject: Subject, example: Example) -> None:
    """`portable` gives a manifold with the same directions, whose options JSON can hold."""
    manifold = subject.manifold
    portable = manifold.portable()
    json.dumps(describe(portable))
    points = _read_only(example.draw("points", strategies.points(manifold)))
    gap = np.abs(portable.to_sphere(points) - manifold.to_sphere(points)).max()
    require(gap <= 1e-12, f"the portable manifold's directions differ by {gap:.3g}")


@laws.add(examples=5, when=_has_planes)
def bound_is_informative(subject: Subject, example: Example) -> None:
    """`bound` is a number at every radius, and below 1 at radius 0. Unless it can be asked
    anywhere, a manifold must write its own."""
    for factor in _factors(subject, lambda _: True):
        bounds.is_informative(_own_measure(factor), example)


@laws.add(examples=2, when=_has_planes)
def bound_holds_on_worst_pairs(subject: Subject, example: Example) -> None:
    """`bound` is never below the disagreement, on `sample`, of two normals a radius apart."""
    for factor in _factors(subject, lambda _: True):
        bounds.holds_on_worst_pairs(_own_measure(factor), example)


@laws.add(examples=5, when=_has_planes)
def bound_holds_in_runs(subject: Subject, example: Example) -> None:
    """A run with true answers is not refuted, and its radius, bound and certain rows are true."""
    bounds.holds_in_runs(_own_measure(subject.manifold), None, example)


@laws.add(examples=3, when=_some(_should_converge))
def learning_makes_progress(subject: Subject, example: Example) -> None:
    """Without steps, 25 true answers per coordinate prove all but 1 in 10,000 of the points. If
    not, `offer` or `from_sphere` misses the boundary."""
    for factor in _factors(subject, _should_converge):
        rng = example.rng()
        truth = Classifier(factor, [draw_target(factor, rng)])
        settings = {"version_space": bounds.prover_for(factor), "audit": 0, "seed": 0}
        result = learn(factor, Truth(truth), max_labels=25 * factor.normal_size, **settings)
        example.show(truth=truth.normals, labels=result.n_labels, status=str(result.status))
        undecided = float(np.mean(~result.certain(factor.sample(SAMPLE, rng))))
        require(undecided <= 1e-4, f"{undecided:.2g} of the points are undecided")


@laws.add(examples=10)
def serves_models(subject: Subject, example: Example) -> None:
    """`model_coordinates` gives a row for each point. Unless the manifold is finite,
    `points_between` gives points that belong and can be asked."""
    manifold, rng = subject.manifold, example.rng()
    starts, ends = (_read_only(manifold.sample(8, rng)) for _ in range(2))
    shape = manifold.model_coordinates(starts).shape
    require(len(shape) == 2 and shape[0] == len(starts), f"the coordinates' shape is {shape}")
    if manifold.reach is not Reach.FINITE:
        points = manifold.points_between(starts, ends, rng.random(len(starts)))
        require_rows(points, len(starts), manifold.point_size, "points_between")
        require_inside(manifold, points, "points_between")
        require(all(map(manifold.can_ask, points)), "a point between cannot be asked")


@laws.add(examples=1, when=lambda subject: subject.manifold.listed_points() is not None)
def listed_points_agree_with_samples(subject: Subject, example: Example) -> None:
    """Every sample is among `listed_points`, and their weights are those of `sample`."""
    points, weights = subject.component.listed_points()
    sampling.follows_the_list(_own_measure(subject.manifold), points, weights, example)


laws += common_laws(behaviour)
