"""The laws of a version space for planes, tried on spheres of several dimensions."""

from __future__ import annotations

import copy
import math
import pickle
from collections.abc import Callable, Iterator, Sequence
from unittest import SkipTest

import attrs
import numpy as np
from hypothesis import strategies as st

from alframe import registry
from alframe.classifier import Classifier
from alframe.geometry import EPS, Array, angle, length, random_directions, random_frame, unit
from alframe.interfaces import Cell, Manifold
from alframe.loop.driver import learn
from alframe.loop.learner import Learner
from alframe.planes.hypotheses import certificate_of
from alframe.planes.normals import Normals
from alframe.testing.common_laws import common_laws
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.strategies import seeds, unit_vectors
from alframe.testing.truth import Truth

RAYS = 128
ROUNDING = 8 * EPS  # of the kit's own angles and inner products
LABELS_TO_CONVERGE = 100  # per coordinate

laws = Laws()


@attrs.define
class Trial:
    """A run on a sphere whose true normal is known, and the cuts that it has made."""

    sphere: Manifold
    truth: Array
    learner: Learner
    tolerance: float
    inward: list[Array] = attrs.field(factory=list)
    """Each answered direction, turned to the side that its answer gave."""

    @classmethod
    def draw(
        cls, subject: Subject, example: Example, labels_per_size: int, tolerance: float = 0.0
    ) -> Trial:
        size = example.draw("size", st.sampled_from([2, 3, 4, 6]))
        sphere, seed = _sphere(size), example.draw("seed", seeds())
        truth = example.draw("truth", unit_vectors(size))
        learner = Learner(
            sphere,
            version_space=subject.component,
            seed=seed,
            max_labels=labels_per_size * size,
            tolerance=tolerance or None,
            audit=0,
        )
        if not learner.done and example.draw("on the first cut", st.booleans()):
            first = learner.ask().point
            across = truth - (truth @ first) * first
            truth = unit(across) if length(across) > 1e-3 else truth
            example.show(truth=truth)
        return cls(sphere, truth, learner, tolerance)

    @property
    def cell(self) -> Cell:
        cell: Cell = certificate_of(self.learner.hypotheses).cells[0]
        return cell

    @property
    def oracle(self) -> Truth:
        return Truth(
            Classifier(self.sphere, Normals.of(self.sphere, [self.truth])),
            0.999 * math.sin(self.tolerance),
        )

    def steps(self, example: Example) -> Iterator[Cell]:
        """The cell after each answer."""
        oracle = self.oracle
        while not self.learner.done:
            query = self.learner.ask()
            self.learner.tell(query, label := oracle.answer(query))
            self.inward.append(unit(query.point) * (1 if label else -1))
            example.show(labels=len(self.inward))
            yield self.cell

    def some_steps(self, example: Example) -> Iterator[Cell]:
        offset = example.draw("offset", st.integers(0, 2))
        return (cell for step, cell in enumerate(self.steps(example)) if step % 3 == offset)

    def rivals(self, rng: np.random.Generator) -> Array:
        """Normals that fit every answer as well as the truth does, near the edge of those that do.

        Any of them could have been the truth of this very run.
        """
        inward, slack = np.array(self.inward), math.sin(self.tolerance)
        found, start = [self.truth[None]], self.truth
        for _ in range(3):
            rays = random_directions(RAYS, len(start), rng)
            rays = unit(rays - np.outer(rays @ start, start))
            room = np.maximum(inward @ start + slack, 1e-300)
            reach = 0.999 / np.maximum((-(rays @ inward.T) / room).max(axis=1), 1e-3)
            ends = unit(start + reach[:, None] * rays)
            found.append(ends[(ends @ inward.T >= -slack).all(axis=1)])
            rivals = np.vstack(found)
            farthest = rivals[np.linalg.norm(rivals - self.cell.center, axis=1).argmax()]
            start = unit(0.8 * farthest + 0.2 * rivals.mean(axis=0))
        return rivals


