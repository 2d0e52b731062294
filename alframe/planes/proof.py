"""A certificate, as the loop sees it."""

from __future__ import annotations

import copy
import itertools
import math
import warnings
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array, unit
from alframe.interfaces import Certificate, Density, Manifold, PlaneBound, Proof
from alframe.interfaces.rule import UNDECIDED
from alframe.planes.normals import Normals

MOST_UNSURE = 4  # slopes of unknown sign, each of which doubles the corners to test


@attrs.define(eq=False)
class PlaneProof(Proof):
    certificate: Certificate
    _assumptions: tuple[str, ...]

    @property
    def premise(self) -> str:
        factors = self.certificate.manifold.factors
        name = " or ".join(dict.fromkeys(factor.boundary_name for factor in factors))
        if len(factors) > 1:
            return f"the region is an AND of separate limits, each {name} in one factor"
        return f"the boundary is {name}"

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self._assumptions

    def attributes(self) -> dict[str, Any]:
        return {"radii": self.certificate.radii}

    def verdicts(self, points: Array) -> Array:
        certificate = self.certificate
        labels = Normals(certificate.normals).labels(certificate.manifold, points)
        return np.where(certificate.certain(points), labels, UNDECIDED)

    def covers(self, lows: Array, highs: Array) -> Array:
        """Whichever normal is true, a box is worst at a corner, by the signs of its slopes."""
        certificate = self.certificate
        manifold, cell = certificate.manifold, certificate.cells[0]
        if not manifold.is_affine or cell.radius >= math.pi / 2:
            return super().covers(lows, highs)
        first, last = (x / x[:, -1:] for x in map(manifold.to_sphere, (lows, highs)))
        margin, doubt = certificate.tolerance + 2 * manifold.rounding, math.sin(cell.radius)
        worst = np.where(cell.center > 0, first, last)
        longest = np.linalg.norm(np.maximum(np.abs(first), np.abs(last)), axis=1)
        covered = worst @ cell.center > (doubt + margin) * longest
        # A cell knows more than its radius, and is asked at each corner that may be the worst.
        unsure = np.flatnonzero(np.abs(cell.center[:-1]) <= doubt)
        rows = np.flatnonzero(~covered & (worst @ cell.center > 0))
        if len(rows) and len(unsure) <= MOST_UNSURE:
            ends = np.array(list(itertools.product([False, True], repeat=len(unsure))), dtype=bool)
            corners = np.repeat(worst[rows, None], len(ends), axis=1)
            corners[..., unsure] = np.where(
                ends, *(x[rows, None][..., unsure] for x in (first, last))
            )
            stretch = (longest[rows, None] / np.linalg.norm(corners, axis=2)).max()
            directions = unit(corners.reshape(-1, len(cell.center)))
            proven = cell.decide(directions, margin * stretch) & (directions @ cell.center > 0)
            covered[rows] = proven.reshape(len(rows), -1).all(axis=1)
        return np.asarray(covered)

    def bound(self, manifold: Manifold, density: Density) -> float:
        if not isinstance(density, PlaneBound):
            return super().bound(manifold, density)
        bound = float(density.bound(self.certificate))
        if not bound >= 0:
            warnings.warn(f"the density gave {bound} as its bound; using 1", RuntimeWarning, 2)
            return 1.0
        return bound

    def frozen(self) -> PlaneProof:
        live = self.certificate
        cells, answered = copy.deepcopy(live.cells), copy.deepcopy(live.answered)
        return PlaneProof(attrs.evolve(live, cells=cells, answered=answered), self._assumptions)
