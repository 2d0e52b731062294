"""A rule, in the user's terms."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np

from alframe.errors import ArgumentError
from alframe.files import classifiers
from alframe.files.classifiers import Parts
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Manifold
from alframe.planes.cell import Cell
from alframe.planes.normals import Normals


def class_names(classes: tuple[Any, ...]) -> Array:
    """An array that turns labels, as whole numbers, into what the user calls them."""
    alike = len({type(name) for name in classes}) < 2
    return np.array(classes or (False, True), dtype=None if alike else object)


class Classifier:
    """Predicts the rows of a manifold. To scikit-learn it is a classifier that is fitted already.

    The constructor makes planes: yes where every factor's direction is on the side of its normal.
    `cells`, one per factor, are where their `predict_proba` comes from. A rule adds attributes in
    the user's terms, such as `coef_` and `intercept_`.
    """

    def __init__(
        self, manifold: Manifold, normals: Iterable[Any], cells: Iterable[Cell] | None = None
    ) -> None:
        self._parts = Parts(manifold, Normals.checked(manifold, normals, cells or ()))
        self.manifold = manifold

    def _apply(self, function: Callable[[Manifold, Array], Array], X: Any) -> Array:
        manifold, points = self.manifold.read_rows(X)
        return by_blocks(functools.partial(function, manifold), points)

    def decision_function(self, X: Any) -> Array:
        """A number a row, positive for yes; with more than two classes, a column for each.

        For planes it is the sine of the angle to the boundary.
        """
        return self._apply(self._parts.rule.scores, X)

    def predict(self, X: Any) -> Array:
        """For each row of a list, an array or a table, a bool or the name of a class."""
        labels = self._apply(self._parts.rule.labels, X)
        return self.classes_[labels.astype(int)] if self._parts.classes else labels

    @property
    def predict_proba(self) -> Callable[[Any], Array]:
        """`predict_proba(X)` gives each row's probabilities, in the order of `classes_`.

        Only a version space that estimates has them. Otherwise the attribute is absent, which is
        how scikit-learn tells.
        """
        if not (rule := self._parts.rule).has_probabilities:
            raise AttributeError

        def predict_proba(X: Any) -> Array:
            return self._apply(rule.probabilities, X)

        return predict_proba

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted as `y` labels them."""
        predicted, labels = self.predict(X), np.asarray(y)
        known = set(labels.ravel().tolist()) <= set(self.classes_.tolist())
        if labels.shape != predicted.shape or not labels.size or not known:
            wanted = " or ".join(map(repr, self._parts.classes)) or "True, False, 1 or 0"
            raise ArgumentError(f"y must be {wanted} for each of {len(predicted)} rows")
        return float(np.average(predicted == labels, weights=sample_weight))

    @property
    def classes_(self) -> Array:
        return class_names(self._parts.classes)

    @property
    def n_features_in_(self) -> int:
        return self.manifold.n_columns

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Does nothing: pipelines call it, but the learning is done."""
        return self

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {}

    def set_params(self, **params: Any) -> Self:
        if params:
            raise ArgumentError(f"this classifier has no parameters, so none is {min(params)!r}")
        return self

    def get_metadata_routing(self) -> Any:
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=True)
        return request

    def __sklearn_clone__(self) -> Self:
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        tags = ClassifierTags(multi_class=len(self._parts.classes) > 2)
        return Tags("classifier", TargetTags(required=False), classifier_tags=tags)

    @property
    def rule(self) -> str:
        """The condition for yes in the user's names and units, or what kind of model this is."""
        return self._parts.rule.text(self.manifold)

    @property
    def _planes(self) -> Normals:
        if not isinstance(self._parts.rule, Normals):
            raise AttributeError
        return self._parts.rule

    @property
    def normals(self) -> tuple[Array, ...]:
        """Of planes, one per factor."""
        return self._planes.normals

    @property
    def factors(self) -> tuple[Classifier, ...]:
        """Of planes, a classifier for each factor."""
        pairs = enumerate(zip(self.manifold.factors, self.normals, strict=True))
        return tuple(Classifier(f, [v], self._planes.cells[i : i + 1]) for i, (f, v) in pairs)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "_parts" in vars(self):
            attributes = self._parts.rule.attributes(self.manifold)
            if name in attributes:
                return attributes[name]
        raise AttributeError(f"this classifier has no {name!r}")

    def __repr__(self) -> str:
        return f"Classifier({self.rule})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier as JSON. Planes are saved without their probabilities."""
        classifiers.save(path, self._parts)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Classifier:
        """Read what `save` wrote. The plugins that made it must be installed."""
        return assemble(classifiers.load(path))


def assemble(parts: Parts) -> Classifier:
    """The classifier of any rule."""
    classifier = Classifier.__new__(Classifier)
    classifier._parts, classifier.manifold = parts, parts.manifold
    return classifier
