"""When a run checks its rule, and when it stops trying. No bound rests on these choices."""

from __future__ import annotations

import functools
import hashlib
import json
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.files.classifiers import rule_data, rule_from
from alframe.files.description import describe
from alframe.geometry import Array
from alframe.interfaces import Rule
from alframe.interfaces.context import CHECK
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.check import Check, predictions
from alframe.loop.evidence import Evidence
from alframe.loop.ledger import CheckRecord, Ledger
from alframe.statistics import betting

FINEST = 1e-5  # error; a check for less would take over 400,000 points
HOPEFUL, AGAIN, LONG_SHOT = 0.7, 0.5, 0.2  # what a check takes of the risk that is left
FIRST_AFTER = 20  # answers
CHEAP = 0.2  # of the goal, by which the estimate may be higher where a check costs nothing
MOST_FAILURES = 8
LANDMARKS = 1000


class Checks:
    """The checks of a run with an `error`. Their shares of the risk add up to less than one."""

    def __init__(self, evidence: Evidence, ledger: Ledger) -> None:
        self._evidence, self._ledger, self._setup = evidence, ledger, evidence.setup
        self._error = float(evidence.context.error or 0)
        self.cost = betting.points_needed(self._error, 0, HOPEFUL * evidence.risk)
        self.current: Check | None = None
        record = ledger.check
        if record and record.data["terms"] == self._terms and (rule := self._frozen(record)):
            check = Check(record, rule, evidence, len(self._failures))
            self.current = check if check.draws_as_recorded() else None
        self.advance()

    @functools.cached_property
    def _terms(self) -> str:
        """If any of these changes, a check is about something else and starts afresh."""
        setup, context = self._setup, self._evidence.context
        terms = [setup.manifold, setup.density, setup.version_space, setup.classes, setup.spec]
        described = describe([*terms, context.noise, context.tolerance], digest=True)
        return hashlib.sha256(json.dumps(described).encode()).hexdigest()

    @functools.cached_property
    def _landmarks(self) -> Array:
        """Points by whose predictions rules are told apart."""
        context = self._evidence.context
        points = context.density.sample(context.manifold, LANDMARKS, context.stream(CHECK))
        return np.asarray(points, dtype=float)

    def _frozen(self, record: CheckRecord) -> Rule | None:
        """A stored check's rule: fitted again, or where that gives another, as it was saved."""
        before = (entry for entry in self._ledger.entries if entry.position < record.position)
        rule = Evidence(self._setup, self._evidence.context, before).hypotheses.rule
        if predictions(rule, self._evidence, self._landmarks).tolist() == record.data["landmarks"]:
            return rule
        saved = record.data["rule"]
        return rule_from(saved, self._setup.manifold) if saved else None

    @property
    def _failures(self) -> list[CheckRecord]:
        return [r for r in self._ledger.checks if r.outcome and r.data["terms"] == self._terms]

    @property
    def _left(self) -> float:
        limit = self._setup.settings.max_labels
        return np.inf if limit is None else limit - self._evidence.n_labels

    def advance(self) -> None:
        if self.current:
            self.current.advance(patient=self._is_last_chance())

    def _free_share(self) -> float:
        """About the share of a check's points whose labels are proven."""
        proof = self._evidence.hypotheses.proof
        return float(np.mean(proof.verdicts(self._landmarks[:256]) != UNDECIDED)) if proof else 0

    def _is_ripe(self, estimate: float) -> bool:
        """Whether a check's likely mistakes would cost fewer labels than learning to avoid them."""
        # The longer the learning has taken, the less each further answer gains.
        spare = estimate / self._error - (1 + (self._evidence.n_taught / self.cost) ** 2) / 20
        return spare <= 0 or (spare <= CHEAP and spare <= CHEAP * self._free_share() ** 2)

    def _is_last_chance(self) -> bool:
        """Whether the labels left are best spent on a check, which ends with some bound."""
        limit, cost = self._setup.settings.max_labels or 0, float(self.cost)
        if self._left > 1.7 * cost + self._setup.audit:
            return False
        cost *= 1 - self._free_share()
        kept = np.clip(0.6 * limit, cost, 1.7 * cost) + self._setup.audit
        return bool(self._left <= (kept if kept + FIRST_AFTER <= limit else limit / 2))

    def share_now(self, estimates: Sequence[tuple[int, float]], stuck: bool) -> float | None:
        """The part of the risk left that a new check should take, or None to go on learning.

        `estimates` are the readings so far, each with the number of answers that had taught.
        """
        evidence, current, failures = self._evidence, self.current, self._failures
        if (current and not current.failed) or self._left <= 0 or self.hopeless:
            return None
        last = current.record if current else failures[-1] if failures else None
        taught, before = evidence.n_taught, last.data["taught"] if last else 0
        if current and evidence.n_entries == current.record.data["entries"]:
            return None  # nothing has changed, so neither would the outcome
        share = AGAIN if last else HOPEFUL
        if stuck or self._is_last_chance():
            return share
        if len(evidence.observed) < FIRST_AFTER or (last and taught - before < 10 + before / 3):
            return None
        estimate = estimates[-1][1] if estimates else 1.0
        if self._is_ripe(estimate):
            return share if len(evidence.labels_seen) > 1 else LONG_SHOT
        earlier = [value for count, value in estimates if count <= taught / 2]
        stalled = not estimates or (earlier and estimate > 0.7 * earlier[-1])
        affordable = taught >= max(3 * FIRST_AFTER, 2 * min(self.cost, 3 / estimate))
        return LONG_SHOT if stalled and affordable else None

    def begin(self, share: float) -> tuple[dict[str, Any], Rule]:
        """The data of a new check's event, and its rule."""
        evidence, rule = self._evidence, self._evidence.hypotheses.rule
        # Another run with this seed and these answers as examples must not draw the same points.
        digest = hashlib.sha256(b"%d %d" % (evidence.context.seed, len(self._ledger.checks)))
        for answer in evidence.observed:
            digest.update(answer.question.key)
        try:
            saved = rule_data(rule, registry.name_of(self._setup.version_space))
        except ArgumentError:
            saved = None
        # Later checks take less of what is left, or a study that often changes would run out.
        earlier = [record.data["share"] for record in self._ledger.checks]
        return {
            "share": share * 3 / (len(earlier) + 3) * (1 - math.fsum(earlier)),
            "seed": int.from_bytes(digest.digest()[:16]),
            "terms": self._terms,
            "taught": evidence.n_taught,
            "entries": evidence.n_entries,
            "landmarks": predictions(rule, evidence, self._landmarks).tolist(),
            "rule": saved,
        }, rule

    def began(self, rule: Rule) -> None:
        self.current = Check(self._ledger.checks[-1], rule, self._evidence, len(self._failures))
        self.advance()

    @property
    def hopeless(self) -> str | None:
        """Why more labels are unlikely to reach the goal, once failed checks show that."""
        check, failures = self.current, self._failures
        if not (check and check.failed and failures):
            return None
        from scipy.special import betaincinv

        before, now = failures[-1], check.record.data
        assert before.outcome
        n = check.n + before.outcome["n"]
        mistakes = check.mistakes.total() + before.outcome["mistakes"]
        least = betaincinv(max(mistakes, 1), n - mistakes + 1, 0.05)
        moved = np.mean(np.not_equal(now["landmarks"], before.data["landmarks"]))
        if least - self._error <= 1.5 * moved and len(failures) + 1 < MOST_FAILURES:
            return None
        return (
            f"the goal seems out of this model's reach. Its last two checks found {mistakes} "
            f"mistakes in {n:,} random points ({mistakes / n:.1%}), and the labels in between "
            f"changed only {moved:.1%} of its predictions. The answers may be noisy, or the model "
            "too simple. Ask for a larger error, use another version space, or stop on max_labels."
        )


