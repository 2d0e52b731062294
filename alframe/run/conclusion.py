"""Reads a run's bound, and sums the run up."""

from __future__ import annotations

import copy
import math
import warnings

import attrs
import numpy as np

from alframe.classifier import Classifier
from alframe.result import History, Result, Status
from alframe.run import plan
from alframe.run.evidence import Evidence
from alframe.run.ledger import Ledger, Role
from alframe.run.settings import Setup


def read_bound(evidence: Evidence) -> tuple[float, bool]:
    """The bound now, and whether the run's goal is reached."""
    settings, certificate = evidence.setup.settings, evidence.certificate()
    bound = float(evidence.setup.density.bound(certificate))
    if not bound >= 0:
        warnings.warn(f"the density gave {bound} as its bound; using 1", RuntimeWarning, 2)
        bound = 1.0
    reached = settings.error is not None and bound <= settings.error
    if settings.diameter is not None and not reached:
        reached = all(cell.diameter < settings.diameter for cell in certificate.cells)
    return min(bound, 1.0), reached


def conclude(evidence: Evidence, ledger: Ledger, done: bool) -> Result:
    setup = evidence.setup
    evidence.check(evidence.unused)
    bound, reached, certificate = None, False, None
    if setup.version_space.guaranteed and not evidence.conflict:
        bound, reached = read_bound(evidence)
        # The run may go on, and the result must not change with it.
        live = evidence.certificate()
        certificate = attrs.evolve(
            live, cells=copy.deepcopy(live.cells), answered=copy.deepcopy(live.answered)
        )
    estimates = None if setup.version_space.guaranteed else copy.deepcopy(evidence.cells)
    if evidence.conflict:
        status, reason = Status.REFUTED, plan.why_refuted(evidence)
    elif not done:
        status, reason = Status.RUNNING, "there are more questions to ask."
    elif reached:
        status, reason = Status.CERTIFIED, "the goal is reached."
    elif plan.labels_left(evidence) <= 0 or plan.lacks_positive(evidence):
        status, reason = Status.BUDGET, plan.why_out_of_budget(evidence)
    else:
        status, reason = Status.PRECISION, plan.why_stuck(evidence)
    return Result(
        status=status,
        reason=reason + plan.remark(evidence),
        error_bound=bound,
        assumptions=_assumptions(evidence) if certificate else (),
        n_labels=evidence.n_labels,
        n_audited=evidence.count_audited(),
        classifier=Classifier(setup.manifold, [cell.center for cell in evidence.cells], estimates),
        density=setup.density,
        history=_history(setup, ledger, bound),
        conflict=tuple((answer.point, bool(answer.label)) for answer in evidence.conflict),
        certificate=certificate,
    )


def _assumptions(evidence: Evidence) -> tuple[str, ...]:
    settings = evidence.setup.settings
    slack = f"{max(evidence.slacks):.0e} rad (float64 rounding)"
    if settings.tolerance:
        slack = f"{settings.tolerance:g} rad"
    assumptions = ["the true boundary is one of this manifold's classifiers"]
    if settings.noise:
        assumptions.append(
            f"beyond {slack} of the boundary, each answer is wrong independently with probability "
            f"at most {settings.noise:g}; the bound then holds with probability "
            f"{settings.confidence:g}. Repeating does not help where a point is always answered "
            "wrongly"
        )
    else:
        assumptions.append(f"every answer is right, except within {slack} of the boundary")
    if settings.tolerance and evidence.and_of_factors:
        assumptions.append("at most one part of the first positive point is within the tolerance")
    return tuple(assumptions)


def _history(setup: Setup, ledger: Ledger, final: float | None) -> History:
    answers = [answer for answer in ledger.told() if answer.label is not None]
    bounds = np.full(len(answers), math.nan)
    if setup.version_space.guaranteed:
        latest = 1.0
        for position, answer in enumerate(answers):
            bounds[position] = latest = latest if answer.bound is None else answer.bound
        bounds[-1:] = math.nan if final is None else final
    examples = (answer for answer in ledger.answers if answer.question.role is Role.EXAMPLE)
    return History(
        points=[answer.point for answer in answers],
        point_size=setup.manifold.point_size,
        labels=np.array([answer.label for answer in answers], dtype=bool),
        roles=tuple(str(answer.question.role) for answer in answers),
        bounds=bounds,
        examples=tuple((example.point, bool(example.label)) for example in examples),
    )
