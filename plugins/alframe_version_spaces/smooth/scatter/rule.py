"""The pass rate, and the region in which it is high enough."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

import alframe
from alframe.geometry import BLOCK, Array
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import Process

KNOTS = np.linspace(-3, 3, 13)
UNREACHABLE = 1e3  # the index that a pass rate above the ceiling would take
MOST_SHRUNK = 0.5  # of the variance of an index, what may draw it toward 0
WIDER_FOR_LABELS = 1.35  # their stiff prior fits well, but is too sure of itself
WIDEST = 8.0  # the most that the logarithm of a variance is off its mean


class Cause(NamedTuple):
    """One way for a run to fail. Its *index* is a margin's mean over its scatter."""

    mean: Process
    log_variance: Process | None
    """Less `offset`. None where only labels are known, and the scatter is the unit."""
    offset: float
    scores: Array
    """The normal score of the pass rate at each of the `KNOTS`, for scatter that is not normal."""
    doubt: float
    """The deviation of an index that comes from not knowing those, the floor and the ceiling."""
    floor: float = 0.0
    ceiling: float = 1.0
    limit: int = -1
    """Its position in the spec, if it is a limit."""

    def scatter(self, rows: Array) -> Array:
        varying = self.log_variance.means(rows) if self.log_variance else np.zeros(len(rows))
        return np.asarray(np.exp((self.offset + np.clip(varying, -WIDEST, WIDEST)) / 2))

    def read(self, rows: Array) -> tuple[Array, Array]:
        """The index, and the model's variance about it.

        Doubt draws the index toward 0, since an error costs more passes than it gains. That makes
        the pass rate right on average, and fades with more answers.
        """
        (means, variances, _), scatter = self.mean.moments(rows), self.scatter(rows)
        variances = variances / scatter**2
        shrunk = 1 + np.minimum(variances, MOST_SHRUNK)
        return means / scatter / np.sqrt(shrunk), variances / shrunk + self.doubt**2

    def deviation(self, rows: Array, variances: Array, needed: Array) -> Array:
        """How far the model may be off about the index, less the one that is `needed`."""
        if self.log_variance:
            of_logarithm = self.log_variance.moments(rows)[1] / 4
            variances = variances + np.clip(needed, -4, 4) ** 2 * of_logarithm
        return np.asarray(np.sqrt(variances))

    def failing(self, index: Array) -> Array:
        from scipy.special import ndtr

        rise = self.ceiling - self.floor
        return np.asarray(1 - self.ceiling + rise * ndtr(-_along(index, KNOTS, self.scores)))

    def index_for(self, failing: Array) -> Array:
        from scipy.special import ndtri

        share = np.clip((failing - (1 - self.ceiling)) / (self.ceiling - self.floor), 0, 1)
        index = _along(np.clip(-ndtri(share), -UNREACHABLE, UNREACHABLE), self.scores, KNOTS)
        return np.asarray(index)


def _along(x: Array, known_x: Array, known_y: Array) -> Array:
    """Interpolates, and goes on with a slope of one."""
    return np.asarray(np.interp(x, known_x, known_y) + x - np.clip(x, known_x[0], known_x[-1]))


class Reading(NamedTuple):
    """A row for each cause, and a column for each point."""

    indices: Array
    variances: Array
    needed: Array
    """The index at which the pass rate is `chance`, given the other causes as they are."""

    @property
    def room(self) -> Array:
        return np.asarray(self.indices - self.needed)


