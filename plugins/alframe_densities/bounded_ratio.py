"""A user's own density, known through a bound on its ratio to uniform (Propositions 8 and 9)."""

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import number, numeric
from alframe_densities.uniform import Uniform

ALFRAME_API = 1

PROBES = 256
PROBE_ROUNDING = 1e-9


def _optional_function(_: Any, field: Any, value: Any) -> None:
    if not (value is None or callable(value)):
        raise alframe.ArgumentError(f"{field.name} must be a function, not {value!r}")


@attrs.frozen
class BoundedRatio(alframe.PlaneBound, alframe.DensityFunction):
    """A density of your own, known through a limit on its ratio to the manifold's own measure.

    The bound for planes is `max_ratio` times that for ``"uniform"``, and **it is only as true as
    max_ratio**. A study file cannot hold a `sampler` or a `function`.

    Parameters
    ----------
    max_ratio : float
        No set may have more than this many times its mass under ``"uniform"``. The supremum of the
        ratio is such a number, and two cases allow a smaller one. On a single sphere, but not on a
        product, the supremum of (f(x) + f(−x))/2 is enough. On ``"linear-no-bias"`` only the
        directions count, so for N(0, Σ) the square root of Σ's condition number is enough.
    sampler : callable, optional
        ``sampler(count, rng)`` gives rows. All that draws points needs it: `Result.check`,
        simulations, and version spaces that are not for planes.
    function : callable, optional
        ``function(points)`` gives each row's ratio, for `ratio` and `pdf`. The learner then tries
        256 points, and refuses a `max_ratio` that they contradict. That can miss a narrow peak, and
        it is left out on ``"linear-no-bias"``.

    Examples
    --------
    >>> import alframe, math
    >>> density = alframe.density("bounded-ratio", max_ratio=2)
    >>> settings = {"density": density, "error": 1e-3, "seed": 0}
    >>> result = alframe.learn("circle", lambda x: math.cos(x[0]) > 0, **settings)
    >>> math.isclose(result.error_bound, 2 * result.radii[0] / math.pi)
    True
    """

    max_ratio: float = attrs.field(validator=number(1))
    sampler: Callable[[int, np.random.Generator], Any] | None = attrs.field(
        default=None, validator=_optional_function
    )
    function: Callable[[Array], Any] | None = attrs.field(
        default=None, validator=_optional_function
    )

    def bound(self, certificate: alframe.Certificate) -> float:
        return min(self.max_ratio * Uniform().bound(certificate), 1.0)

    def sample(self, manifold: alframe.Manifold, count: int, rng: np.random.Generator) -> Array:
        if self.sampler is None:
            raise alframe.ArgumentError("to draw points, give this density a sampler(count, rng)")
        try:
            points = manifold.points(self.sampler(count, rng))
        except alframe.ArgumentError as error:
            raise alframe.ArgumentError(f"sampler: {error}") from None
        if len(points) != count:
            raise alframe.ArgumentError(f"sampler gave {len(points)} points, not {count}")
        return points

    def ratio(self, manifold: alframe.Manifold, points: Array) -> Array:
        if self.function is None:
            raise alframe.ArgumentError("for its values, give this density a function(points)")
        rows = manifold.points(points)
        values = numeric("the result of function", self.function(rows))
        if values.shape != (len(rows),):
            raise alframe.ArgumentError(
                f"function must give one number for each of {len(rows)} rows, "
                f"not shape {values.shape}"
            )
        if (values < 0).any():
            raise alframe.ArgumentError(f"function gave the negative ratio {values.min():g}")
        return values

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        """A spot check of `function` against `max_ratio`: too low a claim is a false bound."""
        if self.function is None or not isinstance(manifold, alframe.Directions):
            return None
        points = manifold.sample(PROBES, np.random.default_rng(0))
        values = self.ratio(manifold, points)
        if not all(map(_one_point_a_direction, manifold.factors, manifold.split(points))):
            return None  # only the mean along each direction counts, and no point shows that
        if len(manifold.factors) == 1 and (sphere := manifold.factors[0]).whole_sphere:
            opposite = sphere.from_sphere(-sphere.to_sphere(points))
            values = (values + self.ratio(manifold, opposite)) / 2
        if (needed := values.max()) > self.max_ratio * (1 + PROBE_ROUNDING):
            return f"max_ratio is {self.max_ratio:g}, but its function needs {needed:.6g} or more"
        return None


def _one_point_a_direction(factor: alframe.Directions, points: Array) -> bool:
    if factor.reach is not alframe.Reach.ANYWHERE:
        return True
    return np.allclose(factor.from_sphere(factor.to_sphere(points)), points)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"bounded-ratio": BoundedRatio}
