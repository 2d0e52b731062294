"""Ends the programs of an alframe that was killed, and so could not end them itself."""

import atexit
import contextlib
import functools
import os
import subprocess
import sys

# It reads process groups, with a minus once they have ended. A killed writer closes the pipe.
SCRIPT = """
import contextlib, os, signal, sys
groups = set()
for group in map(int, sys.stdin):
    groups = groups | {group} if group > 0 else groups - {-group}
for group in groups:
    with contextlib.suppress(OSError):
        os.killpg(group, signal.SIGKILL)
"""


@functools.cache
def _guard(owner: int) -> subprocess.Popen[bytes]:
    """Each process has its own, also after a fork."""
    guard = subprocess.Popen(
        [sys.executable, "-I", "-S", "-c", SCRIPT],
        bufsize=0,
        cwd=os.sep,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # to outlive a kill of alframe's whole group
    )
    guard.returncode = 0  # it ends after this process, so no one waits for it
    atexit.register(lambda: guard.stdin and guard.stdin.close())
    return guard


def tell_guard(group: int) -> None:
    """Of a process group that has begun, or with a minus of one that ended. 0 only starts it."""
    with contextlib.suppress(OSError):
        if sys.platform != "win32" and (pipe := _guard(os.getpid()).stdin):
            pipe.write(b"%d\n" % group)
