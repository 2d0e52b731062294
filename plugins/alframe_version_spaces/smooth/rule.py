"""What `smooth` predicts with."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.region import Region, expected_error


@attrs.frozen(eq=False)
class SmoothRule(alframe.Rule):
    """Yes in all the regions at once. With more than two classes, each has one region."""

    frame: Frame
    regions: tuple[Region, ...]
    n_classes: int = 2
    n_limits: int = 0
    """So many of the regions, from the first, are where a limit is kept."""

    def scores(self, manifold: alframe.Manifold, points: Array) -> Array:
        if self.n_classes > 2:
            return self._each(Region.deviates, manifold, points)
        return np.asarray(self._each(Region.means, manifold, points).min(axis=1))

    def lowered(self, manifold: alframe.Manifold, points: Array, deviations: float) -> Array:
        if not deviations:
            return self._each(Region.means, manifold, points)
        return self._each(lambda region, rows: region.lowered(rows, deviations), manifold, points)

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        from scipy.special import log_ndtr, softmax

        deviates = self._each(Region.deviates, manifold, points)
        if self.n_classes == 2:
            deviates = np.outer(deviates.min(axis=1), [-1, 1])
        return np.asarray(softmax(log_ndtr(deviates), axis=1))

    def expected_error(self, manifold: alframe.Manifold, probes: Array) -> float:
        """The mean chance of a wrong label over the density from which the probes are drawn."""
        if self.n_classes > 2:
            return float(np.mean(1 - self.probabilities(manifold, probes).max(axis=1)))
        return expected_error(self._each(Region.deviates, manifold, probes).min(axis=1))

    def margins(self, manifold: alframe.Manifold, points: Array) -> Array | None:
        if not self.n_limits:
            return None
        means = self._each(Region.means, manifold, points)
        others = means[:, [not region.whole for region in self.regions]].min(axis=1) < 0
        for column, region in enumerate(self.regions):
            if region.whole and others.any():
                whole = attrs.evolve(self, regions=(region.whole,))
                means[others, column] = whole.scores(manifold, points[others])
            for limit in region.limits:
                means[:, limit] = np.minimum(means[:, limit], means[:, column])
        return means[:, : self.n_limits]

    def margin(self, manifold: alframe.Manifold, points: Array, limit: int) -> Array:
        if self.regions[limit].whole:
            return super().margin(manifold, points, limit)
        own = self.regions[limit], *(each for each in self.regions if limit in each.limits)
        return attrs.evolve(self, regions=own).scores(manifold, points)

    def roughened(self) -> SmoothRule:
        regions = (r._replace(faces=tuple(f.roughened() for f in r.faces)) for r in self.regions)
        return attrs.evolve(self, regions=tuple(regions))

    def _each(self, function: Any, manifold: alframe.Manifold, points: Array) -> Array:
        """A column a region."""

        def columns(rows: Array) -> Array:
            return np.transpose([function(region, rows) for region in self.regions])

        faces = (face for region in self.regions for face in region.faces)
        return self.frame.apply(columns, manifold, points, faces)

    def text(self, manifold: alframe.Manifold) -> str:
        count = sum(len(face.centers) > 1 for region in self.regions for face in region.faces)
        return f"a smooth model with {count} face{'' if count == 1 else 's'} says so"

    def data(self) -> Any:
        regions = [
            {"side": r.side, "faces": [face.data() for face in r.faces], "breaks": r.limits}
            for r in self.regions
        ]
        counts = {"classes": self.n_classes, "limits": self.n_limits}
        return self.frame._asdict() | counts | {"regions": regions}
