"""The manifold's own measure."""

import math
from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array

ALFRAME_API = 1


def product_bound(bounds: Sequence[float], halves: bool) -> float:
    """The error of an AND of independent factors, each wrong with at most these probabilities.

    `halves` says that every classifier of every factor holds half the mass, which Propositions
    5 and 7 need. Otherwise the product can be wrong wherever a factor is.
    """
    if len(bounds) == 1:
        return min(bounds[0], 1.0)
    some_wrong = 1.0 if max(bounds) >= 1 else -math.expm1(sum(math.log1p(-b) for b in bounds))
    # Underflow must not turn a tiny bound into zero.
    return some_wrong * max(2.0 ** (1 - len(bounds)), 1e-200) if halves else some_wrong


@attrs.frozen
class Uniform(alframe.PlaneBound, alframe.DensityFunction):
    """The manifold's own measure: uniform on a sphere, and on a chart the one it induces."""

    default: ClassVar[bool] = True

    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        return manifold.sample(count, rng)

    def listed_points(self, manifold: alframe.Manifold) -> tuple[Array, Array] | None:
        return manifold.listed_points()

    def ratio(self, manifold: alframe.Manifold, points: Array) -> Array:
        return np.ones(len(points))

    def bound(self, certificate: alframe.Certificate) -> float:
        factors = certificate.factors
        bounds = [factor.manifold.bound(factor) for factor in factors]
        return product_bound(bounds, all(factor.manifold.whole_sphere for factor in factors))


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"uniform": Uniform}
