"""Running a program: its true exit code, and nothing left alive afterwards."""

import contextlib
import math
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, TypeAlias

import alframe
from alframe_oracles.command.guard import tell_guard

GRACE_SECONDS = 2.0  # for the program's children to finish writing after it has ended

# Where SIGCHLD is ignored the system discards exit codes, a handler may take them, and only the
# main thread could change that. So this stands in between, and reports the code on a pipe.
RELAY = """
import os, signal, subprocess, sys
signal.signal(signal.SIGCHLD, signal.SIG_DFL)
try:
    report = subprocess.call(sys.argv[2:])
except OSError as error:
    report = error
os.write(int(sys.argv[1]), str(report)[:500].encode(errors="replace"))
"""

# A child that is being started holds this process's open files, and a program that is open for
# writing cannot be run. So programs are copied, and children started, one at a time.
STARTING = threading.Lock()

Sink: TypeAlias = Sequence[Callable[[bytes], None]]


class NoAnswer(Exception):
    """The program started, and gave no answer. The text follows the program's command line."""


class Process:
    """One run of a program, in a process group of its own. Any thread may cancel it at any time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = self._cancelled = False
        self._ended = threading.Event()
        self._readers: list[threading.Thread] = []
        self._code: int | None = None
        self._error: Exception | None = None

    def run(
        self,
        arguments: list[str],
        folder: Path,
        timeout: float | None,
        sinks: tuple[Sink, Sink],
    ) -> int:
        """The exit code. The sinks get the output and the error output as they come."""
        try:
            # Signals raise in the main thread alone, so none can lose a child that starts here.
            threading.Thread(
                target=self._attend, args=(arguments, folder, sinks), daemon=True
            ).start()
            if in_time := self._ends_within(timeout or math.inf):
                for reader in self._readers[:1]:
                    reader.join(GRACE_SECONDS)
        finally:
            self._stop()
        self._ended.wait(GRACE_SECONDS)
        for reader in self._readers:
            reader.join(GRACE_SECONDS)
        if self._cancelled:
            raise alframe.OracleError(f"{arguments[0]!r} was cancelled")
        if self._error:
            raise alframe.OracleError(f"cannot start {arguments[0]!r}: {self._error}")
        if not in_time:
            raise NoAnswer(f"was stopped at its timeout of {timeout:g} s")
        if self._code is None:
            raise NoAnswer("ended, but its exit code was lost, as happens when SIGCHLD is ignored")
        if self._code < 0:
            raise NoAnswer(f"was killed by signal {-self._code} ({signal.strsignal(-self._code)})")
        return self._code

    def cancel(self) -> None:
        self._cancelled = True
        self._stop()

    def _ends_within(self, seconds: float) -> bool:
        """Waits in short steps, since a signal that another thread receives ends no wait."""
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            if self._ended.wait(min(left, 0.1)):
                break
        return self._ended.is_set()

    def _stop(self) -> None:
        with self._lock:
            self._stopped = True
            child, self._child = self._child, None
            if child:
                _kill_with_children(child)
                tell_guard(-child.pid)

    def _attend(self, arguments: list[str], folder: Path, sinks: tuple[Sink, Sink]) -> None:
        try:
            if sys.platform == "win32" or signal.getsignal(signal.SIGCHLD) is signal.SIG_DFL:
                self._code = self._call(arguments, folder, sinks)
                return
            reading, writing = os.pipe()
            with os.fdopen(reading, "rb") as pipe:
                with os.fdopen(writing, "wb"):
                    relay = [sys.executable, "-I", "-S", "-c", RELAY, str(writing)]
                    self._call(relay + arguments, folder, sinks, writing)
                os.set_blocking(reading, False)  # a fork elsewhere may hold the other end
                report = (pipe.read() or b"").decode()
            if report.lstrip("-").isdigit():
                self._code = int(report)
            elif report:
                raise OSError(report)
        except (OSError, ValueError) as error:
            self._error = error
        finally:
            self._ended.set()

    def _call(
        self, arguments: list[str], folder: Path, sinks: tuple[Sink, Sink], *passed: int
    ) -> int | None:
        with STARTING, self._lock:
            if self._stopped:
                return None
            tell_guard(0)
            child = self._child = subprocess.Popen(
                arguments,
                bufsize=0,
                cwd=folder,
                env=os.environ | {"PWD": str(folder)},  # which make and scripts take for the folder
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                pass_fds=passed,
                start_new_session=True,  # one process group, so that its children can be ended
            )
            tell_guard(child.pid)
        for pipe, sink in zip((child.stdout, child.stderr), sinks, strict=True):
            reader = threading.Thread(target=_drain, args=(pipe, sink), daemon=True)
            reader.start()
            self._readers.append(reader)
        return _exit_code(child)


def _drain(pipe: IO[bytes], sink: Sink) -> None:
    with pipe:
        while chunk := pipe.read(1 << 16):
            for feed in sink:
                feed(chunk)


def _exit_code(child: subprocess.Popen[bytes]) -> int | None:
    """None where the code is lost. `Popen.wait` would call that 0."""
    if sys.platform == "win32":
        return child.wait()
    try:
        return os.waitstatus_to_exitcode(os.waitpid(child.pid, 0)[1])
    except ChildProcessError:
        return None
    finally:
        child.returncode = -1  # or Popen would wait for the id again


def _kill_with_children(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        if child.poll() is None:
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):  # all have ended
            os.killpg(child.pid, signal.SIGKILL)
