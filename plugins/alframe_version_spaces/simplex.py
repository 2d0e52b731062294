"""Spherical subdivision: Definition 2 of the paper."""

import functools
import math
from collections.abc import Sequence

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, length, unit

ALFRAME_API = 1

TIE = 1e-8  # the favour that a vertex gains by outliving one cut per coordinate
FLAT = 0.4  # beyond this overhang, slack enlarges the simplex as fast as cuts shrink it


class SimplexCell(alframe.Cell):
    """A spherical simplex, halved across a longest edge.

    Facet i lies opposite vertex i, at the distance heights[i], and is always a direction that
    was really asked. The dual basis is facets/heights, so a cut costs O(n). Nothing in that
    bookkeeping is trusted: `radius` measures the vertices against the facets afresh.
    """

    def __init__(self, frame: Array) -> None:
        size = len(frame)
        self.vertices, self.facets = frame.copy(), frame.copy()
        self.heights, self.slacks = [1.0] * size, [0.0] * size
        self.flatness = 0.0  # the sum of slacks over heights
        self.unsigned = dict.fromkeys(range(size))  # axes whose sign is still to be asked
        self.chords = 2 * (1 - np.eye(size))  # squared
        self.favour = 1 + TIE * np.arange(size, 0, -1) / size  # a little higher for older vertices
        # At least each vertex's longest chord, times its favour. No cut lengthens a chord.
        self.claims = 2 * self.favour
        self.n_cuts = 0
        self.stride = min(1 + size * size // 200, size)
        self._proposal: tuple[int, int, Array, float] | None = None

    def propose(self, request: alframe.Request) -> Sequence[Array]:
        if self.unsigned:
            wanted = request.count + len(request.pending) + len(request.skipped)
            return [self.facets[i] for i, _ in zip(self.unsigned, range(wanted), strict=False)]
        if self._proposal is None:
            if self.flatness > FLAT:
                return []
            self._proposal = self._bisector(*self._longest_edge())
        return [self._proposal[2]]

    def _longest_edge(self) -> tuple[int, int]:
        """Among ties, the one with the oldest ends: any other choice flattens the simplex."""
        while True:
            a = int(self.claims.argmax())
            row = self.chords[a]
            claim = row.item(row.argmax()) * self.favour.item(a)
            if claim >= self.claims.item(a):
                return a, int((row * self.favour).argmax())
            self.claims[a] = claim

    def _bisector(self, a: int, b: int) -> tuple[int, int, Array, float]:
        """The plane through the edge's midpoint and every other vertex, and its height over a."""
        normal = self.facets[a] - self.facets[b] * (self.heights[a] / self.heights[b])
        norm = length(normal)
        normal /= norm
        return a, b, normal, self.heights[a] / norm

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        for reading in ("center", "_offsets", "_extent", "radius"):
            self.__dict__.pop(reading, None)
        # A copy of the facet's rounding pays in advance for measuring it against the vertices.
        slack += len(direction) * EPS / 2
        if self.unsigned:
            self._take_sign(direction, label, slack)
            return
        proposal, self._proposal = self._proposal, None
        if proposal is None or proposal[2].tobytes() != direction.tobytes():
            proposal = self._recognise(direction)
        if proposal:
            a, b, _, height = proposal
            if label:
                self._halve(a, b, direction, height, slack)
            else:
                self._halve(b, a, -direction, height, slack)

    def _recognise(self, direction: Array) -> tuple[int, int, Array, float] | None:
        """The edge that a stored cut bisects, if any."""
        sides = self.vertices @ direction
        a, b = int(sides.argmax()), int(sides.argmin())
        proposal = self._bisector(a, b) if a != b else None
        return (
            proposal
            if proposal and length(proposal[2] - direction) < 1e-6 * proposal[3] + 1e-14
            else None
        )

    def _take_sign(self, direction: Array, label: bool, slack: float) -> None:
        axis = next(iter(self.unsigned))
        if abs(self.facets[axis] @ direction) < 0.9:
            axis = int(np.abs(self.facets @ direction).argmax())
        if axis in self.unsigned and length(self.facets[axis] - direction) < 1e-9:
            del self.unsigned[axis]
            self.vertices[axis] = self.facets[axis] = direction if label else -direction
            self.slacks[axis] = slack
            self.flatness += slack

    def _halve(self, kept: int, lost: int, facet: Array, height: float, slack: float) -> None:
        chords = self.chords
        edge = chords.item(kept, lost)
        middle = self.vertices[lost]
        middle += self.vertices[kept]
        norm = length(middle)
        middle /= norm
        heights, slacks = self.heights, self.slacks
        self.flatness += slack / height - slacks[kept] / heights[kept]
        self.flatness += (norm - 1) * slacks[lost] / heights[lost]
        self.facets[kept], heights[kept], slacks[kept] = facet, height, slack
        heights[lost] /= norm
        row = chords[lost]
        row += chords[kept]
        row -= 2 * edge / (2 + norm)
        row /= norm
        row[lost] = 0
        chords[:, lost] = row
        self.n_cuts += 1
        self.favour[lost] = 1 - TIE * self.n_cuts / len(row)
        if self.n_cuts % (8 * len(row)) == 0:  # before rounding builds up
            self.chords = self._measure_chords()
            self.claims = self.chords.max(axis=1) * self.favour

    @functools.cached_property
    def center(self) -> Array:
        if self.unsigned:
            signed = np.delete(self.vertices, list(self.unsigned), axis=0)
            return unit(signed.sum(axis=0) if len(signed) else self.vertices[0])
        return unit(np.ones(len(self.vertices)) @ self.vertices)

    @functools.cached_property
    def _offsets(self) -> tuple[Array, Array]:
        """The vertices as seen from the center, where edges keep their digits; and squared."""
        offsets = self.vertices - self.center
        return offsets, np.einsum("ij,ij->i", offsets, offsets)

    def _measure_chords(self) -> Array:
        offsets, squares = self._offsets
        chords: Array = (-2 * offsets) @ offsets.T
        chords += squares
        chords += squares[:, None]
        return chords

    @functools.cached_property
    def _extent(self) -> tuple[float, float]:
        """The angle from the center to the farthest vertex, and the overhang.

        Write a possible normal as Σ λᵢvᵢ. The overhang N bounds the sum of the negative λᵢ.
        Facet i gives hᵢλᵢ >= -slackᵢ - ρᵢ·Σ|λ|, with ρᵢ its largest miss of another vertex,
        and Σ|λ| <= N + (1 + N)/cos(farthest). Solving for N gives the formula below.
        """
        farthest = 2 * math.asin(math.sqrt(self._offsets[1].max()) / 2)
        sides = self.vertices @ self.facets.T
        rounding = len(sides) * EPS / 2
        heights = sides.diagonal() - rounding
        if heights.min() <= 0:
            return farthest, math.inf
        sides.flat[:: len(sides) + 1] = 0
        inverses, secant = 1 / heights, 1 / math.cos(farthest)
        misses = float((np.abs(sides, out=sides).max(axis=0) + rounding) @ inverses)
        slack = float((np.array(self.slacks) - rounding) @ inverses)
        room = 1 - misses * (1 + secant)
        return farthest, (slack + misses * secant) / room if room > 0 else math.inf

    @functools.cached_property
    def radius(self) -> float:
        if self.unsigned:
            return math.pi
        farthest, overhang = self._extent
        sin, cos, radius = math.sin(farthest), math.cos(farthest), math.pi
        if (along := (1 - overhang) * cos - overhang) > 0:
            radius = math.atan2(sin, along)
        across = (1 + overhang + overhang * cos) * sin / cos
        if overhang < 1 and across < 1 and across**2 + overhang**2 < 1:  # not the opposite cap
            radius = min(radius, math.asin(across))
        return min(radius + (len(self.heights) + 8) * EPS, math.pi)

    @property
    def diameter(self) -> float:
        """The longest edge, enlarged for slack."""
        if (radius := self.radius) >= math.pi / 2:
            return math.pi
        farthest, overhang = self._extent
        chord = math.sqrt(self._measure_chords().max())
        # A normal is its positive part, which lies in the simplex, moved by at most this much.
        shift = 2 * overhang * chord / math.cos(farthest) / (1 - overhang)
        edge = 2 * math.asin(chord / 2) + 2 * math.asin(min(shift, 1.0))
        return min(edge + (len(self.heights) + 8) * EPS, 2 * radius)


@attrs.frozen
class Simplex(alframe.PlaneVersionSpace):
    """The paper's method: find the normal's orthant, and keep halving a longest edge.

    It proves a plane, has no options, and needs a manifold that can be asked anywhere. It takes
    more labels than ``"box"``, and more so as the dimension grows. It learns only from its own
    questions, and after the orthant only one is open at a time. It has no other question to offer
    after a skip, so the run then ends as ``precision``. Under `noise`, every cut is voted on.

    Ties between longest edges go to the edge with the oldest ends, which keeps the simplex from
    going flat.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("sphere", dim=2)
    >>> settings = {"version_space": "simplex", "diameter": 0.01, "seed": 0}
    >>> alframe.learn(space, lambda x: x[0] > x[1], **settings).radii[0] < 0.01
    True
    """

    def start(self, frame: Array) -> SimplexCell:
        return SimplexCell(frame)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"simplex": Simplex}
