"""Files that a process holds for as long as it lives, and that another can clear up after it."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

if sys.platform != "win32":
    import fcntl


@contextlib.contextmanager
def held(path: Path, wait: bool = True) -> Iterator[None]:
    """Make the file and lock it against all other threads and processes, and then remove it.

    Unless it may `wait`, it raises `BlockingIOError` if another holds the file.
    """
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":  # which lets no one remove an open file
            stack.callback(path.unlink, missing_ok=True)
            path.touch()
        while sys.platform != "win32":
            file = stack.enter_context(path.open("ab"))
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            except OSError:  # a file system may have no locks, and must still take a report
                if not wait:
                    raise
            with contextlib.suppress(FileNotFoundError):  # its last holder has just removed it
                if os.path.samestat(os.fstat(file.fileno()), path.stat()):
                    stack.callback(path.unlink, missing_ok=True)
                    break
        yield


def abandoned(folder: Path, pattern: str) -> Iterator[Path]:
    """The user's files that no process holds. Each is removed when the next is asked for."""
    if sys.platform != "win32":
        for path in folder.glob(pattern):
            with contextlib.suppress(OSError):
                if path.is_file() and not path.is_symlink() and path.stat().st_uid == os.getuid():
                    with held(path, wait=False):
                        yield path
