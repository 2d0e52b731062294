"""Checks for the options of `command`."""

import os
import re
from collections.abc import Mapping
from typing import Any

from alframe import ArgumentError


def _is_paths(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(v, str | os.PathLike) for v in value)


def as_arguments(value: Any) -> tuple[str, ...]:
    if not (_is_paths(value) and value):
        raise ArgumentError(
            'arguments must be a list of strings, such as ["./simulate", "--volts", "{volts}"], '
            f"not {value!r}. No shell splits a line into words"
        )
    return tuple(map(os.fspath, value))


def as_inputs(value: Any) -> tuple[str, ...]:
    if not _is_paths(value):
        raise ArgumentError(f'inputs must be a list of paths, such as ["mesh.h5"], not {value!r}')
    return tuple(map(os.fspath, value))


def as_templates(value: Any) -> tuple[str, ...]:
    paths: Any = () if value is None else [value] if isinstance(value, str | os.PathLike) else value
    if not (_is_paths(paths) and all(paths)):
        raise ArgumentError(f"template must be a path or a list of paths, not {value!r}")
    return tuple(dict.fromkeys(map(os.fspath, paths)))


def is_rows(_: Any, field: Any, value: Any) -> None:
    if value not in ("all", "last"):
        raise ArgumentError(f'rows must be "all" or "last", not {value!r}')


def as_exit_codes(value: Any) -> bool | tuple[int, ...]:
    if isinstance(value, bool):
        return value
    is_list = isinstance(value, list | tuple | range) and any(value)
    if not (is_list and all(type(code) is int and 0 <= code < 2**32 for code in value)):
        raise ArgumentError(
            f"exit_codes must be true, false or the codes that mean no, such as [1, 2], "
            f"not {value!r}"
        )
    return tuple(sorted(set(value) - {0}))


def as_patterns(value: Any) -> tuple[tuple[str, str], ...]:
    example = "{ p95 = 'p95 latency: (\\S+) ms' }"
    patterns: dict[Any, Any] = dict(value) if isinstance(value, Mapping | tuple) else {None: None}
    for name, pattern in patterns.items():
        if not (isinstance(name, str) and isinstance(pattern, str)):
            raise ArgumentError(f"patterns must map names to text, as in {example}, not {value!r}")
        try:
            groups = re.compile(pattern).groups
        except re.error as error:
            raise ArgumentError(
                f"the pattern for {name!r} is no regular expression: {error}"
            ) from None
        if groups != 1:
            raise ArgumentError(
                f"the pattern for {name!r} needs one pair of parentheses, around the number, as in "
                f"{example}. Write \\( and \\) for those that the program prints"
            )
    return tuple(patterns.items())


def is_flag(_: Any, field: Any, value: Any) -> None:
    if not isinstance(value, bool):
        raise ArgumentError(f"{field.name} must be true or false, not {value!r}")


def is_path(_: Any, field: Any, value: Any) -> None:
    if not (value is None or (isinstance(value, str | os.PathLike) and value)):
        raise ArgumentError(f"{field.name} must be a path, not {value!r}")
