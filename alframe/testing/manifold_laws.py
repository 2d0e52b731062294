"""The laws of a manifold. Those about one sphere apply to each factor of a product."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from alframe.classifier import Classifier
from alframe.files.description import describe
from alframe.geometry import Array, length, random_directions, unit
from alframe.interfaces import Ball, Certificate, Directions, Reach, require_directions
from alframe.loop.driver import learn
from alframe.planes.normals import Normals
from alframe.simulation.trials import draw_target, plane_prover
from alframe.testing import bounds, measure_laws, strategies
from alframe.testing.common_laws import common_laws
from alframe.testing.factors import (
    anywhere,
    factors_with,
    has_planes,
    is_continuous,
    own_measure,
    region,
    some,
)
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.sampling import require_inside, require_rows
from alframe.testing.truth import Truth

MISS = 1e-7  # between a wanted direction and the realised one, beyond the stated rounding
SAMPLE = 100_000
LARGEST_RUN = 8  # coordinates, with which a run is taken to its end

laws = Laws(measure_laws.laws)


def behaviour(subject: Subject, seed: int) -> list[Array]:
    manifold, rng = subject.component, np.random.default_rng(seed)
    points = manifold.sample(20, rng)
    if not has_planes(subject):
        return [points]
    seen = [points, manifold.to_sphere(np.asarray(points, dtype=float))]
    for factor in manifold.factors:
        normal = random_directions(1, factor.normal_size, rng)[0]
        seen += [factor.offer(normal, np.eye(len(normal)), rng, set())]
        seen += [np.array(factor.bound(Certificate(factor, (Ball(normal, 0.1),))))]
    return seen


def _should_converge(factor: Directions) -> bool:
    return factor.normal_size <= LARGEST_RUN and is_continuous(factor)


def _read_only(array: Array | list[Array]) -> Array:
    array = np.array(array, dtype=float)
    array.flags.writeable = False
    return array


def _dense(rows: Any) -> Array:
    return np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows)


def _same_direction(factor: Directions, found: Array, wanted: Array) -> bool:
    """On half a sphere, opposite directions are one."""
    signs = (1,) if factor.whole_sphere else (1, -1)
    return min(length(found - sign * wanted) for sign in signs) <= MISS + 4 * factor.rounding


def _realise(factor: Directions, direction: Array, example: Example) -> Array:
    point = factor.from_sphere(_read_only(direction[None]))
    example.show(point=point)
    require_rows(point, 1, factor.point_size, "from_sphere")
    require_inside(factor, point, "from_sphere")
    return np.asarray(factor.to_sphere(_read_only(point))[0])


@laws.add(examples=15, when=has_planes)
def directions_are_unit(subject: Subject, example: Example) -> None:
    """`to_sphere` gives a unit vector of `normal_size` numbers a row, and changes no argument."""
    for factor in factors_with(subject, lambda _: True):
        points = _read_only(example.draw("points", strategies.points(factor)))
        directions = factor.to_sphere(points)
        require_rows(directions, len(points), factor.normal_size, "to_sphere")
        worst = max(map(length, directions), key=lambda size: abs(size - 1))
        require(abs(worst - 1) <= 1e-12, f"a direction has the length {worst!r}")


@laws.add(examples=15, when=has_planes)
def batches_agree_with_single_rows(subject: Subject, example: Example) -> None:
    """A row maps the same alone and in a batch, and a batch may be empty."""
    manifold = subject.planar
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


@laws.add(examples=100, when=some(anywhere))
def realises_every_direction(subject: Subject, example: Example) -> None:
    """`from_sphere` gives a point whose direction is the wanted one or its opposite, so that
    the point's label is the direction's. With `whole_sphere` it is never the opposite."""
    for factor in factors_with(subject, anywhere):
        wanted = example.draw("direction", strategies.unit_vectors(factor.normal_size))
        found = _realise(factor, wanted, example)
        require(_same_direction(factor, found, wanted), f"the point's direction is {found}")


@laws.add(examples=20, when=some(anywhere))
def samples_along_directions(subject: Subject, example: Example) -> None:
    """`sample_along` gives a point with the direction that `from_sphere` would give."""
    for factor in factors_with(subject, anywhere):
        wanted = _read_only(
            [example.draw("direction", strategies.unit_vectors(factor.normal_size))]
        )
        point = factor.sample_along(wanted, example.rng())
        require_rows(point, 1, factor.point_size, "sample_along")
        found, expected = (factor.to_sphere(x)[0] for x in (point, factor.from_sphere(wanted)))
        require(
            _same_direction(factor, found, expected), f"its direction is {found}, not {expected}"
        )


@laws.add(examples=40, when=some(region))
def realises_its_region(subject: Subject, example: Example) -> None:
    """For a direction between those of its points, `from_sphere` gives a point that belongs.
    Asking for that point's own direction gives it again."""
    for factor in factors_with(subject, region):
        ends = factor.to_sphere(example.draw("between", strategies.points(factor, 3)))
        found = _realise(factor, unit(ends.sum(axis=0)), example)
        again = _realise(factor, found, example)
        miss = length(found - again)
        require(miss <= MISS + 4 * factor.rounding, f"{found} came back as {again}")


