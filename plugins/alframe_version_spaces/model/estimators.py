"""The user's own classifier. Only clones of it are fitted."""

import contextlib
import functools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import unknown
from alframe_version_spaces.model.scoring import Sample, ScoringRule, lead, softmax

FOLDS = 5
LEAST_CHANCE = 0.01  # a forest's "never" is not an infinite lead


def named(name: str) -> Any:
    """One of scikit-learn's own classifiers. The name may be from a file, so no other is found."""
    with _needing_scikit_learn():
        from sklearn.utils import all_estimators

    classifiers = dict(all_estimators(type_filter="classifier"))
    if name not in classifiers:
        raise unknown("estimator", name, classifiers)
    try:
        return classifiers[name]()
    except TypeError:
        raise alframe.ArgumentError(
            f"{name} wraps other estimators, so build it in Python"
        ) from None


def require_classifier(estimator: Any, settings: Any) -> Any:
    """An unfitted copy with these settings."""
    with _needing_scikit_learn():
        from sklearn.base import clone, is_regressor

    if not isinstance(settings, Mapping):
        raise alframe.ArgumentError(f"settings must map names to values, not {settings!r:.80}")
    try:
        copy = clone(estimator)
        if settings:
            copy.set_params(**settings)
    except (TypeError, ValueError, RuntimeError) as error:
        raise alframe.ArgumentError(f"estimator: {error}") from None
    regresses = hasattr(copy, "__sklearn_tags__") and is_regressor(copy)
    if regresses or not (hasattr(copy, "fit") and hasattr(copy, "predict")):
        raise alframe.ArgumentError(f"estimator must be a classifier, not {type(copy).__name__}")
    return _allowing_unseen_categories(copy)


def _allowing_unseen_categories(estimator: Any) -> Any:
    """Its encoders are fitted to a few labelled rows, and must then read all the others."""
    from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

    for step in estimator.get_params().values():
        if isinstance(step, OneHotEncoder) and step.handle_unknown == "error":
            step.set_params(handle_unknown="ignore")
        elif isinstance(step, OrdinalEncoder) and step.handle_unknown == "error":
            step.set_params(handle_unknown="use_encoded_value", unknown_value=-1)
    return estimator


@contextlib.contextmanager
def _needing_scikit_learn() -> Iterator[None]:
    try:
        yield
    except ImportError:
        message = "an estimator needs scikit-learn: pip install 'alframe[sklearn]'"
        raise alframe.ArgumentError(message) from None


@contextlib.contextmanager
def _expecting_few_labels() -> Iterator[None]:
    """The first labels are of many classes and show few categories. Neither is a fault."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes|Found unknown categories")
        yield


def _inputs(sample: Sample, encoded: bool) -> Any:
    return sample.coordinates if encoded else sample.manifold.user_rows(sample.points)


def _encode(manifold: alframe.Manifold, rows: Any) -> Any:
    manifold, points = manifold.read_rows(rows)
    return manifold.model_coordinates(np.asarray(points, dtype=float))


@attrs.frozen(eq=False, slots=False)
class EstimatorRule(ScoringRule):
    fitted: Any
    names: Array  # of all classes, as the estimator knows them
    encoded: bool

    def _call(self, method: str, sample: Sample) -> Array:
        inputs = _inputs(sample, self.encoded)
        try:
            with _expecting_few_labels():
                return np.asarray(getattr(self.fitted, method)(inputs))
        except Exception as error:
            raise alframe.ArgumentError(f"the estimator's {method} failed: {error}") from error

    def _positions(self, names: Array) -> Array:
        order = np.argsort(self.names)
        return np.asarray(order[np.searchsorted(self.names, np.ravel(names), sorter=order)])

    def _by_class(self, method: str, sample: Sample) -> Array:
        """scikit-learn's columns are sorted by name, and ours are in the user's order."""
        columns = self._call(method, sample).astype(float)
        if columns.ndim == 1:
            columns = np.column_stack([-columns, columns]) / 2
        return np.asarray(np.nan_to_num(columns[:, np.argsort(np.argsort(self.names[self.seen]))]))

    @property
    def has_probabilities(self) -> bool:
        return hasattr(self.fitted, "predict_proba")

    def probabilities(self, manifold: alframe.Manifold, points: Array) -> Array:
        chances = functools.partial(self._by_class, "predict_proba")
        return self._widened(self._in_blocks(chances, manifold, points), 0.0)

    def table(self, sample: Sample) -> Array:
        if self.has_probabilities:
            return np.asarray(np.log(self._by_class("predict_proba", sample) + LEAST_CHANCE))
        if hasattr(self.fitted, "decision_function") and not _scores_pairs(self.fitted):
            return self._by_class("decision_function", sample)
        return np.asarray(self._predicted(sample)[:, None] == self.seen, dtype=float)

    def gaps(self, sample: Sample) -> Array:
        table = self.table(sample)
        return lead(softmax(table) if self.has_probabilities else table)

    def _predicted(self, sample: Sample) -> Array:
        return self._positions(self._call("predict", sample))

    def scores(self, manifold: alframe.Manifold, points: Array) -> Array:
        return self._for_all_classes(self._in_blocks(self._as_predicted, manifold, points))

    def _as_predicted(self, sample: Sample) -> Array:
        """The estimator's own choice leads, also at a tie or with a threshold of its own."""
        table, chosen = self.table(sample), self.seen.searchsorted(self._predicted(sample))
        best = table.max(axis=1)
        table[np.arange(len(table)), chosen] = best + 1e-12 * (1 + np.abs(best))
        return table

    def text(self, manifold: alframe.Manifold) -> str:
        how = ", from the encoded rows" * self.encoded
        return f"the fitted {type(self.fitted).__name__} says so{how}"

    def attributes(self, manifold: alframe.Manifold) -> dict[str, Any]:
        if not self.encoded:
            return {"estimator_": self.fitted}
        from sklearn.pipeline import Pipeline
        from sklearn.preprocessing import FunctionTransformer

        encoder = FunctionTransformer(functools.partial(_encode, manifold))
        return {"estimator_": Pipeline([("encoder", encoder), ("estimator", self.fitted)])}

    def data(self) -> Any:
        raise alframe.ArgumentError(
            "a scikit-learn estimator cannot be saved as JSON. Store classifier.estimator_ with "
            "joblib.dump, or keep the journal, from which it is fitted again"
        )


