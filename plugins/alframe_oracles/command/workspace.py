"""A private copy of the user's folder, for one run of the program.

It mirrors the file system: each file lies at its real path below a temporary root, and each link
leads to the copy of its target. So every relative way leads where it would by hand, and no write
reaches an original.
"""

import collections
import contextlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

from alframe.locks import abandoned, held
from alframe_oracles.command.named_files import (
    MAX_SEARCHED,
    OPTION,
    is_file,
    is_folder,
    is_journal,
    text_of,
    way,
)
from alframe_oracles.command.process import STARTING

# Of the files that the command does not name.
MAX_FILES, MAX_BYTES = 1000, 2**25
PREFIX = "alframe-run-"
NO_INPUTS = (".git", ".hg", ".svn", "__pycache__")


@contextlib.contextmanager
def temporary_root() -> Iterator[Path]:
    """A folder, with a lock beside it by which a later run knows whether its owner lives."""
    name = f"{PREFIX}{secrets.token_hex(8)}"
    with (
        held(Path(tempfile.gettempdir(), f"{name}.lock")),
        tempfile.TemporaryDirectory(prefix=f"{name}-", ignore_cleanup_errors=True) as root,
    ):
        yield Path(root)


def remove_abandoned() -> None:
    """The copies of runs that were killed."""
    for lock in abandoned(Path(tempfile.gettempdir()), f"{PREFIX}{16 * '[0-9a-f]'}.lock"):
        for root in lock.parent.glob(f"{lock.stem}-*"):
            shutil.rmtree(root, ignore_errors=True)


