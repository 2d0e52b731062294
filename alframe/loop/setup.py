"""The components of a run, and the pairings that can work."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import json
import math
from collections.abc import Iterator
from typing import Any

import attrs
import numpy as np

from alframe import registry
from alframe.analysis.design.goal import Goal, read_goal
from alframe.analysis.design.objective import require_measured
from alframe.analysis.line import held_at
from alframe.errors import ArgumentError, OutsideError
from alframe.files.description import describe
from alframe.geometry import Array
from alframe.interfaces import Context, Density, Limit, Manifold, Proving, Reach, VersionSpace
from alframe.interfaces.directions import factors_of
from alframe.interfaces.roles import Roles
from alframe.interfaces.spec import read_spec
from alframe.loop.answers import read_classes
from alframe.loop.settings import Settings
from alframe.options import numeric, require_two_classes

ASSUMES_NOTHING = "smooth"
DEFAULTS = {
    Reach.ANYWHERE: ["box"],
    Reach.REGION: ["polytope"],
    Reach.FINITE: ["posterior", "model"],
}
AUDIT = 20
NEAR = 1.1  # as a position: a twentieth of the range beyond a limit


@attrs.frozen(slots=False)
class Setup:
    """Components that work together, and the settings to run them with."""

    manifold: Manifold
    density: Density
    version_space: VersionSpace
    settings: Settings
    classes: tuple[Any, ...]
    spec: tuple[Limit, ...]

    @classmethod
    def build(cls, space: Any, options: dict[str, Any]) -> Setup:
        registry.require_options("the learner", Settings, options)
        settings = Settings(**options)
        manifold = registry.resolve("manifold", space)
        manifold = _one_design(manifold, settings.at) if settings.failure_below else manifold
        classes, spec = read_classes(settings.classes), read_spec(settings.spec)
        if spec or settings.failure_below or settings.chance or settings.design is not None:
            require_two_classes(classes)
        density = _density(manifold, settings.density)
        version_space = _version_space(manifold, settings, len(classes) > 2)
        setup = cls(manifold, density, version_space, settings, classes, spec)
        for name in (name for name in settings.optional if not setup._serves(name)):
            raise ArgumentError(
                f"{name} does nothing with the version space {registry.name_of(version_space)!r} "
                f"on {registry.name_of(manifold)!r}, so leave it out{setup.try_instead(name)}"
            )
        if setup.goal:
            if not (manifold.box_axes and density.is_own_measure and version_space.takes_any_point):
                raise ArgumentError("design needs a space of ranges, with no density of its own")
            require_measured(Roles(manifold), setup.goal, (), bool(spec))
        return setup

    @functools.cached_property
    def goal(self) -> Goal | None:
        if self.settings.design is None:
            return None
        if not any((goal := read_goal(self.settings.design))[:2]):
            raise ArgumentError("design needs failure_below, minimize or maximize")
        return goal

    @functools.cached_property
    def proves(self) -> bool:
        return isinstance(self.version_space.begin(self.manifold, self.context(0)), Proving)

    def _serves(self, setting: str) -> bool:
        is_listed = setting in self.version_space.optional_settings(self.manifold)
        return is_listed and (setting not in ("tolerance", "audit") or self.proves)

    def try_instead(self, setting: str) -> str:
        """The version spaces that serve a setting here, as the end of a message."""
        names = []
        for name, version_space in _usable(self.manifold, len(self.classes) > 2):
            with contextlib.suppress(ArgumentError):  # it refuses another of the settings
                names += [name] * attrs.evolve(self, version_space=version_space)._serves(setting)
        return f". Or set version_space to {' or '.join(map(repr, names))}" if names else ""

    @property
    def fixed_settings(self) -> list[str]:
        """Those that must stay what they were when a journal began."""
        fixed = ["per_factor"] + ["version_space"] * (not self.version_space.takes_any_point)
        return fixed + ["noise", "confidence"] * self.proves  # they decide when a vote was settled

    @functools.cached_property
    def terms(self) -> str:
        """A hash of what a bound is about. If it changes, a sample test starts afresh."""
        parts = [self.manifold, self.density, self.version_space, self.classes, self.spec]
        described = describe(
            [*parts, self.settings.noise, self.settings.tolerance or 0.0], digest=True
        )
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()

    @functools.cached_property
    def space(self) -> str:
        """A hash of what a point and its label mean."""
        described = describe([self.manifold, self.classes, self.spec], digest=True)
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()[:24]

    def context(self, seed: int) -> Context:
        settings = self.settings
        return Context(
            manifold=self.manifold,
            density=self.density,
            seed=seed,
            classes=self.classes,
            spec=self.spec,
            error=settings.error,
            failure_below=settings.failure_below,
            chance=settings.chance,
            tolerance=settings.tolerance or 0.0,
            noise=settings.noise,
            settings=settings.optional,
        )

    @functools.cached_property
    def audit(self) -> int:
        """How many proven points to test. By default fewer where a small grid leaves few."""
        if self.settings.audit == 0 or not self.proves:
            return 0
        if self.settings.audit is not None:
            return self.settings.audit
        points = math.prod(axis.count for axis in self.manifold.box_axes or ())
        return AUDIT if points < 2 else min(AUDIT, max(3, points // 10))

    def point(self, value: Any, what: str, *, or_near: bool = False) -> Array:
        """One point of the manifold, as the user gave it, or with `or_near` just outside it."""
        try:
            rows = numeric("the point", self.manifold.points(value))
        except ArgumentError as error:
            raise type(error)(f"{what}: {error}") from None
        if len(rows) != 1:
            raise ArgumentError(f"{what}: expected one point, not {len(rows)}")
        point: Array = rows[0]
        if not (self.manifold.contains(rows)[0] or (or_near and self._is_near(point))):
            shown = "it" if self.manifold.reach is Reach.FINITE else point
            raise OutsideError(f"{what}: {shown} lies outside the manifold")
        return point

    def _is_near(self, point: Array) -> bool:
        axes = self.manifold.box_axes
        return axes is not None and all(
            value in range(axis.count) if axis.choices else abs(axis.position(value)) <= NEAR
            for axis, value in zip(axes, point, strict=True)
        )


def _one_design(manifold: Manifold, at: Any) -> Manifold:
    """The space over which a probability of failure is bounded."""
    held = held_at(manifold, at)
    roles = Roles(manifold, frozenset(held))
    if corners := roles.names(roles.cornered):
        raise ArgumentError(
            f"failure_below bounds single runs, so give the corner {corners[0]!r} a value in at. "
            "For units at all their corners, use check(within=...)"
        )
    needed = roles.chosen if at is not None else roles.toleranced
    if missing := roles.names([column for column in needed if column not in held]):
        raise ArgumentError(
            f"failure_below needs at, with a value for {', '.join(map(repr, missing)):.300}"
        )
    if held and not roles.settings.can_ask(np.array([held[column] for column in roles.chosen])):
        raise ArgumentError("the design in at lies outside the space, or is not on its steps")
    return manifold.at(held) if held else manifold


def _density(manifold: Manifold, chosen: Any) -> Density:
    density: Density = registry.resolve("density", "uniform" if chosen is None else chosen)
    if reason := density.refusal(manifold):
        name = registry.name_of(density)
        usable = [n for n, d in _plain("density") if n != name and d.refusal(manifold) is None]
        raise ArgumentError(
            f"the density {name!r} does not work on {registry.name_of(manifold)!r}: {reason}. "
            f"Try: {', '.join(usable)}"
        )
    return density


def _plain(kind: str) -> Iterator[tuple[str, Any]]:
    """The installed components that need no options. Of the others there is no telling."""
    for name in registry.installed().of_kind(kind):
        try:
            yield name, registry.resolve(kind, name)
        except ArgumentError:
            continue


def _refusal(version_space: VersionSpace, manifold: Manifold, multiclass: bool) -> str | None:
    if multiclass and not version_space.multiclass:
        return "it needs two classes"
    return version_space.refusal(manifold)


def _usable(manifold: Manifold, multiclass: bool) -> Iterator[tuple[str, VersionSpace]]:
    return (pair for pair in _plain("version-space") if not _refusal(pair[1], manifold, multiclass))


def _defaults(manifold: Manifold, settings: Settings) -> list[str]:
    """Those to try first. Among a user's own parameters, no shape is assumed unless it is named."""
    has_parameters = any(factor.box_axes for factor in factors_of(manifold))
    return [] if has_parameters or settings.spec or settings.chance else DEFAULTS[manifold.reach]


def _version_space(manifold: Manifold, settings: Settings, multiclass: bool) -> VersionSpace:
    if (chosen := settings.version_space) is None:
        defaults = map(registry.version_space, _defaults(manifold, settings))
        suited = (each for each in defaults if not _refusal(each, manifold, multiclass))
        chosen = next(suited, ASSUMES_NOTHING)
    version_space: VersionSpace = registry.resolve("version-space", chosen)
    if reason := _refusal(version_space, manifold, multiclass):
        usable = ", ".join(name for name, _ in _usable(manifold, multiclass))
        raise ArgumentError(
            f"the version space {registry.name_of(version_space)!r} does not work on "
            f"{registry.name_of(manifold)!r}: {reason}" + f". Use one of: {usable}" * bool(usable)
        )
    return version_space