@attrs.frozen(eq=False)
class ScatterRule(alframe.Rule):
    """Yes where at least the share `chance` of runs is predicted to pass."""

    frame: Frame
    causes: tuple[Cause, ...]
    correlations: Array
    """Between the causes' scatter."""
    pass_share: float
    n_limits: int

    @property
    def chance(self) -> float:
        return self.pass_share

    def _failing(self, indices: Array) -> tuple[Array, Array]:
        """The share of runs that fail by each cause, and by any.

        The two likeliest causes are taken as jointly normal, and the rest as independent.
        """
        each = np.array([c.failing(index) for c, index in zip(self.causes, indices, strict=True)])
        if len(each) == 1:
            return each, each[0]
        order = np.argsort(-each, axis=0)
        first, second, *rest = np.take_along_axis(each, order, axis=0)
        either = first + second - _both(first, second, self.correlations[order[0], order[1]])
        for share in rest:
            either += (1 - either) * share
        return each, np.clip(either, first, 1)

    def read(self, rows: Array) -> Reading:
        indices, variances = np.swapaxes([cause.read(rows) for cause in self.causes], 0, 1)
        each, total = self._failing(indices)
        # Only the likeliest cause makes up for the others, so that the least room has their sign.
        allowed = 1 - self.chance - (total - each) * (each == each.max(axis=0))
        needed = [c.index_for(share) for c, share in zip(self.causes, allowed, strict=True)]
        return Reading(indices, variances, np.array(needed))

    def deviations(self, rows: Array, reading: Reading) -> Array:
        """For each cause, how far the model may be off about its room."""
        parts = zip(self.causes, reading.variances, reading.needed, strict=True)
        return np.array([cause.deviation(rows, *rest) for cause, *rest in parts])

    def _by_blocks(
        self, function: Callable[[Array], Array], manifold: alframe.Manifold, points: Array
    ) -> Array:
        step = max(BLOCK // 16 // max(len(cause.mean.centers) for cause in self.causes), 64)
        blocks = (points[start : start + step] for start in range(0, max(len(points), 1), step))
        return np.concatenate([function(self.frame.rows(manifold, block)) for block in blocks])

    def scores(self, manifold: alframe.Manifold, points: Array) -> Array:
        return self._by_blocks(lambda rows: self.read(rows).room.min(axis=0), manifold, points)

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        from scipy.special import ndtr

        def least(rows: Array) -> Array:
            reading = self.read(rows)
            wider = [[1 if cause.log_variance else WIDER_FOR_LABELS] for cause in self.causes]
            return np.asarray((reading.room / self.deviations(rows, reading) / wider).min(axis=0))

        return np.asarray(ndtr(np.outer(self._by_blocks(least, manifold, points), [-1, 1])))

    def fail_rates(self, manifold: alframe.Manifold, points: Array, deviations: float = 0) -> Array:
        def failing(rows: Array) -> Array:
            indices = (reading := self.read(rows)).indices
            if deviations:
                doubts = self.deviations(rows, reading._replace(needed=indices))
                indices = indices - deviations * doubts
            return self._failing(indices)[1]

        return self._by_blocks(failing, manifold, points)

    def margins(self, manifold: alframe.Manifold, points: Array) -> Array | None:
        if not self.n_limits:
            return None
        rooms = self._by_blocks(lambda rows: self.read(rows).room.T, manifold, points)
        margins = np.full((len(points), self.n_limits), UNREACHABLE)
        for cause, room in zip(self.causes, rooms.T, strict=True):
            if cause.limit >= 0:
                margins[:, cause.limit] = room
        return margins

    def text(self, manifold: alframe.Manifold) -> str:
        return f"a model of the scatter says that at least {100 * self.chance:g}% of runs pass"

    def attributes(self, manifold: alframe.Manifold) -> dict[str, Any]:
        floor = float(np.prod([cause.floor for cause in self.causes]))
        ceiling = float(np.prod([cause.ceiling for cause in self.causes]))
        return {"chance": self.chance, "guess_rate": floor, "lapse_rate": 1 - ceiling}

    def data(self) -> Any:
        from alframe_version_spaces.smooth.scatter.saved import unstructure

        return unstructure(self)


def _both(first: Array, second: Array, correlation: Array) -> Array:
    """The probability of two events that normal variables with this correlation decide."""
    from scipy.special import ndtri

    h, k = (ndtri(np.clip(share, 1e-300, 1 - 1e-16)) for share in (first, second))
    # The derivative by the correlation is the joint density. Gauss and Legendre sum it.
    nodes, weights = np.polynomial.legendre.leggauss(8)
    top = np.arcsin(correlation)
    angles = top * (nodes[:, None] + 1) / 2
    density = np.exp(-(h**2 + k**2 - 2 * h * k * np.sin(angles)) / (2 * np.cos(angles) ** 2))
    return np.asarray(np.clip(first * second + top * (weights @ density) / (4 * np.pi), 0, second))
