"""What a tighter tolerance would buy."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np

from alframe.analysis.failure import FailureProbability, find_failure
from alframe.analysis.findings import Findings
from alframe.analysis.line import held_at
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import NormalScores
from alframe.interfaces.roles import Roles

MOST = 50  # parameters that scatter
SCORES = np.linspace(-37, 37, 1481)


def find_tolerances(
    findings: Findings, error: float | None, values: Any
) -> dict[str, FailureProbability]:
    """The most useful first."""
    manifold, held = findings.manifold, held_at(findings.manifold, at := dict(values))
    roles = Roles(manifold, frozenset(held))
    if not 0 < len(roles.scattering) <= MOST:
        raise ArgumentError(f"tolerances need from 1 to {MOST} parameters with a distribution")
    if missing := roles.names([column for column in roles.chosen if column not in held]):
        raise ArgumentError(f"at must give a value to {', '.join(map(repr, missing)):.300}")
    assert isinstance(manifold, NormalScores)
    found = {}
    for name, column in zip(roles.names(roles.scattering), roles.scattering, strict=True):
        if findings.advises and not roles.axes[column].count:
            halved = functools.partial(_halved, column, _values(manifold, held, column))
            found[name] = find_failure(findings, error, at, changed=halved)
    return dict(sorted(found.items(), key=lambda item: item[1].estimate))


def _values(manifold: NormalScores, held: dict[int, float], column: int) -> Array:
    """Two rows: rising values, and those at half their normal scores, with the same mean."""
    axis = (manifold.box_axes or ())[column]
    own = (manifold.at({column: held[column]}).box_axes or ())[column] if column in held else axis
    values = own.nearest(np.array([SCORES, SCORES / 2]) / own.units[1])
    means = values @ (weights := np.exp(-(SCORES**2) / 2)) / weights.sum()
    has_mean = abs(means[0] - means[1]) < np.ptp(values[0, np.abs(SCORES) <= 1])
    return np.asarray(values + has_mean * (means[0] - means[:, None]))


def _halved(column: int, values: Array, points: Array) -> Array:
    points = points.copy()
    points[:, column] = np.interp(points[:, column], *values)
    return points
