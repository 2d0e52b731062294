"""The manifold of a table's rows."""

import copy
from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, unit
from alframe.sampling import in_random_order
from alframe.tables import cells
from alframe.tables.table import numbered
from alframe_manifolds.columns import per_column
from alframe_manifolds.pool import changes
from alframe_manifolds.pool.forms import Form
from alframe_manifolds.pool.keyed import Keyed, as_keys
from alframe_manifolds.pool.lookup import Lookup
from alframe_manifolds.pool.planes import Planes, choose_units
from alframe_manifolds.pool.reading import read
from alframe_manifolds.rules import linear_rule


@attrs.frozen(eq=False, repr=False)
class Pool(alframe.Directions):
    """The rows of a table, each with the same weight.

    Where every cell is a number, a point is the row x. It maps to the direction of (z, 1), or of z
    without `bias`, for z = (x - center) / scale. Both come from the rows unless they are given, so
    that units do not matter; a scale of 0 leaves a column out.

    With categories, text, times, gaps or sparse rows, a point is a key that stands for its row,
    and there are no planes. Either way the attribute `rows` holds the points.

    Parameters
    ----------
    rows : table
        A DataFrame of pandas, polars or Arrow, a dict of columns, an array, a sparse matrix, a list
        of rows, dicts or texts, or the path of a CSV, .xlsx, Parquet or .npy file. It is copied
        once, and float32 stays float32. It may have 4,096 columns, or 16,777,216 sparse ones.
    bias : bool, default True
        For plain numbers. False keeps the plane through the origin; an all-zero row is then never
        asked, and is predicted yes.
    columns : list of str, optional
        The columns that are features, or names for an array's columns. By default they are all
        but `label` and shown text, and in a file all but `label` and the shown ones.
    show : list of str or dict, optional
        What an oracle sees in place of the features: a list of columns, a dict of one value for
        each row by name, or ``{"file": "texts.csv", "columns": ["body"]}``.
    center, scale : float or array, optional
        For plain numbers: one number, or one for each column.
    text, categories : list of str, optional
        Columns whose kind is not to be guessed, such as postcodes, which look like numbers.

    Raises
    ------
    ArgumentError
        For a word among numbers, a row of totals, or an option that does not fit the table.

    Notes
    -----
    Numbers, booleans and dates are standardised. A gap among numbers takes the median, and a column
    marks it. Categories are one-hot, with a gap as one more, and an unseen one sets no column. Many
    different phrases become TF-IDF of words, or of characters where the text has no spaces. Sparse
    rows stay sparse, and are not scaled. Equal rows share one question and its answer.

    Among plain numbers, a constant column, or one that earlier columns determine exactly, is left
    out unless `scale` is given. A new point that breaks the pattern is predicted, but is never
    proven and cannot be an example. Such columns are sought in tables of up to 256 columns with
    more than twice as many rows; where they remain, `polytope` may prove few rows or none. A pool
    of plain numbers predicts no row with a gap, and no pool can be a factor of a product.

    Examples
    --------
    >>> import alframe
    >>> pool = alframe.manifold("pool", rows={"kilos": [4, 30], "home": ["flat", "farm"]})
    >>> pool.row_of(pool.rows[1])
    {'kilos': 30, 'home': 'farm'}
    """

    rows: Any
    bias: bool = True
    columns: Any = None
    _show: Any = None  # private, so that a journal neither stores it nor minds a change
    center: Any = None
    scale: Any = None
    text: Any = None
    categories: Any = None
    _lookup: Lookup = attrs.field(init=False)
    _form: Form = attrs.field(init=False)
    _keyed: Keyed | None = attrs.field(init=False)
    _numeric: Planes | None = attrs.field(init=False, default=None)
    row_labels: Any = attrs.field(init=False)  # the index of a pandas frame, or None

    file_options: ClassVar[dict[str, str]] = {"rows": "table"}

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.bias, bool | np.bool_):
            raise alframe.ArgumentError(f"bias must be True or False, not {self.bias!r}")
        content = read(self.rows, self.columns, self._show, self.text, self.categories)
        self._set(row_labels=self.rows.index if hasattr(self.rows, "iloc") else None)
        self._hold(content.points, content.keyed, content.shown)
        self._set(bias=bool(self.bias), columns=content.names, _form=content.form)
        for kind in ("text", "categories"):
            self._set(**{kind: content.keyed and content.keyed.columns_of(kind)})
        if self._keyed is None:
            self._set(_numeric=self._new_planes())
        elif not self.bias or self.center is not None or self.scale is not None:
            raise alframe.ArgumentError(
                f"bias, center and scale are for plain numbers, and {self.why_no_planes}"
            )

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)

    def _hold(self, points: Array, keyed: Keyed | None, shown: dict[str, Array]) -> None:
        points.flags.writeable = False
        self._set(rows=points, _lookup=Lookup(points), _keyed=keyed, _show=shown)

    def _new_planes(self) -> Planes:
        if not self.bias and (self.point_size < 2 or self.center is not None):
            raise alframe.ArgumentError("bias=False needs two columns or more, and takes no center")
        for option in ("center", "scale"):
            if (value := getattr(self, option)) is not None:
                self._set(**{option: per_column(option, value, self.point_size)})
        units = choose_units(self.rows, self.names, self.bias, self.center, self.scale)
        return Planes(self._lookup, units)

    # Points and rows.

    @property
    def point_size(self) -> int:
        return int(self.rows.shape[1])

    @property
    def n_columns(self) -> int:
        return self._keyed.width if self._keyed else self.point_size

    @property
    def reach(self) -> alframe.Reach:
        return alframe.Reach.FINITE

    @property
    def names(self) -> tuple[str, ...] | None:
        return None if self._keyed or self.columns is None else tuple(self.columns)

    def listed_points(self) -> tuple[Array, Array]:
        return self.rows, np.broadcast_to(1 / len(self.rows), len(self.rows))

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return np.asarray(self.rows[rng.integers(len(self.rows), size=count)], dtype=float)

    def contains(self, points: Array) -> Array:
        if self._keyed:
            return self._lookup.positions(points) >= 0
        return self._planes.units.covers(points)

    def index(self, point: Any) -> int | None:
        """The position of the first row that equals the point, or what `row_of` gave for it."""
        if self._keyed and as_keys(point) is None:
            try:
                point = self._keyed.like(point).keys().squeeze()
            except alframe.ArgumentError:
                return None
        if np.shape(point) != (self.point_size,):
            return None
        row = int(self._lookup.positions(np.asarray(point)[None])[0])
        return None if row < 0 else row

    def row_of(self, point: Array) -> Any:
        """What a point stands for: its numbers, a text, a sparse row, or a dict of cells."""
        if self._keyed:
            return self._keyed.row(int(self._positions(point[None])[0]))
        return point.copy()

    def values(self, point: Array) -> dict[str, Any]:
        if self._show and (row := self.index(point)) is not None:
            return {name: cells.plain(column[row]) for name, column in self._show.items()}
        if self._keyed:
            return self._keyed.values(int(self._positions(point[None])[0]))
        return super().values(point)

    def points(self, data: Any) -> Array:
        if self._keyed is None:
            return super().points(data.toarray() if hasattr(data, "tocsr") else data)
        return self.read_rows(data)[1]

    def read_rows(self, data: Any) -> tuple[Self, Array]:
        if self._keyed is None:
            return self, self.points(data)
        if (keys := as_keys(data)) is not None:
            return self, keys
        other, keyed = copy.copy(self), self._keyed.like(data)
        other._hold(keyed.keys(), keyed, {})
        return (other if len(other.rows) else self), other.rows

    def _positions(self, keys: Array) -> Array:
        positions = self._lookup.positions(keys)
        if (positions < 0).any():
            raise alframe.OutsideError("the point stands for a row that is not in this pool")
        return positions

    def model_coordinates(self, points: Array) -> Any:
        if self._keyed:
            return self._keyed.encoded(self._positions(points))
        return self._planes.units.tamed(points)

    def user_rows(self, points: Array) -> Any:
        if self._keyed:
            return self._keyed.given(self._positions(points))
        return points if self._form.kind == "array" else self._form.rows(list(points.T))

    def adopt_points(self, earlier: Mapping[str, Any], points: Array) -> tuple[Array, list[str]]:
        names = self.columns or numbered(self.n_columns)
        return changes.adopt(earlier, points, self._lookup, names, self._keyed is not None)

    # Planes.

    @property
    def why_no_planes(self) -> str | None:
        return f"this pool has {self._keyed.what}" if self._keyed else None

    @property
    def _planes(self) -> Planes:
        if self._numeric is None:
            raise alframe.ArgumentError(f"there are no planes here: {self.why_no_planes}")
        return self._numeric

    @property
    def normal_size(self) -> int:
        return self.point_size if self._keyed else len(self._planes.units.kept) + self.bias

    @property
    def rounding(self) -> float:
        return EPS if self._keyed else self._planes.units.rounding

    def to_sphere(self, points: Array) -> Array:
        return unit(self._planes.units.lift(points))

    def from_sphere(self, directions: Array) -> Array:
        nearest = [self._planes.cosines(direction).argmax() for direction in directions]
        return np.asarray(self.rows[nearest], dtype=float)

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        if self._keyed:
            return np.where(shares[:, None] < 0.5, starts, ends)
        return super().points_between(starts, ends, shares)

    def bound(self, certificate: alframe.Certificate) -> float:
        """The share of the rows whose label is not proven."""
        return np.count_nonzero(~certificate.certain(self.rows)) / len(self.rows)

    def offer(
        self, normal: Array, spread: Array, rng: np.random.Generator, taken: Collection[int]
    ) -> Array:
        return self._planes.offer(normal, spread, rng, taken)

    def coefficients(self, normal: Array) -> dict[str, Any]:
        return self._planes.coefficients(normal)

    def rule(self, normal: Array) -> str:
        terms = self.coefficients(normal)
        return linear_rule(terms["coef_"], terms["intercept_"], self.names)

    def portable(self) -> "Pool":
        """The same map, with a single row that is none of the user's."""
        if self._keyed:
            raise alframe.ArgumentError(
                f"the classifier cannot be saved as JSON, since {self.why_no_planes}. Keep the "
                "journal and the table, from which it is fitted again, or store it with joblib.dump"
            )
        units, scale = self._planes.units, np.zeros(self.point_size)
        scale[units.kept] = units.scale[units.kept]
        center = units.center if self.bias else None
        return Pool([units.center + scale], self.bias, self.names, center=center, scale=scale)

    def __repr__(self) -> str:
        kind = f"with {self._keyed.what}" if self._keyed else f"bias={self.bias}"
        return f"Pool({len(self.rows):,} rows of {self.n_columns:,} columns, {kind})"
