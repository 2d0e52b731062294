"""Finds the files that a command names: in its arguments, in its template, and in those files."""

import functools
import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from alframe_oracles.command import ngspice

OPTION = re.compile(r"(?s)(-[\w-]+=|)(.*)")
QUOTED = re.compile(r"""(["'])([^"'\n]{1,300})\1""")
WORD = re.compile(r"""[^\s"'`=,;:()<>|&]+""")
LIKE_A_FILE = re.compile(r"\.[A-Za-z]\w*$|[\w*]/[\w*]")
IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+([\w.]+)")
CODE = {".py", ".sh", ".bash", ".pl", ".rb", ".r", ".jl", ".js", ".m", ".tcl", ".lua", ".ps1"}
MAX_SEARCHED = 2**20  # characters of a text in which every word is tried as a file's name
MAX_NETLIST = 2**28  # bytes


def named_in(text: str, folders: Sequence[Path], wildcards: bool = False) -> Iterator[Path]:
    """The ways to the files that a text names, from the first of the `folders`.

    A way keeps its links and its `..` as written, since only the file system knows where they lead.
    """
    for name in dict.fromkeys([*ngspice.included(text), *_words(text)]):
        for folder in folders:
            if found := list(existing(name, folder, wildcards)):
                yield from (way(folders[0], folder) / each for each in found)
                break


def way(start: Path, end: Path) -> Path:
    """From one folder to another."""
    return Path(os.path.relpath(end.resolve(), start.resolve()))


def existing(name: str, folder: Path, wildcards: bool = False) -> Iterator[str]:
    """With `wildcards`, a star stands for a placeholder."""
    is_pattern = wildcards and "*" in name and LIKE_A_FILE.search(name)
    pattern = "*".join(map(glob.escape, name.split("*")))
    names = sorted(glob.glob(pattern, root_dir=folder)) if is_pattern else [name]  # noqa: PTH207
    return (each for each in names if is_file(folder / each))


def with_their_own(ways: Iterable[Path], folder: Path) -> list[Path]:
    """The files, with the modules, scripts, netlists and data that they name, and so on."""
    found, searched, waiting = list[Path](), set[tuple[Path, str, bool]](), list(ways)
    while waiting:
        path = folder / (each := waiting.pop())
        if not is_file(path) or is_journal(str(path)):
            continue
        found.append(each)
        if (key := (path.parent.resolve(), path.name, each.is_absolute())) not in searched:
            searched.add(key)
            real, stat = path.resolve().parent, path.stat()
            places = {each.parent, Path(), real if each.is_absolute() else way(folder, real)}
            names = _names_within(path, stat.st_mtime_ns, stat.st_size)
            waiting += {place / name for name in names for place in places}
    return list(dict.fromkeys(found))


@functools.lru_cache(maxsize=4096)
def _names_within(path: Path, modified: int, size: int) -> list[str]:
    if size > MAX_NETLIST or not (text := text_of(path)):
        return []
    names = ngspice.included(text)
    if path.suffix.lower() in CODE or text.startswith("#!"):
        modules = (module.strip(".").replace(".", "/") for module in IMPORT.findall(text))
        names += [f"{m}{end}" for m in modules if m for end in (".py", "/__init__.py")]
        names += [w for w in _words(text) if Path(w).suffix in CODE or not Path(w).is_absolute()]
    return names


def text_of(path: Path) -> str:
    """Empty for a file that is not text, or that cannot be read."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
            return "" if b"\0" in start else (start + file.read()).decode("utf-8", "replace")
    except OSError:
        return ""


def _words(text: str) -> list[str]:
    text = text[:MAX_SEARCHED]
    words = dict.fromkeys([*(quoted for _, quoted in QUOTED.findall(text)), *WORD.findall(text)])
    return [word for word in words if len(word) < 1024 and LIKE_A_FILE.search(word)]


def is_file(path: str | Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113  Path raises on text that is too long for a name


def is_folder(path: str | Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112


def is_journal(path: str) -> bool:
    """Merely closing a database's file would release the locks that this process holds on it."""
    return path.endswith((".journal", "-journal")) or is_file(f"{path}.lock")
