"""Numbers as spreadsheets write them. A spelling that could mean two numbers is refused."""

from __future__ import annotations

import contextlib
import decimal
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:([.,])[0-9]*)?|([.,])[0-9]+)(?:[eE][+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:[.,'’\s][0-9]{2,3})+(?:[.,][0-9]+)?")
DOTTED_DATE = re.compile(r"\d\d?\.\d\d\.\d{4}")
NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE | re.ASCII)
TRIMMINGS = re.compile(r"[$€£¥%()−]")  # these leave a number recognisable, though not readable
TOTAL = re.compile(r"(?i)\W*(?:grand |sub-? ?)?(?:totals?|totale|totaal|sum|summe|somme|gesamt)\W*")
MARKS = {".": "point", ",": "comma"}
GAPS = {"", "NA", "NaN", "nan"}  # as spreadsheets, R and NumPy write them


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


def looks_numeric(cell: str) -> bool:
    bare = TRIMMINGS.sub("", cell).strip()
    return is_number(bare) or bool(GROUPED.fullmatch(bare) and not DOTTED_DATE.fullmatch(bare))


class NumberReader:
    """Reads the cells of one table, which must agree on their decimal mark.

    "1,234" is 1.234 or 1234. It is read as a decimal, and stays a `doubt` unless `decimal`,
    another cell such as "0,5", or the table's `usual` mark bears that out.
    """

    def __init__(self, decimal: str | None = None, usual: str | None = None) -> None:
        self.decimal = decimal
        self._usual = usual
        self._doubtful: dict[str, str] = {}

    def read(self, cell: Any) -> float:
        if type(cell) in (int, float, decimal.Decimal) and math.isfinite(cell):
            return float(cell)
        cell = "" if cell is None else str(cell)
        text = cell.strip().replace("−", "-")
        if not (match := NUMBER.fullmatch(text)):
            if not text:
                raise ArgumentError("the value is missing")
            hint = ". Write it without thousands separators" * bool(GROUPED.fullmatch(text))
            hint += ". Delete a row of totals" * bool(TOTAL.fullmatch(text))
            raise ArgumentError(f"{cell[:60]!r} is not a number{hint}")
        mark = match[1] or match[2]
        if mark and mark != self.decimal:
            if self.decimal:
                raise ArgumentError(
                    f"{cell!r} has a {MARKS[mark]}, but this table's decimal mark is the "
                    f"{MARKS[self.decimal]}. Use one mark, and no thousands separators"
                )
            if MAYBE_THOUSANDS.fullmatch(text):
                self._doubtful.setdefault(mark, cell)
            else:
                self.decimal = mark
        if math.isinf(value := float(text.replace(",", "."))):
            raise ArgumentError(f"{cell[:60]!r} is too large")
        return value

    def measured(self, cell: Any) -> float:
        """A measurement, which may also be NaN or infinite."""
        return float(cell) if NOT_FINITE.fullmatch(str(cell).strip()) else self.read(cell)

    def read_all(self, cells: list[Any]) -> Array | None:
        """Many times as fast as `read`. None unless all are plain, with a mark that is certain."""
        with contextlib.suppress(TypeError, ValueError):
            text = "\0".join(cells)
            marks = text.encode().translate(None, b"0123456789eE+- \0")
            if marks and not self.decimal:
                self.learn_from(cells[:100])
            if not marks.strip((self.decimal or "").encode()):
                plain = text.replace(",", ".").split("\0") if b"," in marks else cells
                return np.fromiter(map(float, plain), float, len(cells))
        return None

    def learn_from(self, cells: Iterable[Any]) -> None:
        """Take the decimal mark from a column of numbers, if it shows one."""
        trial = NumberReader()
        with contextlib.suppress(ArgumentError):
            for cell in cells if self.decimal is None else ():
                if isinstance(cell, str) and cell.strip() not in GAPS:
                    trial.measured(cell)
            self.decimal = self.decimal or trial.decimal

    @property
    def doubt(self) -> str | None:
        """A cell that may have been misread."""
        marks = (mark for mark in self._doubtful if mark != (self.decimal or self._usual))
        return next(map(self._doubtful.get, marks), None)

    @property
    def refusal(self) -> str:
        mark = "," if "," in (self.doubt or "") else "."
        return (
            f"{self.doubt!r} may have a decimal {MARKS[mark]} or a thousands separator. Remove "
            f'thousands separators, or set decimal = "{mark}" in the study\'s [settings]'
        )

    def forget_doubts(self) -> None:
        self._doubtful.clear()
