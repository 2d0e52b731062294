"""A run's facts in one SQLite file. docs/formats.md describes the format."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alframe.errors import ArgumentError, JournalError
from alframe.geometry import Array
from alframe.run.identity import identify, require_same
from alframe.run.ledger import Event, Ledger, Question, Role
from alframe.run.settings import Setup

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"alfr")
PATIENCE_MS = 30_000  # for a reader to let go of the file

# A resumed run works these out again, so they wait for the next write and save it a disk sync.
REPEATABLE = ("ask", "bound")

TABLES = (
    "CREATE TABLE run (seed TEXT NOT NULL, identity TEXT NOT NULL)",
    "CREATE TABLE frames (factor INTEGER PRIMARY KEY, matrix BLOB NOT NULL)",
    """CREATE TABLE events (
        position INTEGER PRIMARY KEY, kind TEXT NOT NULL, query INTEGER, role TEXT,
        factor INTEGER, point BLOB, direction BLOB, label INTEGER, bound REAL,
        time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    )""",
)
COLUMNS = "kind, query, role, factor, point, direction, label, bound"


class Journal:
    """The path of a journal. With `read_only`, a learner reads it, even while another writes."""

    def __init__(self, path: str | os.PathLike[str], *, read_only: bool = False) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f"journal must be a path, not {path!r}")
        self.path = Path(path)
        self.read_only = read_only
        self._connection: sqlite3.Connection | None = None
        self._length = 0
        self._waiting: list[Event] = []

    def resume(
        self, setup: Setup, seed: int, frames: list[Array], ledger: Ledger
    ) -> tuple[int, list[Array]]:
        """Fill the ledger, and return the stored seed and frames. A new file takes those given."""
        with self._explained("open"):
            database = self._connect()
            if self._is_empty(database):
                if self.read_only:
                    raise JournalError(f"the journal {self.path} is empty")
                self._create(database, setup, seed, frames)
            try:
                stored_seed, identity = database.execute("SELECT * FROM run").fetchone()
                require_same(json.loads(identity), setup, self.path)
                stored = database.execute("SELECT matrix FROM frames ORDER BY factor").fetchall()
                frames = [
                    np.frombuffer(blob, "<f8").reshape(frame.shape)
                    for (blob,), frame in zip(stored, frames, strict=True)
                ]
                for row in database.execute(f"SELECT {COLUMNS} FROM events ORDER BY position"):
                    ledger.apply(_event(row, setup.manifold.point_size))
                    self._length += 1
                return int(stored_seed), frames
            except (ValueError, TypeError, LookupError) as error:
                raise JournalError(f"the journal {self.path} is damaged: {error}") from error
            finally:
                if self.read_only:
                    self.close()

    def append(self, events: Sequence[Event]) -> None:
        """Store the events, all or none. An answer is on disk when this returns."""
        urgent = any(event.kind not in REPEATABLE for event in events)
        if self.read_only:
            if any(event.kind not in (*REPEATABLE, "example") for event in events):
                raise JournalError(f"the journal {self.path} is open for reading only")
        elif self._connection is None:
            raise JournalError(f"the journal {self.path} is closed; the same call resumes from it")
        elif urgent:
            self._write(self._connection, events)
        else:
            self._waiting += events

    def _write(self, database: sqlite3.Connection, events: Sequence[Event]) -> None:
        numbered = enumerate([*self._waiting, *events], self._length)
        rows = [(position, *_row(event)) for position, event in numbered]
        with self._explained("write"):
            try:
                self._lock(database)
                database.executemany(
                    f"INSERT INTO events (position, {COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?)", rows
                )
                database.commit()
                self._length, self._waiting = self._length + len(rows), []
            finally:
                database.rollback()
                with contextlib.suppress(sqlite3.Error):  # the next write tries again
                    self._lock(database)

    def close(self) -> None:
        database, self._connection = self._connection, None
        if database:
            with contextlib.closing(database):
                if self._waiting:
                    self._write(database, [])

    def __del__(self) -> None:
        with contextlib.suppress(JournalError, AttributeError):
            self.close()

    def _connect(self) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?mode={'rw' if self.read_only else 'rwc'}"
        database = sqlite3.connect(
            address, uri=True, isolation_level=None, timeout=0, check_same_thread=False
        )
        self._connection, self._length, self._waiting = database, 0, []
        if not self.read_only:
            database.execute("PRAGMA synchronous = EXTRA")
            self._lock(database)
        database.execute(f"PRAGMA busy_timeout = {PATIENCE_MS}")
        return database

    @staticmethod
    def _lock(database: sqlite3.Connection) -> None:
        """A transaction stays open between writes: it admits readers and shuts out writers."""
        if not database.in_transaction:
            database.execute("BEGIN IMMEDIATE")

    def _is_empty(self, database: sqlite3.Connection) -> bool:
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        # SQLite takes a file of one byte for an empty database.
        if not (application or version or tables) and self.path.stat().st_size != 1:
            return True
        if application != APPLICATION_ID:
            raise JournalError(f"{self.path} is not an alframe journal")
        if version > FORMAT:
            raise JournalError(
                f"the journal {self.path} has format {version}, newer than the format {FORMAT} "
                "that this alframe reads; upgrade alframe"
            )
        return False

    def _create(
        self, database: sqlite3.Connection, setup: Setup, seed: int, frames: list[Array]
    ) -> None:
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {FORMAT}")
        for table in TABLES:
            database.execute(table)
        database.execute("INSERT INTO run VALUES (?, ?)", (str(seed), json.dumps(identify(setup))))
        database.executemany("INSERT INTO frames VALUES (?, ?)", enumerate(map(_blob, frames)))
        database.commit()
        self._lock(database)

    @contextlib.contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            busy = "another learner is writing to it; wait for it, or close() it"
            causes = {
                sqlite3.SQLITE_BUSY: busy,
                sqlite3.SQLITE_CONSTRAINT: "another learner has written to it; resume again",
                sqlite3.SQLITE_NOTADB: "it is not an alframe journal",
                sqlite3.SQLITE_FULL: "the disk is full",
                sqlite3.SQLITE_IOERR: "the disk is full or failing",
                sqlite3.SQLITE_CANTOPEN: "the file or its folder is missing, or not writable",
            }
            cause = causes.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error))
            raise JournalError(f"cannot {action} the journal {self.path}: {cause}") from error


def _blob(array: Array | None) -> bytes | None:
    return None if array is None else np.asarray(array, "<f8").tobytes()


def _row(event: Event) -> tuple[Any, ...]:
    role, point, factor, direction = event.question or (None, event.point, None, None)
    role_name = role and str(role)
    return (
        event.kind,
        event.id,
        role_name,
        factor,
        _blob(point),
        _blob(direction),
        event.label,
        event.bound,
    )


def _event(row: tuple[Any, ...], point_size: int) -> Event:
    kind, id, role, factor, point, direction, label, bound = row
    point = point and np.frombuffer(point, "<f8").reshape(point_size)
    label = None if label is None else bool(label)
    if role is None:
        return Event(kind, id, None, point, label, bound)
    question = Question(Role(role), point, factor, direction and np.frombuffer(direction, "<f8"))
    return Event(kind, id, question, None, label)
