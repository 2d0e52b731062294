"""Slices through a space: which to show, and what lies on them. Plots and the page draw these."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.analysis.design.rules import Sketch
from alframe.analysis.design.space import DesignSpace
from alframe.analysis.findings import Findings
from alframe.analysis.line import column_of, point_at
from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces.rule import UNDECIDED
from alframe.report.extents import Extent
from alframe.report.outcome import Outcome
from alframe.report.views import View, choose_view, design_view

MOST_SLICES, MOST_MAPS = 6, 3
MOST_PARAMETERS = 100
NEAR = 0.1  # of each held parameter's range, within which an answer is shown on a slice
MOST_PAIRED = 4  # parameters, which make six pairs
GRID = 10
SAMPLE = 1000
ANCHORS = 24
COARSE = 14  # points along each side of a slice that is only tried


OUTSIDE, UNANSWERED = -1, -2


class Regions(NamedTuple):
    """Arrays with a row for each value up a slice, and a column for each across it."""

    labels: Array
    """The predicted label, or `OUTSIDE` the space, or `UNANSWERED` where crashes are expected."""
    is_proven: Array


class Marks(NamedTuple):
    """Answers, and where they lie."""

    places: Array
    """Their values of the parameters that are drawn."""
    labels: Array
    distances: Array
    """From the slice, as the greatest share of a held parameter's extent."""


