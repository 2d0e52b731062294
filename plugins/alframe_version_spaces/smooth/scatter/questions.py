"""Questions under scatter: those that would most shrink the doubt about the contour of `chance`."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.process import Process
from alframe_version_spaces.smooth.questions import Chooser
from alframe_version_spaces.smooth.scatter.model import ScatterModel
from alframe_version_spaces.smooth.scatter.rule import ScatterRule

FIRST, FIRST_PER_COORDINATE, MOST_FIRST = 8, 4, 60  # questions, spread whatever their answers
EXPLORING = 8  # one question in this many goes anywhere, for a missed part and for the floor
REFIT = 40  # the model is fitted again whenever the answers have grown by one part in this many
PROBES, DOUBTFUL, NEARBY, OUTER, MOST_RECENT = 1024, 128, 64, 48, 64
MOST_CAUSES = 3


def next_questions(
    chooser: Chooser,
    context: alframe.Context,
    model: ScatterModel,
    answers: Sequence[alframe.Answer],
    count: int,
) -> list[Array | alframe.Question]:
    source, asked = chooser.source, len(answers) + len(chooser.pending.rows)
    first = min(FIRST + FIRST_PER_COORDINATE * chooser.probes.rows.shape[1], MOST_FIRST)
    is_alike = len({answer.label for answer in answers}) < 2 and not (context.spec and asked % 2)
    n_spread = (
        count if len(answers) < first or is_alike else (asked % EXPLORING + count) // EXPLORING
    )
    chosen: list[Array | alframe.Question] = [*chooser.explore(n_spread)] if n_spread else []
    if len(chosen) == count:
        return chosen
    fitted = len(answers) - len(answers) % (1 + len(answers) // REFIT)
    rule = model.fit(answers[:fitted])
    probes = source.located(context.density.sample(context.manifold, PROBES, source.turn.rng))
    candidates = _candidates(rule, probes.rows)
    inner = probes.at(candidates)
    points = inner.joined(source.stretched(inner.points[:OUTER], 1.3))
    unfitted = np.vstack([chooser.answered.rows[fitted:], chooser.pending.rows])[-MOST_RECENT:]
    rows = np.vstack([points.rows, unfitted])
    doubts = _doubts(rule, rows, min(DOUBTFUL, len(candidates)))
    allowed = chooser.allowed(points)
    for row in range(len(points.rows), len(rows)):
        for doubt in doubts:
            doubt.once_asked(row)
    while len(chosen) < count and allowed.any():
        merits = sum(doubt.merits() for doubt in doubts) + np.full(len(rows), 1e-200)
        best = int((merits[: len(allowed)] * allowed).argmax())
        point = points.points[best]
        allowed *= (points.points != point).any(axis=1)
        role = alframe.Role.CUT if source.turn.is_new(point) else alframe.Role.REPEAT
        question = alframe.Question(point.copy(), role)
        if source.turn.is_new(question) and context.manifold.can_ask(point):
            chosen.append(question)
            for doubt in doubts if len(chosen) < count else ():
                doubt.once_asked(best)
    return chosen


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


class Doubt:
    """What an answer at each of some rows would tell about one process at the others."""

    def __init__(self, covariance: Array, noise: Array, weights: Array) -> None:
        self._covariance, self._noise, self._weights = covariance, noise, weights

    def merits(self) -> Array:
        covariance = self._covariance
        gains = covariance[:, : len(self._weights)] ** 2 @ self._weights
        return np.asarray(gains / (np.abs(covariance.diagonal()) + self._noise))

    def once_asked(self, row: int) -> None:
        along = self._covariance[row].copy()
        self._covariance -= np.outer(along, along / (abs(along[row]) + self._noise[row]))


def _doubts(rule: ScatterRule, rows: Array, n_doubtful: int) -> list[Doubt]:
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
        covariance = _covariance(cause.mean, rows) / np.outer(scatter, scatter)
        if cause.log_variance:
            doubts.append(Doubt(covariance, np.ones(len(rows)), weights))
            of_variance = _covariance(cause.log_variance, rows)
            doubts.append(Doubt(of_variance, np.full(len(rows), 3.0), weights * needed**2 / 4))
        else:
            noise = cause.label_noise(rows, covariance.diagonal())
            doubts.append(Doubt(covariance, noise, weights))
    return doubts


def _covariance(process: Process, rows: Array) -> Array:
    explained = process.moments(rows)[2]
    return np.asarray(process.kernel(rows, rows) - explained @ explained.T)
