"""Regions with one side in which all that lies between two points belongs too."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.shapes.claim import Claim
from alframe_version_spaces.shapes.hull import Hull, Shadows
from alframe_version_spaces.shapes.hypotheses import Shaped
from alframe_version_spaces.shapes.scale import Scale, has_order
from alframe_version_spaces.shapes.shape import UNDECIDED, Shape, Test

ALFRAME_API = 1

MOST_PARAMETERS = 5  # with one more, a hull has several times the facets and proves little
RAYS = 64
FARTHEST = 8 / alframe.SCORE_SPAN  # as a position; no simulator expects a larger normal score
CHORDS = 8  # from each answer inside, to those just before it


@attrs.frozen(eq=False, slots=False)
class Sheet:
    """The answers at one combination of choices, where those inside span a hull."""

    inner: Array
    """Rows of the answers inside."""
    outer: Array
    hull: Hull
    outer_positions: Array

    @functools.cached_property
    def shadows(self) -> Shadows:
        """Of the answers outside that lie in no other's shadow."""
        every = self.hull.shadows(self.outer_positions)
        return every.at(~every.cover(self.outer_positions[:, None]))


@attrs.frozen(eq=False, slots=False)
class Body(Shape):
    """Inside is what lies between answers inside. Outside is what lies behind an answer outside,
    as seen from those."""

    side: str
    _hulls: dict[bytes, Hull | None] = attrs.field(factory=dict)
    """By the rows of their answers."""

    @property
    def inside(self) -> bool:
        return self.side == "yes"

    def options(self) -> dict[str, Any]:
        return {"side": self.side}

    @property
    def premise(self) -> str:
        each = " for each choice" * any(axis.choices for axis in self.scale.axes)
        scores = ", which for a distribution is its normal score and not its value"
        scores *= any(
            not self.scale.axes[k].count for k in alframe.random_columns(self.scale.manifold)
        )
        return f"the {self.side} side is convex{each}, in each parameter's own scale{scores}"

    @property
    def is_yes_convex(self) -> bool:
        return self.inside

    def given(self, points: Array, labels: Array, margins: Array | None = None) -> Self:
        return attrs.evolve(super().given(points, labels, margins), hulls=dict(self._hulls))

    @functools.cached_property
    def _sheets(self) -> list[Sheet]:
        scale, sheets, earlier = self.scale, [], dict(self._hulls)
        self._hulls.clear()
        _, groups = np.unique(self.points[:, scale.held], axis=0, return_inverse=True)
        is_inner, groups = self.labels == self.inside, groups.ravel()
        for group in np.unique(groups[is_inner]):
            inner, outer = (np.flatnonzero((groups == group) & m) for m in (is_inner, ~is_inner))
            if (key := inner.tobytes()) not in earlier:
                earlier[key] = Hull.around(self.positions[inner], scale)
            hull = self._hulls[key] = earlier[key]
            if hull:
                sheets.append(Sheet(inner, outer, hull, self.positions[outer]))
        return sheets

    def _by_sheet(self, points: Array) -> Iterator[tuple[Sheet, Array]]:
        for sheet in self._sheets:
            if len(rows := np.flatnonzero(self.scale.alike(points, self.points[sheet.inner[0]]))):
                yield sheet, rows

    def _sides(self, points: Array, sets: Array) -> Array:
        """The label proven for all between each set of positions, at its point's choices."""
        verdicts, (_, each, size) = np.full(len(sets), UNDECIDED), sets.shape
        for sheet, rows in self._by_sheet(points):
            held = sheet.hull.holds(sets[rows].reshape(-1, size)).reshape(-1, each).all(axis=1)
            verdicts[rows[held]], rows = self.inside, rows[~held]
            verdicts[rows[sheet.shadows.cover(sets[rows])]] = not self.inside
        return verdicts

    def _verdicts(self, points: Array) -> Array:
        verdicts = self._sides(points, self.scale.positions(points)[:, None])
        if not self.scale.tolerance:  # an answer proves its own point
            rows, (keys, labels) = np.flatnonzero(verdicts == UNDECIDED), self._answered
            wanted = _keys(points[rows])
            found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            verdicts[rows] = np.where(keys[found] == wanted, labels[found], UNDECIDED)
        return verdicts

    @functools.cached_property
    def _answered(self) -> tuple[Array, Array]:
        keys, firsts = np.unique(_keys(self.points), return_index=True)
        return keys, self.labels[firsts]

    def implies(self, these: Array, those: Array) -> Array:
        scale, implied = self.scale, np.zeros((len(these), len(those)), dtype=bool)
        for sheet, rows in self._by_sheet(these):
            columns = np.flatnonzero(scale.alike(those, these[rows[0]]))
            shadows = sheet.hull.shadows(scale.positions(those[columns]))
            implied[np.ix_(rows, columns)] = shadows.each(scale.positions(these[rows]))
        return implied

    def _box_verdicts(self, lows: Array, highs: Array) -> Array:
        first, last = (self.scale.positions(ends)[:, None] for ends in (lows, highs))
        return self._sides(lows, np.where(self._corners, first, last))

    @property
    def _corners(self) -> Array:
        return np.array(list(itertools.product([False, True], repeat=len(self.scale.ordered))))

    def _within(self, sheet: Sheet, count: int, rng: np.random.Generator) -> Array:
        """Positions in the hull, most of them near the line between two of its vertices."""
        vertices = self.positions[sheet.inner[sheet.hull.vertices]]
        first, second = rng.choice(vertices, (2, count))
        chords = first + rng.random((count, 1)) * (second - first)
        inward = 10 ** rng.uniform(-3, 0, (count, 1))
        return np.asarray(chords + inward * (vertices.mean(axis=0) - chords))

    def rays(self, points: Array, label: bool, is_safe: Test, rng: np.random.Generator) -> Array:
        """Away from the hull for a point inside, and toward it for one outside."""
        start = self.scale.positions(points[:1])
        for sheet, _ in self._by_sheet(points[:1]):
            ends = self._within(sheet, RAYS, rng)
            if label != self.inside:
                return ends
            lengths = np.abs(start - ends).max(axis=1, keepdims=True)
            return np.asarray(start + 2 * (start - ends) / np.maximum(lengths, 1e-9))
        return start[:0]

    def weak_spots(self, count: int, rng: np.random.Generator) -> Array:
        """Between answers inside, where a dent would be, and behind answers outside."""
        spots = [self.points[:0]]
        for sheet in self._sheets:
            share = count // len(self._sheets) + 1
            positions = self._within(sheet, share, rng)
            if len(tips := sheet.shadows.positions):
                behind, seen_from = rng.choice(tips, share // 3), positions[: share // 3]
                seen_from += (1 + rng.exponential(0.5, (len(behind), 1))) * (behind - seen_from)
                farthest = np.maximum(np.abs(behind), FARTHEST)
                np.clip(seen_from, -farthest, farthest, out=seen_from)
            spots.append(self.scale.moved(self.points[sheet.inner[0]], positions, far=True))
        return rng.permutation(np.vstack(spots))

    def conflict(self) -> Sequence[int]:
        """An answer outside, and then the few inside that surround it."""
        for sheet in self._sheets:
            if len(caught := sheet.outer[sheet.hull.holds(sheet.outer_positions)]):
                # With a tolerance, they must surround all that the answer may have meant.
                reach = self.scale.slack * bool(self.scale.tolerance)
                meant = self.positions[caught[0]] + np.where(self._corners, reach, -reach)
                around = [_around(self.positions[sheet.inner], x) for x in np.unique(meant, axis=0)]
                return [int(caught[0]), *sheet.inner[np.any(around, axis=0)].tolist()]
        return ()

    def fault(self, rows: Sequence[int], scores: Callable[[Array], Array]) -> str:
        (places,) = np.nonzero(np.ptp(self.positions[list(rows)], axis=0))
        along = f" along {self.scale.names[places[0]]!r}" if len(places) == 1 else ""
        other = "no" if self.inside else "yes"
        return (
            f"the {self.side} side is not convex{along}: a {other} lies between {len(rows) - 1} "
            f"points that gave {self.side}."
        )


@attrs.frozen(eq=False, slots=False)
class Chords(Body):
    """Among too many parameters for a hull, it proves just enough for an audit: some midpoints."""

    has_shortcuts: ClassVar[bool] = False

    @functools.cached_property
    def _sheets(self) -> list[Sheet]:
        return []

    @functools.cached_property
    def _midpoints(self) -> Array:
        inner = np.flatnonzero(self.labels == self.inside)
        first, second = np.hstack([[inner[lag:], inner[:-lag]] for lag in range(1, CHORDS + 1)])
        held = self.points[:, self.scale.held]
        first, second = np.array([first, second])[:, (held[first] == held[second]).all(axis=1)]
        middles = (self.positions[first] + self.positions[second]) / 2
        return np.vstack([self.scale.moved(self.points[first], middles, far=True), self.jumps])

    def _verdicts(self, points: Array) -> Array:
        is_midpoint = np.isin(_keys(points), _keys(self._midpoints))
        return np.where(is_midpoint, int(self.inside), super()._verdicts(points))

    def weak_spots(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(rng.permutation(self._midpoints)[: 8 * count])


def _is_random(manifold: alframe.Manifold) -> bool:
    """Whether all that varies has a distribution."""
    return len(alframe.random_columns(manifold)) == sum(
        a.count != 1 for a in manifold.box_axes or ()
    )


def _keys(points: Array) -> Array:
    rows = np.ascontiguousarray(points + 0.0)  # adding zero turns -0.0 into 0.0
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()


def _around(positions: Array, center: Array) -> Array:
    """A mask of the nearest few positions that have the center between them."""
    from scipy.optimize import linprog

    offsets = positions - center
    sums = np.vstack([offsets.T, np.ones(len(offsets))])
    found = linprog((offsets**2).sum(axis=1), A_eq=sums, b_eq=np.eye(len(sums))[-1])
    return np.asarray(np.ones(len(offsets), dtype=bool) if found.x is None else found.x > 0)


@attrs.frozen
class Convex(Claim):
    """Proves labels where all that lies between two points of one side is on that side too.

    A point is proven to be on that side if it lies in the hull of that side's answers. It is proven
    to be on the other if adding it to the hull would enclose an answer of the other. Where nothing
    is proven, the model of ``"smooth"`` predicts. It works on ``"ranges"`` and their products, and
    takes any labelled point and measurements.

    Parameters
    ----------
    side : {"yes", "no"}, default "yes"
        The side that is convex. Of two `classes`, the second is yes.

    Notes
    -----
    Convex is meant in each parameter's own scale: in the logarithm on a log scale, and in the
    normal score for a distribution. Each combination of choices has a hull of its own. Nothing new
    is proven while the answers on the convex side lie in one plane.

    It serves up to 5 parameters besides choices and fixed ones, and saves little beyond 3. It takes
    more only for `failure_below`, if all of them have distributions, the yes side is the convex
    one, and there is no `tolerance`. It then builds no hull, and the audit tests points midway
    between two that passed.

    The notes of ``"monotone"`` explain the bounds, the audit and `tolerance`.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> settings = {"version_space": "convex", "error": 0.05, "seed": 0}
    >>> result = alframe.learn(space, lambda x: 0.3 < x[0] < 0.7, **settings)
    >>> result.verdicts([[0.1], [0.5], [0.9]]).tolist()
    ['no', 'yes', 'no']
    """

    side: str = attrs.field(default="yes")

    @side.validator
    def _check_side(self, _: Any, side: Any) -> None:
        if not (isinstance(side, str) and side in ("yes", "no")):
            raise alframe.ArgumentError(f'side must be "yes" or "no", not {side!r}')

    def _misfit(self, manifold: alframe.Manifold) -> str | None:
        count = sum(map(has_order, manifold.box_axes or ()))
        if count > MOST_PARAMETERS and not _is_random(manifold):
            return (
                f"it serves at most {MOST_PARAMETERS} parameters besides choices, and there are "
                f"{count:,}"
            )
        return None if count else "it needs a parameter that is a number and varies"

    def begin(self, manifold: alframe.Manifold, context: alframe.Context) -> Shaped:
        hypotheses = super().begin(manifold, context)
        is_for_failure = context.failure_below and self.side == "yes" and not context.tolerance
        if isinstance(hypotheses.shape, Chords) and not is_for_failure:
            raise alframe.ArgumentError(
                f"with more than {MOST_PARAMETERS} parameters, convex serves only failure_below, "
                "with a convex yes side and no tolerance"
            )
        return hypotheses

    def blank(self, manifold: alframe.Manifold, tolerance: float) -> Body:
        axes = manifold.box_axes or ()
        ordered = tuple(column for column, axis in enumerate(axes) if has_order(axis))
        nothing = np.zeros((0, len(axes))), np.zeros(0, dtype=bool)
        kind = Chords if len(ordered) > MOST_PARAMETERS else Body
        return kind(Scale(manifold, ordered, tolerance), *nothing, self.side)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"convex": Convex}
