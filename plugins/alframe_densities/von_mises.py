"""One peak, or two opposite ones: von Mises on circles, von Mises-Fisher on spheres."""

import functools
import math
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, random_directions
from alframe.options import number, numeric, whole
from alframe.sampling import in_random_order
from alframe_densities.directional import (
    directions_of,
    from_logarithms,
    needs_every_direction,
    require_suited,
)
from alframe_densities.uniform import product_bound

ALFRAME_API = 1

MAX_KAPPA = 1e13  # SciPy's sampler draws cosines, which cannot resolve a narrower peak
FLAT_KAPPA = 1e-8  # below it rounding in that sampler is larger than the distance from uniform
SERIES_KAPPA = 1e7  # above it the asymptotic forms are as accurate as the series
SERIES_ROUNDING = 1e-11


@attrs.frozen(eq=False)
class VonMises(alframe.PlaneBound, alframe.DensityFunction):
    """One peak of directions, or two opposite ones: von Mises-Fisher on each sphere.

    It needs a manifold that can be asked anywhere, which ``"ranges"`` and ``"pool"`` cannot. A
    product's factors are independent, and each has its own peaks.

    Parameters
    ----------
    kappa : float
        With one peak, the density is proportional to exp(κ·cos a) at the angle a from `mean`. It
        must be below 1e13, and below 1e-8 samples are uniform.
    mean : float or array, optional
        A point of the manifold, or one number for all its coordinates. The default is the first
        axis on a sphere and on ``"linear-no-bias"``, and the angle 0 on a circle. On a gnomonic
        chart it is `center`, and on a stereographic one `center` moved by `scale` along the first
        axis.
    peaks : {1, 2}, default 2
        With 2, half the mass moves to the opposite direction. A gnomonic chart maps opposite
        directions to one point, so there it makes no difference.

    Notes
    -----
    The bound for planes is L·r/π. For directions of d numbers, L = ₁F₂(1; ½, d/2; κ²/4) / ₀F₁(;
    d/2; κ²/4), which on a circle is cosh κ / I₀(κ). The bound is sharp for small r when the
    boundary runs through `mean`. L grows like √(πκ/2), and each doubling of it costs about one
    label per dimension.

    `ratio` is infinite where its value is beyond float64, as near a peak in high dimension, and so
    is `pdf` on spheres of more than about 430 dimensions. Bounds and samples stay finite. Each call
    that samples takes time cubic in the dimension.

    Examples
    --------
    >>> import alframe, numpy as np
    >>> density = alframe.density("von-mises", kappa=1000, mean=2, peaks=1)
    >>> angles = density.sample(alframe.manifold("circle"), 100, np.random.default_rng(0))
    >>> round(float(angles.mean()), 1)
    2.0
    """

    kappa: float = attrs.field(validator=number(0, MAX_KAPPA))
    mean: Any = attrs.field(default=None)
    peaks: int = attrs.field(default=2, validator=whole(1, 2))

    def __attrs_post_init__(self) -> None:
        if self.mean is not None:
            object.__setattr__(self, "mean", numeric("mean", self.mean))

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        if (reason := needs_every_direction(manifold)) or self.mean is None:
            return reason
        manifold, size = alframe.require_directions(manifold), manifold.point_size
        if self.mean.shape not in ((), (size,)):
            return f"mean must be a point of {size} numbers, not of shape {self.mean.shape}"
        inside = manifold.contains(np.full((1, size), self.mean))[0]
        if not (inside and all(axis.any() for axis in self._axes(manifold))):
            return f"mean must be a point that has a direction, and {self.mean} has none"
        return None

    @in_random_order
    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        manifold = require_suited(self, manifold)
        pairs = zip(manifold.factors, self._axes(manifold), strict=True)
        return np.hstack(
            [f.sample_along(self._directions(axis, count, rng), rng) for f, axis in pairs]
        )

    def ratio(self, manifold: alframe.Manifold, points: Array) -> Array:
        manifold = require_suited(self, manifold)
        parts = directions_of(manifold, points)
        logarithms = []
        for factor, axis, part in zip(manifold.factors, self._axes(manifold), parts, strict=True):
            # kappa·(cos - 1), from the chord so that nothing cancels at a narrow peak.
            logarithm = -self.kappa / 2 * ((part - axis) ** 2).sum(axis=1)
            if self.peaks == 2 or not factor.whole_sphere:
                opposite = -self.kappa / 2 * ((part + axis) ** 2).sum(axis=1)
                logarithm = np.logaddexp(logarithm, opposite) - math.log(2)
            logarithms.append(logarithm - _constants(self.kappa, len(axis))[0])
        return from_logarithms(logarithms)

    def bound(self, certificate: alframe.Certificate) -> float:
        """Two classifiers differ at x where they do at -x, so a factor's bound ignores `peaks`."""
        factors = certificate.manifold.factors
        require_suited(self, certificate.manifold)
        bounds = [
            _constants(self.kappa, factor.normal_size)[1] * radius / math.pi
            for factor, radius in zip(factors, certificate.radii, strict=True)
        ]
        return product_bound(bounds, self.peaks == 2 and all(f.whole_sphere for f in factors))

    def _axes(self, manifold: alframe.Directions) -> list[Array]:
        if self.mean is None:
            return [
                np.eye(1, f.normal_size, 0 if f.whole_sphere else f.normal_size - 1)[0]
                for f in manifold.factors
            ]
        mean = np.full((1, manifold.point_size), self.mean)
        return [part[0] for part in directions_of(manifold, mean)]

    def _directions(self, axis: Array, count: int, rng: np.random.Generator) -> Array:
        if self.kappa < FLAT_KAPPA or not count:
            return random_directions(count, len(axis), rng)
        from scipy.stats import vonmises_fisher

        # SciPy's stubs before 1.18 take kappa for an int.
        peak = vonmises_fisher(axis, self.kappa)  # type: ignore[arg-type, unused-ignore]
        directions = peak.rvs(count, random_state=rng)
        if self.peaks == 2:
            directions *= rng.choice([-1.0, 1.0], (count, 1))
        return np.asarray(directions)


