"""Components as a command line spells them."""

from __future__ import annotations

import contextlib
import json
import tomllib
from typing import Any

from alframe.errors import ArgumentError

COMPONENT = "'NAME [KEY=VALUE]...'"


def parse_component(text: str) -> dict[str, Any]:
    """`NAME KEY=VALUE ...` as the dict that the registry builds a component from."""
    name, _, options = text.strip().partition(" ")
    return {**parse_options(options), "name": name}


def parse_options(text: str) -> dict[str, Any]:
    """`KEY=VALUE ...`, where a value in brackets or quotes may hold spaces."""
    options: dict[str, Any] = {}
    words = iter(text.split(" "))
    for word in filter(None, words):
        key, equals, value = word.partition("=")
        if not (key and equals and value):
            raise ArgumentError(f"expected KEY=VALUE, not {word!r}")
        if key in options:
            raise ArgumentError(f"{key} is given twice")
        while (parsed := _parse_value(value)) is None:
            if (more := next(words, None)) is None:
                raise ArgumentError(f"the value of {key} is neither TOML nor JSON: {value[:80]}")
            value += f" {more}"
        options[key] = parsed[0]
    return options


def _parse_value(text: str) -> list[Any] | None:
    """The value in a list; None if it opens a bracket or a quote and is not complete."""
    with contextlib.suppress(ValueError, RecursionError):
        return [json.loads(text)]
    with contextlib.suppress(ValueError, RecursionError):
        return [tomllib.loads(f"value = {text}")["value"]]
    return None if text[0] in "[{\"'" else [{"True": True, "False": False}.get(text, text)]
