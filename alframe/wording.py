"""Statements, numbers, labels and points as a person reads them."""

from __future__ import annotations

import decimal
import enum
import itertools
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from alframe import registry
from alframe.geometry import Array
from alframe.interfaces import Density, Manifold, Reach
from alframe.interfaces.roles import Roles
from alframe.options import printable

MOST_CLASSES = 12


class Kind(enum.StrEnum):
    """What a statement rests on, the strongest first."""

    PROOF = "proof"
    CONFIDENCE = "confidence"
    ESTIMATE = "estimate"


class Statement(NamedTuple):
    """One thing that a result says. Text, JSON and HTML only lay these out."""

    topic: str
    """What it is about, such as "bound" or "window"."""
    text: str
    """What is said."""
    kind: Kind | None = None
    """One of "proof", "confidence" and "estimate"; None where nothing is claimed."""
    basis: str = ""
    """What it rests on, in words."""

    def __str__(self) -> str:
        return f"{self.text}. {self.basis}" if self.basis else self.text


def layout(statements: Iterable[Statement]) -> str:
    """As text. A topic that goes on is not repeated."""
    wrapper = textwrap.TextWrapper(96, subsequent_indent=" " * 10, break_on_hyphens=False)
    return "\n".join(
        wrapper.fill(f"{'' if row else topic:<10}{printable(str(statement))}")
        for topic, group in itertools.groupby(statements, lambda each: each.topic)
        for row, statement in enumerate(group)
    )


def word(label: Any) -> str:
    """A label within a sentence, where a bare number would read as a quantity."""
    if isinstance(label, bool):
        return ("no", "yes")[label]
    return label if isinstance(label, str) and not label[:1].isdigit() else f"class {label}"


def tally(classes: Sequence[Any], amounts: Sequence[str]) -> str:
    """An amount for each label."""
    if not classes:
        return f"{amounts[1]} yes, {amounts[0]} no"
    shown = [f"{name}: {amount}" for name, amount in zip(classes, amounts, strict=True)]
    if len(shown) > MOST_CLASSES + 1:
        shown[MOST_CLASSES:] = [f"and {len(shown) - MOST_CLASSES:,} more classes"]
    return ", ".join(shown)


def values_text(
    values: Mapping[str, Any], units: Mapping[str, str] | None = None, digits: int = 6
) -> str:
    def text(name: str, value: Any) -> str:
        shown = f"{value:.{digits}g}" if isinstance(value, float) else repr(value)
        return f"{name}={shown} {(units or {}).get(name, '')}".rstrip()

    return ", ".join(text(name, value) for name, value in values.items())


def answer_text(manifold: Manifold, point: Array, label: Any) -> str:
    values = values_text(manifold.values(point))
    if (row := manifold.index(point)) is None:
        return f"{word(label)} at {shortened(values, 120)}"
    return f"{word(label)} at row {row}, {shortened(values, 48)}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def in_sample(size: int) -> str:
    return f" in a sample of {size:,}" if size else ""


def shortened(text: str, width: int) -> str:
    return textwrap.shorten(printable(text), width, placeholder=" ...")


def percent(share: float) -> str:
    """Never 0% or 100% by rounding."""
    if 0.001 <= share < 0.01:
        return f"{100 * share:.2g}%"
    if 0 < share < 0.001 or 0.999 < share < 1:
        return probability(share) if share < 0.5 else "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def rough_percent(share: float) -> str:
    return percent(float(f"{share:.2g}"))


def probability(value: float) -> str:
    """Two digits, as 0.034 or 3.4e-6, and never 1 by rounding."""
    if 0 < value < 0.01:
        return f"{value:.1e}".replace("e-0", "e-")
    return (
        f"1 - {probability(1 - value)}"
        if 0.995 <= value < 1
        else f"{value:#.2g}".removesuffix(".0")
    )


def rounded_up(bound: float) -> str:
    """Three digits that are still an upper bound."""
    return _rounded(bound, decimal.ROUND_CEILING)


def rounded_down(bound: float) -> str:
    return _rounded(bound, decimal.ROUND_FLOOR)


def _rounded(bound: float, rounding: str) -> str:
    digits = float(decimal.Context(3, rounding).create_decimal(repr(float(bound))))
    return (
        f"{digits:.2e}".replace("e-0", "e-").replace(".00e", "e")
        if 0 < digits < 1e-4
        else f"{digits:.3g}"
    )


def scope(manifold: Manifold, density: Density, held: Mapping[int, float] | None = None) -> str:
    """Over what a probability of failure is taken, with some columns `held`."""
    held = held or {}
    if manifold.reach is Reach.FINITE or (
        not density.is_own_measure and density.listed_points(manifold)
    ):
        return "among the given rows, which says nothing of new ones"
    if not density.is_own_measure:
        return f"for points from the {registry.name_of(density)!r} density"
    roles = Roles(manifold, frozenset(held))
    others = shortened(", ".join(roles.names([k for k in roles.chosen if k not in held])), 80)
    if roles.is_plain:
        text = f"on average over {others or 'the rest' if held else 'the space'}"
        text *= bool(others or not roles.axes)
    else:
        text = unit_scope(roles) + f" and on average over {others}" * bool(others)
    given = {k: a.held_at for k, a in enumerate(roles.axes) if a.held_at is not None} | dict(held)
    columns = zip(sorted(given), roles.names(sorted(given)), strict=True)
    values = {name: roles.axes[k].setting.shown(given[k]) for k, name in columns}
    parts = [f"at {shortened(values_text(values), 120)}"] * bool(values) + [text] * bool(text)
    return ", ".join(parts + ["given the constraints"] * bool(len(manifold.inequalities[1])))


def unit_scope(roles: Roles) -> str:
    """Over what the probability is taken that a unit fails."""
    counts = zip(roles.cornered, roles.names(roles.cornered), roles.corners.T, strict=True)
    names = (n + f" (in {len(set(x))} steps)" * (not roles.axes[k].count) for k, n, x in counts)
    corners = shortened(", ".join(names), 80)
    parts = ["under the parameters' distributions"] * bool(roles.scattering)
    parts += [f"at any corner of {corners}"] * bool(corners)
    return " and ".join(parts) or "in a single run"


def error_scope(manifold: Manifold, density: Density) -> str:
    """Over what the probability of a wrong prediction is taken."""
    text = f"for points from the {registry.name_of(density)!r} density on "
    measure = f", which is {manifold.measure}" * bool(density.is_own_measure and manifold.measure)
    return f"{text}{registry.name_of(manifold)!r}{measure}"