@functools.lru_cache(maxsize=256)
def _constants(kappa: float, size: int) -> tuple[float, float]:
    """ln ₀F₁(; size/2; κ²/4) - κ, and L such that normals θ apart differ on at most L·θ/π.

    L = ₁F₂(1; ½, size/2; κ²/4) / ₀F₁(; size/2; κ²/4) is the mean of wₖ = k!/(½)ₖ, weighted by
    the terms of ₀F₁. Only the terms around the largest count, and they are summed relative to
    it: SciPy has no ₁F₂, and its ₀F₁ and Bessel functions leave float64 at large κ or size.
    """
    half = size / 2
    if kappa < 1e-100:
        return 0.0, 1.0
    if kappa > SERIES_KAPPA:
        logarithm = (1 - half) * math.log(kappa / 2) - math.log(math.tau * kappa) / 2
        logarithm += math.lgamma(half) - ((size - 2) ** 2 - 1) / (8 * kappa)
        # wₖ <= √(πk + 1), which is concave, and the mean of k is below κ/2.
        return logarithm, math.sqrt(math.pi * kappa / 2 + 1)
    from scipy.special import poch

    top = int((math.hypot(half, kappa) - half) / 2)
    width = 30 + int(12 * math.sqrt(top))
    first = max(top - width, 0)
    k = np.arange(first, top + width, dtype=float)
    steps = np.log(kappa**2 / 4 / ((k[:-1] + 1) * (k[:-1] + half)))
    logarithms = np.concatenate([[0.0], np.cumsum(steps)])
    terms = np.exp(logarithms - logarithms[top - first])
    log_top = 2 * top * math.log(kappa / 2) - math.lgamma(top + 1)
    log_top += math.lgamma(half) - math.lgamma(top + half)
    steepness = math.sqrt(math.pi) * float(terms @ poch(k + 0.5, 0.5) / terms.sum())
    return log_top + math.log(terms.sum()) - kappa, steepness * (1 + SERIES_ROUNDING)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"von-mises": VonMises}