@attrs.frozen
class _Request:
    count: int
    rng: np.random.Generator
    offer: Callable[[Array, Array], Array]
    pending: Sequence[Array] = ()
    skipped: Sequence[Array] = ()


def behaviour(subject: Subject, seed: int) -> list[Array]:
    sphere = subject.planar
    normals = random_directions(1, sphere.normal_size, np.random.default_rng(seed))
    oracle = Truth(Classifier(sphere, Normals.of(sphere, normals)))
    result = learn(sphere, oracle, version_space=subject.component, seed=seed, max_labels=25)
    return [result.history.points, result.history.bounds, result.classifier.normals[0]]


def _sphere(size: int) -> Manifold:
    return registry.manifold("sphere", dim=size - 1)


def _guaranteed(subject: Subject) -> bool:
    return bool(subject.component.guaranteed)


def _takes_any_point(subject: Subject) -> bool:
    return bool(subject.component.takes_any_point)


def _require_within(cell: Cell, normal: Array, whose: str) -> None:
    require(not cell.conflict, f"it reports the conflict {cell.conflict}, but the answers fit")
    off, radius = angle(cell.center, normal), cell.radius
    require(off <= radius + ROUNDING, f"{whose} is {off:.4g} from the center; radius {radius:.4g}")


def _require_rivals_within(trial: Trial, example: Example) -> None:
    rng = example.rng()
    for cell in trial.some_steps(example):
        rivals = trial.rivals(rng)
        rival = rivals[np.linalg.norm(rivals - cell.center, axis=1).argmax()]
        example.show(rival=rival)
        _require_within(cell, rival, "a normal that fits every answer")
        apart = angle(rival, rivals[np.linalg.norm(rivals - rival, axis=1).argmax()])
        require(
            apart <= cell.diameter + ROUNDING,
            f"two normals that fit are {apart:.4g} apart; diameter {cell.diameter:.4g}",
        )


@laws.add(examples=8)
def cells_are_well_formed(subject: Subject, example: Example) -> None:
    """Before and after any cut, the center and the proposals are unit vectors, and the radius is
    an angle from 0 to π."""
    trial, rng = Trial.draw(subject, example, 5), example.rng()
    size = len(trial.truth)

    def inspect(cell: Cell) -> None:
        request = _Request(2, rng, lambda *_: random_directions(8, size, rng))
        for vector in (cell.center, *copy.deepcopy(cell).propose(request)):
            is_unit = np.shape(vector) == (size,) and abs(length(vector) - 1) < 1e-12
            require(is_unit, f"{vector} is not a unit vector of {size} numbers")
        require(0 <= cell.radius <= math.pi, f"the radius is {cell.radius}")

    inspect(trial.cell)
    for cell in trial.steps(example):
        inspect(cell)


@laws.add(examples=12, when=_guaranteed)
def never_loses_the_truth(subject: Subject, example: Example) -> None:
    """After every true answer, down to rounding, the true normal is within the radius."""
    trial = Trial.draw(subject, example, example.draw("depth", st.sampled_from([15, 70])))
    _require_within(trial.cell, trial.truth, "the truth")
    for step, cell in enumerate(trial.steps(example)):
        if step < 30 or step % 10 == 0:
            _require_within(cell, trial.truth, "the truth")
    _require_within(trial.cell, trial.truth, "the truth")


@laws.add(examples=12, when=_guaranteed)
def radius_covers_all_that_fit(subject: Subject, example: Example) -> None:
    """Every normal that fits the answers is within the radius, and any two within the diameter."""
    _require_rivals_within(Trial.draw(subject, example, 10), example)


@laws.add(examples=12, when=_guaranteed)
def honours_slack(subject: Subject, example: Example) -> None:
    """The radius holds when answers within `slack` of the boundary are wrong."""
    tolerance = example.draw("tolerance", st.sampled_from([1e-2, 1e-3, 0.1]))
    _require_rivals_within(Trial.draw(subject, example, 14, tolerance), example)


