"""Where a run stands. It follows from the ledger, and reading it changes nothing."""

from __future__ import annotations

import math

from alframe.interfaces import Question, Role
from alframe.loop.archive import Archive
from alframe.loop.error_tests import ErrorTests
from alframe.loop.evidence import Evidence
from alframe.loop.failure_tests import FailureTests
from alframe.loop.ledger import Entry
from alframe.loop.readings import Readings
from alframe.loop.sample_test import SampleTest
from alframe.loop.schedule import Schedule

AUDIT_SHARE = 5  # with max_labels as the only stop, the audit may take one label in this many


class Run:
    def __init__(self, archive: Archive) -> None:
        setup, context, ledger = archive.setup, archive.context, archive.ledger
        self.setup, self.ledger, self.revision = setup, ledger, archive.revision
        self.evidence = Evidence(setup, context, ledger, ledger.entries)
        self.readings = Readings(self.evidence, ledger.entries)
        self.schedule: Schedule | None = None
        if ErrorTests.are_needed(self.evidence):
            self.schedule = ErrorTests(self.evidence, archive, self.readings)
        elif context.failure_below is not None:
            self.schedule = FailureTests(self.evidence, archive, self.readings)
        limit = setup.settings.max_labels
        self._limit = math.inf if limit is None else limit
        self.reserve = (
            0 if setup.settings.has_goal else min(setup.audit, (limit or 0) // AUDIT_SHARE)
        )
        """Labels that are kept for the audit."""
        self.objection = ledger.dispute
        """Why nothing may be claimed, for a reason that the answers alone do not show."""
        if (found := ledger.withdrawal) and found["of_proof"] and found["terms"] == setup.terms:
            self.objection = found["reason"]

    def add(self, entry: Entry) -> tuple[float | None, float | None]:
        """Take the ledger's newest entry. Gives the bound and the estimate, if they were read."""
        self.evidence.add(entry)
        bound, estimate = self.readings.update(entry)
        if self.schedule and self.schedule.current:
            self.schedule.advance()
            bound = self.error_bound
        return bound, estimate

    @property
    def pending(self) -> list[Question]:
        return [*self.ledger.open.values()]

    @property
    def labels_left(self) -> float:
        return self._limit - self.evidence.counts.labels

    @property
    def unspent(self) -> float:
        """The labels left once the pending questions are answered."""
        return self._limit - self.evidence.counts.labels - len(self.ledger.open)

    @property
    def is_auditing(self) -> bool:
        pending = self.ledger.open.values()
        return bool(pending) and any(question.role is Role.AUDIT for question in pending)

    @property
    def lacks_numbers(self) -> bool:
        counts = self.evidence.counts
        return bool(self.setup.spec and counts.labels and not counts.has_numbers)

    @property
    def test(self) -> SampleTest | None:
        """The latest sample test, unless the run has gone back to learning."""
        return self.schedule.current if self.schedule else None

    @property
    def error_bound(self) -> float | None:
        """The better of the latest proven bound and the sample test's."""
        proven, tested = self.readings.bound, self.test.error_bound if self.test else 1.0
        return tested if tested < (1 if proven is None else proven) else proven
