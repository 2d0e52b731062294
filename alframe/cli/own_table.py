"""The table that a manifold is made from, with the options that pick its columns."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from alframe.cli.mixed import Kind, guess_kinds, read_columns
from alframe.cli.sections import Section, structure
from alframe.cli.tables import LABEL, Table, is_npy, read_npy
from alframe.errors import ArgumentError
from alframe.options import MAX_DIM


class OwnTable(NamedTuple):
    rows: Any
    """An array, or with `kinds` a dict of columns."""
    columns: list[str] | None = None
    kinds: dict[str, Kind] | None = None
    show: dict[str, list[str]] | None = None


@attrs.frozen
class Shown:
    """Columns to show, from a file other than that of the rows."""

    file: str
    columns: list[str] | None = None


def read_own_table(
    path: Path, options: Section, find: Callable[[str], Path], decimal: str | None, mixed: bool
) -> OwnTable:
    """Unless `mixed`, every cell must be a number."""
    source, shown = path, None
    if isinstance(show := options.get("show"), dict):
        source, shown = find(structure(show, Shown, "key of show").file), _names(show, "columns")
    elif show is not None:
        shown = _names(options, "show")
    if is_npy(path):
        own = OwnTable(read_npy(path))
    else:
        own = _from_csv(path, options, shown or [] if source == path else [], decimal, mixed)
    if show is None:
        return own
    if is_npy(source):
        raise ArgumentError('text comes from a CSV file: show = { file = "texts.csv" }')
    table = Table(source, shown or ())
    return own._replace(show=table.texts(shown or table.names()))


def _from_csv(
    path: Path, options: Section, shown: list[str], decimal: str | None, mixed: bool
) -> OwnTable:
    columns = _names(options, "columns")
    words = [*(_names(options, "text") or ()), *(_names(options, "categories") or ())]
    table = Table(path, columns or [*shown, *words], decimal)
    table.positions(shown)
    spelled = {table.header[table.positions([word])[0]].strip(): word for word in words}
    if not columns:
        found = table.names(without=[name for name in (*shown, LABEL) if name not in words])
        columns = [spelled.get(name, name) for name in found] or (shown if mixed else [])
    if next(table.rows(), None) is None:
        raise ArgumentError(f"{path} has no rows below its header")
    if mixed and len(columns) > MAX_DIM:
        raise ArgumentError(f"{path} has {len(columns):,} columns, above the limit of {MAX_DIM:,}")
    table.positions(columns)
    return _cells(table, columns, words) if mixed else OwnTable(table.numbers(columns), columns)


def _cells(table: Table, columns: list[str], words: Sequence[str]) -> OwnTable:
    if not words:
        with contextlib.suppress(ArgumentError):  # plain numbers need no text in memory
            return OwnTable(table.numbers(columns), columns)
    if not columns:
        raise ArgumentError(f"{table.path} has no column to learn from")
    kinds = guess_kinds(table, columns, words)
    with table.reading() as reader:
        try:
            rows = read_columns(table, kinds, table.rows(), reader)
        except ArgumentError as error:
            raise ArgumentError(
                f"{error}. Correct the cell or leave it empty. If the column holds codes, list it "
                "in categories; to leave it out, set columns"
            ) from None
    return OwnTable(rows, columns, kinds)


def _names(options: Section, key: str) -> list[str] | None:
    names = options.get(key)
    if names is None or (isinstance(names, list) and all(isinstance(n, str) for n in names)):
        return names
    raise ArgumentError(f'{key} must be a list of column names, such as ["text"], not {names!r}')
