"""A study's labels as tables and arguments spell them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from alframe.interfaces import Limit
from alframe.interfaces.spec import passes
from alframe.options import position_of, unknown
from alframe.tables.cells import unguarded
from alframe.tables.numbers import NumberReader, is_number

WORDS = dict.fromkeys(["yes", "y", "true", "pass", "1", "1.0"], True)
WORDS |= dict.fromkeys(["no", "n", "false", "fail", "0", "0.0"], False)


@attrs.frozen
class Labels:
    classes: tuple[Any, ...]
    spec: tuple[Limit, ...]
    two_names: tuple[str, str] = ("no", "yes")
    """For no and yes, where there are no classes."""
    decimal: str | None = None
    objective: str | None = None
    """A measurement that has no limit, and that a table may hold too."""

    @property
    def measured(self) -> list[str]:
        return list(dict.fromkeys(limit.name for limit in self.spec))

    def label(self, cell: str) -> Any:
        """A bool or a class, as the learner takes it."""
        text, labels = unguarded(cell), self.classes or (False, True)
        names = [str(name) for name in self.classes or self.two_names]
        if (position := position_of(text, names)) is not None:
            return labels[position]
        if is_number(text) and (number := NumberReader().read(text)) in labels:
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
