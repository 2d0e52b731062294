"""Decides what a pool's table is: plain numbers, mixed columns or sparse rows."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.options import unknown
from alframe.tables import Table, cells, is_file_name, read_table
from alframe.tables.features import read_features
from alframe.tables.memory import as_array, is_record
from alframe.tables.table import Names, names_in, require_shape
from alframe.tables.totals import refuse_totals
from alframe_manifolds.pool.forms import Form
from alframe_manifolds.pool.keyed import Keyed
from alframe_manifolds.pool.mixed import MixedRows, kind_of, read_numbers
from alframe_manifolds.pool.sparse import SparseRows


class Content(NamedTuple):
    points: Array
    names: Names | None
    shown: dict[str, Array]
    form: Form = Form()
    keyed: Keyed | None = None


def read(data: Any, columns: Any, show: Any, text: Any, categories: Any) -> Content:
    if is_file_name(data):
        options = {"columns": columns, "show": show, "text": text, "categories": categories}
        data, found, show, categories = read_features(data, options)
        columns = found or columns
    names = None if columns is None else names_in("columns", columns)
    told = dict.fromkeys(names_in("text", () if text is None else text), "text")
    for name in names_in("categories", () if categories is None else categories):
        if told.setdefault(name, "categories") == "text":
            raise ArgumentError(f"the column {name!r} is in both text and categories")
    if hasattr(data, "tocsr"):
        if told:
            raise ArgumentError("sparse rows are numbers, and take neither text nor categories")
        sparse = SparseRows.of(data, names)
        keys = sparse.keys()
        return Content(keys, names, _read_shown(None, show, len(keys)), keyed=sparse)
    data = _as_numbers(list(data) if isinstance(data, Iterator) else data, names)
    table = read_table(data)
    if names is not None and table.kind in ("array", "texts"):
        table = table.renamed(names)
    shown = _read_shown(table, show, table.count)
    features = _features(table, told, shown) if names is None else names
    require_shape((table.count, len(features)))
    if extra := [name for name in told if name not in features]:
        raise unknown("feature column", extra[0], features)
    names = features if table.named or names or len(features) < len(table.labels) else None
    if not told and (points := _copy_of_numbers(data)) is not None:
        refuse_totals(points, shown.values(), table.where)
        return Content(points, names, shown)
    values = [table.column(name) for name in features]
    form = Form.of(table, features, values)
    words = (name for name, column in zip(features, values, strict=True) if column.dtype == object)
    if (
        not (told or any(map(table.declares_categories, words)))
        and (points := _matrix(table, features, values)) is not None
    ):
        refuse_totals(points, shown.values(), table.where)
        return Content(points, names, shown, form)
    kinds = {
        name: told.get(name) or kind_of(table, name, column)
        for name, column in zip(features, values, strict=True)
    }
    mixed = MixedRows.of(table, kinds, values, form, by_name=names is not None)
    numeric = [column for column in mixed.read.values() if column.dtype != object]
    if numeric:
        refuse_totals(np.column_stack(numeric), [*shown.values(), *values], table.where)
    return Content(mixed.keys(), names, shown, form, mixed)


def _as_numbers(data: Any, names: Names | None) -> Any:
    """A list of rows of numbers as an array, unless `columns` picks from them by name."""
    if not (isinstance(data, list | tuple) and data):
        return data
    if is_record(data[0]) and names and set(names) <= set(read_table(data[:1]).names):
        return data
    array = as_array(data)
    return array if array.dtype.kind in "biuf" else data


def _features(table: Table, told: dict[str, str], shown: dict[str, Array]) -> Names:
    """All columns, but for shown text and the labels, which would give the answers away."""

    def is_feature(name: str) -> bool:
        if table.kind == "array" or name in told or name not in shown:
            return True
        return table.column(name).dtype != object and not _holds_objects(table.raw(name))

    names = names_in("rows", table.labels)
    names = tuple(name for name in names if name in told or name.strip().casefold() != "label")
    return tuple(filter(is_feature, names)) or names


def _holds_objects(column: Any) -> bool:
    return getattr(column, "dtype", None) is np.dtype(object)


def _precision(arrays: list[Array]) -> type:
    return np.float32 if all(a.dtype in (np.float16, np.float32) for a in arrays) else np.float64


def _copy_of_numbers(data: Any) -> Array | None:
    """The quick way for an array without gaps. float32 stays float32."""
    if not isinstance(data, np.ndarray) or data.dtype.kind not in "biuf" or np.ma.is_masked(data):
        return None
    return _complete(np.array(data, _precision([data]), order="C"))


def _matrix(table: Table, names: Names, columns: list[Array]) -> Array | None:
    """The columns side by side, if all their cells are numbers."""
    others = (cell for column in columns if column.dtype == object for cell in column)
    if any(isinstance(cell, cells.TIMES) or cells.number(cell) is None for cell in others):
        return None
    rows: Array = np.empty((table.count, len(names)), _precision(columns))
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        rows[:, position] = read_numbers(table, name, column)
    return _complete(rows)


def _complete(rows: Array) -> Array | None:
    if not (np.isfinite(rows.min()) and np.isfinite(rows.max())):
        return None
    rows += 0.0  # turns -0.0 into 0.0, so that equal rows have equal bytes
    return rows


def _read_shown(table: Table | None, show: Any, count: int) -> dict[str, Array]:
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
