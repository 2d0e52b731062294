"""How the space divides, weighed by the run's density as the error is."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from alframe.classifier import class_names
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density
from alframe.interfaces.rule import UNDECIDED
from alframe.run.views.findings import Findings

SAMPLE = 20_000
MOST_NUMBERS = 2**22  # in the sample, which is smaller where points are long


@attrs.frozen
class Shares:
    """Proven yes, proven no and undecided, which add up to 1."""

    yes: float
    no: float
    undecided: float
    predicted: dict[Any, float]
    """The share of each predicted label, proven or not."""
    approximate: bool
    """Whether they come from a sample of points, and not from all of them."""


def find_shares(findings: Findings, density: Density) -> Shares:
    points, share_of, approximate = _weighed(findings, density)
    proven, predicted = findings.proven(points), findings.predicted(points)
    names = class_names(findings.classes).tolist()
    yes, no, undecided = (share_of(proven == verdict) for verdict in (1, 0, UNDECIDED))
    by_label = {name: share_of(predicted == label) for label, name in enumerate(names)}
    return Shares(yes, no, undecided, by_label, approximate)


def find_limits(findings: Findings, density: Density) -> dict[str, float]:
    points, share_of, _ = _weighed(findings, density)
    fails = by_blocks(lambda block: findings.margins(block) < 0, points)
    return {str(limit): share_of(mask) for limit, mask in zip(findings.spec, fails.T, strict=True)}


def _weighed(findings: Findings, density: Density) -> tuple[Array, Callable[[Array], float], bool]:
    """Points, the share that a mask of them holds, and whether they are only a sample."""
    manifold = findings.manifold
    if (listed := density.listed_points(manifold)) is not None:
        points, weights = listed
        return points, lambda mask: float(weights[mask].sum() / weights.sum()), False
    count = max(min(SAMPLE, MOST_NUMBERS // manifold.point_size), 1)
    points = density.sample(manifold, count, np.random.default_rng(0))
    return points, lambda mask: float(mask.mean()), True
