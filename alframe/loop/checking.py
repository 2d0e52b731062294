"""`Result.check`. All checks of one thing add to one sample in the ledger, and each is a look."""

from __future__ import annotations

import collections
import contextlib
import functools
import secrets
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from alframe.analysis.window import Window
from alframe.analysis.within import OneSetting, Within
from alframe.bounds.bound import Verification
from alframe.bounds.claims import Claim, Passes, SmallError, sample_seed, settings_subject
from alframe.bounds.sample import NO_ANSWER, Sample, SampleRecord
from alframe.errors import Failure, OracleError, Quit, Skip, Undo
from alframe.files.events import Event
from alframe.geometry import Array
from alframe.interfaces import Answer, Oracle, Query, Question, Role
from alframe.loop.answers import AnswerReader
from alframe.loop.archive import Archive
from alframe.loop.asking import MAX_FAILURES_IN_A_ROW, Workers, ask_oracle, cleaning_up
from alframe.options import require_two_classes
from alframe.report.outcome import Outcome, Status
from alframe.statistics import binomial, looks
from alframe.wording import answer_text, counted, error_scope

CONTRADICTS = 0.99  # the confidence with which a sample must go against a bound to withdraw it


def checks_of(outcome: Outcome, archive: Archive) -> list[Verification]:
    """What the latest check of each thing found, unless the oracle or the limits have changed."""
    ledger, about = archive.ledger, (_error_subject(outcome, archive), _passing(outcome))
    found = (r.outcome for r in ledger.checks.values() if r.position > ledger.oracle_changed_at)
    return [Verification(**each["found"]) for each in found if each and each["about"] in about]


def _error_subject(outcome: Outcome, archive: Archive) -> str:
    return f"{sample_seed(f'{archive.setup.terms} {outcome.findings.seen}', ()):x}"


def _passing(outcome: Outcome) -> str:
    return settings_subject(outcome.findings.spec, outcome.findings.classes, np.zeros((1, 1)))


