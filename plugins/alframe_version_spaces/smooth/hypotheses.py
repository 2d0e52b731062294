"""The answers of a run, and the model that follows from them."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth import questions
from alframe_version_spaces.smooth.candidates import LISTED, Source, Wanted
from alframe_version_spaces.smooth.margins import Margins
from alframe_version_spaces.smooth.questions import Chooser
from alframe_version_spaces.smooth.region import Region, least_deviates
from alframe_version_spaces.smooth.rule import Frame, SmoothRule
from alframe_version_spaces.smooth.signs import Signs

MOST_PROPOSED = 32
MOST_ASKED = 3000  # questions for learning; since a fit takes fewer, more would tell little
SCOUTING = 3  # one question in this many may look into a hole
FIRST = 6  # questions, spread over the space whatever their answers
EXPLAINED = -1.5  # deviations, by which the limits must fail to account for a run with no number


class Regions(alframe.Hypotheses):
    def __init__(self, context: alframe.Context) -> None:
        super().__init__(context)
        self._answers: list[alframe.Answer] = []
        self._n_asked = 0
        self._signs = [Signs(context.noise) for _ in range(context.n_classes)]
        self._margins = [Margins(limit, context.noise) for limit in context.spec]
        self._rule: SmoothRule | None = None

    def observe(self, answer: alframe.Answer) -> None:
        self._answers.append(answer)
        self._n_asked += answer.question.role is alframe.Role.CUT
        self._rule = None

    @functools.cached_property
    def _frame(self) -> Frame:
        manifold = self.context.manifold
        return Frame.around(
            manifold.model_coordinates(manifold.sample(512, self.context.stream(0)))
        )

    @functools.cached_property
    def _listed(self) -> Array | None:
        manifold = self.context.manifold
        if (listed := manifold.listed_points()) is None:
            return None
        is_finite = manifold.reach is alframe.Reach.FINITE
        return listed[0] if is_finite or len(listed[0]) <= LISTED else None

    @property
    def rule(self) -> SmoothRule:
        if self._rule is None:
            context = self.context
            regions = tuple(self._learn(self._answers))
            self._rule = SmoothRule(self._frame, regions, context.n_classes, len(context.spec))
        return self._rule

    @property
    def estimated_error(self) -> float:
        """With a floor, since a model of few answers is surer than it has reason to be."""
        seen = {int(answer.label) for answer in self._answers}
        floor = 1 / (len(self._answers) + 2.0) ** min(len(seen), 2)
        return max(super().estimated_error or 0.0, min(floor, 0.5))

    def _learn(self, answers: Sequence[alframe.Answer]) -> list[Region]:
        context = self.context
        rows = np.zeros((0, len(self._frame.center)))
        if answers:
            rows = self._frame.rows(context.manifold, np.array([a.point for a in answers]))
        labels = np.array([answer.label for answer in answers], dtype=int)
        own = np.array([a.question.role is alframe.Role.CUT for a in answers], dtype=bool)
        if context.n_classes > 2:
            return [signs.learn(rows, labels == k, own) for k, signs in enumerate(self._signs)]
        passed = labels == 1
        regions, unexplained = [], ~passed
        for limit, learner in zip(context.spec, self._margins, strict=True):
            margins = _margins(limit, answers)
            unexplained &= ~(margins < 0).any(axis=1)
            told = ~np.isnan(margins).any(axis=1)
            regions.append(learner.learn(rows[told], margins[told], own[told]))
        is_modelled = regions and passed.any()
        if is_modelled and np.all(least_deviates(regions, rows[unexplained]) < EXPLAINED):
            return regions
        used = passed | unexplained | (not passed.any())
        return [*regions, self._signs[0].learn(rows[used], ~unexplained[used], own[used])]

    def propose(self, turn: alframe.Turn, wanted: Wanted | None = None) -> list[Array]:
        """With `wanted`, which gives a mask for rows of points, only among those that it marks."""
        context, answers = self.context, self._answers
        if self._n_asked >= MOST_ASKED:
            return []
        may_end_sooner = context.error or wanted or self._listed is not None
        if not may_end_sooner and MOST_ASKED - self._n_asked < turn.left < np.inf:
            raise alframe.ArgumentError(
                f"smooth asks at most {MOST_ASKED:,} questions to learn. Lower max_labels, or "
                "give an error to stop on"
            )
        rng = turn.rng
        source = Source(context.manifold, self._frame, turn, self._listed, wanted)
        chooser = Chooser(
            source,
            source.located(context.density.sample(context.manifold, questions.PROBES, rng)),
            *(
                source.located(np.array([entry.point for entry in entries]))
                for entries in (answers, turn.pending, turn.skipped)
            ),
        )
        count, seen = min(turn.count, MOST_PROPOSED), {int(answer.label) for answer in answers}
        asked = len(answers) + len(turn.pending)
        if len(answers) < FIRST or (len(seen) < 2 and not (context.spec and asked % 2)):
            return chooser.explore(count)
        regions = self.rule.regions
        if context.n_classes > 2:
            # Each boundary belongs to some class, so the classes take turns, by their doubt.
            count = 1 + count // (2 * len(seen))
            if len(seen) < context.n_classes and rng.random() < 0.25:
                return chooser.explore(count)
            present = [regions[label] for label in sorted(seen)]
            doubts = np.array([_doubt([region], chooser.probes.rows) + 1e-4 for region in present])
            regions = (present[rng.choice(len(present), p=doubts / doubts.sum())],)
        if not context.noise and (beside := chooser.confirm(regions, count)):
            return beside
        if asked % SCOUTING == 0 and (far := chooser.scout()):
            return far
        return chooser.refine(regions, count) or chooser.explore(count)

    def why_stuck(self, turn: alframe.Turn) -> str:
        if self._n_asked >= MOST_ASKED:
            return f"smooth asks at most {MOST_ASKED:,} questions to learn."
        return super().why_stuck(turn)


def _doubt(regions: Sequence[Region], rows: Array) -> float:
    from scipy.special import ndtr

    return float(np.mean(ndtr(-np.abs(least_deviates(regions, rows)))))


def _margins(limit: alframe.Limit, answers: Sequence[alframe.Answer]) -> Array:
    """A row an answer. Without numbers, a yes has infinite room, and a no NaN."""
    told = {i: limit.margins(a.measurements) for i, a in enumerate(answers) if a.measurements}
    margins = np.empty((len(answers), max(map(len, told.values()), default=1)))
    for row, answer in enumerate(answers):
        margins[row] = told.get(row, np.inf if answer.label else np.nan)
    return margins
