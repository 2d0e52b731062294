"""Curved regions with several faces, from yes and no or from the numbers behind them."""

from typing import Any, ClassVar

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth import measurement, saved
from alframe_version_spaces.smooth.hypotheses import Regions

ALFRAME_API = 1

MOST_COORDINATES = 1024
MOST_CLASSES = 32


def _coordinates(manifold: alframe.Manifold) -> Any:
    return manifold.model_coordinates(manifold.sample(1, np.random.default_rng(0)))


@attrs.frozen
class Smooth(alframe.VersionSpace):
    """Learns a region of any smooth shape and gives probabilities, but proves nothing.

    It is the default on ``"ranges"``, with a `spec` and with `chance`, and it has no options. It
    takes any labelled point, some wrong labels, measurements, and up to 32 classes. With `error` it
    checks its classifier on random points, so the bound assumes no shape and holds with
    `confidence`. With only `max_labels` it gives an estimate.

    Notes
    -----
    It is made for up to about 20 coordinates and takes 1,024, where each of a parameter's choices
    counts as one. It asks at most 3,000 questions to learn. A face of the region is fitted to at
    most 2,000 answers, or 800 with numbers, and of more it takes those nearest the boundary.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    >>> spec = {"square": {"max": 0.5}}
    >>> result = alframe.learn(space, lambda x: {"square": x @ x}, spec=spec, max_labels=12, seed=0)
    >>> result.classifier.predict([[0.3, 0.3], [0.7, 0.7]]).tolist()
    [True, False]
    """

    takes_any_point: ClassVar[bool] = True
    multiclass: ClassVar[bool] = True

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        if not isinstance(coordinates := _coordinates(manifold), np.ndarray):
            return "it needs dense coordinates, and these are sparse"
        if (size := coordinates.shape[1]) > MOST_COORDINATES:
            return f"it takes at most {MOST_COORDINATES:,} coordinates, and there are {size:,}"
        return None

    def optional_settings(self, manifold: alframe.Manifold) -> tuple[str, ...]:
        return ("chance",)

    def begin(self, manifold: alframe.Manifold, context: alframe.Context) -> Regions:
        if context.n_classes > MOST_CLASSES:
            raise alframe.ArgumentError(
                f"smooth takes at most {MOST_CLASSES} classes, not {context.n_classes:,}"
            )
        return Regions(context)

    def regression(
        self, manifold: alframe.Manifold, points: Array, numbers: Array
    ) -> measurement.Measurement:
        return measurement.fit(manifold, points, numbers)

    @classmethod
    def load_rule(cls, manifold: alframe.Manifold, data: Any) -> alframe.Rule:
        return saved.load(data, _coordinates(manifold).shape[1], manifold.point_size)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"smooth": Smooth}
