"""The seam between the loop and a version space."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces.context import Context, Turn
from alframe.interfaces.domain import Reach
from alframe.interfaces.manifold import Manifold
from alframe.interfaces.question import Answer, Question, Vote
from alframe.interfaces.rule import Overruled, Proof, Rule

MOST_SUSPECTS = 10


class Hypotheses(ABC):
    """What the answers so far leave possible, in the user's points.

    Its state follows from the context and the observed answers alone, in their order. Journals
    and `undo` give a new one the same answers with no other call, so reading or proposing may
    fill caches but must change nothing.
    """

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def propose(self, turn: Turn) -> Sequence[Array | Question]:
        """Points that can be asked, best first; none when no answer could tell more."""

    @abstractmethod
    def observe(self, answer: Answer) -> None:
        """Take an answer: to a question of its own, of the audit or the check, or an example."""

    @property
    @abstractmethod
    def rule(self) -> Rule:
        """What predicts now, even before the first answer."""

    # For those that estimate.

    checked: bool = True
    """Whether `error` may be reached by the sample check."""

    stride: int = 1
    """Answers between two readings of the bound or the estimate, where a reading is costly."""

    @property
    def estimated_error(self) -> float | None:
        """The model's own guess. It decides when a check starts, and no bound rests on it."""
        rule, context = self.rule, self.context
        if not rule.has_probabilities:
            return None
        surest = by_blocks(lambda x: rule.probabilities(context.manifold, x).max(1), context.probes)
        return float(np.mean(1 - surest))

    def suspects(self, answers: Sequence[Answer], conflict: Sequence[Answer]) -> Sequence[Answer]:
        """Of the answers observed, a few that are most likely wrong, the worst first.

        `conflict` holds those that refuted the run, if any did.
        """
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

    # For those that prove.

    @property
    def proof(self) -> Proof | None:
        """What the sure answers prove. A version space that is `guaranteed` always has one."""
        return None

    conflict: Sequence[Answer] = ()
    """A few sure answers that cannot all be right if the premise holds, once there are such."""

    def why_refuted(self) -> str:
        """A sentence on the likely causes. The learner adds how to go on."""
        return "the answers contradict the assumption."

    def challenges(self, turn: Turn, done: int) -> Sequence[Array]:
        """New points with proven labels, where a false premise would most likely show.

        `done` counts the points of this audit so far, pending ones included.
        """
        proof, points = self.proof, self.context.manifold.sample(256, turn.rng)
        return [] if proof is None else list(points[proof.verdicts(points) >= 0])

    def amended(self, rule: Rule) -> Rule:
        """An earlier `rule`, overruled where a label has been proven since, and else unchanged.

        The default cannot be saved.
        """
        return Overruled(rule, proof.frozen()) if (proof := self.proof) else rule

    def shortcuts(self, turn: Turn, points: Array, predicted: Array) -> Sequence[Array]:
        """New points whose answers would likely prove the labels of several of the check's
        undecided `points`. Without any, the learner asks those points themselves, in order."""
        return ()

    def vote(self, question: Question) -> Vote | None:
        """With `noise` and a proof, how to settle a question. None takes one answer, not sure."""
        return Vote(among=200)

    # Rarely needed.

    unused: Sequence[Answer] = ()
    """Sure answers that it could not take. The learner holds them against the proof."""

    revision: int | None = None
    """A count of its changes. By default each answer is one, but for the audit's."""

    searching: bool = False
    """Whether it lacks something without which it cannot start. Then it alone asks."""

    @property
    def narrow_enough(self) -> bool:
        """Whether the run's `diameter` is reached."""
        return False


class Strategy(ABC):
    """A way to choose questions and to keep what their answers tell."""

    guaranteed: ClassVar[bool] = True
    """Whether it proves labels. If not, it only estimates."""

    takes_any_point: ClassVar[bool] = False
    """Whether it uses answers that it did not ask for, and asks only what a manifold allows."""

    multiclass: ClassVar[bool] = False
    """Whether it takes more than two classes."""

    reads_measurements: ClassVar[bool] = False
    """Whether it learns from a spec's numbers. That makes it the default with a spec."""

    is_fallback: ClassVar[bool] = False
    """Whether it suits a region of any shape, and so is advised after a refutation."""

    default_for: ClassVar[Reach | None] = None

    def refusal(self, manifold: Manifold) -> str | None:
        """Why it does not work on a manifold, or None where it does."""
        if manifold.reach is Reach.ANYWHERE or self.takes_any_point:
            return None
        return "it must be free to ask anywhere"

    @abstractmethod
    def begin(self, manifold: Manifold, context: Context) -> Hypotheses:
        """Hypotheses that know nothing. It raises `ArgumentError` for settings it cannot serve."""

    @classmethod
    def load_rule(cls, manifold: Manifold, data: Any) -> Rule:
        """The rule whose `data` this is, after JSON. A file may hold anything, so check it."""
        raise ArgumentError(f"{cls.__name__} cannot load a rule")
