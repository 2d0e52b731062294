"""A run's sample tests, one after another. Their shares of the risk add up to less than one."""

from __future__ import annotations

import functools
import math
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np

from alframe import registry
from alframe.bounds.claims import Claim, predictions, sample_seed
from alframe.bounds.sample import SampleRecord
from alframe.errors import ArgumentError
from alframe.files.classifiers import rule_data, rule_from
from alframe.files.events import Event
from alframe.geometry import Array
from alframe.interfaces import Rule
from alframe.interfaces.context import TEST
from alframe.loop.archive import Archive
from alframe.loop.evidence import Evidence
from alframe.loop.readings import Readings
from alframe.loop.sample_test import SampleTest

# What a test takes of the risk that is left: the first, a later one, and one unlikely to pass.
FIRST_SHARE, LATER_SHARE, SMALL_SHARE = 0.7, 0.5, 0.2
FEWEST_ANSWERS = 20  # before the first test
MOST_FAILED = 8
LANDMARKS = 1000


class Plan(NamedTuple):
    claim: Claim
    share: float


class Schedule(ABC):
    """Keeps the current test. A subclass says when the next begins; no bound rests on that."""

    def __init__(self, evidence: Evidence, archive: Archive, readings: Readings) -> None:
        self._evidence, self._archive, self._readings = evidence, archive, readings
        self._ledger = archive.ledger
        self._setup, self._context = evidence.setup, evidence.context
        self.current: SampleTest | None = None
        record = self._ledger.test
        if record and self._is_own(record) and (rule := self._frozen_rule(record)):
            claim = self._claim(rule, record.data)
            test = claim and SampleTest(record, claim, evidence, len(self._failed_tests))
            self.current = test if test and test.is_as_recorded else None
        self.advance()

    @abstractmethod
    def _claim(self, rule: Rule, data: dict[str, Any]) -> Claim | None:
        """That of a stored test, for today's goal; None if it cannot reach that."""

    @abstractmethod
    def _plan(self, is_stuck: bool) -> Plan | None:
        """The test to begin now, or None to go on learning."""

    @property
    @abstractmethod
    def why_out_of_reach(self) -> str | None:
        """Why more labels are unlikely to reach the goal, once that shows."""

    @abstractmethod
    def warn_of_cost(self) -> None:
        """Before the first question, say what stands in the way of the goal."""

    @property
    def _is_patient(self) -> bool:
        """Whether a test goes on however many mistakes it meets."""
        return False

    def _is_own(self, record: SampleRecord) -> bool:
        is_about_failure = "failure" in record.data
        is_same_goal = is_about_failure == (self._context.failure_below is not None)
        return is_same_goal and bool(record.data["terms"] == self._setup.terms)

    @functools.cached_property
    def _landmarks(self) -> Array:
        """Points by whose predictions rules are told apart."""
        context = self._context
        points = context.density.sample(context.manifold, LANDMARKS, context.stream(TEST))
        return np.asarray(points, dtype=float)

    def _frozen_rule(self, record: SampleRecord) -> Rule | None:
        """A stored test's rule: as it was saved, or where it could not be, fitted again."""
        manifold = self._setup.manifold
        before = (entry for entry in self._ledger.entries if entry.position < record.position)
        rule = Evidence(self._setup, self._context, self._ledger, before).hypotheses.rule
        if predictions(rule, manifold, self._landmarks).tolist() == record.data["landmarks"]:
            saved = self._saved(rule)
            if record.data["rule"] in (None, saved):
                return rule  # which may have more than its saved form, such as probabilities
        return rule_from(record.data["rule"], manifold) if record.data["rule"] else None

    def _saved(self, rule: Rule) -> dict[str, Any] | None:
        try:
            return rule_data(rule, registry.name_of(self._setup.version_space))
        except ArgumentError:
            return None

    @property
    def _failed_tests(self) -> list[SampleRecord]:
        return [record for record in self._ledger.tests if record.outcome and self._is_own(record)]

    @property
    def _latest(self) -> SampleRecord | None:
        return self.current.record if self.current else next(reversed(self._failed_tests), None)

    @property
    def _labels_left(self) -> float:
        limit = self._setup.settings.max_labels
        return math.inf if limit is None else limit - self._evidence.counts.labels

    def advance(self) -> None:
        if self.current:
            self.current.is_patient = self._is_patient
            self.current.advance()

    def begin_if_due(self, is_stuck: bool) -> bool:
        """`is_stuck` says that learning has no question left.

        A test is recorded before it draws a point, since it may pass at no cost. It spends its
        share even if measuring its rule has already put the goal out of its reach.
        """
        current = self.current
        if (current and not current.failed) or self._labels_left <= 0 or self.why_out_of_reach:
            return False
        if current and self._evidence.counts.entries == current.record.data["entries"]:
            return False  # nothing has changed, so neither would the outcome
        if not (plan := self._plan(is_stuck)):
            return False
        data = self._record_of(plan)
        self.end()
        self._archive.add(Event("check", data=data))
        if plan.claim.target > 0:
            record, failures = self._ledger.tests[-1], len(self._failed_tests)
            self.current = SampleTest(record, plan.claim, self._evidence, failures)
            self.advance()
        return True

    def end(self) -> None:
        if self._ledger.test:
            outcome = self.current.outcome if self.current else {}
            self._archive.add(Event("checked", data=outcome), durable=False)
        self.current = None

    def _share_of_all(self, share: float) -> float:
        """Later tests take less of what is left, or a study that often changes would run out."""
        earlier = [record.data["share"] for record in self._ledger.tests]
        return share * 3 / (len(earlier) + 3) * (1 - math.fsum(earlier))

    def _record_of(self, plan: Plan) -> dict[str, Any]:
        """The data of the event that begins a test."""
        evidence, tests, rule = self._evidence, self._ledger.tests, plan.claim.rule
        keys = (answer.question.key for answer in evidence.observed)
        return plan.claim.data() | {
            "share": self._share_of_all(plan.share),
            "seed": sample_seed(f"{self._context.seed} {len(tests)}", keys),
            "terms": self._setup.terms,
            "taught": evidence.counts.learned,
            "entries": evidence.counts.entries,
            "landmarks": predictions(rule, self._setup.manifold, self._landmarks).tolist(),
            "rule": self._saved(rule),
        }

    @property
    def _why_skips_prevent_it(self) -> str | None:
        """After two failed tests, if most of their mistakes were points without an answer."""
        test, failures = self.current, self._failed_tests
        if not (test and test.failed and failures and (before := failures[-1].outcome)):
            return None
        n, skips = test.n + before["n"], test.mistakes["unanswered"] + before.get("unanswered", 0)
        if 2 * skips <= len(test.mistaken) + before["mistakes"] or skips <= n * test.claim.target:
            return None
        return (
            f"the oracle skipped {skips} of {n:,} random points ({skips / n:.1%}), and a bound "
            "counts each skip as a mistake. To go on, have the oracle answer no where it cannot "
            "run, or leave that part out with constraints or a density, or stop on max_labels."
        )
