"""Chooses what to draw of a space: which parameters vary, and where the others stand."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.analysis.findings import Findings
from alframe.analysis.line import column_of, point_at
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.question import point_key
from alframe.report.extents import Extent
from alframe.report.outcome import Outcome

MOST_SLICES = 6
MOST_PAIRED = 4  # parameters, which make six pairs
SAMPLE = 1000
ANCHORS = 24
COARSE = 14  # points along each side of a slice that is only tried


@attrs.frozen(eq=False)
class Slice:
    """The one or two `columns` vary, and the others are those of `anchor`."""

    extents: Sequence[Extent]
    columns: tuple[int, ...]
    anchor: Array

    @property
    def held(self) -> list[int]:
        return [column for column in range(len(self.anchor)) if column not in self.columns]

    def points(self, values: Sequence[Array]) -> Array:
        """For these values of each column, every combination. The first changes fastest."""
        snapped = (self.extents[c].snapped(x) for c, x in zip(self.columns, values, strict=True))
        grid = np.stack(np.meshgrid(*snapped), axis=-1).reshape(-1, len(values))
        points = np.tile(self.anchor, (len(grid), 1))
        points[:, self.columns] = grid
        return points

    def distances(self, points: Array) -> Array:
        """How far off the slice each point is, as the greatest share of an extent."""
        gaps = [np.zeros(len(points))]
        for column in self.held:
            extent, values, own = self.extents[column], points[:, column], self.anchor[column]
            gap = values != own if extent.choices else extent.share(values) - extent.share(own)
            gaps.append(np.abs(gap * 1.0))
        return np.asarray(np.max(gaps, axis=0))


def conflict_points(result: Outcome) -> Array:
    """The points that refuted the run, in the order asked."""
    asked = {point_key(point): turn for turn, point in enumerate(result.history.points)}
    points = sorted((x for x, _ in result.conflict), key=lambda x: asked.get(point_key(x), -1))
    return np.reshape(points, (-1, result.classifier.manifold.point_size))


def choose_slices(
    findings: Findings,
    extents: Sequence[Extent],
    at: Mapping[str, Any] | None,
    along: Sequence[str] | str | None,
    conflict: Array,
    most: int,
) -> list[Slice]:
    """Up to `most` slices. They pass through the last of `conflict`, or cut the boundary."""
    manifold, names = findings.manifold, [extent.name for extent in extents]
    given = point_at(manifold, at, names)
    pinned = {c: given[c] for c, name in enumerate(names) if at is not None and name in at}
    free = [column for column in range(len(names)) if column not in pinned]
    wanted = [column_of(manifold, n) for n in ([along] if isinstance(along, str) else along or ())]
    if along is not None and not (len(wanted) == len(set(wanted) & set(free)) in (1, 2)):
        raise ArgumentError("along must name one or two parameters to which at gives no value")
    if not free:
        raise ArgumentError("at must leave out the one or two parameters to draw")
    if len(free) == len(wanted or free) <= 2:
        return [Slice(extents, tuple(wanted or free), given)]
    sample = _with(pinned, _sample(findings, extents))
    alike = (conflict == conflict[:1]).all(axis=0)  # a conflict shows along the others
    ranked = sorted(free, key=lambda column: (alike[column], -_flips(findings, sample, column)))
    pairs = [tuple(wanted)] if wanted else _pairs(ranked, extents)
    anchors = _with(pinned, conflict[-1:] if len(conflict) else _anchors(findings, extents, sample))
    slices = [_best_cut(findings, extents, pair, anchors) for pair in pairs[:most]]
    choice = next((c for c in ranked if extents[c].choices and c not in pairs[0]), None)
    if len(pairs) > 1 or choice is None or most == 1 or len(conflict):
        return slices
    # One for each choice, at the same values otherwise, so that they can be compared.
    (best,), count = slices, min(len(extents[choice].choices), most)
    return [attrs.evolve(best, anchor=_with({choice: k}, best.anchor)) for k in range(count)]


def _with(values: Mapping[int, float], points: Array) -> Array:
    points = points.copy()
    points[..., list(values)] = list(values.values())
    return points


def _sample(findings: Findings, extents: Sequence[Extent]) -> Array:
    shares = np.random.default_rng(0).random((len(extents), SAMPLE))
    drawn = np.transpose([w.snapped(w.at(x)) for w, x in zip(extents, shares, strict=True)])
    return np.vstack([drawn, findings.tested[-SAMPLE:]])  # those find a small region too


def _flips(findings: Findings, sample: Array, column: int) -> int:
    """How often the label changes with this parameter alone."""
    moved = sample.copy()
    moved[:, column] = np.roll(sample[:SAMPLE, column], 1)[np.arange(len(sample)) % SAMPLE]
    return int(np.count_nonzero(findings.predicted(moved) != findings.predicted(sample)))


def _pairs(ranked: list[int], extents: Sequence[Extent]) -> list[tuple[int, ...]]:
    """Of the parameters that matter most. A choice gets an axis only if no other is left."""
    ordered = [column for column in ranked if not extents[column].choices]
    chosen = ordered if len(ordered) > 1 else [*ordered, *(c for c in ranked if c not in ordered)]
    pairs = itertools.combinations(chosen[:MOST_PAIRED], 2)
    return [tuple(sorted(pair, key=lambda c: (bool(extents[c].choices), c))) for pair in pairs]


def _anchors(findings: Findings, extents: Sequence[Extent], sample: Array) -> Array:
    """The middle, and points of each predicted label that are near it, with round values."""
    shares = np.transpose([w.share(x) for w, x in zip(extents, sample.T, strict=True)])
    order = np.argsort(np.linalg.norm(shares - 0.5, axis=1))
    order = order[findings.manifold.contains(sample[order])]
    labels = findings.predicted(sample[order])
    kinds = np.unique(labels)
    near = [row for kind in kinds for row in order[labels == kind][: ANCHORS // len(kinds)]]
    rows = np.clip([[0.5] * len(extents), *shares[near]], 0, 1)
    return np.array([[w.rounded(x) for w, x in zip(extents, row, strict=True)] for row in rows])


def _best_cut(
    findings: Findings, extents: Sequence[Extent], columns: tuple[int, ...], anchors: Array
) -> Slice:
    """The first slice whose labels are at least half as mixed as those of any."""
    slices = [Slice(extents, columns, anchor) for anchor in anchors]
    values = [extents[column].at(np.linspace(0, 1, COARSE)) for column in columns]

    def mixture(cut: Slice) -> float:
        points = np.vstack([cut.points(values), cut.anchor])
        labels = findings.predicted(points)[findings.manifold.contains(points)]
        return float(len(labels) - np.bincount(labels).max()) if len(labels) else -1.0

    mixtures = np.array([mixture(cut) for cut in slices])
    return slices[int(np.argmax(mixtures >= mixtures.max() / 2))]
