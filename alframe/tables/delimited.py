"""CSV files, with commas, semicolons or tabs."""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.tables.columns import tidied
from alframe.tables.file_table import HEADER_WITHIN, FileTable, Record, find_header, fit
from alframe.tables.numbers import NumberReader, is_number

DELIMITERS = ",;\t"
MAX_BYTES = 2**31
MAX_LINE = 10_000_000  # characters, also of a cell
MAX_COLUMNS = 100_000
CELLS_AT_ONCE = 20_000
BREAK = re.compile(r"\r\n|\r|\n")


def read_csv(path: Path, expected: Sequence[str], decimal: str | None) -> FileTable:
    csv.field_size_limit(MAX_LINE)
    content = _as_utf8(path)
    delimiter, found = _layout(path, content, expected, decimal)
    if expected and (plain := tidied(content, expected, fit(found[1], expected))):
        delimiter, found = _layout(path, content := plain, expected, decimal)
    return _table(path, content, delimiter, found, expected, decimal)


def _layout(
    path: Path, content: bytes, expected: Sequence[str], decimal: str | None
) -> tuple[str, Record]:
    """The delimiter and the header."""
    # With decimal commas, a table of one column must not be split at them.
    delimiters = sorted(DELIMITERS, key=lambda delimiter: delimiter == decimal)
    starts = {delimiter: _start(path, content, delimiter) for delimiter in delimiters}
    if not all(starts.values()):
        raise ArgumentError(f"{path} is empty")
    headers = {delimiter: find_header(start, expected) for delimiter, start in starts.items()}

    def likelihood(delimiter: str) -> tuple[int, bool, float, int]:
        line, header = headers[delimiter]
        body = [cells for number, cells in starts[delimiter] if number > line]
        even = sum(len(cells) == len(header) for cells in body) / max(len(body), 1)
        splits = len(header) > 1 and not any(map(is_number, header))
        # Commas are the likelier to stand inside names and numbers.
        return fit(header, expected), splits, even * splits, splits * (delimiter != ",")

    delimiter = max(delimiters, key=likelihood)
    return delimiter, headers[delimiter]


def _table(
    path: Path,
    content: bytes,
    delimiter: str,
    found: Record,
    expected: Sequence[str],
    decimal: str | None,
) -> FileTable:
    header_line, header = found
    # A column is kept as a few long texts, which take a tenth of the memory of its cells.
    pieces: list[list[str]] = [[] for _ in header]
    lines = [np.arange(0)]
    for numbers, rows in _body(path, content, delimiter, found):
        lines.append(np.array(numbers))
        for column, cells in zip(pieces, zip(*rows, strict=True), strict=True):
            column.append("\0".join(cells))
    return FileTable(
        source=lambda position: "\0".join(pieces[position]).split("\0") if lines[1:] else [],
        labels=header,
        count=sum(map(len, lines)),
        title=str(path),
        lines=np.concatenate(lines),
        header_line=header_line,
        expected=expected,
        delimiter=delimiter,
        reader=NumberReader(decimal, usual="." if delimiter == "," else None),
    )


def decoded(content: bytes) -> str:
    """As UTF-16 behind its byte-order mark, or else as UTF-8, or else as Windows-1252."""
    import ftfy

    return ftfy.guess_bytes(content)[0].removeprefix("\ufeff")


def _as_utf8(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES:
        raise ArgumentError(f"{path} is above the limit of {MAX_BYTES >> 30} GiB for a CSV file")
    content, start = path.read_bytes(), 0
    while start + MAX_LINE < len(content):
        end = max(content.rfind(mark, start, start + MAX_LINE + 1) for mark in (b"\n", b"\r"))
        if end < 0:
            raise _too_large(path, content.count(b"\n", 0, start) + 1, f"{MAX_LINE:,} characters")
        start = end + 1
    if "\0" in (text := decoded(content)):
        raise ArgumentError(
            f"{path} has a NUL character, so it is not text, or is UTF-16 without a byte-order "
            'mark. Name a workbook .xlsx and Parquet .parquet, or save it as "CSV UTF-8"'
        )
    return text.encode()


def _reader(content: bytes, delimiter: str, strict: bool) -> Any:
    # Spaces after a delimiter belong to the cell, except in a file that has them before quotes.
    padded = rb'%b +"[^"\r\n%b]' % (delimiter.encode(), delimiter.encode())
    is_padded = not strict or (b'"' in content and re.search(padded, content))
    file = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    return csv.reader(file, delimiter=delimiter, skipinitialspace=bool(is_padded), strict=strict)


def _start(path: Path, content: bytes, delimiter: str) -> list[Record]:
    reader, line = _reader(content, delimiter, strict=False), 1
    records: list[Record] = []
    try:
        for cells in reader:
            if len(cells) > MAX_COLUMNS:
                raise _too_large(path, line, f"{MAX_COLUMNS:,} columns")
            if any(map(str.strip, cells)):
                records.append((line, cells))
            if len(records) == HEADER_WITHIN:
                break
            line = reader.line_num + 1
    except csv.Error as error:
        raise _misquoted(path, line, error) from None
    return records


def _body(
    path: Path, content: bytes, delimiter: str, header: Record
) -> Iterator[tuple[Sequence[int], list[list[str]]]]:
    """The rows below the header in batches, each row as wide as the header, with their lines."""
    reader, width = _reader(content, delimiter, strict=True), len(header[1])
    while True:
        first = reader.line_num + 1
        rows: list[list[str]] = []
        try:
            rows.extend(itertools.islice(reader, 1 + CELLS_AT_ONCE // width))
        except csv.Error as error:
            raise _misquoted(path, _lines(first, rows)[-1], error) from None
        if not rows:
            return
        lines: Sequence[int] = range(first, reader.line_num + 1)
        if len(lines) != len(rows):
            lines = _lines(first, rows)[:-1]
        is_even = first > header[0] and set(map(len, rows)) == {width}
        if not (is_even and all([row[0].strip() for row in rows])):  # noqa: C419  it is faster
            below = (pair for pair in zip(lines, rows, strict=True) if pair[0] > header[0])
            kept = [(line, row) for line, row in below if any(map(str.strip, row))]
            for line, row in (pair for pair in kept if len(pair[1]) > width):
                raise ArgumentError(
                    f"{path}, line {line} has {len(row)} cells, but the header on line "
                    f"{header[0]} has {width}. Quote any cell that holds {delimiter!r}, such as a "
                    "number with a decimal comma, and remove any title above the header"
                )
            lines = [line for line, _ in kept]
            rows = [row + [""] * (width - len(row)) for _, row in kept]
        if rows:
            yield lines, rows


def _lines(first: int, rows: list[list[str]]) -> list[int]:
    """Where each row starts, and where the next would."""
    heights = (1 + len(BREAK.findall("\0".join(row))) for row in rows)
    return list(itertools.accumulate(heights, initial=first))


def _too_large(path: Path, line: int, limit: str) -> ArgumentError:
    return ArgumentError(f"{path}, line {line} is above the limit of {limit}")


def _misquoted(path: Path, line: int, error: csv.Error) -> ArgumentError:
    return ArgumentError(f"{path}, line {line}: a quote is misplaced or not closed ({error})")
