"""Reads correlations: as pairs, or as a square table."""

import numbers
import reprlib
from collections.abc import Collection, Iterator, Mapping
from typing import Any, TypeAlias

import numpy as np

from alframe import ArgumentError
from alframe.options import unknown
from alframe.tables import is_table, read_table
from alframe.tables.table import name_key

Correlation: TypeAlias = tuple[str, str, float]

EXAMPLE = "such as [('load', 'depth', 0.3)]"
SQUARE = "a table of correlations must be square, with the same names on both sides"
ROUNDING = 1e-6


def read_correlations(given: Any, parameters: Collection[str] = ()) -> list[Correlation]:
    given = () if given is None else given
    if is_table(given) or isinstance(given, Mapping):
        given = list(_pairs(given, parameters))
    if not isinstance(given, list | tuple):
        raise ArgumentError(
            f"correlations must be a list, {EXAMPLE}, or a square table with names, not "
            f"{reprlib.repr(given)}"
        )
    pairs: dict[frozenset[str], Correlation] = {}
    for entry in given:
        match entry:
            case [str() as first, str() as second, numbers.Real() as value]:
                pair, value = frozenset((first, second)), float(value)  # type: ignore[assignment]
            case _:
                raise ArgumentError(
                    f"each correlation is two names and a number, {EXAMPLE}, not "
                    f"{reprlib.repr(entry)}"
                )
        if len(pair) == 1 or pair in pairs:
            fault = "is given twice" if pair in pairs else "needs two different parameters"
            raise ArgumentError(f"the correlation of {first!r} and {second!r} {fault}")
        if not abs(float(value)) < 1:
            raise ArgumentError(
                f"the correlation of {first!r} and {second!r} must be above -1 and below 1, not "
                f"{value}. If one decides the other, let the oracle work it out"
            )
        pairs[pair] = first, second, float(value)
    return list(pairs.values())


def _pairs(data: Any, parameters: Collection[str]) -> Iterator[Correlation]:
    """Its rows are named by an index or by a column, or else are in its columns' order."""
    rows: Any = None
    if isinstance(data, Mapping) and all(isinstance(each, Mapping) for each in data.values()):
        rows = list(dict.fromkeys([*data, *(name for each in data.values() for name in each)]))
        data = {name: [data.get(name, {}).get(row) for row in rows] for name in rows}
    table = read_table(data, list(parameters))
    if table.kind == "file":  # the corner has no name, and nor has the end of a line
        table.labels = [label.strip() or f"column {k}" for k, label in enumerate(table.labels, 1)]
    columns, known = list(table.names), set(map(name_key, parameters))
    others = [name for name in columns if name_key(name) not in known]
    if naming := [name for name in others if known & set(map(name_key, table.words(name)))]:
        rows, columns = table.words(naming[0]), [name for name in columns if name not in others]
    elif table.index is not None and list(table.index) != list(range(table.count)):
        rows = list(map(str, table.index))
    if len(columns) != table.count:
        raise ArgumentError(SQUARE)
    names, rows = (
        [_spelt(name, parameters) for name in each] for each in (columns, rows or columns)
    )
    if sorted(names) != sorted(rows) or len(set(names)) != len(names):
        raise ArgumentError(SQUARE)
    matrix = np.column_stack([table.numbers(name.strip(), gaps=True) for name in columns])
    matrix = matrix[[rows.index(name) for name in names]].astype(float)
    for row, column in np.argwhere(np.abs(matrix - matrix.T) > ROUNDING).tolist():
        raise ArgumentError(
            f"the table gives {names[row]!r} and {names[column]!r} two correlations"
        )
    if (np.abs(matrix.diagonal() - 1) > ROUNDING).any():
        raise ArgumentError("a table of correlations has 1 on its diagonal. Is it of covariances?")
    matrix = np.fmax(matrix, matrix.T)  # one half may be empty
    for row, column in np.argwhere(np.triu(np.nan_to_num(matrix), 1)).tolist():
        yield names[row], names[column], float(matrix[row, column])


def _spelt(name: str, parameters: Collection[str]) -> str:
    alike = [each for each in parameters if name_key(each) == name_key(name)]
    if name not in parameters and len(alike) != 1:
        raise unknown("parameter in correlations:", name, parameters)
    return name if name in parameters else alike[0]
