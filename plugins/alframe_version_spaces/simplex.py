"""Spherical subdivision: Definition 2 of the paper."""

import math
from collections.abc import Sequence

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, length, unit

ALFRAME_API = 1

TIE = 1e-6  # squared edges this close in length may count as equal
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
        self.longest = np.full(size, 2.0)  # at least each row's largest chord
        self.favour = (
            1 + TIE * np.arange(size, 0, -1) / size / 64
        )  # a little higher for older vertices
        self.n_cuts = 0
        self.stride = min(1 + size * size // 200, size)
        self._proposal: tuple[int, int, Array, float] | None = None
        self._measured: tuple[Array, float, float] | None = None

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
        longest = self.longest
        while True:
            a = int((longest * self.favour).argmax())
            row = self.chords[a]
            b = int((row * self.favour).argmax())
            if row[b] >= longest[a] * (1 - TIE):
                return a, b
            longest[a] = row[b]

    def _bisector(self, a: int, b: int) -> tuple[int, int, Array, float]:
        """The plane through the edge's midpoint and every other vertex, and its height over a."""
        normal = self.facets[a] - self.facets[b] * (self.heights[a] / self.heights[b])
        norm = length(normal)
        normal /= norm
        return a, b, normal, self.heights[a] / norm

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        self._measured = None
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
        edge = float(chords[kept, lost])
        total = self.vertices[kept] + self.vertices[lost]
        norm = length(total)
        np.divide(total, norm, out=self.vertices[lost])
        heights, slacks = self.heights, self.slacks
        self.flatness += slack / height - slacks[kept] / heights[kept]
        self.flatness += (norm - 1) * slacks[lost] / heights[lost]
        self.facets[kept], heights[kept], slacks[kept] = facet, height, slack
        heights[lost] /= norm
        row = (chords[kept] + chords[lost] - 2 * edge / (2 + norm)) / norm
        row[lost] = 0
        chords[lost] = chords[:, lost] = row
        np.maximum(self.longest, row, out=self.longest)
        self.longest[lost] = row[row.argmax()]
        self.n_cuts += 1
        self.favour[lost] = 1 - TIE * self.n_cuts / len(row) / 64
        if self.n_cuts % (8 * len(row)) == 0:  # before rounding builds up
            self.chords = self._measure_chords()
            self.longest = self.chords.max(axis=1)

    def _measure_chords(self) -> Array:
        offsets = self.vertices - self.vertices.mean(axis=0)
        products = offsets @ offsets.T
        squares = products.diagonal()
        return np.asarray(squares[:, None] + squares - 2 * products)

    @property
    def center(self) -> Array:
        if self.unsigned:
            signed = np.delete(self.vertices, list(self.unsigned), axis=0)
            return unit(signed.sum(axis=0) if len(signed) else self.vertices[0])
        return unit(self.vertices.sum(axis=0))

    def _measure(self) -> tuple[Array, float, float]:
        """The center, the angle to the farthest vertex, and the overhang.

        Write a possible normal as Σ λᵢvᵢ. The overhang N bounds the sum of the negative λᵢ.
        Facet i gives hᵢλᵢ >= -slackᵢ - ρᵢ·Σ|λ|, with ρᵢ its largest miss of another vertex,
        and Σ|λ| <= N + (1 + N)/cos(farthest). Solving for N gives the formula below.
        """
        if self._measured is None:
            center = self.center
            offsets = self.vertices - center
            farthest = 2 * math.asin(math.sqrt(np.einsum("ij,ij->i", offsets, offsets).max()) / 2)
            sides = self.facets @ self.vertices.T
            rounding = len(center) * EPS / 2
            heights = sides.diagonal() - rounding
            overhang = math.inf
            if not self.unsigned and heights.min() > 0:
                np.fill_diagonal(sides, 0)
                misses = float((np.abs(sides).max(axis=1) + rounding) @ (1 / heights))
                slack = float((np.array(self.slacks) - rounding) @ (1 / heights))
                secant = 1 / math.cos(farthest)
                if (room := 1 - misses * (1 + secant)) > 0:
                    overhang = (slack + misses * secant) / room
            self._measured = center, farthest, overhang
        return self._measured

    @property
    def radius(self) -> float:
        if self.unsigned:
            return math.pi
        center, farthest, overhang = self._measure()
        sin, cos, radius = math.sin(farthest), math.cos(farthest), math.pi
        if (along := (1 - overhang) * cos - overhang) > 0:
            radius = math.atan2(sin, along)
        across = (1 + overhang + overhang * cos) * sin / cos
        if overhang < 1 and across < 1 and across**2 + overhang**2 < 1:  # not the opposite cap
            radius = min(radius, math.asin(across))
        return min(radius + (len(center) + 8) * EPS, math.pi)

    @property
    def diameter(self) -> float:
        """The longest edge, enlarged for slack."""
        if (radius := self.radius) >= math.pi / 2:
            return math.pi
        _, farthest, overhang = self._measure()
        chord = math.sqrt(self._measure_chords().max())
        # A normal is its positive part, which lies in the simplex, moved by at most this much.
        shift = 2 * overhang * chord / math.cos(farthest) / (1 - overhang)
        edge = 2 * math.asin(chord / 2) + 2 * math.asin(min(shift, 1.0))
        return min(edge + (len(self.heights) + 8) * EPS, 2 * radius)


@attrs.frozen
class Simplex(alframe.VersionSpace):
    """The paper's method: start from an orthant and keep halving a longest edge."""

    def start(self, frame: Array) -> SimplexCell:
        return SimplexCell(frame)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"simplex": Simplex}
