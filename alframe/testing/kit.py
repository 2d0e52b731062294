"""One generator of checks, and the function and the pytest decorator that run it."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any
from unittest import SkipTest

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.interfaces import Density, Manifold, Oracle
from alframe.options import require_whole, unknown
from alframe.planes.version_space import VersionSpace
from alframe.testing import density_laws, manifold_laws, oracle_laws, samples, version_space_laws
from alframe.testing.law import Check, LawBroken, Subject

if TYPE_CHECKING:
    import pytest

Component = Manifold | Density | VersionSpace | Oracle

LAWS = {
    "manifold": manifold_laws.laws,
    "density": density_laws.laws,
    "version-space": version_space_laws.laws,
    "oracle": oracle_laws.laws,
}


def checks(
    component: Component,
    *,
    manifolds: Sequence[Manifold] = (),
    failing: Sequence[Oracle] = (),
    skip: Collection[str] = (),
    seed: int = 0,
    effort: int = 1,
) -> Iterator[Check]:
    """One check for each law that applies to the component, given what it says it can do.

    `manifolds` are those to try a density or an oracle on. `failing` are copies of an oracle,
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
    for name, given in (("manifolds", manifolds), ("failing", failing), ("skip", skip)):
        if isinstance(given, str) or not isinstance(given, Collection):
            raise ArgumentError(f"{name} must be a list, not {given!r}")
    if manifolds and kind not in ("density", "oracle"):
        raise ArgumentError("only a density or an oracle is tried on given manifolds")
    if failing and not (kind == "oracle" and all(isinstance(f, Oracle) for f in failing)):
        raise ArgumentError("failing is for an oracle, and must hold oracles")
    names = [law.name for law in LAWS[kind]]
    for name in skip:
        if name not in names:
            raise unknown(f"{kind} law", name, names)
    stages = _stages(component, [registry.resolve("manifold", each) for each in manifolds])
    for manifold in stages:
        subject = Subject(component, manifold, tuple(failing))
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


def _stages(component: Component, given: list[Manifold]) -> list[Manifold]:
    """The manifolds that a component is tried on."""
    if isinstance(component, Manifold):
        return [component]
    if isinstance(component, VersionSpace):
        return [registry.manifold("sphere", dim=2)]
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
