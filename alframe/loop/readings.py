"""Reads a run's proven bound and its estimate, no more often than they are worth."""

from __future__ import annotations

from collections.abc import Sequence

from alframe.errors import ArgumentError
from alframe.loop.counts import FOR_LEARNING
from alframe.loop.evidence import Evidence
from alframe.loop.ledger import Entry


def read_bound(evidence: Evidence) -> tuple[float, bool]:
    """The proven bound now, and whether that reaches the run's goal."""
    context = evidence.context
    assert evidence.prover
    bound = min(evidence.prover.proof.bound(context.manifold, context.density), 1.0)
    is_small = context.error is not None and bound <= context.error
    return bound, is_small or evidence.prover.meets_own_goal


def read_estimate(evidence: Evidence) -> float | None:
    if evidence.converges or not evidence.observed:
        return None
    try:
        evidence.context.probes  # noqa: B018
    except ArgumentError:  # the density cannot sample
        return None
    return evidence.hypotheses.estimated_error


class Readings:
    """Takes its readings when an unbroken run would, so that a resumed one stops with it."""

    def __init__(self, evidence: Evidence, entries: Sequence[Entry]) -> None:
        self._evidence, self._error = evidence, evidence.context.error
        self._stride = evidence.prover.stride if evidence.prover else 1
        self._n_changes = evidence.n_changes
        self.bound: float | None = None
        self.reached = False
        self.estimates: list[tuple[int, float]] = []
        """Each with the number of labels that had gone into learning."""
        told, learned = [entry for entry in entries if entry.id is not None], 0
        for entry in told:
            learned += not entry.skipped and entry.question.role in FOR_LEARNING
            if entry.estimate is not None:
                self.estimates.append((learned, entry.estimate))
        if evidence.prover:
            # Where there are sample tests, a stored bound may be theirs, and no proof.
            read = [e.bound for e in told if e.bound is not None and evidence.converges]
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
            if evidence.n_changes != self._n_changes:
                self.bound, self.reached = read_bound(evidence)
            bound = self.bound
        self._n_changes = evidence.n_changes
        if not evidence.converges and self._is_estimate_due(entry):
            estimate = self._read_estimate()
        return bound, estimate

    def _is_bound_due(self) -> bool:
        """More often near the goal, where lateness costs labels."""
        evidence, stride = self._evidence, self._stride
        if self._error and self.bound is not None and self.bound < 2 * self._error:
            stride = 1 + stride // 8
        return (self.reached or evidence.n_changes % stride == 0) and not evidence.conflict

    def _is_estimate_due(self, entry: Entry) -> bool:
        learned = self._evidence.counts.learned
        stride = (5 if self._error else 10) * 2 ** (learned // 200).bit_length()
        is_for_learning = not entry.skipped and entry.question.role in FOR_LEARNING
        return is_for_learning and (learned == 1 or learned % stride == 0)

    def _read_estimate(self) -> float | None:
        if (estimate := read_estimate(self._evidence)) is not None:
            self.estimates.append((self._evidence.counts.learned, estimate))
        return estimate
