"""A fitted model as the oracle."""

from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import as_label

ALFRAME_API = 1


@attrs.frozen(eq=False)
class Estimator(alframe.Oracle):
    """Anything with `predict`. Yes is the class `positive`; by default the second of `classes_`."""

    estimator: Any
    positive: Any = None

    def __attrs_post_init__(self) -> None:
        if not hasattr(self.estimator, "predict"):
            raise alframe.ArgumentError(f"{type(self.estimator).__name__} has no predict method")
        classes = self._classes
        if classes and self.positive is None:
            if len(classes) != 2:
                raise alframe.ArgumentError(f"the classes are {classes}; say which is positive")
            object.__setattr__(self, "positive", classes[1])
        if classes and self.positive not in classes:
            raise alframe.ArgumentError(f"positive is {self.positive!r}, not one of {classes}")

    @property
    def _classes(self) -> list[Any]:
        return list(np.asarray(getattr(self.estimator, "classes_", [])).tolist())

    def __call__(self, point: Array) -> bool:
        return self._label(np.asarray(point)[None], None)

    def answer(self, query: alframe.Query) -> bool:
        return self._label(query.point[None].copy(), query.manifold.names)

    def _label(self, row: Any, names: tuple[str, ...] | None) -> bool:
        if (columns := getattr(self.estimator, "feature_names_in_", None)) is not None:
            import pandas

            by_name = names is not None and set(names) == set(columns)
            row = pandas.DataFrame(row, columns=list(names or () if by_name else columns))
            row = row[list(columns)]
        predicted = np.asarray(self.estimator.predict(row)).item()
        if self.positive is None:
            return as_label(predicted)
        classes = self._classes
        if predicted is None or predicted != predicted or (classes and predicted not in classes):
            raise alframe.OracleError(f"the estimator predicted {predicted!r}, which is no class")
        return bool(predicted == self.positive)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"estimator": Estimator}
