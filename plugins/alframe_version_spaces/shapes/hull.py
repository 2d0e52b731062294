"""The convex hull of some positions, as half-spaces that err inward."""

from __future__ import annotations

import attrs
import numpy as np

from alframe.geometry import Array, blocks, lifted
from alframe_version_spaces.shapes.scale import Scale

ARITHMETIC = 1e-12  # far more than the rounding of a height, which is a sum of six terms near 1
FLAT = 1e-7  # a hull that is thinner proves nothing; Qhull joggles points by about 1e-11
CACHED = 8  # blocks are this much smaller than usual, to stay in the processor's cache
SIDES = (1, 2, 12, 24, 32)  # of a shadow that are tried first, by the number of dimensions


@attrs.frozen(eq=False)
class Hull:
    """Qhull is trusted only to cover the surface with simplices.

    Each half-space is drawn back until its simplex lies wholly outside, so what they all leave
    is inside the surface, however wrong the normal of a sliver may be.
    """

    planes: Array
    """A column a facet. With a 1 after a position, it gives the height above that facet."""
    margins: Array
    """How far the slack reaches across each facet."""
    levels: Array
    """The facets at one exact value of a parameter. A position right on them needs no slack."""
    ridges: Array
    """Two rows: the facets that meet."""
    vertices: Array
    """Rows of the positions."""

    @classmethod
    def around(cls, positions: Array, scale: Scale) -> Hull | None:
        """None if the positions are flat."""
        if len(positions) <= positions.shape[1] or not (surface := _surface(positions)):
            return None
        normals, simplices, neighbours = surface
        corners = positions[simplices]
        offsets = np.einsum("fvd,fd->fv", corners, normals).min(axis=1)
        middle = positions.mean(axis=0)
        depth = np.min(offsets - normals @ middle)
        first = corners[:, 0]
        outermost = (first == positions.min(axis=0)) | (first == positions.max(axis=0))
        level = (corners == corners[:, :1]).all(axis=1) & outermost & scale.is_exact(first)
        levels = np.flatnonzero(level.any(axis=1))
        across = np.eye(len(middle))[level[levels].argmax(axis=1)]
        normals[levels] = across * np.sign(first[levels] - middle)
        offsets[levels] = (normals[levels] * first[levels]).sum(axis=1)
        if not min(depth, np.min(offsets - normals @ middle)) > FLAT:
            return None
        facets, sides = np.nonzero(neighbours > np.arange(len(normals))[:, None])
        ridges = np.array([facets, neighbours[facets, sides]])
        planes = np.vstack([normals.T, -offsets])
        margins = np.abs(normals) @ scale.slack + ARITHMETIC
        return cls(planes, margins, levels, ridges, np.unique(simplices))

    def heights(self, positions: Array) -> Array:
        return np.asarray(lifted(positions) @ self.planes)

    def _reaches(self, positions: Array) -> Array:
        """The heights that the positions may have, with their slack."""
        heights = self.heights(positions)
        reaches = heights + self.margins
        reaches[:, self.levels] *= heights[:, self.levels] != 0
        return np.asarray(reaches)

    def holds(self, positions: Array) -> Array:
        """A mask of the positions that are inside, with the slack to spare."""
        ceilings = -self.margins
        ceilings[self.levels] = 0  # there the sign of a height is exact
        few = np.s_[:: 1 + len(ceilings) // 32]  # these turn most of the others away
        held = np.asarray((lifted(positions) @ self.planes[:, few] <= ceilings[few]).all(axis=1))
        likely = np.flatnonzero(held)
        for block in blocks(len(likely), CACHED * len(self.margins)):
            rows = likely[block]
            held[rows] = (self.heights(positions[rows]) <= ceilings).all(axis=1)
        return held

    def would_hold(self, added: Array, positions: Array) -> Array:
        """For each pair of rows, whether the hull would hold the position once one is added.

        It does if the position, with its slack, is a share s of the added one plus 1 - s of a
        point in the hull. Heights are linear, so each facet bounds s from one side.
        """
        held = np.zeros(len(positions), dtype=bool)
        for rows in blocks(len(positions), CACHED * len(self.margins)):
            far, near = self.heights(added[rows]), self._reaches(positions[rows])
            least = (near / np.where(far > ARITHMETIC, far, np.inf)).max(axis=1, initial=0)
            share = least * (1 + 1e-14)
            held[rows] = (share < 1) & (share[:, None] * far >= near).all(axis=1)
        return held

    def shadows(self, positions: Array) -> Shadows:
        size = len(self.planes)
        sides = np.zeros((SIDES[size - 2], size, len(positions)), dtype=np.float32)
        for rows in blocks(len(positions), self.ridges.shape[1]):
            near = self._reaches(positions[rows])
            seen = near > 0
            owners, horizon = np.nonzero(seen[:, self.ridges[0]] != seen[:, self.ridges[1]])
            owners, firsts, counts = np.unique(owners, return_index=True, return_counts=True)
            spread = firsts + np.arange(len(sides))[:, None] * counts // len(sides)
            one, other = self.ridges[:, horizon[spread]]
            first, second = np.abs(near[owners, one]), np.abs(near[owners, other])
            # The plane through the ridge and the position is a mix of the two facets.
            mixed = (second * self.planes[:, one] + first * self.planes[:, other]) / (
                first + second
            )
            sides[:, :, rows.start + owners] = mixed.swapaxes(0, 1)
        return Shadows(self, positions, sides)


@attrs.frozen(eq=False)
class Shadows:
    """Behind each of some positions, the cone of those that would bring it into the hull."""

    hull: Hull
    positions: Array
    sides: Array
    """Some sides of each cone. They only pick the pairs that `would_hold` then decides."""

    def at(self, rows: Array | slice) -> Shadows:
        return Shadows(self.hull, self.positions[rows], self.sides[:, :, rows])

    def _depths(self, positions: Array) -> Array:
        rows = lifted(positions).astype(np.float32)
        depths = rows @ self.sides[0]
        for side in self.sides[1:]:
            np.minimum(depths, rows @ side, out=depths)
        return np.asarray(depths + 1e-5)  # for the rounding of float32

    def each(self, positions: Array) -> Array:
        """For each position, a mask of the cones that it is in."""
        within = self._depths(positions) >= 0
        rows, cones = np.nonzero(within)
        within[rows, cones] = self.hull.would_hold(positions[rows], self.positions[cones])
        return within

    def cover(self, sets: Array) -> Array:
        """A mask of the sets of positions that lie in one cone, and so does all between them."""
        if len(sets) < 256 or len(self.positions) < 32:
            return self._cover(sets)
        covered = self.at(np.s_[::6]).cover(sets)  # cones overlap, so a few of them find most
        covered[~covered] = self._cover(sets[~covered])
        return covered

    def _cover(self, sets: Array) -> Array:
        covered, (_, each, size) = np.zeros(len(sets), dtype=bool), sets.shape
        count = len(self.positions)
        for block in blocks(len(sets) if count else 0, CACHED * each * count):
            depths = (
                self._depths(sets[block].reshape(-1, size)).reshape(-1, each, count).min(axis=1)
            )
            rows = np.arange(len(depths))
            while len(rows := rows[depths[rows].max(axis=1) >= 0]):
                cones = depths[rows].argmax(axis=1)
                tips = np.repeat(self.positions[cones], each, axis=0)
                held = self.hull.would_hold(sets[block][rows].reshape(-1, size), tips)
                found = covered[block.start + rows] = held.reshape(-1, each).all(axis=1)
                depths[rows, cones] = -1
                rows = rows[~found]
        return covered


def _surface(positions: Array) -> tuple[Array, Array, Array] | None:
    """Each facet's outward normal, its corners and its neighbours."""
    from scipy.spatial import ConvexHull, QhullError

    if positions.shape[1] == 1:
        ends = np.array([[positions.argmin()], [positions.argmax()]])
        return np.array([[-1.0], [1.0]]), ends, np.array([[1], [0]])
    try:
        # Joggled, points in one plane give plain simplices. Merged facets may overlap or fail.
        hull = ConvexHull(positions, qhull_options="QJ")
    except QhullError:
        return None
    return hull.equations[:, :-1].copy(), hull.simplices, hull.neighbors
