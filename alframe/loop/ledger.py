"""The facts of a run: what was asked and what was answered. All other state follows from them."""

from __future__ import annotations

from typing import Any

import attrs

from alframe.bounds.sample import NO_ANSWER, SampleRecord
from alframe.files.events import Event
from alframe.geometry import Array
from alframe.interfaces import Answer, Question, Role


@attrs.define(eq=False)
class Entry(Answer):
    """An answer, an example or a skip, with its place in the run."""

    asked: Question | None = None  # if it was skipped, or answered at another point
    position: int = 0  # of its event
    skipped: bool = False  # then it has no label
    failed: bool = False  # a skip that the next run asks again
    source: str | None = None  # the file of an example
    row: int = -1  # the index by which an example was given, in that day's pool
    bound: float | None = None  # if one was read just after
    estimate: float | None = None


class Ledger:
    def __init__(self) -> None:
        self.questions: list[Question] = []
        self.entries: list[Entry] = []
        self.aside: list[Entry] = []  # stored, but without meaning in today's study
        self.open: dict[int, Question] = {}
        self.unasked: set[int] = set()  # no longer asked, but an answer is still welcome
        self.held: dict[int, Event] = {}  # answers that wait for earlier ones
        self.retried: set[int] = set()  # crashed in an earlier run, and have no answer yet
        self.tests: list[SampleRecord] = []  # each has spent its share of the risk
        self.checks: dict[str, SampleRecord] = {}  # those of `Result.check`, by their subject
        self.reviews: dict[str, float | None] = {}  # what a test would have cost, by occasion
        self.spent: int | None = None  # the max_labels that the latest run used up on no answers
        self.changed_at = -1  # the position of the latest change of the study
        self.oracle: str | None = None  # the fingerprint of the one whose answers these are
        self.states: dict[str, str] = {}  # an oracle's fingerprints after use, and that before
        self.oracle_changed_at = -1
        self.rechecks: list[Event] = []  # old questions, as changed oracles answered them
        self.dispute: str | None = None  # how a changed oracle disagrees, until that is resolved
        self.withdrawal: dict[str, Any] | None = None  # the latest check that contradicted a bound
        self.n_superseded = 0  # answers from before a restart
        self._length = 0
        self._stale: set[int] = set()  # questions that cannot be asked in today's study
        self._outside: set[int] = set()  # those that are not even in its space
        self._draws: dict[int, tuple[SampleRecord, int]] = {}
        self._places: dict[int | None, Entry] = {}  # before which a corrected answer goes
        self._latest: Entry | None = None

    def apply(self, event: Event) -> None:
        self._length += 1
        position, data = self._length - 1, event.data
        match event.kind:
            case "ask" | "asked" if event.question and event.id == len(self.questions):
                self._ask(event, event.question)
            case "tell" | "skip" | "fail":
                self._tell(event)
            case "bound" if self._latest:
                self._latest.bound, self._latest.estimate = event.bound, event.estimate
            case "example" if event.question and event.label is not None:
                entry = Entry(event.question, event.label, True, event.measurements)
                entry.source, entry.row = data, event.id
                self._keep(entry, event.aside)
            case "hold":
                self.held[event.id] = event
            case "undo" | "reopen" | "retry":
                self._reopen(event)
            case "retract":
                self._remove(next(e for e in self.all_entries() if e.position == event.id))
            case "spent":
                self.spent = data
            case "review":
                self.reviews[data["occasion"]] = data["cost"]
            case "check":
                self.tests.append(SampleRecord(position, data))
            case "checked":
                self.tests[-1].outcome = data
            case "look":
                self._look(data)
            case "draw" if event.point is not None:
                self._draw(event, event.point)
            case "looked":
                self.checks[data["subject"]].outcome = data
            case "withdraw":
                self.withdrawal = data
                if not self.test or self.test.data["terms"] == data["terms"]:
                    self._void_test()
            case "study":
                self.changed_at = position
            case "state":
                self.states[data["after"]] = data["before"]
            case "recheck":
                self.rechecks.append(event)
            case "oracle":
                self._meet_oracle(data)
            case "restart":
                self._restart(data)
            case kind:
                raise ValueError(f"an event of kind {kind!r} is malformed")

    def _look(self, look: dict[str, Any]) -> None:
        if not look["start"]:
            self.checks[look["subject"]] = SampleRecord(self._length - 1, {"seed": look["points"]})
        record = self.checks[look["subject"]]
        if record.looks and record.looks[-1]["oracle"] != look["oracle"]:
            # A window's corners, which have negative numbers, must pass for this oracle too.
            record.answers = {k: a for k, a in record.answers.items() if k >= 0 or a.label != 1}
        record.looks.append(look)
        record.position = self._length - 1

    def _draw(self, event: Event, point: Array) -> None:
        record, label = self.checks[event.data["subject"]], event.label
        label = NO_ANSWER if label is None else label
        record.points[event.id] = point
        answer = Answer(Question(point), label, True, event.measurements)
        record.tell(event.id, answer, event.data["crashed"])

    def _meet_oracle(self, data: dict[str, Any]) -> None:
        self.dispute = data.get("dispute")
        if not self.dispute:
            if self.oracle not in (None, data["fingerprint"]):
                self.oracle_changed_at = self._length - 1
                self._void_test()
            self.oracle = data["fingerprint"]

    def _restart(self, data: dict[str, Any]) -> None:
        """Only the questions' numbers go on. Nothing that was asked before can be told."""
        questions, length, states = self.questions, self._length, self.states
        superseded = self.n_superseded + sum(not entry.skipped for entry in self.told())
        vars(self).update(vars(Ledger()), questions=questions, _length=length, states=states)
        self.oracle, self.n_superseded = data["fingerprint"], superseded

    def _ask(self, event: Event, question: Question) -> None:
        self.questions.append(question)
        self.spent = None
        if event.kind == "ask":
            self.open[event.id] = question
        else:
            self.unasked.add(event.id)
            self._stale.add(event.id)
            self._outside.update([event.id] if event.aside else ())
        if question.role is Role.CHECK and question.tag is not None:
            self.tests[-1].points[question.tag] = question.point
            self._draws[event.id] = self.tests[-1], question.tag

    def _tell(self, event: Event) -> None:
        id, asked = event.id, self.questions[event.id]
        entry = Entry(asked, event.label or False, True, event.measurements, id)
        if event.label is None:
            entry.asked, entry.skipped, entry.failed = asked, True, event.kind == "fail"
        elif event.point is not None:
            entry.asked, entry.question = asked, Question(event.point, asked.role)
        if not entry.failed:
            self.retried.discard(id)
        self.open.pop(id, None)
        self.held.pop(id, None)
        self.unasked.discard(id)
        if id in self._draws:
            test, draw = self._draws[id]
            answer = Answer(asked, NO_ANSWER if entry.asked else entry.label)
            test.tell(draw, answer, entry.failed)
        self.spent = None
        self._keep(entry, event.aside or (event.point is None and id in self._outside))

    def _keep(self, entry: Entry, aside: bool) -> None:
        entry.position, self._latest = self._length - 1, entry
        later = self._places.pop(entry.id, None)
        if aside:
            self.aside.append(entry)
        elif later and later in self.entries:
            self.entries.insert(self.entries.index(later), entry)
        else:
            self.entries.append(entry)

    def _reopen(self, event: Event) -> None:
        id = event.id
        for entry in [entry for entry in self.all_entries() if entry.id == id]:
            self.retried.update([id] if event.kind == "retry" and entry.failed else ())
            # Later questions were built on this one, so its new answer takes the same place.
            if event.kind == "reopen" and entry in self.entries[:-1]:
                self._places[id] = self.entries[self.entries.index(entry) + 1]
            self._remove(entry)
        if id in self._draws:
            test, draw = self._draws[id]
            test.answers.pop(draw, None)
        if event.kind == "undo":
            self.unasked.update(self.open)
            self.open = {}
        if id in self._stale:
            self.unasked.add(id)
        else:
            self.open = dict(sorted({**self.open, id: self.questions[id]}.items()))

    def _remove(self, entry: Entry) -> None:
        (self.aside if entry in self.aside else self.entries).remove(entry)
        if self.test and entry.position < self.test.position and not entry.skipped:
            self._void_test()  # its rule was trained on this answer

    def _void_test(self) -> None:
        self.reviews.clear()
        if self.test:
            self.test.outcome = {}

    @property
    def test(self) -> SampleRecord | None:
        """The sample test that is not over."""
        return self.tests[-1] if self.tests and self.tests[-1].outcome is None else None

    def oracle_of(self, fingerprint: str) -> str:
        """The fingerprint that an oracle had before it changed its own data by answering."""
        return self.states.get(fingerprint, fingerprint)

    def all_entries(self) -> list[Entry]:
        return [*self.entries, *self.aside]

    def told(self) -> list[Entry]:
        """The oracle's answers and skips, without the examples."""
        return [entry for entry in self.entries if entry.id is not None]
