"""All that `command` knows about ngspice: the files that it reads, and what its messages mean.

ngspice exits with 0 after many errors, and still prints numbers. So its messages decide.
"""

import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from alframe_oracles.command.measurements import MAX_NAMES, Measurements
from alframe_oracles.command.process import NoAnswer

START_FILES = (".spiceinit", "spice.rc")
NAME = re.compile(r"(?i)\bngspice(?![\w.-]*/)")  # and no folder of that name
INCLUDE = re.compile(
    r"""(?im)^[ \t]*(?:\.inc\w*|\.lib|source|(?:pre_)?osdi|codemodel)[ \t]+"""
    r"""(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))"""
)

# Lines that give ngspice away behind a script.
SIGNATURE = re.compile(
    r"Note: (No c|C)ompatibility mode|Doing analysis at TEMP|Error: measure |Undefined parameter \["
)
ERROR = re.compile(
    r"(?:Error|ERROR|Fatal error|PPerror)(?::| on line| in |\()|doAnalyses:|Simulation interrupted"
    r"|.*(?:simulation\(s\) aborted|simulation interrupted|no such command available)"
    r"|Warning ?: IC on non-existent node"
    r"|Misplaced operator|Expression err|Syntax err|Closing \S+ not found"
)
STDERR_ERROR = re.compile(r"(?i)(?:error|fatal)\b")
NO_PICTURE = re.compile(r"for display type|no graphics interface|Can't open viewport")
LACKS_VALUE = re.compile(r'Error: (?:RHS "(.*)" invalid|&(\w+): no such variable)')
NOT_REACHED = re.compile(r"Error: measure\s++(\S++)[^:]*+:\s*+out of interval")
FAILED_COMMAND = re.compile(r"meas\s++\w++\s++(\S++).* failed!")
UNDEFINED = re.compile(r"Undefined parameter \[(.*)\]")
ZERO = re.compile(r"\S+\s*=\s*-?0\.0+e\+00\b.*")
NO_STEP = re.compile(
    r"Error: measure\s++(\S++)\s++(?:rms|avg|integ\w*)\(\w+\)\s*+: out of interval"
)
WINDOWED = re.compile(
    r"(?im)^([ \t]*\.?meas(?:ure)?[ \t]+)(\w+)[ \t]+(\S+)"
    r"[ \t]+(?:avg|pp|integ\w*|m(?:ax|in)(?:_at)?)[ \t]+(.*(?:(?:\s++\*.*+)*+\s*+(?<=\s)\+.*)*)"
)
NOWHERE = re.compile(r"\S+\s*=\s*0\.0+e\+00 at=\s*0\.0+e\+00")
WINDOW_START = re.compile(r"(?i)\b(?:from|to)\s*=")
PROBE = "alframe_"  # begins the name of a measurement that only tries another's window
NO_QUIT = ('Note: No ".plot", ".print", or ".fourier" lines', "Note: Simulation executed from")
FAREWELL = re.compile(r"(?m)^(?:ngspice-\S+ done|Note: Simulation executed from \.control.*)\s*\Z")


def is_named(texts: Iterable[str]) -> bool:
    return any(map(NAME.search, texts))


def is_program(program: str) -> bool:
    return bool(NAME.match(Path(program).name))


def included(text: str) -> list[str]:
    """The files that a netlist or a start file reads."""
    names = ("".join(groups) for groups in INCLUDE.findall(text))
    return [os.path.expandvars(os.path.expanduser(name)) for name in names]  # noqa: PTH111


def with_probes(netlist: str) -> str:
    """Over a window without a step, most measurements give 0.

    So each gets a `max` and a `min` beside it, which only then are both 0 at 0.
    """

    def probed(match: re.Match[str]) -> str:
        command, analysis, name, rest = match.groups()
        rest = re.sub(r"\n\s*\*.*", "", rest)  # comments
        if not (window := WINDOW_START.search(rest)) or ">" in rest[window.start() :]:
            return match[0]
        rest = f"time {rest[window.start() :]}" if analysis.lower() == "tran" else rest
        probes = (f"{command}{analysis} {PROBE}{end}_{name} {end} {rest}" for end in ("max", "min"))
        return "\n".join([match[0], *probes])

    return WINDOWED.sub(probed, netlist)


def log_of(arguments: Sequence[str]) -> str | None:
    """The file that `ngspice -o` sends all its output to."""
    if not is_program(arguments[0]):
        return None
    for argument, following in zip(arguments, [*arguments[1:], None], strict=True):
        if argument in ("-o", "--output"):
            return following
        if argument.startswith("--output="):
            return argument.partition("=")[2]
    return None


