"""A rule, in the user's terms."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from alframe.errors import ArgumentError
from alframe.files import classifiers
from alframe.files.classifiers import Parts
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Manifold, Rule
from alframe.options import require_two_classes


def class_names(classes: tuple[Any, ...]) -> Array:
    """An array that turns labels, as whole numbers, into what the user calls them."""
    alike = len({type(name) for name in classes}) < 2
    return np.array(classes or (False, True), dtype=None if alike else object)


class Classifier:
    """Predicts the rows of a space. To scikit-learn it is a classifier that is fitted already.

    A result has one as `classifier`, and `load` reads a saved one. Rows may be a list, an array
    or a table; where the space has names, columns are matched by name. A rule adds attributes in
    the user's terms: planes have `normals`, and `coef_` and `intercept_` with the sign of
    `decision_function` or, for a ball, `center`, `radius` and `side`.

    Parameters
    ----------
    manifold : Manifold
        The space of its rows.
    rule : Rule
        What predicts, such as ``Normals.of(manifold, normals)``.
    classes : tuple
        The names of the labels, if they are not False and True.
    version_space : str
        The name of the version space that can load the rule once it is saved.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("linear-no-bias", dim=2)
    >>> classifier = alframe.Classifier(space, alframe.Normals.of(space, [[1, -1]]))
    >>> classifier.predict([[2, 1], [1, 2]]).tolist()
    [True, False]
    """

    def __init__(
        self, manifold: Manifold, rule: Rule, classes: tuple[Any, ...] = (), version_space: str = ""
    ) -> None:
        if not isinstance(rule, Rule):
            raise ArgumentError(
                "rule must be a Rule. For planes, give Normals.of(manifold, normals)"
            )
        self._parts = Parts(manifold, rule, classes, version_space)
        self.manifold = manifold

    def _apply(self, function: Callable[[Manifold, Array], Array], X: Any) -> Array:
        manifold, points = self.manifold.read_rows(X)
        return by_blocks(functools.partial(function, manifold), points)

    @property
    def _order(self) -> list[int]:
        """The labels in the order of their names, which is how scikit-learn expects them."""
        names = self._parts.classes or (False, True)
        return sorted(range(len(names)), key=lambda k: (isinstance(names[k], str), names[k]))

    def decision_function(self, X: Any) -> Array:
        """Each row's score. For planes it is the sine of the angle to the boundary.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        array
            A number a row, positive for ``classes_[1]``. With more classes, a column for each.

        Raises
        ------
        ArgumentError
            If the rows do not fit the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("linear-no-bias", dim=2)
        >>> classifier = alframe.Classifier(space, alframe.Normals.of(space, [[1, -1]]))
        >>> classifier.decision_function([[1, 0], [0, 1]]).round(2).tolist()
        [0.71, -0.71]
        """
        scores, order = self._apply(self._parts.rule.scores, X), self._order
        return scores[:, order] if scores.ndim > 1 else scores if order[1] else -scores

    def predict(self, X: Any) -> Array:
        """Each row's label.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        array
            A bool or the name of a class for each row.

        Raises
        ------
        ArgumentError
            If the rows do not fit the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("linear-no-bias", dim=2)
        >>> classifier = alframe.Classifier(space, alframe.Normals.of(space, [[1, -1]]))
        >>> classifier.predict([[2, 1]]).tolist()
        [True]
        """
        labels = self._apply(self._parts.rule.labels, X)
        return (
            class_names(self._parts.classes)[labels.astype(int)] if self._parts.classes else labels
        )

    @property
    def predict_proba(self) -> Callable[[Any], Array]:
        """``predict_proba(X)`` is the model's belief in each label, in the order of `classes_`.

        Only a version space that estimates has it. Otherwise the attribute is absent, which is how
        scikit-learn tells.
        """
        if not (rule := self._parts.rule).has_probabilities:
            raise AttributeError

        def predict_proba(X: Any) -> Array:
            return self._apply(rule.probabilities, X)[:, self._order]

        return predict_proba

    def pass_rate(self, X: Any) -> Array:
        """For each row, the share of runs that is predicted to pass.

        Where answers do not scatter, that is 1 or 0. For the model's doubt, see `predict_proba`.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        array of float

        Raises
        ------
        ArgumentError
            With more than two classes, or if the rows do not fit the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("linear-no-bias", dim=2)
        >>> classifier = alframe.Classifier(space, alframe.Normals.of(space, [[1, -1]]))
        >>> classifier.pass_rate([[2, 1], [1, 2]]).tolist()
        [1.0, 0.0]
        """
        rule = self._parts.rule
        require_two_classes(self._parts.classes)
        if rule.chance is None:
            return self._apply(rule.labels, X).astype(float)
        return self._apply(lambda manifold, x: 1 - np.asarray(rule.fail_rates(manifold, x)), X)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows that are predicted rightly.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.
        y : list or array
            Each row's true label.
        sample_weight : array, optional
            Each row's weight.

        Returns
        -------
        float

        Raises
        ------
        ArgumentError
            Unless `y` has one of `classes_` for each row.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("linear-no-bias", dim=2)
        >>> classifier = alframe.Classifier(space, alframe.Normals.of(space, [[1, -1]]))
        >>> classifier.score([[2, 1], [1, 2]], [True, True])
        0.5
        """
        predicted, labels = self.predict(X), np.asarray(y)
        known = set(labels.ravel().tolist()) <= set(self.classes_.tolist())
        if labels.shape != predicted.shape or not labels.size or not known:
            wanted = " or ".join(map(repr, self._parts.classes)) or "True, False, 1 or 0"
            raise ArgumentError(f"y must be {wanted} for each of {len(predicted)} rows")
        return float(np.average(predicted == labels, weights=sample_weight))

    @property
    def classes_(self) -> Array:
        """The labels, sorted."""
        return class_names(self._parts.classes)[self._order]

    @property
    def n_features_in_(self) -> int:
        """How wide a row is."""
        return self.manifold.n_columns

    def fit(self, X: Any = None, y: Any = None) -> Self:
        """Does nothing: pipelines call it, but the learning is done.

        So cross-validation scores this one classifier on each fold.

        Parameters
        ----------
        X, y
            They are ignored.

        Returns
        -------
        Classifier
            Itself.
        """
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
    def factors(self) -> tuple[Classifier, ...]:
        """Of planes, a classifier for each factor."""
        return tuple(Classifier(*pair) for pair in self.factor_rules)

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("_") and "_parts" in vars(self):
            attributes = self._parts.rule.attributes(self.manifold)
            if name in ("coef_", "intercept_") and name in attributes and self._order == [1, 0]:
                return -attributes[name]  # positive for classes_[1], as decision_function is
            if name in attributes:
                return attributes[name]
        raise AttributeError(f"this classifier has no {name!r}")

    def __repr__(self) -> str:
        return f"Classifier({self.rule})"

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the classifier as JSON. Planes are saved without their probabilities.

        Parameters
        ----------
        path : str or path
            The file. One that exists is replaced.

        Raises
        ------
        ArgumentError
            If JSON cannot hold the rule, as with your own estimator.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("linear-no-bias", dim=2)
        >>> classifier = alframe.Classifier(space, alframe.Normals.of(space, [[1, -1]]))
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     classifier.save(path := pathlib.Path(folder, "classifier.json"))
        ...     alframe.Classifier.load(path).predict([[2, 1]]).tolist()
        [True]
        """
        classifiers.save(path, self._parts)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Classifier:
        """Read what `save` wrote. The plugins that made it must be installed.

        Parameters
        ----------
        path : str or path
            The file. Nothing in it is run as code.

        Returns
        -------
        Classifier

        Raises
        ------
        ArgumentError
            If the file is no classifier or is damaged, or a plugin is missing.
        """
        return Classifier(*classifiers.load(path))
