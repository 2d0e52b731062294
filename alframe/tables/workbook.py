"""Excel workbooks. A formula counts by the value that was saved with it."""

import functools
import itertools
import operator
import posixpath
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from alframe.errors import ArgumentError
from alframe.tables import cells
from alframe.tables.file_table import HEADER_WITHIN, FileTable, Record, find_header, fit
from alframe.tables.numbers import NumberReader

MAX_UNPACKED = 2**29  # bytes
MAX_CELLS = 50_000_000  # in the rectangle from A1 to a sheet's last value

FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d+"[^>/]*>')
FILLED_CELL = re.compile(rb'(?s).* r="[A-Z]+(\d+)"[^>/]*>')
NO_VALUE = re.compile(
    rb'c r="([A-Z]+\d+)"(?![^>]*t="str")[^>/]*><f[^>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>'
)
FORMULA = re.compile(rb'c r="([A-Z]+)(\d+)"[^>/]*><f[^>]*>(?:[^<]*</f>)?<v>([^<]*)</v>')
MERGED = re.compile(rb'<mergeCell ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')


def read_workbook(
    path: Path, sheet: str | None, expected: Sequence[str], decimal: str | None
) -> FileTable:
    """The named sheet, or else the one with the most `expected` names. A tie is refused."""
    import python_calamine as calamine

    try:
        _inspect(path)
        with (
            warnings.catch_warnings(
                action="ignore", category=DeprecationWarning
            ),  # on merged cells
            calamine.CalamineWorkbook.from_path(path) as book,
        ):
            names = [
                each.name
                for each in book.sheets_metadata
                if each.typ == calamine.SheetTypeEnum.WorkSheet
                and (sheet or each.visible == calamine.SheetVisibleEnum.Visible)
            ]
            if sheet and not (chosen := [n for n in names if n.casefold() == sheet.casefold()]):
                raise ArgumentError(f"{path} has no sheet {sheet!r}. It has {names!s:.300}")
            sheets = [book.get_sheet_by_name(name) for name in (chosen if sheet else names)]
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise ArgumentError(
            f"{path} is not a complete .xlsx workbook without a password ({error})"
        ) from None
    starts = {each: start for each in sheets if (start := _start(each))}
    if not starts:
        raise ArgumentError(f"{path} is empty")
    headers = {each: find_header(start, expected) for each, start in starts.items()}
    best = max(fit(header, expected) for _, header in headers.values())
    fitting = [each for each in headers if fit(headers[each][1], expected) == best]
    found, *others = fitting
    if others:
        raise ArgumentError(
            f"{path} has more than one sheet that could be meant: "
            f"{', '.join(each.name for each in fitting):.300}. Name it, as in {path}#{found.name}"
        )
    header_line, header = headers[found]
    rows = found.to_python()[header_line - (found.start or (0, 0))[0] :]
    lines, left = np.arange(len(rows)) + header_line + 1, (found.start or (0, 0))[1]
    merged, uncalculated = _marks(path, found.name, header_line)
    for first, top, last, bottom in merged:
        span = slice(first - 1 - left, last - left)
        for row in (block := rows[top - header_line - 1 : bottom - header_line])[::-1]:
            row[span] = block[0][span][:1] * len(row[span]) if first > left else row[span]
    faults = {k - 1 - left: _never_calculated(path, cell) for k, cell in uncalculated.items()}
    if not all(
        isinstance(cell, float) or cells.word(cell) for cell in map(operator.itemgetter(0), rows)
    ):
        filled = [any(map(cells.word, row)) for row in rows]
        rows, lines = list(itertools.compress(rows, filled)), lines[filled]
    return FileTable(
        source=functools.partial(_column, rows, faults),
        labels=header,
        count=len(rows),
        title=f"{path}#{found.name}" if len(book.sheet_names) > 1 else str(path),
        lines=lines,
        header_line=header_line,
        expected=expected,
        reader=NumberReader(decimal),
    )


def _never_calculated(path: Path, cell: str) -> str:
    return (
        f"{path} has a formula in {cell} that was never calculated. Open it in a spreadsheet "
        "program, have all formulas calculated, and save it"
    )


def _marks(path: Path, sheet: str, header_line: int) -> tuple[set[tuple[int, ...]], dict[int, str]]:
    """Below the header: the merged ranges, and a cell of each column of formulas without results.

    Libraries save 0 as the result, and mark the workbook to be calculated when it is opened.
    """
    merged, zeros, others = set[tuple[int, ...]](), dict[int, str](), set[int]()
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        ids = [
            x
            for e in book.iterfind(".//{*}sheet")
            if e.get("name") == sheet
            for x in e.attrib.values()
        ]
        target = next(link.get("Target", "") for link in links if link.get("Id") in ids)
        is_pending = any(
            e.get("fullCalcOnLoad") in ("1", "true") for e in book.iterfind("{*}calcPr")
        )
        for piece in _pieces(archive, archive.getinfo(posixpath.join("/xl", target)[1:])):
            for first, top, last, bottom in MERGED.findall(piece):
                if int(top) > header_line:
                    start, end = _column_number(first.decode()), _column_number(last.decode())
                    merged.add((start, int(top), end, int(bottom)))
            for letters, line, value in (
                FORMULA.findall(piece) if is_pending and b"<f" in piece else ()
            ):
                if (column := _column_number(letters.decode())) and value != b"0":
                    others.add(column)
                elif int(line) > header_line:
                    zeros.setdefault(column, (letters + line).decode())
    return merged, {column: cell for column, cell in zeros.items() if column not in others}


def _column(rows: list[list[Any]], faults: dict[int, str], position: int) -> list[Any]:
    if position in faults:
        raise ArgumentError(faults[position])
    return list(map(operator.itemgetter(position), rows))


def _start(sheet: Any) -> list[Record]:
    rows = enumerate(sheet.to_python(nrows=1000), sheet.start[0] + 1) if sheet.start else ()
    words = ((line, list(map(cells.word, row))) for line, row in rows)
    return list(itertools.islice((record for record in words if any(record[1])), HEADER_WITHIN))


def _inspect(path: Path) -> None:
    """Refuse what the library would fill the memory with, or would read as an empty cell."""
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise ArgumentError(
                f"{path} unpacks to more than the limit of {MAX_UNPACKED >> 20} MiB. Save the "
                "table as CSV or Parquet"
            )
        for member in archive.infolist():
            width, height = 26, 0
            for piece in _pieces(archive, member):
                far = {column.decode() for column in set(FAR_COLUMN.findall(piece))}
                width = max([width, *map(_column_number, far)])
                height = max(height, int(last[1]) if (last := FILLED_CELL.match(piece)) else 0)
                if width * height > MAX_CELLS:
                    raise ArgumentError(
                        f"{path} has values as far as row {height:,} and column {width:,}, above "
                        f"the limit of {MAX_CELLS:,} cells. Delete any that lie outside the table"
                    )
                if b"<f" in piece and (formula := NO_VALUE.search(piece)):
                    raise ArgumentError(_never_calculated(path, formula[1].decode()))


def _pieces(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """They overlap, so that no cell is only seen in halves."""
    with archive.open(member) as file:
        piece = b""
        while more := file.read(2**20):
            yield (piece := piece[-10_000:] + more)


def _column_number(letters: str) -> int:
    return functools.reduce(lambda number, letter: 26 * number + ord(letter) - 64, letters, 0)
