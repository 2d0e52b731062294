"""What a version space knows during one run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from alframe.geometry import Array, by_blocks
from alframe.interfaces.context import Context, Turn
from alframe.interfaces.manifold import Reach
from alframe.interfaces.question import Answer, Question, Vote
from alframe.interfaces.rule import UNDECIDED, Overruled, Proof, Rule

MOST_SUSPECTS = 10


class Hypotheses(ABC):
    """What the answers so far leave possible. Write `propose`, `observe` and `rule`.

    Its state follows from the context and the observed answers alone, in their order. Journals
    and `undo` give a new one the same answers with no other call, so reading or proposing may
    fill caches but must change nothing. To prove labels, derive from `Proving`.
    """

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def propose(self, turn: Turn) -> Sequence[Array | Question]:
        """Points that can be asked, best first; none when no answer could tell more.

        The learner drops a point unless ``turn.is_new(point)``. Draw only from ``turn.rng`` or
        ``context.stream``.
        """

    @abstractmethod
    def observe(self, answer: Answer) -> bool | None:
        """Take an answer, to whichever question. Return False if that has changed nothing.

        It may be the audit's, a check's or an example. Keep this cheap, and fit lazily.
        """

    @property
    @abstractmethod
    def rule(self) -> Rule:
        """What predicts now, even before the first answer. Later answers must not change it."""

    @property
    def estimated_error(self) -> float | None:
        """The model's own guess. It decides when a sample test starts; no bound rests on it."""
        rule, context = self.rule, self.context
        if not rule.has_probabilities:
            return None
        surest = by_blocks(lambda x: rule.probabilities(context.manifold, x).max(1), context.probes)
        return float(np.mean(1 - surest))

    @property
    def unseen(self) -> float | None:
        """The mass of a wrongly predicted part that the questions could well have missed."""
        return None

    @property
    def scatters(self) -> bool:
        """Whether one point is taken to get different answers. The rule then has `fail_rates`."""
        return bool(self.context.chance)

    @property
    def is_searching(self) -> bool:
        """Whether something must be found before it can learn. Until then only `propose` asks."""
        return False

    def suspects(self, answers: Sequence[Answer], conflict: Sequence[Answer]) -> Sequence[Answer]:
        """Of the answers observed, a few that are most likely wrong, the worst first.

        `conflict` holds those that refuted the run, if any did.
        """
        if self.scatters:
            return ()
        rule, manifold = self.rule, self.context.manifold
        if conflict or not (answers and rule.has_probabilities):
            return conflict[:MOST_SUSPECTS]
        points = np.array([answer.point for answer in answers])
        chances = by_blocks(lambda block: rule.probabilities(manifold, block), points)
        own = chances[np.arange(len(answers)), [int(answer.label) for answer in answers]]
        worst = np.argsort(own, kind="stable")[:MOST_SUSPECTS]
        return [answers[row] for row in worst if own[row] < chances[row].max()]

    def why_stuck(self, turn: Turn) -> str:
        """A sentence for when `propose` gives nothing."""
        if self.context.manifold.reach is Reach.FINITE:
            return "no row is left that could tell more."
        return "no question is left that could tell more."


class Proving(Hypotheses):
    """Hypotheses that prove labels from an assumption. Write `proof`."""

    @property
    @abstractmethod
    def proof(self) -> Proof:
        """What the sure answers prove."""

    conflict: Sequence[Answer] = ()
    """A few sure answers that cannot all be right if the premise holds, once there are such."""

    stride: int = 1
    """Answers between two readings of the bound, where a reading is costly."""

    def contradiction(self) -> Sequence[Answer]:
        """Like `conflict`, from a search that is too costly to follow every answer."""
        return ()

    def why_refuted(self) -> str:
        """A sentence on the likely causes. The learner adds how to go on."""
        return "the answers contradict the assumption."

    def challenges(self, turn: Turn, done: int) -> Sequence[Array]:
        """For the audit, new points with proven labels where a false premise would show.

        `done` counts the points of this audit so far, pending ones included.
        """
        points = self.context.manifold.sample(256, turn.rng)
        return list(points[self.proof.verdicts(points) != UNDECIDED])

    def amended(self, rule: Rule) -> Rule:
        """An earlier `rule`, overruled where a label has been proven since, and else unchanged.

        Any other change makes the bound false. The default cannot be saved.
        """
        return Overruled(rule, self.proof.frozen())

    def shortcuts(self, turn: Turn, points: Array, predicted: Array) -> Sequence[Array]:
        """New points whose answers would likely prove the labels of several of a sample test's
        undecided `points`. Without any, the learner asks those points themselves, in order."""
        return ()

    def vote(self, question: Question) -> Vote | None:
        """With `noise`, how to settle a question. None takes one answer, which is not sure."""
        return Vote(among=200)

    converges: bool = False
    """Whether the proof reaches any `error` by itself, so that no sample test is needed."""

    @property
    def meets_own_goal(self) -> bool:
        """Whether a goal among the version space's own `settings` is reached."""
        return False
