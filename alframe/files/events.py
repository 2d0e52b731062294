"""What can happen in a run. docs/reference/formats.md says what each kind means."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Question, Role

Measurements: TypeAlias = Mapping[str, Array]


class Event(NamedTuple):
    """One row of a journal."""

    kind: str
    id: int = -1  # of the query; for `example` its row's index, for `retract` its position
    question: Question | None = None
    point: Array | None = None
    label: int | None = None
    measurements: Measurements | None = None
    bound: float | None = None
    estimate: float | None = None
    data: Any = None
    aside: bool = False  # it has no meaning in today's study. This is worked out, never stored


def as_blob(array: Array | None) -> bytes | None:
    return None if array is None else np.asarray(array, "<f8").tobytes()


def as_array(blob: bytes) -> Array:
    return np.frombuffer(blob, "<f8")


def as_text(numbers: Measurements | None) -> str | None:
    return (
        json.dumps({name: values.tolist() for name, values in numbers.items()}) if numbers else None
    )


def as_measurements(text: str | None) -> Measurements | None:
    return {k: np.array(v, dtype=float) for k, v in json.loads(text).items()} if text else None


def to_row(event: Event) -> tuple[Any, ...]:
    asked, numbers = event.question, event.measurements
    place: tuple[Any, ...] = (None, None, as_blob(event.point), None)
    if asked:
        place = (str(asked.role), asked.tag, as_blob(asked.point), as_blob(asked.note))
    measured = as_text(numbers)
    data = None if event.data is None else json.dumps(event.data)
    return event.kind, event.id, *place, event.label, event.bound, measured, event.estimate, data


def from_row(row: tuple[Any, ...], in_parts: bool) -> Event:
    """With `in_parts`, a cut's tag is also the part of the point that was asked about."""
    kind, id, role, tag, point, note, label, bound, measured, estimate, data = row
    tested, question = None, None
    if role is None:
        tested = point and as_array(point)
    else:
        part = tag if in_parts and role == Role.CUT else None
        question = Question(as_array(point), Role(role), tag, note and as_array(note), part)
    numbers = as_measurements(measured)
    return Event(
        kind, id, question, tested, label, numbers, bound, estimate, data and json.loads(data)
    )
