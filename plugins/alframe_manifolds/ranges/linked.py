"""Parameters that constraints tie together: exact samples of what is left, and its share."""

import functools
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe_manifolds.ranges.axis import Axis
from alframe_manifolds.ranges.constraints import FLAT, Inequalities

MAX_LINKED = 128
MAX_TRIES = 10_000  # for one sample
PIECES_PER_AXIS = 64  # times the number of axes, so that coarse pieces waste few tries
CLOUD = 1024
PILOT_TRIES = 2**20
BATCH = 2**18  # numbers


class Pieces(NamedTuple):
    """Runs of an axis's values, from `firsts` to `lasts`, and their masses."""

    firsts: Array
    lasts: Array
    masses: Array

    @classmethod
    def of(cls, axis: Axis, low: float, high: float, count: int) -> "Pieces":
        """At most `count`, which together hold every value from `low` to `high`."""
        edges = axis.nearest(np.linspace(axis.position(low), axis.position(high), count + 1))
        edges[[0, -1]] = low, high
        firsts, lasts = edges[:-1], edges[1:]
        if axis.count:
            start, stop = int(axis.rank(low)), int(axis.rank(high)) + 1
            ranks = (
                np.arange(start, stop) if stop - start <= count else np.unique(axis.rank(firsts))
            )
            firsts, lasts = axis.value_at(ranks), axis.value_at(np.append(ranks[1:], stop) - 1)
        return cls(firsts, lasts, axis.mass(firsts, lasts))


