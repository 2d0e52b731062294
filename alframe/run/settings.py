"""The settings of a run, and the pairings that can work."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import attrs
from attrs.validators import optional

from alframe import registry
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Density, Manifold, Reach, VersionSpace
from alframe.options import MAX_DIM, as_label, number, numeric, whole


@attrs.frozen(kw_only=True)
class Settings:
    error: float | None = attrs.field(default=None, validator=optional(number(0, 1)))
    diameter: float | None = attrs.field(default=None, validator=optional(number(0)))
    max_labels: int | None = attrs.field(default=None, validator=optional(whole(0)))
    density: Any = None
    version_space: Any = None
    seed: int | None = attrs.field(default=None, validator=optional(whole(0)))
    examples: Any = None
    tolerance: float | None = attrs.field(default=None, validator=optional(number(0, math.pi / 2)))
    audit: int = attrs.field(default=20, validator=whole(0))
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


@attrs.frozen
class Setup:
    """Components that work together, and the settings to run them with."""

    manifold: Manifold
    density: Density
    version_space: VersionSpace
    settings: Settings

    @classmethod
    def build(cls, space: Any, options: dict[str, Any]) -> Setup:
        registry.check_options("the learner", Settings, options)
        settings = Settings(**options)
        manifold = registry.resolve("manifold", space)
        if (size := max(factor.normal_size for factor in manifold.factors)) > MAX_DIM + 1:
            raise ArgumentError(f"the dimension is {size - 1:,}, above the limit of {MAX_DIM:,}")
        density = _density(manifold, settings.density)
        return cls(manifold, density, _version_space(manifold, settings), settings)

    def point(self, value: Any, what: str) -> Array:
        """One point of the manifold, as the user gave it."""
        try:
            rows = numeric("the point", self.manifold.points(value))
        except ArgumentError as error:
            raise ArgumentError(f"{what}: {error}") from None
        if len(rows) != 1:
            raise ArgumentError(f"{what}: expected one point, not {len(rows)}")
        if not self.manifold.contains(rows)[0]:
            raise ArgumentError(f"{what}: {rows[0]} lies outside the manifold")
        point: Array = rows[0]
        return point

    def examples(self) -> list[tuple[Array, bool]]:
        given = () if self.settings.examples is None else self.settings.examples
        if not isinstance(given, Iterable):
            raise ArgumentError("examples must be (point, label) pairs")
        examples = []
        for position, pair in enumerate(given):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ArgumentError(f"example {position} is not a (point, label) pair")
            examples.append((self.point(pair[0], f"example {position}"), as_label(pair[1])))
        return examples


def _density(manifold: Manifold, chosen: Any) -> Density:
    classes = registry.installed().of_kind("density")
    if chosen is None:
        chosen = next((name for name, kind in classes.items() if kind.default), "")
    density: Density = registry.resolve("density", chosen)
    if reason := density.refusal(manifold):
        others = [name for name in classes if name != registry.name_of(density)]
        usable = [name for name in others if _may_suit(name, manifold)]
        raise ArgumentError(
            f"the density {registry.name_of(density)!r} does not work on "
            f"{registry.name_of(manifold)!r}: {reason}. Try: {', '.join(usable)}"
        )
    return density


def _may_suit(name: str, manifold: Manifold) -> bool:
    try:
        return registry.density(name).refusal(manifold) is None
    except ArgumentError:  # it needs options, so there is no telling
        return False


def _version_space(manifold: Manifold, settings: Settings) -> VersionSpace:
    classes = registry.installed().of_kind("version-space")
    chosen = settings.version_space
    if chosen is None:
        chosen = next((n for n, kind in classes.items() if kind.default_for is manifold.reach), "")
    strategy: VersionSpace = registry.resolve("version-space", chosen)
    name = registry.name_of(strategy)

    def reaches(kind: Any) -> bool:
        return manifold.reach is Reach.ANYWHERE or bool(kind.takes_any_point)

    if not reaches(strategy):
        usable = ", ".join(other for other, kind in classes.items() if reaches(kind))
        raise ArgumentError(
            f"the version space {name!r} must be free to ask anywhere, and "
            f"{registry.name_of(manifold)!r} does not allow that. Use one of: {usable}"
        )
    if settings.has_goal and not strategy.guaranteed:
        usable = ", ".join(n for n, kind in classes.items() if reaches(kind) and kind.guaranteed)
        raise ArgumentError(
            f"the version space {name!r} proves no bound, so it cannot stop on error or diameter. "
            "Stop on max_labels and measure the error with result.check(oracle), or use a "
            f"version space with a hard bound: {usable}"
        )
    return strategy
