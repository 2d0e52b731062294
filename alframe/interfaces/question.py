"""What a learner and its version space exchange."""

from __future__ import annotations

import enum
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.interfaces.spec import Limit


def point_key(point: Array) -> bytes:
    return (point + 0.0).tobytes()  # adding zero turns -0.0 into 0.0


class Role(enum.StrEnum):
    """Why a question was asked."""

    CUT = "cut"
    """To learn."""
    SEARCH = "search"
    """To find something that learning needs, or where the oracle stops answering."""
    AUDIT = "audit"
    """To test a proven label."""
    CHECK = "check"
    """It is a random point of a sample test."""
    REPEAT = "repeat"
    """It was answered before, and shows whether answers scatter."""
    EXAMPLE = "example"
    """It was not asked: the user gave it with its answer."""


class Question:
    """A point to ask about. `Hypotheses.propose` may give one in place of a bare point.

    A journal keeps the whole number `tag` and the array `note` for the version space that proposed
    it. They come back with the answer unless the space or the version space has changed since.
    `role` says why it is asked. With `part`, the oracle is asked about that factor of the point
    alone.
    """

    __slots__ = ("key", "note", "part", "point", "role", "tag")

    def __init__(
        self,
        point: Array,
        role: Role = Role.CUT,
        tag: int | None = None,
        note: Array | None = None,
        part: int | None = None,
    ) -> None:
        self.point, self.role, self.tag, self.note, self.part = point, role, tag, note, part
        self.key = point_key(point) if part is None else point_key(point) + b"%d" % part
        """Equal for questions that ask the same."""


@attrs.define(eq=False)
class Answer:
    """A label, as a version space observes it."""

    question: Question
    """What was asked, with its `role`, `tag` and `note`."""
    label: int
    """False or True, or with more than two classes the position of one."""
    sure: bool = True
    """Whether a proof may rest on it. Under `noise`, only a label that won its vote is sure."""
    measurements: Mapping[str, Array] | None = None
    """With a spec, the numbers by name, each as a flat array. None if the run gave none."""
    id: int | None = None
    """Of its query. An example has none."""

    @property
    def point(self) -> Array:
        """Where the answer was really given."""
        return self.question.point

    def margins(self, spec: Sequence[Limit]) -> Array:
        """By how much the worst element keeps each limit. NaN without numbers."""
        if not (numbers := self.measurements):
            return np.full(len(spec), np.nan)
        with np.errstate(over="ignore"):
            return np.array([limit.margins(numbers).min() for limit in spec])

    def differs(self, other: Answer, spec: Sequence[Limit], allowed: Array) -> bool:
        """Whether the margin of some limit is off the other's by more than is `allowed` for it."""
        with np.errstate(invalid="ignore"):
            return bool(np.any(np.abs(self.margins(spec) - other.margins(spec)) > allowed))


class Vote(NamedTuple):
    """How the learner settles a question under `noise`, by asking it again and again."""

    among: int
    """About how many votes the run needs. Any positive number is sound; a good one is cheap."""
    harmless: bool | None = None
    """A label on which no bound rests. It ends the vote as soon as it leads, and is not sure."""