@attrs.frozen(eq=False)
class Slice:
    """The one or two `columns` vary, and the others are those of `anchor`."""

    view: View
    columns: tuple[int, ...]
    anchor: Array

    @property
    def findings(self) -> Findings:
        return self.view.findings

    @property
    def extents(self) -> Sequence[Extent]:
        return self.view.extents

    @property
    def levels(self) -> list[float]:
        """On a map of the probability of failure, where its colour changes. Empty on any other."""
        return self.findings.rule.levels if isinstance(self.findings.rule, Sketch) else []

    def bands(self, values: Sequence[Array]) -> Array:
        """For each point of the map, how many of the `levels` its probability exceeds."""
        rule, space, points = self.findings.rule, self.findings.manifold, self.points(values)
        assert isinstance(rule, Sketch)
        bands = by_blocks(lambda block: (rule.rooms(space, block)[0] < 0).sum(axis=1), points)
        is_allowed = self.findings.predicted(points) == 1
        return np.where(is_allowed, bands.clip(max=1), bands.clip(min=2)).reshape(
            -1, len(values[0])
        )

    @property
    def band_names(self) -> list[str]:
        levels = self.levels
        between = [f"{low:g} to {high:g}" for low, high in itertools.pairwise(levels)]
        return [f"fails under {levels[0]:g}", *between, f"over {levels[-1]:g}"]

    @property
    def recommended(self) -> Array:
        """The places of the best design, or of the user's, where the slice passes through it."""
        through = self.view.through if self.view.design else self.view.through[:0]
        return np.asarray(through[:, self.columns])

    def sharpened(self) -> Slice:
        """With a design space sketched anew on this slice alone."""
        if not isinstance(rule := self.findings.rule, Sketch):
            return self
        space, rng = self.findings.manifold, np.random.default_rng(0)
        grid, fine = (
            self.points([side.at(np.linspace(0, 1, count)) for side in self.sides])
            for count in (GRID, 8 * GRID)
        )
        if not len(fine := fine[space.contains(fine)]):
            return self
        rule = Sketch(rule.exact)
        points = np.vstack([grid, fine[:1], self.anchor if len(self.view.through) else fine[-1]])
        for share in (0.2, 0.05, 0):  # ever nearer the boundary, which a grid may step over
            rule = rule.refined(points[space.contains(points)])
            nearest = np.argsort(np.abs(rule.scores(space, fine)))[: 1 + int(share * len(fine))]
            points = fine[rng.choice(nearest, 6 * GRID)]
        findings = attrs.evolve(self.findings, rule=rule)
        return attrs.evolve(self, view=self.view._replace(findings=findings))

    @property
    def held(self) -> list[int]:
        return [column for column in range(len(self.anchor)) if column not in self.columns]

    def points(self, values: Sequence[Array]) -> Array:
        """For these values of each column, every combination. The first changes fastest."""
        snapped = (
            self.extents[c].axis.snapped(x) for c, x in zip(self.columns, values, strict=True)
        )
        grid = np.stack(np.meshgrid(*snapped), axis=-1).reshape(-1, len(values))
        points = np.tile(self.anchor, (len(grid), 1))
        points[:, self.columns] = grid
        return points

    @property
    def sides(self) -> list[Extent]:
        return [self.extents[column] for column in self.columns]

    @property
    def held_values(self) -> dict[str, Any]:
        """By name, with those that the study fixes."""
        if not (manifold := self.findings.manifold).box_axes:
            return {self.extents[column].name: float(self.anchor[column]) for column in self.held}
        drawn = [side.name for side in self.sides]
        return {name: x for name, x in manifold.values(self.anchor).items() if name not in drawn}

    def regions(self, values: Sequence[Array], stride: int = 1) -> Regions:
        """Of all combinations. Away from any boundary, one in each `stride` stands for the rest."""
        from scipy.ndimage import maximum_filter, minimum_filter

        coarse = [each[stride // 2 :: stride] for each in values]
        kinds = self._kinds(self.points(coarse)).reshape(-1, len(coarse[0]))
        if stride > 1:
            is_mixed = (maximum_filter(kinds, 3) != minimum_filter(kinds, 3)) | (len(values) == 1)
            block = np.ones((stride if len(values) > 1 else 1, stride), dtype=int)
            kinds, is_mixed = np.kron(kinds, block), np.kron(is_mixed, block) > 0
            kinds[is_mixed] = self._kinds(self.points(values)[is_mixed.ravel()])
        return Regions(kinds // 2, kinds % 2 == 1)

    def _kinds(self, points: Array) -> Array:
        """Twice the label, and 1 more where it is proven."""
        findings, kinds = self.findings, np.full(len(points), 2 * OUTSIDE)

        def within(points: Array) -> Array:
            found = 2 * findings.predicted(points) + (findings.proven(points) != UNDECIDED)
            return np.where(findings.is_answerable(points), found, 2 * UNANSWERED)

        if (inside := findings.manifold.contains(points)).any():
            kinds[inside] = by_blocks(within, points[inside])
        return kinds

    def marks(self, pairs: Sequence[tuple[Array, Any]]) -> Marks:
        points = np.reshape([point for point, _ in pairs], (-1, len(self.anchor)))
        return self._marks(points, self.findings.labels_of(answer for _, answer in pairs))

    @property
    def missed(self) -> Marks:
        """The questions that got no answer."""
        return self._marks(self.findings.missed, np.full(len(self.findings.missed), UNANSWERED))

    def _marks(self, points: Array, labels: Array) -> Marks:
        gaps = [np.zeros(len(points))]
        for column in self.held:
            extent, values, own = self.extents[column], points[:, column], self.anchor[column]
            gap = values != own if extent.axis.choices else extent.share(values) - extent.share(own)
            gaps.append(np.abs(gap * 1.0))
        return Marks(points[:, self.columns], labels, np.max(gaps, axis=0))


def choose_slices(
    result: Outcome,
    at: Mapping[str, Any] | None,
    along: Sequence[str] | str | None = None,
    most: int = MOST_SLICES,
    of_settings: bool = False,
) -> list[Slice]:
    """Up to `most` slices. They pass through what refuted the run, or cut the boundary."""
    if (size := result.findings.manifold.point_size) > MOST_PARAMETERS:
        raise ArgumentError(f"at most {MOST_PARAMETERS} parameters can be drawn, not {size:,}")
    along = [along] if isinstance(along, str) else along
    view = choose_view(result, at, along or (), of_settings)
    slices = _slices(view, along, min(most, MOST_MAPS) if view.design else most)
    return [cut.sharpened() for cut in slices]


def design_slices(
    design: DesignSpace, at: Any, along: Sequence[str] | str | None, most: int
) -> list[Slice]:
    along = [along] if isinstance(along, str) else along
    slices = _slices(design_view(design, at), along, min(most, MOST_MAPS))
    return [cut.sharpened() for cut in slices]


def _slices(view: View, along: Sequence[str] | None, most: int) -> list[Slice]:
    findings, extents, at, conflict = view[:4]
    manifold = findings.manifold
    names = [extent.name for extent in extents]
    given = point_at(manifold, at, names)
    pinned = {c: given[c] for c, name in enumerate(names) if at is not None and name in at}
    free = [column for column in range(len(names)) if column not in pinned]
    free = [column for column in free if extents[column].axis.count != 1]
    wanted = [column_of(manifold, n) for n in along or ()]
    if along is not None and not (len(wanted) == len(set(wanted) & set(free)) in (1, 2)):
        raise ArgumentError("along must name one or two parameters to which at gives no value")
    if not free:
        raise ArgumentError("at must leave out the one or two parameters to draw")
    if len(free) == len(wanted or free) <= 2:
        return [Slice(view, tuple(wanted or free), given)]
    sample = _with(pinned, _sample(findings, extents))
    alike = (conflict == conflict[:1]).all(axis=0)  # a conflict shows along the others
    ranked = sorted(free, key=lambda column: (alike[column], -_flips(findings, sample, column)))
    pairs = [tuple(wanted)] if wanted else _pairs(ranked, extents)
    anchors = _with(pinned, conflict[-1:] if len(conflict) else _anchors(findings, extents, sample))
    slices = [_best_cut(view, pair, anchors) for pair in pairs[:most]]
    choice = next((c for c in ranked if extents[c].axis.choices and c not in pairs[0]), None)
    if len(pairs) > 1 or choice is None or most == 1 or len(conflict):
        return slices
    # One for each choice, at the same values otherwise, so that they can be compared.
    (best,), count = slices, min(len(extents[choice].axis.choices), most)
    return [attrs.evolve(best, anchor=_with({choice: k}, best.anchor)) for k in range(count)]


def _with(values: Mapping[int, float], points: Array) -> Array:
    points = points.copy()
    points[..., list(values)] = list(values.values())
    return points


def _sample(findings: Findings, extents: Sequence[Extent]) -> Array:
    shares = np.random.default_rng(0).random((len(extents), SAMPLE))
    drawn = np.transpose([w.axis.snapped(w.at(x)) for w, x in zip(extents, shares, strict=True)])
    return np.vstack([drawn, findings.tested[-SAMPLE:]])  # those find a small region too


def _flips(findings: Findings, sample: Array, column: int) -> int:
    """How often the label changes with this parameter alone."""
    moved = sample.copy()
    moved[:, column] = np.roll(sample[:SAMPLE, column], 1)[np.arange(len(sample)) % SAMPLE]
    return int(np.count_nonzero(findings.predicted(moved) != findings.predicted(sample)))


def _pairs(ranked: list[int], extents: Sequence[Extent]) -> list[tuple[int, ...]]:
    """Of the parameters that matter most. A choice gets an axis only if no other is left."""
    ordered = [column for column in ranked if not extents[column].axis.choices]
    chosen = ordered if len(ordered) > 1 else [*ordered, *(c for c in ranked if c not in ordered)]
    pairs = itertools.combinations(chosen[:MOST_PAIRED], 2)
    return [tuple(sorted(pair, key=lambda c: (bool(extents[c].axis.choices), c))) for pair in pairs]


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


def _best_cut(view: View, columns: tuple[int, ...], anchors: Array) -> Slice:
    """The first slice whose labels are at least half as mixed as those of any."""
    findings, extents = view[:2]
    slices = [Slice(view, columns, anchor) for anchor in anchors]
    values = [extents[column].at(np.linspace(0, 1, COARSE)) for column in columns]

    def mixture(cut: Slice) -> float:
        points = np.vstack([cut.points(values), cut.anchor])
        labels = findings.predicted(points)[findings.manifold.contains(points)]
        return float(len(labels) - np.bincount(labels).max()) if len(labels) else -1.0

    mixtures = np.array([mixture(cut) for cut in slices])
    return slices[int(np.argmax(mixtures >= mixtures.max() / 2))]
