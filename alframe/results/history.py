"""The answers of a run, for its user."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from alframe.classifier import class_names
from alframe.geometry import Array
from alframe.loop.answers import AnswerReader, plain_numbers
from alframe.loop.ledger import Entry
from alframe.loop.setup import Setup


@attrs.frozen(eq=False, slots=False, kw_only=True)
class History:
    """One entry per label, in order."""

    _points: list[Array] = attrs.field(repr=False)
    _point_size: int = attrs.field(repr=False)
    _answers: list[Any] = attrs.field(repr=False)
    ids: tuple[int, ...] = attrs.field(repr=False)
    """Of the queries, as `undo` takes them."""
    labels: Array
    roles: tuple[str, ...]
    """Why each was asked: "cut", "search", "audit" or "check"."""
    bounds: Array
    """The latest bound read by then, on the classifier of that moment. NaN where there was none."""
    estimates: Array = attrs.field(repr=False)
    """The model's guess at its error, where one was read just then, and otherwise NaN."""
    measurements: tuple[dict[str, Any] | None, ...] = attrs.field(repr=False)
    """The numbers by name, limited or not. None for an answer that had none."""
    examples: tuple[tuple[Array, Any], ...] = attrs.field(repr=False)

    @functools.cached_property
    def points(self) -> Array:
        return np.array(self._points).reshape(-1, self._point_size)

    @property
    def pairs(self) -> list[tuple[Array, Any]]:
        """The examples and every answer, ready to be the `examples` of another run."""
        return [*self.examples, *zip(self._points, self._answers, strict=True)]

    def __len__(self) -> int:
        return len(self.labels)


def history(setup: Setup, entries: Sequence[Entry], proves: bool, final: float | None) -> History:
    shown = AnswerReader(setup.classes, setup.spec).shown
    told = [entry for entry in entries if entry.id is not None and not entry.skipped]
    bounds, latest = np.full(len(told), math.nan), 1.0 if proves else None
    for position, entry in enumerate(told):
        if entry.bound is not None or not proves:
            latest = entry.bound
        bounds[position] = math.nan if latest is None else latest
    bounds[-1:] = math.nan if final is None else final
    return History(
        points=[entry.point for entry in told],
        point_size=setup.manifold.point_size,
        answers=[shown(entry.label, entry.measurements) for entry in told],
        ids=tuple(entry.id or 0 for entry in told),
        labels=class_names(setup.classes)[[int(entry.label) for entry in told]],
        roles=tuple(str(entry.question.role) for entry in told),
        bounds=bounds,
        estimates=np.array([entry.estimate for entry in told], dtype=float),
        measurements=tuple(plain_numbers(e.measurements) if e.measurements else None for e in told),
        examples=tuple((e.point, shown(e.label, e.measurements)) for e in entries if e.id is None),
    )
