"""The torus: a product of circles."""

import functools
import math
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import MAX_DIM, unknown, whole
from alframe_manifolds.euclidean import CHARTS, Euclidean
from alframe_manifolds.product import Factored

ALFRAME_API = 1


@attrs.frozen
class Circle(alframe.Directions):
    """One angle in radians. A classifier is the half circle around its `angle`."""

    @property
    def point_size(self) -> int:
        return 1

    @property
    def normal_size(self) -> int:
        return 2

    @property
    def whole_sphere(self) -> bool:
        return True

    @property
    def boundary_name(self) -> str:
        return "a pair of opposite angles"

    def to_sphere(self, points: Array) -> Array:
        return np.concatenate([np.cos(points), np.sin(points)], axis=1)

    def from_sphere(self, directions: Array) -> Array:
        return np.asarray(np.arctan2(directions[:, 1:], directions[:, :1]))

    def pdf(self, points: Array) -> Array:
        return np.full(len(points), 1 / math.tau)

    def coefficients(self, normal: Array) -> dict[str, Any]:
        return {"angle": math.atan2(normal[1], normal[0])}

    def rule(self, normal: Array) -> str:
        return f"within pi/2 of {self.coefficients(normal)['angle']:.6g}"


@attrs.frozen(slots=False)
class Torus(Factored):
    """T^dim. A point is `dim` angles in radians.

    With `chart="gnomonic"` a point is in R^dim instead: classifiers are axis-parallel corners,
    and the own measure is a product of Cauchy densities.
    """

    dim: int = attrs.field(validator=whole(1, MAX_DIM))
    chart: str | None = None

    def __attrs_post_init__(self) -> None:
        if self.chart not in (None, *CHARTS):
            raise unknown("chart", self.chart, CHARTS)

    @functools.cached_property
    def factors(self) -> tuple[alframe.Directions, ...]:
        return (Euclidean(1, self.chart) if self.chart else Circle(),) * self.dim


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"torus": Torus, "circle": Circle}
