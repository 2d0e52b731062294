"""The probability simplex, which the square root maps onto one orthant of a sphere."""

import math

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, unit
from alframe.options import whole

ALFRAME_API = 1


@attrs.frozen
class Proportions(alframe.Directions):
    """Shares p that add up to one. A classifier says yes where Σ cᵢ·√pᵢ >= 0."""

    parts: int = attrs.field(default=3, validator=whole(2, 30))

    reach = alframe.Reach.REGION

    @property
    def point_size(self) -> int:
        return self.parts

    @property
    def normal_size(self) -> int:
        return self.parts

    def to_sphere(self, points: Array) -> Array:
        return unit(np.sqrt(np.maximum(points, 0)))

    def from_sphere(self, directions: Array) -> Array:
        upright = np.where(directions.sum(axis=1, keepdims=True) < 0, -directions, directions)
        return unit(np.maximum(upright, 0)) ** 2

    def contains(self, points: Array) -> Array:
        return (points >= 0).all(axis=1) & np.isclose(points.sum(axis=1), 1)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Dirichlet(½, …, ½), whose square roots are uniform on the orthant."""
        return rng.dirichlet(np.full(self.parts, 0.5), count)

    def bound(self, certificate: alframe.Certificate) -> float:
        """Normals θ apart differ on θ/π of the sphere: two opposite wedges. At worst one of
        them lies wholly in the orthant, which is one part in 2^parts of the sphere."""
        return min(2 ** (self.parts - 1) * certificate.radius / math.pi, 1.0)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"proportions": Proportions}
