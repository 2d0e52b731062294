"""The answers of a run, with the model and the questions that follow from them."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth import coverage, policy, questions, tails
from alframe_version_spaces.smooth.candidates import LISTED, Source, Wanted
from alframe_version_spaces.smooth.model import Model
from alframe_version_spaces.smooth.questions import Chooser
from alframe_version_spaces.smooth.repeats import Repeats
from alframe_version_spaces.smooth.rule import SmoothRule
from alframe_version_spaces.smooth.scatter.questions import next_questions
from alframe_version_spaces.smooth.schedule import batch_of

MOST_PROPOSED = 32
MOST_ASKED = 3000  # questions for learning; since a fit takes fewer, more would tell little


class Regions(alframe.Hypotheses):
    def __init__(self, context: alframe.Context) -> None:
        super().__init__(context)
        self._answers: list[alframe.Answer] = []
        self._n_asked = 0
        self._model = Model(context)
        self._repeats = Repeats(context)
        self._latest_batch: tuple[object, list[alframe.Question]] = None, []

    def observe(self, answer: alframe.Answer) -> None:
        self._answers.append(answer)
        self._n_asked += answer.question.role in (alframe.Role.CUT, alframe.Role.REPEAT)
        self._repeats.observe(answer)

    @property
    def scatters(self) -> bool:
        return super().scatters or self._repeats.show_scatter

    @functools.cached_property
    def _tails(self) -> tails.Tails | None:
        return tails.Tails(self.context, self._model.fit) if tails.serves(self.context) else None

    @functools.cached_property
    def _listed(self) -> Array | None:
        manifold = self.context.manifold
        if (listed := manifold.listed_points()) is None:
            return None
        is_finite = manifold.reach is alframe.Reach.FINITE
        return listed[0] if is_finite or len(listed[0]) <= LISTED else None

    @property
    def rule(self) -> alframe.Rule:
        return self._model.fit_scatter(self._answers) if self.scatters else self._exact_rule()

    def _exact_rule(self) -> SmoothRule:
        return self._model.fit(self._answers)

    @property
    def estimated_error(self) -> float:
        """The mass that the model expects to have wrong. It knows nothing of what is `unseen`."""
        context = self.context
        if self.scatters:
            return super().estimated_error or 0.0
        if self._tails:
            error = self._tails.expected_error(self._answers, self._exact_rule())
        else:
            error = self._exact_rule().expected_error(context.manifold, context.probes)
        if len({int(answer.label) for answer in self._answers}) > 1:
            return error
        return max(error, 1 / (len(self._answers) + 2))  # Laplace's rule of succession

    @property
    def unseen(self) -> float | None:
        """The mass of a wrongly predicted part that the answers could, at 95%, have missed."""
        if self.scatters or not self._answers:
            return None
        if self._tails:
            return self._tails.unseen(self._answers)
        context, rule = self.context, self._exact_rule()
        probes = rule.frame.rows(context.manifold, context.probes[:2000])
        rows = rule.frame.rows_of(context.manifold, self._answers)
        return coverage.unseen(rule.regions, rows, probes, context.stream(1))

    def propose(
        self, turn: alframe.Turn, wanted: Wanted | None = None
    ) -> Sequence[Array | alframe.Question]:
        """With `wanted`, which gives a mask for rows of points, only among those that it marks."""
        context, answers = self.context, self._answers
        if self._n_asked >= MOST_ASKED:
            return []
        may_end_sooner = (
            context.error or context.failure_below or wanted or self._listed is not None
        )
        if not may_end_sooner and MOST_ASKED - self._n_asked < turn.left < np.inf:
            raise alframe.ArgumentError(
                f"smooth asks at most {MOST_ASKED:,} questions to learn. Lower max_labels, or "
                "give an error to stop on"
            )
        count, batch = min(turn.count, MOST_PROPOSED), batch_of(len(answers), context)
        is_batched = len(batch) > 1 and not (wanted or turn.skipped or self._listed is not None)
        repeat = functools.partial(self._repeats.question, self._exact_rule, answers, turn)
        may_repeat = not (self.scatters or wanted)  # a proof's audit has its own repeats
        chosen = repeat() if may_repeat and (not is_batched or len(answers) == batch.start) else []
        if is_batched:
            taken = {answer.question.key for answer in answers[batch.start :]}
            ready = (each for each in self._batch(batch) if each.key not in taken)
            chosen += turn.new_among(ready, alframe.Role.CUT)
        if not chosen or (len(chosen) < count and not is_batched):
            chosen += self._questions(answers, turn, count - len(chosen), wanted)
        return chosen or (repeat(is_last=True) if may_repeat else [])

    def _batch(self, batch: range) -> list[alframe.Question]:
        """It depends on the answers before it alone, so a resumed run finds the same."""
        if self._latest_batch[0] != (key := (batch, self.scatters)):
            answers, chosen = self._answers[: batch.start], list[alframe.Question]()
            closed = {answer.question.key for answer in answers}
            while count := min(len(batch) - len(chosen), MOST_PROPOSED):
                turn = alframe.Turn(
                    count, chosen[:], (), 0, closed, self.context.seed, len(answers)
                )
                if not (more := self._questions(answers, turn, count)):
                    break
                chosen += more[:count]
            self._latest_batch = key, chosen
        return self._latest_batch[1]

    def _questions(
        self,
        answers: Sequence[alframe.Answer],
        turn: alframe.Turn,
        count: int,
        wanted: Wanted | None = None,
    ) -> list[alframe.Question]:
        context, model = self.context, self._model
        source = Source(context.manifold, model.frame, turn, self._listed, wanted, self.scatters)
        chooser = Chooser(
            source,
            source.located(context.density.sample(context.manifold, questions.PROBES, turn.rng)),
            *(
                source.located(np.array([entry.point for entry in entries]))
                for entries in (answers, turn.pending, turn.skipped)
            ),
        )
        if self.scatters:
            return next_questions(chooser, context, model.fit_scatter, answers, count)
        fitted = functools.partial(model.fit, answers)
        if self._tails:
            points = self._tails.next_points(chooser, answers, fitted, count)
        else:
            points = policy.next_points(chooser, context, answers, fitted, count)
        return list(map(source.question, points))

    def why_stuck(self, turn: alframe.Turn) -> str:
        if self._n_asked >= MOST_ASKED:
            return f"smooth asks at most {MOST_ASKED:,} questions to learn."
        return super().why_stuck(turn)
