"""Reads a run's proven bound and its estimate, no more often than they are worth."""

from __future__ import annotations

from collections.abc import Sequence

from alframe.errors import ArgumentError
from alframe.loop.evidence import TEACHING, Evidence
from alframe.loop.ledger import Entry


def read_bound(evidence: Evidence) -> tuple[float, bool]:
    """The proven bound now, and whether that reaches the run's goal."""
    context, hypotheses = evidence.context, evidence.hypotheses
    proof = hypotheses.proof
    assert proof
    bound = min(proof.bound(context.manifold, context.density), 1.0)
    return bound, (context.error is not None and bound <= context.error) or hypotheses.narrow_enough


def read_estimate(evidence: Evidence) -> float | None:
    if not (evidence.hypotheses.checked and evidence.observed):
        return None
    try:
        evidence.context.probes  # noqa: B018
    except ArgumentError:  # the density cannot sample
        return None
    return evidence.hypotheses.estimated_error


class Gauge:
    """Takes its readings when an unbroken run would, so that a resumed one stops with it."""

    def __init__(self, evidence: Evidence, entries: Sequence[Entry]) -> None:
        self._evidence, self._error = evidence, evidence.context.error
        self._stride = max(evidence.context.density.stride, evidence.hypotheses.stride)
        self._revision = evidence.revision
        self.bound: float | None = None
        self.reached = False
        self.estimates: list[tuple[int, float]] = []  # by the number of answers that had taught
        told, taught = [entry for entry in entries if entry.id is not None], 0
        for entry in told:
            taught += not entry.skipped and entry.question.role in TEACHING
            if entry.estimate is not None:
                self.estimates.append((taught, entry.estimate))
        if evidence.proves:
            # A check's readings are about its own rule, and are no proof.
            read = [
                e.bound for e in told if e.bound is not None and not evidence.hypotheses.checked
            ]
            self.bound = read[-1] if read else 1.0
            if self._is_bound_due() or not read or told[-1].bound is not None:
                self.bound, self.reached = read_bound(evidence)
        lost = told and told[-1].estimate is None and self._is_estimate_due(told[-1])
        if self._error and (lost or not self.estimates):
            self._read_estimate()

    def update(self, entry: Entry) -> tuple[float | None, float | None]:
        """The bound and the estimate after an answer, each None unless it is due."""
        evidence, bound, estimate = self._evidence, None, None
        if self.bound is not None and self._is_bound_due():
            if evidence.revision != self._revision:
                self.bound, self.reached = read_bound(evidence)
            bound = self.bound
        self._revision = evidence.revision
        if evidence.hypotheses.checked and self._is_estimate_due(entry):
            estimate = self._read_estimate()
        return bound, estimate

    def _is_bound_due(self) -> bool:
        """More often near the goal, where lateness costs labels."""
        evidence, stride = self._evidence, self._stride
        if self._error and self.bound is not None and self.bound < 2 * self._error:
            stride = 1 + stride // 8
        return (self.reached or evidence.revision % stride == 0) and not evidence.conflict

    def _is_estimate_due(self, entry: Entry) -> bool:
        taught = self._evidence.n_taught
        stride = (5 if self._error else 10) * 2 ** (taught // 200).bit_length()
        teaches = not entry.skipped and entry.question.role in TEACHING
        return teaches and (taught == 1 or taught % stride == 0)

    def _read_estimate(self) -> float | None:
        if (estimate := read_estimate(self._evidence)) is not None:
            self.estimates.append((self._evidence.n_taught, estimate))
        return estimate
