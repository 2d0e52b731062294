"""A fitted model as the oracle."""

from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import as_label

ALFRAME_API = 1


@attrs.frozen(eq=False)
class Estimator(alframe.Oracle):
    """Asks a fitted model. In a run with `classes`, the answer is the model's own class.

    Text, categories and choices reach the model as they are. Where it was fitted on named columns
    and the space has names, they are matched by name, and only a fixed value may go unused. If
    either side has no names, the order counts.

    Parameters
    ----------
    estimator : object
        Anything with a method `predict`.
    positive : optional
        The class that means yes. The default is the second of the model's two `classes_`.

    Raises
    ------
    ArgumentError
        If the model cannot predict, or has no such class.

    Examples
    --------
    >>> import alframe
    >>> from sklearn.tree import DecisionTreeClassifier
    >>> model = DecisionTreeClassifier().fit([[0], [1]], ["cold", "warm"])
    >>> alframe.oracle("estimator", estimator=model, positive="cold")([0.2])
    True
    """

    estimator: Any
    positive: Any = None

    def __attrs_post_init__(self) -> None:
        if not hasattr(self.estimator, "predict"):
            raise alframe.ArgumentError(f"{type(self.estimator).__name__} has no predict method")
        classes = self._classes
        if self.positive is None and len(classes) == 2:
            object.__setattr__(self, "positive", classes[1])
        if classes and self.positive is not None and self.positive not in classes:
            raise alframe.ArgumentError(f"positive is {self.positive!r}, not one of {classes}")

    @property
    def _classes(self) -> list[Any]:
        return list(np.asarray(getattr(self.estimator, "classes_", [])).tolist())

    @property
    def _columns(self) -> list[str]:
        return list(getattr(self.estimator, "feature_names_in_", ()))

    def __call__(self, point: Array) -> bool:
        return self._label(self._predict(self._by_position(np.asarray(point)[None])))

    def answer(self, query: alframe.Query) -> Any:
        if query.spec:
            raise alframe.OracleError("an estimator gives a class, and a spec needs numbers")
        predicted = self._predict(self._row(query))
        return predicted if query.classes else self._label(predicted)

    def _row(self, query: alframe.Query) -> Any:
        """The question as the model was fitted: by name where both sides have names."""
        import narwhals as nw

        manifold = query.manifold
        row = manifold.user_rows(query.point[None].copy())
        if isinstance(table := nw.from_native(row, pass_through=True), nw.DataFrame):
            if not (self._columns and all(isinstance(name, str) for name in table.columns)):
                return self._by_position(table.to_numpy())
            _require_same(self._columns, table.columns, {})
            return table.select(self._columns).to_native()
        if self._columns and isinstance(row, list) and isinstance(row[0], Mapping):
            return self._by_name(row[0], {})
        if self._columns and hasattr(row, "toarray"):
            row = row.toarray()
        # Where a point only stands for a row, the row's names are the pool's columns.
        names = manifold.names or getattr(manifold, "columns", None)
        if not (names and isinstance(row, np.ndarray)):
            return self._by_position(row)
        varied = dict(zip(names, row[0].tolist(), strict=True))
        if manifold.box_axes is None:
            return self._by_name(varied, {})
        # The values of a box add its fixed parameters, and give each choice by name.
        values = query.values
        return self._by_name({name: values[name] for name in varied}, values)

    def _by_name(self, varied: Mapping[str, Any], with_fixed: Mapping[str, Any]) -> Any:
        if self._columns:
            import pandas

            _require_same(self._columns, list(varied), with_fixed)
            values = {**with_fixed, **varied}
            return pandas.DataFrame({name: [values[name]] for name in self._columns})
        takes_fixed = with_fixed and getattr(self.estimator, "n_features_in_", 0) == len(with_fixed)
        cells = list((with_fixed if takes_fixed else varied).values())
        return np.array([cells], dtype=object if any(isinstance(c, str) for c in cells) else float)

    def _by_position(self, row: Any) -> Any:
        if not (self._columns and isinstance(row, np.ndarray)):
            return row
        import pandas

        return pandas.DataFrame(row, columns=self._columns)

    def _predict(self, row: Any) -> Any:
        is_text = isinstance(row, np.ndarray) and row.size == 1 and isinstance(row.item(), str)
        if is_text and not hasattr(self.estimator, "n_features_in_"):
            row = [row.item()]  # a model of text takes documents, and no table
        return np.asarray(self.estimator.predict(row)).item()

    def _label(self, predicted: Any) -> bool:
        classes = self._classes
        if self.positive is None and classes:
            raise alframe.ArgumentError(
                f"the classes are {classes}; say which is positive, or give the run these classes"
            )
        if self.positive is None:
            return as_label(predicted)
        if predicted is None or predicted != predicted or (classes and predicted not in classes):
            raise alframe.OracleError(f"the estimator predicted {predicted!r}, which is no class")
        return bool(predicted == self.positive)


def _require_same(columns: list[str], names: list[str], fixed: Mapping[str, Any]) -> None:
    known, taken = {*names, *fixed}, set(columns)
    faults = {
        "the model takes {}, which the space lacks": [c for c in columns if c not in known],
        "the space has {}, which the model does not take": [n for n in names if n not in taken],
    }
    if found := [text.format(f"{odd!r:.200}") for text, odd in faults.items() if odd]:
        raise alframe.ArgumentError(f"columns are matched by name, but {', and '.join(found)}")


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"estimator": Estimator}
