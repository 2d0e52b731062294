"""What a run returns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array, by_blocks
from alframe.interfaces import Oracle
from alframe.interfaces.rule import UNDECIDED
from alframe.results import report, summary
from alframe.results.edges import Edge, find_edges
from alframe.results.failure import FailureProbability, failure_of
from alframe.results.findings import Prediction
from alframe.results.outcome import Outcome, Status, Suspect
from alframe.results.sample_check import SampleCheck, check_sample
from alframe.results.wording import layout

__all__ = ["Result", "Status", "Suspect"]


@attrs.frozen(eq=False, repr=False, kw_only=True, slots=False)
class Result(Outcome):
    @property
    def radii(self) -> tuple[float, ...] | None:
        """For proven planes, the most that each factor's normal can be off, in radians."""
        return self._findings.radii

    def predict(self, X: Any) -> Prediction:
        """Each row's own answer where it has one and else the classifier's label, and which."""
        findings, points = self._findings.read(X)
        return findings.prediction(points)

    def certain(self, X: Any) -> Array:
        """A mask of the rows whose predicted label is proven."""
        findings, points = self._findings.read(X)
        return np.asarray(findings.proven(points) != UNDECIDED)

    def verdicts(self, X: Any) -> Array:
        """For each row, "yes", "no" or its class where that is proven, and else "undecided"."""
        findings, points = self._findings.read(X)
        return np.asarray(np.array([*findings.words, "undecided"])[findings.proven(points)])

    def edges(self, name: str, at: Mapping[str, Any] | None = None) -> list[Edge]:
        """Each crossing along one parameter, from low to high, with the others `at` these values.

        The list is empty where the same label is predicted all along.
        """
        return find_edges(self._findings, name, at)

    @property
    def shares(self) -> dict[str, float]:
        """About how much of the density is proven "yes", proven "no" and "undecided"."""
        return dict(self._shares.proven)

    @property
    def limits(self) -> dict[str, float]:
        """With a spec, about how much of the density is predicted to fail on each limit."""
        failure = self._stated_failure
        return dict((failure and failure.limits) or self._shares.failing)

    def failure_probability(
        self, at: Mapping[str, Any] | None = None, limit: str | None = None
    ) -> FailureProbability:
        """The probability that a point from the density fails. It costs no run.

        Parameters
        ----------
        at
            Values at which to hold some parameters. Correlated ones follow their distribution
            given these. Under a density other than the manifold's own, the rest stay as drawn.
        limit
            Count only the failures on a measurement's limits, by its name, or on one limit, as
            `limits` writes it.

        Returns
        -------
        FailureProbability
            The model's `estimate` and `likely` range, the `reliability_index`, the estimate for
            each of the `limits`, and any bound as `low`, `high` and `confidence`.

        Raises
        ------
        ArgumentError
            Before the first answer, with more than two classes, or for an unknown name.

        Examples
        --------
        >>> import alframe
        >>> load = {"distribution": "normal", "mean": 10, "sd": 1}
        >>> space = alframe.manifold("ranges", parameters={"load": load})
        >>> spec = {"stress": {"max": 28}}
        >>> result = alframe.learn(space, lambda x: {"stress": 2 * x[0]}, spec=spec, max_labels=12)
        >>> round(result.failure_probability().reliability_index, 1)
        4.0
        """
        return self._failure if at is None and limit is None else failure_of(self, at, limit)

    def nearest_limit(self, X: Any) -> Array:
        """With a spec, the limit that each row is predicted to keep least well, as text."""
        findings, points = self._findings.read(X)
        nearest = by_blocks(lambda block: findings.margins(block).argmin(axis=1), points)
        return np.asarray(np.array([str(limit) for limit in self._spec])[nearest])

    def check(
        self,
        oracle: Oracle | Callable[[Array], Any] | str,
        n: int = 300,
        *,
        confidence: float = 0.95,
        seed: int | None = None,
        workers: int = 1,
        callback: Callable[[Array, Any], object] | None = None,
    ) -> SampleCheck:
        """Label `n` random points for a limit on the error that assumes nothing of the boundary.

        `callback(point, answer)` runs as each answer arrives.
        """
        run = self._parts, self.density, self._spec, self._is_noisy
        return check_sample(*run, oracle, n, confidence, seed, workers, callback)

    def report(self) -> str:
        """The summary, with the limits that bind, the safest point and the most doubted answers."""
        return f"{self}\n{layout(report.lines(self))}".rstrip()

    def __repr__(self) -> str:
        return layout(summary.lines(self))
