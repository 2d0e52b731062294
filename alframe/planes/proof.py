"""A certificate, as the loop sees it."""

from __future__ import annotations

import copy
import warnings
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Density, Manifold, PlaneBound, Proof
from alframe.interfaces.rule import UNDECIDED
from alframe.planes.certificate import Certificate
from alframe.planes.normals import Normals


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
