"""Regions in which each parameter only helps or only hurts."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import unknown
from alframe_version_spaces.shapes.claim import Claim
from alframe_version_spaces.shapes.scale import Scale, has_order
from alframe_version_spaces.shapes.shape import UNDECIDED, Shape, Test

ALFRAME_API = 1

ANSWERS_AT_ONCE = 64
JOINS = BEAM = 4


@attrs.frozen(eq=False, slots=False)
class Staircase(Shape):
    """A yes proves every point that is at least as good, and a no every one at least as bad."""

    signs: Array
    """1 for each ordered parameter that helps, and -1 for each that hurts."""

    def options(self) -> dict[str, Any]:
        names = np.array(self.scale.names, dtype=object)
        return {"helps": list(names[self.signs > 0]), "hurts": list(names[self.signs < 0])}

    @property
    def premise(self) -> str:
        options = self.options()
        pairs = (options["helps"], "yes into a no"), (options["hurts"], "no into a yes")
        claims = [
            f"raising {_either(names)} never turns a {turn}" for names, turn in pairs if names
        ]
        return ", and ".join(claims)

    def implies(self, these: Array, those: Array) -> Array:
        scale = self.scale
        needed = (scale.positions(these) * self.signs + scale.slack).T
        reached = np.ascontiguousarray((scale.positions(those) * self.signs).T)
        implied = np.ones((len(these), len(those)), dtype=bool)
        for column, values in enumerate(np.ascontiguousarray(those.T)):
            if column in scale.held:
                implied &= these[:, column, None] == values
                continue
            place = scale.ordered.index(column)
            better = needed[place, :, None] <= reached[place]
            implied &= better if scale.tolerance else better | (these[:, column, None] == values)
        return implied

    @functools.cached_property
    def _steps(self) -> list[Array]:
        """For no and for yes, the rows of the answers that no other one proves."""
        steps = []
        for label in (False, True):
            rows = np.flatnonzero(self.labels == label)
            merit = self.positions[rows] @ self.signs
            rows, kept = rows[np.argsort(merit if label else -merit, kind="stable")], rows[:0]
            for block in np.split(rows, range(256, len(rows), 256)):
                new = block[~self._proves(kept, label, self.points[block])]
                earlier = np.triu(self.settles(self.points[new], label, self.points[new]), 1)
                kept = np.append(kept, new[~earlier.any(axis=0)])
            steps.append(kept)
        return steps

    def _proves(self, answers: Array, label: bool, points: Array) -> Array:
        """A mask of the points that any of these answers proves."""
        left = np.arange(len(points))
        step = max(ANSWERS_AT_ONCE, 2**18 // max(len(points), 1))
        for start in range(0, len(answers), step):
            asked = self.points[answers[start : start + step]]
            left = left[~self.settles(asked, label, points[left]).any(axis=0)]
        return np.isin(np.arange(len(points)), left, invert=True)

    def _sides(self, worst: Array, best: Array) -> Array:
        verdicts = np.where(self._proves(self._steps[1], True, worst), 1, UNDECIDED)
        rows = np.flatnonzero(verdicts == UNDECIDED)
        verdicts[rows[self._proves(self._steps[0], False, best[rows])]] = 0
        return verdicts

    def _verdicts(self, points: Array) -> Array:
        return self._sides(points, points)

    def _box_verdicts(self, lows: Array, highs: Array) -> Array:
        hurts = np.isin(np.arange(lows.shape[1]), np.array(self.scale.ordered)[self.signs < 0])
        worst, best = np.where(hurts, highs, lows), np.where(hurts, lows, highs)
        return self._sides(worst, best)

    def rays(self, points: Array, label: bool, is_safe: Test, rng: np.random.Generator) -> Array:
        """Toward the safe corners that the first point shares with most others: a beam search."""
        positions, away = self.scale.positions(points), self.signs * (-1 if label else 1)
        start = positions[0]
        lags = np.maximum((positions - start) * away, 0) + 1.01 * self.scale.slack
        lags = np.vstack([lags[:1], lags[is_safe(start + away * lags)]])
        best = lags[:1]
        for _ in range(JOINS if len(lags) > 2 else 0):
            joins = np.unique(np.maximum(best[:, None], lags).reshape(-1, len(away)), axis=0)
            counts = (joins[:, None] >= lags).all(axis=2).sum(axis=1)
            best = joins[np.argsort(-counts * is_safe(start + away * joins), kind="stable")[:BEAM]]
        steps = np.tile(best, (4, 1))
        steps += 0.3 * rng.random(steps.shape) * rng.random((len(steps), 1)) ** 3
        return np.asarray(start + 2 * away * steps / steps.max(axis=1, keepdims=True))

    def weak_spots(self, count: int, rng: np.random.Generator) -> Array:
        """From an answer near the boundary, along one parameter, where no other can make up."""
        scale, steps = self.scale, np.concatenate(self._steps)
        if not len(steps):
            return self.points[:0]
        rows = rng.choice(steps, count)
        safer = self.signs * np.where(self.labels[rows], 1, -1)[:, None]
        starts = self.positions[rows] + safer * 1.01 * scale.slack * bool(scale.tolerance)
        along = np.eye(len(self.signs))[rng.integers(len(self.signs), size=count)]
        shares = along * np.minimum(1.5 * rng.random((count, 1)), 1)
        return scale.moved(self.points[rows], starts + shares * (safer - starts))

    def conflict(self) -> Sequence[int]:
        """A yes, and a no that is at least as good and differs mostly in one parameter."""
        noes, yeses = self._steps
        noes = noes[self._proves(yeses, True, self.points[noes])][:256]
        if not len(noes):
            return ()
        yeses = np.flatnonzero(self.labels)
        first, second = np.nonzero(self.implies(self.points[yeses], self.points[noes]))
        moves = np.abs(self.positions[yeses[first]] - self.positions[noes[second]])
        best = np.argmin(moves.sum(axis=1) - moves.max(axis=1, initial=0))
        return int(yeses[first[best]]), int(noes[second[best]])

    def fault(self, rows: Sequence[int], scores: Callable[[Array], Array]) -> str:
        (yes, no), columns = self.points[list(rows)], np.array(self.scale.ordered)
        (places,) = np.nonzero(yes[columns] != no[columns])
        alone = np.eye(len(yes), dtype=bool)[columns[places]]
        # What each parameter alone does to the model's score, at either end.
        harms = scores(np.where(alone, yes, no)) - scores(np.where(alone, no, yes))
        place = places[harms.argmax()]
        name, verb = self.scale.names[place], "help" if self.signs[place] > 0 else "hurt"
        if len(places) == 1:
            return f"{name!r} does not always {verb}: a yes and a no differ in nothing else."
        return (
            "a no is at least as good as a yes in every parameter. Most likely "
            f"{name!r} does not always {verb}."
        )


def _either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _names(given: Any) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given
    if isinstance(names, Iterable) and not isinstance(names, Mapping):
        names = sorted(names, key=str) if isinstance(names, set | frozenset) else list(names)
        if all(isinstance(name, str) for name in names):
            return tuple(dict.fromkeys(map(str, names)))
    raise alframe.ArgumentError(
        f"helps and hurts must be lists of parameters' names, not {given!r}"
    )


@attrs.frozen
class Monotone(Claim):
    """Proves labels where raising each parameter only helps toward yes, or only hurts.

    A point is proven yes if it is at least as good as a yes in every parameter, and no if it is at
    least as bad as a no. Where nothing is proven, the model of ``"smooth"`` predicts. It works on
    ``"ranges"`` and their products, and takes any labelled point and measurements. Each further
    parameter leaves less proven.

    Parameters
    ----------
    helps, hurts : list of str
        The parameters' names. Every continuous parameter must be in one of the two. One with steps
        or values may be left out, and one with choices must be. Nothing is then proven across it.

    Notes
    -----
    These notes hold for ``"convex"`` too. A proof leaves room for float64 rounding, and says
    nothing outside the limits and constraints. The classifier never contradicts it. The density
    must be able to draw points.

    **There are two kinds of bound,** and `error` ends the run on whichever is reached first. Both
    rest on the shape.

    - The undecided mass always holds, so `confidence` is None. It is counted on the rows of
      ``"empirical"`` or on a grid of at most 2²⁰ points, where ``error=0`` proves every point. An
      `error` below 1e-5 needs one of those. With continuous parameters it comes from boxes that
      cover what is undecided. That needs ``"uniform"``, at most 4 such parameters, at most 256
      combinations of the others, and no constraint that cuts the box. Otherwise it counts as 1.
    - A check on random points holds with `confidence`. A proven point costs no question, and one
      question often proves several.

    Under `noise` each question is settled by a vote, and both bounds hold with `confidence`.

    **The shape is tested** at proven points: early on where the model doubts the proof, and in the
    audit. One disagreement ends the run as ``refuted``. `Result.conflict` then holds the few
    answers that break the shape, and `Result.reason` names the parameter at fault where it can.

    **A tolerance** of 0.01 lets an answer be wrong wherever moving each parameter by up to 1% of
    its range, in its own scale, reaches the boundary. It must be below 0.5. A proof keeps twice the
    tolerance away from the answers that it rests on, so a tested point does not prove itself.
    Points that near the boundary, and many that near a limit, stay undecided, and ``error=0`` ends
    as ``precision``. The check measures the error against the oracle's answers, right or wrong. The
    tolerance applies to steps and values too, so a proof must cross a whole step. If a parameter
    has only a few, leave it out of `helps` and `hurts`, or for ``"convex"`` make them choices.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> shape = alframe.version_space("monotone", helps=["a"])
    >>> result = alframe.learn(space, lambda x: x[0] > 0.3, version_space=shape, error=0.01, seed=0)
    >>> result.verdicts([[0.2], [0.4]]).tolist()
    ['no', 'yes']
    """

    helps: tuple[str, ...] = attrs.field(default=(), converter=_names)
    hurts: tuple[str, ...] = attrs.field(default=(), converter=_names)

    def __attrs_post_init__(self) -> None:
        if both := [name for name in self.helps if name in self.hurts]:
            raise alframe.ArgumentError(f"{both[0]!r} is in both helps and hurts")

    def _misfit(self, manifold: alframe.Manifold) -> str | None:
        axes = dict(zip(alframe.names_of(manifold), manifold.box_axes or (), strict=True))
        claimed = self.helps + self.hurts
        # A fixed parameter has a value but no axis, and any claim about it is true.
        known = {*axes, *manifold.values(manifold.sample(1, np.random.default_rng(0))[0])}
        for name in claimed:
            if name not in known:
                return str(unknown("parameter", name, known))
            if name in axes and axes[name].choices:
                return f"the choices of {name!r} have no order, so it can neither help nor hurt"
        if loose := [name for name, axis in axes.items() if not (axis.count or name in claimed)]:
            return (
                f"nothing could be proven across {', '.join(map(repr, loose))}. Name each "
                "continuous parameter in helps or hurts, or give it a step or values"
            )
        if not any(name in claimed and has_order(axis) for name, axis in axes.items()):
            return "it needs the name of a parameter that varies in helps or hurts"
        return None

    def blank(self, manifold: alframe.Manifold, tolerance: float) -> Staircase:
        names, axes = alframe.names_of(manifold), manifold.box_axes or ()
        claimed = self.helps + self.hurts
        ordered = tuple(i for i, axis in enumerate(axes) if names[i] in claimed and has_order(axis))
        signs = np.array([1.0 if names[column] in self.helps else -1.0 for column in ordered])
        nothing = np.zeros((0, len(axes))), np.zeros(0, dtype=bool)
        return Staircase(Scale(manifold, ordered, tolerance), *nothing, signs)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"monotone": Monotone}
