"""Answers that the user has already, and how they join those of a journal."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from alframe.errors import ArgumentError, OutsideError
from alframe.files.events import Event
from alframe.interfaces import Question, Reach, Role
from alframe.loop.answers import AnswerReader
from alframe.loop.ledger import Entry, Ledger
from alframe.loop.setup import Setup
from alframe.options import require_whole

LABEL = "label"
WORDS = dict.fromkeys(["yes", "y", "true", "pass", "1", "1.0"], True)
WORDS |= dict.fromkeys(["no", "n", "false", "fail", "0", "0.0"], False)


class FileExamples(list[tuple[Any, Any]]):
    """All the pairs of a file. Stored examples from it that it no longer holds are withdrawn."""

    def __init__(
        self, source: str, pairs: Iterable[tuple[Any, Any]], by_index: bool = False
    ) -> None:
        super().__init__(pairs)
        self.source, self.by_index = source, by_index


def read_examples(setup: Setup, reader: AnswerReader) -> list[Event]:
    """They are checked before a journal is touched."""
    given, events, outside = setup.settings.examples, [], []
    source, by_index = None, hasattr(given, "items") and not hasattr(given, "columns")
    if isinstance(given, FileExamples):
        source, by_index = given.source, given.by_index
    for position, (place, answer) in enumerate(_pairs(setup, given)):
        try:
            question = Question(setup.point(place, f"example {position}"), Role.EXAMPLE)
        except OutsideError as error:
            outside.append(error)
            continue
        try:
            # With a spec, an old verdict without its numbers is still worth having.
            is_bare = not hasattr(answer, "items")
            label, measurements = (reader.label(answer), None) if is_bare else reader.read(answer)
        except ArgumentError as error:
            raise type(error)(f"example {position}: {error}") from None
        if measurements:
            reader.remember(measurements)
        index = setup.manifold.index(question.point) if by_index else None
        row = -1 if index is None else index
        events.append(Event("example", row, question, None, label, measurements, data=source))
    if outside:
        count = f"{len(outside)} example{'s are' if outside[1:] else ' is'}"
        warnings.warn(f"{count} set aside, starting with {outside[0]}", stacklevel=3)
    return events


def _pairs(setup: Setup, given: Any) -> Iterator[tuple[Any, Any]]:
    if hasattr(given, "columns"):
        yield from _from_frame(setup, given)
    elif hasattr(given, "items") and setup.manifold.reach is Reach.FINITE:
        rows, _ = setup.manifold.listed_points() or ((), ())
        if hasattr(given, "iloc"):
            given = _by_position(given.dropna(), setup.manifold.row_labels)
        for index, answer in given.items():
            require_whole("the index of an example", index, 0, len(rows) - 1)
            yield rows[index], answer
    elif given is not None and (
        not isinstance(given, Iterable) or isinstance(given, str | Mapping)
    ):
        raise ArgumentError(f"examples must be (point, label) pairs or a table, not {given!r:.60}")
    else:
        for position, pair in enumerate(() if given is None else given):
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ArgumentError(f"example {position} is not a (point, label) pair")
            yield pair[0], pair[1]


def _by_position(series: Any, labels: Any) -> Any:
    """A pandas Series goes by its table's index, which after a shuffle is not the row's number."""
    if labels is None:
        return series
    if not (labels.is_unique and series.index.isin(labels).all()):
        raise ArgumentError("the index of examples must name rows of the pool's table, each unique")
    return series.set_axis(labels.get_indexer(series.index))


def _from_frame(setup: Setup, table: Any) -> Iterator[tuple[Any, Any]]:
    import narwhals

    frame, names = narwhals.from_native(table, eager_only=True), setup.manifold.names or ()
    column = LABEL
    while column in names:
        column += "_"
    label = next((c for c in frame.columns if str(c).lower() == column and c not in names), None)
    measured = {
        name: [c for c in frame.columns if re.fullmatch(rf"{re.escape(name)}(\[\d+\])?", str(c))]
        for name, *_ in setup.spec
    }
    if label is None and not (measured and all(measured.values())):
        wanted = next((name for name, columns in measured.items() if not columns), column)
        raise ArgumentError(f"examples has no column {wanted!r}; it has {frame.columns!s:.300}")
    answers = {label, *(c for columns in measured.values() for c in columns)}
    gaps = frame[label].is_null().to_list() if label is not None else [True] * len(frame)
    for row, gap in zip(frame.iter_rows(named=True), gaps, strict=True):
        point = {key: value for key, value in row.items() if key not in answers or key in names}
        place = point if names or setup.manifold.why_no_planes else list(point.values())
        numbers = {name: _cells(row, columns) for name, columns in measured.items() if columns}
        complete = measured and len(numbers) == len(measured)
        if complete and (gap or any(not np.isnan(v).all() for v in numbers.values())):
            yield place, numbers
        elif not gap and (word := row[label]) == word and word != "":
            yield place, word if word in setup.classes else WORDS.get(str(word).lower(), word)


def _cells(row: Mapping[str, Any], columns: list[str]) -> Any:
    try:
        return np.hstack([np.array(row[column], dtype=float) for column in columns])
    except (TypeError, ValueError):
        found = [row[column] for column in columns]
        raise ArgumentError(
            f"examples: {columns[0]!r} must be numbers, not {found!s:.60}"
        ) from None


def news(setup: Setup, examples: list[Event], ledger: Ledger) -> list[Event]:
    """The events that bring a ledger up to date: stored examples that are corrected, new ones."""

    def content(item: Event | Entry) -> tuple[Any, ...]:
        assert item.question
        numbers = item.measurements
        limited = [numbers[name].tobytes() for name, *_ in setup.spec] if numbers else []
        return item.question.key, item.label, *limited

    given = set(map(content, examples))
    points = {key for key, *_ in given}
    source = getattr(setup.settings.examples, "source", None)
    retracted = [
        entry
        for entry in ledger.entries
        if entry.id is None
        and content(entry) not in given
        and (entry.question.key in points or (source and entry.source == source))
    ]
    # Answers that the journal holds must not count twice when they come as examples too.
    known = {content(entry) for entry in ledger.entries if not entry.skipped}
    # Nor may a verdict that an earlier spec gave come back as one under today's.
    known |= {(entry.question.key, entry.label) for entry in ledger.aside if not entry.skipped}
    new = [example for example in examples if content(example) not in known]
    _require_same_rows(new, {item[:2] for item in given}, ledger)
    return [*(Event("retract", entry.position) for entry in retracted), *new]


def _require_same_rows(new: list[Event], given: set[tuple[Any, ...]], ledger: Ledger) -> None:
    """A stored example that is gone, while its index names another row, was not corrected."""
    stored = (entry for entry in ledger.all_entries() if entry.row >= 0)
    gone = {e.row: e.question.key for e in stored if (e.question.key, e.label) not in given}
    for example in new:
        if example.question and gone.get(example.id) not in (None, example.question.key):
            raise ArgumentError(
                f"the pool's rows have moved: the index {example.id} in examples is not the row "
                "that it was. Give examples by their cells, or none: the journal keeps them"
            )
