"""Writes tables in which the user's text stays text."""

from __future__ import annotations

import csv
import datetime
import decimal
import io
import itertools
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from alframe.errors import ArgumentError
from alframe.tables import cells
from alframe.tables.file_table import FileTable
from alframe.tables.files import OTHER_WORKBOOKS, PARQUET, WORKBOOKS, needs_extra
from alframe.tables.numbers import is_number
from alframe.tables.table import name_key

TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}

Rows = Iterable[Iterable[Any]]


class Style(NamedTuple):
    """Of a CSV file."""

    delimiter: str = ","
    decimal: str = "."

    @classmethod
    def of(cls, decimal: str | None) -> Style:
        return cls(";", ",") if decimal == "," else cls()


def keeps_types(path: Path) -> bool:
    """Whether the format that the name gives tells numbers from text. An unknown one is CSV."""
    if (suffix := path.suffix.lower()) in (*OTHER_WORKBOOKS, ".xlsm", ".npy"):
        raise ArgumentError(
            f"{suffix} files are not written. End {path} in .xlsx, .csv or .parquet"
        )
    return suffix in (*WORKBOOKS, *PARQUET)


def passed_on(table: FileTable, path: Path | None) -> tuple[list[str], Rows, Style]:
    """A table's header and rows as they were, to write to `path` with more columns."""
    rows = zip(*table.passed_on(typed=bool(path and keeps_types(path))), strict=True)
    mark = table.reader.decimal
    style = Style(table.delimiter, mark or ".") if table.delimiter else Style.of(mark)
    return list(table.labels), rows, style


def table_bytes(path: Path, header: Sequence[str], rows: Rows, style: Style) -> bytes:
    """The content for a file of that name. None and NaN are empty cells."""
    if not keeps_types(path):
        style = style._replace(delimiter="\t") if path.suffix.lower() == ".tsv" else style
        write_csv(text := io.StringIO(newline=""), itertools.chain([header], rows), style)
        return text.getvalue().encode("utf-8-sig")  # or Excel would not take it for UTF-8
    try:
        return _parquet(header, rows) if path.suffix.lower() in PARQUET else _workbook(header, rows)
    except ModuleNotFoundError as error:
        raise needs_extra(path, error) from None


def write_csv(file: TextIO, rows: Rows, style: Style) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, datetime.timedelta):
            value = value.total_seconds()
        if isinstance(value, float | decimal.Decimal):
            return "" if math.isnan(value) else str(value).replace(".", style.decimal)
        text = "" if value is None else str(value)
        return f"'{text}" if cells.FORMULA.match(text) and not is_number(text) else text

    csv.writer(file, delimiter=style.delimiter).writerows(map(cell, row) for row in rows)


def _workbook(header: Sequence[str], rows: Rows) -> bytes:
    import xlsxwriter

    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        formats = {kind: book.add_format({"num_format": f}) for kind, f in TIME_FORMATS.items()}
        sheet.set_column(0, len(header) - 1, 18)
        for row, values in enumerate(itertools.chain([header], rows)):
            for column, value in enumerate(values):
                if _write_cell(sheet, row, column, value, formats):
                    raise ArgumentError(
                        f"row {row + 1:,}, column {column + 1:,} does not fit in a workbook, which "
                        "has 1,048,576 rows, 16,384 columns and 32,767 characters in a cell. Write "
                        "a CSV file"
                    )
    return content.getvalue()


def _write_cell(sheet: Any, row: int, column: int, value: Any, formats: dict[Any, Any]) -> Any:
    """Gives the library's error code, if any."""
    if value is None or value == "" or value != value:
        return 0
    if isinstance(value, bool):
        return sheet.write_boolean(row, column, value)
    is_real = isinstance(value, float | decimal.Decimal) and math.isfinite(value)
    if is_real or (isinstance(value, int) and abs(value) < 10**15):
        return sheet.write_number(row, column, _Exact(value))
    kind = next((kind for kind in formats if isinstance(value, kind)), None)
    if kind and not (isinstance(value, datetime.datetime | datetime.time) and value.tzinfo):
        return sheet.write_datetime(row, column, value, formats[kind])
    text = str(value)
    if text.startswith("<r>") and text.endswith("</r>"):  # the library would take it for markup
        return sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    return sheet.write_string(row, column, text)


class _Exact(float):
    """XlsxWriter keeps 16 digits, and a point that loses its 17th is another point."""

    def __format__(self, _: str) -> str:
        return repr(float(self)).removesuffix(".0").upper()


def _parquet(header: Sequence[str], rows: Rows) -> bytes:
    import pyarrow.parquet

    def column(values: Sequence[Any]) -> Any:
        try:
            return pyarrow.array([None if value == "" else value for value in values])
        except (pyarrow.ArrowException, OverflowError):  # of more than one type
            return pyarrow.array([cells.word(value) or None for value in values])

    columns = list(zip(*rows, strict=True)) or [() for _ in header]
    table = pyarrow.table(list(map(column, columns)), names=list(header))
    pyarrow.parquet.write_table(table, content := io.BytesIO())
    return content.getvalue()


def beside(header: Iterable[str], added: Iterable[str]) -> list[str]:
    """Names for columns to add to a header. They get a trailing underscore where they are taken."""
    taken, names = set(map(name_key, header)), []
    for name in added:
        while name_key(name) in taken:
            name += "_"
        taken.add(name_key(name))
        names.append(name)
    return names
