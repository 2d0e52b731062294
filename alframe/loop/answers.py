"""Checks what an oracle or a user gives as an answer."""

from __future__ import annotations

import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from alframe.errors import AnswerError, ArgumentError
from alframe.files.events import Measurements
from alframe.geometry import Array
from alframe.interfaces import Limit
from alframe.interfaces.spec import passes
from alframe.options import as_label, unknown
from alframe.tables.cells import is_na

MAX_CLASSES = 1000
MAX_NUMBERS = 1_000_000  # in one answer


def read_classes(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    is_list = isinstance(given, Iterable) and not isinstance(given, str | Mapping | set)
    names = tuple(map(_plain, given)) if is_list else ()
    if not (
        2 <= len(names) <= MAX_CLASSES and all(isinstance(n, str | int | float) for n in names)
    ):
        raise ArgumentError(
            f"classes must be a list of 2 to {MAX_CLASSES:,} names or numbers, not {given!r:.80}"
        )
    if len(set(names)) < len(names):
        raise ArgumentError(f"classes has {max(names, key=names.count)!r} twice")
    return names


def _plain(value: Any) -> Any:
    is_scalar = isinstance(value, np.ndarray | np.generic) and value.size == 1
    return value.item() if is_scalar else value


@attrs.frozen
class AnswerReader:
    """Two classes are no and yes, in that order."""

    classes: tuple[Any, ...]
    spec: tuple[Limit, ...]

    def read(self, answer: Any) -> tuple[int, Measurements | None]:
        if self.spec:
            if _plain(answer) is False:
                return False, None
            measurements = self._measurements(answer)
            return passes(self.spec, measurements), measurements
        return self.label(answer), None

    def label(self, answer: Any) -> int:
        if not (classes := self.classes):
            return as_label(answer)
        name = _plain(answer)
        if isinstance(name, bool) and len(classes) == 2 and not {0, 1} & set(classes):
            return name
        if not isinstance(name, str | int | float) or name not in classes:
            raise AnswerError(
                str(unknown("class", reprlib.repr(name).strip("'"), map(str, classes)))
            )
        return classes.index(name) if len(classes) > 2 else bool(classes.index(name))

    def shown(self, label: int, measurements: Measurements | None = None) -> Any:
        """An answer as the user would give it."""
        if measurements and self.spec:
            return plain_numbers(measurements)
        return self.classes[label] if self.classes else bool(label)

    def _measurements(self, answer: Any) -> Measurements:
        names = list(dict.fromkeys(limit.name for limit in self.spec))
        if not hasattr(answer, "items"):
            raise AnswerError(
                f"with a spec, an answer maps {', '.join(names)} to numbers, or is False for a run "
                f"that gave none; not {reprlib.repr(answer)}"
            )
        measurements = {str(name): _numbers(name, values) for name, values in answer.items()}
        if sum(map(len, measurements.values())) > MAX_NUMBERS:
            raise AnswerError(f"an answer can hold at most {MAX_NUMBERS:,} numbers")
        for name in names:
            if name not in measurements:
                found = ", ".join(map(repr, measurements)) or "nothing"
                raise AnswerError(f"the answer lacks the measurement {name!r}; it has {found:.300}")
            if not len(measurements[name]):
                raise AnswerError(f"the measurement {name!r} is empty")
        return measurements


def plain_numbers(measurements: Measurements) -> dict[str, Any]:
    return {name: v.item() if len(v) == 1 else v for name, v in measurements.items()}


def _numbers(name: Any, values: Any) -> Array:
    try:
        array = np.asarray(values)
        if array.dtype == object:
            array = np.array([np.nan if is_na(value) else value for value in array.flat])
    except ValueError:  # ragged
        array = np.asarray("")
    if array.dtype.kind not in "biuf":
        raise AnswerError(f"the measurement {name!r} must be numbers, not {reprlib.repr(values)}")
    numbers = array.astype(float).ravel()
    numbers.flags.writeable = False
    return numbers
