"""The pass rate, and the region in which it is high enough."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import Process

KNOTS = np.linspace(-3, 3, 13)
UNREACHABLE = 1e3  # the index that a pass rate above the ceiling would take
MOST_SHRUNK = 0.5  # of the variance of an index, what may draw it toward 0
FAR_OUT = 3.0  # an index
MOST_RELATIVE = 0.2  # variance of an index, so that its likely range stays finite
LIKELY = 1.96  # deviations, at the ends of a 95% range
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
    """The deviation of an index that comes from not knowing those."""
    floor: float = 0.0
    ceiling: float = 1.0
    limit: int = -1
    """Its position in the spec, if it is a limit. A limit with outliers has two causes."""
    ranges: tuple[tuple[float, float], ...] = ()
    """The 95% ranges of the floor and of the ceiling, where those are learned."""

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

    def relative_variance(self, rows: Array) -> Array:
        """Of the index, as a share of its square, from not knowing the size of the scatter."""
        if not self.log_variance:
            return np.zeros(len(rows))
        return np.minimum(self.log_variance.moments(rows)[1] / 4, MOST_RELATIVE)

    def label_noise(self, rows: Array, variances: Array) -> Array:
        """The variance of a measurement of the index that would tell as much as a label."""
        from scipy.special import ndtr

        spread, rise = 1 + np.abs(variances), self.ceiling - self.floor
        scores = self.mean.means(rows) / self.scatter(rows) / np.sqrt(spread)
        yes = np.clip(self.floor + rise * ndtr(scores), 1e-3, 1 - 1e-3)
        information = rise**2 * np.exp(-(scores**2)) / (2 * np.pi * spread * yes * (1 - yes))
        return np.asarray(np.maximum(1 / (information + 1e-12) - (spread - 1), 1))

    def failing(self, index: Array) -> Array:
        from scipy.special import ndtr

        rise = self.ceiling - self.floor
        return np.asarray(1 - self.ceiling + rise * ndtr(-along(index, KNOTS, self.scores)))

    def shifted(self, index: Array, variances: Array, relative: Array, count: float) -> Array:
        """The share that fails, if the model is too hopeful by `count` deviations."""
        from scipy.special import ndtr

        # As in Wilson's interval, the deviation is the one at the index that is sought.
        rest = np.maximum(1 - count**2 * relative, 0.1)
        sought = (index - count * np.sqrt(rest * variances + relative * index**2)) / rest
        floor, ceiling = self.floor, self.ceiling
        if self.ranges:
            ends, usual = np.array(self.ranges)[:, int(count < 0)], np.array([floor, ceiling])
            floor, ceiling = np.clip(usual + (ends - usual) * abs(count) / LIKELY, 0, 1)
        # On the slope the index would make up for another floor or ceiling, so each counts only
        # where the index is far out on its side.
        failing = self.failing(sought) + (self.floor - floor) * ndtr(-sought - FAR_OUT)
        failing += (self.ceiling - ceiling) * ndtr(sought - FAR_OUT)
        return np.asarray(np.clip(failing, 1 - ceiling, 1 - floor))

    def index_for(self, failing: Array) -> Array:
        from scipy.special import ndtri

        share = np.clip((failing - (1 - self.ceiling)) / (self.ceiling - self.floor), 0, 1)
        index = along(np.clip(-ndtri(share), -UNREACHABLE, UNREACHABLE), self.scores, KNOTS)
        return np.asarray(index)


def along(x: Array, known_x: Array, known_y: Array) -> Array:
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

    def _either(self, each: Array) -> Array:
        """The share of runs that fail by any cause, from the share for each.

        The two likeliest causes are taken as jointly normal, and the rest as independent.
        """
        if len(each) == 1:
            return np.asarray(each[0])
        order = np.argsort(-each, axis=0)
        first, second, *rest = np.take_along_axis(each, order, axis=0)
        either = first + second - _both(first, second, self.correlations[order[0], order[1]])
        for share in rest:
            either += (1 - either) * share
        return np.asarray(np.clip(either, first, 1))

    def read(self, rows: Array) -> Reading:
        indices, variances = np.swapaxes([cause.read(rows) for cause in self.causes], 0, 1)
        each = np.array([c.failing(index) for c, index in zip(self.causes, indices, strict=True)])
        # Only the likeliest cause makes up for the others, so that the least room has their sign.
        allowed = 1 - self.chance - (self._either(each) - each) * (each == each.max(axis=0))
        needed = [c.index_for(share) for c, share in zip(self.causes, allowed, strict=True)]
        return Reading(indices, variances, np.array(needed))

    def _rates(self, rows: Array, *counts: float) -> list[Array]:
        """For each count of deviations, the share of runs that fail by each cause."""
        rates = np.empty((len(counts), len(self.causes), len(rows)))
        for position, cause in enumerate(self.causes):
            index, variances = cause.read(rows)
            relative = cause.relative_variance(rows) if any(counts) else np.zeros(len(rows))
            rates[:, position] = [cause.shifted(index, variances, relative, k) for k in counts]
        return list(rates)

    def deviations(self, rows: Array, reading: Reading) -> Array:
        """For each cause, how far the model may be off about its room."""
        relative = np.array([cause.relative_variance(rows) for cause in self.causes])
        return np.asarray(
            np.sqrt(reading.variances + relative * np.clip(reading.needed, -4, 4) ** 2)
        )

    def _by_blocks(
        self, function: Callable[[Array], Array], manifold: alframe.Manifold, points: Array
    ) -> Array:
        return self.frame.apply(function, manifold, points, (each.mean for each in self.causes))

    def scores(self, manifold: alframe.Manifold, points: Array) -> Array:
        return self._by_blocks(lambda rows: self.read(rows).room.min(axis=0), manifold, points)

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        """They reach 97.5% just where `fail_rates` at the end of its likely range agrees."""
        from scipy.special import ndtr, ndtri

        def deviates(rows: Array) -> Array:
            rates = [self._either(each) for each in self._rates(rows, 0, LIKELY, -LIKELY)]
            usual, worst, best = -ndtri(np.clip(rates, 1e-300, 1 - 1e-16))
            room = usual - ndtri(self.chance)
            reach = np.where(room >= 0, usual - worst, best - usual)
            return np.asarray(LIKELY * room / np.maximum(reach, 1e-12))

        return np.asarray(ndtr(np.outer(self._by_blocks(deviates, manifold, points), [-1, 1])))

    def fail_rates(self, manifold: alframe.Manifold, points: Array, deviations: float = 0) -> Array:
        return self._by_blocks(
            lambda rows: self._either(*self._rates(rows, deviations)), manifold, points
        )

    @property
    def _breaks(self) -> Array:
        """For each cause, a mask of the limits that it breaks. Without numbers none is kept."""
        limits = np.array([[cause.limit] for cause in self.causes])
        return np.asarray((limits == np.arange(self.n_limits)) | (limits < 0))

    def limit_rates(
        self, manifold: alframe.Manifold, points: Array, deviations: float = 0
    ) -> Array:
        def by_limit(rows: Array) -> Array:
            (each,) = self._rates(rows, deviations)
            return np.transpose([self._either(each * own[:, None]) for own in self._breaks.T])

        return self._by_blocks(by_limit, manifold, points)

    def margins(self, manifold: alframe.Manifold, points: Array) -> Array | None:
        if not self.n_limits:
            return None
        rooms = self._by_blocks(lambda rows: self.read(rows).room.T, manifold, points)
        return np.transpose([rooms[:, own].min(axis=1) for own in self._breaks.T])

    def text(self, manifold: alframe.Manifold) -> str:
        return f"a model of the scatter says that at least {100 * self.chance:g}% of runs pass"

    def attributes(self, manifold: alframe.Manifold) -> dict[str, Any]:
        floor = float(np.prod([cause.floor for cause in self.causes]))
        ceiling = float(np.prod([cause.ceiling for cause in self.causes]))
        return {"chance": self.chance, "guess_rate": floor, "lapse_rate": 1 - ceiling}

    def data(self) -> Any:
        causes = [
            cause._asdict()
            | {"mean": cause.mean.data()}
            | {"log_variance": cause.log_variance and cause.log_variance.data()}
            for cause in self.causes
        ]
        frame = self.frame._asdict() | {"causes": causes}
        rest = {"correlations": self.correlations, "chance": self.chance, "limits": self.n_limits}
        return frame | rest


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
