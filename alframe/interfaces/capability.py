"""How a component gains what is optional."""

from __future__ import annotations

from abc import ABCMeta
from typing import Any


class Interface(ABCMeta):
    """The metaclass of the interfaces.

    A capability is a subclass of an interface that names, as `implied_by`, the members that
    define it. A component that writes one of them derives from the capability even if its `class`
    line names only the interface. So `isinstance` tells what any component can do.
    """

    _capabilities: list[tuple[type, frozenset[str]]] = []  # noqa: RUF012

    def __new__(
        mcs,
        name: str,
        bases: tuple[type, ...],
        members: dict[str, Any],
        implied_by: tuple[str, ...] = (),
    ) -> Interface:
        cls = super().__new__(mcs, name, bases, members)
        implied = tuple(
            capability
            for capability, names in mcs._capabilities
            if capability.__base__ in cls.__mro__
            and capability not in cls.__mro__
            and any(names & vars(owner).keys() for owner in cls.__mro__)
        )
        if implied:  # after the author's own classes, whose members come first
            interfaces = {capability.__base__ for capability in implied}
            own = tuple(base for base in bases if base not in interfaces)
            cls = super().__new__(mcs, name, (*own, *implied), members)
        if implied_by:
            mcs._capabilities.append((cls, frozenset(implied_by)))
        return cls
