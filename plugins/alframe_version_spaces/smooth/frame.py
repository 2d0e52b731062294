"""The coordinates in which the model works."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

import alframe
from alframe.geometry import Array

SWITCH = 0.3  # shrinks a coordinate with two values, so that choices are taken to be alike


class Frame(NamedTuple):
    """Moves a manifold's coordinates to about the unit sphere, for which the priors are made."""

    center: Array
    scale: Array

    @classmethod
    def around(cls, coordinates: Array) -> Frame:
        ends = (coordinates == coordinates.min(axis=0)) | (coordinates == coordinates.max(axis=0))
        weights = np.where(ends.all(axis=0), SWITCH, 1.0)
        radius = np.sqrt(coordinates.var(axis=0) @ weights**2) or 1.0
        return cls(coordinates.mean(axis=0), radius / weights)

    def rows(self, manifold: alframe.Manifold, points: Array) -> Array:
        coordinates = np.asarray(manifold.model_coordinates(points), dtype=float)
        return np.asarray(np.clip((coordinates - self.center) / self.scale, -1e3, 1e3))
