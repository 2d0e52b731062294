"""Uniform spherical coordinates: the two-cluster density of the paper's section 8."""

import math

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.sampling import in_random_order
from alframe_densities.directional import (
    directions_of,
    from_logarithms,
    needs_every_direction,
    require_suited,
)
from alframe_densities.uniform import product_bound

ALFRAME_API = 1


@attrs.frozen
class Aspherical(alframe.PlaneBound, alframe.DensityFunction):
    """The directions (cos φ₁, sin φ₁·cos φ₂, …, sin φ₁⋯sin φₙ), with every angle uniform.

    This is the paper's density with two clusters: mass gathers at both ends of the first axis. On a
    circle it is uniform, and on a gnomonic chart those ends lie at infinity. It has no options, and
    needs a manifold that can be asked anywhere. A product's factors are independent.

    Notes
    -----
    The density is unbounded, so the paper's Proposition 8 says nothing about it, and `ratio` can be
    infinite. The bound for planes on Sⁿ is the least, over k from 1 to n, of
    ``gammaincc(k, ln(aₖ / sin(r/2)))``. Here aₙ = 1, and for k < n, aₖ is the length of the learned
    normal's first k coordinates, less 2·sin(r/4). A term with aₖ ≤ sin(r/2) counts as 1.

    The last term holds for every normal. The others make the bound proportional to r once the
    boundary is known to miss the peaks. If it runs through them in high dimension, the error really
    is large even at tiny angles, and a run for a small error ends as ``precision``.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("sphere", dim=3)
    >>> result = alframe.learn(space, lambda x: x[0] > 0, density="aspherical", error=0.01, seed=0)
    >>> print(result.status)
    certified
    """

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        return needs_every_direction(manifold)

    @in_random_order
    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        manifold = require_suited(self, manifold)
        return np.hstack(
            [f.sample_along(_directions(count, f.normal_size, rng), rng) for f in manifold.factors]
        )

    def ratio(self, manifold: alframe.Manifold, points: Array) -> Array:
        manifold = require_suited(self, manifold)
        return from_logarithms([_log_ratio(part) for part in directions_of(manifold, points)])

    def bound(self, certificate: alframe.Certificate) -> float:
        require_suited(self, certificate.manifold)
        bounds = [_bound(cell.center, cell.radius) for cell in certificate.cells]
        return product_bound(bounds, all(f.whole_sphere for f in certificate.manifold.factors))


def _directions(count: int, size: int, rng: np.random.Generator) -> Array:
    angles = rng.uniform(0, math.pi, (count, size - 1))
    angles[:, -1] *= 2
    directions = np.ones((count, size))
    np.cumprod(np.sin(angles), axis=1, out=directions[:, 1:])
    directions[:, :-1] *= np.cos(angles)
    return directions


def _log_ratio(directions: Array) -> Array:
    """The logarithm of Vol(Sⁿ) / (2πⁿ·∏ ‖(x_j, …, x_{n+1})‖), over j from 2 to n."""
    dim = directions.shape[1] - 1
    tails = np.hypot.accumulate(directions[:, :0:-1], axis=1)[:, 1:]
    constant = (1 - dim) / 2 * math.log(math.pi) - math.lgamma((dim + 1) / 2)
    with np.errstate(divide="ignore"):  # the density is unbounded
        return np.asarray(constant - np.log(tails).sum(axis=1))


def _bound(center: Array, radius: float) -> float:
    """The most mass that lies between the center's boundary and one within `radius` of it.

    That mass lies in the slab |m·x| <= sin(radius/2), with m midway between the two normals.
    Let aₖ be the length of m's first k coordinates, and aₙ = 1. By induction on k, |m·x|
    dominates aₖ times a product of k terms |sin U|, each of which dominates a uniform variable.
    Such a product is below t with probability gammaincc(k, -ln t). Every k gives a bound. The
    last holds for any center, but alone it would certify nothing in high dimension.
    """
    from scipy.special import gammaincc

    if len(center) == 2 or not 0 < radius < math.pi:
        return min(radius / math.pi, 1.0)
    half_width = max(math.sin(radius / 2), 1e-300)
    heads = np.sqrt(np.cumsum(center[:-1] ** 2)) - 2 * math.sin(radius / 4)
    heads[-1] = 1
    depths = np.log(np.maximum(heads, half_width) / half_width)
    return float(gammaincc(np.arange(1, len(center)), depths).min())


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"aspherical": Aspherical}
