"""The sections of a study file, as plain data."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import attrs

from alframe.errors import ArgumentError
from alframe.options import unknown

MAX_BYTES = 2_000_000
MAX_KEY_PARTS = 32  # the parser's memory grows with their square
KEY_PART = r"""[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'"""
LONG_KEY = re.compile(rf"(?:\.[ \t]*+(?:{KEY_PART})[ \t]*+){{{MAX_KEY_PARTS}}}")

Section = dict[str, Any]
Shape = TypeVar("Shape", bound=attrs.AttrsInstance)


@attrs.frozen
class Sections:
    manifold: Section
    settings: Section
    oracle: Section | None = None
    density: Section | None = None
    version_space: Section | None = None


def read_sections(path: Path) -> Sections:
    if path.stat().st_size > MAX_BYTES:
        raise ArgumentError(f"it is above the limit of {MAX_BYTES:,} bytes. Put rows in a CSV file")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ArgumentError("it is not UTF-8 text. Save it as UTF-8") from None
    if key := LONG_KEY.search(text):
        line = text.count("\n", 0, key.start()) + 1
        raise ArgumentError(f"line {line} is above the limit of {MAX_KEY_PARTS} dotted parts")
    try:
        data = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"it is not valid TOML: {error}") from None
    return structure(data, Sections, "section")


def structure(data: Section, shape: type[Shape], what: str) -> Shape:
    import cattrs

    for key in data:
        if key not in attrs.fields_dict(shape):
            raise unknown(what, key, attrs.fields_dict(shape))
    try:
        return cattrs.structure(data, shape)
    except cattrs.BaseValidationError as error:
        faults = "; ".join(cattrs.transform_error(error)).replace(" @ $.", ": ")
        raise ArgumentError(faults.replace("field", what)) from None
