"""Which points to ask: among the most doubtful, those that stand for many others.

A point stands for another as far as a kernel says they are alike, less what a labelled or open
question does already. So a batch is varied, and the first questions are typical points.
"""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.model.kernel import squared_distances
from alframe_version_spaces.model.scoring import Sample

CANDIDATES = 4096  # looked at in one turn
DRAWN = 2048  # the same, where points cannot be listed
WITNESSES = 400  # points from the density, for which the questions are to stand
SHORTLIST = 30
FEW = 64  # questions chosen from one shortlist, which keeps a large batch linear in its size


class Chooser:
    """The choices of one run. `answered` only ever grows."""

    def __init__(self, context: alframe.Context) -> None:
        self.context, self.manifold = context, context.manifold
        self._covered: Array = np.zeros(WITNESSES)
        self._counted = 0

    def _drawn(self, count: int, rng: np.random.Generator) -> Sample:
        try:
            points = self.context.density.sample(self.manifold, count, rng)
        except alframe.ArgumentError:  # a density that is known only by its bounds
            points = self.manifold.sample(count, rng)
        return Sample(self.manifold, np.asarray(points, dtype=float))

    @functools.cached_property
    def witnesses(self) -> Sample:
        return self._drawn(WITNESSES, self.context.stream(1))

    @functools.cached_property
    def spread(self) -> float:
        """The mean squared distance between two points."""
        rows = self.witnesses.coordinates
        mean = float(squared_distances(rows, rows).mean())
        return mean if mean > 1e-12 else 1.0

    def likeness(self, rows: Any, others: Any = None) -> Array:
        others = self.witnesses.coordinates if others is None else others
        return np.exp(squared_distances(rows, others) / -self.spread)

    def covered(self, answered: list[Array], others: list[Array]) -> Array:
        """For each witness, its likeness to the nearest of these points."""
        if fresh := answered[self._counted :]:
            self._covered = np.maximum(self._covered, self._nearest(fresh))
            self._counted = len(answered)
        return np.maximum(self._covered, self._nearest(others) if others else 0)

    def _nearest(self, points: list[Array]) -> Array:
        likeness = self.likeness(self.manifold.model_coordinates(np.array(points)))
        return np.asarray(likeness.max(axis=0))

    @functools.cached_property
    def listed(self) -> Array | None:
        listed = self.manifold.listed_points()
        return None if listed is None else listed[0]

    @functools.cached_property
    def _all(self) -> Sample:
        rows = self.context.stream(2).permutation(np.asarray(self.listed, dtype=float))
        return Sample(self.manifold, rows)

    def samples(self, rng: np.random.Generator) -> Iterator[Sample]:
        """Candidates, in random order. Later ones are read only if the first do not suffice."""
        if (listed := self.listed) is None:
            yield self._drawn(DRAWN, rng)
            yield Sample(self.manifold, np.asarray(self.manifold.sample(DRAWN, rng), dtype=float))
        elif len(listed) <= CANDIDATES:
            yield self._all
        else:
            order = rng.permutation(len(listed))
            for start in range(0, len(order), CANDIDATES):
                rows = np.asarray(listed[order[start : start + CANDIDATES]], dtype=float)
                yield Sample(self.manifold, rows)


class Batch:
    """The questions of one turn. Each method adds up to `count` of them."""

    def __init__(self, chooser: Chooser, turn: alframe.Turn, answered: list[Array]) -> None:
        self.points: list[Array] = []
        self._chooser, self._turn = chooser, turn
        others = [question.point for question in (*turn.pending, *turn.skipped)]
        self._asked = [*answered, *others]
        self._covered = chooser.covered(answered, others)
        self._taken: set[bytes] = set()

    def add_typical(self, count: int) -> None:
        def unranked(sample: Sample) -> Array:
            return np.zeros(len(sample.points))

        self._add(count, unranked, WITNESSES, np.ones(WITNESSES))

    def add_outlying(self, count: int) -> None:
        """Far from the latest questions, which is where a rare class tends to be."""
        chooser = self._chooser

        def nearness(sample: Sample) -> Array:
            latest = np.array([*self._asked, *self.points][-WITNESSES:])
            others = chooser.manifold.model_coordinates(latest)
            return np.asarray(chooser.likeness(sample.coordinates, others).max(axis=1))

        self._add(count, nearness, 1, np.ones(WITNESSES))

    def add_doubtful(self, count: int, gaps: Callable[[Sample], Array]) -> None:
        if count:
            doubts = gaps(self._chooser.witnesses)
            self._add(count, gaps, SHORTLIST, np.exp(-doubts / (np.median(doubts) + 1e-9)))

    def _add(self, count: int, rank: Callable[[Sample], Array], size: int, weights: Array) -> None:
        """Shortlists the points of least `rank`, and takes those that cover most `weights`."""
        goal = len(self.points) + count
        for sample in self._chooser.samples(self._turn.rng) if count else ():
            order = np.argsort(rank(sample), kind="stable").tolist()
            while wanted := min(goal - len(self.points), FEW):
                fresh = (row for row in order if self._is_open(sample.points[row]))
                if not (rows := list(itertools.islice(fresh, size + 4 * (wanted - 1)))):
                    break
                self._cover(sample.points[rows], sample.coordinates[rows], wanted, weights)
            else:
                return

    def _is_open(self, point: Array) -> bool:
        chooser = self._chooser
        return (
            point.tobytes() not in self._taken
            and self._turn.is_new(point)
            and (chooser.listed is not None or chooser.manifold.can_ask(point))
        )

    def _cover(self, points: Array, rows: Any, count: int, weights: Array) -> None:
        likeness, free = self._chooser.likeness(rows), np.ones(len(points), dtype=bool)
        while count and free.any():
            gains = np.maximum(likeness - self._covered, 0) @ weights
            # Rounding differs on a resume. Where nothing is gained, the order decides.
            best = int(np.where(free, gains.round(9), -1).argmax())
            self._covered = np.maximum(self._covered, likeness[best])
            self._taken.add(points[best].tobytes())
            self.points.append(points[best].copy())
            free &= (points != points[best]).any(axis=1)
            count -= 1
