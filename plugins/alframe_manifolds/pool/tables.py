"""Reads whatever holds rows, column by column, and gives rows back in the same form."""

import collections
import functools
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.options import MAX_DIM, unknown
from alframe_manifolds.pool import cells

Names = tuple[str, ...]


def names_in(option: str, given: Any) -> Names:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ArgumentError(f"{option} must be a list of column names, not {given!r}")
    names = tuple(map(str, given))
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ArgumentError(f"{option}: the name {repeated[0]!r} occurs twice")
    return names


def numbered(count: int) -> Names:
    return tuple(f"x{i}" for i in range(count))


def require_shape(shape: tuple[int, ...], most: int = MAX_DIM) -> None:
    if len(shape) != 2 or not all(shape):
        raise ArgumentError(f"rows must be a table with rows and columns, not of shape {shape}")
    if shape[1] > most:
        raise ArgumentError(f"rows has {shape[1]:,} columns, above the limit of {most:,}")


@attrs.frozen(eq=False, slots=False)
class Table:
    """A view of the user's rows. A column is read only when it is wanted."""

    source: Any  # gives a column for each label
    labels: Sequence[Any]
    count: int
    kind: str  # frame, columns, records, array or texts
    named: bool = True
    index: Any = None  # of a pandas frame, for messages

    @property
    def names(self) -> Names:
        return tuple(map(str, self.labels))

    @functools.cached_property
    def _labels_by_name(self) -> dict[str, list[Any]]:
        found = collections.defaultdict(list)
        for label in self.labels:
            found[str(label)].append(label)
        return found

    def raw(self, name: str) -> Any:
        """A column as its own library holds it."""
        labels = self._labels_by_name.get(name)
        if not labels:
            raise unknown("column", name, self.names)
        if len(labels) > 1:
            raise ArgumentError(f"rows: the name {name!r} occurs twice")
        return self.source[labels[0]]

    def column(self, name: str) -> Array:
        import narwhals as nw

        values = self.raw(name)
        if self.kind == "frame":
            values = nw.from_native(values, series_only=True, pass_through=True)
        if isinstance(values, nw.Series):
            numbers = values.to_numpy() if values.dtype.is_numeric() else None
            is_plain = numbers is not None and numbers.dtype.kind in "biuf"
            values = numbers if is_plain else values.to_list()
        return cells.column(values)

    def declares_categories(self, name: str) -> bool:
        import narwhals as nw

        values = nw.from_native(self.raw(name), series_only=True, pass_through=True)
        return isinstance(values, nw.Series) and values.dtype in (nw.Categorical, nw.Enum)

    def renamed(self, names: Names) -> "Table":
        """With its columns named by position."""
        if len(names) != len(self.labels):
            raise ArgumentError(f"columns has {len(names)} names, but a row has {len(self.labels)}")
        source = {name: self.source[label] for name, label in zip(names, self.labels, strict=True)}
        return attrs.evolve(self, source=source, labels=names, named=True)

    def place(self, row: int, name: str) -> str:
        place = f"row {row}"
        if self.index is not None and str(self.index[row]) != str(row):
            place += f" (index {self.index[row]})"
        return f"{place}, column {repr(name) if self.named else name.removeprefix('x')}"


def read_table(data: Any) -> Table:
    """From a DataFrame, a mapping of columns, an array, or a list of rows or of texts."""
    if hasattr(data, "columns"):
        import narwhals as nw

        # pandas allows a name twice and narwhals does not. That matters only if it is used.
        frame = data if hasattr(data, "iloc") else nw.from_native(data, pass_through=True)
        if not hasattr(data, "__len__"):
            raise ArgumentError(f"rows must be in memory, not a {type(data).__name__}: collect it")
        labels = list(frame.columns)
        named = labels != list(range(len(labels)))
        index = data.index if hasattr(data, "iloc") else None
        return Table(data, labels, len(data), "frame", named, index)
    if fields := getattr(getattr(data, "dtype", None), "names", None):
        return Table(np.atleast_1d(data), fields, data.size, "columns")
    if isinstance(data, Mapping):
        sizes = {len(values) if is_column(values) else -1 for values in data.values()}
        if len(sizes) > 1 or -1 in sizes:
            raise ArgumentError("rows must map names to columns of one length")
        return Table(data, list(data), max(sizes, default=0), "columns")
    if isinstance(data, list | tuple) and data and all(map(is_record, data)):
        records = [as_record(row) for row in data]
        labels = list(dict.fromkeys(label for record in records for label in record))
        require_shape((len(records), len(labels)))
        source = {label: [record.get(label) for record in records] for label in labels}
        return Table(source, labels, len(records), "records")
    return _from_array(as_array(data))


def as_array(data: Any) -> Array:
    try:
        # NumPy would make every text as wide as the longest, and turn numbers beside it into text.
        has_text = isinstance(data, list | tuple) and any(map(_has_text, data))
        array = np.asanyarray(data, dtype=object if has_text else None)
    except ValueError:
        raise ArgumentError("rows must all have the same length") from None
    if has_text and array.ndim == 1 and any(map(is_column, array)):
        raise ArgumentError("rows must all have the same length")
    return np.asarray(array) if isinstance(array, np.matrix) else array


def _has_text(row: Any) -> bool:
    return isinstance(row, str) or (isinstance(row, list | tuple) and str in map(type, row))


def _from_array(array: Array) -> Table:
    if not array.ndim:
        is_path = isinstance(array.item(), str | os.PathLike)
        raise ArgumentError(
            "rows must be a dense array, a sparse matrix, a list of rows or a DataFrame, not "
            f"{type(array.item()).__name__}"
            + ". Read a file first, as with pandas.read_csv, or name it in a study file"
            * is_path
        )
    if array.ndim == 1 and array.dtype.kind in "OUT" and any(isinstance(v, str) for v in array):
        return Table({"text": array}, ["text"], len(array), "texts", named=False)
    require_shape((1, *array.shape[1:]) if array.ndim == 2 else array.shape)
    names = numbered(array.shape[1])
    return Table(dict(zip(names, array.T, strict=True)), names, len(array), "array", named=False)


def is_column(values: Any) -> bool:
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping)


def is_record(row: Any) -> bool:
    """Whether it is a row with names: a dict, a pandas Series or a named tuple."""
    return hasattr(row, "_asdict") or (hasattr(row, "keys") and not hasattr(row, "columns"))


def as_record(row: Any) -> dict[Any, Any]:
    return dict(row._asdict() if hasattr(row, "_asdict") else row)


def read_shown(table: Table | None, show: Any, count: int) -> dict[str, Array]:
    """The columns that a person sees, by name."""
    if show is None:
        return {}
    if not isinstance(show, Mapping):
        if table is None or table.kind == "array":
            raise ArgumentError("unless rows is a DataFrame, show must map names to their values")
        show = {name: table.column(name) for name in names_in("show", show)}
    shown = {}
    for name, values in show.items():
        is_many = isinstance(values, Iterable) and not isinstance(values, str | Mapping)
        shown[str(name)] = np.fromiter(values if is_many else (), dtype=object)
        if len(shown[str(name)]) != count:
            raise ArgumentError(f"show[{name!r}] must hold one value for each of {count:,} rows")
    return shown
