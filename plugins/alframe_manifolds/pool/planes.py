"""What a pool of plain numbers offers to version spaces that learn a plane."""

from collections.abc import Collection
from typing import Any

import numpy as np

from alframe import ArgumentError
from alframe.geometry import EPS, Array, unit
from alframe.tables.table import Names
from alframe_manifolds.pool.lookup import Lookup
from alframe_manifolds.pool.units import Units, measure, parts

SHORTLIST = 256  # rows at the least angle to the boundary, whose doubt is then measured
DOUBTFUL = 48  # of those, the rows offered
RANDOM = 16  # offered besides, since a boundary that rests on few labels may be anywhere


def choose_units(
    rows: Array, names: Names | None, bias: bool, center: Array | None, given_scale: Array | None
) -> Units:
    center, scale = measure(rows, bias, center)
    needed = 2 - bias  # a sphere needs two coordinates
    if given_scale is not None:
        scale = given_scale
    elif (lacking := needed - np.count_nonzero(scale)) > 0:
        spare = np.flatnonzero(scale == 0)[:lacking]
        scale[spare] = np.where(center[spare], np.abs(center[spare]), 1)
    usable = (scale == 0) | (scale >= 1e-150) & (scale <= 1e150)
    if not usable.all():
        column = int(usable.argmin())
        raise ArgumentError(
            f"the scale of column {repr(names[column]) if names else column} is "
            f"{scale[column]:g}, and must be from 1e-150 to 1e150"
        )
    kept = np.flatnonzero(scale)
    if len(kept) < needed:
        raise ArgumentError("scale is 0 in too many columns")
    if given_scale is not None:
        return Units(center, scale, bias, kept, constant=kept[:0])
    units = Units(center, scale, bias, kept, constant=np.flatnonzero(scale == 0))
    return units.without_related(rows)


class Planes:
    def __init__(self, lookup: Lookup, units: Units) -> None:
        self.rows, self.units = lookup.rows, units
        lifted = map(units.lift, parts(self.rows))
        self._lengths = np.concatenate([np.linalg.norm(block, axis=1) for block in lifted])
        # Every plane through the origin says yes at the origin, so asking there tells nothing.
        self._askable = lookup.first_of_their_kind() & (self._lengths > 0)

    def coefficients(self, normal: Array) -> dict[str, Any]:
        units, coef = self.units, np.zeros(self.rows.shape[1])
        coef[units.kept] = normal[: len(units.kept)] / units.scale[units.kept]
        intercept = float(normal[-1] - coef @ units.center) if units.bias else 0.0
        return {"coef_": coef, "intercept_": intercept}

    def cosines(self, normal: Array) -> Array:
        """Each row's absolute cosine to a normal, in one pass and the table's own precision."""
        terms = self.coefficients(normal)
        size = np.abs(terms["coef_"]).max() or 1.0  # keeps the weights within float32
        products = size * (self.rows @ (terms["coef_"] / size).astype(self.rows.dtype))
        return np.asarray(np.abs(products + terms["intercept_"]) / (self._lengths + 1e-300))

    def offer(
        self, normal: Array, spread: Array, rng: np.random.Generator, taken: Collection[int]
    ) -> Array:
        """The rows whose side is most in doubt, in that order, and then a few at random."""
        askable = self._askable.copy()
        askable[np.fromiter(taken, dtype=int, count=len(taken))] = False
        near = free = np.flatnonzero(askable)
        if len(free) > SHORTLIST:
            near = free[np.argpartition(self.cosines(normal)[free], SHORTLIST)[:SHORTLIST]]
        directions = unit(self.units.lift(self.rows[near]))
        variances = np.einsum("ij,ij->i", directions @ spread, directions)
        doubt = np.sqrt(np.abs(variances)) / (np.abs(directions @ normal) + EPS)
        doubtful = near[np.argsort(-doubt)[:DOUBTFUL]]
        random = rng.choice(free, min(RANDOM, len(free)), replace=False)
        offered = list(dict.fromkeys([*doubtful.tolist(), *random.tolist()]))
        return np.asarray(self.rows[offered], dtype=float)
