"""A result in words. A proof, a bound with a confidence and an estimate never read alike."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.results.findings import Findings
from alframe.results.outcome import Outcome, Status
from alframe.results.wording import (
    Line,
    answer_text,
    counted,
    in_sample,
    listed,
    percent,
    rounded_up,
    shortened,
    tally,
    word,
)

MOST_ANSWERS = 4
ONE_PERCENT = "0.01 takes at least 299 random points"  # at a confidence of 0.95


def lines(result: Outcome) -> Iterator[Line]:
    findings = result._findings
    yield "status", f"{_status(result)}: {result.reason}"
    yield "labels", _labels(result)
    if result.notes:
        yield "note", "; ".join(result.notes)
    if not findings.informed:
        return
    if result.conflict:
        yield "bound", "none, and nothing is proven"
        yield from _conflict(result)
        return
    if failure := result._stated_failure:
        yield "failure", f"probability {failure}"
    if result.error_bound is None:
        offer = _cost(result, "The goal") or f"For one, set error or use check(); {ONE_PERCENT}"
        yield "bound", f"none: the classifier is an estimate. {offer}"
    else:
        yield "bound", _bound(result, result.error_bound)
        yield from _grounds(result)
    if result.estimated_error is not None and result.error_bound != 0:
        yield "estimate", _estimate(result, result.estimated_error)
    rule = shortened(result.classifier.rule, 260)
    if not findings.classes:
        yield "yes if", rule
    elif len(findings.classes) == 2:
        yield "rule", f"{word(findings.classes[1])} if {rule}"
    else:
        yield "rule", f"the class for which {rule}"


def _status(result: Outcome) -> str:
    if result.status is not Status.CERTIFIED:
        return str(result.status)
    proof = result._findings.proof
    premise = f" if {proof.premise}" if proof else ""
    chance = f"{',' * bool(premise)} with confidence {result.confidence}"
    return f"certified{premise}{chance if result.confidence else ''}"


def _labels(result: Outcome) -> str:
    history, findings = result.history, result._findings
    text = f"{result.n_labels:,}{_by_label(findings, history.labels.tolist())}"
    if checked := history.roles.count("check"):
        text += f", {checked:,} of them for the check"
    if examples := [answer for _, answer in history.examples]:
        text += f", and {counted(len(examples), 'example')}{_by_label(findings, examples)}"
    if result.n_failed:
        text += f". The oracle failed at {counted(result.n_failed, 'question')}"
    return text


def _by_label(findings: Findings, answers: Sequence[Any]) -> str:
    counts = np.bincount(findings.labels_of(answers), minlength=len(findings.words))
    return f" ({tally(findings.classes, [f'{count:,}' for count in counts])})" if answers else ""


def _bound(result: Outcome, bound: float) -> str:
    manifold, density, proof = result._findings.manifold, result.density, result._findings.proof
    text = (
        f"{rounded_up(bound)} on the probability of a wrong prediction, for points from the "
        f"{registry.name_of(density)!r} density on {registry.name_of(manifold)!r}"
    )
    if density.default and manifold.measure:
        text += f", which is {manifold.measure}"
    holds = f"holds with confidence {result.confidence}" if result.confidence else "always holds"
    if not proof:
        return f"{text}. It {holds}, whatever the region's shape"
    said = result.status is Status.CERTIFIED  # by the status line
    return f"{text}. It {holds} {'under the assumption' if said else f'if {proof.premise}'}"


def _grounds(result: Outcome) -> Iterator[Line]:
    findings = result._findings
    no, yes, *more = map(word, findings.classes or (False, True))
    if findings.radii:
        radii = shortened(", ".join(map(rounded_up, findings.radii)), 160)
        yield "angle", f"within {radii} rad of the truth"
    if result.n_checked:
        kinds = {"wrong yes": f"wrong {yes}", "wrong no": f"wrong {no}"}
        mistakes = dict.fromkeys(["wrong class"] if more else kinds, 0) | dict(result.mistakes)
        found = ", ".join(f"{count:,} {kinds.get(kind, kind)}" for kind, count in mistakes.items())
        yield "check", f"{counted(result.n_checked, 'random point')}: {found}"
    yield "assumes", "; ".join(result.assumptions)
    if not findings.proof:
        return
    yield "audit", _audit(result)
    with contextlib.suppress(ArgumentError):  # a density that cannot sample
        shares, names = result._shares, (f"proven {yes}", f"proven {no}", "undecided")
        parts = map("{} {}".format, map(percent, shares.proven.values()), names)
        yield "shares", ", ".join(parts) + in_sample(shares.sampled)


def _audit(result: Outcome) -> str:
    audit = "not audited"
    if result.n_audited:
        points = counted(result.n_audited, "proven point")
        audit = f"audited at {points}, with no disagreement, but a small island can escape"
    aim = "the goal" if result.status is Status.CERTIFIED else "this bound"
    cost = _cost(result, aim) or f"use check(); {ONE_PERCENT}"
    return f"{audit}. Without the assumption, {cost}"


def _cost(result: Outcome, aim: str) -> str:
    points = result._unassuming_cost
    return f"{aim} takes a check of at least {counted(points, 'random point')}" if points else ""


def _conflict(result: Outcome) -> Iterator[Line]:
    manifold, conflict = result._findings.manifold, result.conflict
    shown = [answer_text(manifold, *answer) for answer in conflict[:MOST_ANSWERS]]
    if len(conflict) == 1:
        shown[0] += ", against the other answers"
    elif len(shown) < len(conflict):
        shown.append(f"{len(conflict):,} in all, see conflict")
    yield from listed("conflict", shown)
    if ids := [str(s.id) for s in result.suspects if s.id is not None][:MOST_ANSWERS]:
        yield "recheck", f"if an answer may be wrong, undo query {' or '.join(ids)} and ask again"


def _estimate(result: Outcome, estimate: float) -> str:
    text = f"{_guess(estimate)} is the model's own guess at its error, and no bound"
    if len(set(result._findings.answered.values())) == 1:
        return f"{text}. It means little while all answers are alike"
    estimates = result.history.estimates
    read = np.flatnonzero(~np.isnan(estimates)) + 1  # after so many labels
    earlier = {
        read[read <= read.max(initial=0) * part].max(initial=0) for part in (0.25, 0.5, 0.75)
    }
    past = [f"{_guess(estimates[n - 1])} after {n:,}" for n in sorted(earlier) if n > 1]
    return f"{text}. It was {past[0]} labels{''.join(f', {x}' for x in past[1:])}" if past else text


def _guess(estimate: float) -> str:
    """It comes from a few thousand points, so it cannot tell a tiny error from none."""
    return f"{estimate:.2g}" if estimate >= 1e-4 else "under 0.0001"
