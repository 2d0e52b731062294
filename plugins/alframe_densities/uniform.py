"""The manifold's own measure."""

import math
from collections.abc import Sequence
from typing import ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.sampling import in_random_order, shuffled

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
    """The manifold's own measure, which is the default. It has no options.

    That is uniform on a sphere, a torus and a pool's rows. On ``"ranges"`` it follows each
    parameter's scale or distribution, and on ``"euclidean"`` it has heavy tails.

    Notes
    -----
    On a manifold that can be asked anywhere, the bound for planes is r/π. Other manifolds have
    their own, and ``"polytope"`` lists those of ``"ranges"``.

    If the k factors of a product are wrong with probabilities of at most bⱼ, the product is wrong
    with at most 1 − ∏(1 − bⱼ). That is multiplied by 2^(1−k) when every classifier of every factor
    holds half the mass, which is so on whole spheres and not on a gnomonic chart. The same goes for
    ``"aspherical"``, and for ``"von-mises"``, which has that factor only with two peaks.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> import numpy as np
    >>> alframe.density("uniform").sample(space, 5, np.random.default_rng(0)).shape
    (5, 1)
    """

    is_own_measure: ClassVar[bool] = True

    @in_random_order
    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        return shuffled(manifold.sample, count, rng)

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
