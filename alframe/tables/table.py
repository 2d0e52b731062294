"""A table, whatever holds it."""

import collections
import functools
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.options import MAX_DIM, unknown
from alframe.tables import cells

LABEL = "label"

Names = tuple[str, ...]


@attrs.define(eq=False, slots=False)
class Table:
    """A view of the user's rows. A column is read only when it is wanted."""

    source: Any  # gives a column for each label
    labels: Sequence[Any]
    count: int
    kind: str  # frame, columns, records, array, texts or file
    named: bool = True
    index: Any = None  # of a pandas frame, for messages
    lines: Any = attrs.field(kw_only=True)
    """The number by which a message names each row."""
    title: str = attrs.field(default="the table", kw_only=True)

    line_word: ClassVar[str] = "row"
    has_empty_cells: ClassVar[bool] = False
    """Whether an empty cell differs from NaN."""

    @lines.default
    def _from_zero(self) -> range:
        return range(self.count)

    @property
    def names(self) -> Names:
        return tuple(map(str, self.labels))

    @functools.cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike = collections.defaultdict(list)
        for position, name in enumerate(self.names):
            alike[name_key(name)].append(position)
        return dict(alike)

    def alike(self, name: str) -> list[str]:
        """The names of the columns that have this one, in any letter case."""
        return [str(self.labels[position]) for position in self._alike.get(name_key(name), ())]

    def _matches(self, name: str) -> list[int]:
        return [p for p in self._alike.get(name_key(name), ()) if str(self.labels[p]) == name]

    def has(self, name: str) -> bool:
        return bool(self._matches(name))

    def position(self, name: str) -> int:
        if len(matches := self._matches(name)) > 1:
            raise ArgumentError(f"{self.title} has {len(matches)} columns named {name!r}")
        if not matches:
            raise self.lacks(name)
        return matches[0]

    def require(self, names: Iterable[str]) -> None:
        """Each name must have a column of its own."""
        found = set()
        for name in names:
            if (position := self.position(name)) in found:
                raise self.lacks(name)
            found.add(position)

    def lacks(self, name: str) -> ArgumentError:
        return ArgumentError(
            f"the table has no column {name!r}: {unknown('name', name, self.names)}"
        )

    def all_names(self, without: Iterable[str] = ()) -> list[str]:
        """The names of all columns but those given."""
        left_out = set(map(name_key, without))
        return [name for name in self.names if name_key(name) not in left_out]

    def take(self, rows: Sequence[int]) -> Self:
        """With only these rows."""
        if len(rows) == self.count:
            return self
        return attrs.evolve(self, count=len(rows), lines=np.take(self.lines, rows))

    def raw(self, name: str) -> Any:
        """A column as its own library holds it."""
        return self.source[self.labels[self.position(name)]]

    def column(self, name: str, kind: str | None = None) -> Array:
        """An array of numbers, or else of objects with None for each gap.

        A file's text is read as the `kind` "numbers", or as words for any other, or by a guess.
        """
        values = self.raw(name)
        if self.kind == "frame" or hasattr(values, "to_numpy"):
            values = _from_series(values)
        column = cells.column(values)
        return column if len(column) == self.count else column[np.asarray(self.lines, dtype=int)]

    def numbers(self, name: str, gaps: bool = False) -> Array:
        """Finite numbers, and with `gaps` NaN for each. True and false are 1 and 0."""
        if (column := self.column(name)).dtype == object or column.ndim != 1:
            found = [None if isinstance(x, cells.TIMES) else cells.number(x) for x in column]
            for row in (row for row, number in enumerate(found) if number is None):
                raise ArgumentError(f"{self.place(row, name)}: {column[row]!r:.60} is not a number")
            column = np.array(found, dtype=float)
        for row in np.flatnonzero(np.isinf(column) if gaps else ~np.isfinite(column)).tolist():
            raise ArgumentError(f"{self.place(row, name)} is NaN or infinite")
        return column

    def words(self, name: str) -> list[str]:
        """Each cell as a name, which is empty for a gap."""
        return list(map(cells.word, self.column(name).tolist()))

    def measured(self, name: str) -> list[Any]:
        """For each cell a list of numbers, which may be NaN. None is a file's empty cell."""
        found = []
        for row, cell in enumerate(self.column(name).tolist()):
            found.append([cells.number(x) for x in cells.column(np.ravel(cell)).tolist()])
            if None in found[-1]:
                raise ArgumentError(f"{self.place(row, name)} must be numbers, not {cell!r:.60}")
        return found

    def declares_categories(self, name: str) -> bool:
        import narwhals as nw

        values = nw.from_native(self.raw(name), series_only=True, pass_through=True)
        return isinstance(values, nw.Series) and values.dtype in (nw.Categorical, nw.Enum)

    def renamed(self, names: Names) -> "Table":
        """With its columns named by position."""
        if len(names) != len(self.labels):
            raise ArgumentError(f"columns has {len(names)} names, but a row has {len(self.labels)}")
        source = {new: self.raw(old) for new, old in zip(names, self.names, strict=True)}
        return Table(source, names, self.count, self.kind, True, self.index, lines=self.lines)

    def where(self, row: int) -> str:
        row = self.lines[row]
        is_other = self.index is not None and str(self.index[row]) != str(row)
        return f"row {row} (index {self.index[row]})" if is_other else f"row {row}"

    def place(self, row: int, name: str) -> str:
        return f"{self.where(row)}, column {repr(name) if self.named else name.removeprefix('x')}"


def _from_series(values: Any) -> Any:
    import narwhals as nw

    if not isinstance(
        series := nw.from_native(values, series_only=True, pass_through=True), nw.Series
    ):
        return values
    numbers = series.to_numpy() if series.dtype.is_numeric() else None
    return numbers if numbers is not None and numbers.dtype.kind in "biuf" else series.to_list()


def name_key(name: str) -> str:
    return " ".join(name.removeprefix("'").split()).casefold()


def names_in(option: str, given: Any) -> Names:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise ArgumentError(f"{option} must be a list of column names, not {given!r}")
    names = tuple(map(str, given))
    if repeated := [name for name, count in collections.Counter(names).items() if count > 1]:
        raise ArgumentError(f"{option}: the name {repeated[0]!r} occurs twice")
    return names


def numbered(count: int) -> Names:
    return tuple(f"x{i}" for i in range(count))


def require_shape(shape: tuple[int, ...], most: int = MAX_DIM) -> None:
    if len(shape) != 2 or not all(shape):
        raise ArgumentError(f"rows must be a table with rows and columns, not of shape {shape}")
    if shape[1] > most:
        raise ArgumentError(f"rows has {shape[1]:,} columns, above the limit of {most:,}")
