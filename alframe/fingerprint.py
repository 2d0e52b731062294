"""Hashes of code and of the plain values that it reads, to notice when an oracle has changed.

Only the user's own code is read. A library counts by its name. What the code itself changes as it
runs, such as a counter of calls or a cache, is left out, or the hash would differ at every run.
"""

from __future__ import annotations

import dis
import functools
import hashlib
import numbers
import sys
import sysconfig
import types
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

DEEPEST = 12
CHANGING = {"append", "extend", "insert", "pop", "add", "update", "setdefault", "clear", "remove"}
STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")


def digest(*values: Any) -> str:
    """A hash of functions, objects, arrays and plain data, which is the same in every process.

    Parameters
    ----------
    *values
        All that decides an oracle's answers. None of it can be read back from the hash.

    Returns
    -------
    str
        64 hexadecimal digits.

    Examples
    --------
    >>> from alframe.fingerprint import digest
    >>> digest(lambda x: x > 0.3) == digest(lambda x: x > 0.7)
    False
    """
    hasher = hashlib.sha256()
    for part in _parts(values, {}, DEEPEST):
        data = part if isinstance(part, bytes) else part.encode(errors="surrogatepass")
        hasher.update(b"%d:" % len(data) + data)
    return hasher.hexdigest()


def _parts(value: Any, seen: dict[int, Any], depth: int) -> Iterator[str | bytes]:
    if isinstance(value, bytes):
        yield value
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield from (f"{value.dtype}{value.shape}", value.tobytes())
    elif value is None or isinstance(value, str | numbers.Number | PurePath | range | np.generic):
        yield repr(value)
    elif isinstance(value, set | frozenset):  # whose order differs between processes
        yield from sorted(digest(each) for each in value if isinstance(each, str | numbers.Number))
    elif depth and id(value) not in seen:
        seen[id(value)] = value  # kept alive, so that its id is not given to another
        yield type(value).__name__
        for member in _members(value):
            yield from _parts(member, seen, depth - 1)


def _members(value: Any) -> Iterable[Any]:
    match value:
        case list() | tuple():
            return value
        case np.ndarray():
            return value.ravel().tolist()
        case dict() | types.MappingProxyType():
            return [part for item in value.items() for part in item]
        case functools.partial():
            return value.func, value.args, value.keywords
        case types.MethodType():
            return value.__func__.__name__, value.__self__
        case property():
            return [value.fget]
        case staticmethod() | classmethod():
            return [value.__func__]
        case types.CodeType():
            return [(step.opname, step.argval) for step in dis.get_instructions(value)]
        case types.FunctionType():
            return _of_function(value)
        case types.ModuleType() | types.BuiltinFunctionType() | np.ufunc():
            return [value.__name__]
        case type():
            return [value.__qualname__, *_class_members(value).items()]
    return _of_object(value)


def _of_function(function: types.FunctionType) -> list[Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    read = {name: cell.cell_contents for name, cell in cells if cell != types.CellType()}
    steps = _steps(function.__code__)
    code: Any = function.__qualname__
    if not _is_library(function.__module__):
        code, names = function.__code__, [s.argval for s in steps if s.opcode in dis.hasname]
        read |= {n: function.__globals__[n] for n in names if n in function.__globals__}
        for module in [m for m in read.values() if isinstance(m, types.ModuleType)]:
            if not _is_library(module.__name__):
                read |= {f"{module.__name__}.{n}": vars(module).get(n) for n in names}
    return [code, function.__defaults__, function.__kwdefaults__, _constant(read, steps)]


def _of_object(value: Any) -> list[Any]:
    kind, owners = type(value), type(value).__mro__
    members = {name: each for owner in owners[::-1] for name, each in vars(owner).items()}
    state = dict(vars(value)) if "__dict__" in members else {}
    for name, member in members.items():
        if isinstance(member, types.MemberDescriptorType) and hasattr(value, name):
            state[name] = member.__get__(value)
        elif isinstance(member, functools.cached_property):
            state.pop(name, None)
    if _is_library(kind.__module__):  # its private attributes are locks, counters and the like
        state = {
            n: each for n, each in state.items() if not n.startswith("_") or n == "__wrapped__"
        }
    steps = [
        step
        for name, member in members.items()
        if isinstance(member, types.FunctionType) and "init_" not in name
        for step in _steps(member.__code__)
    ]
    return [kind, _constant(state, steps)]


def _class_members(kind: type) -> dict[str, Any]:
    owners = (owner for owner in kind.__mro__[::-1] if not _is_library(owner.__module__))
    members = ((name, member) for owner in owners for name, member in vars(owner).items())
    written = ("__init__", "__call__")
    return {n: m for n, m in members if n in written or not n.startswith(("__", "_abc_"))}


def _steps(code: types.CodeType) -> list[dis.Instruction]:
    inner = (const for const in code.co_consts if isinstance(const, types.CodeType))
    return [*dis.get_instructions(code), *(step for each in inner for step in _steps(each))]


def _constant(values: Mapping[str, Any], steps: list[dis.Instruction]) -> dict[str, Any]:
    """Without the names that the code assigns to, and the containers on lines that change one."""
    assigned = {step.argval for step in steps if step.opname in STORES}
    named = [step for step in steps if isinstance(step.argval, str) and step.positions]
    changes = [s for s in steps if s.opname in ("STORE_SUBSCR", "STORE_ATTR") and s.positions]
    changes += [step for step in named if step.argval in CHANGING]
    # What is changed is written first in the expression that changes it.
    places = {(s.positions.lineno, s.positions.col_offset) for s in changes if s.positions}
    changed = {
        s.argval
        for s in named
        if s.positions and (s.positions.lineno, s.positions.col_offset) in places
    }
    return {
        name: value
        for name, value in values.items()
        if name not in assigned
        and (name not in changed or isinstance(value, types.ModuleType | types.FunctionType))
    }


@functools.cache
def _is_library(module: str | None) -> bool:
    package = (module or "").partition(".")[0]
    if package in sys.stdlib_module_names or package == "alframe":
        return True
    file = vars(sys.modules.get(package, types.ModuleType(""))).get("__file__") or ""
    return package != "__main__" and PurePath(file).is_relative_to(sysconfig.get_path("purelib"))
