"""Hard bounds on the error under the own measure of `ranges`."""

import math
from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array, length
from alframe_manifolds.axis import Axis

LATTICE = 2**14  # the most points that a bound tries to prove
COARSE_LATTICE = 2**11  # enough where the points only stand for the boxes between them
LINES = 2**17  # the most lines that a bound walks
BINS = 2**16
PROBES = 32
KNOTS = 256  # the most along an axis without steps
SUMMING = 1 + 1e-9  # covers the rounding in a sum of masses
INSET = 1e-6  # an asked corner may be on the boundary; a point this far inside it is not


def sweep_bound(axes: Sequence[Axis], normal: Array, radius: float) -> float:
    """The mass that the boundary can sweep along one axis, as it turns by `radius`.

    Scale the true normal to normal + y, with |y| <= tan(radius), and let Z = (z, 1). On a line
    along axis k the two disagree on one interval, in which |normal·Z| <= |y·Z| <= |Y| + |y_k|,
    where Y leaves axis k out. So the interval is at most (|Y| + |y_k|) / |normal_k| long, and it
    holds half that mass, plus one step. Over the lines, E|Y| + |y_k| <= √2·(1 + |E z|)·|y|.
    """
    if radius >= math.pi / 2:
        return 1.0
    turn, slopes = math.tan(radius), np.abs(normal[:-1])
    gaps = np.array([axis.gap for axis in axes])
    mean = length(np.minimum(gaps, 1) * [axis.log for axis in axes])  # only log steps are uneven
    usable = slopes > turn  # so that both normals rise the same way along the axis
    swept = math.sqrt(2) * (1 + mean) * turn / slopes[usable]
    return float(np.min((swept + gaps[usable]) / 2, initial=1.0))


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
        spectrum *= np.fft.rfft(np.bincount(bins, axis.mass_at(values), BINS))
    levels = np.arange(BINS) * width - span + normal[-1]
    inside = np.abs(levels) <= reach + (len(terms) + 1) * width / 2
    return float(np.fft.irfft(spectrum)[inside].sum()) * SUMMING + 1e-10  # the FFT's rounding


def grid_bound(axes: Sequence[Axis], certificate: alframe.Certificate, radius: float) -> float:
    """Where all axes have steps: the mass of the unproven points, found line by line."""
    (normal,) = certificate.normals
    along = max(range(len(axes)), key=lambda k: axes[k].count)
    axis, others = axes[along], [*axes[:along], *axes[along + 1 :]]
    if not 0 < math.prod(other.count for other in others) <= LINES:
        return 1.0
    lines, weights, positions = np.zeros((1, 0)), np.ones(1), np.ones((1, 1))
    if others:
        lines = combinations([other.value_at(np.arange(other.count)) for other in others])
        weights = np.prod([a.mass_at(x) for a, x in zip(others, lines.T, strict=True)], axis=0)
        columns = [a.position(x) for a, x in zip(others, lines.T, strict=True)]
        positions = np.column_stack([*columns, np.ones(len(lines))])
    # A point is in doubt only if |normal·Z| <= sin(radius)·|Z|.
    reach = math.sin(min(radius, math.pi / 2)) * np.sqrt((positions**2).sum(axis=1) + 1)
    level, slope = positions @ np.delete(normal, along), normal[along] or 1e-100
    ends = np.sort([(-reach - level) / slope, (reach - level) / slope], axis=0)
    first, last = (axis.steps_to(axis.nearest(end)) for end in ends)
    counts = np.where((ends[0] > 1) | (ends[1] < -1), 0, last - first + 1).astype(int)
    if counts.sum(dtype=float) <= LATTICE:
        line = np.repeat(np.arange(len(lines)), counts)
        values = axis.value_at(
            first[line] + np.arange(len(line)) - (counts.cumsum() - counts)[line]
        )
        points = np.insert(lines[line], along, values, axis=1)
        if not len(points) or certificate.certain(_probes(points)).mean() > 0.5:
            unproven = ~certificate.certain(points)
            return min(float((weights[line] * axis.mass_at(values)) @ unproven) * SUMMING, 1.0)
    masses = axis.mass_from(axis.value_at(first), axis.value_at(last) + axis.step)
    return min(float((weights * masses) @ (counts > 0)) * SUMMING, 1.0)


def lattice_bound(axes: Sequence[Axis], certificate: alframe.Certificate, to_beat: float) -> float:
    """The mass of a lattice's boxes, but for those whose corners are all proven alike."""
    if 2 ** len(axes) > LATTICE:
        return 1.0
    stepped = any(axis.step for axis in axes)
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


def combinations(values: Sequence[Array]) -> Array:
    """Every row that takes one value from each list. The last column changes fastest."""
    return np.stack(np.meshgrid(*values, indexing="ij"), axis=-1).reshape(-1, len(values))


def _probes(rows: Array) -> Array:
    """A few rows. Proofs are costly, and not worth trying for all while these fail."""
    return np.asarray(rows[np.linspace(0, len(rows) - 1, min(len(rows), PROBES)).astype(int)])


def _unproven_mass(axes: Sequence[Axis], knots: list[Array], sides: Array) -> float:
    """`sides` holds 1, -1 or, where nothing is proven, 0 for each point of the lattice."""
    sides = sides.reshape([len(values) for values in knots])
    masses, outside = [], 0.0
    for position, (axis, values) in enumerate(zip(axes, knots, strict=True)):
        if axis.step:  # a box with only one value along the axis does not reach the next knot
            edges = np.append(values, axis.top + axis.step)
            ends = np.arange(len(values)) + np.append(np.diff(values) > 1.5 * axis.step, False)
        else:
            edges, ends = values, np.arange(1, len(values))
            outside += INSET
        first, last = sides.take(np.arange(len(ends)), position), sides.take(ends, position)
        sides = np.where(first == last, first, 0)
        masses.append(axis.mass_from(edges[:-1], edges[1:]))
    unproven = (sides == 0).astype(float)
    for mass in reversed(masses):
        unproven = unproven @ mass
    return float(unproven) + outside


def _knots(axes: Sequence[Axis], room: int) -> list[Array]:
    """Values along each axis: all of them where they fit, those with the fewest served first."""
    knots: dict[int, Array] = {}
    for position in sorted(range(len(axes)), key=lambda k: axes[k].count or math.inf):
        axis, share = axes[position], int(room ** (1 / (len(axes) - len(knots))) + 1e-9)
        if not axis.step:
            knots[position] = axis.nearest(np.linspace(INSET - 1, 1 - INSET, min(share, KNOTS)))
        elif axis.count <= share:
            knots[position] = axis.value_at(np.arange(axis.count))
        else:
            knots[position] = np.unique(axis.nearest(np.linspace(-1, 1, share)))
        room //= len(knots[position])
    return [knots[position] for position in range(len(axes))]
