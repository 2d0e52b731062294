"""Choosing questions: by the doubt that they would remove, or to look where nothing is known."""

from __future__ import annotations

from collections.abc import Sequence

import attrs
import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.candidates import Points, Source
from alframe_version_spaces.smooth.process import Process, squared_distances
from alframe_version_spaces.smooth.region import Region, all_but_each, least_deviates

PROBES = 384
ON_BOUNDARY = 96
OFF_BOUNDARY = 48
OUTER = 48
MOST_PENDING = 64
UNSEEN = 0.3  # the noise of a pending answer, as a share of the variance at its point
CORNERS = 24  # answers, during which the search for a label also tries the corners
RAW = 1.0
SHARP = 1.0
POWER = 1.0
WIDTH = 1


@attrs.frozen(eq=False)
class Chooser:
    source: Source
    probes: Points
    """From the run's density."""
    answered: Points
    pending: Points
    skipped: Points

    def explore(self, count: int) -> list[Array]:
        """By turns the point that is nearest to the most mass, and one far from all others."""
        source = self.source
        asked = self.answered.joined(self.pending, self.skipped).rows
        candidates = source.scattered(128)
        if len(asked) < CORNERS and source.listed is None:
            candidates = candidates.joined(source.stretched(candidates.points[:64], 1e9))
        candidates = candidates.at(source.is_wanted(candidates.points))
        everyone = np.vstack([candidates.rows, self.probes.rows])
        gaps = squared_distances(everyone, asked).min(axis=1, initial=1e6)
        distances, size = squared_distances(candidates.rows, everyone), len(candidates.rows)
        welcome, chosen = self._answerable(candidates.rows), list[Array]()
        while len(chosen) < count:
            if (len(asked) + len(chosen)) % 3 == 2:
                merits = gaps[:size]
            else:
                merits = np.maximum(gaps[size:] - distances[:, size:], 0).sum(axis=1)
            if (best := self._best(candidates, merits * welcome, chosen)) is None:
                break
            gaps = np.minimum(gaps, distances[best])
        return chosen

    def refine(self, regions: Sequence[Region], count: int) -> list[Array]:
        """The points whose answers would most shrink the doubt that is summed over the density."""
        candidates, masses = self._candidates(regions)
        welcome = self._answerable(candidates.rows) * self.source.is_wanted(candidates.points)
        rows = np.vstack([candidates.rows, self.pending.rows[-MOST_PENDING:]])
        padding = (0, len(rows) - len(masses))
        doubts = _doubts(regions, rows, np.pad(masses * welcome, padding))
        for row in range(len(masses), len(rows)):
            for doubt in doubts:
                doubt.once_asked(row)
        chosen: list[Array] = []
        while len(chosen) < count:
            merits = sum((doubt.merits() for doubt in doubts), np.full(len(rows), 1e-200))
            if (best := self._best(candidates, merits[: len(masses)] * welcome, chosen)) is None:
                break
            if len(chosen) < count:
                for doubt in doubts:
                    doubt.once_asked(best)
        return chosen

    def _candidates(self, regions: Sequence[Region]) -> tuple[Points, Array]:
        """Points to ask or to doubt, and how much of the density's doubt each stands for."""
        source = self.source
        probes = self.probes
        sureness = np.abs(least_deviates(regions, probes.rows))
        order = np.argsort(sureness + 1e3 * ~source.is_wanted(probes.points), kind="stable")
        doubtful = probes.at(order[: ON_BOUNDARY + OFF_BOUNDARY])
        if source.listed is not None:
            near = source.shortlist(regions, ON_BOUNDARY).joined(source.scattered(OFF_BOUNDARY))
            masses = np.repeat([1.0, 0.1], [len(doubtful.rows), len(near.rows)])
            return doubtful.joined(near), masses
        others = probes.at(order[:256]).joined(self.answered.at(np.s_[-128:]))
        edge, found = source.crossings(regions, probes.at(order[:ON_BOUNDARY]), others)
        outer = source.stretched(source.scattered(2 * OUTER).points)
        outer_edge, _ = source.crossings(regions, outer.at(np.s_[:OUTER]), outer)
        bells = np.exp(-((SHARP * sureness[order]) ** 2) / 2)
        share = max(bells[:ON_BOUNDARY].mean(), 1e-3)
        parts = edge, doubtful, outer_edge, outer.at(np.s_[:16])
        masses = np.repeat([share, RAW, 0.0, 0.0], [len(part.rows) for part in parts])
        return edge.joined(*parts[1:]), masses

    def _answerable(self, rows: Array) -> Array:
        """Near 0 where the nearest question was skipped, and near 1 where it was answered."""
        if not len(self.skipped.rows):
            return np.ones(len(rows))
        skip = squared_distances(rows, self.skipped.rows).min(axis=1)
        answer = squared_distances(rows, self.answered.rows).min(axis=1, initial=4.0)
        return np.asarray(1 / (1 + (1.5 * answer / (skip + 1e-12)) ** 3))

    def _best(self, candidates: Points, merits: Array, chosen: list[Array]) -> int | None:
        """Add the best point that can be asked to `chosen`, and give its position."""
        for row in np.argsort(-merits, kind="stable"):
            point = candidates.points[row]
            is_fresh = not any(np.array_equal(point, other) for other in chosen)
            if merits[row] > 0 and is_fresh and self.source.is_open(point):
                chosen.append(point)
                return int(row)
        return None