@attrs.frozen(eq=False)
class Estimator:
    template: Any
    encoded: bool

    def fit(self, context: alframe.Context, points: Array, labels: Array) -> EstimatorRule:
        """Whatever the estimator raises is passed on."""
        from sklearn.base import clone

        estimator, seed = clone(self.template), int(context.stream(0).integers(2**31))
        for name, value in estimator.get_params().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                estimator.set_params(**{name: seed})
        names = np.array(context.classes or (False, True))
        with _expecting_few_labels():
            estimator.fit(_inputs(Sample(context.manifold, points), self.encoded), names[labels])
        rule = EstimatorRule(len(names), np.unique(labels), estimator, names, self.encoded)
        rule.scores(context.manifold, points[:1])  # nearest neighbours fail only here
        return rule

    def require_workable(self, context: alframe.Context) -> None:
        """Tells an estimator that lacks labels from one that can never work, by made-up labels."""
        manifold = context.manifold
        points = manifold.sample(max(200, 10 * context.n_classes), context.stream(3))
        try:
            with warnings.catch_warnings(action="ignore"):
                rule = self.fit(context, points, np.arange(len(points)) % context.n_classes)
                if manifold.reach is alframe.Reach.FINITE and (listed := manifold.listed_points()):
                    rule.scores(manifold, listed[0])  # a single gap may be what it cannot read
        except Exception as error:
            given = type(_inputs(Sample(manifold, points[:1]), self.encoded)).__name__
            raise alframe.ArgumentError(
                f"{type(self.template).__name__} cannot be fitted to these rows, which it gets as "
                f"a {given}. It says: {error}"
            ) from error

    def suited_to(self, context: alframe.Context) -> "Estimator":
        """With encoded rows, if it can read only those."""
        try:
            self.require_workable(context)
        except alframe.ArgumentError as error:
            try:
                (other := Estimator(self.template, encoded=True)).require_workable(context)
            except alframe.ArgumentError:
                raise error from error.__cause__
            return other
        return self

    def held_out(self, context: alframe.Context, points: Array, labels: Array) -> Array:
        """Each label's scores from a fit to other folds, for the classes seen. NaN if none fits."""
        seen = np.unique(labels)
        table = np.full((len(labels), len(seen)), np.nan)
        folds = np.argsort(np.argsort(labels, kind="stable")) % FOLDS
        for fold in np.unique(folds):
            out = folds == fold
            with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
                rule = self.fit(context, points[~out], labels[~out])
                if len(rule.seen) > 1:
                    scores = rule.table(Sample(context.manifold, points[out]))
                    table[out] = rule._widened(scores, scores.min())[:, seen]
        return table


def _scores_pairs(estimator: Any) -> bool:
    """Whether an SVC in it, however deep, gives a score for each pair of classes."""
    # A search may choose the shape itself.
    settings = vars(estimator).get("best_estimator_", estimator).get_params()
    steps = [value for value in settings.values() if hasattr(value, "best_estimator_")]
    shapes = [value for name, value in settings.items() if name.endswith("decision_function_shape")]
    return "ovo" in shapes or any(map(_scores_pairs, steps))
