"""Sums a run up."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from alframe import registry
from alframe.classifier import assemble
from alframe.files.classifiers import Parts
from alframe.loop.answers import AnswerReader
from alframe.loop.check import Check
from alframe.loop.gauge import read_bound, read_estimate
from alframe.loop.state import State
from alframe.results.history import history
from alframe.results.result import Result, Status, Suspect


def conclude(state: State, done: bool, notes: Sequence[str]) -> Result:
    setup, evidence, hypotheses = state.setup, state.evidence, state.evidence.hypotheses
    conflict, shown = evidence.refutation, AnswerReader(setup.classes, ()).shown
    proof = None if conflict else hypotheses.proof
    bound, reached = read_bound(evidence) if proof else (None, False)
    check = None if conflict or reached else state.check
    if check and check.bound < (1 if bound is None else bound):
        # The bound is about the rule that was frozen. A proof can only correct that.
        rule, bound, reached = hypotheses.amended(check.rule), check.bound, check.passed
        estimate = state.gauge.estimates[-1][1] if state.gauge.estimates else None
    else:
        rule, check, estimate = hypotheses.rule, None, read_estimate(evidence)
    status, reason = _ending(state, done, reached)
    parts = Parts(setup.manifold, rule, setup.classes, registry.name_of(setup.version_space))
    confidence, whole = (
        setup.settings.confidence,
        [a for a in evidence.observed if a.question.part is None],
    )
    return Result(
        status=status,
        reason=reason + _remark(state),
        error_bound=bound,
        confidence=confidence if check or (proof and evidence.votes) else None,
        assumptions=() if bound is None else tuple(_assumptions(state, check)),
        estimated_error=estimate,
        n_labels=evidence.n_labels,
        n_audited=evidence.n_audited,
        n_checked=check.n if check else 0,
        mistakes=dict(check.mistakes) if check else {},
        n_failed=sum(entry.failed for entry in state.ledger.entries),
        notes=tuple(notes),
        classifier=assemble(parts),
        density=setup.density,
        history=history(setup, state.ledger.entries, evidence.proves, bound),
        conflict=tuple((answer.point, shown(answer.label)) for answer in conflict),
        suspects=tuple(
            Suspect(answer.id, answer.point, shown(answer.label))
            for answer in hypotheses.suspects(whole, conflict)
        ),
        parts=parts,
        spec=setup.spec,
        is_noisy=bool(setup.settings.noise),
        proof=proof and proof.frozen(),
        answered={a.question.key: a.label for a in whole if a.sure or not evidence.proves},
        unassuming_cost=_unassuming_cost(max(bound or 0, setup.settings.error or 0), confidence),
    )


def _ending(state: State, done: bool, reached: bool) -> tuple[Status, str]:
    evidence, hypotheses = state.evidence, state.evidence.hypotheses
    if evidence.refutation:
        return Status.REFUTED, f"{hypotheses.why_refuted().rstrip('.')}.{_way_on(state)}"
    if not done:
        return Status.RUNNING, "there are more questions to ask."
    if reached:
        return Status.CERTIFIED, "the goal is reached."
    if hypotheses.searching:
        return Status.BUDGET, hypotheses.why_stuck(evidence.turn(1, ()))
    if state.labels_left <= 0:
        return Status.BUDGET, "max_labels is spent."
    if state.check and state.check.failed and not state.trouble:
        return Status.PRECISION, "the check failed, and no question is left that could tell more."
    return Status.PRECISION, state.trouble or hypotheses.why_stuck(evidence.turn(1, ()))


def _way_on(state: State) -> str:
    if (name := state.setup.fallback) is None:
        return ""
    keep = "journal" if state.setup.settings.journal else "examples=result.history.pairs"
    return (
        f' To go on with these answers and no assumption, set version_space="{name}" with '
        f'{"the same " * (keep == "journal")}{keep}; in a study file, name = "{name}" under '
        "[version_space]."
    )


def _remark(state: State) -> str:
    """What a reader must know whatever the status."""
    evidence, classes = state.evidence, state.setup.classes
    if len(evidence.labels_seen) != 1 or evidence.hypotheses.searching:
        return ""
    (label,), names = evidence.labels_seen, classes or ("no", "yes")
    other = names[1 - label] if len(names) == 2 else "another class"
    return (
        f" So far every answer was {names[label]}, so no boundary was found, and a small region "
        f"may have been missed. If you know a point that gives {other}, give it in examples."
    )


def _assumptions(state: State, check: Check | None) -> Iterator[str]:
    evidence, settings = state.evidence, state.setup.settings
    if not (proof := evidence.hypotheses.proof):
        yield "nothing about the region; the error is that against the oracle's answers"
    else:
        yield from proof.assumptions
    if check and check.reused and (not proof or settings.tolerance):
        yield "a point that was answered before would get the same answer again"
    if evidence.votes:
        yield (
            f"each other answer is wrong independently with probability at most {settings.noise:g}"
            f"; the bound then holds with probability {settings.confidence:g}. Repeating does not "
            "help where a point is always answered wrongly"
        )
    moved = [entry.point for entry in state.ledger.entries if entry.asked and not entry.skipped]
    if (
        proof
        and moved
        and (outside := np.count_nonzero(~state.setup.manifold.contains(np.array(moved))))
    ):
        yield f"this also holds at the {outside} tested points just outside the limits"


def _unassuming_cost(bound: float, confidence: float) -> int | None:
    """No check that assumes nothing passes in fewer points."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-bound)) if 1e-300 < bound < 1 else None
