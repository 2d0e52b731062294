"""Hard bounds on the error of a plane under the own measure of `ranges`.

They are for planes only. Some trust a box whose corners are proven alike, which holds only
because both sides of a plane are convex. Normals are those of the box's positions.
"""

import math
from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array, by_blocks, length, lifted, unit
from alframe_manifolds.ranges.axis import Axis
from alframe_manifolds.ranges.box import LATTICE, Box, combinations, crosses
from alframe_manifolds.ranges.remainder import Remainder

COARSE_LATTICE = 2**11  # enough where the points only stand for the boxes between them
LINES = 2**17  # the most lines that a bound walks
BINS = 2**16
PROBES = 32
KNOTS = 256  # the most along an axis without steps
SUMMING = 1 + 1e-9  # covers the rounding in a sum of masses
INSET = 1e-6  # an asked corner may be on the boundary; a point this far inside it is not


def bound(box: Box, certificate: alframe.Certificate, normal: Array, radius: float) -> float:
    """The least of the bounds that apply, where the true normal is within `radius` of `normal`."""
    if not isinstance(box, Remainder):
        return box_bound(box, certificate, normal, radius)
    if box.listed is not None:
        return listed_bound(box, *box.listed, certificate, normal, radius)
    least = min(slab_bound(box, normal, radius), corner_bound(box, certificate, normal))
    in_box = box_bound(box, certificate, normal, radius)
    # Constraints raise no set's mass by more than they lower the whole's.
    return in_box / box.least_share if in_box < least * box.least_share else least


def box_bound(box: Box, certificate: alframe.Certificate, normal: Array, radius: float) -> float:
    """A bound under the measure of the whole box, as if it had no constraints."""
    axes = box.axes
    least = sweep_bound(axes, normal, radius)
    # Steps, or a boundary outside the limits, can keep the radius large with little in doubt.
    if all(axis.count for axis in axes):
        least = min(least, grid_bound(axes, certificate, normal, radius))
    least = min(least, histogram_bound(axes, normal, radius, least))
    if box.grid is None and (any(axis.count for axis in axes) or not crosses(normal)):
        least = min(least, lattice_bound(axes, certificate, least))
    return least


def sweep_bound(axes: Sequence[Axis], normal: Array, radius: float) -> float:
    """The mass that the boundary can sweep along one axis, as it turns by `radius`.

    Scale the true normal to normal + y, with |y| <= tan(radius), and let Z = (z, 1). On a line
    along axis k the two disagree on one interval, in which |normal·Z| <= |y·Z| <= |Y| + |y_k|,
    where Y leaves axis k out. So the interval is at most (|Y| + |y_k|) / |normal_k| long, which
    the axis's `crowding` turns into mass. Over the lines, E|Y| + |y_k| <= √2·(1 + |E z|)·|y|.
    """
    if radius >= math.pi / 2:
        return 1.0
    turn, slopes = math.tan(radius), np.abs(normal[:-1])
    rates, atoms = np.transpose([axis.crowding for axis in axes])
    mean = length(np.array([axis.mean_position for axis in axes]))
    usable = slopes > turn  # so that both normals rise the same way along the axis
    swept = math.sqrt(2) * (1 + mean) * turn / slopes[usable]
    return float(np.min(rates[usable] * swept + atoms[usable], initial=1.0))


