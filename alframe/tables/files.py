"""Reads a file by the format that its name gives."""

import functools
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.tables.delimited import read_csv
from alframe.tables.file_table import FileTable
from alframe.tables.numbers import NumberReader
from alframe.tables.workbook import read_workbook

WORKBOOKS, PARQUET = (".xlsx", ".xlsm"), (".parquet", ".pq")
OTHER_WORKBOOKS = (".xls", ".xlsb", ".ods", ".numbers")
MAX_PARQUET_CELLS = 2**28
FILE_NAME = re.compile(r"(?i)\.(?:csv|tsv|npy|parquet|pq|xls[xm](?:#.+)?)\Z")
SHEET = re.compile(r"(?is)(.*\.xls[xm])#(.+)")


def is_file_name(data: Any) -> bool:
    return isinstance(data, os.PathLike) or (isinstance(data, str) and bool(FILE_NAME.search(data)))


def file_and_sheet(name: str | os.PathLike[str]) -> tuple[Path, str | None]:
    match = SHEET.fullmatch(Path(name).name)
    return (Path(name).with_name(match[1]), match[2]) if match else (Path(name), None)


def read_file(
    name: str | os.PathLike[str], expected: Sequence[str] = (), decimal: str | None = None
) -> FileTable:
    """Read a table from a CSV file, an Excel workbook or a Parquet file.

    Parameters
    ----------
    name : path
        The file. ``book.xlsx#Runs`` names a sheet. A name that ends in neither ``.xlsx`` nor
        ``.parquet`` is taken for CSV, in UTF-8, UTF-16 or Windows-1252.
    expected : list of str
        Names of columns, which help to find the header, the delimiter and the sheet.
    decimal : {".", ","}, optional
        The decimal mark of numbers in text, for a table that does not show it.

    Returns
    -------
    FileTable
        Its `numbers`, `words` and `column` give a column by name.

    Raises
    ------
    ArgumentError
        If the file is damaged or ambiguous, or above a limit. A CSV file may have 2 GiB, with
        10,000,000 characters and 100,000 columns in a line. A workbook may unpack to 512 MiB, and
        a sheet may span 50,000,000 cells. Parquet may have 268,435,456 cells.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from alframe.tables import read_file
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = (path := pathlib.Path(folder, "runs.csv")).write_text("Volts;MHz\\n0,9;1200")
    ...     read_file(path).numbers("volts").tolist()
    [0.9]
    """
    path, sheet = file_and_sheet(name)
    require_file(path)
    if (suffix := path.suffix.lower()) in OTHER_WORKBOOKS:
        raise ArgumentError(f"{path} is a {suffix} workbook. Save it as .xlsx")
    if is_npy(path):
        raise ArgumentError(
            f"{path} has no names for its columns. Give a CSV, .xlsx or Parquet file"
        )
    try:
        if suffix in WORKBOOKS:
            return read_workbook(path, sheet, expected, decimal)
        return (_read_parquet if suffix in PARQUET else read_csv)(path, expected, decimal)
    except ModuleNotFoundError as error:
        raise needs_extra(path, error) from None


def needs_extra(path: Path, error: ModuleNotFoundError) -> ArgumentError:
    return ArgumentError(f"{path} needs {error.name}: pip install 'alframe[tables]'")


def _read_parquet(path: Path, expected: Sequence[str], decimal: str | None) -> FileTable:
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            if file.metadata.num_rows * file.metadata.num_columns > MAX_PARQUET_CELLS:
                raise ArgumentError(f"{path} is above the limit of {MAX_PARQUET_CELLS:,} cells")
            table = file.read()
    except (pyarrow.ArrowException, OSError) as error:
        raise ArgumentError(f"{path} is not a complete Parquet file ({error})") from None
    # pandas stores the index of a filtered or shuffled frame as such a column.
    table = table.drop_columns([n for n in table.column_names if n.startswith("__index_level_")])
    pandas = table.schema.pandas_metadata or {}
    categories = [f.name for f in table.schema if pyarrow.types.is_dictionary(f.type)]
    categories += [
        c["name"] for c in pandas.get("columns", ()) if c["pandas_type"] == "categorical"
    ]
    return FileTable(
        categories=categories,
        index_names=[name for name in pandas.get("index_columns", ()) if isinstance(name, str)],
        source=functools.partial(_arrow_column, table),
        labels=table.column_names,
        count=len(table),
        title=str(path),
        lines=range(2, len(table) + 2),
        expected=expected,
        reader=NumberReader(decimal, usual="."),
    )


def _arrow_column(table: Any, position: int) -> Any:
    from pyarrow import types

    column = table.column(position)
    if (types.is_floating(column.type) or types.is_integer(column.type)) and not column.null_count:
        return column.to_numpy()
    if types.is_string(column.type) or types.is_large_string(column.type):
        return column.to_numpy().tolist()
    return column.to_pylist()


def require_file(path: Path) -> None:
    if not path.is_file():
        raise ArgumentError(
            f"{path} {'is not a regular file' if path.exists() else 'does not exist'}"
        )


def is_npy(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() == ".npy"


def read_npy(path: str | os.PathLike[str]) -> Array:
    require_file(Path(path))
    try:
        # Mapping the file keeps one copy of a large table out of memory.
        rows = np.load(path, mmap_mode="r", allow_pickle=False)
    except Exception:  # NumPy's own message would advise unpickling
        rows = None
    if not isinstance(rows, np.ndarray) or rows.dtype.kind not in "biuf":
        raise ArgumentError(f"{path} is not a complete .npy file of plain numbers")
    if rows.ndim != 2:
        raise ArgumentError(f"{path} must hold rows and columns, but its shape is {rows.shape}")
    return np.asarray(rows)
