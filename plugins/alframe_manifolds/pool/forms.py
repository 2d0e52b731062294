"""Gives rows back in the form in which the pool got them, for the user's own model."""

import importlib.util
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array
from alframe_manifolds.pool.tables import Names, Table


@attrs.frozen(eq=False)
class Form:
    """A table without its rows."""

    kind: str = "array"
    labels: tuple[Any, ...] = ()
    dtypes: tuple[Any, ...] = ()  # NumPy's
    categorical: tuple[bool, ...] = ()
    library: Any = None

    @classmethod
    def of(cls, table: Table, names: Names, columns: list[Array]) -> "Form":
        import narwhals as nw

        labels = {str(label): label for label in table.labels}
        library: Any = None
        if table.kind == "frame":
            first = nw.from_native(table.raw(names[0]), series_only=True, pass_through=True)
            library = getattr(first, "implementation", None)
        if table.kind in ("frame", "columns") and not library:
            # scikit-learn takes no mapping of columns.
            library = "pandas" if importlib.util.find_spec("pandas") else None
        return cls(
            table.kind,
            tuple(labels[name] for name in names),
            tuple(column.dtype for column in columns),
            tuple(map(table.declares_categories, names)),
            library,
        )

    def rows(self, columns: list[Array]) -> Any:
        if self.kind == "texts":
            return ["" if text is None else str(text) for text in columns[0]]
        columns = list(map(_restored, columns, self.dtypes))
        if self.kind == "records":
            rows = zip(*(column.tolist() for column in columns), strict=True)
            return [dict(zip(self.labels, row, strict=True)) for row in rows]
        if self.library is None:
            return np.column_stack([_with_nan(column) for column in columns])
        import narwhals as nw

        # scikit-learn's imputers look for NaN, which only pandas can hold beside text.
        is_pandas = nw.Implementation.from_backend(self.library).is_pandas_like()
        data = [
            _with_nan(c) if is_pandas else c.tolist() if c.dtype == object else c for c in columns
        ]
        frame = nw.from_dict(dict(zip(self.labels, data, strict=True)), backend=self.library)
        declared = [label for label, yes in zip(self.labels, self.categorical, strict=True) if yes]
        casts = [frame.get_column(label).cast(nw.Categorical) for label in declared]
        return frame.with_columns(casts).to_native() if casts else frame.to_native()


def _with_nan(column: Array) -> Array:
    if column.dtype != object:
        return column
    values = [np.nan if value is None else value for value in column]
    is_numeric = all(type(value) in (int, float) for value in values)
    return np.array(values, dtype=float if is_numeric else object)


def _restored(column: Array, dtype: Any) -> Array:
    """Numbers in the type that the pool's column had, where that changes none of them."""
    if "O" in (column.dtype.kind, dtype.kind):
        return column
    with np.errstate(all="ignore"):
        restored: Array = column.astype(dtype)
    return restored if np.array_equal(restored, column) else column
