"""What a picture shows: the rule over plain values, or else a design space."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from alframe.analysis.design.space import DesignSpace
from alframe.analysis.findings import Findings
from alframe.analysis.line import column_of, held_at
from alframe.geometry import Array
from alframe.interfaces.question import point_key
from alframe.report.extents import Extent, find_extents, setting_extents
from alframe.report.outcome import Outcome

Pairs = Sequence[tuple[Array, Any]]


class View(NamedTuple):
    findings: Findings
    extents: Sequence[Extent]
    at: Mapping[str, Any] | None
    through: Array
    """Points, of which slices pass through the last."""
    pairs: Pairs = ()
    conflict: Pairs = ()
    design: DesignSpace | None = None


def choose_view(result: Outcome, at: Any, along: Sequence[str], of_settings: bool) -> View:
    """No value is picked for a random input or a corner: each is given, drawn, or left to vary.

    With `of_settings`, the design space is preferred to a picture of all the parameters.
    """
    findings, roles = result.findings, result.roles
    held = held_at(findings.manifold, at)
    for name in along:
        column_of(findings.manifold, name)
    free = [
        column for column, axis in enumerate(roles.axes) if column not in held and axis.count != 1
    ]
    is_whole = len(free) <= 2 and not (along or (of_settings and roles.has_designs))
    given = [*roles.names([*held, *free * is_whole]), *along]
    if not findings.advises or result._is_plain(given):
        asked = {point_key(point): turn for turn, point in enumerate(result.history.points)}
        points = sorted((x for x, _ in result.conflict), key=lambda x: asked.get(point_key(x), -1))
        conflict = np.reshape(points, (-1, findings.manifold.point_size))
        extents = find_extents(result, conflict)
        return View(findings, extents, at, conflict, result.history.pairs, result.conflict)
    if not (roles.chosen or along):  # the two that matter most are drawn, and the others vary
        given += [name for name in (*result.importance, *roles.names(free)) if name not in given][
            :2
        ]
    design = result._allowed(None, given)
    names = design._roles.settings.names
    at = {name: at[name] for name in names if at is not None and name in at}
    if not (at or design._given) and (best := result.stated_best):
        at = best.values
    return design_view(design, at)


def design_view(design: DesignSpace, at: Any) -> View:
    """Where `at` names all the settings, the slices pass through that design."""
    space, extents = design._roles.settings, setting_extents(design._roles)
    if len(held_at(space, at)) == space.point_size:
        return View(design._sketched, extents, None, space.points(at), design=design)
    return View(design._sketched, extents, at, np.zeros((0, space.point_size)), design=design)
