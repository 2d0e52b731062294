"""A member of a manifold's family of classifiers."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np

from alframe.certificate import blocks
from alframe.description import describe, rebuild
from alframe.errors import ArgumentError
from alframe.geometry import Array, length, unit
from alframe.interfaces import Cell, Manifold
from alframe.options import numeric

FORMAT = 1


class Classifier:
    """Says yes where every factor's direction is on the side of that factor's normal.

    The manifold adds attributes in the user's terms, such as `coef_` and `intercept_`.
    `cells`, one per factor, are where `predict_proba` comes from. To scikit-learn this is a
    classifier that is fitted already.
    """

    def __init__(
        self, manifold: Manifold, normals: Iterable[Any], cells: Iterable[Cell] | None = None
    ) -> None:
        vectors = [numeric("a normal", normal) for normal in normals]
        sizes = [factor.normal_size for factor in manifold.factors]
        if [vector.shape for vector in vectors] != [(size,) for size in sizes]:
            raise ArgumentError(f"normals must be one vector per factor, of sizes {sizes}")
        if not all(vector.any() for vector in vectors):
            raise ArgumentError("a normal cannot be zero")
        self.manifold = manifold
        # Scaling again would move a unit normal off the center that was certified.
        self.normals = tuple(v if _is_unit(v) else unit(v) for v in vectors)
        self._cells = tuple(cells or ())
        if self._cells and len(self._cells) != len(sizes):
            raise ArgumentError(f"cells must be one per factor, not {len(self._cells)}")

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
    def predict_proba(self) -> Callable[[Any], Array]:
        """`predict_proba(X)` gives each row's probabilities of no and of yes.

        Only a version space that estimates has them. Otherwise the attribute is absent, which is
        how scikit-learn tells.
        """
        probes = zip(self._cells, self.normals, strict=False)
        if not self._cells or any(cell.probability(v[None]) is None for cell, v in probes):
            raise AttributeError

        def predict_proba(X: Any) -> Array:
            yes = np.concatenate([self._yes(rows) for rows in blocks(self.manifold.points(X))])
            return np.column_stack([1 - yes, yes])

        return predict_proba

    def _yes(self, points: Array) -> Array:
        parts = zip(self.manifold.factors, self.manifold.split(points), self._cells, strict=True)
        each = np.array([cell.probability(f.to_sphere(part)) for f, part, cell in parts])
        return np.asarray(each.prod(axis=0))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted as `y` labels them."""
        predicted, labels = self.predict(X), np.asarray(y)
        if labels.shape != predicted.shape or not labels.size or not np.isin(labels, (0, 1)).all():
            raise ArgumentError(f"y must be True, False, 1 or 0 for each of {len(predicted)} rows")
        return float(np.average(predicted == labels, weights=sample_weight))

    @property
    def classes_(self) -> Array:
        return np.array([False, True])

    @property
    def n_features_in_(self) -> int:
        return self.manifold.point_size

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Does nothing: pipelines call it, but the learning is done."""
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        binary = ClassifierTags(multi_class=False)
        return Tags("classifier", TargetTags(required=False), classifier_tags=binary)

    @property
    def rule(self) -> str:
        """The condition for yes, in the user's names and units."""
        pairs = zip(self.manifold.factors, self.normals, strict=True)
        rules = [factor.rule(normal) for factor, normal in pairs]
        if len(rules) > 1 and not self.manifold.names:  # each factor counts from its own x0
            rules = [f"(factor {position}: {rule})" for position, rule in enumerate(rules)]
        return " and ".join(rules)

    @property
    def factors(self) -> tuple[Classifier, ...]:
        pairs = enumerate(zip(self.manifold.factors, self.normals, strict=True))
        return tuple(Classifier(f, [normal], self._cells[i : i + 1]) for i, (f, normal) in pairs)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and len(vars(self).get("normals", ())) == 1:
            parameters = self.manifold.factors[0].coefficients(self.normals[0])
            if name in parameters:
                return parameters[name]
        raise AttributeError(f"this classifier has no {name!r}")

    def __repr__(self) -> str:
        return f"Classifier({self.rule})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier as JSON, without its probabilities."""
        data = {
            "alframe_classifier": FORMAT,
            "rule": self.rule,
            "manifold": describe(self.manifold.portable()),
            "names": describe(self.manifold.names),
            "normals": describe(self.normals),
        }
        Path(path).write_text(json.dumps(data, indent=1) + "\n", encoding="utf-8")

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Classifier:
        """Read what `save` wrote. The manifold's plugin must be installed."""
        try:
            data = json.loads(Path(path).read_bytes())
            if (version := data["alframe_classifier"]) != FORMAT:
                raise ArgumentError(f"its format is {version!r}; upgrade alframe")
            classifier = Classifier(rebuild(data["manifold"]), data["normals"])
            names = describe(classifier.manifold.names)
            if data.get("names", names) != names:
                raise ArgumentError("its parameters are out of order, as after sorting its keys")
            return classifier
        except (OSError, ValueError, RecursionError) as error:
            raise ArgumentError(f"cannot load a classifier from {path}: {error}") from None
        except (KeyError, TypeError, AttributeError):
            raise ArgumentError(f"{path} is not a classifier that alframe saved") from None


def _is_unit(vector: Array) -> bool:
    return np.abs(vector).max() < 2 and abs(length(vector) - 1) < 1e-14
