"""A table with categories, text, times or gaps."""

import collections
import functools
import hashlib
import struct
from collections.abc import Iterator, Mapping
from typing import Any, Self

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe.tables import cells, is_table, memory, read_table
from alframe.tables.table import Names, Table
from alframe_manifolds.pool.encoder import Encoder
from alframe_manifolds.pool.forms import Form
from alframe_manifolds.pool.keyed import Keyed, keys_of

MOST_CATEGORIES = 100  # a column of more phrases than this is text, however often they repeat
GAP = b"no value"  # eight bytes, as every cell has in a key


def kind_of(table: Table, name: str, column: Array) -> str:
    """Whether a column holds numbers, categories or text."""
    if table.kind == "texts":
        return "text"
    if table.declares_categories(name):
        return "categories"
    if column.dtype != object or all(cells.number(cell) is not None for cell in column):
        return "numbers"
    words = list(map(cells.word, column))
    if cells.mostly_numbers(
        collections.Counter(words), lambda word: cells.number(word) is not None
    ):
        advice = f"Correct it, leave it empty, or if these are codes, give categories=[{name!r}]"
        read_numbers(table, name, column, advice)
    return "text" if _reads_as_text(words) else "categories"


def _reads_as_text(words: list[str]) -> bool:
    """Whether these are many different phrases, and not names that repeat."""
    distinct = set(words) - {""}
    many = len(distinct) > min(MOST_CATEGORIES, sum(map(bool, words)) / 2)
    phrases = sum(" " in cell or not cell.isascii() for cell in distinct)  # Chinese has no spaces
    return many and phrases > len(distinct) / 4


def read_numbers(table: Table, name: str, column: Array, advice: str = "Correct it") -> Array:
    """With NaN for gaps."""
    if column.dtype == object:
        numbers = list(map(cells.number, column))
        if None in numbers:
            row = numbers.index(None)
            raise ArgumentError(
                f"{table.place(row, name)} holds {column[row]!r:.40}, which is not a number, in "
                f"a column of numbers. {advice}"
            )
        column = np.array(numbers, dtype=float)
    if (infinite := np.isinf(column)).any():
        raise ArgumentError(f"{table.place(int(infinite.argmax()), name)} is infinite")
    return column


def _read_words(table: Table, name: str, column: Array) -> Array:
    values = column.tolist()
    if set(map(type, values)) <= {str, type(None)}:
        return np.fromiter([value.strip() if value else "" for value in values], dtype=object)
    for row in (row for row, cell in enumerate(values) if cells.is_nested(cell)):
        raise ArgumentError(
            f"{table.place(row, name)} holds {values[row]!r:.40}, which is not a number, a name or "
            "text. Choose the features with columns"
        )
    return np.fromiter(map(cells.word, values), dtype=object)


def keys_of_columns(columns: Mapping[str, Array]) -> Array:
    """For columns of numbers or of words. Neither their order nor their kind changes a key."""
    parts = np.column_stack([_cell_bytes(columns[name]) for name in sorted(columns)])
    return keys_of(row.tobytes() for row in parts)


def _cell_bytes(column: Array) -> Array:
    if column.dtype != object:
        numbers = (column + np.zeros(1)).astype("<f8")
        return np.where(np.isnan(numbers), np.frombuffer(GAP, "<u8"), numbers.view("<u8"))
    known = {word: _word_bytes(word) for word in set(column)}
    return np.frombuffer(b"".join(map(known.__getitem__, column)), "<u8")


def _word_bytes(word: str) -> bytes:
    if not word:
        return GAP
    if (number := cells.number(word)) is not None and cells.word(number) == word:
        return struct.pack("<d", number)
    return hashlib.blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest()


@attrs.frozen(eq=False, slots=False)
class MixedRows(Keyed):
    kinds: dict[str, str]
    cells: list[Array]  # as the user gave them
    read: dict[str, Array]  # as numbers or as words
    form: Form
    by_name: bool
    encoder: Encoder

    what = "categories, text, times or gaps"

    @classmethod
    def of(
        cls, table: Table, kinds: dict[str, str], columns: list[Array], form: Form, by_name: bool
    ) -> Self:
        columns = [column.copy() for column in columns]
        read = _read(table, kinds, columns)
        return cls(kinds, columns, read, form, by_name, Encoder(kinds, read))

    def like(self, data: Any) -> Self:
        names = tuple(self.kinds)
        table = read_table(_as_rows(data, names), names)
        if not (all(map(table.has, names)) or (self.by_name and table.named)):
            if len(table.labels) != len(names):
                raise ArgumentError(f"a row has {len(names)} columns, not {len(table.labels)}")
            table = table.renamed(names)
        columns = [table.column(name, kind) for name, kind in self.kinds.items()]
        return attrs.evolve(self, cells=columns, read=_read(table, self.kinds, columns))

    @property
    def width(self) -> int:  # type: ignore[override]
        return len(self.kinds)

    def keys(self) -> Array:
        return keys_of_columns(self.read)

    @functools.cached_property
    def _encoded(self) -> Any:
        return self.encoder.transform(self.read)

    def encoded(self, positions: Array) -> Any:
        return self._encoded[positions]

    def given(self, positions: Array) -> Any:
        return self.form.rows([column[positions] for column in self.cells])

    def _record(self, position: int) -> dict[str, Any]:
        pairs = zip(self.kinds, self.cells, strict=True)
        return {name: column.item(position) for name, column in pairs}

    def row(self, position: int) -> Any:
        if self.form.kind in ("array", "texts"):
            return self.given(np.array([position]))[0]
        return self._record(position)

    def values(self, position: int) -> dict[str, Any]:
        return {name: cells.plain(cell) for name, cell in self._record(position).items()}

    def columns_of(self, kind: str) -> Names:
        return tuple(name for name in self.kinds if self.kinds[name] == kind)


def _read(table: Table, kinds: dict[str, str], columns: list[Array]) -> dict[str, Array]:
    return {
        name: (read_numbers if kind == "numbers" else _read_words)(table, name, column)
        for (name, kind), column in zip(kinds.items(), columns, strict=True)
    }


def _as_rows(data: Any, names: Names) -> Any:
    """One row as a list of one. Anything else is left as it is."""
    if isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, Mapping):
        wanted = {label: values for label, values in data.items() if str(label) in names} or data
        return wanted if any(map(memory.is_column, wanted.values())) else [wanted]
    if is_table(data) and not (isinstance(data, str) and len(names) == 1):  # a text is a row
        return data
    if memory.is_record(data) and set(names) & set(map(str, memory.as_record(data))):
        return [data]
    if isinstance(data, list | tuple) and data and memory.is_record(data[0]):
        return data
    array = memory.as_array([data] if isinstance(data, str) else data)
    if array.ndim == 1:
        return array.reshape((-1, len(names)) if len(names) == 1 or not array.size else (1, -1))
    return array
