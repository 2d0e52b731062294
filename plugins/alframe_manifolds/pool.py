"""A table whose rows are the only points that can be asked (section 7 of the paper)."""

import math
from collections.abc import Collection
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, unit
from alframe_manifolds.columns import per_column
from alframe_manifolds.pool_table import read_features, read_shown
from alframe_manifolds.pool_units import Units, blocks, measure
from alframe_manifolds.rules import linear_rule

ALFRAME_API = 1

SHORTLIST = 256  # rows at the least angle to the boundary, whose doubt is then measured
DOUBTFUL = 48  # of those, the rows offered
RANDOM = 16  # offered besides, since a boundary that rests on few labels may be anywhere


@attrs.frozen(eq=False, repr=False)
class Pool(alframe.Manifold):
    """The rows of a table, split by a plane; without `bias`, by a plane through the origin.

    A row x maps to the direction of (z, 1), or of z without `bias`, for z = (x - center) / scale.
    Both come from the rows unless they are given, so that units do not matter; a scale of 0 leaves
    a column out. The own measure gives each row the same weight.

    `columns` names an array's columns, or picks a DataFrame's. `show` is what a person sees in
    place of the features: a list of a DataFrame's columns, or a mapping of names to columns.
    """

    rows: Any
    bias: bool = True
    columns: Any = None
    _show: Any = None  # private, so that a journal neither stores it nor minds a change
    center: Any = None
    scale: Any = None
    _units: Units = attrs.field(init=False)
    _lengths: Array = attrs.field(init=False)
    _order: Array = attrs.field(init=False)
    _askable: Array = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        def keep(**values: Any) -> None:
            for name, value in values.items():
                if isinstance(value, np.ndarray):
                    value.flags.writeable = False
                object.__setattr__(self, name, value)

        if not isinstance(self.bias, bool | np.bool_):
            raise alframe.ArgumentError(f"bias must be True or False, not {self.bias!r}")
        rows, names = read_features(self.rows, self.columns, self._show)
        shown = read_shown(self.rows, self._show, len(rows))
        keep(rows=rows, bias=bool(self.bias), columns=names, _show=shown)
        if not self.bias and (self.point_size < 2 or self.center is not None):
            raise alframe.ArgumentError("bias=False needs two columns or more, and takes no center")
        keep(center=self._per_column("center"), scale=self._per_column("scale"))
        keep(_units=self._chosen_units())
        lifted = map(self._units.lift, blocks(rows, self.point_size))
        lengths = [np.linalg.norm(block, axis=1) for block in lifted]
        keep(_lengths=np.concatenate(lengths), _order=np.argsort(_keys(rows), kind="stable"))
        # Every plane through the origin says yes at the origin, so asking there tells nothing.
        keep(_askable=self._first_of_their_kind() & (self._lengths > 0))

    def _per_column(self, option: str) -> Array | None:
        value = getattr(self, option)
        return None if value is None else per_column(option, value, self.point_size)

    def _chosen_units(self) -> Units:
        center, scale = measure(self.rows, self.bias, self.center)
        needed = 2 - self.bias  # a sphere needs two coordinates
        if self.scale is not None:
            scale = self.scale
        elif (lacking := needed - np.count_nonzero(scale)) > 0:
            spare = np.flatnonzero(scale == 0)[:lacking]
            scale[spare] = np.where(center[spare], np.abs(center[spare]), 1)
        usable = (scale == 0) | (scale >= 1e-150) & (scale <= 1e150)
        if not usable.all():
            column = int(usable.argmin())
            raise alframe.ArgumentError(
                f"the scale of column {repr(self.names[column]) if self.names else column} is "
                f"{scale[column]:g}, and must be from 1e-150 to 1e150"
            )
        kept = np.flatnonzero(scale)
        if len(kept) < needed:
            raise alframe.ArgumentError("scale is 0 in too many columns")
        if self.scale is not None:
            return Units(center, scale, self.bias, kept, constant=kept[:0])
        units = Units(center, scale, self.bias, kept, constant=np.flatnonzero(scale == 0))
        return units.without_related(self.rows)

    def _first_of_their_kind(self) -> Array:
        keys, first = _keys(self.rows), np.ones(len(self.rows), dtype=bool)
        pairs = np.column_stack([self._order[:-1], self._order[1:]])
        for earlier, later in (block.T for block in blocks(pairs, self.point_size)):
            first[later] = keys[earlier] != keys[later]
        return first

    def _cosines(self, normal: Array) -> Array:
        """Each row's absolute cosine to a normal, in one pass and the table's own precision."""
        terms = self.coefficients(normal)
        size = np.abs(terms["coef_"]).max() or 1.0  # keeps the weights within float32
        products = size * (self.rows @ (terms["coef_"] / size).astype(self.rows.dtype))
        return np.asarray(np.abs(products + terms["intercept_"]) / (self._lengths + 1e-300))

    @property
    def point_size(self) -> int:
        return int(self.rows.shape[1])

    @property
    def normal_size(self) -> int:
        return len(self._units.kept) + self.bias

    @property
    def reach(self) -> alframe.Reach:
        return alframe.Reach.FINITE

    @property
    def names(self) -> tuple[str, ...] | None:
        return None if self.columns is None else tuple(self.columns)

    @property
    def rounding(self) -> float:
        return self._units.rounding

    def contains(self, points: Array) -> Array:
        return self._units.covers(points)

    def to_sphere(self, points: Array) -> Array:
        return unit(self._units.lift(points))

    def from_sphere(self, directions: Array) -> Array:
        nearest = [self._cosines(direction).argmax() for direction in directions]
        return np.asarray(self.rows[nearest], dtype=float)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(self.rows[rng.integers(len(self.rows), size=count)], dtype=float)

    def bound(self, certificate: alframe.Certificate) -> float:
        """The share of the rows whose label is not proven."""
        return np.count_nonzero(~certificate.certain(self.rows)) / len(self.rows)

    def offer(
        self, normal: Array, spread: Array, rng: np.random.Generator, taken: Collection[int]
    ) -> Array:
        """The rows whose side is most in doubt, in that order, and then a few at random."""
        askable = self._askable.copy()
        askable[np.fromiter(taken, dtype=int, count=len(taken))] = False
        near = free = np.flatnonzero(askable)
        if len(free) > SHORTLIST:
            near = free[np.argpartition(self._cosines(normal)[free], SHORTLIST)[:SHORTLIST]]
        directions = self.to_sphere(self.rows[near])
        variances = np.einsum("ij,ij->i", directions @ spread, directions)
        doubt = np.sqrt(np.abs(variances)) / (np.abs(directions @ normal) + EPS)
        doubtful = near[np.argsort(-doubt)[:DOUBTFUL]]
        random = rng.choice(free, min(RANDOM, len(free)), replace=False)
        offered = list(dict.fromkeys([*doubtful.tolist(), *random.tolist()]))
        return np.asarray(self.rows[offered], dtype=float)

    def index(self, point: Array) -> int | None:
        """The position of the first row that equals the point."""
        if np.shape(point) != (self.point_size,):
            return None
        with np.errstate(over="ignore"):
            key = _keys(np.asarray(point, dtype=self.rows.dtype)[None] + 0.0)
        place = _keys(self.rows).searchsorted(key, sorter=self._order)[0]
        row = int(self._order[min(place, len(self.rows) - 1)])
        return row if (self.rows[row] == point).all() else None

    def values(self, point: Array) -> dict[str, Any]:
        if not self._show or (row := self.index(point)) is None:
            return super().values(point)
        return {name: _plain(column[row]) for name, column in self._show.items()}

    def coefficients(self, normal: Array) -> dict[str, Any]:
        units, coef = self._units, np.zeros(self.point_size)
        coef[units.kept] = normal[: len(units.kept)] / units.scale[units.kept]
        intercept = float(normal[-1] - coef @ units.center) if self.bias else 0.0
        return {"coef_": coef, "intercept_": intercept}

    def rule(self, normal: Array) -> str:
        terms = self.coefficients(normal)
        return linear_rule(terms["coef_"], terms["intercept_"], self.names)

    def portable(self) -> "Pool":
        """The same map, with a single row that is none of the user's."""
        units, scale = self._units, np.zeros(self.point_size)
        scale[units.kept] = units.scale[units.kept]
        center = units.center if self.bias else None
        return Pool([units.center + scale], self.bias, self.names, center=center, scale=scale)

    def __repr__(self) -> str:
        return f"Pool({len(self.rows):,} rows of {self.point_size:,} columns, bias={self.bias})"


def _keys(rows: Array) -> Array:
    """Each row as one string of bytes, which NumPy can sort and search without a copy."""
    return rows.view(np.dtype((np.void, rows.shape[1] * rows.itemsize)))[:, 0]


def _plain(value: Any) -> Any:
    """What JSON can hold, since an oracle may pass it to another program."""
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value if value is None or isinstance(value, str | int | float) else str(value)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"pool": Pool}
