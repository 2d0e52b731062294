"""The settings of a run."""

from __future__ import annotations

import math
from typing import Any

import attrs
from attrs.validators import optional

from alframe.errors import ArgumentError
from alframe.options import number, whole

MAX_AUDIT = 10_000


@attrs.frozen(kw_only=True)
class Settings:
    error: float | None = attrs.field(default=None, validator=optional(number(0, 1)))
    diameter: float | None = attrs.field(default=None, validator=optional(number(0)))
    max_labels: int | None = attrs.field(default=None, validator=optional(whole(0)))
    density: Any = None
    version_space: Any = None
    seed: int | None = attrs.field(default=None, validator=optional(whole(0)))
    examples: Any = None
    spec: Any = None
    classes: Any = None
    tolerance: float | None = attrs.field(default=None, validator=optional(number(0, math.pi / 2)))
    audit: int | None = attrs.field(default=None, validator=optional(whole(0, MAX_AUDIT)))
    noise: float = attrs.field(default=0.0, validator=number(0, 0.5))
    confidence: float = attrs.field(default=0.95, validator=number(1e-6, 1))
    journal: Any = None
    search: int = attrs.field(default=4096, validator=whole(0))
    per_factor: bool = False

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.per_factor, bool):
            raise ArgumentError(f"per_factor must be true or false, not {self.per_factor!r}")
        if not self.has_goal and self.max_labels is None:
            raise ArgumentError("say when to stop: give error, diameter or max_labels")

    @property
    def has_goal(self) -> bool:
        return self.error is not None or self.diameter is not None
