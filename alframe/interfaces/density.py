"""Where the data lies, and what a certificate means there."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.manifold import Manifold

if TYPE_CHECKING:
    from alframe.certificate import Certificate


class Density(ABC):
    """A distribution of points. The error is the probability of a wrong prediction under it."""

    default: ClassVar[bool] = False

    @abstractmethod
    def sample(self, manifold: Manifold, count: int, rng: np.random.Generator) -> Array:
        """Independent points, one a row."""

    @abstractmethod
    def bound(self, certificate: Certificate) -> float:
        """A bound on the error of the certificate's normals, whichever possible ones are true."""

    def refusal(self, manifold: Manifold) -> str | None:
        """Why this density makes no sense on a manifold, or None where it does."""
        return None

    def ratio(self, manifold: Manifold, points: Array) -> Array:
        """The density function, relative to the manifold's own measure. Optional."""
        raise ArgumentError(f"{type(self).__name__} has no density function")

    def pdf(self, manifold: Manifold, points: Array) -> Array:
        """The density function in the points' own coordinates."""
        rows = manifold.points(points)
        values: Array = self.ratio(manifold, rows) * manifold.pdf(rows)
        return values

    @property
    def stride(self) -> int:
        """Cuts between two readings of the bound, for densities where a reading is costly."""
        return 1
