"""Writes files whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are on disk. An `OSError` names the file that failed."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            with _naming(path):
                if path.exists() and not path.is_file():  # such as /dev/stdout
                    path.write_bytes(content)
                    continue
                drafts[path] = path.resolve().with_name(f".alframe-{secrets.token_hex(8)}")
                _write_draft(drafts[path], content, path)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path.resolve())
    finally:
        for draft in drafts.values():
            with contextlib.suppress(OSError):
                draft.unlink()


def _write_draft(draft: Path, content: bytes, path: Path) -> None:
    with draft.open("xb") as file:
        if path.exists():
            path.open("ab").close()  # a file that may not be written may not be replaced
            shutil.copymode(path, draft)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
