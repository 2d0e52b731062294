"""What `smooth` predicts with, and its form as plain data."""

from __future__ import annotations

from typing import Any, NamedTuple

import attrs
import numpy as np

import alframe
from alframe.geometry import BLOCK, Array
from alframe_version_spaces.smooth.process import Kernel, Process
from alframe_version_spaces.smooth.region import Region
from alframe_version_spaces.smooth.schedule import MOST_FITTED

SWITCH = 0.3  # shrinks a coordinate with two values, so that choices are taken to be alike
LARGEST = 1e30  # of a number in a file, so that no product overflows


class Frame(NamedTuple):
    """Moves a manifold's coordinates to about the unit sphere, for which the priors are made."""

    center: Array
    scale: Array

    @classmethod
    def around(cls, coordinates: Array) -> Frame:
        ends = (coordinates == coordinates.min(axis=0)) | (coordinates == coordinates.max(axis=0))
        weights = np.where(ends.all(axis=0), SWITCH, 1.0)
        radius = np.sqrt(coordinates.var(axis=0) @ weights**2) or 1.0
        return cls(coordinates.mean(axis=0), radius / weights)

    def rows(self, manifold: alframe.Manifold, points: Array) -> Array:
        coordinates = np.asarray(manifold.model_coordinates(points), dtype=float)
        return np.asarray(np.clip((coordinates - self.center) / self.scale, -1e3, 1e3))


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

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        from scipy.special import log_ndtr, softmax

        deviates = self._each(Region.deviates, manifold, points)
        if self.n_classes == 2:
            deviates = np.outer(deviates.min(axis=1), [-1, 1])
        return np.asarray(softmax(log_ndtr(deviates), axis=1))

    def margins(self, manifold: alframe.Manifold, points: Array) -> Array | None:
        if not self.n_limits:
            return None
        return self._each(Region.means, manifold, points)[:, : self.n_limits]

    def _each(self, function: Any, manifold: alframe.Manifold, points: Array) -> Array:
        """A column a region. Few rows are taken at once, since each meets every center."""
        widest = max(max(face.centers.shape) for region in self.regions for face in region.faces)
        step, columns = max(BLOCK // 16 // widest, 64), np.empty((len(points), len(self.regions)))
        for start in range(0, len(points), step):
            rows = self.frame.rows(manifold, points[start : start + step])
            for column, region in enumerate(self.regions):
                columns[start : start + step, column] = function(region, rows)
        return columns

    def text(self, manifold: alframe.Manifold) -> str:
        count = sum(len(face.centers) > 1 for region in self.regions for face in region.faces)
        return f"a smooth model with {count} face{'' if count == 1 else 's'} says so"

    def data(self) -> Any:
        regions = [
            {"side": region.side, "faces": [_face_data(face) for face in region.faces]}
            for region in self.regions
        ]
        counts = {"classes": self.n_classes, "limits": self.n_limits}
        return self.frame._asdict() | counts | {"regions": regions}

    @classmethod
    def load(cls, data: Any, size: int) -> SmoothRule:
        """From `data`, for a manifold with `size` coordinates."""
        try:
            frame = Frame(_numbers(data, "center", (size,)), _positive(data, "scale", (size,)))
            regions = tuple(_region(region, size) for region in data["regions"])
            classes, limits = data["classes"], data["limits"]
            if not (type(classes) is int and regions and classes in (2, max(len(regions), 2))):
                raise ValueError("classes must be 2, or the number of regions")
            if not (type(limits) is int and 0 <= limits <= len(regions) * (classes == 2)):
                raise ValueError("limits must count some of the regions")
        except KeyError as error:
            raise alframe.ArgumentError(f"the smooth rule lacks {error}") from None
        except (TypeError, ValueError, IndexError, OverflowError) as error:
            raise alframe.ArgumentError(f"the smooth rule is damaged: {error}") from None
        return cls(frame, regions, classes, limits)


def _face_data(face: Process) -> dict[str, Any]:
    arrays = {"centers": face.centers, "weights": face.weights, "noise": face.noise}
    return face.kernel._asdict() | arrays


def _region(data: Any, size: int) -> Region:
    if data["side"] not in (1, -1) or not data["faces"]:
        raise ValueError("a region needs faces, and a side of 1 or -1")
    return Region(tuple(_face(face, size) for face in data["faces"]), int(data["side"]))


def _face(data: Any, size: int) -> Process:
    if not 0 < (count := len(data["weights"])) <= MOST_FITTED:
        raise ValueError(f"a face must have 1 to {MOST_FITTED:,} weights")
    height, blur = (float(_positive(data, name, ())) for name in ("height", "blur"))
    lengths, slopes = _positive(data, "lengths", (size,)), _numbers(data, "slopes", (size,))
    return Process(
        Kernel(lengths, slopes, height, blur),
        _numbers(data, "centers", (count, size)),
        _numbers(data, "weights", (count,)),
        _positive(data, "noise", (count,)),
    )


def _numbers(data: Any, name: str, shape: tuple[int, ...]) -> Array:
    array = np.array(data[name], dtype=float)
    if array.shape != shape or not np.all(np.abs(array) < LARGEST):
        raise ValueError(f"{name} must be finite numbers of shape {shape}")
    return array


def _positive(data: Any, name: str, shape: tuple[int, ...]) -> Array:
    if np.any((array := _numbers(data, name, shape)) < 1 / LARGEST):
        raise ValueError(f"{name} must be positive")
    return array
