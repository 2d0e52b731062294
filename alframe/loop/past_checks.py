"""What the checks in a ledger mean for a result: which it shows, and whether they withdraw it."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from alframe.bounds.bound import Verification
from alframe.bounds.claims import SmallError
from alframe.bounds.sample import NO_ANSWER, SampleRecord
from alframe.files.events import Event
from alframe.fingerprint import digest
from alframe.geometry import by_blocks
from alframe.interfaces import Answer, Question, Role
from alframe.loop.answers import AnswerReader
from alframe.loop.archive import Archive
from alframe.loop.oracle_change import NOT_COMPARED
from alframe.report.outcome import Outcome, Status
from alframe.statistics import binomial
from alframe.wording import answer_text, counted

CONTRADICTS = 0.99  # the confidence with which a sample must go against a bound to withdraw it
MOST_TAUGHT = 60  # answers of each label, from a check that contradicts the model


class Contradiction(NamedTuple):
    text: str
    of_proof: bool
    answers: Sequence[Answer]


def classifier_subject(outcome: Outcome, archive: Archive) -> str:
    """Names a classifier by all that it was fitted to, and by what it predicts."""
    findings = outcome.findings
    claim = SmallError(findings.rule, findings.manifold, findings.density, 0.0)
    fitted_to = archive.setup.terms, findings.rule.chance, outcome.history.pairs, outcome.n_checked
    return digest(fitted_to, claim.drawn(0, 0)[1])[:24]


def shown_checks(outcome: Outcome, archive: Archive) -> list[Verification]:
    """What the latest check of each setting found, and that of this classifier."""
    ledger = archive.ledger
    if ledger.dispute or outcome.reason == NOT_COMPARED:
        return []
    return [
        attrs.evolve(
            Verification(**record.outcome["found"]),
            of_another_oracle=ledger.oracle not in (None, record.outcome["oracle"]),
        )
        for record, is_own in _records(outcome, archive)
        if record.outcome and (is_own or record.looks[-1]["within"])
    ]


def heed_checks(outcome: Outcome, archive: Archive, fresh: Sequence[Answer] = ()) -> str | None:
    """Withdraw the result if a check contradicts it, and say why.

    The run takes that check's answers as examples, so that they count from now on. The `fresh`
    answers of a design's check are also held against the model, which has not seen them yet.
    """
    every = itertools.chain(_contradictions(outcome, archive), _against_model(outcome, fresh))
    if not (found := next(every, None)):
        return None
    what, gain = ("bound", ", and earns a new bound") if outcome.bounds else ("model", "")
    way_on = f"Run the study again: it learns from these answers{gain}."
    if found.of_proof:
        way_on = "Run the study again with a version space that assumes less."
    reason = f"a check has contradicted the {what}: {found.text}. {way_on}"
    for each in (outcome, *archive.results):
        if each is outcome or any(_contradictions(each, archive)):
            each.withdraw(Status.REFUTED, reason)
    if archive.is_writable:
        examples = [
            Event("example", -1, Question(a.point, Role.EXAMPLE), None, a.label, a.measurements)
            for a in found.answers
        ]
        data = {"terms": archive.setup.terms, "reason": reason, "of_proof": found.of_proof}
        archive.add(*examples, Event("withdraw", data=data))
        archive.revision += 1
    return reason


def _records(outcome: Outcome, archive: Archive) -> Iterator[tuple[SampleRecord, bool]]:
    """Those of today's space, spec and oracle, and whether each tests this very classifier."""
    ledger, own = archive.ledger, None
    for subject, record in ledger.checks.items():
        look = record.looks[-1]
        if record.position > ledger.oracle_changed_at and look["space"] == archive.setup.space:
            if own is None and look["terms"] == archive.setup.terms and not look["within"]:
                own = classifier_subject(outcome, archive)
            yield record, subject == own


def _contradictions(outcome: Outcome, archive: Archive) -> Iterator[Contradiction]:
    """A sample is judged whole, and by its latest look, which earlier ones could dilute."""
    for record, is_own in _records(outcome, archive) if outcome.bounds else ():
        answers = {k: a for k, a in record.answers.items() if a.label != NO_ANSWER}
        latest = [a for k, a in answers.items() if not 0 <= k < record.looks[-1]["start"]]
        for some in filter(None, (latest, list(answers.values()))):
            yield from _against_proof(outcome, some)
            yield from _against_confidence(outcome, some) if is_own else ()


def _against_proof(outcome: Outcome, answers: Sequence[Answer]) -> Iterator[Contradiction]:
    findings = outcome.findings
    if findings.proof and not findings.settings["noise"]:
        proven = findings.proven(np.array([answer.point for answer in answers]))
        for answer in (a for a, label in zip(answers, proven, strict=True) if label == 1 - a.label):
            shown = AnswerReader(findings.classes, ()).shown(answer.label)
            text = answer_text(findings.manifold, answer.point, shown)
            yield Contradiction(f"the oracle gave {text}, against the proof", True, answers)


def _against_confidence(outcome: Outcome, answers: Sequence[Answer]) -> Iterator[Contradiction]:
    if outcome.confidence is None:
        return
    findings, n, noise = outcome.findings, len(answers), outcome.settings["noise"]
    points, labels = np.array([a.point for a in answers]), np.array([a.label for a in answers])
    n_failed, (low, high) = int(np.sum(labels == 0)), outcome.failure_bounds
    least = binomial.lower_limit(n_failed, n, CONTRADICTS)
    if not noise and (least > high or binomial.upper_limit(n_failed, n, CONTRADICTS) < low):
        yield Contradiction(f"{n_failed:,} of {counted(n, 'random point')} failed", False, answers)
    wrong = int(np.sum(labels != findings.predicted(points)))
    flips = noise if findings.proof else 0  # an estimate's bound counts them already
    bound = outcome.error_bound
    if bound is not None and binomial.lower_limit(wrong, n, CONTRADICTS) > bound + flips:
        text = f"{wrong:,} of {counted(n, 'random point')} were predicted wrongly"
        yield Contradiction(f"{text}, where {bound:.3g} was claimed", bool(flips), answers)


def _against_model(outcome: Outcome, answers: Sequence[Answer]) -> Iterator[Contradiction]:
    """Far more runs failed than it expects at those very points."""
    rule, manifold = outcome.findings.rule, outcome.findings.manifold
    if outcome.bounds or not (answers and outcome.findings.advises and rule.has_probabilities):
        return
    points = np.array([answer.point for answer in answers])
    if rule.chance:
        rates = by_blocks(lambda x: np.asarray(rule.fail_rates(manifold, x, 2)), points)
    else:
        rates = by_blocks(lambda x: rule.lowered(manifold, x, 2).min(axis=1) < 0, points)
    failed, passed = ([a for a in answers if a.label == label] for label in (0, 1))
    expected = rates.mean() + outcome.settings.get("noise", 0)
    if len(failed) > 1 and binomial.lower_limit(len(failed), len(points), CONTRADICTS) > expected:
        text = f"{len(failed):,} of {counted(len(points), 'run')} failed"
        text += f", where it expects at most {expected * len(points):,.0f}"
        yield Contradiction(text, False, failed[:MOST_TAUGHT] + passed[:MOST_TAUGHT])
