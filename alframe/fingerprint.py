"""A hash of an oracle's code and of all the data that it reads, to notice when it has changed.

A library's code counts by its name. Any object counts by what a pickle of it would hold.
"""

from __future__ import annotations

import dis
import functools
import hashlib
import importlib.util
import logging
import numbers
import os
import random
import re
import secrets
import sys
import sysconfig
import threading
import types
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import Any

import numpy as np

# These hold no data that decides an answer, so they count by their kind alone.
WITHOUT_DATA = (
    np.random.Generator,
    np.random.RandomState,
    random.Random,
    logging.Logger,
    type(threading.Lock()),
    type(threading.RLock()),
)
WRITTEN_OUT = (str, numbers.Number, np.generic, PurePath, range, types.UnionType)
ENDING = re.compile(r"\.[A-Za-z]\w*\Z")
MOST_READ = 2**26  # bytes of a file. A larger one counts by its time
LOOKS_UP = {"globals", "vars", "getattr", "eval", "query"}  # by names that stand in texts
CACHED = type(functools.cache(len))


def digest(*values: Any, files: bool = False) -> str:
    """A hash of functions, objects, arrays and plain data, which is the same in every process.

    Parameters
    ----------
    *values
        All that decides an oracle's answers. None of it can be read back from the hash.
    files : bool
        Whether a text or a path that names a file counts with that file's content.

    Returns
    -------
    str
        64 hexadecimal digits. For what cannot be pickled, such as an open file, they are random,
        so that it counts as changed.

    Examples
    --------
    >>> from alframe.fingerprint import digest
    >>> digest(lambda x: x > 0.3) == digest(lambda x: x > 0.7)
    False
    """
    hasher = hashlib.sha256()
    try:
        for part in _parts(values, {}):
            if isinstance(part, Path) and not (part := _content(part) if files else b""):
                continue
            data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
            hasher.update(b"%d:" % len(data) + data)
    except Exception:  # an object's own pickling may raise anything
        return secrets.token_hex(32)
    return hasher.hexdigest()


def _content(path: Path) -> bytes:
    if not os.path.isfile(path):  # noqa: PTH113  Path raises on text that is too long for a name
        return b""
    stat = path.stat()
    return path.read_bytes() if stat.st_size <= MOST_READ else b"%d" % stat.st_mtime_ns


def _parts(value: Any, seen: dict[int, tuple[int, Any]]) -> Iterator[str | bytes | Path]:
    if isinstance(value, bytes):
        yield value
    elif type(value) is np.ndarray and not (value.dtype.hasobject or value.dtype.names):
        yield from (f"{value.dtype}{value.shape}", value.tobytes())
    elif value is None or isinstance(value, WRITTEN_OUT):
        yield repr(value)
        if isinstance(value, PurePath) or (isinstance(value, str) and ENDING.search(value[-9:])):
            yield Path(value)
    elif isinstance(value, set | frozenset):  # whose order differs between processes
        yield from sorted(map(digest, value))
    elif id(value) in seen:
        yield f"again {seen[id(value)][0]}"
    else:
        seen[id(value)] = len(seen), value  # kept alive, so that its id is not given to another
        yield type(value).__name__
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: Any) -> Iterable[Any]:
    match value:
        case list() | tuple():
            return [*value, *_attributes(value).items()]
        case dict() | types.MappingProxyType():
            return [part for item in (*value.items(), *_attributes(value).items()) for part in item]
        case np.ndarray() if value.dtype.names:  # by fields, since their padding is not set
            return [value[name] for name in value.dtype.names]
        case functools.partial():
            return value.func, value.args, value.keywords
        case types.MethodType():
            return value.__func__, value.__self__
        case property():
            return [value.fget]
        case functools.cached_property():
            return [value.func]
        case staticmethod() | classmethod() | CACHED():
            return [value.__wrapped__]
        case types.CodeType():
            return [(step.opname, step.argval) for step in dis.get_instructions(value)]
        case types.FunctionType():
            return _of_function(value)
        case types.ModuleType() | np.ufunc() | types.MemberDescriptorType():
            return [value.__name__]
        case type():
            return [value.__qualname__, *_class_members(value).items()]
        case _ if isinstance(value, WITHOUT_DATA):
            return []
    if isinstance(reduced := value.__reduce_ex__(4), str):
        return [reduced]
    parts = [list(part) if isinstance(part, Iterator) else part for part in reduced]
    if parts[2:] and isinstance(parts[2], dict):
        parts[2] = _without_caches(value, parts[2])
    # A user's class may leave out of its pickle what it would load again.
    return parts if _is_library(type(value).__module__) else [*parts, _attributes(value)]


def _attributes(value: Any) -> dict[str, Any]:
    return _without_caches(value, getattr(value, "__dict__", {}))


def _without_caches(value: Any, state: dict[str, Any]) -> dict[str, Any]:
    def is_cached(name: str) -> bool:
        return isinstance(getattr(type(value), str(name), None), functools.cached_property)

    return {name: each for name, each in state.items() if not is_cached(name)}


def _of_function(function: types.FunctionType) -> list[Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    read = {name: cell.cell_contents for name, cell in cells if cell != types.CellType()}
    code: Any = function.__qualname__
    if not _is_library(function.__module__):
        code = function.__code__
        names = [name for each in _within(code) for name in each.co_names]
        steps = [step for each in _within(code) for step in dis.get_instructions(each)]
        if LOOKS_UP.intersection(names):
            texts = (step.argval for step in steps if isinstance(step.argval, str))
            names += re.findall(r"\w+", " ".join(texts))
        read |= {n: function.__globals__[n] for n in names if n in function.__globals__}
        imported = (step.argval for step in steps if step.opname == "IMPORT_NAME")
        read |= {n: importlib.import_module(n) for n in imported if not _is_library(n)}
        read |= {f".{name}": value for name, value in vars(function).items()}
        for module in [m for m in read.values() if isinstance(m, types.ModuleType)]:
            if not _is_library(module.__name__):
                read |= {f"{module.__name__}.{n}": vars(module).get(n) for n in names}
    return [code, function.__defaults__, function.__kwdefaults__, read]


def _within(code: types.CodeType) -> Iterator[types.CodeType]:
    """The code, and that of the functions which it defines."""
    yield code
    for inner in (const for const in code.co_consts if isinstance(const, types.CodeType)):
        yield from _within(inner)


def _class_members(kind: type) -> dict[str, Any]:
    owners = (owner for owner in kind.__mro__[::-1] if not _is_library(owner.__module__))
    members = ((name, member) for owner in owners for name, member in vars(owner).items())
    written = ("__init__", "__call__")
    return {n: m for n, m in members if n in written or not n.startswith(("__", "_abc_"))}


@functools.cache
def _is_library(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names or package == "alframe":
        return True
    if package in sys.modules:
        file = vars(sys.modules[package]).get("__file__") or ""
    else:  # one that a function imports when it is called
        file = getattr(package and importlib.util.find_spec(package), "origin", None) or ""
    return package != "__main__" and PurePath(file).is_relative_to(sysconfig.get_path("purelib"))