class Doubt:
    """What an answer at each of some points would tell about one face at the others."""

    def __init__(self, covariance: Array, blurs: Array, weights: Array, gains: Array) -> None:
        self._covariance, self._blurs = covariance, blurs
        self._variances = np.abs(covariance.diagonal()) + blurs
        self._weights, self._gains = weights / self._variances, gains

    def merits(self) -> Array:
        left = np.abs(self._covariance.diagonal()) + self._blurs
        return np.asarray(self._gains * (self._covariance**2 @ self._weights) / self._variances)

    def once_asked(self, row: int) -> None:
        """Leave the doubt that remains whatever the answer there."""
        along = self._covariance[row].copy()
        noise = UNSEEN * self._variances[row] / max(self._gains[row], 1e-9)
        self._covariance -= np.outer(along, along / (abs(along[row]) + noise))


def _doubts(regions: Sequence[Region], rows: Array, masses: Array) -> list[Doubt]:
    from scipy.special import ndtr

    moments = [[face.moments(rows) for face in region.faces] for region in regions]
    deviates = [
        np.array(
            [m / np.sqrt(v + f.kernel.blur**2) for f, (m, v, _) in zip(r.faces, own, strict=True)]
        )
        for r, own in zip(regions, moments, strict=True)
    ]
    insides = np.array([ndtr(own).prod(axis=0) for own in deviates])
    passes = np.where([[region.side > 0] for region in regions], insides, 1 - insides)
    doubts = []
    for region, own, scores, inside, matters in zip(
        regions, moments, deviates, insides, all_but_each(passes), strict=True
    ):
        # How fast the chance of the region's label changes with each face.
        slopes = all_but_each(ndtr(scores)) * np.exp(-(scores**2) / 2)
        for face, (_, variances, explained), slope in zip(region.faces, own, slopes, strict=True):
            weights = masses * matters * slope**POWER
            if WIDTH:
                widths = np.sqrt(variances) / (np.linalg.norm(face.gradients(rows), axis=1) + 1e-9)
                weights = weights * np.minimum(widths, 0.5) ** WIDTH * 100
            if weights.sum() < 1e-6 * masses.sum() and doubts:
                continue
            gains = slope**2 / (2 * np.pi * (inside * (1 - inside) + 1e-3))
            covariance = face.kernel(rows, rows) - explained @ explained.T
            blurs = face.kernel.blur**2 + 1e-3 * variances + 1e-10
            doubts.append(
                Doubt(covariance, blurs, weights, np.ones(len(rows)) if region.measured else gains)
            )
    return doubts
