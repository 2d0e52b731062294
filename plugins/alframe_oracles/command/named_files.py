"""Finds the files that a command names: in its arguments, in its template, and in those files."""

import functools
import glob
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from alframe_oracles.command import ngspice

OPTION = re.compile(r"(?s)(-[\w-]+=|)(.*)")
QUOTED = re.compile(r"""(["'])([^"'\n]{1,300})\1""")
WORD = re.compile(r"""[^\s"'`=,;:()<>|&]+""")
LIKE_A_FILE = re.compile(r"\.[A-Za-z]\w*$|[\w*]/[\w*]")
IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import)[ \t]+([\w.]+)")
CODE = {".py", ".sh", ".bash", ".pl", ".rb", ".r", ".jl", ".js", ".m", ".tcl", ".lua", ".ps1"}
MAX_SEARCHED = 2**20  # characters of a text in which every word is tried as a file's name
MAX_NETLIST = 2**28  # bytes


class Named(NamedTuple):
    name: str
    """The way to it from the folder in which the program runs."""
    path: Path
    is_read: bool
    """False for a file that a script only mentions, which may as well be one that it writes."""


def named_in(text: str, folders: Sequence[Path], wildcards: bool = False) -> Iterator[Named]:
    """The files that a text names. Each is sought in `folders`, in turn."""
    for name in dict.fromkeys([*ngspice.included(text), *_words(text)]):
        for folder in folders:
            if found := list(existing(name, folder, wildcards)):
                yield from (Named(each, folder / each, True) for each in found)
                break


def existing(name: str, folder: Path, wildcards: bool = False) -> Iterator[str]:
    """With `wildcards`, a star stands for a placeholder."""
    is_pattern = wildcards and "*" in name and LIKE_A_FILE.search(name)
    pattern = "*".join(map(glob.escape, name.split("*")))
    names = sorted(glob.glob(pattern, root_dir=folder)) if is_pattern else [name]  # noqa: PTH207
    return (each for each in names if is_file(folder / each))


def with_their_own(files: Iterable[Named], folder: Path) -> list[Named]:
    """The files, with the modules, scripts and netlists that they name, and so on."""
    found = {(file.name, file.is_read): file for file in files}
    waiting = list(found.values())
    while waiting:
        file = waiting.pop()
        stat = file.path.stat()
        for name, is_read in _names_within(file.path, stat.st_mtime_ns, stat.st_size):
            beside = os.path.normpath(Path(file.name).parent / name)
            for way, path in ((beside, file.path.parent / name), (name, folder / name)):
                if (way, is_read) not in found and is_file(path):
                    found[way, is_read] = Named(way, path, is_read)
                    waiting.append(found[way, is_read])
    return list(found.values())


@functools.lru_cache(maxsize=4096)
def _names_within(path: Path, modified: int, size: int) -> list[tuple[str, bool]]:
    if size > MAX_NETLIST or not (text := text_of(path)):
        return []
    names = [(name, True) for name in ngspice.included(text)]
    if path.suffix.lower() in CODE or text.startswith("#!"):
        modules = (module.strip(".").replace(".", "/") for module in IMPORT.findall(text))
        names += [(f"{m}{end}", True) for m in modules if m for end in (".py", "/__init__.py")]
        names += [(word, Path(word).suffix.lower() in CODE) for word in _words(text)]
    return [(name, is_read) for name, is_read in names if is_read or not Path(name).is_absolute()]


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
