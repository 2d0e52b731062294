"""The numbers that a program reports: in lines, in JSON or in a table.

A limited number that is absent is a no only where the program says that it looked and found none.
Otherwise a misspelt name or a broken input file would be a no everywhere.
"""

import contextlib
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import alframe
from alframe.options import unknown
from alframe.tables import FileTable, read_file
from alframe.tables.columns import TROUBLE
from alframe.tables.numbers import NumberReader, is_number
from alframe_oracles.command.process import NoAnswer

MAX_NAMES = 10_000  # beyond these, only limited names are kept

# Fortran writes D or Q for E, and leaves the letter out before an exponent of three digits.
NUMBER = re.compile(
    r"(?ai)([-+]?(?:\d++\.?\d*+|\.\d++))(?:[edq]([-+]?\d++))?"
    r"|([-+]?\d*+\.\d++)([-+]\d{3})|([-+]?(?:nan|inf(?:inity)?))"
)
# A value may be followed by where it was taken: "5.1e-10 targ= 6.3e-10 trig= 1.2e-10".
VALUE = re.compile(r"(\S+?)\s*+[,;]?(?:\s*+(?<=\s)\w++\s*+=\s*+\S++)*+")
BEFORE_NUMBER = re.compile(r"(?:[-−.\d]|\d,|\d[eEdD]\+?)\Z")
AFTER_NUMBER = re.compile(r"[.,]?\d|[eEdD][-+]?\d|[-+]\d{3}")


def number_in(text: str) -> float | str:
    """The number that a text spells, or else the text."""
    if not (match := NUMBER.fullmatch(text.strip().replace("−", "-"))):
        return text[:80]
    return float("e".join(filter(None, match.groups())))


class Measurements:
    """Collects numbers by name. Of several with one name, the last counts."""

    def __init__(
        self, spec: Iterable[alframe.Limit], patterns: Mapping[str, str] | None = None
    ) -> None:
        self._limited = list(dict.fromkeys(limit.name for limit in spec))
        self.wanted = {name.casefold() for name in self._limited}
        self._patterns = {name: re.compile(text) for name, text in (patterns or {}).items()}
        self._values: dict[str, Any] = {}  # text where it is no number
        self._matched: dict[str, float | str] = {}
        self._matched_in_errors: dict[str, float | str] = {}

    @property
    def failed(self) -> set[str]:
        return {name.casefold() for name, value in self._values.items() if _is_failed(value)}

    def spelling(self, key: str) -> str | None:
        return next((name for name in self._values if name.casefold() == key), None)

    def put(self, key: str, value: float) -> None:
        self._values[self.spelling(key) or key] = value

    def take_line(self, line: str) -> None:
        self._matched |= self._matches(line)
        name, equals, text = line.partition("=")
        if not equals:
            return
        name, text = name.strip(), text.strip()
        is_plain = len(self._values) < MAX_NAMES and len(name) <= 200 and len(name.split()) == 1
        if is_plain or name in self._values or name.casefold() in self.wanted:
            self._values.pop(name, None)  # the last line counts, whatever its letter case
            match = VALUE.fullmatch(text)
            self._values[name] = number_in(match[1] if match else text)

    def take_error_line(self, line: str) -> None:
        """Logs often go to the error output, so patterns are sought there too."""
        self._matched_in_errors |= self._matches(line)

    def _matches(self, whole: str) -> Iterator[tuple[str, float | str]]:
        for name, pattern in self._patterns.items():
            # It may allow for the spaces that a line begins with, or leave them out.
            for match in list(pattern.finditer(whole.strip())) or pattern.finditer(whole):
                line = match.string
                start, end = match.span(1)
                is_cut = (end == match.end() and AFTER_NUMBER.match(line, end)) or (
                    start == match.start() and BEFORE_NUMBER.search(line, max(start - 3, 0), start)
                )
                part = f"{match[1]}, which is only a part of the number in: {line:.80}"
                yield name, part if is_cut else number_in(match[1] or "")

    def take_json(self, text: str) -> None:
        """In place of any lines. A nested number is `outer.inner`, or `inner` if that is clear."""
        try:
            data = json.loads(text, parse_int=float)
            values = dict(_flattened(data[0] if _is_lone_record(data) else data))
        except (ValueError, RecursionError) as error:
            raise NoAnswer(f"gave {text[:80]!r}, which is not JSON: {error}") from None
        for name in self.wanted - set(map(str.casefold, values)):
            paths = [path for path in values if path.casefold().endswith(f".{name}")]
            if len(paths) > 1:
                raise NoAnswer(f"gave {name!r} more than once. Limit one of {paths!s:.300}")
            if paths:
                values[name] = values.pop(paths[0])
        self._values = values

    def are_in_a_table(self, path: Path, is_expected: bool) -> bool:
        """Whether a header names a limited number. Unless a table `is_expected`, lines go first."""
        with contextlib.suppress(alframe.ArgumentError):
            if is_expected or not any(map(self.spelling, self.wanted)):
                return any(map(read_file(path, self._limited).has, self._limited))
        return False

    def take_table(self, path: Path, last_row: bool = False) -> None:
        """A column for each measurement, or a row for each with its name in front."""
        try:
            table, self._values = read_file(path, self._limited), {}
            if any(map(is_number, table.labels)) or not any(map(table.has, self._limited)):
                mark = "," if table.delimiter == ";" else None
                self._values = self._rows_of(read_file(path, decimal=mark))
                if self._values:
                    return
            rows = _data_rows(table, [table.position(n) for n in self._limited if table.has(n)])
            table = table.take(rows[-1:] if last_row else rows)
            # A program writes no thousands separators.
            table.reader = NumberReader(usual=None if table.delimiter == ";" else ".")
            for name in filter(None, map(str.strip, table.labels)):
                is_wanted = name.casefold() in self.wanted
                with contextlib.nullcontext() if is_wanted else contextlib.suppress(ValueError):
                    self._values[name] = _series(table, name)
        except alframe.ArgumentError as error:
            raise NoAnswer(f"wrote a table that cannot be read: {error}") from None

    def _rows_of(self, table: FileTable) -> dict[str, Any]:
        """Empty unless a limited name starts a row. Such a table may lack a header."""
        rows = [table.labels, *zip(*table.passed_on(typed=False), strict=True)]
        mark = "," if table.delimiter in (";", "\t") else "."
        values: dict[str, Any] = {}
        for name, *cells in rows:
            numbers = [number_in(str(cell).replace(mark, ".")) for cell in cells]
            found = [number for number in numbers if not isinstance(number, str)]
            if found:
                values[str(name).strip()] = "more than one number" if found[1:] else found[0]
        return values if self.wanted & set(map(str.casefold, values)) else {}

    def read(self) -> dict[str, Any]:
        """All numbers, the limited ones spelt as in the spec."""
        found = self._matched_in_errors | self._matched
        sought = {name.casefold(): name for name in self._patterns}
        values = {n: v for n, v in self._values.items() if n.casefold() not in sought} | found
        values = {name: math.nan if _is_failed(v) else v for name, v in values.items()}
        others = {name: value for name, value in values.items() if name not in self._limited}
        spelling = {name.casefold(): name for name in others}
        limited = {}
        for name in self._limited:
            given = name if name in values else spelling.get(name.casefold())
            if given is None and name.casefold() in sought:
                pattern = self._patterns[sought[name.casefold()]].pattern
                raise NoAnswer(f"gave no line that matches the pattern for {name!r}, {pattern}")
            if given is None:
                names = [name for name, value in values.items() if not isinstance(value, str)]
                raise NoAnswer(
                    f"gave no line '{name} = NUMBER', and no JSON or table with it: "
                    f"{unknown('measurement', name, names)!s:.400}. For another form of output, "
                    "set patterns or result_file"
                )
            if isinstance(values[given], str):
                raise NoAnswer(
                    f"gave {name!r} as {values[given]!r}; expected a plain number, without a "
                    "unit, or in JSON an array of them"
                )
            limited[name] = values[given]
            others.pop(given, None)
        return limited | {name: v for name, v in others.items() if not isinstance(v, str)}