@laws.add(examples=10, when=_guaranteed)
def decides_nothing_wrongly(subject: Subject, example: Example) -> None:
    """Every normal that fits puts a decided direction on the center's side, by the margin."""
    tolerance = example.draw("tolerance", st.sampled_from([0.0, 1e-3]))
    margin = example.draw("margin", st.sampled_from([0.0, 0.05]))
    trial, rng = Trial.draw(subject, example, 8, tolerance), example.rng()
    for cell in trial.some_steps(example):
        rivals, center = trial.rivals(rng), cell.center
        farthest = np.argsort(rivals @ center)[:8]
        chosen = np.vstack([rivals[farthest], rivals[rng.choice(len(rivals), 8)]])
        # Directions that one rival nearly decides, as far as can be from the center's boundary.
        toward = center + 1e-9 * random_directions(len(chosen), len(center), rng)
        toward[8:] = unit(toward[8:] + random_directions(8, len(center), rng))
        edges = unit(toward - (toward * chosen).sum(axis=1, keepdims=True) * chosen)
        directions = unit(edges + (0.9 * margin - 1e-9) * chosen)
        decided = cell.decide(directions, margin)
        require(decided.shape == (len(directions),), "decide must give one bool a row")
        least = (directions @ rivals.T * np.sign(directions @ center)[:, None]).min(axis=1)
        if (wrong := decided & (least < margin - ROUNDING)).any():
            example.show(direction=directions[wrong][0])
        require(not wrong.any(), "a normal that fits every answer leaves the direction undecided")


@laws.add(examples=6)
def converges(subject: Subject, example: Example) -> None:
    """Within 100 true answers per coordinate the radius is below 0.001, or, without a guarantee,
    the center comes within 0.05 of the truth."""
    trial, guaranteed = Trial.draw(subject, example, LABELS_TO_CONVERGE), _guaranteed(subject)

    def gap(cell: Cell) -> float:
        return cell.radius if guaranteed else angle(cell.center, trial.truth)

    reached = any(gap(cell) < (1e-3 if guaranteed else 0.05) for cell in trial.steps(example))
    require(reached, f"it got no closer than {gap(trial.cell):.3g}")


@laws.add(examples=12, when=_guaranteed)
def takes_answers_in_any_order(subject: Subject, example: Example) -> None:
    """The radius holds when several questions are open, answered out of order or skipped. Unless
    some are skipped, the run does not stall."""
    trial, rng = Trial.draw(subject, example, 10), example.rng()
    batch = example.draw("batch", st.integers(2, 5))
    skips = example.draw("share skipped", st.sampled_from([0.0, 0.2]))
    oracle = trial.oracle
    while queries := trial.learner.ask_batch(batch):
        query = queries[rng.integers(len(queries))]
        if rng.random() < skips:
            trial.learner.skip(query)
        else:
            trial.learner.tell(query, oracle.answer(query))
        _require_within(trial.cell, trial.truth, "the truth")
    labels, radius = trial.learner.n_labels, trial.cell.radius
    stalled = labels < 10 * len(trial.truth) and radius > 1e-3
    require(skips or not stalled, f"it stopped after {labels} labels, at the radius {radius:.3g}")


@laws.add(examples=8)
def is_rebuilt_by_its_cuts(subject: Subject, example: Example) -> None:
    """A new cell that is given the same cuts, with no call of `propose`, goes on in the same way.
    Journals and `undo` rely on it."""
    size, seed = example.draw("size", st.integers(2, 4)), example.draw("seed", seeds())
    replayed_at = example.draw("replayed after", st.integers(1, 6 * size))
    sphere = _sphere(size)
    oracle = Truth(
        Classifier(sphere, Normals.of(sphere, [example.draw("truth", unit_vectors(size))]))
    )
    unbroken, replayed = (
        Learner(sphere, version_space=subject.component, seed=seed, max_labels=8 * size, audit=0)
        for _ in range(2)
    )
    while not (unbroken.done or replayed.done):
        query, twin = unbroken.ask(), replayed.ask()
        gap = length(query.point - twin.point)
        require(gap < 1e-9, f"question {query.id} is {query.point}, but {twin.point} in a replay")
        unbroken.tell(query, label := oracle.answer(query))
        replayed.tell(twin, label)
        if unbroken.n_labels == replayed_at:
            replayed.undo()
            replayed.tell(twin, label)
    require(unbroken.done == replayed.done, "one of the run and its replay ended early")
    gap = angle(
        certificate_of(unbroken.hypotheses).normals[0],
        certificate_of(replayed.hypotheses).normals[0],
    )
    require(gap < 1e-9, f"the replay's center is {gap:.3g} from the run's")


