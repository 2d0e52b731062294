"""The file that a manifold is made from, with the options that pick its columns."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from alframe.errors import ArgumentError
from alframe.options import MAX_DIM, unknown
from alframe.tables.file_table import FileTable
from alframe.tables.files import is_npy, read_file, read_npy
from alframe.tables.table import LABEL, names_in
from alframe.tables.totals import refuse_totals

ADVICE = (
    "Correct the cell or leave it empty. If the column holds codes, list it in categories; to "
    "leave it out, set columns"
)


class Features(NamedTuple):
    rows: Any
    """An array if all cells are numbers, and otherwise a dict of columns."""
    columns: list[str] | None = None
    show: Any = None
    categories: Any = None
    """Those that were given, and those that the file declares."""


def read_features(
    path: str | os.PathLike[str],
    options: Mapping[str, Any],
    decimal: str | None = None,
    mixed: bool = True,
) -> Features:
    """By the `options` columns, show, text and categories. Unless `mixed`, all must be numbers."""
    show = options.get("show")
    shown = [] if isinstance(show, Mapping) else _names(options, "show")
    if isinstance(show, Mapping) and isinstance(show.get("file"), str | os.PathLike):
        show = _shown_from_file(show)
    if is_npy(path):
        if shown:
            raise ArgumentError('text comes from another file: show = { file = "texts.csv" }')
        return Features(read_npy(path), None, show, options.get("categories"))
    columns, words = _names(options, "columns"), _names(options, "text", "categories")
    table = read_file(path, columns or [*shown, *words], decimal)
    table.require(shown)
    spelled = {table.labels[table.position(word)].strip(): word for word in words}
    if not columns:
        apart = *shown, LABEL, *table.index_names
        found = table.all_names(without=[name for name in apart if name not in words])
        columns = [spelled.get(name, name) for name in found] or (shown if mixed else [])
    if not table.count:
        raise ArgumentError(f"{table.title} has no rows below its header")
    if not columns:
        raise ArgumentError(f"{table.title} has no column to learn from")
    if mixed and len(columns) > MAX_DIM:
        raise ArgumentError(f"{path} has {len(columns):,} columns, above the limit of {MAX_DIM:,}")
    table.require(columns)
    declared = [n for n in columns if mixed and n not in words and table.declares_categories(n)]
    words += declared
    texts = {name: table.texts(name) for name in shown}
    cells = _cells(table, columns, words) if mixed else {n: table.numbers(n) for n in columns}
    numeric = [column for column in cells.values() if column.dtype.kind in "iuf"]
    numbers = np.column_stack(numeric or [np.empty((table.count, 0))])
    others = [*texts.values(), *(column for column in cells.values() if column.dtype == object)]
    refuse_totals(numbers, others, table.where)
    is_plain = len(numeric) == len(cells) and not np.isnan(numbers).any()
    categories = [*_names(options, "categories"), *declared] or None
    return Features(numbers if is_plain else cells, columns, texts or show, categories)


def _cells(table: FileTable, columns: list[str], words: list[str]) -> dict[str, Any]:
    try:
        return {name: table.column(name, "words" if name in words else None) for name in columns}
    except ArgumentError as error:
        raise ArgumentError(f"{error}. {ADVICE}") from None


def _shown_from_file(show: Mapping[str, Any]) -> dict[str, list[str]]:
    for key in show.keys() - {"file", "columns"}:
        raise unknown("key of show", key, ["file", "columns"])
    table = read_file(show["file"], names := _names(show, "columns"))
    return {name: table.texts(name) for name in names or table.all_names()}


def _names(options: Mapping[str, Any], *keys: str) -> list[str]:
    return [n for key in keys if options.get(key) is not None for n in names_in(key, options[key])]
