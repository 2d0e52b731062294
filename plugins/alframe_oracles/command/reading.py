"""Turns what one run of a program left behind into its answer."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

import alframe
from alframe.tables.delimited import decoded
from alframe_oracles.command import ngspice
from alframe_oracles.command.measurements import Measurements
from alframe_oracles.command.output import (
    BROKEN,
    LONG_TAIL,
    SHORT_TAIL,
    Lines,
    Tail,
    last_line,
    read_class,
    read_label,
)
from alframe_oracles.command.process import NoAnswer, Sink

SKIP_CODE = 125  # as for `git bisect run`
MAX_RESULT_BYTES = 2**28
TABLES = (".csv", ".tsv", ".xlsx", ".parquet")
JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*["}]')


class Reading:
    """Listens to a run through `sinks`, and then gives its answer or raises `NoAnswer`."""

    def __init__(
        self,
        spec: Sequence[alframe.Limit],
        classes: Sequence[Any],
        patterns: Mapping[str, str],
        is_ngspice: bool = False,
        is_kept: bool = False,
    ) -> None:
        self.searched: Tail | None = None
        """The result file, once it has been read as lines."""
        self._spec, self._classes, self._patterns = spec, classes, patterns
        size = LONG_TAIL if spec or is_kept else SHORT_TAIL
        self.output, self.errors = Tail(size), Tail(size)
        self._numbers = Measurements(spec, patterns)
        self._messages = ngspice.Messages(self._numbers, is_ngspice)
        self.sinks: tuple[Sink, Sink] = (
            [self.output.feed, Lines(self._take_output).feed],
            [self.errors.feed, Lines(self._take_error).feed],
        )

    def _take_output(self, line: str) -> None:
        self._messages.take_output(line.strip())
        if not line.startswith(ngspice.PROBE):
            self._numbers.take_line(line)

    def _take_error(self, line: str) -> None:
        self._messages.take_error(line.strip())
        self._numbers.take_error_line(line)

    @property
    def excerpt(self) -> str:
        """The end of what should have held the answer, or of what says why it does not."""
        tails = {"result_file": self.searched, "error output": self.errors, "output": self.output}
        ends = (f"\nIts {name} ended:\n{t.excerpt}" for name, t in tails.items() if t and t.excerpt)
        return next(ends, "")

    def take_log(self, file: BinaryIO) -> None:
        """A file that stands for the output."""
        with file:
            while chunk := file.read(1 << 16):
                for feed in self.sinks[0]:
                    feed(chunk)

    def by_exit_code(self, code: int, listed: Sequence[int] | None) -> bool:
        """Codes that the user `listed` as no are taken at their word."""
        code = self._judged(code, is_answer=True)
        if code == 1 and listed is None and BROKEN.search(self.errors.text):
            raise NoAnswer("crashed with exit code 1. If that is a no, set exit_codes = [1]")
        if code == 0 or code in (listed or [1]):
            return code == 0
        if code == SKIP_CODE:
            raise alframe.Skip
        codes = sorted({*(listed or [1]), code})
        hint = f". If that is a no, and no crash, set exit_codes = {codes}" * (code < SKIP_CODE)
        raise NoAnswer(f"failed with exit code {code}{hint}")

    def require_success(self, code: int) -> None:
        if code := self._judged(code, is_answer=False):
            could_be_no = code == 1 and not (self._spec or self._classes)
            hint = ". If that is its way to say no, and no crash, set exit_codes"
            raise NoAnswer(f"failed with exit code {code}{hint if could_be_no else ''}")

    def _judged(self, code: int, is_answer: bool) -> int:
        for _, feed in self.sinks:
            feed(b"\n")  # a last line may lack its end
        return self._messages.exit_code(code, is_answer)

    @property
    def declines(self) -> bool:
        return last_line(self.output.text).lower() == "skip"

    def from_output(self) -> Any:
        line = last_line(self._messages.without_farewell(self.output.text))
        if not self._spec:
            return read_class(line, self._classes) if self._classes else read_label(line)
        if line.lower() == "skip":
            raise alframe.Skip
        if line.lower() in ("no", "false"):
            return False
        if JSON_START.match(line) or (line.startswith("{") and not self._patterns):
            self._numbers.take_json(line)
        self._messages.complete_numbers()
        return self._numbers.read()

    def from_file(self, path: Path, last_row: bool) -> Any:
        """What the program printed has no part in the answer."""
        if path.stat().st_size > MAX_RESULT_BYTES:
            raise NoAnswer(f"wrote a result above the limit of {MAX_RESULT_BYTES >> 20} MiB")
        file = Reading(self._spec, self._classes, self._patterns)
        suffix, is_data = path.suffix.lower(), bool(self._spec and not self._patterns)
        text = "" if is_data and suffix in TABLES else decoded(path.read_bytes())
        if is_data and suffix in (".jsonl", ".ndjson"):  # a list of records without its brackets
            text = "[" + ",".join(filter(str.strip, text.split("\n"))) + "]"
        if is_data and (suffix == ".json" or JSON_START.match(text)):
            file._numbers.take_json(text)
            found = file._numbers.read()
            return {name: np.ravel(x)[-1] for name, x in found.items()} if last_row else found
        file.take_log(io.BytesIO(text.encode()))
        file.require_success(0)
        self.searched = file.output
        if is_data and (suffix in TABLES or file._numbers.are_in_a_table(path, last_row)):
            file._numbers.take_table(path, last_row)
            return file._numbers.read()
        return file.from_output()
