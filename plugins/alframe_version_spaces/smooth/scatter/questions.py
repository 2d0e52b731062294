"""Questions under scatter: those that would most shrink the doubt about the contour of `chance`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.acquisition import Uncertainty
from alframe_version_spaces.smooth.questions import Chooser
from alframe_version_spaces.smooth.scatter.rule import ScatterRule
from alframe_version_spaces.smooth.schedule import batch_of

FIRST, FIRST_PER_COORDINATE, MOST_FIRST = 8, 4, 60  # questions, spread whatever their answers
EXPLORING = 8  # one question in this many goes anywhere, for a missed part and for the floor
PROBES, DOUBTFUL, NEARBY, OUTER, MOST_RECENT = 1024, 128, 64, 48, 64
MOST_CAUSES = 3


def next_questions(
    chooser: Chooser,
    context: alframe.Context,
    fit: Callable[[Sequence[alframe.Answer]], ScatterRule],
    answers: Sequence[alframe.Answer],
    count: int,
) -> list[alframe.Question]:
    source, asked = chooser.source, len(answers) + len(chooser.pending.rows)
    first = min(FIRST + FIRST_PER_COORDINATE * chooser.probes.rows.shape[1], MOST_FIRST)
    is_alike = len({answer.label for answer in answers}) < 2 and not (context.spec and asked % 2)
    n_spread = (
        count if len(answers) < first or is_alike else (asked % EXPLORING + count) // EXPLORING
    )
    chosen = chooser.explore(n_spread) if n_spread else []
    if len(chosen) == count:
        return list(map(source.question, chosen))
    rule = fit(answers[: (fitted := batch_of(len(answers), context).start)])
    probes = source.located(context.density.sample(context.manifold, PROBES, source.turn.rng))
    candidates = _candidates(rule, probes.rows)
    inner = probes.at(candidates)
    points = inner.joined(source.stretched(inner.points[:OUTER], 1.3))
    unfitted = np.vstack([chooser.answered.rows[fitted:], chooser.pending.rows])[-MOST_RECENT:]
    rows = np.vstack([points.rows, unfitted])
    doubts = _doubts(rule, rows, min(DOUBTFUL, len(candidates)))
    chooser.most_telling(points, chooser.allowed(points), doubts, len(rows), chosen, count)
    return list(map(source.question, chosen))


def _candidates(rule: ScatterRule, rows: Array) -> Array:
    """Those most in doubt, and then others at which runs both pass and fail."""
    reading = rule.read(rows)
    reading = reading._replace(needed=_reachable(reading.needed))
    doubtful = np.argsort(
        np.abs((reading.room / rule.deviations(rows, reading)).min(axis=0)), kind="stable"
    )[:DOUBTFUL]
    mixed = np.argsort(np.abs(reading.indices.min(axis=0) - 0.3), kind="stable")
    return np.concatenate([doubtful, mixed[~np.isin(mixed, doubtful)][:NEARBY]])


def _reachable(needed: Array) -> Array:
    """Where the floor or the ceiling seems to rule `chance` out, the rise is still of use."""
    return np.where(needed < -100, 0.0, np.minimum(needed, 3.5))


def _doubts(rule: ScatterRule, rows: Array, n_doubtful: int) -> list[Uncertainty]:
    """For the causes that matter most. The first rows stand for the contour."""
    from scipy.special import ndtr

    reading = rule.read(rows[:n_doubtful])
    reading = reading._replace(needed=_reachable(reading.needed))
    deviations = rule.deviations(rows[:n_doubtful], reading)
    deviates = reading.room / deviations
    passing = np.maximum(ndtr(deviates), 1e-12)
    # A floor keeps the questions along a contour that is thinner than the probes lie.
    widths = np.maximum(np.abs(deviates.min(axis=0)).max() / 3, 1)
    stakes = np.exp(-((deviates / widths) ** 2) / 2) * passing.prod(axis=0) / passing
    doubts = []
    for k in np.argsort(-stakes.sum(axis=1))[:MOST_CAUSES]:
        cause, needed = rule.causes[k], reading.needed[k]
        weights = stakes[k] / deviations[k] ** 2
        scatter = cause.scatter(rows)
        covariance = cause.mean.covariance(rows) / np.outer(scatter, scatter)
        if cause.log_variance:
            doubts.append(Uncertainty(covariance, np.ones(len(rows)), weights))
            of_variance = cause.log_variance.covariance(rows)
            doubts.append(
                Uncertainty(of_variance, np.full(len(rows), 3.0), weights * needed**2 / 4)
            )
        else:
            noise = cause.label_noise(rows, covariance.diagonal())
            doubts.append(Uncertainty(covariance, noise, weights))
    return doubts
