"""One generator of checks, and the function and the pytest decorator that run it."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from unittest import SkipTest

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.interfaces import Density, Manifold, Oracle, VersionSpace
from alframe.options import require_whole, unknown
from alframe.planes.version_space import PlaneVersionSpace
from alframe.testing import (
    cell_laws,
    density_laws,
    manifold_laws,
    oracle_laws,
    region_laws,
    samples,
)
from alframe.testing.law import Check, LawBroken, Region, Subject

if TYPE_CHECKING:
    import pytest

Component = Manifold | Density | VersionSpace | Oracle

LAWS = {
    "manifold": manifold_laws.laws,
    "density": density_laws.laws,
    "version-space": cell_laws.laws,
    "region": region_laws.laws,
    "oracle": oracle_laws.laws,
}


def checks(
    component: Component,
    *,
    manifolds: Sequence[Manifold] = (),
    failing: Sequence[Oracle] = (),
    regions: Sequence[Region] = (),
    skip: Collection[str] = (),
    seed: int = 0,
    effort: int = 1,
) -> Iterator[Check]:
    """One check for each law that applies to the component, given what it says it can do.

    `manifolds` are those to try a density, an oracle or a version space that is no plane on, and
    `regions` are oracles that have that version space's shape. `failing` are copies of an oracle,
    set up so that they cannot answer. `skip` names laws to leave out. `seed` chooses the
    examples, and `effort` multiplies their number.
    """
    kind = registry.kind_of(type(component))
    if kind is None:
        raise ArgumentError(
            f"expected an instance of Manifold, Density, VersionSpace or Oracle, not {component!r}"
        )
    require_whole("seed", seed, 0)
    require_whole("effort", effort, 1)
    if isinstance(component, VersionSpace) and not _has_cells(component):
        kind = "region"
    lists = {"manifolds": manifolds, "failing": failing, "regions": regions, "skip": skip}
    for name, given in lists.items():
        if isinstance(given, str) or not isinstance(given, Collection):
            raise ArgumentError(f"{name} must be a list, not {given!r}")
    if manifolds and kind not in ("density", "oracle", "region"):
        raise ArgumentError(
            "only a density or an oracle, or a version space that is no plane, is tried on given "
            "manifolds"
        )
    if regions and not (kind == "region" and all(map(callable, regions))):
        raise ArgumentError("regions is for a version space that is no plane, and holds functions")
    if failing and not (kind == "oracle" and all(isinstance(f, Oracle) for f in failing)):
        raise ArgumentError("failing is for an oracle, and must hold oracles")
    names = [law.name for law in LAWS[kind]]
    for name in skip:
        if name not in names:
            raise unknown(f"{kind} law", name, names)
    stages = _stages(component, [registry.resolve("manifold", each) for each in manifolds])
    for manifold in stages:
        if isinstance(component, VersionSpace) and (reason := component.refusal(manifold)):
            raise ArgumentError(f"the version space refuses {_label(manifold)}: {reason}")
        subject = Subject(component, manifold, tuple(failing), tuple(regions))
        where = _label(manifold) if kind == "density" or len(stages) > 1 else ""
        for law in LAWS[kind]:
            if law.name not in skip and law.applies(subject):
                yield Check(law, subject, where, seed, effort)


def check(component: Component, **settings: Any) -> None:
    """Run every check, and raise `LawBroken` for all that fail. The settings are `checks`'s."""
    __tracebackhide__ = True
    broken = []
    for each in checks(component, **settings):
        try:
            each()
        except LawBroken as error:
            broken.append(error)
        except SkipTest as reason:
            warnings.warn(f"{each!r} was not checked: {reason}", stacklevel=2)
    if broken:
        raise LawBroken("\n\n".join(map(str, broken))) from broken[0].__cause__


def parametrize_with_checks(*components: Component, **settings: Any) -> pytest.MarkDecorator:
    """Make a test of each check, as the argument `check`. The settings are `checks`'s."""
    import pytest

    found = [each for component in components for each in checks(component, **settings)]
    return pytest.mark.parametrize("check", found, ids=repr)


def _has_cells(version_space: VersionSpace) -> bool:
    return isinstance(version_space, PlaneVersionSpace)


def _stages(component: Component, given: list[Manifold]) -> list[Manifold]:
    """The manifolds that a component is tried on."""
    if isinstance(component, Manifold):
        return [component]
    if isinstance(component, VersionSpace):
        square = registry.manifold("ranges", parameters={"x0": (0, 1), "x1": (0, 1)})
        return given or [registry.manifold("sphere", dim=2) if _has_cells(component) else square]
    if isinstance(component, Oracle):
        own = getattr(component, "manifold", None)
        return given or [own if isinstance(own, Manifold) else registry.manifold("torus", dim=3)]
    stages = given or list(samples.manifolds_for(component))
    if not stages:
        raise ArgumentError("the density refuses every manifold tried. Say which it is for")
    for manifold in stages:
        if reason := component.refusal(manifold):
            raise ArgumentError(f"the density refuses {_label(manifold)}: {reason}")
    try:
        component.sample(stages[0], 1, np.random.default_rng(0))
    except ArgumentError as error:
        raise ArgumentError(f"the laws need samples of the density: {error}") from None
    except Exception:  # a law reports it, with an example
        pass
    return stages


def _label(manifold: Manifold) -> str:
    options = registry.option_parameters(type(manifold))
    values = {name: getattr(manifold, name, None) for name in options}
    shown = (
        f"{name}={value}"
        for name, value in values.items()
        if isinstance(value, int | str) and value != options[name].default
    )
    return " ".join([registry.name_of(manifold), *shown])
