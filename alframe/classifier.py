"""A member of a manifold's family of classifiers."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from alframe.certificate import blocks
from alframe.description import describe, rebuild
from alframe.errors import ArgumentError
from alframe.geometry import Array, length, unit
from alframe.interfaces import Manifold
from alframe.options import numeric

FORMAT = 1


class Classifier:
    """Says yes where every factor's direction is on the side of that factor's normal.

    The manifold adds attributes in the user's terms, such as `coef_` and `intercept_`.
    """

    def __init__(self, manifold: Manifold, normals: Iterable[Any]) -> None:
        vectors = [numeric("a normal", normal) for normal in normals]
        sizes = [factor.normal_size for factor in manifold.factors]
        if [vector.shape for vector in vectors] != [(size,) for size in sizes]:
            raise ArgumentError(f"normals must be one vector per factor, of sizes {sizes}")
        if not all(vector.any() for vector in vectors):
            raise ArgumentError("a normal cannot be zero")
        self.manifold = manifold
        # Scaling again would move a unit normal off the center that was certified.
        self.normals = tuple(v if _is_unit(v) else unit(v) for v in vectors)

    def decision_function(self, X: Any) -> Array:
        """The sine of each row's angle to the boundary, positive on the side of yes."""
        return np.concatenate([self._margins(rows) for rows in blocks(self.manifold.points(X))])

    def _margins(self, points: Array) -> Array:
        parts = zip(self.manifold.factors, self.manifold.split(points), self.normals, strict=True)
        margins: Array = np.min([f.to_sphere(part) @ normal for f, part, normal in parts], axis=0)
        return margins

    def predict(self, X: Any) -> Array:
        """A bool for each row of a list, an array or a DataFrame."""
        return self.decision_function(X) >= 0

    @property
    def rule(self) -> str:
        """The condition for yes, in the user's names and units."""
        pairs = zip(self.manifold.factors, self.normals, strict=True)
        return " and ".join(factor.rule(normal) for factor, normal in pairs)

    @property
    def factors(self) -> tuple[Classifier, ...]:
        pairs = zip(self.manifold.factors, self.normals, strict=True)
        return tuple(Classifier(factor, [normal]) for factor, normal in pairs)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and len(vars(self).get("normals", ())) == 1:
            parameters = self.manifold.factors[0].parameters(self.normals[0])
            if name in parameters:
                return parameters[name]
        raise AttributeError(f"this classifier has no {name!r}")

    def __repr__(self) -> str:
        return f"Classifier({self.rule})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier as JSON."""
        data = {
            "alframe_classifier": FORMAT,
            "rule": self.rule,
            "manifold": describe(self.manifold.portable()),
            "normals": describe(self.normals),
        }
        Path(path).write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Classifier:
        """Read what `save` wrote. The manifold's plugin must be installed."""
        try:
            data = json.loads(Path(path).read_bytes())
            if data["alframe_classifier"] != FORMAT:
                raise ArgumentError(f"its format is {data['alframe_classifier']}; upgrade alframe")
            return Classifier(rebuild(data["manifold"]), data["normals"])
        except (OSError, ValueError, RecursionError) as error:
            raise ArgumentError(f"cannot load a classifier from {path}: {error}") from None
        except (KeyError, TypeError, AttributeError):
            raise ArgumentError(f"{path} is not a classifier that alframe saved") from None


def _is_unit(vector: Array) -> bool:
    return np.abs(vector).max() < 2 and abs(length(vector) - 1) < 1e-14