def histogram_bound(axes: Sequence[Axis], normal: Array, radius: float, to_beat: float) -> float:
    """The mass of the slab in doubt, from the distribution of normal·Z over the steps.

    Many coarse axes together are finer than any one of them, which `sweep_bound` cannot see.
    """
    pairs = list(zip(axes, normal[:-1].tolist(), strict=True))
    terms = [(axis, slope) for axis, slope in pairs if 0 < axis.count <= BINS and slope]
    reach = math.sin(min(radius, math.pi / 2)) * math.sqrt(len(normal))
    reach += sum(abs(slope) for axis, slope in pairs if not 0 < axis.count <= BINS)
    if len(terms) < 2 or reach >= to_beat:
        return 1.0
    span = sum(abs(slope) for _, slope in terms)
    width = 2 * span / (BINS - len(terms) - 1)  # leaves room for each term to round up
    spectrum = np.ones(BINS // 2 + 1, dtype=complex)
    for axis, slope in terms:
        values = axis.value_at(np.arange(axis.count))
        heights = slope * np.clip(axis.position(values), -1, 1) + abs(slope)
        bins = np.rint(heights / width).astype(int)
        spectrum *= np.fft.rfft(np.bincount(bins, axis.mass(values, values), BINS))
    levels = np.arange(BINS) * width - span + normal[-1]
    inside = np.abs(levels) <= reach + (len(terms) + 1) * width / 2
    return float(np.fft.irfft(spectrum)[inside].sum()) * SUMMING + 1e-10  # the FFT's rounding


def grid_bound(
    axes: Sequence[Axis], certificate: alframe.Certificate, normal: Array, radius: float
) -> float:
    """Where all axes have steps: the mass of the unproven points, found line by line."""
    along = max(range(len(axes)), key=lambda k: axes[k].count)
    axis, others = axes[along], [*axes[:along], *axes[along + 1 :]]
    if not 0 < math.prod(other.count for other in others) <= LINES:
        return 1.0
    lines, weights, positions = np.zeros((1, 0)), np.ones(1), np.ones((1, 1))
    if others:
        lines = combinations([other.value_at(np.arange(other.count)) for other in others])
        weights = np.prod([a.mass(x, x) for a, x in zip(others, lines.T, strict=True)], axis=0)
        columns = [a.position(x) for a, x in zip(others, lines.T, strict=True)]
        positions = np.column_stack([*columns, np.ones(len(lines))])
    # A point is in doubt only if |normal·Z| <= sin(radius)·|Z|.
    reach = math.sin(min(radius, math.pi / 2)) * np.sqrt((positions**2).sum(axis=1) + 1)
    level, slope = positions @ np.delete(normal, along), normal[along] or 1e-100
    ends = np.sort([(-reach - level) / slope, (reach - level) / slope], axis=0)
    first, last = (axis.rank(axis.nearest(end)) for end in ends)
    counts = np.where((ends[0] > 1) | (ends[1] < -1), 0, last - first + 1).astype(int)
    if counts.sum(dtype=float) <= LATTICE:
        line = np.repeat(np.arange(len(lines)), counts)
        values = axis.value_at(
            first[line] + np.arange(len(line)) - (counts.cumsum() - counts)[line]
        )
        points = np.insert(lines[line], along, values, axis=1)
        if not len(points) or certificate.certain(_probes(points)).mean() > 0.5:
            unproven = ~certificate.certain(points)
            return min(float((weights[line] * axis.mass(values, values)) @ unproven) * SUMMING, 1.0)
    masses = axis.mass(axis.value_at(first), axis.value_at(last))
    return min(float((weights * masses) @ (counts > 0)) * SUMMING, 1.0)


def lattice_bound(axes: Sequence[Axis], certificate: alframe.Certificate, to_beat: float) -> float:
    """The mass of a lattice's boxes, but for those whose corners are all proven alike."""
    if 2 ** len(axes) > LATTICE:
        return 1.0
    stepped = any(axis.count for axis in axes)
    knots = _knots(axes, max(2 ** len(axes), COARSE_LATTICE if stepped else 0))
    directions = certificate.manifold.to_sphere(combinations(knots))
    (cell,) = certificate.cells
    sides = np.where(directions @ cell.center >= 0, 1, -1)
    if _unproven_mass(axes, knots, sides) >= min(to_beat, 0.6):
        return 1.0
    # An answer proves its own point. Only a margin carries over to the points between.
    margin = certificate.tolerance + 2 * certificate.manifold.rounding
    if cell.decide(_probes(directions), margin).mean() < (0.4 if stepped else 1):
        return 1.0
    unproven = _unproven_mass(axes, knots, sides * cell.decide(directions, margin))
    return min(unproven + 2 * certificate.manifold.rounding, 1.0)


def listed_bound(
    box: Box,
    points: Array,
    weights: Array,
    certificate: alframe.Certificate,
    normal: Array,
    radius: float,
) -> float:
    """The mass of the unproven points among all that there are."""
    margins = by_blocks(lambda rows: unit(lifted(box.positions(rows))) @ normal, points)
    doubtful = np.flatnonzero(np.abs(margins) <= (math.sin(radius) if radius < math.pi / 2 else 2))
    if 0 < len(doubtful) <= LATTICE and certificate.certain(_probes(points[doubtful])).mean() > 0.5:
        doubtful = doubtful[~certificate.certain(points[doubtful])]
    return min(float(weights[doubtful].sum()) * SUMMING, 1.0)


def slab_bound(box: Remainder, normal: Array, radius: float) -> float:
    """The mass of the slab in doubt, from any one independent part of a remainder.

    Given the other numbers, the slab confines that part's share of normal·Z to one interval. For
    a free axis its `crowding` gives the mass. A group of n plain ranges is uniform on a convex
    body, which holds the two cones over any section. So no section is larger than n times the
    volume over the width, and any two of its points bound the width from below.
    """
    if radius >= math.pi / 2:
        return 1.0
    thickness, bounds = 2 * math.sin(radius) * math.sqrt(len(normal)), [1.0]
    terms = box.positions(np.vstack([box.corners, box.cloud])) * normal[:-1]
    free = set(np.flatnonzero(normal[:-1]).tolist())
    for group in box.groups:
        free -= set(group.columns.tolist())
        width = float(np.ptp(terms[:, group.columns].sum(axis=1)))
        if width and _is_convex(group.box):
            bounds.append(len(group.columns) * thickness / width)
    for column in free:
        rate, atom = box.axes[column].crowding
        bounds.append(rate * thickness / abs(float(normal[column])) + atom)
    return min(bounds)


def corner_bound(box: Remainder, certificate: alframe.Certificate, normal: Array) -> float:
    """Next to nothing, where a convex remainder has all its corners proven alike."""
    if any(axis.count for axis in box.axes) or not all(_is_convex(g.box) for g in box.groups):
        return 1.0
    if (corners := box.all_corners) is None or len(corners) > LATTICE:
        return 1.0
    inner = corners + INSET * (corners.mean(axis=0) - corners)
    if len(np.unique(lifted(inner) @ normal >= 0)) > 1:
        return 1.0
    directions, (cell,) = certificate.manifold.to_sphere(box.on_axes(inner)), certificate.cells
    margin = certificate.tolerance + 2 * certificate.manifold.rounding
    if not all(cell.decide(rows, margin).all() for rows in (_probes(directions), directions)):
        return 1.0
    return 2 * len(box.axes) * INSET  # twice the shell, for the corners' rounding


def _is_convex(box: Box) -> bool:
    """Whether linear constraints leave a convex body of positions, with a uniform measure."""
    return not any(axis.count or axis.log for axis in box.axes)


def _probes(rows: Array) -> Array:
    """A few rows. Proofs are costly, and not worth trying for all while these fail."""
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), PROBES)).astype(int)])


