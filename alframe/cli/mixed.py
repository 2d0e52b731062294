"""A table whose columns hold numbers with gaps, true and false, names or text."""

from __future__ import annotations

import collections
import enum
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from alframe.cli.numbers import GROUPED, NumberReader, is_number
from alframe.cli.tables import Place, Record, Table
from alframe.cli.writing import unguarded
from alframe.errors import ArgumentError

GAPS = {"", "NA", "NaN", "nan"}  # as spreadsheets, R and NumPy write them
TRUTHS = {"true": True, "false": False}
TRIMMINGS = re.compile(r"[$€£¥%()−]")  # these leave a number recognisable, though not readable


class Kind(enum.Enum):
    NUMBERS = enum.auto()
    TRUTHS = enum.auto()
    WORDS = enum.auto()


def guess_kinds(table: Table, names: Sequence[str], words: Collection[str]) -> dict[str, Kind]:
    """The kind of each column. Those in `words` are not guessed."""
    counts = {name: collections.Counter[str]() for name in names if name not in words}
    columns = list(zip(counts.values(), table.positions(list(counts)), strict=True))
    for _, cells in table.rows():
        for count, position in columns:
            count[cells[position].strip()] += 1
    return {name: _kind(counts[name]) if name in counts else Kind.WORDS for name in names}


def _kind(counts: Mapping[str, int]) -> Kind:
    """Where most cells, or most different ones, are numbers, any other is a mistake."""
    filled = {cell: count for cell, count in counts.items() if cell not in GAPS}
    if not filled:
        return Kind.NUMBERS
    if all(cell.lower() in TRUTHS for cell in filled):
        return Kind.TRUTHS
    bare = (TRIMMINGS.sub("", cell).strip() for cell in filled)
    numeric = [is_number(cell) or bool(GROUPED.fullmatch(cell)) for cell in bare]
    share = max(np.mean(numeric), np.average(numeric, weights=list(filled.values())))
    return Kind.NUMBERS if share > 0.5 else Kind.WORDS


def read_cell(kind: Kind, cell: str, reader: NumberReader, place: object) -> Any:
    """A gap is NaN among numbers, and otherwise None."""
    text = cell.strip()
    if kind is Kind.WORDS:
        return unguarded(text) or None
    if kind is Kind.NUMBERS:
        return math.nan if text in GAPS else reader.read(cell, place)
    if text in GAPS or text.lower() in TRUTHS:
        return TRUTHS.get(text.lower())
    if not is_number(text) or (number := reader.read(cell, place)) not in (0, 1):
        raise ArgumentError(f"{place}: {cell[:60]!r} is neither true nor false")
    return bool(number)


def read_columns(
    table: Table, kinds: Mapping[str, Kind], rows: Iterable[Record], reader: NumberReader
) -> dict[str, Any]:
    """Numbers as an array a column, and the other kinds as lists."""
    columns: dict[str, list[Any]] = {name: [] for name in kinds}
    wanted, place = list(zip(kinds, table.positions(list(kinds)), strict=True)), Place(table.path)
    for place.line, cells in rows:
        for place.column, position in wanted:
            cell = read_cell(kinds[place.column], cells[position], reader, place)
            columns[place.column].append(cell)
    return {
        name: np.array(cells) if kinds[name] is Kind.NUMBERS else cells
        for name, cells in columns.items()
    }
