"""The journal's record of `Result.check`.

A check adds to tables of its own, in short transactions. So it needs no lock, and can go on while
a learner has the journal open.
"""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, Self

from alframe.files.events import Measurements, as_array, as_blob, as_measurements, as_text
from alframe.files.journal import Journal, connect, transaction, upgrade
from alframe.geometry import Array

StoredAnswer = tuple[Array, int | None, Measurements | None]


class SampleFile:
    """Without a path it keeps nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path, self._database = path, None
        if path:
            with Journal(path).explained("open"):
                self._database = connect(path, "rw")

    def samples(self) -> list[dict[str, Any]]:
        return [
            json.loads(data) for (data,) in self._read("SELECT data FROM samples ORDER BY rowid")
        ]

    def answers(self, key: str) -> dict[int, StoredAnswer]:
        """By their number in the order drawn. Of two for one point, the later stands."""
        query = "SELECT draw, point, label, measurements FROM sample_answers WHERE sample = ?"
        rows = self._read(f"{query} ORDER BY rowid", key)
        return {draw: (as_array(x), label, as_measurements(text)) for draw, x, label, text in rows}

    def describe(self, data: dict[str, Any]) -> None:
        """Add to what is known of a sample."""
        known = next((sample for sample in self.samples() if sample["key"] == data["key"]), {})
        self._write(
            "INSERT OR REPLACE INTO samples VALUES (?, ?)", data["key"], json.dumps(known | data)
        )

    def add(
        self, key: str, draw: int, point: Array, label: int, numbers: Measurements | None
    ) -> None:
        columns = "sample_answers (sample, draw, point, label, measurements)"
        row = key, draw, as_blob(point), int(label), as_text(numbers)
        self._write(f"INSERT INTO {columns} VALUES (?, ?, ?, ?, ?)", *row)

    def _read(self, query: str, *values: Any) -> list[Any]:
        if not (self._path and (database := self._database)):
            return []
        with Journal(self._path).explained("read"):
            has_any = database.execute(
                "SELECT 1 FROM sqlite_master WHERE name = 'samples'"
            ).fetchone()
            return database.execute(query, values).fetchall() if has_any else []

    def _write(self, statement: str, *values: Any) -> None:
        if self._path and (database := self._database):
            with Journal(self._path).explained("write"), transaction(database):
                upgrade(database)
                database.execute(statement, values)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._database:
            self._database.close()
