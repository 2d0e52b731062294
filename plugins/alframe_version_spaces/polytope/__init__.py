"""Every labelled point as a half-space of normals."""

import math
from collections.abc import Iterator, Sequence
from typing import ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, length, random_directions, unit
from alframe_version_spaces.polytope.interior import Center, as_if_answered
from alframe_version_spaces.polytope.noisy_search import Cloud
from alframe_version_spaces.polytope.proofs import Slice, conflict_among, spread_root

ALFRAME_API = 1

MAX_DIM = 128
LEAST_SLACK = 1e-13  # so that float64 can always find a point strictly inside the cuts
ACTIVE_PER_COORDINATE = 6
MAX_SEARCH = 1024  # expected answers in a row, while all answers are alike
MAX_TIES = 64  # expected answers in a row, at points that only a tie could make otherwise
NEAR_COPY = 0.995  # a cosine, with the polytope made round
NEARER_COPIES = (0.999, 0.9998)  # tried in turn, where skips leave nothing else
RETRIES = 8


class PolytopeCell(alframe.GuessingCell):
    """The unit normals c with rows·c >= -slacks. Its vertices are never listed.

    The center is the analytic center of the nearest cuts, the active ones. Distant cuts would
    only cost time and push it aside; they return if it ever crosses one.
    """

    def __init__(self, frame: Array) -> None:
        size = len(frame)
        self.stride = max(1, size // 3)
        self._table = np.zeros((4 * size, size + 1))  # each cut's row, then its slack
        self._count = 0
        self._active = np.arange(0)
        self._center = Center(frame[0].copy(), np.eye(size), frame[0].copy())
        self._labels: set[bool] = set()
        self._expected = 0  # answers in a row that were no news
        self._cached: Slice | None = None

    @property
    def _rows(self) -> Array:
        return self._table[: self._count, :-1]

    @property
    def _slacks(self) -> Array:
        return self._table[: self._count, -1]

    @property
    def _slice(self) -> Slice:
        if self._cached is None:
            # The active cuts confine the polytope to about this many spreads.
            depth = len(self._active) + 2
            self._cached = Slice.at(self._center, self._rows, self._slacks, depth)
        return self._cached

    @property
    def center(self) -> Array:
        return self._center.direction

    @property
    def radius(self) -> float:
        box = self._slice.enclosure
        return math.pi if box is None else math.atan(length(box.widths)) + LEAST_SLACK

    def decide(self, directions: Array, margin: float) -> Array:
        sides = np.where(directions @ self.center >= 0, 1.0, -1.0)
        return self._slice.proves(directions * sides[:, None], margin)

    def guess(self, noise: float, rng: np.random.Generator) -> Cloud:
        return Cloud(len(self.center), noise, rng, self._ellipsoid)

    def _ellipsoid(self) -> tuple[Array, Array]:
        return self.center, spread_root(self._center)

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        if self.conflict:
            return
        if self._count == len(self._table):
            self._table = np.vstack([self._table, np.zeros_like(self._table)])
        self._table[self._count] = np.append(
            direction if label else -direction, slack + LEAST_SLACK
        )
        self._count += 1
        self._labels.add(label)
        self._cached = None
        active = np.append(self._active, self._count - 1)
        distances = self._distances(active)
        self._expected = self._expected + 1 if distances[-1] > 1 else 0
        if len(active) > ACTIVE_PER_COORDINATE * len(direction):
            if distances.argmax() == len(active) - 1:
                return
            active = np.sort(
                active[np.argsort(distances)[: ACTIVE_PER_COORDINATE * len(direction)]]
            )
        before = self._center
        self._recenter(active)
        if self.conflict:  # the last center that fitted is the best estimate left
            self._center = before

    def _distances(self, cuts: Array) -> Array:
        """How far the center is inside these cuts, in spreads."""
        rows = self._rows[cuts]
        heights = rows @ self._center.point + self._slacks[cuts]
        return np.asarray(heights / (np.linalg.norm(rows @ self._center.shape, axis=1) + 1e-100))

    def _recenter(self, active: Array) -> None:
        while True:
            rows, slacks = self._rows[active], self._slacks[active]
            self._center = self._center.moved(rows, slacks)
            crossed = np.flatnonzero(self._rows @ self._center.point + self._slacks < 0)
            if not (crossed := np.setdiff1d(crossed, active)).size:
                break
            active = np.append(active, crossed[: len(self.center)])
        self._active = active
        if (rows @ self.center + slacks).min() < 0 and length(self._center.point) < 0.5:
            self.conflict = tuple(
                sorted(active[conflict_among(self._center, rows, slacks)].tolist())
            )

    def propose(self, request: alframe.Request) -> list[Array]:
        chosen: list[Array] = []
        root = spread_root(self._center)
        for direction in request.pending:
            root = as_if_answered(root, direction)
        while len(chosen) < request.count and not self.conflict:
            avoided = [*request.skipped[-MAX_SEARCH:], *request.pending, *chosen]
            picks = (self._pick(offered, root) for offered in self._offers(request, root, avoided))
            pick = next((pick for pick in picks if pick is not None), None)
            if pick is None and not (chosen or request.pending):
                pick = self._between_skips(request, root) if request.skipped else None
                pick = self._off_the_boundary(request) if pick is None else pick
            if pick is None:
                break
            chosen.append(pick)
            root = as_if_answered(root, pick)
        return chosen

    def _offers(
        self, request: alframe.Request, root: Array, avoided: list[Array]
    ) -> Iterator[Array]:
        """Directions near the center's boundary, then near those of other likely normals."""
        rounded = np.column_stack([self.center, spread_root(self._center)])
        for attempt in range(RETRIES + 1):
            normal = self.center
            if attempt:
                shift = rounded[:, 1:] @ unit(request.rng.standard_normal(len(root)))
                normal = unit(normal + shift * attempt * request.rng.uniform(0.2, 0.5))
            offered = request.offer(normal, root @ root.T)
            if (fresh := offered[_likeness(offered, avoided, rounded) < NEAR_COPY]).size:
                yield fresh

    def _between_skips(self, request: alframe.Request, root: Array) -> Array | None:
        """In few dimensions a handful of skips are near copies of all the usual offers."""
        rng, is_wide = request.rng, self._slice.enclosure is None
        normals = random_directions(4 * RETRIES, len(root), rng)
        if not is_wide:
            normals = unit(self.center + normals @ root.T * rng.exponential(size=(len(normals), 1)))
        offered = np.vstack([request.offer(normal, root @ root.T) for normal in normals])
        rounded = np.column_stack([self.center, root])
        likeness = _likeness(offered, request.skipped[-MAX_SEARCH:], rounded)
        for limit in (NEAR_COPY, *NEARER_COPIES):
            fresh = offered[likeness < limit]
            if fresh.size and (pick := self._pick(fresh, root)) is not None:
                return pick
        if not (is_wide and fresh.size and self._expected < RETRIES):
            return None
        # A slice sees only a hemisphere. What it misses shows at the point least like the answered.
        moments = self._rows.T @ self._rows + 1e-9 * np.eye(len(root))
        return np.asarray(fresh[(fresh @ np.linalg.inv(moments) * fresh).sum(axis=1).argmax()])

    def _pick(self, offered: Array, root: Array) -> Array | None:
        """The offered direction whose answer should tell most, if any can tell something."""
        margins = offered @ self.center
        spreads = np.linalg.norm(offered @ spread_root(self._center), axis=1) + 1e-100
        distances = np.abs(margins) / spreads
        # A cut is worth making only if either answer removes more than its slack gives back.
        blur = (
            2 * self._slacks[-1] / max(length(self._center.point), 1e-100) if self._count else 0.0
        )
        splits = np.abs(margins) + blur < spreads
        searching = len(self._labels) < 2
        order = np.arange(len(offered))  # in a search, the manifold knows best where to look
        if not searching:
            novelty = np.linalg.norm(offered @ root, axis=1) + 1e-100
            order = np.argsort(distances**2 - np.log(novelty), kind="stable")
            if splits.any():
                return np.asarray(offered[order[splits[order].argmax()]])
        if splits[order[0]] or not self._count:
            return np.asarray(offered[order[0]])
        if searching and self._expected >= MAX_SEARCH and not splits.any():
            return None
        # The ellipsoid lies inside the polytope, which may reach much farther.
        facing = offered * np.where(margins >= 0, 1.0, -1.0)[:, None]
        for part in np.split(order, [1, 8, 64]):
            part = part[self._slice.reaches(facing[part], blur)]
            if (part := part[self._slice.reaches(-facing[part], blur)]).size:
                return np.asarray(offered[part[0]])
        # Some points are in doubt only because a boundary could pass right through them.
        ties = order[(distances[order] > 1) & (np.abs(margins[order]) > 1e3 * blur)]
        if self._expected < MAX_TIES:
            ties = ties[self._slice.reaches(facing[ties], -1e-6 * np.abs(margins[ties]))]
            if ties.size:
                return np.asarray(offered[ties[0]])
        return None

    def _off_the_boundary(self, request: alframe.Request) -> Array | None:
        """A far point, while possible normals lie where the slice cannot see them.

        That is so if all answers lie on one boundary, or close together in a small region.
        """
        if not self._count or self._expected >= RETRIES or self._slice.enclosure:
            return None
        size = len(self.center)
        offered = request.offer(unit(request.rng.standard_normal(size)), np.eye(size))
        return offered[np.abs(offered @ self.center).argmax()] if len(offered) else None


def _likeness(offered: Array, others: Sequence[Array], rounded: Array) -> Array:
    """Each row's largest cosine with one of the others, in the coordinates `rounded`."""
    rows = unit(np.reshape(others, (-1, len(rounded))) @ rounded)
    return np.asarray(np.abs(unit(offered @ rounded) @ rows.T).max(axis=1, initial=0))


@attrs.frozen
class Polytope(alframe.PlaneVersionSpace):
    """Proves a plane from any labelled points, and asks only what the manifold allows.

    It is the version space for planes on ``"ranges"``, where the boundary has to be a plane only
    inside the limits, and on a ``"pool"`` of plain numbers. It has no options. It takes up to 128
    dimensions, and its time grows a little faster than their cube. Any number of questions may be
    open, but batches larger than half the number of parameters cost labels.

    Notes
    -----
    On ranges a run first asks the lowest and the highest corner, and tries other points until it
    has a yes and a no. From then on the classifier is the analytic center of the nearest answers'
    half-spaces. Each question lies on its boundary, where the possible planes differ most. With one
    parameter that is bisection. Under `noise` it searches and confirms as ``"box"`` does, with a
    cloud of normals from the posterior.

    Two linear programs per dimension enclose the possible normals in a box, which gives a radius.
    The solver only suggests multipliers. The weighted sums are formed separately, and what they
    miss is added, so a poor solution weakens a bound and never makes it false. `Result.certain`
    solves a linear program for each row near the edge of the undecided band.

    **The bound on ranges** is read every (d + 1)/3 answers for d parameters, and more often near
    the goal. It is the least of those that apply:

    - The mass that the boundary can sweep along its steepest axis, plus one step. This always
      applies.
    - The unproven grid points, counted line by line, if all parameters are discrete and all but the
      finest have at most 131,072 combinations.
    - The slab in doubt, from a histogram of 65,536 bins, if two or more parameters are discrete.
    - The boxes of a lattice whose corners are not proven alike, for up to 14 parameters, if some
      are discrete or no boundary is in the box.
    - With constraints, any of those over a proven lower bound on the share that is left.
    - The slab in doubt, from the width across it of what the constraints leave, along a parameter
      in no constraint or along linked ranges without ``log`` or ``step``.
    - The unproven points that the constraints leave, if all parameters are discrete and there are
      up to about a million points.

    **Its limits on ranges** are these:

    - If every answer is alike, up to 10 parameters without steps are proven from their corners, to
      1e-6 a parameter. With more, and often with constraints, the run ends as ``precision`` after
      about 1,000 questions, with a bound of 1. Give one example of the other label.
    - Above 10 parameters, a side that is a tiny corner other than the lowest and the highest can be
      missed. The bound stays true.
    - Below an error of about 1e-12, or what steps and `tolerance` allow, a run ends as
      ``precision``. Limits that are far from zero for their width raise that floor. On a grid too
      large to count it is about 1e-4, over the share that constraints leave, unless a parameter
      that matters is finer.
    - A boundary may pass exactly through a row of steps, where rounding decides. Points there are
      proven only by asking, at most 64 in a row. So ``threads > 2`` beside a continuous parameter
      is found, but the slices at 2 and 3 count in the bound.
    - For the same reason, with two or more parameters a yes, a no and a yes along one straight line
      refute nothing by themselves. Later answers or the audit do.

    On a pool, set `tolerance` if the oracle computes in float32. Under `noise`, no proof rests on
    `examples`: the first yes and the first no are asked again, and the others are not used.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    >>> result = alframe.learn(space, lambda x: x[0] + 2 * x[1] > 1.4, **settings)
    >>> result.verdicts([[0.9, 0.5], [0.1, 0.5]]).tolist()
    ['yes', 'no']
    """

    takes_any_point: ClassVar[bool] = True

    def start(self, frame: Array) -> PolytopeCell:
        if len(frame) - 1 > MAX_DIM:
            raise alframe.ArgumentError(
                f"the dimension is {len(frame) - 1:,}, above polytope's limit of {MAX_DIM}. Use "
                "box where any point can be asked, or posterior for an estimate"
            )
        return PolytopeCell(frame)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"polytope": Polytope}
