"""R^n as a chart of the sphere S^n."""

from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, log_sphere_volume, unit
from alframe.options import MAX_DIM, unknown, whole
from alframe_manifolds.columns import per_column, shifted_rounding
from alframe_manifolds.rules import linear_rule

ALFRAME_API = 1

CHARTS = ("gnomonic", "stereographic")
NEAREST_TO_INFINITY = 1e-30  # far below rounding, so the point is finite and its label the same


@attrs.frozen(eq=False)
class Euclidean(alframe.Directions):
    """All of R^dim, as a chart of the sphere. It asks anywhere, and often far from `center`.

    A point is `dim` numbers in your own units, and z stands for ``(x - center) / scale``. Set
    `center` and `scale` to your data's mean and spread. To keep the questions within limits, use
    ``"ranges"``.

    Parameters
    ----------
    dim : int
        How many numbers a point has, at most 4,096.
    chart : {"gnomonic", "stereographic"}, default "gnomonic"
        The gnomonic chart maps z to the direction of (z, 1). Every plane is a classifier, with
        `coef_` and `intercept_`. The own measure is the multivariate Cauchy, whose heavy tails may
        be unlike your data.

        The stereographic chart maps z to the direction of (2z, ‖z‖² − 1). A classifier is a ball
        that meets the sphere of radius `scale` around `center` in opposite points, and has a
        `center`, a `radius` and a `side`. Other balls are not in the family. The own measure is
        proportional to (1 + ‖z‖²)^(−dim).
    center : float or array, default 0
        One number, or one for each column. If it is large against `scale`, rounding limits a bound
        sooner.
    scale : float or array, default 1
        Likewise, from 1e-150 to 1e150.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("euclidean", dim=2, center=[20, 50], scale=10)
    >>> result = alframe.learn(space, lambda x: x[0] + x[1] > 75, error=1e-3, seed=0)
    >>> result.verdicts([[30, 50], [20, 50]]).tolist()
    ['yes', 'no']
    """

    dim: int = attrs.field(validator=whole(1, MAX_DIM))
    chart: str = "gnomonic"
    center: Any = 0.0
    scale: Any = 1.0

    def __attrs_post_init__(self) -> None:
        if self.chart not in CHARTS:
            raise unknown("chart", self.chart, CHARTS)
        for name in ("center", "scale"):
            object.__setattr__(self, name, per_column(name, getattr(self, name), self.dim))
        usable = (self.scale >= 1e-150) & (self.scale <= 1e150)
        if not usable.all():
            column = int(usable.argmin())
            raise alframe.ArgumentError(
                f"scale must be positive (from 1e-150 to 1e150), but is {self.scale[column]:g} "
                f"in column {column}"
            )

    @property
    def point_size(self) -> int:
        return self.dim

    @property
    def normal_size(self) -> int:
        return self.dim + 1

    @property
    def whole_sphere(self) -> bool:
        return self.chart == "stereographic"

    @property
    def boundary_name(self) -> str:
        if self.whole_sphere:
            return "a sphere that halves the chart's unit sphere"
        return "a plane"

    @property
    def measure(self) -> str:
        with np.printoptions(precision=3, threshold=4, edgeitems=2):
            return f"heavy-tailed, with center {self.center} and scale {self.scale}"

    @property
    def rounding(self) -> float:
        return shifted_rounding(self.dim, self.center / self.scale) * (
            2 if self.whole_sphere else 1
        )

    def to_sphere(self, points: Array) -> Array:
        lifted = np.ones((len(points), self.dim + 1))
        lifted[:, :-1] = (points - self.center) / self.scale
        directions = unit(lifted)
        if not self.whole_sphere:
            return directions
        # Doubling the angle from the pole gives the stereographic map, and cannot overflow.
        doubled = 2 * directions[:, -1:] * directions
        doubled[:, -1] = 1 - doubled[:, -1]
        return unit(doubled)

    def from_sphere(self, directions: Array) -> Array:
        flat, height = directions[:, :-1], directions[:, -1:]
        if self.whole_sphere:
            # Near the pole 1 - height cancels; |flat|² / (1 + height) is the same number.
            flat = (
                flat
                + (np.abs(flat).max(axis=1, keepdims=True) < NEAREST_TO_INFINITY)
                * NEAREST_TO_INFINITY
            )
            squares = (flat**2).sum(axis=1, keepdims=True)
            divisor = np.where(height > 0, squares / (1 + np.abs(height)), 1 - height)
        else:
            divisor = np.copysign(np.maximum(np.abs(height), NEAREST_TO_INFINITY), height)
        return np.asarray(self.center + self.scale * (flat / divisor))

    def volume_form(self, points: Any) -> Array:
        """At each of the `points`, the sphere's volume per unit volume of your coordinates."""
        return np.asarray(np.exp(self._log_volume_form(points)))

    def _log_volume_form(self, points: Any) -> Array:
        squares = (((self.points(points) - self.center) / self.scale) ** 2).sum(axis=1)
        if self.whole_sphere:
            logarithm = self.dim * (np.log(2) - np.log1p(squares))
        else:
            logarithm = -(self.dim + 1) / 2 * np.log1p(squares)
        return np.asarray(logarithm - np.log(self.scale).sum())

    def pdf(self, points: Array) -> Array:
        ratio = np.exp(self._log_volume_form(points) - log_sphere_volume(self.dim))
        return np.asarray(ratio if self.whole_sphere else 2 * ratio)

    def coefficients(self, normal: Array) -> dict[str, Any]:
        """`coef_` and `intercept_`; or a ball's `center`, `radius` and positive `side`.

        Where scales differ the ball is an ellipsoid, and `radius` holds its semi-axes.
        """
        flat, height = normal[:-1], float(normal[-1])
        if self.whole_sphere and height:
            radius = self.scale / abs(height)
            return {
                "center": self.center - self.scale * flat / height,
                "radius": radius if np.ptp(radius) else float(radius[0]),
                "side": "outside" if height > 0 else "inside",
            }
        coef = flat / self.scale
        return {"coef_": coef, "intercept_": height - float(coef @ self.center)}

    def rule(self, normal: Array) -> str:
        terms = self.coefficients(normal)
        if "coef_" in terms:
            return linear_rule(terms["coef_"], terms["intercept_"])
        with np.printoptions(precision=6, threshold=8, linewidth=10_000):
            radius = np.asarray(terms["radius"])
            return f"{terms['side']} the ball with center {terms['center']} and radius {radius}"


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"euclidean": Euclidean}
