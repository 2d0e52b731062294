"""The Gaussian density N(0, Σ), for planes through the origin."""

import math

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array
from alframe.options import numeric
from alframe_manifolds.linear_no_bias import LinearNoBias

ALFRAME_API = 1


@attrs.frozen(eq=False)
class Gaussian(alframe.PlaneBound, alframe.DensityFunction):
    covariance: Array = attrs.field(converter=lambda value: numeric("covariance", value))
    _root: Array = attrs.field(init=False, repr=False)
    _stretch: float = attrs.field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        matrix = self.covariance
        if matrix.ndim != 2 or len(matrix) < 2 or not np.array_equal(matrix, matrix.T):
            raise alframe.ArgumentError("covariance must be a symmetric matrix, 2 by 2 or larger")
        variances, axes = np.linalg.eigh(matrix)
        least = variances[0] - len(matrix) * EPS * variances[-1]  # allowing for rounding
        if least <= 0:
            raise alframe.ArgumentError("covariance must be positive definite")
        object.__setattr__(self, "_root", axes * np.sqrt(variances))
        object.__setattr__(self, "_stretch", math.sqrt(variances[-1] / least))

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        size = len(self.covariance)
        return None if manifold == LinearNoBias(size) else f"it needs linear-no-bias, dim={size}"

    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        return rng.standard_normal((count, len(self._root))) @ self._root.T

    def bound(self, certificate: alframe.Certificate) -> float:
        """Two normals differ on their angle in Σ's inner product, over π. This is its largest."""
        return 2 / math.pi * math.atan(self._stretch * math.tan(certificate.radius / 2))

    def ratio(self, manifold: alframe.Manifold, points: Array) -> Array:
        """Relative to the manifold's own measure, which is N(0, I)."""
        white = np.linalg.solve(self._root, points.T).T
        return np.exp((points**2 - white**2).sum(axis=1) / 2 - np.linalg.slogdet(self._root)[1])


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"gaussian": Gaussian}
