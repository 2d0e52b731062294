"""An interval for each coordinate of the normal, relative to a large one."""

import itertools
import math
from collections.abc import Iterator, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, length, random_directions, unit

if TYPE_CHECKING:
    from alframe_version_spaces.box.noisy_search import BoxGuess

ALFRAME_API = 1

FIRST_SCALE_WEIGHT = 3  # ratios' worth of trust in the scale expected before any is seen
GAUSSIAN_TAIL = 4  # standard deviations, beyond which the scale is not believed
LARGEST_RATIO = 1e12


class BoxCell(alframe.GuessingCell):
    """Keeps, in the frame's coordinates, low·c_p - slack <= c_i <= high·c_p + slack.

    The pivot p is the largest of a few coordinates, and its axis is turned so that c_p >= 0.
    Asking about e_i - t·e_p compares the ratio c_i/c_p with t. The ratios are close to
    independent Gaussians, so cutting at their medians gains nearly a full bit per label.
    """

    finest = 0.25  # in slacks: a narrower interval gains nothing from another cut

    def __init__(self, frame: Array) -> None:
        size = len(frame)
        self.frame = frame
        self.low, self.high = np.full(size, -math.inf), np.full(size, math.inf)
        self.slacks = np.zeros(size)
        self.pivot: int | None = None
        self.pivot_sign, self.pivot_slack = 1.0, 0.0
        contestants = min(size, 2 + round(math.log2(size)))
        self.contests_left = contestants - 1
        self.first_square = 1 / (1.3 * math.log(contestants) + 0.6)
        self.squares: dict[int, float] = {}  # the expected square of each ratio seen so far
        self.sum_of_squares = 0.0
        self.rounding = (size + 16) * EPS
        self._axes: dict[int, int] = {}  # of the proposed directions, by hash

    def propose(self, request: alframe.Request) -> Sequence[Array]:
        busy = {self._axis(direction) for direction in request.pending}
        skipped = [self._axis(direction) for direction in request.skipped]
        cuts = self._opening(request, busy, skipped) if self.contests_left else []
        if not cuts and self.pivot is not None and not (self.contests_left and busy):
            free = (axis for axis in self._widest(request.count + len(busy)) if axis not in busy)
            cuts = [(axis, self._threshold(axis, axis in skipped, request)) for axis in free]
        if not (cuts or busy) and self.pivot is None:  # the sign of every axis was skipped
            return list(random_directions(1, len(self.frame), request.rng))
        return self._directions(cuts[: request.count])

    def _directions(self, cuts: Sequence[tuple[int, float]]) -> list[Array]:
        directions = []
        for axis, threshold in cuts:
            direction = self.frame[axis]
            if threshold:
                direction = (direction - threshold * self._pivot_axis) / math.hypot(1, threshold)
            self._axes[hash(direction.tobytes())] = axis
            directions.append(direction)
        return directions

    def _opening(
        self, request: alframe.Request, busy: set[int], skipped: list[int]
    ) -> list[tuple[int, float]]:
        """One contest for the pivot at a time, and signs, which hold whichever axis wins."""
        unbounded = (int(axis) for axis in np.flatnonzero(self.high - self.low == math.inf))
        free = [axis for axis in unbounded if axis not in busy and axis not in skipped]
        signs = [(axis, 0.0) for axis in free if self.low[axis] == -self.high[axis]]
        signed = [axis for axis in free if self.low[axis] != -self.high[axis]]
        if signed and all(self.low[axis] == -self.high[axis] for axis in busy):
            return [(signed[0], 1.0 if self.low[signed[0]] == 0 else -1.0), *signs]
        return signs

    def _widest(self, count: int) -> Iterator[int]:
        widths = self.high - self.low
        blurs = (self.slacks + self.rounding) * math.sqrt(1 + self.sum_of_squares)
        widths[widths <= blurs * self.finest] = 0
        widths[np.maximum(self.low, -self.high) > LARGEST_RATIO] = 0
        order = [widths.argmax()] if count == 1 else np.argsort(-widths, kind="stable")[:count]
        return map(int, itertools.takewhile(lambda axis: widths[axis] > 0, order))

    @property
    def _scale(self) -> float:
        total = FIRST_SCALE_WEIGHT * self.first_square + self.sum_of_squares
        return math.sqrt(total / (FIRST_SCALE_WEIGHT + len(self.squares)))

    def _threshold(self, axis: int, skipped: bool, request: alframe.Request) -> float:
        share = request.rng.uniform(0.1, 0.9) if skipped else 0.5
        return _quantile(float(self.low[axis]), float(self.high[axis]), self._scale, share)

    @property
    def _pivot_axis(self) -> Array:
        return np.asarray(self.pivot_sign * self.frame[self.pivot])

    def _axis(self, direction: Array) -> int:
        if (axis := self._axes.get(hash(direction.tobytes()))) is not None:
            return axis
        weights = np.abs(self.frame @ direction)
        if self.pivot is not None and weights[self.pivot] < 1 - 1e-15:
            weights[self.pivot] = 0
        return int(weights.argmax())

    def _comparison(self, direction: Array, slack: float) -> tuple[int, float, float] | None:
        """The axis whose ratio a direction compares, with which threshold, and with what slack."""
        axis = self._axis(direction)
        self._axes.pop(hash(direction.tobytes()), None)
        weight = float(self.frame[axis] @ direction)
        if axis == self.pivot or weight <= 0:
            return None
        threshold, wanted = 0.0, self.frame[axis]
        if self.pivot is not None:
            pivot_axis = self._pivot_axis
            threshold = -float(pivot_axis @ direction) / weight
            if abs(threshold - round(threshold)) < self.rounding:
                threshold = float(round(threshold))
            wanted = (wanted - threshold * pivot_axis) / math.hypot(1, threshold)
        if (miss := length(direction - wanted)) > 1e-6:
            return None
        return axis, threshold, (slack + miss + self.rounding) * math.hypot(1, threshold)

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        if self.pivot is None and (self.frame @ direction).max() < 1 - 1e-13:
            self._turn_to(direction)
        if (comparison := self._comparison(direction, slack)) is None:
            return
        axis, threshold, slack = comparison
        if not self.low[axis] < threshold < self.high[axis]:
            return
        if self.pivot is None:
            self._crown(axis, 1.0 if label else -1.0, slack)
            return
        contest = self.contests_left > 0 and abs(threshold) == 1
        if contest and 0 not in (self.low[axis], self.high[axis]):
            return  # without the axis's sign, this bound would not outlive a change of pivot
        if threshold:
            self.contests_left = self.contests_left - 1 if contest else 0
        if contest and label == (threshold > 0):
            self._dethrone(axis, threshold, slack)
            return
        (self.low if label else self.high)[axis] = threshold
        self.slacks[axis] = max(self.slacks[axis], slack)
        if threshold and not contest:
            self._observe(axis)

    def _turn_to(self, direction: Array) -> None:
        """Nothing is known yet, so the frame is free to take any direction as an axis."""
        frame = np.linalg.qr(direction[:, None], mode="complete").Q.T.copy()
        frame[0] *= np.sign(frame[0] @ direction)
        self.frame = frame
        self._axes.clear()

    def _crown(self, axis: int, sign: float, slack: float) -> None:
        self.pivot, self.pivot_sign, self.pivot_slack = axis, sign, slack
        self.low[axis] = self.high[axis] = sign
        self.slacks[axis] = 0

    def _dethrone(self, axis: int, sign: float, slack: float) -> None:
        """The axis beat the pivot, so all that the pivot beat stay within one of the new pivot."""
        old = self.pivot
        self.low[old], self.high[old] = sorted((0.0, self.pivot_sign))
        self.slacks[old] = self.pivot_slack
        self.slacks[self.high - self.low == 1] += slack
        self._crown(axis, sign, float(self.slacks[axis]))

    def _observe(self, axis: int) -> None:
        low, high, scale = float(self.low[axis]), float(self.high[axis]), self._scale
        square = (_quantile(low, high, scale, 0.2) ** 2 + _quantile(low, high, scale, 0.8) ** 2) / 2
        self.sum_of_squares = max(self.sum_of_squares + square - self.squares.get(axis, 0.0), 0.0)
        self.squares[axis] = square

    @property
    def center(self) -> Array:
        if self.pivot is None:
            return np.array(self.frame[0])
        bounded = self.high - self.low < math.inf
        ratios = np.zeros(len(bounded))
        ratios[bounded] = (self.low[bounded] + self.high[bounded]) / 2
        for axis in np.flatnonzero(~bounded):
            ratios[axis] = _quantile(
                float(self.low[axis]), float(self.high[axis]), self._scale, 0.5
            )
        return unit(ratios @ self.frame)

    def _enclosure(self) -> tuple[Array, Array, float, float] | None:
        """A possible normal is c_p·y + e, with y in middle ± half, c_p >= least, |e| <= blur."""
        half = (self.high - self.low) / 2
        if not math.isfinite(half.sum()):
            return None
        middle = self.low + half
        blur, longest = length(self.slacks) + self.rounding, length(np.abs(middle) + half)
        if self.pivot_slack * longest + blur >= 1:  # the pivot's sign may be wrong
            return None
        return middle, half, (1 - blur) / longest, blur

    @property
    def radius(self) -> float:
        if (enclosure := self._enclosure()) is None:
            return math.pi
        middle, half, _, blur = enclosure
        if (sine := length(half) / length(middle)) >= 1:
            return math.pi
        return math.asin(sine) + math.asin(blur) + self.rounding

    def decide(self, directions: Array, margin: float) -> Array:
        if (enclosure := self._enclosure()) is None:
            return np.zeros(len(directions), dtype=bool)
        middle, half, least, blur = enclosure
        coordinates = directions @ self.frame.T
        clearance = np.abs(coordinates @ middle) - np.abs(coordinates) @ half
        return np.asarray(clearance * least > margin + blur + self.rounding)

    def guess(self, noise: float, rng: np.random.Generator) -> "BoxGuess":
        from alframe_version_spaces.box.noisy_search import BoxGuess  # it is a box itself

        return BoxGuess(self, noise)


