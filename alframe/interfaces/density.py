"""Where the points that matter lie."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from alframe.geometry import Array
from alframe.interfaces.directions import Certificate
from alframe.interfaces.manifold import Manifold


class Density(ABC):
    """A distribution of points. Errors and failure probabilities are measured under it.

    Only `sample` must be written. The capabilities are `DensityFunction` and `PlaneBound`.
    """

    is_own_measure: ClassVar[bool] = False
    """Whether it draws just as the manifold does, so that areas and normal scores are masses."""

    @abstractmethod
    def sample(self, manifold: Manifold, count: int, rng: np.random.Generator) -> Array:
        """Independent points, one a row, in any order. A bound shuffles them first."""

    def refusal(self, manifold: Manifold) -> str | None:
        """Why this density makes no sense on a manifold, or None where it does."""
        return None

    def listed_points(self, manifold: Manifold) -> tuple[Array, Array] | None:
        """All its points and their weights, where they are few enough to list.

        ``error=0`` needs them for a curved region.
        """
        return None


class DensityFunction(Density):
    """A density whose values are known."""

    @abstractmethod
    def ratio(self, manifold: Manifold, points: Array) -> Array:
        """The density function, relative to the manifold's own measure."""

    def pdf(self, manifold: Manifold, points: Array) -> Array:
        """The density function in the points' own coordinates."""
        rows = manifold.points(points)
        values: Array = self.ratio(manifold, rows) * manifold.pdf(rows)
        return values


class PlaneBound(Density):
    """A density under which a certificate about planes bounds the error."""

    @abstractmethod
    def bound(self, certificate: Certificate) -> float:
        """A bound on the error of the certificate's normals, whichever possible ones are true.

        When unsure, return more: 1 is always true.
        """

    @property
    def stride(self) -> int:
        """Cuts between two readings of the bound, for densities where a reading is costly."""
        return 1
