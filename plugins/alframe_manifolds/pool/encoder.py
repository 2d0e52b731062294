"""Mixed columns as numbers for a model, by scikit-learn's encoders."""

import contextlib
import functools
import math
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe_manifolds.pool import dates

MOST_DENSE = 256  # columns
TEXT_WEIGHT = 3  # two texts differ little in TF-IDF, so at equal length any number would drown them


@attrs.frozen(eq=False, slots=False)
class Encoder:
    """It is fitted to the pool's `columns` on first use. No label is involved."""

    kinds: dict[str, str]
    columns: dict[str, Array]

    def _names(self, kind: str) -> list[str]:
        kinds = self.kinds | dict.fromkeys(self._dates, "numbers")
        return sorted(name for name in kinds if kinds[name] == kind)

    @functools.cached_property
    def _dates(self) -> dict[str, str]:
        worded = (name for name, kind in self.kinds.items() if kind != "numbers")
        forms = {name: dates.form_of(name, self.columns[name]) for name in worded}
        return {name: form for name, form in forms.items() if form is not None}

    def _side_by_side(self, columns: dict[str, Array], names: list[str]) -> Array:
        parts = [
            dates.seconds(columns[n], self._dates[n]) if n in self._dates else columns[n]
            for n in names
        ]
        table = np.column_stack(parts)
        return table if table.dtype == object else table.astype(float)

    @functools.cached_property
    def _steps(self) -> list[tuple[Any, list[str], float]]:
        """Fitted transformers, each with its columns and its weight."""
        try:
            from sklearn.feature_extraction.text import TfidfVectorizer
            from sklearn.impute import MissingIndicator, SimpleImputer
            from sklearn.pipeline import make_pipeline, make_union
            from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
        except ImportError:
            raise ArgumentError(
                "categories, text and gaps need scikit-learn: pip install 'alframe[sklearn]'"
            ) from None

        steps, least = [], 1 if _count(self.columns) < 100 else 2  # rows with a word or name
        if numbers := self._names("numbers"):
            filled = SimpleImputer(strategy="median", keep_empty_features=True)
            scaled = make_pipeline(filled, StandardScaler(), FunctionTransformer(np.arcsinh))
            both = make_union(scaled, MissingIndicator(error_on_new=False))
            steps.append((both.fit(self._side_by_side(self.columns, numbers)), numbers, 1.0))
        if categories := self._names("categories"):
            one_hot = OneHotEncoder(handle_unknown="ignore", min_frequency=least)
            steps.append(
                (one_hot.fit(self._side_by_side(self.columns, categories)), categories, 1.0)
            )
        weight = TEXT_WEIGHT * math.sqrt(len(numbers + categories)) or 1.0
        for name in self._names("text"):
            texts = self._side_by_side(self.columns, [name])
            terms = TfidfVectorizer(sublinear_tf=True, min_df=least)
            if np.mean([" " in text for text in self.columns[name] if text] or 0) < 0.25:
                terms.set_params(analyzer="char", ngram_range=(1, 3))  # no spaces mark its words
            with contextlib.suppress(ValueError):  # a column that has no words tells nothing
                words = make_pipeline(FunctionTransformer(np.ravel), terms)
                steps.append((words.fit(texts), [name], weight))
        return steps

    def transform(self, columns: dict[str, Array]) -> Any:
        """A sparse matrix, or an array if it is narrow. An unseen category or word is all zeros."""
        from scipy import sparse

        parts = [
            sparse.csr_matrix(weight * step.transform(self._side_by_side(columns, names)))
            for step, names, weight in self._steps
        ]
        parts = parts or [sparse.csr_matrix((_count(columns), 1))]
        encoded = sparse.hstack(parts, format="csr", dtype=float)
        return encoded.toarray() if encoded.shape[1] <= MOST_DENSE else encoded


def _count(columns: dict[str, Array]) -> int:
    return len(next(iter(columns.values())))
