"""The settings of a run. `Learner` explains each."""

from __future__ import annotations

import functools
import inspect
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypeVar

import attrs
from attrs.validators import optional

from alframe.errors import ArgumentError
from alframe.interfaces.spec import read_spec
from alframe.options import number, unknown, whole

MAX_AUDIT = 10_000
OPTIONAL = ("tolerance", "audit", "chance", "diameter", "search", "per_factor")
"""Those that only some version spaces serve."""

P = ParamSpec("P")
T = TypeVar("T")


@attrs.frozen(kw_only=True)
class Settings:
    error: float | None = attrs.field(default=None, validator=optional(number(0, 1)))
    failure_below: float | None = attrs.field(default=None, validator=optional(number(1e-15, 0.5)))
    design: Any = None
    at: Any = None
    diameter: float | None = attrs.field(default=None, validator=optional(number(0)))
    max_labels: int | None = attrs.field(default=None, validator=optional(whole(0)))
    density: Any = None
    version_space: Any = None
    seed: int | None = attrs.field(default=None, validator=optional(whole(0)))
    examples: Any = None
    spec: Any = None
    classes: Any = None
    chance: float | None = attrs.field(default=None, validator=optional(number(1e-4, 1)))
    tolerance: float | None = attrs.field(default=None, validator=optional(number(0, math.pi / 2)))
    audit: int | None = attrs.field(default=None, validator=optional(whole(0, MAX_AUDIT)))
    noise: float = attrs.field(default=0.0, validator=number(0, 0.5))
    confidence: float = attrs.field(default=0.95, validator=number(1e-6, 1))
    journal: Any = None
    search: int | None = attrs.field(default=None, validator=optional(whole(0)))
    per_factor: bool = False

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.per_factor, bool):
            raise ArgumentError(f"per_factor must be true or false, not {self.per_factor!r}")
        if self.design is not None and (self.has_goal or self.max_labels is None):
            raise ArgumentError(
                "design says where the questions go, and needs max_labels as its only stop. For a "
                "bound on the best design, run failure_below with at= afterwards"
            )
        if self.at is not None and self.failure_below is None:
            raise ArgumentError("at names the design that failure_below is about, so give both")
        if not self.has_goal and self.max_labels is None:
            read_spec(self.spec)  # in a study file, a stop is easily put under its heading
            stops = "max_labels" if self.chance else "error, failure_below, diameter or max_labels"
            raise ArgumentError(f"say when to stop: give {stops}")
        if self.failure_below is not None and (self.error, self.diameter) != (None, None):
            raise ArgumentError("give one goal: failure_below, or else error or diameter")
        if self.chance is not None and self.error is not None:
            raise ArgumentError(
                "with chance, error cannot be shown: no affordable check bounds how wrong such a "
                "region is. Stop on max_labels for the region and its likely range. Then "
                "check(oracle, within=...) limits how often a setting or a window fails"
            )

    @property
    def has_goal(self) -> bool:
        return (self.error, self.diameter, self.failure_below) != (None, None, None)

    @property
    def plain(self) -> dict[str, Any]:
        """Those that are numbers or flags, and are set."""
        values = attrs.asdict(self, recurse=False)
        return {n: v for n, v in values.items() if v is not False and isinstance(v, numbers.Real)}

    @property
    def optional(self) -> dict[str, Any]:
        """Those of `OPTIONAL` that ask for something. No audit and no tolerance do not."""
        values = attrs.asdict(self, recurse=False)
        goals = ("diameter", "search")
        return {n: v for n in OPTIONAL if (v := values[n]) or (n in goals and v is not None)}


def settings_among(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {name: arguments[name] for name in attrs.fields_dict(Settings)}


def suggesting_keywords(function: Callable[P, T]) -> Callable[P, T]:
    """Refuse a misspelt keyword with the nearest that exist."""
    valid = [n for n, p in inspect.signature(function).parameters.items() if n != "self"]

    @functools.wraps(function)
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> T:
        for name in keywords.keys() - valid:
            raise unknown("setting", name, valid)
        return function(*arguments, **keywords)

    return wrapper
