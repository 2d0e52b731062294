"""The short way to write a version space for planes."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection
from typing import ClassVar

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import (
    Cell,
    Context,
    Directions,
    Hypotheses,
    Manifold,
    PlaneBound,
    VersionSpace,
)
from alframe.interfaces.directions import factors_of
from alframe.planes.cuts import Cuts
from alframe.planes.hypotheses import EstimatedPlanes, ProvenPlanes
from alframe.planes.noisy_search import SearchedCuts, SearchedPlanes


class PlaneVersionSpace(VersionSpace):
    """A version space that keeps a `Cell` of normals for each factor. Write `start`."""

    guaranteed: ClassVar[bool] = True
    """Whether a cell's radius is a proof. If not, its hypotheses only estimate."""

    @abstractmethod
    def start(self, frame: Array) -> Cell:
        """A cell that knows nothing. The rows of `frame` are a random orthonormal basis."""

    def begin(self, manifold: Manifold, context: Context) -> Hypotheses:
        if not self.guaranteed:
            return EstimatedPlanes(Cuts(self, self.start, context, proves=False))
        if not isinstance(context.density, PlaneBound):
            raise ArgumentError(
                f"{type(context.density).__name__} has no bound for planes. Use a version space "
                "that only estimates, whose error is checked by sample"
            )
        if (
            context.noise
            and (cuts := SearchedCuts(self, self.start, context, context.density)).guesses
        ):
            return SearchedPlanes(cuts, context.density)
        return ProvenPlanes(Cuts(self, self.start, context), context.density)

    def refusal(self, manifold: Manifold) -> str | None:
        if not isinstance(manifold, Directions):
            return "planes need a manifold that maps its points to directions"
        return manifold.why_no_planes or super().refusal(manifold)

    def optional_settings(self, manifold: Manifold) -> Collection[str]:
        of_proofs = ("tolerance", "audit", "diameter") if self.guaranteed else ()
        of_products = ("search",) if len(factors_of(manifold)) > 1 else ()
        return (*of_proofs, *of_products, "per_factor")
