"""A program as the oracle."""

import contextlib
import logging
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from typing import IO, Any

import attrs
from attrs.validators import optional

import alframe
from alframe.geometry import Array
from alframe.options import number, unknown

ALFRAME_API = 1

YES, NO = ("yes", "true", "pass", "1"), ("no", "false", "fail", "0")
SKIP_CODE = 125  # above it are a shell's "cannot run", "not found" and deaths by signal
PLACEHOLDER = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
KEPT_BYTES = 4096
GRACE_SECONDS = 2.0  # for the program's children to finish writing after it has ended

_running: dict[subprocess.Popen[bytes], "Command"] = {}


class _Failure(alframe.OracleError):
    """The program started, and gave no answer."""


def _arguments(value: Any) -> tuple[str, ...]:
    is_list = isinstance(value, list | tuple) and len(value) > 0
    if not (is_list and all(isinstance(item, str | os.PathLike) for item in value)):
        raise alframe.ArgumentError(
            'arguments must be a list of strings, such as ["./simulate", "--volts", "{volts}"], '
            f"not {value!r}. No shell splits a line into words"
        )
    return tuple(map(os.fspath, value))


def _flag(_: Any, field: Any, value: Any) -> None:
    if not isinstance(value, bool):
        raise alframe.ArgumentError(f"{field.name} must be true or false, not {value!r}")


@attrs.frozen
class Command(alframe.Oracle):
    """Runs a program per query, without a shell. `{name}` in an argument is that value.

    The answer is the last line of output, or with `exit_codes` the exit code, as in
    `git bisect run`. A crash, a time-out or an unreadable answer raises `OracleError`, or with
    `skip_failures` skips the query.
    """

    arguments: tuple[str, ...] = attrs.field(converter=_arguments)
    timeout: float | None = attrs.field(default=None, validator=optional(number(1e-3, 1e9)))
    exit_codes: bool = attrs.field(default=False, validator=_flag)
    skip_failures: bool = attrs.field(default=False, validator=_flag)

    def __call__(self, point: Array) -> bool:
        return self._label({f"x{i}": float(value) for i, value in enumerate(point)})

    def answer(self, query: alframe.Query) -> bool:
        index = query.index
        return self._label(query.values if index is None else {"index": index, **query.values})

    def cancel(self) -> None:
        """End the programs that other threads are waiting for."""
        for process, owner in _running.copy().items():
            if owner is self:
                _kill_with_children(process)

    def _label(self, values: Mapping[str, Any]) -> bool:
        arguments = [_filled(argument, values) for argument in self.arguments]
        code, output, errors = self._run(arguments)
        try:
            return self._read(code, output)
        except _Failure as failure:
            message = f"{shlex.join(arguments):.500} {failure}"
            if errors.strip():
                message += "\nIts error output ended:\n" + "\n".join(errors.splitlines()[-10:])
            if not self.skip_failures:
                raise alframe.OracleError(message) from None
            logging.getLogger(__name__).warning("skipped: %s", message)
            raise alframe.Skip(message) from None

    def _run(self, arguments: list[str]) -> tuple[int | None, str, str]:
        """The exit code, or None after a time-out, and the ends of both outputs."""
        try:
            process = subprocess.Popen(
                arguments,
                bufsize=0,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,  # one process group, so that its children can be ended
            )
        except (OSError, ValueError) as error:
            raise alframe.OracleError(f"cannot start {arguments[0]!r}: {error}") from None
        try:
            _running[process] = self
            assert process.stdout and process.stderr
            output, errors = _Tail(process.stdout), _Tail(process.stderr)
            code = None
            with contextlib.suppress(subprocess.TimeoutExpired):
                code = process.wait(self.timeout)
                output.join(GRACE_SECONDS)
        finally:
            _kill_with_children(process)
            _running.pop(process, None)
            process.wait()
        return code, output.text(), errors.text()

    def _read(self, code: int | None, output: str) -> bool:
        if code is None:
            raise _Failure(f"was stopped at its timeout of {self.timeout:g} s")
        if code < 0:
            raise _Failure(f"was killed by signal {-code} ({signal.strsignal(-code)})")
        if self.exit_codes and code == SKIP_CODE:
            raise alframe.Skip
        if self.exit_codes and code < SKIP_CODE:
            return code == 0
        if code:
            hint = (
                ". If that is its way to say no, and no crash, set exit_codes" if code == 1 else ""
            )
            raise _Failure(f"failed with exit code {code}{hint}")
        line = output.rstrip().rpartition("\n")[2].strip()
        if line.lower() == "skip":
            raise alframe.Skip
        if line.lower() not in YES + NO:
            said = f"ended its output with {line[-80:]!r}" if line else "printed nothing"
            raise _Failure(f"{said}; expected yes/no, true/false, pass/fail, 1/0 or skip")
        return line.lower() in YES


def _filled(argument: str, values: Mapping[str, Any]) -> str:
    """One pass, so that braces in a value stay as they are."""

    def replacement(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        if match[1] not in values:
            error = unknown("placeholder", match[1], values)
            raise alframe.OracleError(f"{error!s:.600}. For a literal brace, write it twice")
        return str(values[match[1]])

    return PLACEHOLDER.sub(replacement, argument)


class _Tail(threading.Thread):
    """Drains a pipe and keeps only its end."""

    def __init__(self, pipe: IO[bytes]) -> None:
        super().__init__(daemon=True)
        self._pipe, self._kept = pipe, b""
        self.start()

    def run(self) -> None:
        with self._pipe:
            while chunk := self._pipe.read(1 << 16):
                kept = self._kept + chunk
                # The mark keeps the end of a longer line from passing for an answer.
                self._kept = kept if len(kept) <= KEPT_BYTES else b"..." + kept[-KEPT_BYTES:]

    def text(self) -> str:
        self.join(GRACE_SECONDS)
        return self._kept.decode("utf-8-sig", "replace")


def _kill_with_children(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # all have ended
            os.killpg(process.pid, signal.SIGKILL)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"command": Command}
