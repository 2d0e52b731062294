"""The unit sphere, split by great circles."""

from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, log_sphere_volume, unit
from alframe.options import MAX_DIM, whole
from alframe_manifolds.rules import linear_rule

ALFRAME_API = 1


@attrs.frozen
class Sphere(alframe.Directions):
    """The unit sphere S^dim. A classifier is a half sphere, and the own measure is uniform.

    Parameters
    ----------
    dim : int
        The dimension, at most 4,096. A point is a unit vector of ``dim + 1`` numbers.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("sphere", dim=2)
    >>> result = alframe.learn(space, lambda x: x[2] > 0, error=1e-3, seed=0)
    >>> result.verdicts([[0, 0, 1], [0.8, 0, -0.6]]).tolist()
    ['yes', 'no']
    """

    dim: int = attrs.field(validator=whole(1, MAX_DIM))

    @property
    def point_size(self) -> int:
        return self.dim + 1

    @property
    def normal_size(self) -> int:
        return self.dim + 1

    @property
    def whole_sphere(self) -> bool:
        return True

    @property
    def boundary_name(self) -> str:
        return "a plane through the origin"

    def to_sphere(self, points: Array) -> Array:
        return unit(points)

    def from_sphere(self, directions: Array) -> Array:
        return directions

    def contains(self, points: Array) -> Array:
        return np.asarray(points.any(axis=1))

    def pdf(self, points: Array) -> Array:
        return np.full(len(points), np.exp(-log_sphere_volume(self.dim)))

    def coefficients(self, normal: Array) -> dict[str, Any]:
        return {"coef_": normal, "intercept_": 0.0}

    def rule(self, normal: Array) -> str:
        return linear_rule(normal, 0.0)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"sphere": Sphere}