def is_checked(evidence: Evidence) -> bool:
    """Whether the run needs `Checks`. A goal that nothing can reach is refused."""
    context, name = evidence.context, registry.name_of(evidence.setup.version_space)
    if not evidence.hypotheses.checked:
        return False
    if context.diameter is not None:
        raise ArgumentError(
            f"the version space {name!r} proves no angle, so it cannot stop on diameter. Stop on "
            "error or max_labels"
        )
    if context.error is None or context.error >= FINEST:
        return context.error is not None
    if not (evidence.proves and context.density.listed_points(context.manifold)):
        raise ArgumentError(
            f"with {name!r}, error must be at least {FINEST:g}, since it is checked by sample. "
            "Less takes a version space that proves, and for a curved region a grid or rows"
        )
    return False


def point_out_trouble(checks: Checks, evidence: Evidence) -> None:
    """Before the first question, say what stands in the way of a goal that only a check reaches."""
    context, limit = evidence.context, evidence.setup.settings.max_labels
    manifold, goal = context.manifold, f"error={context.error:g}"
    if evidence.proves or checks.current:
        return
    if np.mean([not manifold.can_ask(x) for x in context.probes[:256]]) > (context.error or 0):
        raise ArgumentError(
            f"{goal} is checked at points from the density, but those cannot be asked on this "
            "manifold. Use a density on its steps or rows, or stop on max_labels"
        )
    if context.noise >= (context.error or 0):
        message = f"{goal} is checked against the oracle's answers, so it cannot be reached"
        warnings.warn(f"{message} if as many as noise={context.noise:g} are wrong", stacklevel=3)
    if limit is None or not 0 < (left := limit - evidence.n_labels) < checks.cost:
        return
    listed = context.density.listed_points(manifold)
    if not (listed and len(listed[0]) <= limit):
        warnings.warn(
            f"max_labels cannot pay for {goal}: the check alone takes at least {checks.cost:,} "
            f"labels, besides the learning, and {left:,} are left. The run will end with a weaker "
            "bound",
            stacklevel=3,
        )
