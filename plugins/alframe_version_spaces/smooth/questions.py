"""Choosing questions: by the uncertainty that they would remove, or to explore."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import attrs
import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth import coverage
from alframe_version_spaces.smooth.acquisition import Uncertainty, uncertainties_at
from alframe_version_spaces.smooth.candidates import Points, Source
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.region import Region, least_deviates

PROBES = 512
ON_BOUNDARY = 192
OFF_BOUNDARY = 32
OUTER = 96
MOST_RECENT = 64  # of the pending questions or the outliers, those that are weighed
CORNERS = 24  # answers, during which the search for a label also tries the corners
# The mass of a part with no question, from which on it gets one: over the number of questions,
# and at least. For a ball it is counted for each coordinate.
BALL, SMALLEST_BALL = 3.5, 0.04
SIDE, SMALLEST_SIDE = 1.5, 0.045
SIDE_IF_MEASURED = 4.0  # numbers show a second face from afar
CERTAIN = 3.0  # deviations
MEASURED_WITHIN = 0.3  # so near an answer, only the boundary itself is worth a question
BESIDE = 0.06  # a distance in the model's frame


@attrs.frozen(eq=False)
class Chooser:
    source: Source
    probes: Points
    """From the run's density."""
    answered: Points
    pending: Points
    skipped: Points

    @property
    def asked(self) -> tuple[Points, Points, Points]:
        return self.answered, self.pending, self.skipped

    def in_frame(self, frame: Frame) -> Chooser:
        if frame is self.source.frame:
            return self
        source = attrs.evolve(self.source, frame=frame)
        return Chooser(source, *(source.located(p.points) for p in (self.probes, *self.asked)))

    def allowed(self, candidates: Points) -> Array:
        """From 0 to 1, how far each is wanted and likely to be answered."""
        return np.asarray(
            self._answerable(candidates.rows) * self.source.is_wanted(candidates.points)
        )

    def explore(self, count: int) -> list[Array]:
        """By turns the point that is nearest to the most mass, and one far from all others."""
        source = self.source
        asked = Points.joined(*self.asked).rows
        candidates = source.scattered(128)
        if len(asked) < CORNERS and source.listed is None:
            candidates = candidates.joined(source.stretched(candidates.points[:64], 1e9))
        candidates = candidates.at(source.is_wanted(candidates.points))
        everyone = np.vstack([candidates.rows, self.probes.rows])
        gaps = squared_distances(everyone, asked).min(axis=1, initial=1e6)
        distances, size = squared_distances(candidates.rows, everyone), len(candidates.rows)
        allowed, chosen = self._answerable(candidates.rows), list[Array]()
        while len(chosen) < count:
            if (len(asked) + len(chosen)) % 3 == 2:
                utilities = gaps[:size]
            else:
                utilities = np.maximum(gaps[size:] - distances[:, size:], 0).sum(axis=1)
            if (best := self.best(candidates, utilities * allowed, chosen)) is None:
                break
            gaps = np.minimum(gaps, distances[best])
        return chosen

    def fill_gap(self, regions: Sequence[Region]) -> list[Array]:
        """A point in a part with much mass and no question, which may hide an island or a side."""
        source, chosen = self.source, list[Array]()
        asked = Points.joined(*self.asked).rows
        points = source.scattered(64)
        least = max(BALL * asked.shape[1] / len(asked), SMALLEST_BALL)
        masses = coverage.empty_balls(points.rows, asked, self.probes.rows) - least
        if self.best(points, masses * source.is_wanted(points.points), chosen) is not None:
            return chosen
        points = self.probes.at(source.is_wanted(self.probes.points))
        if source.listed is not None:
            points = source.scattered(PROBES)
        if len(points.rows):
            depths = coverage.depths(regions, points.rows)
            beyond = depths > coverage.depths(regions, asked).max(axis=0)
            side = np.argmax(beyond.sum(axis=0))
            mass = SIDE_IF_MEASURED if any(region.measured for region in regions) else SIDE
            if beyond[:, side].sum() > max(mass / len(asked), SMALLEST_SIDE) * PROBES:
                self.best(points, beyond[:, side] * (1 + np.abs(depths[:, side])), chosen)
        return chosen

    def confirm(self, regions: Sequence[Region], count: int) -> list[Array]:
        """Points beside outliers, until each has two neighbours: is it wrong, or an island?"""
        source, chosen = self.source, list[Array]()
        rows = np.array([row for region in regions for row in region.outliers[-MOST_RECENT:]])
        if source.listed is not None or not len(rows):
            return chosen
        gaps = squared_distances(rows, Points.joined(*self.asked).rows)
        gaps = gaps[(gaps < (1.5 * BESIDE) ** 2).sum(axis=1) < 3, : len(self.answered.rows)]
        if not len(gaps := gaps[:PROBES]):
            return chosen
        lonely, ends = self.answered.at(gaps.argmin(axis=1)), self.probes.at(np.s_[: len(gaps)])
        shares = BESIDE / np.maximum(np.linalg.norm(ends.rows - lonely.rows, axis=1), BESIDE)
        near = source.located(source.manifold.points_between(lonely.points, ends.points, shares))
        is_near = np.linalg.norm(near.rows - lonely.rows, axis=1) < 1.5 * BESIDE
        utilities = 1.0 * (is_near & source.is_wanted(near.points))
        for _ in range(count):
            self.best(near, utilities, chosen)
        return chosen

    def refine(self, regions: Sequence[Region], count: int, far: list[Array]) -> list[Array]:
        """The points that most shrink the uncertainty over the density, and after them `far`."""
        if len(far) >= count:
            return far
        candidates, masses = self._candidates(regions)
        allowed = self.allowed(candidates)
        rows = np.vstack([candidates.rows, self.pending.rows[-MOST_RECENT:]])
        padding = (0, len(rows) - len(masses))
        uncertainties = uncertainties_at(regions, rows, np.pad(masses * allowed, padding))
        chosen = self.most_telling(candidates, allowed, uncertainties, len(rows), far[:], count)
        return chosen[len(far) :] + far

    def most_telling(
        self,
        candidates: Points,
        allowed: Array,
        uncertainties: Sequence[Uncertainty],
        n_rows: int,
        chosen: list[Array],
        count: int,
    ) -> list[Array]:
        """Fill `chosen` up to `count`. The rows after the candidates are asked already."""
        asked = list(range(len(allowed), n_rows))
        while len(chosen) < count:
            for row, uncertainty in itertools.product(asked, uncertainties):
                uncertainty.condition_on(row)
            utilities = sum((u.utilities() for u in uncertainties), np.full(n_rows, 1e-200))
            if (best := self.best(candidates, utilities[: len(allowed)] * allowed, chosen)) is None:
                break
            asked = [best]
        return chosen

    def _candidates(self, regions: Sequence[Region]) -> tuple[Points, Array]:
        """Points to ask or to weigh, and how much of the density's uncertainty each stands for."""
        source = self.source
        probes = self.probes
        certainty = np.abs(least_deviates(regions, probes.rows))
        order = np.argsort(certainty + 1e3 * ~source.is_wanted(probes.points), kind="stable")
        uncertain = probes.at(order[: 2 * OFF_BOUNDARY : 2])
        if source.listed is not None:
            near = source.shortlist(regions, ON_BOUNDARY).joined(source.scattered(OFF_BOUNDARY))
            masses = np.repeat([1.0, 0.1], [len(uncertain.rows), len(near.rows)])
            return uncertain.joined(near), masses
        inner = probes.at(order[: 2 * ON_BOUNDARY]).joined(self.answered.at(np.s_[-48:]))
        outer = source.stretched(source.scattered(2 * OUTER).points)
        edge, outer_edge = source.crossings(regions, (inner, ON_BOUNDARY), (outer, OUTER))
        if len(edge.rows):
            # An answer that is censored leaves a little uncertainty, however often it is asked.
            kept = certainty[order[: 2 * OFF_BOUNDARY : 2]] < CERTAIN
            if all(region.measured for region in regions):
                gaps = squared_distances(uncertain.rows, self.answered.rows).min(axis=1)
                kept &= gaps > MEASURED_WITHIN**2
            uncertain = uncertain.at(kept)
        bells = np.exp(-(certainty[order] ** 2) / 2)
        share = max(bells[:ON_BOUNDARY].mean(), 1e-3)
        parts = edge, uncertain, outer_edge, outer.at(np.s_[:8])
        masses = np.repeat([share, 1.0, 0.0, 0.0], [len(part.rows) for part in parts])
        return edge.joined(*parts[1:]), masses

    def _answerable(self, rows: Array) -> Array:
        """Near 0 where the nearest question was skipped, and near 1 where it was answered."""
        if not len(self.skipped.rows):
            return np.ones(len(rows))
        skip = squared_distances(rows, self.skipped.rows).min(axis=1)
        answer = squared_distances(rows, self.answered.rows).min(axis=1, initial=4.0)
        return np.asarray(1 / (1 + (1.5 * answer / (skip + 1e-12)) ** 3))

    def best(self, candidates: Points, utilities: Array, chosen: list[Array]) -> int | None:
        """Add the best point that can be asked to `chosen`, and give its position."""
        for row in np.argsort(-utilities, kind="stable"):
            point = candidates.points[row]
            is_fresh = not any(np.array_equal(point, other) for other in chosen)
            if utilities[row] > 0 and is_fresh and self.source.is_open(point):
                chosen.append(point)
                return int(row)
        return None