def _quantile(low: float, high: float, scale: float, share: float) -> float:
    """A quantile of the centered Gaussian, cut to an interval."""
    if high - low < scale / 8:
        return low + share * (high - low)
    if high <= 0:
        return -_quantile(-high, -low, scale, 1 - share)
    if low > GAUSSIAN_TAIL * scale:
        return low + share * (min(high, 3 * low) - low)
    gaussian = NormalDist(0, scale)
    start, stop = gaussian.cdf(low), gaussian.cdf(high)
    return gaussian.inv_cdf(start + share * (stop - start))


@attrs.frozen
class Box(alframe.PlaneVersionSpace):
    """Proves a plane with close to the fewest labels possible. It has no options.

    It needs a manifold that can be asked anywhere, and is the default there. It learns only from
    its own questions, of which one for each dimension may be open. After a skip it asks elsewhere.

    Notes
    -----
    It works in a random frame, and picks the largest of a few coordinates of the normal as its
    pivot. It keeps an interval for the ratio of each other coordinate to the pivot. It always cuts
    the widest, at the median of a Gaussian whose scale it learns from the ratios so far. Its bound
    is 1 until every interval is finite, which takes two to three labels a dimension.

    Under `noise` it first searches with one answer a question, by bisecting a Bayesian belief about
    each ratio. It then confirms the faces around its guess by votes, and searches on where one
    fails. Only the winner of a vote enters the proof, so a misled search costs labels and nothing
    else. The bound stays at 1 during the search. With `max_labels` the search stops in time to
    confirm, at a `confidence` of up to about 0.999.

    A run keeps every answer in memory, so 4,096 dimensions take several gigabytes.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("euclidean", dim=3)
    >>> result = alframe.learn(space, lambda x: sum(x) > 1, version_space="box", error=1e-3, seed=0)
    >>> print(result.status, result.confidence)
    certified None
    """

    def start(self, frame: Array) -> BoxCell:
        return BoxCell(frame)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"box": Box}
