"""What densities share that draw a direction on each factor's sphere, independently."""

import numpy as np

import alframe
from alframe.geometry import Array


def needs_every_direction(manifold: alframe.Manifold) -> str | None:
    """A refusal for manifolds whose points do not cover their spheres, up to sign."""
    if isinstance(manifold, alframe.Directions) and manifold.reach is alframe.Reach.ANYWHERE:
        return None
    return "it puts mass on every direction, and only some directions have a point here"


def require_suited(density: alframe.Density, manifold: alframe.Manifold) -> alframe.Directions:
    """For calls made outside a learner, which would have refused the pairing."""
    if reason := density.refusal(manifold):
        raise alframe.ArgumentError(
            f"{type(density).__name__} does not work on {type(manifold).__name__}: {reason}"
        )
    return alframe.require_directions(manifold)


def directions_of(manifold: alframe.Directions, points: Array) -> list[Array]:
    """The rows' directions on each factor's sphere."""
    parts = zip(manifold.factors, manifold.split(manifold.points(points)), strict=True)
    return [factor.to_sphere(part) for factor, part in parts]


def from_logarithms(logarithms: list[Array]) -> Array:
    """The product of the factors' ratios. It is infinite where it is beyond float64."""
    with np.errstate(over="ignore"):
        return np.asarray(np.exp(np.sum(logarithms, axis=0)))
