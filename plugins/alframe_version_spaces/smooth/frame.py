"""The coordinates in which the model works."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

import alframe
from alframe.geometry import BLOCK, Array, by_blocks
from alframe_version_spaces.smooth.process import Process
from alframe_version_spaces.smooth.relevance import MANY

SWITCH = 0.3  # shrinks a coordinate with two values, so that choices are taken to be alike
SAMPLE = 512
WIDER = 2.5  # times the spread of random inputs, since failures lie in their tails
WIDE = 2.5  # the ratio of a range's limits, from which on its logarithm is tried too
STRAIGHT = 0.01  # values that are so nearly linear in their scores need no frame of their own


class Frame(NamedTuple):
    """Moves a manifold's coordinates to about the unit sphere, for which the priors are made."""

    center: Array
    scale: Array
    values: tuple[tuple[int, int], ...] = ()
    """Pairs of a coordinate, and the column of a point that takes its place as it is."""
    logs: tuple[tuple[int, int], ...] = ()
    """The same, where its logarithm does."""
    radial: bool = False
    """Whether a last coordinate is the sum of the others' squares. Among many inputs, answers are
    too few to show that each of them bends a little."""

    @property
    def size(self) -> int:
        return len(self.center) + self.radial

    @classmethod
    def around(cls, coordinates: Array) -> Frame:
        ends = (coordinates == coordinates.min(axis=0)) | (coordinates == coordinates.max(axis=0))
        weights = np.where(ends.all(axis=0), SWITCH, 1.0)
        radius = np.sqrt(coordinates.var(axis=0) @ weights**2) or 1.0
        return cls(coordinates.mean(axis=0), radius / weights)

    def rows(self, manifold: alframe.Manifold, points: Array) -> Array:
        coordinates = np.asarray(manifold.model_coordinates(points), dtype=float)
        coordinates = coordinates.copy() if self.values or self.logs else coordinates
        for coordinate, column in self.values:
            coordinates[:, coordinate] = points[:, column]
        for coordinate, column in self.logs:
            coordinates[:, coordinate] = np.log(np.maximum(points[:, column], 1e-300))
        rows: Array = coordinates - self.center
        rows *= 1 / self.scale
        np.clip(rows, -1e3, 1e3, out=rows)
        return np.column_stack([rows, np.einsum("ij,ij->i", rows, rows)]) if self.radial else rows

    def rows_of(self, manifold: alframe.Manifold, answers: Sequence[alframe.Answer]) -> Array:
        points = np.array([answer.point for answer in answers])
        return self.rows(manifold, points) if answers else np.zeros((0, self.size))

    def apply(
        self,
        function: Callable[[Array], Array],
        manifold: alframe.Manifold,
        points: Array,
        faces: Iterable[Process],
    ) -> Array:
        """A function of rows. Few are taken at once, since each meets every center of a face."""
        width = min(8 * max(len(face.centers) for face in faces), BLOCK // 256)
        return by_blocks(lambda some: by_blocks(function, self.rows(manifold, some), width), points)


def frames(manifold: alframe.Manifold, rng: np.random.Generator) -> list[Frame]:
    """The manifold's own, and others in which a sum or a product of its parameters is linear."""
    points = manifold.sample(SAMPLE, rng)
    random = {k: (manifold.box_axes or ())[k] for k in alframe.random_columns(manifold)}
    axes = {column: axis for column, axis in random.items() if not axis.count}
    for column, axis in axes.items():
        points[:, column] = axis.nearest(WIDER * axis.position(points[:, column]))
    if counts := [column for column in random if column not in axes]:
        assert isinstance(manifold, alframe.NormalScores)
        points[:, counts] = manifold.from_scores(WIDER * manifold.to_scores(points))[:, counts]
    coordinates = manifold.model_coordinates(points)
    own = Frame.around(coordinates)
    center, scale, values = own.center.copy(), own.scale.copy(), []
    for column, axis in axes.items():
        low, near, middle, high = axis.nearest(np.array([-0.5, 0.25, 0, 0.5]))
        bend = abs(low + high - 2 * middle) + abs(middle + high - 2 * near)
        is_own = (coordinates == axis.position(points[:, column])[:, None]).all(axis=0)
        if (
            bend > STRAIGHT * (high - low) > 1e-25
            and abs(middle) + high - low < 1e25
            and is_own.any()
        ):
            values.append((place := int(is_own.argmax()), column))
            center[place], scale[place] = middle, scale[place] * (high - low)
    others = [Frame(center, scale, tuple(values)), _in_logarithms(manifold, points, own)]
    found = [own, *(frame for frame in others if frame.values or frame.logs)]
    return [frame._replace(radial=len(random) >= MANY) for frame in found]


def _in_logarithms(manifold: alframe.Manifold, points: Array, own: Frame) -> Frame:
    """Of the settings of a design that are positive over a wide range."""
    axes, random = manifold.box_axes or (), alframe.random_columns(manifold)
    if not (random or any(axis.every or axis.setting is not axis for axis in axes)):
        return own
    center, scale, logs = own.center.copy(), own.scale.copy(), []
    coordinates = manifold.model_coordinates(points)
    for column, axis in enumerate(axes):
        is_own = (coordinates == axis.position(points[:, column])[:, None]).all(axis=0)
        is_wide = 0 < WIDE * axis.low <= axis.high and not (axis.log or column in random)
        if is_wide and is_own.any():
            logs.append((place := int(is_own.argmax()), column))
            middle, half = alframe.Axis(axis.low, axis.high, log=True).units
            center[place], scale[place] = middle, scale[place] * half
    return Frame(center, scale, logs=tuple(logs))
