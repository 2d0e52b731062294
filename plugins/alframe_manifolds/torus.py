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
    """One angle in radians. A classifier is the half circle around its `angle`.

    The own measure is uniform, and there are no options.

    Examples
    --------
    >>> import alframe, math
    >>> result = alframe.learn("circle", lambda x: math.cos(x[0] - 1) > 0, error=1e-4, seed=0)
    >>> round(result.classifier.angle, 2)
    1.0
    """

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
    """A product of circles. A classifier says yes where each angle is in its own half circle.

    The own measure is uniform. Few points of a large torus are positive, so read ``result.radii``
    besides the error, as ``"product"`` explains.

    Parameters
    ----------
    dim : int
        How many angles a point has, at most 4,096. They are in radians.
    chart : {"gnomonic", "stereographic"}, optional
        Makes each factor a line with that chart of ``"euclidean"``, so that a point is in R^dim.
        With the gnomonic chart, classifiers are axis-parallel corners. With either, the own measure
        is a product of Cauchy densities.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("torus", dim=2, chart="gnomonic")
    >>> result = alframe.learn(space, lambda x: x[0] > 0 and x[1] < 1, error=1e-3, seed=0)
    >>> result.verdicts([[1, 0], [1, 2]]).tolist()
    ['yes', 'no']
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
