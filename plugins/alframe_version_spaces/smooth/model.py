"""The model of a run: Gaussian processes, seen through exact answers or through scattered ones."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.frame import Frame, frames
from alframe_version_spaces.smooth.margins import Margins, far_outside
from alframe_version_spaces.smooth.region import Region, least_deviates
from alframe_version_spaces.smooth.rule import SmoothRule
from alframe_version_spaces.smooth.scatter.causes import Causes
from alframe_version_spaces.smooth.scatter.rule import ScatterRule
from alframe_version_spaces.smooth.signs import Signs

EXPLAINED = -1.5  # deviations, by which the limits must fail to account for a run with no number


class Model:
    """Fits a rule. It keeps its latest searches, but a fit depends on its answers alone."""

    def __init__(self, context: alframe.Context) -> None:
        self._context = context
        self._latest: tuple[int, SmoothRule] | None = None
        self._under_scatter: dict[int, ScatterRule] = {}

    @functools.cached_property
    def _framed(self) -> list[_Framed]:
        context = self._context
        found = frames(context.manifold, context.stream(0))
        return [_Framed(context, frame) for frame in (found if context.spec else found[:1])]

    @property
    def frame(self) -> Frame:
        """The manifold's own. A rule may have another."""
        return self._framed[0].frame

    @functools.cached_property
    def _causes(self) -> Causes:
        return Causes(self._context, self.frame)

    def fit_scatter(self, answers: Sequence[alframe.Answer]) -> ScatterRule:
        """Two are kept, since the questions follow a fit that lags behind the answers."""
        if len(answers) not in self._under_scatter:
            latest = dict(list(self._under_scatter.items())[-1:])
            self._under_scatter = latest | {len(answers): self._causes.fit(answers)}
        return self._under_scatter[len(answers)]

    def fit(self, answers: Sequence[alframe.Answer]) -> SmoothRule:
        """For a run's first answers, in the frame that best predicts their numbers."""
        if self._latest is None or self._latest[0] != len(answers):
            own, *others = self._framed
            count, answers = len(answers), _distinct(answers)
            rule = own.fit(answers)
            for other in others if any(region.measured for region in rule.regions) else ():
                rival = other.fit(answers)
                rule = rival if other.score > own.score else rule
            self._latest = count, rule
        return self._latest[1]


class _Framed:
    """The learners of each class and limit, in one frame."""

    def __init__(self, context: alframe.Context, frame: Frame) -> None:
        self._context, self.frame = context, frame
        self._signs = [Signs(context.noise) for _ in range(context.n_classes)]
        self._margins = [Margins(limit, context.noise) for limit in context.spec]
        self._nearer = [Margins(limit, context.noise) for limit in context.spec]

    @property
    def score(self) -> float:
        return sum(learner.score for learner in self._margins)

    def fit(self, answers: Sequence[alframe.Answer]) -> SmoothRule:
        context = self._context
        return SmoothRule(self.frame, self._regions(answers), context.n_classes, len(context.spec))

    def _regions(self, answers: Sequence[alframe.Answer]) -> tuple[Region, ...]:
        rows = self.frame.rows_of(self._context.manifold, answers)
        labels = np.array([answer.label for answer in answers], dtype=int)
        own = np.array([a.question.role is alframe.Role.CUT for a in answers], dtype=bool)
        if self._context.n_classes > 2:
            return tuple(signs.learn(rows, labels == k, own) for k, signs in enumerate(self._signs))
        passed = labels == 1
        each = [_margins(limit, answers) for limit in self._context.spec]
        regions, unexplained = self._of_limits(rows, each, own)
        unexplained &= ~passed
        broken = [~(margins >= 0) for margins in each]  # without numbers none is kept
        is_modelled = regions and passed.any()
        if is_modelled and np.all(least_deviates(regions, rows[unexplained]) < EXPLAINED):
            return tuple(regions)
        used = passed | unexplained | (not passed.any())
        rest = self._signs[0].learn(rows[used], ~unexplained[used], own[used])
        limits = [k for k, runs in enumerate(broken) if runs[unexplained].any()]
        return *regions, rest._replace(limits=tuple(limits))

    def _of_limits(self, rows: Array, each: list[Array], own: Array) -> tuple[list[Region], Array]:
        """Their regions, and a mask of the runs whose failure none of them accounts for.

        Numbers often collapse where another limit is long broken, as a gain does in saturation. So
        those that are rough get a second fit without such runs.
        """
        regions, explained = [], np.zeros((len(each), len(rows)), dtype=bool)
        far, told = np.zeros(len(rows), dtype=bool), [~np.isnan(m).any(axis=1) for m in each]
        for k, (learner, used) in enumerate(zip(self._margins, told, strict=True)):
            region, explained[k, used] = learner.learn(rows[used], each[k][used], own[used])
            regions.append(region)
            if region.measured and not learner.is_rough:
                far[used] |= explained[k, used] & far_outside(each[k][used].min(axis=1))
        for k, learner in enumerate(self._nearer):
            if self._margins[k].is_rough and far.any():
                used = told[k] & ~far
                region, accounted = learner.learn(rows[used], each[k][used], own[used])
                if region.measured and not learner.is_rough:
                    regions[k], explained[k, used] = region._replace(whole=regions[k]), accounted
        return regions, np.asarray(~explained.any(axis=0))


def _distinct(answers: Sequence[alframe.Answer]) -> list[alframe.Answer]:
    """Numbers count once at a point, or a repeated question would look like a reading in steps."""
    keys = ((a.question.key, a.label) if a.measurements else row for row, a in enumerate(answers))
    return list(dict(zip(keys, answers, strict=True)).values())


def _margins(limit: alframe.Limit, answers: Sequence[alframe.Answer]) -> Array:
    """A row an answer. Without numbers, a yes has an infinite margin, and a no NaN."""
    with np.errstate(over="ignore"):
        told = {i: limit.margins(a.measurements) for i, a in enumerate(answers) if a.measurements}
    if len({len(each) for each in told.values() if not np.isnan(each).any()}) > 1:
        # In series of different lengths no element matches another, but the worst does.
        told = {row: each.min(initial=np.inf, keepdims=True) for row, each in told.items()}
    told = {row: each for row, each in told.items() if len(each)}
    usable = {row: each for row, each in told.items() if not np.isnan(each).any()}
    margins = np.empty((len(answers), max(map(len, usable.values()), default=1)))
    for row, answer in enumerate(answers):
        margins[row] = usable.get(row, np.inf if answer.label else np.nan)
    return margins
