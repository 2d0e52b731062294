"""Answers and values as the arguments of a command spell them."""

from __future__ import annotations

import collections
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from alframe.errors import ArgumentError
from alframe.files.labels import WORDS, Labels
from alframe.files.point_columns import PointColumns
from alframe.options import unknown
from alframe.tables import FileTable
from alframe.tables.numbers import NumberReader, is_number

THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?")


class _Assignments(FileTable):
    """The options `--at NAME=VALUE`, as a table of one row."""

    def place(self, row: int, name: str) -> str:
        return f"{self.title} {name}"


def included(points: PointColumns, assignments: Iterable[str] | None) -> dict[str, list[Any]]:
    """The values of the options `--including NAME=VALUE`, of which a name may have several."""
    values = collections.defaultdict(list)
    for assignment in assignments or ():
        for name, value in points.named(given(points, [assignment], "--including")).items():
            values[name].append(value)
    return dict(values)


def given(
    points: PointColumns, assignments: Iterable[str] | None, option: str = "--at"
) -> dict[str, float]:
    """The numbers that the options `--at NAME=VALUE` stand for."""
    valid, texts = [*points.names, *points.fixed], dict[str, str]()
    for name, text in (_split_assignment(each, valid, option) for each in assignments or ()):
        if texts.setdefault(name, text) != text:
            raise ArgumentError(f"{option} gives {name} twice, and takes one value for it")
    if texts and points.are_cells:
        raise ArgumentError(f"{option} sets numbers and choices, and these rows hold more")
    for name in texts.keys() - valid:
        raise unknown("name", name, valid)
    cells, reader = [[text] for text in texts.values()], NumberReader(points.decimal, usual=".")
    table = _Assignments(
        source=cells.__getitem__,
        labels=list(texts),
        count=1,
        title=option,
        lines=[1],
        reader=reader,
    )
    names = [name for name in texts if name not in points.fixed]
    return dict(zip(names, points.numbers(table, names)[0].tolist(), strict=True))


def told(labels: Labels, arguments: Sequence[str]) -> Any:
    """The answer that the arguments of `tell` give."""
    if not labels.spec:
        try:
            return labels.label(" ".join(arguments))
        except ArgumentError as error:
            hint = ". Measurements need their limits in [settings.spec]" * ("=" in arguments[0])
            raise ArgumentError(f"{error}{hint}") from None
    if len(arguments) > 1 or "=" in arguments[0]:
        return _measurements(labels, arguments)
    if WORDS.get(arguments[0].casefold()) is not False or is_number(arguments[0]):
        wanted = " ".join(f"{name}=NUMBER" for name in labels.measured)
        raise ArgumentError(
            f"this study has a spec, so give {wanted}, or no for a run that gave no numbers; "
            f"not {arguments[0]!r}"
        )
    return False


def _measurements(labels: Labels, arguments: Sequence[str]) -> dict[str, list[float]]:
    measurements = {}
    for argument in arguments:
        name, text = _split_assignment(argument, labels.measured, "with a spec, tell")
        if name in measurements:
            raise ArgumentError(f"{name} is given twice. Write several numbers as {name}=[1,2]")
        reader = NumberReader(labels.decimal or ".")
        parts = _parts(labels, name, text)
        try:
            measurements[name] = list(map(reader.measured, parts))
        except ArgumentError as error:
            raise ArgumentError(f"{name}: {error}") from None
    return measurements


def _parts(labels: Labels, name: str, text: str) -> list[str]:
    if labels.decimal == ",":
        return re.split(r"\s*;\s*|\s+", text.strip("[] "))
    if "," in text and not labels.decimal and (is_number(text) or THOUSANDS.fullmatch(text)):
        raise ArgumentError(
            f"{name}={text} may be one number or several. Write one with a decimal point and "
            f"no commas, or several as {name}=[{text}]"
        )
    return re.split(r"\s*[,;]\s*|\s+", text.strip("[] "))


def _split_assignment(text: str, known: Collection[str], what: str) -> tuple[str, str]:
    """NAME=VALUE, where a `known` name or its value may hold an equals sign too."""
    if "=" not in text:
        raise ArgumentError(f"{what} takes NAME=VALUE, not {text!r}")
    fitting = (name for name in known if text.startswith(f"{name}="))
    name = max(fitting, key=len, default=text.partition("=")[0])
    return name, text[len(name) + 1 :]
