"""Which answer to ask again after a refutation.

A wrong answer is in every set of answers that contradict each other. And later questions close
in on it, so it is the oldest: a right answer that old would by now lie far from the boundary.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from alframe.geometry import Array, unit
from alframe.interfaces import Answer
from alframe.planes.cuts import Cuts

LARGEST_NORMAL = 129  # beyond which the search would take longer than the run
TRIALS = 24


def likeliest_wrong(
    cuts: Cuts, answers: Sequence[Answer], conflict: Sequence[Answer]
) -> list[Answer]:
    """The worst first. The answer that refuted the run is always among the first two."""
    sure = [answer for answer in answers if answer.sure]
    ranked = sorted(
        (each for factor in range(len(cuts.factors)) for each in _in(cuts, factor, sure, conflict)),
        key=lambda each: each[0],
    )
    found = [answer for _, answer in ranked]
    return list(dict.fromkeys([*found[:1], conflict[-1], *found, *conflict]))


def _in(
    cuts: Cuts, factor: int, answers: Sequence[Answer], conflict: Sequence[Answer]
) -> Iterator[tuple[tuple[bool, float], Answer]]:
    """Answers that contradict each other on one factor, each after a key to sort them by."""
    manifold, center = cuts.factors[factor], cuts.cells[factor].center
    own = [a for a in answers if factor in (cuts.informed(a) or [factor] * (a in conflict))]
    if manifold.normal_size > LARGEST_NORMAL or not own:
        return
    rows = manifold.to_sphere(cuts.manifold.split(np.array([a.point for a in own]))[factor])
    rows = rows * np.array([[1 if answer.label else -1] for answer in own])
    # Magnify what is near the center, where the answers differ only in their last digits.
    heights = rows @ center
    scale = np.sort(np.abs(heights))[min(len(center), len(own) - 1)] + cuts.slacks[factor]
    rows = unit(rows + np.outer((heights + cuts.slacks[factor]) / scale - heights, center))
    suspects = _contradiction(rows)
    culprits = suspects.copy()
    for row in np.flatnonzero(suspects)[:TRIALS]:
        if culprits[row]:
            others = np.insert(_contradiction(np.delete(rows, row, axis=0)), row, False)
            culprits &= others | ~others.any()
    for row in np.flatnonzero(suspects):
        yield (not culprits[row], row / len(own)), own[row]


def _contradiction(rows: Array) -> Array:
    """A mask of a few rows that no normal has all on its yes side, if there are such."""
    from scipy.optimize import nnls

    system = np.vstack([rows.T, np.ones(len(rows))])
    weights, gap = nnls(system, np.eye(len(system))[-1], maxiter=100 * len(system) + 3 * len(rows))
    return np.asarray((weights > 0) & (gap < 1e-10))
