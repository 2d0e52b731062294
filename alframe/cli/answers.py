"""A study's answers as tables and arguments spell them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.cli.numbers import NumberReader, is_number
from alframe.cli.points import position_of, split_assignment
from alframe.cli.writing import unguarded
from alframe.errors import ArgumentError
from alframe.interfaces import Limit
from alframe.interfaces.spec import passes
from alframe.loop.examples import WORDS
from alframe.options import unknown

THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})+(?:\.[0-9]*)?")


@attrs.frozen
class Answers:
    classes: tuple[Any, ...]
    spec: tuple[Limit, ...]
    two_names: tuple[str, str]
    """For no and yes, where there are no classes."""
    decimal: str | None

    @property
    def measured(self) -> list[str]:
        return list(dict.fromkeys(limit.name for limit in self.spec))

    def label(self, cell: str) -> Any:
        """A bool or a class, as the learner takes it."""
        text, labels = unguarded(cell), self.classes or (False, True)
        names = [str(name) for name in self.classes or self.two_names]
        if (position := position_of(text, names)) is not None:
            return labels[position]
        if is_number(text) and (number := float(text.replace(",", "."))) in labels:
            return labels[labels.index(number)]
        if len(labels) == 2 and text.casefold() in WORDS and not is_number(text):
            return labels[WORDS[text.casefold()]]
        raise unknown("answer", cell[:60], names if self.classes else {*names, *WORDS})

    def word(self, answer: Any) -> Any:
        """The name of an answer's label."""
        if isinstance(answer, Mapping):
            answer = passes(self.spec, {name: np.asarray(v) for name, v in answer.items()})
        is_label = isinstance(answer, bool) and not any(answer is name for name in self.classes)
        return (self.classes or self.two_names)[answer] if is_label else answer

    def told(self, arguments: Sequence[str]) -> Any:
        """The answer that the arguments of `tell` give."""
        if not self.spec:
            try:
                return self.label(" ".join(arguments))
            except ArgumentError as error:
                hint = ". Measurements need their limits in [settings.spec]" * ("=" in arguments[0])
                raise ArgumentError(f"{error}{hint}") from None
        if len(arguments) > 1 or "=" in arguments[0]:
            return self._measurements(arguments)
        if WORDS.get(arguments[0].casefold()) is not False or is_number(arguments[0]):
            wanted = " ".join(f"{name}=NUMBER" for name in self.measured)
            raise ArgumentError(
                f"this study has a spec, so give {wanted}, or no for a run that gave no numbers; "
                f"not {arguments[0]!r}"
            )
        return False

    def _measurements(self, arguments: Sequence[str]) -> dict[str, list[float]]:
        measurements = {}
        for argument in arguments:
            name, text = split_assignment(argument, self.measured, "with a spec, tell")
            if name in measurements:
                raise ArgumentError(f"{name} is given twice. Write several numbers as {name}=[1,2]")
            reader = NumberReader(self.decimal or ".")
            measurements[name] = [reader.measured(part, name) for part in self._parts(name, text)]
        return measurements

    def _parts(self, name: str, text: str) -> list[str]:
        if self.decimal == ",":
            return re.split(r"\s*;\s*|\s+", text.strip("[] "))
        if "," in text and not self.decimal and (is_number(text) or THOUSANDS.fullmatch(text)):
            raise ArgumentError(
                f"{name}={text} may be one number or several. Write one with a decimal point and "
                f"no commas, or several as {name}=[{text}]"
            )
        return re.split(r"\s*[,;]\s*|\s+", text.strip("[] "))