@laws.add(examples=15, when=has_planes)
def offers_can_be_asked(subject: Subject, example: Example) -> None:
    """`offer` gives points that belong. Those of a finite manifold have an `index` not taken."""
    for factor in factors_with(subject, lambda _: True):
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


@laws.add(examples=20, when=has_planes)
def describes_its_classifiers(subject: Subject, example: Example) -> None:
    """`rule` is text, `values` has a value per number, and `coef_` and `intercept_`, if they are
    all of its `coefficients`, predict what the normal does."""
    for factor in factors_with(subject, lambda _: True):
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


@laws.add(examples=3, when=has_planes)
def can_be_saved(subject: Subject, example: Example) -> None:
    """`portable` gives a manifold with the same directions, whose options JSON can hold."""
    manifold = subject.planar
    saved = require_directions(manifold.portable())
    json.dumps(describe(saved))
    points = _read_only(example.draw("points", strategies.points(manifold)))
    gap = np.abs(saved.to_sphere(points) - manifold.to_sphere(points)).max()
    require(gap <= 1e-12, f"the portable manifold's directions differ by {gap:.3g}")


@laws.add(examples=5, when=has_planes)
def bound_is_informative(subject: Subject, example: Example) -> None:
    """`bound` is a number at every radius, and below 1 at radius 0. Unless it can be asked
    anywhere, a manifold must write its own."""
    for factor in factors_with(subject, lambda _: True):
        bounds.is_informative(own_measure(factor), example)


@laws.add(examples=2, when=has_planes)
def bound_holds_on_worst_pairs(subject: Subject, example: Example) -> None:
    """`bound` is never below the disagreement, on `sample`, of two normals a radius apart."""
    for factor in factors_with(subject, lambda _: True):
        bounds.holds_on_worst_pairs(own_measure(factor), example)


@laws.add(examples=5, when=has_planes)
def bound_holds_in_runs(subject: Subject, example: Example) -> None:
    """A run with true answers is not refuted, and its radius, bound and certain rows are true."""
    bounds.holds_in_runs(own_measure(subject.planar), None, example)


@laws.add(examples=3, when=some(_should_converge))
def learning_makes_progress(subject: Subject, example: Example) -> None:
    """Without steps, 25 true answers per coordinate prove all but 1 in 10,000 of the points. If
    not, `offer` or `from_sphere` misses the boundary."""
    for factor in factors_with(subject, _should_converge):
        rng = example.rng()
        truth = Classifier(factor, Normals.of(factor, [draw_target(factor, rng)]))
        prover, labels = plane_prover(factor), 25 * factor.normal_size
        result = learn(
            factor, Truth(truth), version_space=prover, max_labels=labels, audit=0, seed=0
        )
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


@laws.add(examples=5)
def coordinates_ignore_the_batch(subject: Subject, example: Example) -> None:
    """A row has the same `model_coordinates` alone as among others. A model is fitted to one batch,
    and predicts another."""
    manifold = subject.manifold
    points = _read_only(manifold.sample(12, example.rng()))
    together = _dense(manifold.model_coordinates(points))
    for rows in (np.s_[:1], np.s_[5:9]):
        apart = _dense(manifold.model_coordinates(points[rows]))
        is_same = np.allclose(apart, together[rows], 1e-5, 1e-6)
        require(is_same, f"{apart[0]} became {together[rows][0]} among other rows")


laws += common_laws(behaviour)
