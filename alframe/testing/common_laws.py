"""Laws for every kind of component."""

from __future__ import annotations

import copy
import pickle
import random
from collections.abc import Callable
from typing import Any, TypeAlias

import attrs
import numpy as np

from alframe import registry
from alframe.geometry import Array
from alframe.interfaces import (
    Density,
    DensityFunction,
    Directions,
    Hypotheses,
    Manifold,
    NormalScores,
    Oracle,
    PlaneBound,
    Proving,
    VersionSpace,
)
from alframe.planes.version_space import PlaneVersionSpace
from alframe.testing.law import Example, Laws, Subject, require
from alframe.testing.strategies import seeds

Behaviour: TypeAlias = Callable[[Subject, int], list[Array]]
"""What a component does when it is put to work with a seed."""


CAPABILITIES: list[tuple[type, str, type]] = [
    (Manifold, "to_sphere", Directions),
    (Manifold, "from_scores", NormalScores),
    (Density, "bound", PlaneBound),
    (Density, "ratio", DensityFunction),
    (VersionSpace, "start", PlaneVersionSpace),
    (Hypotheses, "proof", Proving),
]


def require_capabilities(component: object) -> None:
    kind = type(component)
    for interface, member, capability in CAPABILITIES:
        if issubclass(kind, interface) and member not in registry.option_parameters(kind):
            require(
                issubclass(kind, capability) or not hasattr(kind, member),
                f"{kind.__name__} has `{member}`, which nothing uses unless the class derives "
                f"from alframe.{capability.__name__}",
            )


def common_laws(behaviour: Behaviour) -> Laws:
    laws = Laws()

    def act(subject: Subject, component: Any, seed: int) -> list[Array]:
        return behaviour(attrs.evolve(subject, component=component), seed)

    @laws.add(examples=1)
    def names_its_capabilities(subject: Subject, example: Example) -> None:
        """A class that writes the defining method of a capability derives from that capability."""
        require_capabilities(subject.component)

    @laws.add(examples=2)
    def is_seeded(subject: Subject, example: Example) -> None:
        """The same seed gives the same result, and global random state is left alone."""
        seed, before = example.draw("seed", seeds()), _global_state()
        first, second = (act(subject, copy.deepcopy(subject.component), seed) for _ in range(2))
        require(_same(first, second), "two copies did different things with one seed")
        require(_global_state() == before, "it used the global state of `random` or `np.random`")

    @laws.add(examples=2)
    def is_reusable(subject: Subject, example: Example) -> None:
        """One object serves many runs, and no run leaves a trace in the next."""
        seed, component = example.draw("seed", seeds()), copy.deepcopy(subject.component)
        first, _, again = (act(subject, component, each) for each in (seed, seed + 1, seed))
        require(_same(first, again), "after other runs, the same seed gave another result")

    @laws.add(examples=1)
    def is_picklable(subject: Subject, example: Example) -> None:
        """A pickled copy does what the original does, so that runs can go to other processes."""
        restored = pickle.loads(pickle.dumps(subject.component))
        same = _same(behaviour(subject, 0), act(subject, restored, 0))
        require(same, "the pickled copy did something else")

    @laws.add(examples=1, when=lambda subject: not isinstance(subject.component, Oracle))
    def keeps_its_options(subject: Subject, example: Example) -> None:
        """Each option is an attribute of the same name. Journals and saved files read them."""
        component = subject.component
        options = registry.options_of(component)
        example.show(attributes=list(options))
        rebuilt = type(component)(**options)
        same = _same(behaviour(subject, 0), act(subject, rebuilt, 0), rounding=1e-9)
        require(same, "a component built from those attributes did something else")

    return laws


def _global_state() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _same(first: list[Array], second: list[Array], rounding: float = 0.0) -> bool:
    return all(
        np.shape(a) == np.shape(b) and np.allclose(a, b, rounding, rounding, equal_nan=True)
        for a, b in zip(first, second, strict=True)
    )
