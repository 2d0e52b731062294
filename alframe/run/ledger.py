"""The facts of a run: what was asked and what was answered. All other state follows from them."""

from __future__ import annotations

import enum
from typing import NamedTuple

import attrs

from alframe.geometry import Array


class Role(enum.StrEnum):
    """Why a question was asked."""

    CUT = "cut"
    SEARCH = "search"  # for a product's first positive point
    AUDIT = "audit"
    EXAMPLE = "example"


class Question(NamedTuple):
    role: Role
    point: Array
    factor: int | None = None
    direction: Array | None = None  # the cut that the point stands for


@attrs.define(eq=False)
class Answer:
    id: int
    question: Question
    point: Array  # where the answer was really given
    label: bool | None  # None for a skip
    bound: float | None = None  # if one was read just after


class Event(NamedTuple):
    """One row of a journal."""

    kind: str  # ask, tell, skip, undo, example or bound
    id: int = -1  # of the query
    question: Question | None = None
    point: Array | None = None
    label: bool | None = None
    bound: float | None = None


class Ledger:
    def __init__(self) -> None:
        self.questions: list[Question] = []
        self.answers: list[Answer] = []
        self.open: dict[int, Question] = {}
        self.withdrawn: set[int] = set()  # no longer asked, but an answer is still welcome

    def apply(self, event: Event) -> None:
        kind, id, question, point, label, bound = event
        if kind == "ask" and question and id == len(self.questions):
            self.questions.append(question)
            self.open[id] = question
        elif kind in ("tell", "skip"):
            question = self.questions[id]
            point = question.point if point is None else point
            self.answers.append(Answer(id, question, point, label))
            self.open.pop(id, None)
            self.withdrawn.discard(id)
        elif kind == "bound":
            self.answers[-1].bound = bound
        elif kind == "example" and question:
            self.answers.append(Answer(id, question, question.point, label))
        elif kind == "undo":
            self.answers = [answer for answer in self.answers if answer.id != id]
            self.withdrawn.update(self.open)
            self.open = {id: self.questions[id]}
        else:
            raise ValueError(f"an event of kind {kind!r} is malformed")

    def told(self) -> list[Answer]:
        """The oracle's answers and skips, without the examples."""
        return [answer for answer in self.answers if answer.question.role is not Role.EXAMPLE]
