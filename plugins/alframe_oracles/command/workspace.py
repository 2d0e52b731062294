"""A private copy of the user's folder, for one run of the program.

Files are copied and never linked, since a program would write through a link into the original.
"""

import collections
import contextlib
import os
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

from alframe_oracles.command.named_files import OPTION, Named, is_file, is_folder, text_of
from alframe_oracles.command.process import STARTING

# Of the files that the command does not name.
MAX_FILES, MAX_BYTES = 1000, 2**25
NO_INPUTS = (".git", ".hg", ".svn", "__pycache__")


class Workspace:
    """`folder` stands for `original`, and lies as deep in `root`, so that `..` stays inside."""

    def __init__(self, original: Path, root: Path, excluded: Collection[Path]) -> None:
        self._original, self._root = original, root
        self._excluded = {path.resolve() for path in excluded}
        self.folder = root.joinpath(*"_" * len(original.parts))
        self.folder.mkdir(parents=True)
        self.left_out: list[str] = []
        self._copied: dict[Path, int] = {}

    def copy_neighbours(self) -> None:
        """The nearest and smallest files first, as far as the limits allow."""
        waiting, seen = collections.deque([Path()]), {self._root.resolve()}
        count = size = 0
        while waiting:
            inner = waiting.popleft()
            if count >= MAX_FILES:
                self.left_out.append(f"{inner}/")
                continue
            files, folders = self._listing(inner)
            for length, name in sorted(files):
                if (count := count + 1) > MAX_FILES or size + length > MAX_BYTES:
                    self.left_out.append(name)
                else:
                    size += length
                    self.copy(Named(name, self._original / name, False))
            for name in sorted(folders)[:MAX_FILES]:
                if (real := (self._original / name).resolve()) not in seen:
                    seen.add(real)
                    count += 1
                    (self.folder / name).mkdir(parents=True, exist_ok=True)
                    waiting.append(Path(name))
        self.left_out = [name for name in self.left_out if not is_file(self.folder / name)]

    def _listing(self, inner: Path) -> tuple[list[tuple[int, str]], list[str]]:
        files, folders = [], []
        with contextlib.suppress(OSError), os.scandir(self._original / inner) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):  # it has gone, or is not ours to read
                    if entry.is_file() and not _is_journal(entry.path):
                        files.append((entry.stat().st_size, str(inner / entry.name)))
                    elif entry.is_dir() and self._may_hold_inputs(Path(entry.path)):
                        folders.append(str(inner / entry.name))
        return files, folders

    def _may_hold_inputs(self, folder: Path) -> bool:
        is_ours = folder.name.startswith("alframe-run-") or folder.resolve() in self._excluded
        return not (is_ours or folder.name in NO_INPUTS or is_file(folder / "pyvenv.cfg"))

    def copy(self, file: Named) -> None:
        target = Path(os.path.normpath(self.folder / file.name))
        if not target.is_relative_to(self._root) or target in self._copied:
            return  # an absolute name leads to the original, as the user asked
        target.parent.mkdir(parents=True, exist_ok=True)
        if file.path.resolve() in self._excluded:
            return
        is_program = os.access(file.path, os.X_OK)
        with (
            STARTING if is_program else contextlib.nullcontext(),
            contextlib.suppress(FileNotFoundError, PermissionError),
        ):
            shutil.copy2(file.path, target)
            self._copied[target] = target.stat().st_mtime_ns

    def write(self, template: Path, content: bytes) -> None:
        with STARTING:
            (filled := self.folder / template.name).write_bytes(content)
        filled.chmod(template.stat().st_mode | 0o200)

    def link_to(self, folder: Path) -> str:
        """A way to the folder without spaces or capitals, which ngspice would split or lower."""
        try:
            (self._root / "here").symlink_to(folder, target_is_directory=True)
        except OSError:  # Windows allows links only to some users
            return str(folder)
        return os.path.relpath(self._root / "here", self.folder)

    def translated(
        self, given: Sequence[str], filled: Sequence[str], home: Path, template: Path | None
    ) -> list[str]:
        """The arguments, whose paths start from `home`, with paths that lead to the copies."""
        arguments = []
        for position, (pattern, argument) in enumerate(zip(given, filled, strict=True)):
            option, name = OPTION.findall(argument)[0]
            has_slash, path = "/" in name.replace(os.sep, "/"), home / name
            # A bare word is a file only if the user wrote it, and as the program it is on PATH.
            if not (has_slash or (position and pattern == argument)):
                pass
            elif template and is_file(path) and path.samefile(template):
                name = os.path.join(os.curdir, template.name) if not position else template.name  # noqa: PTH118
            elif template and name == template.name:
                pass
            elif not position and is_file(path) and not _is_own_script(path, home):
                name = str(path)  # an installed program finds its libraries by its own place
            elif not Path(name).is_absolute() and (
                is_file(path) or (has_slash and is_folder(path.parent))
            ):
                name = self._brought(path, name)
            arguments.append(option + name)
        return arguments

    def _brought(self, path: Path, name: str) -> str:
        way = os.path.relpath(path, self._original)
        (self.folder / way).parent.mkdir(parents=True, exist_ok=True)
        if is_folder(path) and not self._original.is_relative_to(path.resolve()):
            (self.folder / way).mkdir(exist_ok=True)
            for file in files_within(path):
                self.copy(Named(os.path.relpath(file, self._original), file, True))
        elif is_file(path):
            self.copy(Named(way, path, True))
        return name if way == os.path.normpath(name) else os.path.join(os.curdir, way)  # noqa: PTH118

    def keep(self, target: Path) -> None:
        """Save the files that are not as the user has them."""
        for file in files_within(self.folder):
            if self._copied.get(file) != file.lstat().st_mtime_ns:
                kept = target / file.relative_to(self.folder)
                kept.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(file, kept)


def files_within(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*") if is_file(path))
    return sorted(p for p in found if not set(p.relative_to(folder).parts) & set(NO_INPUTS))


def _is_own_script(path: Path, home: Path) -> bool:
    return path.resolve().parent == home.resolve() and text_of(path).startswith("#!")


def _is_journal(path: str) -> bool:
    """Merely closing a database's file would release the locks that this process holds on it."""
    return path.endswith((".journal", "-journal")) or is_file(f"{path}.lock")
