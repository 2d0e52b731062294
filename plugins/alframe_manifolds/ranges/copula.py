"""Correlated parameters, whose normal scores are jointly normal (the Nataf transformation)."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.options import unknown
from alframe_manifolds.ranges.axis import FARTHEST, Axis
from alframe_manifolds.ranges.correlations import Correlation, read_correlations
from alframe_manifolds.ranges.distribution import Distribution, Normal
from alframe_manifolds.ranges.tolerance import Tolerance

NODES = 48  # of the Gauss-Hermite sum
MOST_CORRELATED = 128


@attrs.frozen(eq=False, slots=False)
class Copula:
    """The axes' own measures, tied by a correlation of the normal scores of some `columns`."""

    axes: tuple[Axis, ...]
    columns: list[int]
    matrix: Array

    @classmethod
    def of(
        cls,
        parameters: Mapping[str, Any],
        of_values: Sequence[Correlation],
        of_ranks: Sequence[Correlation],
    ) -> Copula:
        correlations = read_correlations([*of_values, *of_ranks])  # no pair may be in both
        axes = {name: axis for name, axis in parameters.items() if isinstance(axis, Axis)}
        named = dict.fromkeys(name for *pair, _ in correlations for name in map(str, pair))
        for name in named:
            _require_continuous(name, parameters)
        if len(named) > MOST_CORRELATED:
            raise ArgumentError(f"at most {MOST_CORRELATED} parameters can be correlated")
        names = [name for name in axes if name in named]
        matrix = np.eye(len(names))
        for number, (first, second, wanted) in enumerate(correlations):
            try:
                value = 2 * math.sin(math.pi * wanted / 6)
                if number < len(of_values):
                    value = score_correlation(_scatter(axes[first]), _scatter(axes[second]), wanted)
            except ArgumentError as error:
                raise ArgumentError(
                    f"the correlation of {first!r} and {second!r} {error}"
                ) from None
            row, column = names.index(first), names.index(second)
            matrix[row, column] = matrix[column, row] = value
        if names and (spectrum := np.linalg.eigh(matrix))[0][0] < 1e-9:
            worst = [name for name, x in zip(names, spectrum[1].T[0], strict=True) if abs(x) > 0.05]
            raise ArgumentError(
                f"the correlations among {', '.join(map(repr, worst))} cannot all hold at once: "
                "their matrix is not positive definite. Pairs that are not listed count as 0"
            )
        return cls(tuple(axes.values()), [list(axes).index(name) for name in names], matrix)

    def from_scores(self, scores: Array, held: Mapping[int, Any]) -> Array:
        own = np.array(scores, dtype=float, copy=bool(self.columns) or None)
        exact = [column for column in held if not isinstance(self.axes[column], Tolerance)]
        if self.columns:
            # With the held ones first, the factor gives the others their law given those.
            order = np.argsort([column not in exact for column in self.columns], kind="stable")
            columns = [self.columns[place] for place in order]
            factor = np.linalg.cholesky(self.matrix[np.ix_(order, order)])
            known = [column for column in columns if column in exact]
            for column in known:
                own[:, column] = self.axes[column].to_scores(np.atleast_1d(held[column]))
            own[:, known] = np.linalg.solve(factor[: len(known), : len(known)], own[:, known].T).T
            own[:, columns] = own[:, columns] @ factor.T
        others, (means, deviations) = self._split
        points: Array = np.clip(own, -FARTHEST, FARTHEST)
        points *= deviations
        points += means
        for column in {*others, *held}:
            if column not in held:
                points[:, column] = self.axes[column].from_scores(own[:, column])
            elif isinstance(axis := self.axes[column], Tolerance):
                points[:, column] = axis.built(held[column], own[:, column])
            else:
                points[:, column] = held[column]
        return points

    @functools.cached_property
    def _split(self) -> tuple[list[int], Array]:
        """The columns that are not normal, and two rows with the others' moments."""
        moments = [axis.moments if isinstance(axis, Normal) else (0.0, 1.0) for axis in self.axes]
        others = [column for column, axis in enumerate(self.axes) if not isinstance(axis, Normal)]
        return others, np.transpose(moments).copy()

    def to_scores(self, points: Array) -> Array:
        scores = self._own_scores(points)
        factor = np.linalg.cholesky(self.matrix)
        scores[:, self.columns] = np.linalg.solve(factor, scores[:, self.columns].T).T
        return scores

    def ratio(self, points: Array) -> Array:
        """The density, over that which the axes would have if they were independent."""
        own = self._own_scores(points)[:, self.columns]
        excess = np.linalg.inv(self.matrix) - np.eye(len(self.matrix))
        squares = np.einsum("ij,ij->i", own @ excess, own)
        return np.asarray(
            np.exp(np.minimum(-(squares + np.linalg.slogdet(self.matrix)[1]) / 2, 700))
        )

    def _own_scores(self, points: Array) -> Array:
        others, (means, deviations) = self._split
        scores = np.clip((points - means) / deviations, -FARTHEST - 1, FARTHEST + 1)
        for column in others:
            scores[:, column] = self.axes[column].to_scores(points[:, column])
        return np.asarray(scores)


def _scatter(axis: Axis) -> Axis:
    return axis.around(axis.mean.high) if isinstance(axis, Tolerance) else axis


def _require_continuous(name: str, parameters: Mapping[str, Any]) -> None:
    if name not in parameters:
        raise unknown("parameter in correlations:", name, parameters)
    axis = parameters[name]
    if not isinstance(axis, Axis) or axis.count or axis.every:
        raise ArgumentError(
            f"{name!r} cannot be correlated: only a distribution or a range without steps can"
        )


def score_correlation(first: Axis, second: Axis, wanted: float) -> float:
    """The correlation of two parameters' scores under which their values have the `wanted` one."""
    from scipy.optimize import brentq

    if any(isinstance(a, Distribution) and not a.map.has_variance for a in (first, second)):
        raise ArgumentError(
            "does not exist, since one has no finite variance. Give rank_correlations"
        )
    nodes, weights = np.polynomial.hermite_e.hermegauss(NODES)
    weights /= weights.sum()

    def standardised(axis: Axis, scores: Array) -> Array:
        values = axis.from_scores(nodes)
        mean = values @ weights
        return np.asarray(
            (axis.from_scores(scores) - mean) / np.sqrt((values - mean) ** 2 @ weights)
        )

    def of_values(value: float) -> float:
        partners = value * nodes[:, None] + np.sqrt(1 - value**2) * nodes
        return float(
            weights * standardised(first, nodes) @ standardised(second, partners) @ weights
        )

    least, most = of_values(-1), of_values(1)
    if not least < wanted < most:
        raise ArgumentError(
            f"cannot be {wanted:g}: with their distributions it lies between {least:.3f} and "
            f"{most:.3f}"
        )
    return float(brentq(lambda value: of_values(value) - wanted, -1, 1, xtol=1e-10))