def _data_rows(table: FileTable, limited: Sequence[int]) -> list[int]:
    """All but comments, repeated headers, units, and remarks among numbered rows.

    `limited` has the positions of the columns that count.
    """
    header, kept = [label.strip(" #").casefold() for label in table.labels], []
    rows = list(zip(*table.passed_on(typed=False), strict=True))
    is_numbered = 0 not in limited and all(
        _is_value(row[0]) for row in rows[1:] if any(_is_value(row[k]) for k in limited)
    )
    for number, row in enumerate(rows):
        words = [str(cell).strip(" #").casefold() for cell in row]
        if words != header and not _is_value(row[0]) and {header[k] for k in limited} & set(words):
            raise NoAnswer(
                f"wrote a second header, with other columns, on line {table.lines[number]}"
            )
        is_units = not number and rows[1:] and _is_value(rows[1][0])
        is_units = is_units and not any(_is_value(word) and word != "1" for word in words)
        is_remark = is_units or (is_numbered and not any(_is_value(row[k]) for k in limited))
        is_remark = is_remark and not _is_value(row[0]) and not TROUBLE.search(" ".join(words))
        if not (is_remark or words == header or str(row[0]).lstrip().startswith("#")):
            kept.append(number)
    return kept


def _is_value(cell: Any) -> bool:
    return not isinstance(number_in(str(cell).replace(",", ".")), str)


def _series(table: FileTable, name: str) -> Any:
    """A column's numbers, or the first cell that is none. It may end before the others."""
    cells = ["" if cell is None else str(cell) for cell in table.raw(name)]
    while cells and not cells[-1].strip():
        cells.pop()
    if cells and all(map(is_number, cells)):  # the table's decimal mark decides
        numbers = table.take(range(len(cells))).numbers(name).tolist()
    else:
        numbers = list(map(number_in, cells)) or [""]
    stray = next((number for number in numbers if isinstance(number, str)), None)
    return stray if stray is not None else np.array(numbers) if numbers[1:] else numbers[0]


def _is_failed(value: Any) -> bool:
    return isinstance(value, str) and value.lower() == "failed"


def _is_lone_record(data: Any) -> bool:
    return isinstance(data, list) and len(data) == 1 and isinstance(data[0], dict)


def _flattened(data: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(data, list) and data and all(isinstance(item, dict) for item in data):
        # Records, such as a solver's steps, are a series for each key. A gap is not a null.
        keys = dict.fromkeys(key for item in data for key in item)
        data = {key: [item.get(key, "") for item in data] for key in keys}
    if isinstance(data, dict):
        for key, value in data.items():
            yield from _flattened(value, f"{path}.{key}" if path else key)
    else:
        yield path, _json_numbers(data)


def _json_numbers(value: Any) -> Any:
    """A number or an array, with NaN for null, which is how many programs write it. Else text."""
    if value is None or isinstance(value, float):
        return math.nan if value is None else value
    cells = [value]
    while cells and all(isinstance(cell, list) for cell in cells):
        cells = [item for cell in cells for item in cell]
    if cells and all(cell is None or isinstance(cell, float) for cell in cells):
        return np.array(cells, dtype=float)
    return value[:80] if isinstance(value, str) else json.dumps(value)[:80]
