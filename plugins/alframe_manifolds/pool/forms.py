"""Gives rows back in the form in which the pool got them, for the user's own model."""

import importlib.util
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.tables.table import Names, Table


@attrs.frozen(eq=False)
class Form:
    """A table without its rows."""

    kind: str = "array"
    labels: tuple[Any, ...] = ()
    dtypes: tuple[Any, ...] = ()  # NumPy's
    declared: dict[Any, Any] = attrs.field(factory=dict)  # by label, the types that cells hide
    library: str | None = None

    @classmethod
    def of(cls, table: Table, names: Names, columns: list[Array]) -> "Form":
        labels = {str(label): label for label in table.labels}
        library: str | None = type(table.source).__module__.partition(".")[0]
        if library not in ("polars", "pyarrow"):
            # Also for a mapping of columns, which scikit-learn does not take.
            is_frame = table.kind in ("frame", "columns") and importlib.util.find_spec("pandas")
            library = "pandas" if is_frame else None
        declared = [n for n in names if table.declares_categories(n) or _is_str(table.raw(n))]
        return cls(
            table.kind,
            tuple(labels[name] for name in names),
            tuple(_with_nan(column, float).dtype for column in columns),
            {labels[name]: _own_type(table.raw(name)) for name in declared},
            library,
        )

    def rows(self, columns: list[Array]) -> Any:
        if self.kind == "texts":
            return ["" if text is None else str(text) for text in columns[0]]
        columns = list(map(_restored, columns, self.dtypes))
        if self.kind == "records":
            rows = zip(*(column.tolist() for column in columns), strict=True)
            return [dict(zip(self.labels, row, strict=True)) for row in rows]
        if self.library in (None, "pandas"):  # scikit-learn's imputers look for NaN
            columns = list(map(_with_nan, columns, self.dtypes))
        if self.library is None:
            return np.column_stack(columns)
        data = dict(zip(self.labels, columns, strict=True))
        if self.library == "pandas":
            import pandas

            return pandas.DataFrame(data).astype(self.declared)
        import narwhals as nw

        lists = {label: c.tolist() if c.dtype == object else c for label, c in data.items()}
        frame = nw.from_dict(lists, backend=importlib.import_module(self.library))
        if self.library == "polars":
            return frame.to_native().cast(self.declared)
        table = frame.to_native()
        for label, dtype in self.declared.items():  # Arrow's categories need not be text
            encoded = table[label].cast(dtype.value_type).dictionary_encode().cast(dtype)
            table = table.set_column(self.labels.index(label), label, encoded)
        return table


def _is_str(column: Any) -> bool:
    """Of pandas' type for text, which a few rows would lose if they held only gaps."""
    return hasattr(column, "iloc") and column.dtype.name == "str"


def _own_type(column: Any) -> Any:
    """It lists all categories, so that each keeps its code in any few rows."""
    return column.dtype if hasattr(column, "dtype") else column.type


def _with_nan(column: Array, dtype: Any) -> Array:
    """Floats, unless the cells or the pool's `dtype` say that the column holds something else."""
    if column.dtype != object:
        return column
    values = [np.nan if value is None else value for value in column]
    is_numeric = np.dtype(dtype).kind != "O" and all(type(v) in (int, float) for v in values)
    return np.fromiter(values, dtype=float if is_numeric else object)


def _restored(column: Array, dtype: Any) -> Array:
    """Numbers in the type that the pool's column had, where that changes none of them."""
    if "O" in (column.dtype.kind, dtype.kind):
        return column
    with np.errstate(all="ignore"):
        restored: Array = column.astype(dtype)
    return restored if np.array_equal(restored, column) else column
