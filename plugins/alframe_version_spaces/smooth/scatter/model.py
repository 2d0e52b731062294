"""Which causes of failure follow from a run's answers."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Prior
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import Kernel, Process
from alframe_version_spaces.smooth.readings import Readings
from alframe_version_spaces.smooth.scatter import labels as from_labels
from alframe_version_spaces.smooth.scatter import numbers as from_numbers
from alframe_version_spaces.smooth.scatter.labels import GRADUAL, PRIOR
from alframe_version_spaces.smooth.scatter.rule import KNOTS, Cause, ScatterRule
from alframe_version_spaces.smooth.schedule import MOST_FITTED, searched

T = TypeVar("T")

FEWEST_VALUES = 5  # a measurement with fewer is a label in all but name
PENALTY = 1e4  # times the usual margin, from which on a number only says that the run broke down
STRONGEST = 0.98  # correlation


def worst_margins(spec: Sequence[alframe.Limit], answers: Sequence[alframe.Answer]) -> Array:
    """A row an answer and a column a limit. NaN where the run gave no numbers."""
    with np.errstate(over="ignore"):
        rows = [
            [limit.margins(a.measurements).min() if a.measurements else np.nan for limit in spec]
            for a in answers
        ]
    return np.reshape(rows, (len(answers), len(spec)))


class ScatterModel:
    """Fits a rule. It keeps its latest searches, but a fit depends on its answers alone."""

    def __init__(self, context: alframe.Context, frame: Frame) -> None:
        self._context, self._frame = context, frame
        self._searches: dict[Hashable, tuple[bytes, Any]] = {}
        self._rules: dict[int, ScatterRule] = {}

    def fit(self, answers: Sequence[alframe.Answer]) -> ScatterRule:
        """For a run's first answers."""
        if len(answers) not in self._rules:
            latest = dict(list(self._rules.items())[-1:])
            self._rules = latest | {len(answers): self._fitted(answers)}
        return self._rules[len(answers)]

    def _fitted(self, answers: Sequence[alframe.Answer]) -> ScatterRule:
        context, rows = self._context, np.zeros((0, len(self._frame.center)))
        if answers:
            rows = self._frame.rows(context.manifold, np.array([a.point for a in answers]))
        chance = context.chance or 0.5
        passed = np.array([answer.label == 1 for answer in answers], dtype=bool)
        causes, residuals, unexplained = [], [], ~passed
        for position, margins in enumerate(worst_margins(context.spec, answers).T):
            told = np.isfinite(margins)
            if told.any():
                told &= np.abs(margins) <= PENALTY * (
                    np.quantile(np.abs(margins[told]), 0.25) or np.inf
                )
            unexplained &= ~(told & (margins < 0))
            for cause, own in self._of_limit(position, rows[told], margins[told]):
                causes.append(cause)
                residuals.append(np.zeros(len(rows)))
                residuals[-1][told] = own
        if unexplained.any() or not causes:
            causes.append(self._from_labels(-1, rows, ~unexplained))
            residuals.append(np.zeros(len(rows)))
        correlations = _correlations(np.array(residuals))
        return ScatterRule(self._frame, tuple(causes), correlations, chance, len(context.spec))

    def _searched(
        self, name: Hashable, search: Callable[..., T], rows: Array, answers: Array, *rest: Any
    ) -> T:
        """The latest search of that name is kept while its answers stay the same."""
        key = rows.tobytes() + answers.tobytes()
        if self._searches.get(name, (b"",))[0] != key:
            self._searches[name] = key, search(rows, answers, *rest)
        found: T = self._searches[name][1]
        return found

    def _of_limit(self, position: int, rows: Array, margins: Array) -> list[tuple[Cause, Array]]:
        """Its causes, each with the runs' residuals. Readings that are too coarse to show the
        scatter count as labels."""
        context, passed, residuals = self._context, margins >= 0, np.zeros(len(rows))
        firsts = np.sort(np.unique(np.column_stack([rows, margins]), axis=0, return_index=True)[1])
        readings = Readings.of(margins[firsts])
        if len(np.unique(margins)) < FEWEST_VALUES or readings.is_clipped_at_the_limit:
            return [(self._from_labels(position, rows, passed), residuals)]
        margins, limit = margins - readings.boundary, context.spec[position]
        known, kept = _searched_and_fitted(np.ones(len(rows), dtype=bool))
        fit = self._searched(limit, from_numbers.Fit.search, rows[known], margins[known], limit)
        fit, chance = fit.extended(rows[kept], margins[kept]), context.chance or 0.5
        stalls = fit.stalls(margins[kept], chance)
        usual = fit.cause(position, chance, stalls)
        nearest = rows[np.argsort(np.abs(margins))[: len(rows) // 3 + 1]]
        if np.median(usual.scatter(nearest)) < readings.step * fit.warp(np.zeros(1))[1][0]:
            return [(self._from_labels(position, rows, passed), residuals)]
        residuals[kept] = fit.residuals * fit.usual
        if not stalls.any():
            return [(usual, residuals)]
        stalling = self._from_labels(position, rows[kept], ~stalls, GRADUAL)
        return [(usual, residuals), (stalling, np.zeros(len(rows)))]

    def _from_labels(
        self, position: int, rows: Array, labels: Array, prior: Prior = PRIOR
    ) -> Cause:
        if labels.all() or not labels.any():
            return _constant(rows.shape[1], int(labels.sum()), len(labels), position)
        known, kept = _searched_and_fitted(labels)
        fit = self._searched(
            (position, prior), from_labels.Fit.search, rows[known], labels[known], prior
        )
        return fit.extended(rows[kept], labels[kept], np.searchsorted(kept, known)).cause(position)


def _searched_and_fitted(labels: Array) -> tuple[Array, Array]:
    """The positions of the answers that choose the kernels, and of all that are fitted."""
    known = searched(np.ones(len(labels), dtype=bool), labels, ~labels)
    latest = np.setdiff1d(np.arange(len(labels)), known)[len(known) - MOST_FITTED :]
    return known, np.union1d(known, latest)


def _constant(size: int, passes: int, count: int, limit: int) -> Cause:
    """The same rate everywhere, by Jeffreys's rule, with much doubt."""
    from scipy.special import ndtri

    kernel = Kernel(np.ones(size), np.zeros(size), 1e-9, 1.0)
    index = np.array([ndtri((passes + 0.5) / (count + 1))])
    mean = Process(kernel, np.zeros((1, size)), index, np.array([1e-9]))
    return Cause(mean, None, 0.0, KNOTS, 1.0, limit=limit)


def _correlations(residuals: Array) -> Array:
    products = residuals @ residuals.T
    sizes = np.sqrt(products.diagonal() + 1)  # which draws them toward 0 while they are few
    return np.asarray(np.clip(products / np.outer(sizes, sizes), -STRONGEST, STRONGEST))
