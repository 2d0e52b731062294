"""Numbers as spreadsheets write them. A spelling that could mean two numbers is refused."""

from __future__ import annotations

import math
import re

from alframe.errors import ArgumentError

NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:([.,])[0-9]*)?|([.,])[0-9]+)(?:[eE][+-]?[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
GROUPED = re.compile(r"[+-]?[0-9]{1,3}(?:[.,'’\s][0-9]{2,3})+(?:[.,][0-9]+)?")
NOT_FINITE = re.compile(r"[+-]?(?:nan|inf|infinity)", re.IGNORECASE | re.ASCII)
MARKS = {".": "point", ",": "comma"}


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(cell.strip()) is not None


class NumberReader:
    """Reads the cells of one table, which must agree on their decimal mark.

    "1,234" is 1.234 or 1234. It is read as a decimal, and `finish` refuses that reading unless
    `decimal`, another cell such as "0,5", or the table's `usual` mark bears it out.
    """

    def __init__(self, decimal: str | None = None, usual: str | None = None) -> None:
        self.decimal = decimal
        self._usual = usual
        self._doubtful: dict[str, str] = {}

    def read(self, cell: str, place: object) -> float:
        text = cell.strip().replace("−", "-")
        if not (match := NUMBER.fullmatch(text)):
            if not text:
                raise ArgumentError(f"{place}: the value is missing")
            hint = ". Write it without thousands separators" if GROUPED.fullmatch(text) else ""
            raise ArgumentError(f"{place}: {cell[:60]!r} is not a number{hint}")
        mark = match[1] or match[2]
        if mark and mark != self.decimal:
            if self.decimal:
                raise ArgumentError(
                    f"{place}: {cell!r} has a {MARKS[mark]}, but this table's decimal mark is the "
                    f"{MARKS[self.decimal]}. Use one mark, and no thousands separators"
                )
            if MAYBE_THOUSANDS.fullmatch(text):
                self._doubtful.setdefault(mark, f"{place}: {cell!r}")
            else:
                self.decimal = mark
        if math.isinf(value := float(text.replace(",", "."))):
            raise ArgumentError(f"{place}: {cell[:60]!r} is too large")
        return value

    def measured(self, cell: str, place: object) -> float:
        """A measurement, which may also be NaN or infinite."""
        return float(cell) if NOT_FINITE.fullmatch(cell.strip()) else self.read(cell, place)

    def finish(self) -> None:
        for mark, example in self._doubtful.items():
            if mark != (self.decimal or self._usual):
                raise ArgumentError(
                    f"{example} may have a decimal {MARKS[mark]} or a thousands separator. Remove "
                    f'thousands separators, or set decimal = "{mark}" in the study\'s [settings]'
                )