class Check:
    """One call of `Result.check`."""

    def __init__(self, outcome: Outcome, archive: Archive, within: Any) -> None:
        self._outcome, self._archive, findings = outcome, archive, outcome.findings
        self._reader = AnswerReader(findings.classes, findings.spec)
        parts = findings.rule, findings.manifold, findings.density, 0.0
        self._claim: Claim = SmallError(*parts)
        self._subject = self._about = _error_subject(outcome, archive)
        self._within: Within | None = None
        if within is not None:
            require_two_classes(findings.classes)
            is_ready = isinstance(within, Within)
            self._within = within if is_ready else OneSetting.at(findings.manifold, within)
            self._claim, self._about = Passes(*parts, self._within.sample), _passing(outcome)
            points, _ = self._claim.drawn(0, 0)
            self._subject = settings_subject(findings.spec, findings.classes, points)
        self._repeatable = findings.repeatable and within is None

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
            look = self._look(n, seed, fingerprint)
            try:
                self._ask(oracle, self._open_questions(), workers, callback)
            except BaseException as error:
                vars(error)["pairs"] = self._pairs(look)
                self._withdraw_if_contradicted(look)
                raise
            found = self._found(confidence, self._withdraw_if_contradicted(look))
            data = {"subject": self._subject, "about": self._about, "found": found.data()}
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
            if self._within or self._sample().is_as_recorded:
                if record.looks[-1] in alike and self._open_questions():
                    return record.looks[-1]
                for look in alike if record.looks[-1]["oracle"] == oracle else ():
                    if seed is not None and look["seed"] == seed:
                        return look
                start = max(record.points, default=-1) + 1
        points = f"{self._outcome.findings.seen} {secrets.randbits(63) if seed is None else seed}"
        look = {"subject": self._subject, "start": start, "end": start + n, "oracle": oracle}
        look |= {"seed": seed, "points": sample_seed(points, ())}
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
            alike[question.key if self._repeatable else question.tag].append(question)
        groups, told, failures = list(alike.values()), list[int](), 0
        todo = list(range(len(groups)))[::-1]

        def queries(count: int) -> list[Query]:
            ids, parts = [todo.pop() for _ in todo[:count]], (findings.classes, findings.spec)
            return [Query(k, groups[k][0].point, findings.manifold, None, *parts) for k in ids]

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
            data = {"subject": self._subject, "crashed": bool(failure)}
            draws = (
                Event("draw", q.tag or 0, None, q.point, label, numbers) for q in groups[query.id]
            )
            self._archive.add(*(draw._replace(data=data) for draw in draws))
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

    def _answers(self, look: dict[str, Any]) -> list[Answer]:
        """Those that a look has paid for, and then the corners'."""
        answers = self._record.answers
        numbers = [*range(look["start"], look["end"]), *(k for k in answers if k < 0)]
        return [answers[k] for k in numbers if k in answers and answers[k].label != NO_ANSWER]

    def _pairs(self, look: dict[str, Any]) -> list[tuple[Array, Any]]:
        answers = self._answers(look)
        if self._repeatable:
            answers = list({answer.question.key: answer for answer in answers}.values())
        return [(a.point, self._reader.shown(a.label, a.measurements)) for a in answers]

    def _found(self, confidence: float, contradiction: str | None) -> Verification:
        """An oracle that seems changed may not be, so the limit allows for either."""
        record, findings, sample = self._record, self._outcome.findings, self._sample()
        sample.advance()

        def counts(start: int, end: int) -> tuple[int, int]:
            mistakes = sum(start <= number < end for number in sample.mistaken)
            return mistakes + max(end - max(sample.n, start), 0), end - start

        def since(first: int) -> tuple[float, int, int, int]:
            start, end = record.looks[first]["start"], record.looks[first]["end"]
            now = counts(start, sample.size)
            limit = looks.limit(counts(start, end), now, confidence)
            return limit, *now, len(record.looks) - first

        oracles = [look["oracle"] for look in record.looks]
        own = max((k + 1 for k, each in enumerate(oracles) if each != oracles[-1]), default=0)
        limit, mistakes, n, n_checks = max(map(since, {0, own}))
        scope = error_scope(findings.manifold, findings.density)
        if within := self._within:
            scope = "evenly from the window " * isinstance(within, Window) + within.caption
        corners = (answer for k, answer in record.answers.items() if k < 0 and answer.label != 1)
        return Verification(
            of="failure" if within else "error",
            scope=scope,
            high=limit,
            confidence=confidence,
            n=n,
            mistakes=mistakes,
            n_checks=n_checks,
            failed_corners=[findings.manifold.values(corner.point) for corner in corners],
            contradiction=contradiction,
        )

    def _withdraw_if_contradicted(self, look: dict[str, Any]) -> str | None:
        """The run takes the answers as examples, so that they count from now on."""
        if not (answers := self._answers(look)) or not (found := self._contradiction(answers)):
            return None
        way_on = "Run the study again: it learns from these answers, and earns a new bound."
        if found[1]:
            way_on = "Run the study again with a version space that assumes less."
        reason = f"a check has contradicted the bound: {found[0]}. {way_on}"
        self._outcome.withdraw(Status.REFUTED, reason)
        examples = [
            Event("example", -1, Question(a.point, Role.EXAMPLE), None, a.label, a.measurements)
            for a in answers
        ]
        data = {"terms": self._archive.setup.terms, "reason": reason, "of_proof": found[1]}
        self._archive.add(*examples, Event("withdraw", data=data))
        self._archive.revision += 1
        return reason

    def _contradiction(self, answers: list[Answer]) -> tuple[str, bool] | None:
        """What goes against the result, and whether it does against a proof's assumption."""
        outcome, findings, n = self._outcome, self._outcome.findings, len(answers)
        points, labels = np.array([a.point for a in answers]), np.array([a.label for a in answers])
        noise = findings.settings["noise"]
        if findings.proof and not noise:
            for row in np.flatnonzero(findings.proven(points) == 1 - labels):
                shown = AnswerReader(findings.classes, ()).shown(int(labels[row]))
                text = answer_text(findings.manifold, points[row], shown)
                return f"the oracle gave {text}, against the proof", True
        if outcome.confidence is None or self._within:
            return None
        n_failed, (low, high) = int(np.sum(labels == 0)), outcome.failure_bounds
        least = binomial.lower_limit(n_failed, n, CONTRADICTS)
        if not noise and (least > high or binomial.upper_limit(n_failed, n, CONTRADICTS) < low):
            return f"{n_failed:,} of {counted(n, 'random point')} failed", False
        if outcome.error_bound is None:
            return None
        wrong = int(np.sum(labels != findings.predicted(points)))
        flips = noise if findings.proof else 0  # an estimate's bound counts them already
        if binomial.lower_limit(wrong, n, CONTRADICTS) <= outcome.error_bound + flips:
            return None
        text = f"{wrong:,} of {counted(n, 'random point')} were predicted wrongly"
        return f"{text}, where {outcome.error_bound:.3g} was claimed", bool(flips)
