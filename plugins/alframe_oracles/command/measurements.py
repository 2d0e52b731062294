"""The numbers in a program's output.

A limited number that is absent is a no only where the program says that it looked and found none.
Otherwise a misspelt name or a broken netlist would be a no everywhere.
"""

import codecs
import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal

import numpy as np

import alframe
from alframe.options import unknown
from alframe_oracles.command.process import NoAnswer

MAX_LINE = 4096  # characters
MAX_NAMES = 10_000  # beyond these, only limited names are kept

NUMBER = r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf(?:inity)?)"
# ngspice follows a value with where it was taken: "5.1e-10 targ= 6.3e-10 trig= 1.2e-10".
VALUE = re.compile(rf"(?i)({NUMBER})(?:\s++\w++\s*+=\s*+\S++)*+")
FAILED_MEASURE = re.compile(r"Error: measure\s++(\S++)[^:]*+:\s*+(.*)")
UNDEFINED = re.compile(r"Undefined parameter \[(.*)\]")
NOT_REACHED = "out of interval"


class Lines:
    """Cuts a stream into lines. One that is too long comes with its start and an ellipsis."""

    def __init__(self, take: Callable[[str], None]) -> None:
        self._take, self._open = take, ""
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")

    def feed(self, chunk: bytes) -> None:
        text = self._open + self._decoder.decode(chunk)
        *lines, rest = text.replace("\r", "\n").split("\n")
        self._open = rest[: MAX_LINE + 1]
        for line in lines:
            self._take(line.strip() if len(line) <= MAX_LINE else line[:MAX_LINE] + "…")


class Measurements:
    """Collects `name = value` lines, and what ngspice says of a `.measure` that failed."""

    def __init__(self, spec: Iterable[alframe.Limit]) -> None:
        self._limited = list(dict.fromkeys(limit.name for limit in spec))
        self._wanted = {name.casefold() for name in self._limited}
        self._values: dict[str, float | str] = {}  # text where it is no number
        self._reasons: dict[str, str] = {}
        self.output, self.errors = Lines(self._take_output), Lines(self._take_error)

    def read(self, last_line: str) -> dict[str, Any] | Literal[False]:
        """The numbers by name, or False for a run that gave none."""
        if last_line.lower() == "skip":
            raise alframe.Skip
        if last_line.lower() in ("no", "false"):
            return False
        if last_line.startswith("{"):
            return self._by_spec(_json_values(last_line))
        self.output.feed(b"\n")
        self.errors.feed(b"\n")
        values = dict(self._values)
        failed = {name.casefold() for name, value in values.items() if value == "failed"}
        faults = {
            name: reason
            for name, reason in self._reasons.items()
            if reason != NOT_REACHED and not (reason == "undefined" and name in failed)
        }
        # ngspice prints "name = failed" for a formula that lacks one of its terms.
        for name in self._limited:
            if (key := name.casefold()) in faults or (key in failed and faults):
                cause = key if key in faults else next(iter(faults))
                raise NoAnswer(f"could not measure {name!r} ({cause}: {faults[cause]})")
        none = failed | {name for name, reason in self._reasons.items() if reason == NOT_REACHED}
        spelling = {name.casefold(): name for name in values}
        return self._by_spec(values | {spelling.get(key, key): math.nan for key in sorted(none)})

    def _by_spec(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """All numbers, the limited ones spelt as in the spec."""
        others = {name: value for name, value in values.items() if name not in self._limited}
        spelling = {name.casefold(): name for name in others}
        limited = {}
        for name in self._limited:
            printed = name if name in values else spelling.get(name.casefold())
            if printed is None:
                names = [name for name, value in values.items() if not isinstance(value, str)]
                raise NoAnswer(
                    f"printed no line '{name} = NUMBER', and no JSON object with it on the last "
                    f"line: {unknown('measurement', name, names)!s:.400}"
                )
            if isinstance(values[printed], str):
                raise NoAnswer(
                    f"gave {name!r} as {values[printed]!r}; expected a plain number, without a "
                    "unit, or in JSON an array of them"
                )
            limited[name] = values[printed]
            others.pop(printed, None)
        return limited | {name: v for name, v in others.items() if not isinstance(v, str)}

    def _take_output(self, line: str) -> None:
        self._take_error(line)  # a script may have joined the two streams
        name, equals, text = line.partition("=")
        if not equals:
            return
        name, text = name.strip(), text.strip()
        is_plain = len(self._values) < MAX_NAMES and len(name) <= 200 and len(name.split()) == 1
        if is_plain or name in self._values or name.casefold() in self._wanted:
            self._values.pop(name, None)  # the last line counts, whatever its letter case
            match = VALUE.fullmatch(text)
            word = "failed" if text.lower() == "failed" else text[:80]
            self._values[name] = float(match[1]) if match else word

    def _take_error(self, line: str) -> None:
        if not line.startswith(("Error: measure", "Undefined")) or len(self._reasons) >= MAX_NAMES:
            return
        if match := FAILED_MEASURE.match(line):
            self._reasons[match[1][:200].casefold()] = match[2][:200]
        elif match := UNDEFINED.match(line):
            self._reasons.setdefault(match[1][:200].casefold(), "undefined")


def _json_values(line: str) -> dict[str, Any]:
    try:
        entries = json.loads(line, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise NoAnswer(f"ended its output with {line[:80]!r}, which is not JSON: {error}") from None
    return {name: _json_numbers(value) for name, value in entries.items()}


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
