"""The passing point with most room around it.

Room is the distance, among the axes' positions, to the nearest point that is predicted to fail or
lies outside the space. A sample gives a start. Then each nearest failure gives a plane that the
region lies behind, and the centre of the largest ball behind those planes is the next try.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from alframe.analysis.findings import Findings
from alframe.geometry import Array, random_directions, unit
from alframe.interfaces import Axis

MOST_PARAMETERS = 100
SAMPLE = 4096
TRIES = 20
RAYS = 32
APART = 1e3  # stretches the axis of a choice: a setting does not drift into another choice
NEARLY = 0.9  # a tested point with this much of the best room beats one that is only predicted


class Safest(NamedTuple):
    """The passing point with most room around it, as `Result.safest` gives it.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> spec = {"y": {"min": 2, "max": 8}}
    >>> result = alframe.learn(space, lambda x: {"y": 10 * x[0]}, spec=spec, max_labels=12)
    >>> round(result.safest.values["a"], 1), round(result.safest.room, 1)
    (0.5, 0.3)
    """

    values: dict[str, Any]
    """The point by name. With random inputs or corners, it holds only the settings."""
    point: Array
    """The point as an array."""
    room: float
    """About how far the nearest predicted no, crash or limit is, with each range as long as 1."""
    source: str
    """How its own label is known: "answered" (it was tested), "proven" or "predicted"."""


def find_safest(findings: Findings) -> Safest | None:
    findings.passing_axes("the safest point", MOST_PARAMETERS)
    if not findings.advises:
        return None
    search, tested = _Search(findings), findings.tested
    sample = np.vstack([tested, findings.manifold.sample(SAMPLE, search.rng)])
    if not len(passing := search.passing(search.snapped(search.positions(sample)))):
        return None
    point = search.climb(passing[search.rooms(passing).argmax()])
    point = next(iter(search.passing(search.rounded(point))), point)
    room, source = search.measure(point), str(findings.prediction(point[None]).sources[0])
    tested = tested[findings.answers(tested) == 1]
    tested = search.passing(tested[[findings.manifold.can_ask(x) for x in tested]])
    if source == "predicted" and len(tested):
        best = tested[search.rooms(tested).argmax()]
        if (own := search.measure(best)) >= NEARLY * room:
            point, room, source = best, own, "answered"
    return Safest(findings.manifold.values(point), point, min(room / 2, 1.0), source)


def room_at(findings: Findings, point: Array) -> float:
    return min(_Search(findings).measure(point) / 2, 1.0)


class _Search:
    """Remembers every failing point that it meets, so a room only shrinks as more is seen."""

    def __init__(self, findings: Findings) -> None:
        self._findings, self._axes = findings, findings.axes("the safest point")
        self.rng = np.random.default_rng(0)
        self._free = np.array([not axis.choices for axis in self._axes])
        self._stretch = np.where(self._free, 1, APART)
        # Nothing is known beyond the limits. With steps, that starts one step further out.
        self._walls = np.transpose([_walls(axis) for axis in self._axes])[:, self._free]
        failed = findings.failed
        self._failing = self.positions(np.vstack([failed, findings.missed]))

    def positions(self, points: Array) -> Array:
        columns = [axis.position(x) for axis, x in zip(self._axes, points.T, strict=True)]
        return np.asarray(np.transpose(columns) * self._stretch)

    def snapped(self, positions: Array) -> Array:
        columns = (positions / self._stretch).T
        return np.transpose([axis.nearest(z) for axis, z in zip(self._axes, columns, strict=True)])

    def _passes(self, points: Array) -> Array:
        findings = self._findings
        passes = findings.manifold.contains(points) & (findings.predicted(points) == 1)
        return np.asarray(passes & (findings.answers(points) != 0) & findings.is_answerable(points))

    def passing(self, points: Array) -> Array:
        if not len(points):
            return points
        passes = self._passes(points)
        self._failing = np.vstack([self._failing, self.positions(points[~passes])])
        return np.asarray(points[passes])

    def rooms(self, points: Array) -> Array:
        from scipy.spatial import KDTree

        positions, (low, high) = self.positions(points), self._walls
        free = positions[:, self._free]
        walls = np.minimum(free - low, high - free).min(axis=1, initial=2.0)
        return np.asarray(np.minimum(KDTree(self._failing).query(positions)[0], walls))

    def measure(self, point: Array) -> float:
        self._nearest_failure(point, rounds=6)
        return max(float(self.rooms(point[None])[0]), 0.0)

    def climb(self, start: Array) -> Array:
        tried, normals, offsets = start[None], [], []
        for _ in range(TRIES):
            if (failure := self._nearest_failure(tried[-1], rounds=2)) is not None:
                normals.append(unit(failure - self.positions(tried[-1:])[0])[self._free])
                offsets.append(normals[-1] @ failure[self._free])
            rooms = self.rooms(tried)
            here = self.positions(tried[rooms.argmax()][None])[0]
            target, promised = self._center(here, normals, offsets)
            steps = self.snapped(here + 0.5 ** np.arange(8)[:, None] * (target - here))
            new = [x for x in self.passing(steps) if not (tried == x).all(axis=1).any()]
            if promised < 1.005 * rooms.max() or not new:
                break
            tried = np.vstack([tried, new[0]])
        else:
            tried = tried[:-1]  # the last has not been measured
        return np.asarray(tried[self.rooms(tried).argmax()])

    def _center(self, here: Array, normals: list[Array], offsets: list[Any]) -> tuple[Array, float]:
        """Of the largest ball behind the planes and within the walls, and its radius."""
        from scipy.optimize import linprog

        size, (low, high) = int(self._free.sum()), self._walls
        planes = np.vstack([np.eye(size), -np.eye(size), *normals])
        rows = np.column_stack([planes, np.ones(len(planes))])
        bounds = [(-1.0, 1.0)] * size + [(-4.0, 2.0)]
        ball = linprog([0] * size + [-1], rows, [*high, *-low, *offsets], bounds=bounds)
        if ball.x is None:
            return here, 0.0
        target = here.copy()
        target[self._free] = ball.x[:-1]
        return target, float(ball.x[-1])

    def _nearest_failure(self, point: Array, rounds: int) -> Array | None:
        """Casts rays: first all around, and then beside the one that failed soonest."""
        here, size = self.positions(point[None])[0], len(point)
        along = np.eye(size)[self._free]
        rays = [*along, *-along, self._downhill(here)]
        for turn in range(rounds):
            shaken = random_directions(RAYS, size, self.rng)
            if (failure := self._known_failure(here)) is not None:
                aimed = unit(failure - here)
                beside = aimed + shaken * np.geomspace(0.03, 1, RAYS)[:, None]
                rays += [aimed, self._downhill(failure), *beside]
            self._cast(
                here, unit(np.array(rays if turn and rays else [*rays, *shaken]) * self._free)
            )
            rays = []
        return self._known_failure(here)

    def _known_failure(self, here: Array) -> Array | None:
        distances = np.linalg.norm(self._failing - here, axis=1)
        near = distances.min(initial=math.inf) < 2 * math.sqrt(len(here))  # of the same choices
        return self._failing[distances.argmin()] if near else None

    def _downhill(self, position: Array) -> Array:
        """Where the scores fall fastest. Among many parameters, no random ray finds that way."""
        nudges = np.eye(len(position)) * self._free * 0.01
        findings, around = self._findings, position + np.vstack([-nudges, nudges])
        before, after = findings.rule.scores(findings.manifold, self.snapped(around)).reshape(2, -1)
        return unit(np.nan_to_num(before - after, posinf=0, neginf=0))

    def _cast(self, here: Array, rays: Array) -> None:
        """Notes the first failure along those rays that end in one, by halving."""
        failure = self._known_failure(here)
        reach = 2.0 if failure is None else 1.2 * float(np.linalg.norm(failure - here))
        rays = rays[~self._passes(self.snapped(here + reach * rays))]
        if not len(rays):
            return
        good, bad = np.zeros((len(rays), 1)), np.full((len(rays), 1), reach)
        for _ in range(10):
            middle = (good + bad) / 2
            passes = self._passes(self.snapped(here + middle * rays))[:, None]
            good, bad = np.where(passes, middle, good), np.where(passes, bad, middle)
        self._failing = np.vstack([self._failing, self.positions(self.snapped(here + bad * rays))])

    def rounded(self, point: Array) -> Array:
        """The point with no more digits than its room is worth, as one row."""
        nudge = float(self.rooms(point[None])[0]) / 100
        ends = self.snapped(self.positions(point[None]) + np.array([[-nudge], [nudge]]))
        widths = np.ptp(ends, axis=0) / 2 * [not axis.count for axis in self._axes]
        pairs = zip(point.tolist(), widths.tolist(), strict=True)
        return np.array([[round(x, -math.floor(math.log10(w))) if w else x for x, w in pairs]])


def _walls(axis: Axis) -> tuple[float, float]:
    if not axis.count:
        return -1.0, 1.0
    second, last_but_one = axis.position(axis.value_at(np.array([1, axis.count - 2])))
    return -2 - second, 2 - last_but_one
