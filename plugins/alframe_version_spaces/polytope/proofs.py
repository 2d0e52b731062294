"""What a set of cuts proves about a unit normal c with rows·c >= -slacks.

Every proof is a sum of cuts with non-negative multipliers, added up here. A linear program only
suggests the multipliers, so a poor solution weakens a bound and cannot make it false.
"""

from __future__ import annotations

import functools
import math

import attrs
import numpy as np

from alframe.geometry import EPS, Array, length
from alframe_version_spaces.polytope.interior import BATCH, Center, maximise

MOST_WALLS = 2048
SUBSTITUTIONS = 6


def _summed(multipliers: Array, rows: Array, slacks: Array) -> tuple[Array, Array]:
    """New cuts that follow from the old, with slack for the rounding of the sums."""
    multipliers = np.maximum(multipliers, 0)
    rounding = (len(rows) + 4 * rows.shape[1]) * EPS
    return multipliers @ rows, multipliers @ (slacks * (1 + rounding) + rounding)


def _worse_side(values: Array) -> Array:
    """The larger of each axis's two entries, one for each of its ends."""
    return np.asarray(np.maximum(*np.split(values, 2)))


@attrs.frozen(eq=False)
class Enclosure:
    """Every possible c has t = center·c >= least > 0, and |axes·c| <= t·widths."""

    least: float
    widths: Array
    witnesses: Array
    """Points of the slice near its extremes."""


