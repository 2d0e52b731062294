"""The base of every version space, with the short way to write one for planes."""

from __future__ import annotations

from alframe.errors import PluginError
from alframe.geometry import Array
from alframe.interfaces import Context, Hypotheses, Manifold, Strategy
from alframe.planes.cell import Cell
from alframe.planes.hypotheses import Planes


class VersionSpace(Strategy):
    """Implement `start` for planes, or `begin` for a region of any other shape."""

    def start(self, frame: Array) -> Cell:
        """A cell that knows nothing. The rows of `frame` are a random orthonormal basis."""
        raise PluginError(f"{type(self).__name__} implements neither start nor begin")

    def begin(self, manifold: Manifold, context: Context) -> Hypotheses:
        """Hypotheses that know nothing. By default, one cell from `start` for each factor."""
        return Planes(self, self.start, context)

    def refusal(self, manifold: Manifold) -> str | None:
        has_cells = type(self).start is not VersionSpace.start
        return (has_cells and manifold.why_no_planes) or super().refusal(manifold)
