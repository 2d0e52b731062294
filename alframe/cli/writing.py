"""Writes tables in which the user's text stays text."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from alframe.cli.numbers import is_number
from alframe.cli.tables import name_key
from alframe.options import printable

FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
WITHIN_SPACING = re.compile(r"(?:[^\t\r]|\r(?!\n))+")


class Style(NamedTuple):
    delimiter: str = ","
    decimal: str = "."

    @classmethod
    def of(cls, decimal: str | None) -> Style:
        return cls(";", ",") if decimal == "," else cls()


def open_csv(path: Path, mode: str = "w") -> TextIO:
    # Without the byte-order mark, Excel does not take the file for UTF-8.
    return io.TextIOWrapper(path.open(f"{mode}b"), encoding="utf-8-sig", newline="")


def write_rows(file: TextIO, rows: Iterable[Iterable[Any]], style: Style) -> None:
    """Write CSV in which no text can run as a formula. None and NaN are empty cells."""

    def cell(value: Any) -> str:
        if isinstance(value, float):
            return "" if math.isnan(value) else str(value).replace(".", style.decimal)
        text = "" if value is None else str(value)
        return f"'{text}" if FORMULA.match(text) and not is_number(text) else text

    csv.writer(file, delimiter=style.delimiter).writerows(map(cell, row) for row in rows)


def unguarded(cell: str) -> str:
    """A cell's text, without the apostrophe that keeps it from running as a formula."""
    text = cell.strip()
    return text[1:].strip() if text.startswith("'") and FORMULA.match(text, 1) else text


def write_table(
    path: Path | None, header: Sequence[str], rows: Iterable[Iterable[Any]], style: Style
) -> None:
    """Write to a file, or else to standard output, where escape codes are spelled out."""
    lines = itertools.chain([header], rows)
    if path:
        with open_csv(path) as file:
            write_rows(file, lines, style)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    write_rows(sys.stdout, (map(_harmless, row) for row in lines), style)


def _harmless(value: Any) -> Any:
    if not isinstance(value, str) or value.isprintable():
        return value
    return WITHIN_SPACING.sub(lambda match: printable(match[0]), value)


def beside(header: Iterable[str], added: Iterable[str]) -> list[str]:
    """Names for columns to add to a header. They get a trailing underscore where they are taken."""
    taken, names = set(map(name_key, header)), []
    for name in added:
        while name_key(name) in taken:
            name += "_"
        taken.add(name_key(name))
        names.append(name)
    return names
