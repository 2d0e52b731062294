"""When a run ends, and why. The stops are combined at the end of this file."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alframe.loop import advice
from alframe.loop.counts import RECENT
from alframe.loop.run import Run
from alframe.report.outcome import Status
from alframe.wording import scope

SCATTER_KNOWN = 100  # answers, from which the size of the scatter is known well enough
MAX_SKIPS_IN_A_ROW = 200
MAX_RUNS_WITHOUT_NUMBERS = 20


class Ending(NamedTuple):
    status: Status
    reason: str


REACHED = Ending(Status.CERTIFIED, "the goal is reached.")


class Stop:
    """A reason to end. `a | b` is the first that applies, and `a & b` is `b` where both do."""

    def __init__(self, *conditions: Callable[[Run], Ending | None]) -> None:
        self._conditions = conditions

    def __call__(self, run: Run) -> Ending | None:
        for condition in self._conditions:
            if ending := condition(run):
                return ending
        return None

    def __or__(self, other: Stop) -> Stop:
        return Stop(*self._conditions, *other._conditions)

    def __and__(self, other: Stop) -> Stop:
        return Stop(lambda run: self(run) and other(run))


@Stop
def withdrawn(run: Run) -> Ending | None:
    """The oracle has changed and disagrees, or a `check` has contradicted the proof."""
    return Ending(Status.REFUTED, run.objection) if run.objection else None


@Stop
def in_conflict(run: Run) -> Ending | None:
    return Ending(Status.REFUTED, advice.after_refutation(run)) if run.evidence.conflict else None


@Stop
def contradicted(run: Run) -> Ending | None:
    """As `in_conflict`, after a search that is too costly to follow every answer."""
    return Ending(Status.REFUTED, advice.after_refutation(run)) if run.evidence.refutation else None


@Stop
def no_numbers(run: Run) -> Ending | None:
    """Every run has failed to give its measurements, which says nothing about a region."""
    return Ending(Status.PRECISION, advice.without_numbers(run)) if run.lacks_numbers else None


@Stop
def tried_enough(run: Run) -> Ending | None:
    is_enough = run.evidence.counts.labels >= MAX_RUNS_WITHOUT_NUMBERS
    return Ending(Status.PRECISION, "enough runs were tried.") if is_enough else None


@Stop
def goal_reached(run: Run) -> Ending | None:
    if run.readings.reached or (run.test and run.test.passed and not run.test.claim.is_failure):
        is_about_failure = run.setup.settings.failure_below
        return _failure_is(run, "below", Status.CERTIFIED) if is_about_failure else REACHED
    return None


@Stop
def goal_exceeded(run: Run) -> Ending | None:
    if run.test and run.test.passed and run.test.claim.is_failure:
        return _failure_is(run, "above", Status.EXCEEDED)
    return None


def _failure_is(run: Run, side: str, status: Status) -> Ending:
    where = scope(run.setup.manifold, run.setup.density)
    return Ending(status, f"the probability of failure is {side} the goal, {where}.")


@Stop
def budget_spent(run: Run) -> Ending | None:
    if run.labels_left > 0:
        return None
    return search_failed(run) or Ending(Status.BUDGET, "max_labels is spent.")


@Stop
def calls_spent(run: Run) -> Ending | None:
    """`learn` counts skips and failures against `max_labels`. The next call asks them again."""
    spent, limit = run.ledger.spent, run.setup.settings.max_labels
    if spent is None or limit is None or limit > spent:
        return None
    return Ending(Status.BUDGET, "max_labels is spent, some of it on questions that got no answer.")


@Stop
def search_failed(run: Run) -> Ending | None:
    evidence = run.evidence
    if not evidence.is_searching:
        return None
    return Ending(Status.BUDGET, evidence.hypotheses.why_stuck(evidence.turn(1, ())))


@Stop
def too_many_skips(run: Run) -> Ending | None:
    if run.evidence.counts.declined_in_a_row < MAX_SKIPS_IN_A_ROW:
        return None
    moved = ", or answered at another point, which no vote can use" * bool(run.evidence.votes)
    return Ending(Status.PRECISION, f"{MAX_SKIPS_IN_A_ROW} questions in a row were skipped{moved}.")


@Stop
def tested_elsewhere(run: Run) -> Ending | None:
    redundant = run.evidence.counts.redundant
    if sum(redundant) <= RECENT // 2 or run.evidence.hypotheses.scatters:
        return None
    return Ending(
        Status.PRECISION,
        "the points that are tested differ from those asked, and tell nothing new. If the bench "
        "can only set certain values, give each parameter that step and resume.",
    )


@Stop
def goal_out_of_reach(run: Run) -> Ending | None:
    reason = run.schedule and run.schedule.why_out_of_reach
    return Ending(Status.PRECISION, reason) if reason else None


@Stop
def too_much_scatter(run: Run) -> Ending | None:
    """No rule agrees with the answers more often than they agree with themselves."""
    context, hypotheses = run.evidence.context, run.evidence.hypotheses
    if not (context.error and hypotheses.scatters and run.evidence.counts.labels >= SCATTER_KNOWN):
        return None
    rates = np.asarray(hypotheses.rule.fail_rates(context.manifold, context.probes[:2000]))
    if (least := float(np.minimum(rates, 1 - rates).mean())) < context.error:
        return None
    return Ending(
        Status.PRECISION,
        f"answers scatter, so any rule gets about {least:.1%} of them wrong, and the error goal "
        "cannot be shown. In its place, set chance and max_labels, and confirm a setting with "
        "check(within=...).",
    )


def out_of_questions(run: Run) -> Ending:
    """The ending of a run that no stop has ended."""
    reason = run.evidence.hypotheses.why_stuck(run.evidence.turn(1, ()))
    if run.test and run.test.failed:
        reason = "the check failed, and no question is left that could tell more."
    return Ending(Status.PRECISION, reason)


refuted = withdrawn | contradicted
broken = tried_enough & no_numbers
stop_at_once = withdrawn | in_conflict | budget_spent
stop_asking = withdrawn | in_conflict | too_many_skips | broken
hopeless = tested_elsewhere | too_much_scatter | goal_out_of_reach
stop_learning = goal_reached | goal_exceeded | hopeless  # the audit follows
why_ended = (
    no_numbers
    | goal_reached
    | goal_exceeded
    | search_failed
    | budget_spent
    | too_many_skips
    | hopeless
)
