"""The largest box in which a rule is confident of yes.

The worst points of a box are found by descent. Each gives a linear constraint on the box's
limits, under which the sum of the log widths is maximised within a trust region that shrinks.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from alframe.analysis.failure import rule_deviates
from alframe.analysis.findings import Findings
from alframe.analysis.window.box import Box, Scales
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Rule
from alframe.statistics.rare_events import clusters

DEVIATIONS = 2.0  # of the model's doubt, by which a window keeps back from the boundary
RELATIVE = 0.4  # of its usual deviate, in place of those, for a rule that is not calibrated
SAMPLE = 1536
PROBES, SLIGHT = 512, 0.01  # and the share of a typical score below which doubt is slight
STARTS = 4  # clusters
DRAWS = 32  # new spots, at each step of the search
ROUGH, FINE = 14, 30  # steps of the search from every start, and from the best ones
SETTLED = 2e-3  # in widths: the move below which a search has ended
NUDGE = 1e-4
STRIDES = np.array([0.06, 0.4])  # of a descent, in widths
PENALTY = 100.0  # on each position by which a box breaks its constraints, for each parameter


class Spots(NamedTuple):
    """Points of a box, which move with its limits."""

    shares: Array
    """How far each ordered parameter is from its lower limit to its upper."""
    choices: Array

    def at(self, rows: Array | slice) -> Spots:
        return Spots(*(part[rows] for part in self))

    @staticmethod
    def joined(*several: Spots) -> Spots:
        return Spots(*map(np.vstack, zip(*several, strict=True)))


class Search:
    def __init__(self, findings: Findings, scales: Scales, margin: float, trusting: bool) -> None:
        self._findings, self._scales, self._margin = findings, scales, margin
        self._rng, self._size = np.random.default_rng(0), len(scales.ordered)
        self._tries = [Spots(np.zeros((0, self._size)), np.zeros((0, len(scales.unordered))))]
        self._most = min(4 * (self._size + len(scales.unordered)) + 12, 120)
        # Where an answer is final, no window may hold a no or a crash, whatever the model says.
        failed = findings.tested[(findings.answers(findings.tested) == 0) & trusting]
        self.failed = np.vstack([failed, findings.missed])
        self._rules = list(filter(None, [findings.rule, findings.answer_rule]))
        self._doubt: float | None = None  # stands for the rule's own while the search steers

    def room(self, points: Array) -> Array:
        """The rule's score less its doubt, or that of the rule for answers if that is less."""
        each = [by_blocks(functools.partial(self._room, rule), points) for rule in self._rules]
        return np.asarray(np.min(each, axis=0) - self._margin)

    def _room(self, rule: Rule, points: Array) -> Array:
        manifold = self._findings.manifold
        scores = np.clip(np.nan_to_num(rule.scores(manifold, points), nan=-1e30), -1e30, 1e30)
        if not rule.has_probabilities or self._doubt is not None:
            return np.asarray(scores - (self._doubt or 0))
        # The doubt follows from the score and the probability.
        deviates = np.maximum(np.abs(rule_deviates(rule, manifold, points)), 1e-6)
        deviations = self._deviations if rule is self._findings.rule else DEVIATIONS
        return np.asarray(scores - deviations * np.maximum(np.abs(scores), 1e-300) / deviates)

    @functools.cached_property
    def _probes(self) -> Array:
        return self._findings.manifold.sample(PROBES, np.random.default_rng(0))

    @functools.cached_property
    def _deviations(self) -> float:
        """Votes and the like may never come near 1, so they are held to their own usual level."""
        if self._findings.rule.is_calibrated and self.has_slopes:
            return DEVIATIONS
        deviates = rule_deviates(self._findings.rule, self._findings.manifold, self._probes)
        usual = np.median(deviates[deviates > 0]) if (deviates > 0).any() else np.inf
        return float(min(RELATIVE * usual, DEVIATIONS))

    @functools.cached_property
    def has_slopes(self) -> bool:
        """Trees and neighbours give scores in steps, on which no descent moves."""
        rule, manifold = self._findings.rule, self._findings.manifold
        scores = rule.scores(manifold, starts := self._probes)
        moved = manifold.points_between(starts, starts[::-1], np.full(len(starts), 1e-7))
        is_flat = (rule.scores(manifold, moved) == scores) & (moved != starts).any(axis=1)
        return not (is_flat.mean() > 0.9 and np.ptp(scores) > 0)

    @functools.cached_property
    def _slight_doubt(self) -> float | None:
        """The doubt at the boundary, if too slight to steer by. Then the search skips its cost."""
        findings, points = self._findings, self._probes
        scores = findings.rule.scores(findings.manifold, points)
        if findings.answer_rule or np.sum(scores > 0) < 16 or np.sum(scores < 0) < 16:
            return None
        # The probabilities of a sure rule round to 0 and 1, except on its boundary.
        first, last = (points[np.resize(np.flatnonzero(m), 32)] for m in (scores > 0, scores < 0))
        for _ in range(12):
            middle = findings.manifold.points_between(first, last, np.full(len(first), 0.5))
            passes = (findings.rule.scores(findings.manifold, middle) > 0)[:, None]
            first, last = np.where(passes, middle, first), np.where(passes, last, middle)
        doubts = findings.rule.scores(findings.manifold, first) - self.room(first) - self._margin
        doubt = float(np.quantile(doubts, 0.9))
        return doubt if doubt < SLIGHT * np.median(scores[scores > 0]) else None

    def points(self, box: Box, spots: Spots, on_steps: bool = False) -> Array:
        scales = self._scales
        first, last = scales.axis.position(box.lows), scales.axis.position(box.highs)
        values = scales.axis.nearest(first + spots.shares * (last - first))
        if on_steps:
            values = np.where(spots.shares % 1, values, np.where(spots.shares, box.highs, box.lows))
            values = np.clip(scales.snapped(values), box.lows, box.highs)
        return self._placed(values, spots.choices)

    def _placed(self, values: Array, choices: Array) -> Array:
        points = np.zeros((len(values), len(self._scales.axes)))
        points[:, self._scales.ordered], points[:, self._scales.unordered] = values, choices
        return points

    def _slopes(self, box: Box, spots: Spots, rooms: Array) -> Array:
        """Of the room at each spot, by the positions."""
        axis, size = self._scales.axis, self._size
        first, last = axis.position(box.lows), axis.position(box.highs)
        here = first + spots.shares * (last - first)
        nudges = np.where(here > 0, -NUDGE, NUDGE)  # inward, since values end with their range
        moved = axis.nearest((here[:, None] + np.eye(size) * nudges[:, None]).reshape(-1, size))
        beside = self.room(self._placed(moved, np.repeat(spots.choices, size, axis=0)))
        return np.asarray((beside.reshape(here.shape) - rooms[:, None]) / nudges)

    def drawn(self, box: Box, count: int) -> Spots:
        """Corners, and points on edges, on faces and inside."""
        rng, shape = self._rng, (count, self._size)
        is_end = rng.random(shape) < rng.choice([1, 1, 0.7, 0.3], (count, 1))
        shares = np.where(is_end, rng.integers(2, size=shape), rng.random(shape))
        choices = np.reshape([rng.choice(some, count) for some in box.choices], (-1, count)).T
        return Spots(shares, choices)

    def _allowed(self, box: Box, choices: Array) -> Array:
        masks = [np.isin(own, some) for own, some in zip(choices.T, box.choices, strict=True)]
        return np.asarray(np.all([np.ones(len(choices), dtype=bool), *masks], axis=0))

    def _chosen(self, box: Box, draws: int) -> tuple[Spots, Array]:
        """The spots with least room that lie apart, and their room, worst first.

        The candidates are new draws, and the best try of each earlier spot's descent.
        """
        every = Spots.joined(*self._tries, self.drawn(box, draws))
        rooms = self.room(self.points(box, every))
        count = len(self._tries[0].shares)
        best = rooms[:-draws].reshape(len(self._tries), count).argmin(axis=0)
        rows = np.append(best * count + np.arange(count), np.arange(len(rooms) - draws, len(rooms)))
        rows = rows[self._allowed(box, every.choices[rows])]
        rows = rows[np.argsort(rooms[rows], kind="stable")]
        cells = np.hstack([np.round(3 * every.shares), every.choices])
        firsts = np.sort(np.unique(cells[rows] + 0.0, axis=0, return_index=True)[1])
        rows = rows[firsts[: self._most]]
        return every.at(rows), rooms[rows]

    def _descend(self, box: Box, spots: Spots, rooms: Array) -> Array:
        """Lay out each spot's next tries. Gives the room's slopes by the positions."""
        slopes = self._slopes(box, spots, rooms)
        downhill = -slopes * (
            self._scales.axis.position(box.highs) - self._scales.axis.position(box.lows)
        )
        downhill[np.where(downhill < 0, spots.shares == 0, spots.shares == 1)] = 0
        downhill /= np.maximum(np.abs(downhill).max(axis=1, keepdims=True, initial=0), 1e-300)
        self._tries = [spots]
        for stride in (*(STRIDES * 2 ** self._rng.uniform(-1, 1)), 1e6):
            shares = np.clip(spots.shares + stride * downhill, 0, 1)
            self._tries.append(Spots(shares, spots.choices))
        return slopes

    def worst(self, box: Box, draws: int = 512, descents: int = 4) -> Spots:
        spots, rooms = self._chosen(box, draws)
        for _ in range(descents if self._size else 0):
            self._descend(box, spots, rooms)
            spots, rooms = self._chosen(box, 1)
        return spots

    def _failures(self, box: Box) -> Array:
        """The ordered values of the points that were answered no, at the allowed choices."""
        failed = self.failed[self._allowed(box, self.failed[:, self._scales.unordered])]
        return np.asarray(failed[:, self._scales.ordered])

    def holds(self, box: Box) -> bool:
        failed = self._failures(box)
        if ((box.lows <= failed) & (failed <= box.highs)).all(axis=1).any():
            return False
        for draws, descents in ((1, 0), (256, 4)):  # the first is quick, and often enough
            spots = Spots.joined(self.worst(box, draws, descents), self.drawn(box, draws))
            points = self.points(box, spots, on_steps=True)
            if (self.room(points) < 0).any():
                return False
            if not self._findings.manifold.contains(points).all():
                return False
        return True

    def _cuts(self, box: Box) -> tuple[Array, Array]:
        """Rows and limits that the lower and upper positions, side by side, should keep."""
        scales, self._doubt = self._scales, self._slight_doubt
        spots, rooms = self._chosen(box, DRAWS)
        first, last = scales.axis.position(box.lows), scales.axis.position(box.highs)
        slopes, self._doubt = self._descend(box, spots, rooms), None
        shares, normals = [spots.shares], [-slopes]
        rows, limits = scales.inequalities
        corners = np.where(rows > 0, box.highs, box.lows)
        shares.append(rows > 0)
        normals.append(rows * scales.slopes(corners))
        rooms = np.append(rooms, limits - (rows * corners).sum(axis=1))
        share, normal = np.vstack(shares), np.vstack(normals)
        lengths = np.linalg.norm(normal, axis=1)
        share, normal, rooms, lengths = (x[lengths > 0] for x in (share, normal, rooms, lengths))
        cuts = np.hstack([normal * (1 - share), normal * share]) / lengths[:, None]
        # A far estimate is poor, and must not outweigh the others.
        return cuts, np.clip(rooms / lengths, -1, 4) + cuts @ np.append(first, last)

    def _bounds(self, box: Box, trusts: Array) -> tuple[Array, Array]:
        scales, size = self._scales, self._size
        first, last = scales.axis.position(box.lows), scales.axis.position(box.highs)
        here, kept = np.append(first, last), scales.axis.position(scales.kept)
        reach = trusts * np.tile(np.clip(2 * (last - first + scales.gaps), 0.1, 1), 2)
        least, most = np.maximum(here - reach, -1), np.minimum(here + reach, 1)
        most[:size], least[size:] = np.fmin(most[:size], kept[0]), np.fmax(least[size:], kept[1])
        for failure in scales.axis.position(self._failures(box)):
            # Each stays beyond the limit that it is farthest beyond, or nearest to.
            beyond = np.append(first - failure, failure - last)
            beyond[np.append(failure >= kept[0], failure <= kept[1])] = -np.inf
            if (face := int(beyond.argmax())) < size:
                least[face] = max(least[face], failure[face] + NUDGE)
            else:
                most[face] = min(most[face], failure[face - size] - NUDGE)
        least, most = np.clip(least, -1, 1), np.clip(most, -1, 1)
        return np.append(least[:size], np.minimum(least, most)[size:]), np.append(
            np.maximum(least, most)[:size], most[size:]
        )

    def improved(self, box: Box, steps: int, trust: float = 0.4, keep_steps: bool = False) -> Box:
        """Each limit may move further while it keeps its direction, and less once it turns."""
        scales, earlier = self._scales, list[tuple[Array, Array]]()
        fixed = (scales.gaps > 0) & keep_steps
        trusts, moves = trust * np.tile(~fixed, 2), np.zeros(2 * self._size)
        for step in range(0 if fixed.all() else steps):
            # The last cuts stay, or the box would swing between two faces that meet in an edge.
            earlier = [*earlier[-1:], self._cuts(box)]
            cuts, limits = map(np.concatenate, zip(*earlier, strict=True))
            here = np.append(scales.axis.position(box.lows), scales.axis.position(box.highs))
            first, last = _widest(here, cuts, limits, self._bounds(box, trusts), scales.gaps)
            lows, highs = scales.axis.nearest(first), scales.axis.nearest(np.maximum(first, last))
            box = box._replace(
                lows=np.where(fixed, box.lows, lows), highs=np.where(fixed, box.highs, highs)
            )
            moves, before = np.append(first, last) - here, moves
            if (np.abs(moves) < SETTLED * np.tile(last - first + scales.gaps, 2)).all():
                break
            is_ending = steps == FINE and step >= FINE - 7
            trusts = np.minimum(trusts * np.where(is_ending | (moves * before < 0), 0.5, 1.3), 0.4)
        return box

    def finished(self, box: Box) -> Box | None:
        scales, box = self._scales, self.improved(box, FINE, 0.2)
        tries = [box]
        if scales.gaps.any():  # once on steps, the other parameters may need or have more room
            lows, highs = scales.snapped(np.array([box.lows, box.highs]))
            nearest = Box(lows, highs, box.choices)
            on_steps = scales.rounded(box), scales.rounded(nearest)
            tries = [self.improved(each, FINE, keep_steps=True) for each in on_steps]
        return max((scales.fitted(each, self.holds) for each in tries), key=scales.log_volume)

    def sample(self) -> Array:
        """Points with the values that must be included."""
        findings, including = self._findings, self._scales.including
        points = np.vstack(
            [findings.tested[-SAMPLE // 2 :], findings.manifold.sample(SAMPLE, self._rng)]
        )
        points[:, list(including)] = [values[0] for values in including.values()]
        return np.unique(points, axis=0)

    def _starts(self) -> Iterator[Box]:
        """The point with most room, the middles of clusters of passing points, and far ones."""
        scales, points = self._scales, self.sample()
        values, choices = points[:, scales.ordered], points[:, scales.unordered].astype(int)
        values = np.clip(values, *scales.axis.ends)
        points = self._placed(values, choices)
        rooms = np.where(scales.allows(values, values), self.room(points), -np.inf)
        order = np.argsort(-rooms, kind="stable")[: max(int(0.7 * np.sum(rooms >= 0)), 1)]
        places = np.hstack([scales.axis.position(values), 10 * choices])[order]
        groups, rows = clusters(places, STARTS if self._size <= 10 else 1), [0]
        for members in (np.arange(len(order)), *(np.flatnonzero(groups == k) for k in set(groups))):
            offsets = places[members] - places[members].mean(axis=0)
            rows.append(int(members[np.linalg.norm(offsets, axis=1).argmin()]))
        distances = np.linalg.norm(places - places[0], axis=1)
        for _ in range(STARTS + 1 if self._size <= 10 else 0):  # the best box may lie off center
            rows.append(row := int(distances.argmax()))
            distances = np.minimum(distances, np.linalg.norm(places - places[row], axis=1))
        for row in dict.fromkeys(rows):
            middle = places[row, : self._size]
            lows, highs = scales.axis.nearest(middle - 0.01), scales.axis.nearest(middle + 0.01)
            lows, highs = np.fmin(lows, scales.kept[0]), np.fmax(highs, scales.kept[1])
            yield Box(lows, highs, scales.choices_with(choices[order[row]].tolist()))

    def _promise(self, box: Box) -> float:
        """The log volume, less what the worst cut would take."""
        scales = self._scales
        here = np.append(scales.axis.position(box.lows), scales.axis.position(box.highs))
        cuts, limits = self._cuts(box) if self._size else (np.zeros((0, 0)), np.zeros(0))
        excess = float((cuts @ here - limits).max(initial=0))
        width = np.exp(scales.log_volumes(box.lows, box.highs) / max(self._size, 1))
        return scales.log_volume(box) - excess * math.sqrt(self._size) / float(width)

    def best(self) -> Box | None:
        scales, found = self._scales, list[Box]()
        tried: list[tuple[Array, object]] = []
        rough = [self.improved(start, ROUGH) for start in self._starts()]
        for box in sorted(rough, key=self._promise, reverse=True)[:3]:
            ends = scales.axis.position(np.array([box.lows, box.highs]))
            if found and (len(tried) > 1 or _alike(tried[0], (ends, box.choices))):
                continue
            tried.append((ends, box.choices))
            found += filter(None, [self.finished(box)])
        if not found:
            return None

        def solve(box: Box) -> Box | None:
            return box if self.holds(box) else self.finished(self.improved(box, ROUGH))

        return scales.with_more_choices(max(found, key=scales.log_volume), solve)


def _alike(one: tuple[Array, object], other: tuple[Array, object]) -> bool:
    """Whether two boxes, as positions and choices, share most of every width."""
    (low, high), (first, last) = one[0], other[0]
    shared = np.minimum(high, last) - np.maximum(low, first)
    return one[1] == other[1] and bool((shared >= np.maximum(high - low, last - first) / 2).all())


def _widest(
    start: Array, cuts: Array, limits: Array, bounds: tuple[Array, Array], gaps: Array
) -> list[Array]:
    """The lower and upper positions. A last variable says by how much they break the cuts."""
    from scipy.optimize import minimize

    size, (least, most) = len(gaps), bounds
    reachable = np.maximum(cuts * least, cuts * most).sum(axis=1) > limits
    across = np.hstack([-np.eye(size), np.eye(size), np.zeros((size, 1))])
    rows = np.vstack([np.hstack([-cuts, np.ones((len(cuts), 1))])[reachable], across])
    offsets = np.append(limits[reachable], np.zeros(size))
    start = np.clip(start, least, most)
    start = np.append(start, (cuts @ start - limits).max(initial=0))
    scale = float(np.mean(across @ start + gaps)) + 1e-3  # makes the slopes about 1

    def loss(x: Array) -> tuple[float, Array]:
        widths = np.maximum(across @ x, 0) + gaps + 1e-4 * scale
        slopes = -scale / widths @ across
        slopes[-1] = PENALTY * size
        return float(PENALTY * size * x[-1] - scale * np.log(widths).sum()), slopes

    found = minimize(  # type: ignore[call-overload]
        loss,
        start,
        jac=True,
        method="SLSQP",
        bounds=[*zip(least, most, strict=True), (0, None)],
        constraints={"type": "ineq", "fun": lambda x: rows @ x + offsets, "jac": lambda _: rows},
        options={"maxiter": 30, "ftol": 1e-5 * scale},
    )
    ends = np.clip((found.x if np.isfinite(found.x).all() else start)[:-1], least, most)
    return np.split(np.where(np.abs(ends) > 1 - 1e-9, np.sign(ends), ends), 2)
