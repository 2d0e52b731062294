"""What a learner and its version space exchange."""

from __future__ import annotations

import enum
from collections.abc import Mapping
from typing import NamedTuple

import attrs

from alframe.geometry import Array


def point_key(point: Array) -> bytes:
    return (point + 0.0).tobytes()  # adding zero turns -0.0 into 0.0


class Role(enum.StrEnum):
    """Why a question was asked."""

    CUT = "cut"  # to learn
    SEARCH = "search"  # to find something that learning needs, on which no bound rests yet
    AUDIT = "audit"
    CHECK = "check"  # a point of a sample test
    REPEAT = "repeat"  # a point that was answered before, to see whether answers scatter
    EXAMPLE = "example"


class Question:
    """A point to ask about.

    `tag` and `note` belong to the version space that proposed it. A journal keeps them, and they
    come back with the answer unless the space or the version space has changed since.
    With `part`, the oracle is asked about that part of the point alone.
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


class Vote(NamedTuple):
    """How the learner settles a question under `noise`, by asking it again and again."""

    among: int
    """About how many votes the run needs. Any positive number is sound; a good one is cheap."""
    harmless: bool | None = None
    """A label on which no bound rests. It ends the vote as soon as it leads, and is not sure."""
