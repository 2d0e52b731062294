"""Turns a run into a result."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Literal

import attrs
import numpy as np

from alframe import registry
from alframe.analysis.findings import Findings
from alframe.bounds.bound import REPEATABLE, Bound
from alframe.bounds.claims import sample_seed
from alframe.classifier import Classifier, class_names
from alframe.interfaces import Proof
from alframe.interfaces.spec import read_units
from alframe.loop import advice, stops
from alframe.loop.answers import AnswerReader, plain_numbers
from alframe.loop.archive import Archive
from alframe.loop.ledger import Entry
from alframe.loop.readings import read_bound, read_estimate
from alframe.loop.result import Result
from alframe.loop.run import Run
from alframe.loop.sample_test import SampleTest
from alframe.loop.setup import Setup
from alframe.loop.shared_noise import SHARED, shares_noise
from alframe.report.history import History
from alframe.report.outcome import Status, Suspect
from alframe.report.provenance import Provenance, component_text
from alframe.wording import error_scope, scope


def conclude(
    run: Run,
    archive: Archive,
    done: bool,
    oracle: str | None,
    premises: Sequence[str],
    period: tuple[datetime, datetime] | None,
) -> Result:
    setup, evidence, hypotheses = run.setup, run.evidence, run.evidence.hypotheses
    settings, shown = setup.settings, AnswerReader(setup.classes, ()).shown
    is_void = bool(stops.refuted(run) or run.lacks_numbers)
    prover = None if is_void else evidence.prover
    proof = prover.proof.frozen() if prover else None
    proven, is_reached = read_bound(evidence) if proof else (None, False)
    test = None if is_void or is_reached else run.test
    if test and test.error_bound < (1 if proven is None else proven):
        # The bound is about the rule that was frozen. A proof can only correct that.
        rule = prover.amended(test.claim.rule) if prover else test.claim.rule
        estimate = run.readings.estimates[-1][1] if run.readings.estimates else None
        bounds = [_bound(run, proof, test, "error", 0.0, test.error_bound)]
    else:
        rule, estimate = hypotheses.rule, read_estimate(evidence)
        test = test if test and test.failure_bounds != (0, 1) else None
        bounds = [_bound(run, proof, test, "failure", *test.failure_bounds)] if test else []
        bounds += [] if proven is None else [_bound(run, proof, None, "error", 0.0, proven)]
    if proof:
        bounds = [attrs.evolve(b, assumptions=(*b.assumptions, *premises)) for b in bounds]
    error = next((bound.high for bound in bounds if bound.of == "error"), None)
    status, reason = _ending(run, done, is_reached)
    whole = [answer for answer in evidence.observed if answer.question.part is None]
    # Where answers scatter, one of them does not settle its point.
    settled = () if hypotheses.scatters else whole
    answered = {a.question.key: a.label for a in settled if a.sure or not evidence.prover}
    return Result(
        status=status,
        reason=reason + advice.while_answers_are_alike(run),
        bounds=tuple(bounds),
        estimated_error=estimate,
        unseen=None if is_void or test else hypotheses.unseen,
        n_labels=evidence.counts.labels,
        n_audited=evidence.n_audited,
        mistakes=dict(test.mistakes) if test else {},
        n_failed=sum(entry.failed for entry in run.ledger.entries),
        notes=(*archive.notes, *_notes(run, error)),
        classifier=Classifier(
            setup.manifold, rule, setup.classes, registry.name_of(setup.version_space)
        ),
        history=_history(setup, run.ledger.entries, bool(evidence.prover), error),
        conflict=tuple((answer.point, shown(answer.label)) for answer in evidence.refutation),
        suspects=tuple(
            Suspect(answer.id, answer.point, shown(answer.label))
            for answer in hypotheses.suspects(whole, evidence.refutation)
        ),
        goal=setup.goal,
        provenance=Provenance(
            version_space=component_text(setup.version_space),
            oracle=oracle,
            fingerprint=run.ledger.oracle,
            period=period,
            units=read_units(settings.spec),
        ),
        findings=Findings(
            manifold=setup.manifold,
            density=setup.density,
            rule=rule,
            classes=setup.classes,
            spec=setup.spec,
            proof=proof,
            answered=answered,
            observed=tuple(whole),
            shares_noise=shares_noise(run),
            informed=any(not entry.skipped for entry in run.ledger.entries),
            unanswered=evidence.attempts.unanswered,
            settings=settings.plain | {"seed": evidence.context.seed},
            is_refuted=status is Status.REFUTED,
            repeatable=evidence.answers_are_final and not settings.noise,
            seen=sample_seed("", (answer.question.key for answer in evidence.observed)),
        ),
        archive=archive,
    )


def _bound(
    run: Run,
    proof: Proof | None,
    test: SampleTest | None,
    of: Literal["error", "failure"],
    low: float,
    high: float,
) -> Bound:
    setup, evidence = run.setup, run.evidence
    premise = REPEATABLE if test and test.reused else None
    if proof:
        premise = proof.premise
        if len(evidence.attempts.unanswered.points):  # the proof labels a point that would crash
            premise += ", also where the oracle gives no answer"
    return Bound(
        of=of,
        scope=(error_scope if of == "error" else scope)(setup.manifold, setup.density),
        low=low,
        high=high,
        confidence=setup.settings.confidence if test or evidence.votes else None,
        premise=premise,
        assumptions=tuple(_assumptions(run, proof, test)),
        n=test.n if test else 0,
        mistakes=len(test.mistaken) if test else 0,
    )


def _ending(run: Run, done: bool, is_proven: bool) -> stops.Ending:
    """`is_proven` comes from a fresh reading of the bound, which the run's own may lag behind."""
    if ending := stops.refuted(run):
        return ending
    if not done:
        return stops.calls_spent(run) or stops.Ending(
            Status.RUNNING, "there are more questions to ask."
        )
    if is_proven:
        return stops.REACHED
    return stops.why_ended(run) or stops.out_of_questions(run)