class Workspace:
    """`folder` stands for `original`. The `excluded` files are not copied."""

    def __init__(self, original: Path, root: Path, excluded: Collection[Path]) -> None:
        self._original, self._root = original.resolve(), root.resolve()
        self._excluded = {path.resolve() for path in excluded}
        self.folder = self._mirrored(self._original)
        self.folder.mkdir(parents=True)
        self.left_out: list[str] = []
        self._copied: dict[Path, int] = {}

    def _mirrored(self, real: Path) -> Path:
        return self._root.joinpath("files", *real.parts[1:])

    def bring(self, way: Path) -> None:
        """Copy what a way from the folder leads to, with each folder and link along it."""
        if way.is_absolute():
            return  # it leads to the original, as the user asked
        real = self._original
        for part in way.parts:
            step, real = real / part, (real / part).resolve()
            if real in self._excluded or not real.exists():
                return
            target = self._mirrored(real)
            (target if real.is_dir() else target.parent).mkdir(parents=True, exist_ok=True)
            if step.is_symlink() and not (link := self._mirrored(step)).is_symlink():
                link.symlink_to(target)
        if real.is_file() and (target := self._mirrored(real)) not in self._copied:
            with (
                STARTING if os.access(real, os.X_OK) else contextlib.nullcontext(),
                contextlib.suppress(FileNotFoundError, PermissionError),
            ):
                shutil.copy2(real, target)
                self._copied[target] = target.stat().st_mtime_ns

    def bring_neighbours(self) -> None:
        """The nearest and smallest files first, as far as the limits allow."""
        waiting, seen = collections.deque([Path()]), {self._root, self._original}
        count = size = 0
        while waiting:
            inner = waiting.popleft()
            if count >= MAX_FILES:
                self.left_out.append(f"{inner}/")
                continue
            files, folders = self._listing(inner)
            for length, name in sorted(files):
                if (count := count + 1) > MAX_FILES or size + length > MAX_BYTES:
                    self.left_out.append(str(name))
                else:
                    size += length
                    self.bring(name)
            for name in sorted(folders)[:MAX_FILES]:
                self.bring(name)
                if (real := (self._original / name).resolve()) not in seen:
                    seen.add(real)
                    count += 1
                    waiting.append(name)
        self.left_out = [name for name in self.left_out if not is_file(self.folder / name)]

    def _listing(self, inner: Path) -> tuple[list[tuple[int, Path]], list[Path]]:
        files, folders = [], []
        with contextlib.suppress(OSError), os.scandir(self._original / inner) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):  # it has gone, or is not ours to read
                    if entry.is_file() and not is_journal(entry.path):
                        files.append((entry.stat().st_size, inner / entry.name))
                    elif entry.is_dir() and self._may_hold_inputs(Path(entry.path)):
                        folders.append(inner / entry.name)
        return files, folders

    def _may_hold_inputs(self, folder: Path) -> bool:
        is_ours = folder.name.startswith(PREFIX) or folder.resolve() in self._excluded
        return not (is_ours or folder.name in NO_INPUTS or is_file(folder / "pyvenv.cfg"))

    def write(self, original: Path, content: bytes) -> None:
        """In place of a file's copy."""
        self.bring(way(self._original, original.parent))
        filled = self._mirrored(original.parent.resolve()) / original.name
        filled.parent.mkdir(parents=True, exist_ok=True)
        with STARTING:
            filled.write_bytes(content)
        filled.chmod(original.stat().st_mode | 0o200)

    def rewrite(self, way: Path, change: Callable[[str], str]) -> None:
        """Change the copy of a small text."""
        if is_file(copy := self.folder / way) and copy.stat().st_size < MAX_SEARCHED:
            text = copy.read_bytes().decode("utf-8", "surrogateescape")
            if (changed := change(text)) != text:
                copy.chmod(copy.stat().st_mode | 0o200)
                copy.write_bytes(changed.encode("utf-8", "surrogateescape"))

    def link_to(self, folder: Path) -> str:
        """A way to the folder without spaces or capitals, which ngspice would split or lower."""
        try:
            (self._root / "here").symlink_to(folder, target_is_directory=True)
        except OSError:  # Windows allows links only to some users
            return str(folder)
        return os.path.relpath(self._root / "here", self.folder)

    def translated(
        self, given: Sequence[str], filled: Sequence[str], home: Path, templates: Sequence[Path]
    ) -> list[str]:
        """The arguments, whose paths start from `home`, with paths that lead to the copies."""
        arguments = []
        for position, (pattern, argument) in enumerate(zip(given, filled, strict=True)):
            option, name = OPTION.findall(argument)[0]
            has_slash, path = "/" in name.replace(os.sep, "/"), home / name
            # A bare word is a file only if the user wrote it, and as the program it is on PATH.
            if not (has_slash or (position and pattern == argument)):
                pass
            elif same := [each for each in templates if is_file(path) and path.samefile(each)]:
                name = str(way(self._original, same[0].parent) / same[0].name)
                name = name if position else os.path.join(os.curdir, name)  # noqa: PTH118
            elif not is_file(path) and is_file(self._original / name):
                pass
            elif not position and is_file(path) and not _is_own_script(path, home):
                name = str(path)  # an installed program finds its libraries by its own place
            elif not Path(name).is_absolute() and (
                is_file(path) or (has_slash and is_folder(path.parent))
            ):
                name = self._brought(home, name)
            arguments.append(option + name)
        return arguments

    def _brought(self, home: Path, name: str) -> str:
        found = way(self._original, home) / name
        self.bring(found)
        if is_folder(path := home / name) and not self._original.is_relative_to(path.resolve()):
            for file in files_within(path):
                self.bring(found / file.relative_to(path))
        return name if found == Path(name) else os.path.join(os.curdir, found)  # noqa: PTH118

    def keep(self, target: Path) -> None:
        """Save the files that are not as the user has them."""
        for file in filter(is_file, self.folder.rglob("*")):
            if not file.is_symlink() and self._copied.get(file) != file.stat().st_mtime_ns:
                kept = target / file.relative_to(self.folder)
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, kept)


def files_within(folder: Path) -> list[Path]:
    """Also behind links. A second way to one folder is listed in place of its files."""
    found, seen = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        is_new = os.path.realpath(parent) not in seen
        seen.add(os.path.realpath(parent))
        found += [Path(parent, name) for name in files if is_new and is_file(Path(parent, name))]
        found += [] if is_new else [Path(parent)]
        folders[:] = sorted(set(folders) - set(NO_INPUTS)) if is_new else []
    return found


def _is_own_script(path: Path, home: Path) -> bool:
    return path.resolve().parent == home.resolve() and text_of(path).startswith("#!")
