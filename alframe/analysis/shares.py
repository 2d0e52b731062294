"""How the space divides, weighed by the run's density as the error is."""

from __future__ import annotations

import functools

import attrs
import numpy as np

from alframe.analysis.findings import Findings
from alframe.geometry import Array, by_blocks
from alframe.interfaces.rule import UNDECIDED

FEWEST, MOST = 256, 10_000  # points in a sample
MOST_NUMBERS = 2**16  # in a sample of long points, whose verdicts are costly


@attrs.frozen(eq=False, slots=False)
class Shares:
    _findings: Findings
    _points: Array
    _weights: Array
    sampled: int
    """How many random points they come from; 0 where all points are counted."""

    @classmethod
    def under(cls, findings: Findings) -> Shares:
        manifold, density = findings.manifold, findings.density
        if (listed := density.listed_points(manifold)) is not None:
            return cls(findings, *listed, sampled=0)
        count = int(np.clip(MOST_NUMBERS // manifold.point_size, FEWEST, MOST))
        points = density.sample(manifold, count, np.random.default_rng(0))
        return cls(findings, points, np.ones(count), sampled=count)

    def _of(self, mask: Array) -> float:
        return float(self._weights[mask].sum() / self._weights.sum())

    @functools.cached_property
    def proven(self) -> dict[str, float]:
        verdicts = self._findings.proven(self._points)
        kinds = {"yes": 1, "no": 0, "undecided": UNDECIDED}
        return {kind: self._of(verdicts == verdict) for kind, verdict in kinds.items()}

    @functools.cached_property
    def predicted(self) -> list[float]:
        """For each label, whether it is proven or not."""
        labels = self._findings.predicted(self._points)
        return [self._of(labels == label) for label in range(len(self._findings.words))]

    @functools.cached_property
    def unanswered(self) -> float | None:
        """Where the oracle is predicted to give no answer. None if that cannot be learned."""
        findings = self._findings
        return self._of(~findings.is_answerable(self._points)) if findings.answer_rule else None

    @functools.cached_property
    def failing(self) -> dict[str, float]:
        """For each limit, as predicted."""
        fails = by_blocks(lambda block: self._findings.margins(block) < 0, self._points)
        limits = zip(self._findings.spec, fails.T, strict=True)
        return {str(limit): self._of(mask) for limit, mask in limits}
