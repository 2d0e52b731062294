"""Answers that the user has already, and how they join those of a journal."""

from __future__ import annotations

import collections
import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from alframe.analysis.design.goal import Goal
from alframe.errors import ArgumentError, OutsideError
from alframe.files.events import Event
from alframe.files.labels import Labels
from alframe.files.logbook import Logbook
from alframe.interfaces import Question, Reach, Role
from alframe.loop.answers import AnswerReader
from alframe.loop.ledger import Entry, Ledger
from alframe.loop.setup import Setup
from alframe.options import require_whole
from alframe.tables import is_file_name, is_table
from alframe.tables.memory import is_column


class FileExamples(list[tuple[Any, Any]]):
    """All the pairs of a study's file, or with no `source` none. They replace any other file's."""

    def __init__(
        self, source: str, pairs: Iterable[tuple[Any, Any]], by_index: bool = False
    ) -> None:
        super().__init__(pairs)
        self.source, self.by_index = source, by_index


def read_examples(setup: Setup, reader: AnswerReader) -> list[Event]:
    """They are checked before a journal is touched."""
    given, events, outside = setup.settings.examples, [], []
    source, by_index = _source(given), hasattr(given, "items")
    if isinstance(given, FileExamples):
        by_index = given.by_index
    elif is_table(given) or _holds_columns(given):
        labels = Labels(setup.classes, setup.spec, objective=(setup.goal or Goal()).measurement)
        given, by_index = Logbook(setup.manifold, labels).read(given)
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
        index = setup.manifold.index(question.point) if by_index else None
        row = -1 if index is None else index
        events.append(Event("example", row, question, None, label, measurements, data=source))
    if outside:
        count = f"{len(outside)} example{'s are' if outside[1:] else ' is'}"
        warnings.warn(f"{count} set aside, starting with {outside[0]}", stacklevel=3)
    return events


def _holds_columns(given: Any) -> bool:
    is_named = isinstance(given, Mapping) and given and all(isinstance(k, str) for k in given)
    return bool(is_named) and all(map(is_column, given.values()))


def _source(given: Any) -> str | None:
    if isinstance(given, FileExamples):
        return given.source
    return str(given) if is_file_name(given) else None


def _pairs(setup: Setup, given: Any) -> Iterator[tuple[Any, Any]]:
    if hasattr(given, "items") and setup.manifold.reach is Reach.FINITE:
        rows, _ = setup.manifold.listed_points() or ((), ())
        if hasattr(given, "iloc"):
            given = _by_position(given, setup.manifold.row_labels, len(rows))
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


def _by_position(series: Any, labels: Any, count: int) -> Any:
    """A pandas Series goes by its table's index, which after a shuffle is not the row's number."""
    if labels is None and len(series) == count and not series.index.is_monotonic_increasing:
        raise ArgumentError(
            "the Series of examples has a label for each row, but its index is in another order, "
            "and the pool has no index. If it is in the pool's order, give "
            "examples.reset_index(drop=True); if its index holds positions, examples.sort_index()"
        )
    series = series.dropna()
    if labels is None:
        return series
    if not (labels.is_unique and series.index.isin(labels).all()):
        raise ArgumentError("the index of examples must name rows of the pool's table, each unique")
    return series.set_axis(labels.get_indexer(series.index))


def updates(setup: Setup, examples: list[Event], ledger: Ledger) -> list[Event]:
    """The events that bring a ledger up to date: stored examples that are corrected, new ones."""

    def content(item: Event | Entry) -> tuple[Any, ...]:
        assert item.question
        numbers = item.measurements
        limited = [numbers[name].tobytes() for name, *_ in setup.spec] if numbers else []
        return item.question.key, item.label, *limited

    given = set(map(content, examples))
    points = {key for key, *_ in given}
    source = _source(setup.settings.examples)
    retracted = [
        entry
        for entry in ledger.entries
        if entry.id is None
        and content(entry) not in given
        and (entry.question.key in points or (source is not None and entry.source))
    ]
    # Answers that the journal holds must not count twice when they come as examples too.
    known = collections.Counter(content(entry) for entry in ledger.entries if not entry.skipped)
    # Nor may a verdict that an earlier spec gave come back as one under today's.
    known.update((entry.question.key, entry.label) for entry in ledger.aside if not entry.skipped)
    new = []
    for example in examples:  # one that is given more often than it is stored is a repeated run
        known[content(example)] -= 1
        new += [example] * (known[content(example)] < 0)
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
