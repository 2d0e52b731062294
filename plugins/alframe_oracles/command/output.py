"""What a program prints, in bounded memory, and the label or class on its last line."""

from collections.abc import Sequence
from typing import Any

import alframe
from alframe.options import printable
from alframe_oracles.classes import class_named
from alframe_oracles.command.process import NoAnswer

YES, NO = ("yes", "true", "pass", "1"), ("no", "false", "fail", "0")
SHORT_TAIL, LONG_TAIL = 2**12, 2**22  # bytes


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
    def last_line(self) -> str:
        return self.kept.decode("utf-8-sig", "replace").rstrip().rpartition("\n")[2].strip()

    @property
    def excerpt(self) -> str:
        """The last lines, fit for a terminal."""
        lines = self.kept[-SHORT_TAIL:].decode("utf-8-sig", "replace").expandtabs().splitlines()
        return printable("\n".join([line.rstrip() for line in lines if line.strip()][-10:]))


def read_label(line: str) -> bool:
    if line.lower() not in YES + NO:
        raise _no_answer(line, "yes/no, true/false, pass/fail, 1/0")
    return line.lower() in YES


def read_class(line: str, classes: Sequence[Any]) -> Any:
    if (position := class_named(line, classes)) is None:
        raise _no_answer(line, f"a class ({', '.join(map(str, classes)):.300})")
    return classes[position]


def _no_answer(line: str, expected: str) -> Exception:
    if line.lower() == "skip":
        return alframe.Skip()
    said = f"ended its output with {line[-80:]!r}" if line else "printed nothing"
    return NoAnswer(f"{said}; expected {expected} or skip")