def _notes(run: Run, bound: float | None) -> Iterator[str]:
    ledger = run.ledger
    if ledger.withdrawal and bound is None and not run.objection:
        yield ledger.withdrawal["reason"].rstrip(".")
    if shares_noise(run):
        yield SHARED
    if ledger.n_superseded:
        yield f"{ledger.n_superseded:,} answers from before the restart are kept, and do not count"


def _assumptions(run: Run, proof: Proof | None, test: SampleTest | None) -> Iterator[str]:
    evidence, settings = run.evidence, run.setup.settings
    if not proof:
        against = "; the error is that against the oracle's answers" * (not settings.failure_below)
        yield f"nothing about the region{against}"
    else:
        yield from proof.assumptions
    yield from test.claim.assumptions if test else ()
    if test and test.reused and (not proof or settings.tolerance):
        yield "a point that was answered before would get the same answer again"
    if proof and evidence.outdated:
        yield "the answers from before the oracle changed still hold; a few were asked again"
    if evidence.votes:
        yield (
            f"each other answer is wrong independently with probability at most {settings.noise:g}"
            f"; the bound then holds with probability {settings.confidence:g}. Repeating does not "
            "help where a point is always answered wrongly"
        )
    moved = [entry.point for entry in run.ledger.entries if entry.asked and not entry.skipped]
    if proof and moved and (outside := np.sum(~run.setup.manifold.contains(np.array(moved)))):
        yield f"this also holds at the {outside} tested points just outside the limits"


def _history(setup: Setup, entries: Sequence[Entry], proves: bool, final: float | None) -> History:
    shown = AnswerReader(setup.classes, setup.spec).shown
    told = [entry for entry in entries if entry.id is not None and not entry.skipped]
    bounds, latest = np.full(len(told), math.nan), 1.0 if proves else None
    for position, entry in enumerate(told):
        if entry.bound is not None or not proves:
            latest = entry.bound
        bounds[position] = math.nan if latest is None else latest
    bounds[-1:] = math.nan if final is None else final
    return History(
        points=[entry.point for entry in told],
        point_size=setup.manifold.point_size,
        answers=[shown(entry.label, entry.measurements) for entry in told],
        ids=tuple(entry.id or 0 for entry in told),
        labels=class_names(setup.classes)[[int(entry.label) for entry in told]],
        roles=tuple(str(entry.question.role) for entry in told),
        bounds=bounds,
        estimates=np.array([entry.estimate for entry in told], dtype=float),
        measurements=tuple(plain_numbers(e.measurements) if e.measurements else None for e in told),
        examples=tuple((e.point, shown(e.label, e.measurements)) for e in entries if e.id is None),
    )
