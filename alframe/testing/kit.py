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
    """One check for each law that applies to a component, given what it says it can do.

    Parameters
    ----------
    component : Manifold, Density, VersionSpace or Oracle
        An instance.
    manifolds : list of Manifold, optional
        Where to try a density, an oracle, or a version space that is not for planes. By default a
        density is tried on small built-in manifolds of each shape that it does not refuse. An
        oracle is tried on its own attribute `manifold`, or else on three angles, and a version
        space on ``x0`` and ``x1`` from 0 to 1.
    failing : list of Oracle, optional
        Copies of an oracle, set up so that they cannot answer. Without any, the law about failures
        is reported as unchecked.
    regions : list of callable, optional
        Functions that say yes on regions of the shape that a version space assumes. The default is
        thresholds on the first number. That tests little of a proof, and fails a sound one whose
        premise they break.
    skip : list of str, optional
        The laws to leave out.
    seed : int
        Chooses the examples, so that a run repeats.
    effort : int
        Multiplies the number of examples.

    Yields
    ------
    Check

    Raises
    ------
    ArgumentError
        For a setting that does not suit the component, or a density that cannot sample.

    Notes
    -----
    Passing is evidence and no proof, so a bound still needs its derivation.

    Bounds are measured at radii from 0.003 to 2.5 on 400,000 points, or fewer where a point has
    over ten numbers. A sampled share must miss by a margin that chance exceeds with probability
    below 10⁻¹² on each side. So a bound of 0.1 is found out once the true error is about 4% above
    it, a bound of 0.001 at about 60% above, and no error below 0.0003 is ever seen.

    The search for the worst pair of classifiers is local, and weakens as the dimension grows, so
    check small sizes first. Cells are tried with normals of 2 to 6 numbers. A manifold's `pdf` is
    integrated only on charts of up to four dimensions without steps, and its `rounding` is not
    measured.

    An oracle is really asked, about 150 times. One that answers at random, as hardware may, must
    skip ``is_seeded``, ``is_reusable``, ``is_picklable``, ``answers_alike_in_threads`` and
    ``fingerprint_follows_the_options``.

    Examples
    --------
    >>> import alframe
    >>> from alframe.testing import checks
    >>> "directions_are_unit" in [each.law for each in checks(alframe.manifold("circle"))]
    True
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
    """Run every check on a component. A law that cannot be checked gives a warning.

    Parameters
    ----------
    component : Manifold, Density, VersionSpace or Oracle
        An instance.
    **settings
        Those of `checks`.

    Raises
    ------
    LawBroken
        With every broken law in its message, and the smallest example that was found for each.

    Examples
    --------
    >>> import alframe
    >>> from alframe.testing import check
    >>> class Hot(alframe.Oracle):
    ...     def __call__(self, point):
    ...         return "very"
    >>> check(Hot(), skip=["failures_are_not_answers"])
    Traceback (most recent call last):
    alframe.testing.law.LawBroken: ...Hot: answers_are_labels is broken...
    """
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
    """Make a pytest test of each check.

    Parameters
    ----------
    *components : Manifold, Density, VersionSpace or Oracle
        Instances.
    **settings
        Those of `checks`.

    Returns
    -------
    pytest.MarkDecorator
        It gives a test the argument `check`.

    Examples
    --------
    >>> import alframe
    >>> from alframe.testing import parametrize_with_checks
    >>> @parametrize_with_checks(alframe.manifold("circle"))
    ... def test_laws(check):
    ...     check()
    """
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