class Linked:
    """Draws by rejection from a tilted box, so that a small remainder costs few tries.

    For any weights w >= 0 and t = w·rows, every point left has t·x <= w·limits. Each axis is cut
    into pieces, and s is the least t·x in a cell of them. A cell is drawn in proportion to its
    mass times exp(-s), one axis at a time, and then a point from its own measure. A point that is
    left is kept with probability exp(s - w·limits). The tilt cancels, so samples are exact
    whatever w is. It is chosen to keep the most.
    """

    def __init__(self, columns: Array, inequalities: Inequalities, names: Sequence[str]) -> None:
        self.columns, self.inequalities, self.box = columns, inequalities, inequalities.box
        self._names = ", ".join(map(repr, names[:8])) + (" and more" if len(names) > 8 else "")
        if len(columns) > MAX_LINKED:
            raise ArgumentError(
                f"the constraints tie {len(columns):,} parameters together; "
                f"the limit is {MAX_LINKED}"
            )
        low, high = inequalities.enclosure
        if (low >= high).any():
            self._refuse()
        self._pieces = self._cut(PIECES_PER_AXIS * max(len(columns), 4))
        self._tilt()
        self.cloud, self._tries = self._pilot()
        spans = np.ptp(self.cloud, axis=0)
        spread = (self.cloud - self.cloud[0]) / np.where(spans, spans, 1)
        if np.linalg.matrix_rank(spread, FLAT) < min(len(columns), len(spread) - 1):
            self._refuse(flat=True)  # steps can be flat in a region that is not
        rows, limits = inequalities.within(inequalities.enclosure)
        depths = (limits - (self.cloud - low) / (high - low) @ rows.T).min(axis=1)
        self._anchor = self.cloud[depths.argmax()]

    def _refuse(self, flat: bool = False) -> NoReturn:
        depth = self.inequalities.depth()
        if depth < -FLAT:
            reason = "no point within the limits"
        elif flat or depth < FLAT:
            reason = (
                "only a flat set, as an equation does. Leave one parameter out, and let the "
                "oracle work it out from the others"
            )
        else:
            reason = (
                f"so little that a sample takes over {MAX_TRIES:,} tries, or no point on steps. "
                "Vary other quantities, such as the differences between parameters"
            )
        raise ArgumentError(f"the constraints on {self._names} leave {reason}")

    def _cut(self, count: int) -> list[Pieces]:
        ends = zip(self.box.axes, *self.inequalities.enclosure, strict=True)
        return [Pieces.of(axis, low, high, count) for axis, low, high in ends]

    def _tilt(self) -> None:
        from scipy.optimize import minimize

        low, high = ends = self.inequalities.enclosure
        rows, limits = self.inequalities.within(ends)
        # One row an axis, filled up with pieces of no mass.
        table = np.zeros((3, len(low), max(len(pieces.masses) for pieces in self._pieces)))
        for k, (firsts, lasts, masses) in enumerate(self._pieces):
            width = high[k] - low[k]
            table[:, k, : len(masses)] = (firsts - low[k]) / width, (lasts - low[k]) / width, masses
        with np.errstate(divide="ignore"):
            log_masses = np.log(np.maximum(table[2], 0))

        def tilted(weights: Array) -> tuple[Array, Array, Array, float]:
            slopes = (weights @ rows)[:, None]
            corners = np.where(slopes > 0, table[0], table[1])
            logarithms = log_masses - slopes * corners
            peaks = logarithms.max(axis=1, keepdims=True)
            chances = np.exp(logarithms - peaks)
            totals = chances.sum(axis=1, keepdims=True)
            return corners, slopes, chances / totals, float((peaks + np.log(totals)).sum())

        def log_tries(weights: Array) -> tuple[float, Array]:
            corners, _, chances, log_total = tilted(weights)
            return log_total + weights @ limits, limits - rows @ (chances * corners).sum(axis=1)

        start, bounds = np.zeros(len(rows)), [(0, 1e6)] * len(rows)
        weights = minimize(log_tries, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        corners, slopes, chances, _ = tilted(weights)
        self._heights, self._ceiling = slopes * corners, float(weights @ limits)
        self._cumulative = np.cumsum(chances, axis=1)
        self._cumulative /= self._cumulative[:, -1:]

    def _try(self, count: int, rng: np.random.Generator) -> Array:
        """What is kept of `count` tries."""
        picks = np.array([np.searchsorted(c, rng.random(count), "right") for c in self._cumulative])
        heights = np.take_along_axis(self._heights, picks, axis=1).sum(axis=0)
        picks = picks[:, rng.exponential(size=count) >= self._ceiling - heights]
        columns = []
        for axis, pieces, pick in zip(self.box.axes, self._pieces, picks, strict=True):
            firsts, lasts, masses = (entries[pick] for entries in pieces)
            below = 1 - axis.mass(firsts, np.array(axis.top))
            values = axis.quantile(below + masses * rng.random(len(pick)))
            columns.append(np.clip(values, firsts, lasts))
        points = np.column_stack(columns)
        return np.asarray(points[self.inequalities.keep(points)])

    def _pilot(self) -> tuple[Array, float]:
        """Some samples, the same each time, and the tries that one takes."""
        rng, batches, tried, kept = np.random.default_rng(0), [], 0, 0
        while kept < CLOUD and tried < PILOT_TRIES:
            batches.append(self._try(4 * CLOUD, rng))
            tried, kept = tried + 4 * CLOUD, kept + len(batches[-1])
            if tried > (kept + 8) * MAX_TRIES:
                self._refuse()
        return np.vstack(batches)[:CLOUD], tried / kept

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        points, done = np.empty((count, len(self.columns))), 0
        most = BATCH // max(self.inequalities.rows.shape)
        while done < count:
            kept = self._try(min(int((count - done + 4) * self._tries * 1.1), most), rng)
            points[done : done + len(kept)] = kept[: count - done]
            done += len(kept)
        return points

    def pulled_in(self, points: Array) -> Array:
        return self.inequalities.pulled_toward(self._anchor, points, self.box)

    @functools.cached_property
    def least_share(self) -> float:
        """A proven lower bound on the mass left: that of lattice cells that are left whole.

        Samples only suggest which cells to try.
        """
        best = 0.0
        for count in np.unique(np.geomspace(2, 2**16, 31).astype(int)).tolist():
            cut = self._cut(count)
            pairs = zip(cut, self.cloud.T, strict=True)
            picks = [np.searchsorted(pieces.firsts, x, "right") - 1 for pieces, x in pairs]
            cells = np.unique(picks, axis=1)
            firsts, lasts, masses = np.stack(
                [np.array(pieces)[:, pick] for pieces, pick in zip(cut, cells, strict=True)], axis=2
            )
            best = max(best, float(masses.prod(axis=1) @ self.inequalities.keep(firsts, lasts)))
        return best * (1 - 1e-9)
