"""The rule of planes: one unit normal for each factor."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, length, unit
from alframe.interfaces import Cell, Manifold, Rule, require_directions
from alframe.options import numeric


@attrs.frozen(eq=False)
class Normals(Rule):
    """Says yes where every factor's direction is on the side of that factor's normal."""

    normals: tuple[Array, ...]
    cells: tuple[Cell, ...] = ()
    """One per factor, where the probabilities come from."""

    @classmethod
    def of(cls, manifold: Manifold, normals: Iterable[Any], cells: Iterable[Cell] = ()) -> Normals:
        """From one vector for each factor of the manifold, of any length but zero."""
        vectors, kept = [numeric("a normal", normal) for normal in normals], tuple(cells)
        sizes = [factor.normal_size for factor in require_directions(manifold).factors]
        if [vector.shape for vector in vectors] != [(size,) for size in sizes]:
            raise ArgumentError(f"normals must be one vector per factor, of sizes {sizes}")
        if not all(vector.any() for vector in vectors):
            raise ArgumentError("a normal cannot be zero")
        if kept and len(kept) != len(sizes):
            raise ArgumentError(f"cells must be one per factor, not {len(kept)}")
        # Scaling again would move a unit normal off the center that was certified.
        return cls(tuple(v if _is_unit(v) else unit(v) for v in vectors), kept)

    def scores(self, manifold: Manifold, points: Array) -> Array:
        """The sine of each row's angle to the boundary."""
        manifold = require_directions(manifold)
        parts = zip(manifold.factors, manifold.split(points), self.normals, strict=True)
        margins: Array = np.min([f.to_sphere(part) @ normal for f, part, normal in parts], axis=0)
        return margins

    @property
    def has_probabilities(self) -> bool:
        probes = zip(self.cells, self.normals, strict=False)
        return bool(self.cells) and all(c.probability(v[None]) is not None for c, v in probes)

    def probabilities(self, manifold: Manifold, points: Array) -> Array:
        manifold = require_directions(manifold)
        parts = zip(manifold.factors, manifold.split(points), self.cells, strict=True)
        yes = np.array([cell.probability(f.to_sphere(part)) for f, part, cell in parts]).prod(0)
        return np.column_stack([1 - yes, yes])

    def text(self, manifold: Manifold) -> str:
        manifold = require_directions(manifold)
        rules = [f.rule(normal) for f, normal in zip(manifold.factors, self.normals, strict=True)]
        if len(rules) > 1 and not manifold.names:  # each factor counts from its own x0
            rules = [f"(factor {position}: {rule})" for position, rule in enumerate(rules)]
        return " and ".join(rules)

    def attributes(self, manifold: Manifold) -> dict[str, Any]:
        factors = require_directions(manifold).factors
        rules = [Normals((v,), self.cells[i : i + 1]) for i, v in enumerate(self.normals)]
        own = {"normals": self.normals, "factor_rules": tuple(zip(factors, rules, strict=True))}
        return own if len(factors) > 1 else own | factors[0].coefficients(self.normals[0])

    def data(self) -> dict[str, Any]:
        return {"normals": self.normals}


def _is_unit(vector: Array) -> bool:
    return np.abs(vector).max() < 2 and abs(length(vector) - 1) < 1e-14
