"""A model's predictions, overruled wherever a shape proves a label."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

import attrs
import numpy as np
from attrs.validators import max_len, min_len

import alframe
from alframe.geometry import Array
from alframe.options import number, numeric, structure
from alframe_version_spaces.shapes.shape import UNDECIDED, Shape
from alframe_version_spaces.smooth import Smooth

BARELY = 1e-9  # the score of a proven point that the model has on the wrong side


@attrs.frozen
class SavedProof:
    points: list[list[float]]
    labels: list[Literal[True, False]]

    def shape(self, blank: Shape) -> Shape:
        size = len(self.labels), blank.scale.manifold.point_size
        points = numeric("points", self.points).reshape(size)
        return blank.given(points, np.array(self.labels, dtype=bool))


@attrs.frozen
class SavedShape:
    options: dict[str, Any]
    tolerance: float = attrs.field(validator=number(0))
    proofs: list[SavedProof] = attrs.field(validator=[min_len(1), max_len(2)])


@attrs.frozen
class SavedRule:
    smooth: Any
    shape: SavedShape | None


@attrs.frozen(eq=False)
class ShapedRule(alframe.Rule):
    model: alframe.Rule
    shapes: tuple[Shape, ...]
    """The first that decides a point does. A check's rule has the latest shape, and its own."""

    def _verdicts(self, points: Array) -> Array:
        verdicts = np.full(len(points), UNDECIDED)
        for shape in self.shapes:
            rows = np.flatnonzero(verdicts == UNDECIDED)
            verdicts[rows] = shape.verdicts(points[rows])
        return verdicts

    def scores(self, manifold: alframe.Manifold, points: Array) -> Array:
        return _agreeing(self.model.scores(manifold, points), self._verdicts(points))

    def labels(self, manifold: alframe.Manifold, points: Array) -> Array:
        verdicts = self._verdicts(points)
        if len(rows := np.flatnonzero(verdicts == UNDECIDED)):
            verdicts[rows] = self.model.labels(manifold, points[rows])
        return np.asarray(verdicts == 1)

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        verdicts = self._verdicts(points)
        chances = np.eye(2)[verdicts]
        if len(rows := np.flatnonzero(verdicts == UNDECIDED)):
            chances[rows] = self.model.probabilities(manifold, points[rows])
        return np.asarray(chances)

    def margins(self, manifold: alframe.Manifold, points: Array) -> Array | None:
        if (margins := self.model.margins(manifold, points)) is None:
            return None
        return _agreeing_parts(margins, self._verdicts(points))

    def lowered(self, manifold: alframe.Manifold, points: Array, deviations: float) -> Array:
        parts, verdicts = self.model.lowered(manifold, points, deviations), self._verdicts(points)
        return _agreeing_parts(parts, verdicts)

    def text(self, manifold: alframe.Manifold) -> str:
        return "the shape proves it, or where it proves nothing, " * bool(self.shapes) + (
            self.model.text(manifold)
        )

    def data(self) -> Any:
        if not self.shapes:
            return {"smooth": self.model.data(), "shape": None}
        shape = {
            "options": self.shapes[0].options(),
            "tolerance": self.shapes[0].scale.tolerance,
            "proofs": [{"points": each.points, "labels": each.labels} for each in self.shapes],
        }
        return {"smooth": self.model.data(), "shape": shape}

    @classmethod
    def load(
        cls, manifold: alframe.Manifold, data: Any, blank: Callable[[Any, float], Shape]
    ) -> ShapedRule:
        """From `data`. `blank(options, tolerance)` gives the shape without answers."""

        def rule(saved: SavedRule) -> ShapedRule:
            model = Smooth.load_rule(manifold, saved.smooth)
            if saved.shape is None:
                return cls(model, ())
            shape = blank(saved.shape.options, saved.shape.tolerance)
            return cls(model, tuple(proof.shape(shape) for proof in saved.shape.proofs))

        return structure("the shape's rule", data, SavedRule, rule)


def _agreeing_parts(parts: Array, verdicts: Array) -> Array:
    """A yes keeps every limit. A no breaks one, which is taken to be the tightest."""
    concerned = (verdicts[:, None] == 1) | (parts == parts.min(axis=1, keepdims=True))
    return _agreeing(parts, np.where(concerned, verdicts[:, None], UNDECIDED))


def _agreeing(scores: Array, verdicts: Array) -> Array:
    scores = np.where((verdicts == 1) & (scores < 0), BARELY, scores)
    return np.where((verdicts == 0) & (scores >= 0), -BARELY, scores)
