"""Which causes of failure follow from a run's answers."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Prior
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import Process
from alframe_version_spaces.smooth.readings import PENALTY, Readings, worst_margins
from alframe_version_spaces.smooth.scatter import labels as from_labels
from alframe_version_spaces.smooth.scatter import numbers as from_numbers
from alframe_version_spaces.smooth.scatter.labels import GRADUAL, PRIOR
from alframe_version_spaces.smooth.scatter.rule import KNOTS, Cause, ScatterRule
from alframe_version_spaces.smooth.schedule import MOST_FITTED, Searches, searched

FEWEST_VALUES = 5  # a measurement with fewer is a label in all but name
STRONGEST = 0.98  # correlation


class Causes:
    """The learners of each limit's margin and its scatter, and of the failures that are left."""

    def __init__(self, context: alframe.Context, frame: Frame) -> None:
        self._context, self._frame, self._searches = context, frame, Searches()
        self._chance = context.chance or 0.5

    def fit(self, answers: Sequence[alframe.Answer]) -> ScatterRule:
        context, chance = self._context, self._chance
        rows = self._frame.rows_of(context.manifold, answers)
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
        data, chance = (rows[known], margins[known]), self._chance
        fit = self._searches(limit, lambda: from_numbers.Fit.search(*data, limit), *data)
        fit = fit.extended(rows[kept], margins[kept])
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
        from scipy.special import ndtri

        if labels.all() or not labels.any():  # Jeffreys's rule, with much doubt
            index = float(ndtri((labels.sum() + 0.5) / (len(labels) + 1)))
            return Cause(
                Process.constant(rows.shape[1], index, 1), None, 0, KNOTS, 1, limit=position
            )
        known, kept = _searched_and_fitted(labels)
        data = rows[known], labels[known]
        fit = self._searches(
            (position, prior[:6]), lambda: from_labels.Fit.search(*data, prior), *data
        )
        return fit.extended(rows[kept], labels[kept], np.searchsorted(kept, known)).cause(position)


def _searched_and_fitted(labels: Array) -> tuple[Array, Array]:
    """The positions of the answers that choose the kernels, and of all that are fitted."""
    known = searched(np.ones(len(labels), dtype=bool), labels, ~labels)
    latest = np.setdiff1d(np.arange(len(labels)), known)[len(known) - MOST_FITTED :]
    return known, np.union1d(known, latest)


def _correlations(residuals: Array) -> Array:
    products = residuals @ residuals.T
    sizes = np.sqrt(products.diagonal() + 1)  # which draws them toward 0 while they are few
    return np.asarray(np.clip(products / np.outer(sizes, sizes), -STRONGEST, STRONGEST))
