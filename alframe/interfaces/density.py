"""Where the data lies, and what a certificate means there."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.manifold import Certificate, Manifold


class Density(ABC):
    """A distribution of points. The error is the probability of a wrong prediction under it."""

    default: ClassVar[bool] = False

    @abstractmethod
    def sample(self, manifold: Manifold, count: int, rng: np.random.Generator) -> Array:
        """Independent points, one a row."""

    def bound(self, certificate: Certificate) -> float:
        """A bound on the error of the certificate's normals, whichever possible ones are true.

        Only proofs about planes need it. The sample check serves any density that can sample.
        """
        raise ArgumentError(
            f"{type(self).__name__} has no bound for planes. Use a version space that only "
            "estimates, whose error is checked by sample"
        )

    def listed_points(self, manifold: Manifold) -> tuple[Array, Array] | None:
        """All its points and their weights, where they are few enough to list. Optional."""
        return None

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
