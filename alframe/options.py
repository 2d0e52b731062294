"""Checks for options and answers, shared by the core and by plugins."""

from __future__ import annotations

import difflib
import math
import numbers
import re
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from alframe.errors import AnswerError, ArgumentError
from alframe.geometry import Array

MAX_DIM = 4096
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

Saved = TypeVar("Saved")
Built = TypeVar("Built")
Validator: TypeAlias = Callable[[Any, Any, Any], None]


def require_whole(name: str, value: Any, low: int, high: float = math.inf) -> None:
    """Raise `ArgumentError` about `name` unless `value` is whole and from `low` to `high`."""
    is_whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
    if not (is_whole and low <= value <= high):
        span = f"of at least {low}" if high == math.inf else f"from {low} to {high:,}"
        raise ArgumentError(f"{name} must be a whole number {span}, not {value!r}")


def require_number(name: str, value: Any, low: float, below: float = math.inf) -> None:
    """Raise `ArgumentError` about `name` unless ``low <= value < below``."""
    is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (is_number and low <= value < below):
        span = "" if below == math.inf else f" and below {below:g}"
        raise ArgumentError(f"{name} must be a number of at least {low:g}{span}, not {value!r}")


def whole(low: int, high: float = math.inf) -> Validator:
    """An attrs validator for a whole number from `low` to `high`."""
    return lambda _, field, value: require_whole(field.name, value, low, high)


def number(low: float, below: float = math.inf) -> Validator:
    """An attrs validator for a finite number with `low <= value < below`."""
    return lambda _, field, value: require_number(field.name, value, low, below)


def numeric(name: str, value: Any) -> Array:
    """A read-only float64 copy of finite numbers."""
    try:
        if np.iscomplexobj(value):
            raise TypeError("they are complex")
        array = np.array(value, dtype=float)
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} must hold real numbers: {error}") from None
    if not np.isfinite(array).all():
        raise ArgumentError(f"{name} holds NaN or an infinite value")
    array.flags.writeable = False
    return array


def as_label(answer: Any) -> bool:
    """Accept a bool, 0 or 1. Truthiness is not enough: "no" and 0.7 are both true."""
    if isinstance(answer, (bool, np.bool_)):
        return bool(answer)
    if isinstance(answer, np.ndarray | np.generic) and answer.size == 1:
        answer = answer.item()
    if isinstance(answer, numbers.Real) and answer in (0, 1):
        return bool(answer)
    hint = ""
    if isinstance(answer, str | numbers.Integral):
        hint += ". To answer with the name of a class, list them as classes"
    if isinstance(answer, numbers.Real | Mapping):
        hint += ". To answer with measurements by name, give their limits as spec"
    raise AnswerError(f"an answer must be True, False, 1 or 0, not {reprlib.repr(answer)}{hint}")


def printable(text: str) -> str:
    """A user's text with control characters but newlines spelled out, to keep a terminal safe."""
    return CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def unknown(what: str, name: object, valid: Iterable[str]) -> ArgumentError:
    """The error for a name that does not exist, with the nearest that do."""
    choices = sorted(valid)
    nearest = difflib.get_close_matches(str(name).lower(), choices)
    hint = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
    return ArgumentError(f"unknown {what} {name!r}.{hint} Valid: {', '.join(choices) or 'none'}")


def position_of(text: str, names: Sequence[Any]) -> int | None:
    """Which name a text is. Letter case counts only where it tells two apart."""
    words = [str(name).strip() for name in names]
    if text in words:
        return words.index(text)
    alike = [i for i, word in enumerate(words) if word.casefold() == text.casefold()]
    return alike[0] if len(alike) == 1 else None


def structure(what: str, data: Any, saved: type[Saved], build: Callable[[Saved], Built]) -> Built:
    """Read a file's `data` as the attrs class `saved`, and `build` from that.

    A fault that cattrs finds, or a ValueError from `build`, says that `what` is damaged.
    """
    import cattrs

    def fault(error: BaseException, _: type | None) -> str:
        return f"it lacks {error}" if isinstance(error, KeyError) else f"{error!s:.200}"

    try:
        return build(cattrs.structure(data, saved))
    except (cattrs.BaseValidationError, ValueError, TypeError) as error:
        first, *_ = cattrs.transform_error(error, format_exception=fault)
        raise ArgumentError(f"{what} is damaged: {first}") from None


def require_two_classes(classes: Sequence[Any]) -> None:
    """Raise `ArgumentError` unless one label means pass and the other fail."""
    if len(classes) > 2:
        raise ArgumentError("with more than two classes, none is the one that passes or fails")
