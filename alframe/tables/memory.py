"""Tables in memory: DataFrames, arrays, and dicts or lists of columns or rows."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.tables.files import is_file_name, is_npy, read_file, read_npy
from alframe.tables.table import Table, numbered, require_shape


def is_frame(data: Any) -> bool:
    return hasattr(type(data), "columns") or hasattr(data, "columns")  # lazy frames warn if asked


def is_table(data: Any) -> bool:
    """Whether it can only be a table with named columns, and no list of something else."""
    return isinstance(data, Table) or is_file_name(data) or is_frame(data) or bool(_fields(data))


def read_table(data: Any, expected: Sequence[str] = ()) -> Table:
    """Read any table.

    Parameters
    ----------
    data : table
        A DataFrame of pandas, polars or Arrow, a mapping of columns, an array, a list of rows or
        of texts, or the path of a file that `read_file` takes.
    expected : list of str
        Names of columns, which help to find a file's header.

    Returns
    -------
    Table
        Its `column` gives a column by name, as an array.

    Raises
    ------
    ArgumentError
        If it is no table.

    Examples
    --------
    >>> from alframe.tables import read_table
    >>> read_table([{"volts": 0.9}, {"volts": 1.2}]).column("volts").tolist()
    [0.9, 1.2]
    """
    if isinstance(data, Table):
        return data
    if is_file_name(data):
        return _from_array(read_npy(data)) if is_npy(data) else read_file(data, expected)
    if is_frame(data):
        return _from_frame(data)
    if fields := _fields(data):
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


def named_columns(data: Any, names: Collection[str] | None = None) -> dict[str, Array] | None:
    """Read a table's columns by name.

    Parameters
    ----------
    data : table
        Anything that `read_table` takes, or a single row with names: a dict, a named tuple or a
        pandas Series.
    names : list of str, optional
        Read only these, in this order, and leave out any that the table does not have.

    Returns
    -------
    dict or None
        An array for each name, or None if `data` names no columns, as a plain array does.

    Raises
    ------
    ArgumentError
        If the columns differ in length, or two have one name.

    Examples
    --------
    >>> from alframe.tables import named_columns
    >>> named_columns({"volts": 0.9, "note": "ok"}, ["volts"])
    {'volts': array([0.9])}
    """
    if (table := named_table(data, names)) is None:
        return None
    wanted = table.all_names() if names is None else filter(table.has, names)
    return {name: table.column(name) for name in wanted}


def named_table(
    data: Any, names: Collection[str] | None, optional: Collection[str] = ()
) -> Table | None:
    """What `named_columns` reads, as a table. A row without names has no `optional` cells."""
    wanted = None if names is None else [*names, *optional]
    if isinstance(data, list | tuple) and not is_record(data):
        data = _columns_of_rows(data, names, wanted)
    elif not is_table(data):
        record = _named_record(data, wanted)
        data = record and {name: x if is_column(x) else [x] for name, x in record.items()}
    table = None if data is None else read_table(data, wanted or ())
    return table if table and (table.named or table.kind != "array") else None


def _named_record(row: Any, names: Collection[str] | None) -> dict[str, Any] | None:
    """The wanted entries of a row, or None if its names are not those of columns."""
    if not is_record(row):
        return None
    record = as_record(row)
    if hasattr(row, "_asdict"):
        telling = {"index", *(name.casefold() for name in names or ())}
        if names and not any(key.casefold() in telling or key[0] == "_" for key in record):
            return None  # a tuple of the user's own
    elif hasattr(row, "iloc") and not any(
        str(key) in names if names else isinstance(key, str) for key in record
    ):
        return None  # a column of values
    return {str(key): cell for key, cell in record.items() if names is None or str(key) in names}


def _columns_of_rows(
    rows: Sequence[Any], names: Collection[str] | None, wanted: Collection[str] | None
) -> dict[str, Any] | None:
    if set(map(type, rows)) <= {list, tuple, float, int, str}:
        return None
    records = [_named_record(row, wanted) for row in rows]
    if all(record is None for record in records):
        return None
    named = []
    for number, (row, record) in enumerate(zip(rows, records, strict=True)):
        if record is None and (names is None or np.size(row) > len(names)):
            raise ArgumentError(f"row {number} has no names, and does not fit the rows that do")
        cells = np.array(row, dtype=object, ndmin=1) if record is None else ()
        named.append(record or dict(zip(names or (), cells, strict=False)))
    found = dict.fromkeys(name for record in named for name in record)
    return {name: [record.get(name) for record in named] for name in found}


def _fields(data: Any) -> tuple[str, ...]:
    return (data.dtype.names or ()) if isinstance(data, np.ndarray | np.generic) else ()


def _from_frame(data: Any) -> Table:
    if hasattr(data, "iloc"):  # pandas allows a name twice, which matters only if it is used
        labels = list(data.columns)
        named = labels != list(range(len(labels)))
        return Table(data, labels, len(data), "frame", named, data.index)
    if hasattr(data, "column_names"):  # Arrow's, of which narwhals takes no record batch
        import pyarrow

        return Table(pyarrow.table(data), data.column_names, len(data), "frame")
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        return _from_frame(frame.collect().to_native())
    return Table(data, list(frame.columns), len(data), "frame")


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
        raise ArgumentError(
            "rows must be a dense array, a sparse matrix, a list of rows, a DataFrame or the path "
            f"of a CSV, .xlsx, Parquet or .npy file, not {array.item()!r:.60}"
        )
    if array.ndim == 1 and array.dtype.kind in "OUT" and any(isinstance(v, str) for v in array):
        return Table({"text": array}, ["text"], len(array), "texts", named=False)
    require_shape((1, *array.shape[1:]) if array.ndim == 2 else array.shape)
    names = numbered(array.shape[1])
    return Table(dict(zip(names, array.T, strict=True)), names, len(array), "array", named=False)


def is_column(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.ndim > 0
    return hasattr(values, "__len__") and not isinstance(values, str | bytes | Mapping)


def is_record(row: Any) -> bool:
    """Whether it is a row with names: a dict, a Series, a named tuple or a structured row."""
    if isinstance(row, np.void):
        return bool(_fields(row))
    return hasattr(row, "_asdict") or (hasattr(row, "keys") and not is_frame(row))


def as_record(row: Any) -> dict[Any, Any]:
    if isinstance(row, np.void):
        return {name: row[name] for name in _fields(row)}
    return dict(row._asdict() if hasattr(row, "_asdict") else row)