@laws.add(examples=4)
def cells_can_be_copied(subject: Subject, example: Example) -> None:
    """A copied or pickled cell has the same center and radius, and later cuts leave it alone."""
    trial = Trial.draw(subject, example, 6)
    copies = []
    for cell in trial.some_steps(example):
        for twin in (copy.deepcopy(cell), pickle.loads(pickle.dumps(cell))):
            copies.append((twin, cell.center.copy(), cell.radius))
    for twin, center, radius in copies:
        same = angle(twin.center, center) < 1e-9 and math.isclose(twin.radius, radius, rel_tol=1e-3)
        require(same, f"a copy has the radius {twin.radius:.4g}, or center, of another cell")


@laws.add(examples=8, when=_takes_any_point)
def learns_from_any_point(subject: Subject, example: Example) -> None:
    """With `takes_any_point`, cuts that it did not propose narrow it, and keep the truth."""
    size, rng = example.draw("size", st.integers(2, 4)), example.rng()
    truth = example.draw("truth", unit_vectors(size))
    cell = subject.component.start(random_frame(size, rng))
    directions = random_directions(50 * size, size, rng)
    for count, direction in enumerate([*directions, *directions[:3], *-directions[:3]]):
        cell.cut(direction, bool(direction @ truth >= 0), 20 * EPS)
        if _guaranteed(subject) and count % 20 == 0:
            _require_within(cell, truth, "the truth")
    if _guaranteed(subject):
        _require_within(cell, truth, "the truth")
    gap = cell.radius if _guaranteed(subject) else angle(cell.center, truth)
    require(gap < 1, f"after {len(directions)} random cuts it is no closer than {gap:.3g}")


@laws.add(examples=8, when=_takes_any_point)
def proposes_what_is_offered(subject: Subject, example: Example) -> None:
    """With `takes_any_point`, proposals are rows of `request.offer`, unchanged; none if none."""
    size, rng = example.draw("size", st.integers(2, 4)), example.rng()
    truth = example.draw("truth", unit_vectors(size))
    cell = subject.component.start(random_frame(size, rng))
    for count in (12, 12, 1, 0, 12, 12, 0):
        rows = random_directions(count, size, rng)
        proposed = cell.propose(_Request(2, rng, lambda *_, rows=rows: rows.copy()))
        for direction in proposed:
            require((rows == direction).all(axis=1).any(), f"{direction} was not offered")
        for direction in proposed[:1]:
            cell.cut(direction, bool(direction @ truth >= 0), 20 * EPS)


@laws.add(examples=10, when=lambda subject: _guaranteed(subject) and _takes_any_point(subject))
def conflicts_are_real(subject: Subject, example: Example) -> None:
    """No normal satisfies all the cuts that `conflict` names."""
    from scipy.optimize import linprog

    size, rng = example.draw("size", st.integers(2, 4)), example.rng()
    cell = subject.component.start(random_frame(size, rng))
    directions = random_directions(30 * size, size, rng)
    labels = rng.random(len(directions)) < 0.5
    for direction, label in zip(directions, labels.tolist(), strict=True):
        cell.cut(direction, label, 20 * EPS)
        if cell.conflict:
            named = (directions * np.where(labels, 1, -1)[:, None])[list(cell.conflict)]
            fit = linprog(np.zeros(size), -named, -np.ones(len(named)), bounds=(-1e6, 1e6))
            require(not fit.success, f"the normal {fit.x} satisfies the cuts {cell.conflict}")
            return
    raise SkipTest("it named no conflict among random labels")


laws += common_laws(behaviour)
