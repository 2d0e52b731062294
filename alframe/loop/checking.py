"""`Result.check`. All checks of one thing add to one sample in the ledger, and each is a look."""

from __future__ import annotations

import collections
import contextlib
import functools
import secrets
from collections.abc import Callable
from typing import Any

import attrs

from alframe.analysis.window import Window
from alframe.analysis.within import OneSetting, Within
from alframe.bounds.bound import REPEATABLE, WINDOW, Verification
from alframe.bounds.claims import Claim, Passes, SmallError, sample_seed, settings_subject
from alframe.bounds.sample import NO_ANSWER, Sample, SampleRecord
from alframe.errors import AnswerError, ArgumentError, Failure, OracleError, Quit, Skip, Undo
from alframe.files.events import Event
from alframe.geometry import Array
from alframe.interfaces import Answer, Oracle, Query, Question, Reach, Role
from alframe.loop.answers import AnswerReader
from alframe.loop.archive import Archive
from alframe.loop.asking import MAX_FAILURES_IN_A_ROW, Workers, ask_oracle, cleaning_up
from alframe.loop.past_checks import classifier_subject, heed_checks
from alframe.options import require_two_classes
from alframe.report.outcome import Outcome
from alframe.statistics import looks
from alframe.wording import error_scope


class Check:
    """One call of `Result.check`."""

    def __init__(self, outcome: Outcome, archive: Archive, within: Any) -> None:
        self._outcome, self._archive, findings = outcome, archive, outcome.findings
        self._reader = AnswerReader(findings.classes, findings.spec)
        parts = findings.rule, findings.manifold, findings.density, 0.0
        self._claim: Claim = SmallError(*parts)
        self._within: Within | None = None
        if within is None:
            if outcome.goal and outcome.goal.objective and not outcome.stated_best:
                raise ArgumentError("there is no best design to check. Give within a setting")
            self._subject = classifier_subject(outcome, archive)
        else:
            require_two_classes(findings.classes)
            is_ready = isinstance(within, Within)
            self._within = within if is_ready else OneSetting.at(findings.manifold, within)
            self._claim = Passes(*parts, self._within.sample, self._within.roles)
            points, _ = self._claim.drawn(0, 0)
            self._subject = settings_subject(
                findings.manifold, findings.spec, findings.classes, points
            )
        self._runs = len(self._within.roles.corners) if self._within else 1
        """For each unit."""
        self._repeatable = findings.repeatable and within is None
        """Whether a point at which the oracle failed is asked again."""
        self._asks_once = self._repeatable and findings.manifold.reach is Reach.FINITE
        """Whether one answer serves a row that is drawn twice."""

    def run(
        self,
        oracle: Oracle,
        n: int,
        confidence: float,
        seed: int | None,
        workers: int,
        callback: Callable[[Array, Any], object] | None,
    ) -> Verification:
        with self._archive.writing(), self._archive.meeting(oracle) as fingerprint:
            look = self._look(n * self._runs, seed, fingerprint)
            is_new = bool(questions := self._open_questions())
            try:
                self._ask(oracle, questions, workers, callback)
            except BaseException as error:
                vars(error)["pairs"] = self._pairs(look)
                heed_checks(self._outcome, self._archive)
                raise
            is_design = self._within and (self._outcome.goal or self._outcome.roles.has_designs)
            fresh = self._answers(look) if is_design and is_new else ()
            found = self._found(confidence, heed_checks(self._outcome, self._archive, fresh))
            data = {"subject": self._subject, "oracle": fingerprint, "found": found.data()}
            self._archive.add(Event("looked", data=data), durable=False)
            return attrs.evolve(found, pairs=self._pairs(look))

    @property
    def _record(self) -> SampleRecord:
        return self._archive.ledger.checks[self._subject]

    def _sample(self) -> Sample:
        record = self._record
        return Sample(record, self._claim, record.looks[-1]["end"], self._repeatable)

    def _look(self, n: int, seed: int | None, oracle: str) -> dict[str, Any]:
        """The one that was cut short, the one that has this seed, or else a new one."""
        start = 0
        if self._subject in self._archive.ledger.checks:
            record = self._record
            alike = [e for e in record.looks if (e["oracle"], e["end"] - e["start"]) == (oracle, n)]
            # Another release of a library may draw other points, of which the rule says otherwise.
            is_alike = self._within or self._sample().is_as_recorded
            # An oracle that never answered, and has been mended, leaves nothing to count.
            if is_alike and (record.given or record.looks[-1]["oracle"] == oracle):
                if record.looks[-1] in alike and self._open_questions():
                    return record.looks[-1]
                for look in alike if record.looks[-1]["oracle"] == oracle else ():
                    if seed is not None and look["seed"] == seed:
                        return look
                start = (max(record.points, default=-1) // self._runs + 1) * self._runs
        points = f"{self._outcome.findings.seen} {secrets.randbits(63) if seed is None else seed}"
        look = {"subject": self._subject, "start": start, "end": start + n, "oracle": oracle}
        look |= {"seed": seed, "points": sample_seed(points, ()), "within": bool(self._within)}
        look |= {"space": self._archive.setup.space, "terms": self._archive.setup.terms}
        self._archive.add(Event("look", data=look), durable=False)
        return look

    def _open_questions(self) -> list[Question]:
        """A window's corners have negative numbers, so they are no part of the sample."""
        record = self._record
        crashed = sorted(record.crashed - record.given.keys()) if self._repeatable else []
        corners = enumerate(self._within.worst_points() if self._within else (), 1)
        return [
            *(Question(record.points[number], Role.CHECK, number) for number in crashed),
            *(draw.question for draw in self._sample().next()),
            *(Question(x, Role.CHECK, -k) for k, x in corners if -k not in record.answers),
        ]

    def _ask(
        self,
        oracle: Oracle,
        questions: list[Question],
        workers: int,
        callback: Callable[[Array, Any], object] | None,
    ) -> None:
        findings, alike = self._outcome.findings, collections.defaultdict(list)
        for question in questions:
            alike[question.key if self._asks_once else question.tag].append(question)
        groups, told, failures = {each[0].tag or 0: each for each in alike.values()}, list[int](), 0
        todo, seed = list(groups)[::-1], self._record.looks[-1]["points"]

        def queries(count: int) -> list[Query]:
            ids = [todo.pop() for _ in todo[:count]]
            parts = None, findings.classes, findings.spec, seed
            return [Query(k, groups[k][0].point, findings.manifold, *parts) for k in ids]

        def take(query: Query, answer: Callable[[], Any]) -> None:
            nonlocal failures
            label, numbers, failure = None, None, None
            try:
                label, numbers = self._reader.read(answer())
            except Skip as skip:
                failure = skip if isinstance(skip, Failure) else None
            except Undo:
                todo.extend([query.id, *told[-1:]])
                del told[-1:]
                return
            except (OracleError, AnswerError):  # or resuming would keep only the runs that end well
                self._store(groups[query.id], None, None, crashed=True)
                raise
            self._store(groups[query.id], label, numbers, crashed=bool(failure))
            told.append(query.id)
            if callback and label is not None:
                callback(query.point, self._reader.shown(label, numbers))
            if (failures := failures + 1 if failure else 0) >= MAX_FAILURES_IN_A_ROW:
                raise OracleError(
                    f"the oracle failed {failures} times in a row, last with {failure}"
                )

        pool = Workers(oracle, workers)
        with contextlib.suppress(Quit), cleaning_up(oracle):
            while workers == 1 and todo:
                take(query := queries(1)[0], functools.partial(ask_oracle, oracle, query))
            pool.run(lambda: queries(workers - len(pool.running)), take)

    def _store(self, draws: list[Question], label: int | None, numbers: Any, crashed: bool) -> None:
        data = {"subject": self._subject, "crashed": crashed}
        events = (Event("draw", q.tag or 0, None, q.point, label, numbers) for q in draws)
        self._archive.add(*(event._replace(data=data) for event in events))

    def _answers(self, look: dict[str, Any]) -> list[Answer]:
        """Those that a look has paid for, and then the corners'."""
        answers = self._record.answers
        numbers = [*range(look["start"], look["end"]), *(k for k in answers if k < 0)]
        return [answers[k] for k in numbers if k in answers and answers[k].label != NO_ANSWER]

    def _pairs(self, look: dict[str, Any]) -> list[tuple[Array, Any]]:
        answers = self._answers(look)
        if self._asks_once:
            answers = list({answer.question.key: answer for answer in answers}.values())
        return [(a.point, self._reader.shown(a.label, a.measurements)) for a in answers]

    def _found(self, confidence: float, contradiction: str | None) -> Verification:
        """Any change of the oracle may be real or not, so the limit allows for each."""
        record, findings, sample = self._record, self._outcome.findings, self._sample()
        sample.advance()

        def counts(start: int, end: int) -> tuple[int, int]:
            """Of units, each of which fails with any of its runs."""
            numbers = [*sample.mistaken, *range(sample.n, end)]
            failed = {number // self._runs for number in numbers if start <= number < end}
            return len(failed), (end - start) // self._runs

        def since(first: int) -> tuple[float, int, int, int]:
            start, end = record.looks[first]["start"], record.looks[first]["end"]
            now = counts(start, sample.size)
            limit = looks.limit(counts(start, end), now, confidence)
            return limit, *now, len(record.looks) - first

        oracles = [look["oracle"] for look in record.looks]
        changes = [k for k, each in enumerate(oracles) if not k or each != oracles[k - 1]]
        limit, mistakes, n, n_checks = max(map(since, changes))
        is_reused = self._repeatable and bool(record.crashed & record.given.keys())
        keys = {answer.question.key for answer in record.answers.values()}
        is_reused |= self._asks_once and len(keys) < len(record.answers)
        scope = error_scope(findings.manifold, findings.density)
        if within := self._within:
            scope = WINDOW * isinstance(within, Window) + within.caption
            if self._runs > 1:
                scope += f", and each was run at {self._runs} corners"
        corners = (answer for k, answer in record.answers.items() if k < 0 and answer.label != 1)
        return Verification(
            of="failure" if within else "error",
            scope=scope,
            high=limit,
            confidence=confidence,
            premise=REPEATABLE if is_reused else None,
            n=n,
            mistakes=mistakes,
            n_checks=n_checks,
            of_units=self._runs > 1,
            failed_corners=[findings.manifold.values(corner.point) for corner in corners],
            contradiction=contradiction,
        )