class Messages:
    """Listens to a run. It has nothing to say unless the program turns out to be ngspice."""

    def __init__(self, numbers: Measurements, is_ngspice: bool) -> None:
        self._numbers, self._is_ngspice = numbers, is_ngspice
        self._error: str | None = None
        self._undefined: list[str] = []
        self._lacking: list[re.Match[str]] = []
        self._formula_failed = self._lacks_quit = False
        self._not_reached: set[str] = set()
        self._zero: list[str] = []  # a measurement that gave 0, and its probes that agree
        self._empty_windows: set[str] = set()
        # Each analysis prints its `.measure`s under a heading, and leaves out those that fail.
        self._heading = ""
        self._under: dict[str, set[str]] = {}
        self._outdated: set[str] = set()

    def take_output(self, line: str) -> None:
        if line.startswith("Measurements for "):
            self._outdated |= self._under.get(line, set())
            self._heading, self._under[line] = line, set()
        elif match := FAILED_COMMAND.fullmatch(line):
            self._outdated.add(match[1].casefold())
        elif self._is_ngspice and "=" in line and len(self._outdated) < MAX_NAMES:
            self._outdated.discard(name := line.partition("=")[0].strip().casefold())
            if len(names := self._under.get(self._heading, set())) < MAX_NAMES:
                names.add(name)
            if not name.startswith(PROBE):
                self._zero = [name] * bool(ZERO.match(line))
            elif self._zero and NOWHERE.match(line):
                self._zero.append(name)
                self._empty_windows.update(self._zero[:1] * (len(self._zero) == 3))
        self._take(line, ERROR.match(line))  # a script may have joined the two streams

    def take_error(self, line: str) -> None:
        self._take(line, ERROR.match(line) or STDERR_ERROR.match(line))

    def _take(self, line: str, is_error: object) -> None:
        self._is_ngspice = self._is_ngspice or bool(SIGNATURE.match(line))
        if len(self._not_reached) + len(self._undefined) + len(self._lacking) >= MAX_NAMES:
            self._error = self._error or f"over {MAX_NAMES:,} measurements failed"
        elif (match := NO_STEP.match(line)) and len(self._empty_windows) < MAX_NAMES:
            self._empty_windows.add(match[1].casefold())
        elif match := NOT_REACHED.match(line):
            self._not_reached.add(match[1].casefold())
        elif match := UNDEFINED.match(line):
            self._undefined.append(match[1].casefold())
        elif line.startswith("Cannot compute substitute"):
            self._formula_failed = True
        elif line.startswith(NO_QUIT):
            self._lacks_quit = True
        elif match := LACKS_VALUE.match(line):
            self._lacking.append(match)
        elif is_error and not NO_PICTURE.search(line):
            self._error = self._error or line

    def exit_code(self, code: int, is_answer: bool) -> int:
        """The code that the run deserves. Raises `NoAnswer` if ngspice reported an error."""
        if not self._is_ngspice:
            return code
        # A formula may lack a term only because that was sought and not reached.
        excused = self._not_reached | (self._numbers.failed if self._not_reached else set())
        faults = [
            f"undefined parameter {name!r}" for name in self._undefined if name not in excused
        ]
        # So may a command. That can leave an old value, so the run must be a no in any case.
        is_no = any(map(self._is_unmeasured, self._numbers.wanted))
        for match in self._lacking:
            terms = set(re.findall(r"\w+", (match[1] or match[2] or "").casefold()))
            if not (is_no and terms & self._not_reached):
                faults.append(match.string)
        for name in () if is_no else sorted(self._empty_windows):
            faults.append(
                f"{name} is measured between two steps, or before or after the simulation"
            )
        if self._formula_failed and not self._undefined:
            faults.append("a formula cannot be computed")
        if fault := self._error or next(iter(faults), None):
            raise NoAnswer(f"gave no answer, because ngspice reported: {fault:.300}")
        if self._lacks_quit and is_answer:
            raise NoAnswer(
                "has no `quit`, so its exit code says nothing. End .control with `quit 0`"
            )
        return 0 if self._lacks_quit and code == 1 else code

    def complete_numbers(self) -> None:
        """A measurement whose latest attempt was out of interval is NaN."""
        for name in filter(self._is_unmeasured, sorted(self._not_reached)):
            self._numbers.put(name, math.nan)

    def _is_unmeasured(self, name: str) -> bool:
        is_current = self._numbers.spelling(name) and name not in self._outdated
        return name in self._not_reached and not is_current

    def without_farewell(self, output: str) -> str:
        return FAREWELL.sub("", output) if self._is_ngspice else output
