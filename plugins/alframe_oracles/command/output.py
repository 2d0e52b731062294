"""What a program prints, in bounded memory, and the label or class on its last line."""

import codecs
import re
from collections.abc import Callable, Sequence
from typing import Any

import alframe
from alframe.options import position_of, printable
from alframe_oracles.command.process import NoAnswer

YES, NO = ("yes", "true", "pass", "1"), ("no", "false", "fail", "0")
SHORT_TAIL, LONG_TAIL = 2**12, 2**22  # bytes
MAX_LINE = 4096  # characters

# How interpreters end, with exit code 1, when they could not run what they were given.
BROKEN = re.compile(
    r'^  File ".*", line \d+.*\n(?:    .*\n)*+(?!AssertionError)\w[\w.]*(?::|$)'
    r"(?![\s\S]*^(?:FAILED|AssertionError))"
    r"|^(?:\w*Syntax|Indentation|Tab)Error\b|No module named|Cannot find module"
    r"|No such file or directory|: (?:command )?not found$|Could not find or load main class"
    r"|Unable to access jarfile|No rule to make target",
    re.MULTILINE,
)


class Lines:
    """Cuts a stream into lines. One that is too long comes with its start and an ellipsis."""

    def __init__(self, *takers: Callable[[str], None]) -> None:
        self._takers, self._open = takers, ""
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")

    def feed(self, chunk: bytes) -> None:
        text = self._open + self._decoder.decode(chunk)
        *lines, rest = text.replace("\r", "\n").split("\n")
        self._open = rest[: MAX_LINE + 1]
        for line in lines:
            for take in self._takers:
                take(line if len(line) <= MAX_LINE else line[:MAX_LINE] + "…")


class Tail:
    """The end of a stream."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.kept = bytearray()

    def feed(self, chunk: bytes) -> None:
        self.kept += chunk
        if len(self.kept) > self._size:
            # The mark keeps the end of a longer line from passing for an answer.
            self.kept[: -self._size] = b"..."

    @property
    def text(self) -> str:
        return self.kept.decode("utf-8-sig", "replace").replace("\r\n", "\n")

    @property
    def excerpt(self) -> str:
        """The last lines, fit for a terminal."""
        lines = self.kept[-MAX_LINE:].decode("utf-8-sig", "replace").expandtabs().splitlines()
        return printable("\n".join([line.rstrip() for line in lines if line.strip()][-10:]))


def last_line(text: str) -> str:
    return text.rstrip().rpartition("\n")[2].strip()


def read_label(line: str) -> bool:
    if line.lower() not in YES + NO:
        raise _no_answer(line, "yes/no, true/false, pass/fail, 1/0")
    return line.lower() in YES


def read_class(line: str, classes: Sequence[Any]) -> Any:
    if (position := position_of(line, classes)) is None:
        raise _no_answer(line, f"a class ({', '.join(map(str, classes)):.300})")
    return classes[position]


def _no_answer(line: str, expected: str) -> Exception:
    if line.lower() == "skip":
        return alframe.Skip()
    said = f"ended its output with {line[-80:]!r}" if line else "printed nothing"
    return NoAnswer(f"{said}; expected {expected} or skip")