@attrs.frozen(eq=False, slots=False)
class Slice:
    """The cuts in the plane that touches the sphere at the center: c = center + (x·scales)·axes."""

    center: Array
    axes: Array
    scales: Array
    rows: Array
    slacks: Array
    near: Array
    """The positions of the cuts that the programs use."""
    heights: Array
    """How far the center is inside each of those."""

    @classmethod
    def at(cls, center: Center, rows: Array, slacks: Array, depth: float) -> Slice:
        """The slice whose programs leave out the cuts more than `depth` spreads away."""
        normal = center.direction
        tangent = np.linalg.qr(normal[:, None], mode="complete")[0][:, 1:].T
        turn, scales, _ = np.linalg.svd(tangent @ spread_root(center), full_matrices=False)
        axes, scales = turn.T @ tangent, np.maximum(scales, EPS**2)
        spreads = np.linalg.norm((rows @ axes.T) * scales, axis=1) + EPS**2
        heights = rows @ normal + slacks / max(length(center.point), EPS)
        heights = np.maximum(heights, spreads / 100)
        near = np.argsort(heights / spreads, kind="stable")[:MOST_WALLS]
        near = near[heights[near] <= depth * spreads[near]]
        return cls(normal, axes, scales, rows, slacks, near, heights[near])

    @functools.cached_property
    def _walls(self) -> Array:
        return np.asarray(
            -(self.rows[self.near] @ self.axes.T) * self.scales / self.heights[:, None]
        )

    def _summed(self, multipliers: Array) -> tuple[Array, Array]:
        return _summed(multipliers / self.heights, self.rows[self.near], self.slacks[self.near])

    def reaches(self, directions: Array, depth: float | Array) -> Array:
        """A mask of the rows for which a normal with row·c < -depth was found. It is no proof."""
        aims, goals = -(directions @ self.axes.T) * self.scales, directions @ self.center + depth
        found = self._along_rays(aims) > goals
        points, _ = maximise(self._walls, aims[~found], goals[~found])
        found[~found] = np.einsum("ij,ij->i", aims[~found], points) > goals[~found]
        return np.asarray(found)

    def _along_rays(self, aims: Array) -> Array:
        """What each aim reaches by heading straight for a wall."""
        steepest = (aims @ self._walls.T).max(axis=1, initial=1e-100)
        return np.asarray(np.einsum("ij,ij->i", aims, aims) / steepest)

    @functools.cached_property
    def enclosure(self) -> Enclosure | None:
        """A box around the possible normals; None while they fill no less than a hemisphere."""
        size = len(self.axes)
        if len(self.near) < size:
            return None
        ends = np.vstack([np.eye(size), -np.eye(size)])
        witnesses, multipliers = maximise(self._walls, ends * self.scales)
        sums, slacks = self._summed(multipliers)
        # With y = axes·c, each sum says: end·y <= (sum·center)·t + slack + residue·|y|.
        residues = np.abs(sums @ self.axes.T + ends)
        slopes, offsets = np.zeros(size), np.ones(size)  # |y| <= slopes·|t| + offsets
        for _ in range(SUBSTITUTIONS):
            slopes = _worse_side(np.abs(sums @ self.center) + residues @ slopes)
            offsets = _worse_side(slacks + residues @ offsets)
        slope, offset = length(slopes), length(offsets)
        if not (offset < 0.99 and slope < 1e6):
            return None
        # t² + |y|² = 1 keeps |t| away from zero.
        least = (math.sqrt(1 + slope**2 - offset**2) - slope * offset) / (1 + slope**2)
        least *= 1 - 1e-9
        box = Enclosure(least, (slopes + offsets / least) * (1 + 1e-9), witnesses)
        # The box opposite is ruled out by any cut that clears this one.
        rows = np.vstack([self.rows, sums[:size] + sums[size:]])
        slacks = np.concatenate([self.slacks, slacks[:size] + slacks[size:]])
        return box if (self._floor(box, rows) > slacks).any() else None

    def _floor(self, box: Enclosure, vectors: Array) -> Array:
        """A lower limit on vector·c over the box."""
        lowest = vectors @ self.center - np.abs(vectors @ self.axes.T) @ box.widths
        rounding = 4 * len(self.center) * EPS * np.linalg.norm(vectors, axis=1)
        return np.asarray(np.where(lowest > 0, lowest * box.least, lowest) - rounding)

    def proves(self, directions: Array, margin: float) -> Array:
        """A mask of the rows with row·c > margin for every possible normal."""
        if (box := self.enclosure) is None:
            return np.zeros(len(directions), dtype=bool)
        proven = self._floor(box, directions) > margin
        doubtful = np.flatnonzero(~proven)
        count = max(1, BATCH // (len(self.near) + 2 * len(self.center)))
        for start in range(0, len(doubtful), count):
            part = doubtful[start : start + count]
            aims = -(directions[part] @ self.axes.T) * self.scales
            goals = directions[part] @ self.center - margin / box.least
            reached = np.maximum((aims @ box.witnesses.T).max(axis=1), self._along_rays(aims))
            hopeful = reached < goals
            part = part[hopeful]
            sums, slacks = self._summed(maximise(self._walls, aims[hopeful], goals[hopeful])[1])
            proven[part] = self._floor(box, directions[part] - sums) > margin + slacks
        return np.asarray(proven)


def spread_root(center: Center) -> Array:
    """A root of the covariance of the normals, across the center's direction."""
    along = center.direction @ center.shape
    across = center.shape - np.outer(center.shape @ along, along / (along @ along))
    return np.asarray(across / max(length(center.point), EPS))


def refutes(center: Center, rows: Array, slacks: Array) -> bool:
    """Whether every vector that satisfies the cuts is shorter than 1, as zero is."""
    axes = np.linalg.svd(center.shape)[0].T
    ends = np.vstack([axes, -axes])
    heights = np.maximum(rows @ center.point + slacks, slacks / 100)
    _, multipliers = maximise(-(rows @ center.shape) / heights[:, None], ends @ center.shape)
    sums, limits = _summed(multipliers / heights, rows, slacks)
    residues = np.abs((sums + ends) @ axes.T)
    widths = np.ones(len(axes))
    for _ in range(SUBSTITUTIONS):
        widths = np.minimum(widths, _worse_side(limits + residues @ widths))
    return length(widths) < 1 - 1e-9


def conflict_among(center: Center, rows: Array, slacks: Array) -> Array:
    """The positions of a few cuts that no unit normal satisfies, or none if that is not proven."""
    from scipy.optimize import nnls

    if not refutes(center, rows, slacks):
        return np.arange(0)
    # Few cuts that add up to zero: in general one more than there are coordinates.
    scaled = rows @ center.shape
    scaled /= np.linalg.norm(scaled, axis=1, keepdims=True)
    system = np.vstack([scaled.T, np.ones(len(rows))])
    balance, _ = nnls(system, np.eye(len(system))[-1], maxiter=100 * len(rows))
    tightness = np.linalg.norm(rows @ center.shape, axis=1) / (rows @ center.point + slacks)
    order = np.lexsort((-tightness, -balance))
    count = max(int(np.count_nonzero(balance)), len(system))
    while count < len(rows):
        chosen = order[:count]
        if refutes(center.moved(rows[chosen], slacks[chosen]), rows[chosen], slacks[chosen]):
            return chosen
        count += 1 + count // 4
    return order
