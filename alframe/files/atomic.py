"""Writes files whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from alframe.locks import abandoned, held


def write_atomically(contents: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are on disk. An `OSError` names the file that failed."""
    drafts: dict[Path, Path] = {}
    with contextlib.ExitStack() as stack:
        for folder in {path.resolve().parent for path in contents}:
            list(abandoned(folder, ".alframe-" + 16 * "[0-9a-f]"))
        for path, content in contents.items():
            with _naming(path):
                if path.exists() and not path.is_file():  # such as /dev/stdout
                    path.write_bytes(content)
                    continue
                drafts[path] = path.resolve().with_name(f".alframe-{secrets.token_hex(8)}")
                stack.enter_context(held(drafts[path]))
                _write_draft(drafts[path], content, path)
        for path, draft in drafts.items():
            with _naming(path):
                draft.replace(path.resolve())


def _write_draft(draft: Path, content: bytes, path: Path) -> None:
    with draft.open("wb") as file:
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
