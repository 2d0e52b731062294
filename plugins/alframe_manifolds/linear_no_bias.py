"""Planes through the origin (section 7 of the paper)."""

from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, unit
from alframe.options import MAX_DIM, whole
from alframe_manifolds.rules import linear_rule

ALFRAME_API = 1


@attrs.frozen
class LinearNoBias(alframe.Directions):
    """R^dim, where only a point's direction matters. A classifier is a plane through the origin.

    Its own measure is the standard Gaussian. By the paper's Proposition 10, the same bound holds
    for any data whose directions are uniform up to sign.

    Parameters
    ----------
    dim : int
        How many numbers a point has, from 2 to 4,096.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("linear-no-bias", dim=2)
    >>> result = alframe.learn(space, lambda x: x @ [3, 4] > 0, error=1e-4, seed=0)
    >>> result.classifier.coef_.round(2).tolist()
    [0.6, 0.8]
    """

    dim: int = attrs.field(validator=whole(2, MAX_DIM))

    @property
    def point_size(self) -> int:
        return self.dim

    @property
    def normal_size(self) -> int:
        return self.dim

    @property
    def whole_sphere(self) -> bool:
        return True

    @property
    def measure(self) -> str:
        return "any that is alike in all directions"

    @property
    def boundary_name(self) -> str:
        return "a plane through the origin"

    def to_sphere(self, points: Array) -> Array:
        return unit(points)

    def from_sphere(self, directions: Array) -> Array:
        return directions

    def sample_along(self, directions: Array, rng: np.random.Generator) -> Array:
        return np.asarray(directions * np.sqrt(rng.chisquare(self.dim, (len(directions), 1))))

    def pdf(self, points: Array) -> Array:
        return np.asarray(np.exp(-((points**2).sum(axis=1) + self.dim * np.log(2 * np.pi)) / 2))

    def coefficients(self, normal: Array) -> dict[str, Any]:
        return {"coef_": normal, "intercept_": 0.0}

    def rule(self, normal: Array) -> str:
        return linear_rule(normal, 0.0)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"linear-no-bias": LinearNoBias}
