"""What the built-in classifier and the user's share: a score for each class that was seen."""

import functools
from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, blocks

SURPRISE = 0.02  # the least chance of any label, so that a few wrong ones do not decide the fit
SHARPNESSES = np.geomspace(1 / 16, 16, 81)  # as multiples of the one that is expected


@attrs.frozen(eq=False, slots=False)
class Sample:
    """Points, with their coordinates once those are needed."""

    manifold: alframe.Manifold
    points: Array

    @functools.cached_property
    def coordinates(self) -> Any:
        return self.manifold.model_coordinates(self.points)


@attrs.frozen(eq=False, slots=False)
class ScoringRule(alframe.Rule):
    n_classes: int
    seen: Array

    is_calibrated: ClassVar[bool] = False

    @abstractmethod
    def table(self, sample: Sample) -> Array:
        """A column for each class in `seen`, on about the scale of log-probabilities."""

    def gaps(self, sample: Sample) -> Array:
        """By how much each point's best class leads the next."""
        return lead(self.table(sample))

    def scores(self, manifold: alframe.Manifold, points: Array) -> Array:
        return self._for_all_classes(self._in_blocks(self.table, manifold, points))

    def _in_blocks(
        self, function: Callable[[Sample], Array], manifold: alframe.Manifold, points: Array
    ) -> Array:
        """A short point may stand for a wide row, so the core's blocks can be too large."""
        tables = [function(Sample(manifold, points[rows])) for rows in blocks(len(points), 128)]
        return np.vstack([np.empty((0, len(self.seen))), *tables])

    def _for_all_classes(self, table: Array) -> Array:
        if self.n_classes > 2:
            return self._widened(table, table.min(axis=1, keepdims=True) - 1)
        ahead = table[:, 1] - table[:, 0]
        return np.where(ahead == 0, -np.finfo(float).tiny, ahead)  # a tie goes to the first class

    def _widened(self, table: Array, unseen: Array | float) -> Array:
        wide = np.empty((len(table), self.n_classes))
        wide[:] = unseen
        wide[:, self.seen] = table
        return wide


def lead(table: Array) -> Array:
    ranked = np.sort(table, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])


def softmax(table: Array) -> Array:
    from scipy import special

    return np.asarray(special.softmax(table, axis=-1))


def sharpness(held_out: Array, columns: Array) -> float:
    """The factor that turns scores into log-probabilities, from scores that did not see their
    own label. A log-normal prior keeps it near 1 while labels are few."""
    rows = np.arange(len(columns))
    fits = [np.log(softmax(s * held_out)[rows, columns] + SURPRISE).sum() for s in SHARPNESSES]
    return float(SHARPNESSES[np.argmax(fits - np.log(SHARPNESSES) ** 2)])