def _unproven_mass(axes: Sequence[Axis], knots: list[Array], sides: Array) -> float:
    """`sides` holds 1, -1 or, where nothing is proven, 0 for each point of the lattice."""
    sides = sides.reshape([len(values) for values in knots])
    masses, outside = [], 0.0
    for position, (axis, values) in enumerate(zip(axes, knots, strict=True)):
        if axis.count:  # a box with only one value along the axis does not reach the next knot
            ranks = axis.rank(values)
            firsts, lasts = values, axis.value_at(np.append(ranks[1:], axis.count) - 1)
            ends = np.arange(len(values)) + np.append(np.diff(ranks) > 1, False)
        else:
            firsts, lasts, ends = values[:-1], values[1:], np.arange(1, len(values))
            outside += INSET
        first, last = sides.take(np.arange(len(ends)), position), sides.take(ends, position)
        sides = np.where(first == last, first, 0)
        masses.append(axis.mass(firsts, lasts))
    unproven = (sides == 0).astype(float)
    for mass in reversed(masses):
        unproven = unproven @ mass
    return float(unproven) + outside


def _knots(axes: Sequence[Axis], room: int) -> list[Array]:
    """Values along each axis: all of them where they fit, those with the fewest served first."""
    knots: dict[int, Array] = {}
    for position in sorted(range(len(axes)), key=lambda k: axes[k].count or math.inf):
        axis, share = axes[position], int(room ** (1 / (len(axes) - len(knots))) + 1e-9)
        if not axis.count:
            knots[position] = axis.nearest(np.linspace(INSET - 1, 1 - INSET, min(share, KNOTS)))
        elif axis.count <= share:
            knots[position] = axis.value_at(np.arange(axis.count))
        else:
            knots[position] = np.unique(axis.nearest(np.linspace(-1, 1, share)))
        room //= len(knots[position])
    return [knots[position] for position in range(len(axes))]
