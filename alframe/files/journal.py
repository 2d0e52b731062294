"""A run's facts in one SQLite file. docs/reference/formats.md describes the format."""

from __future__ import annotations

import contextlib
import json
import os
import sqlite3
import warnings
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from alframe.errors import ArgumentError, JournalError
from alframe.files.events import Event, as_array, as_blob, as_measurements, from_row, to_row
from alframe.geometry import Array
from alframe.options import require_number

FORMAT = 4
APPLICATION_ID = int.from_bytes(b"alfr")
PATIENCE = 30  # seconds for a reader to let go of the file

# A new file is made as format 1 and upgraded, so that there is one way to each table.
FORMAT_1 = (
    f"PRAGMA application_id = {APPLICATION_ID}",
    "CREATE TABLE run (seed TEXT NOT NULL, identity TEXT NOT NULL)",
    "CREATE TABLE frames (factor INTEGER PRIMARY KEY, matrix BLOB NOT NULL)",
    """CREATE TABLE events (
        position INTEGER PRIMARY KEY, kind TEXT NOT NULL, query INTEGER, role TEXT,
        factor INTEGER, point BLOB, direction BLOB, label INTEGER, bound REAL,
        time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    )""",
)
UPGRADES = {
    2: (
        "ALTER TABLE events ADD COLUMN measurements TEXT",
        "ALTER TABLE events ADD COLUMN estimate REAL",
        "ALTER TABLE events ADD COLUMN data TEXT",
    ),
    3: (
        "CREATE TABLE samples (key TEXT PRIMARY KEY, data TEXT NOT NULL)",
        """CREATE TABLE sample_answers (
            sample TEXT NOT NULL, draw INTEGER NOT NULL, point BLOB NOT NULL, label INTEGER,
            measurements TEXT, time TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
        )""",
    ),
    4: (),  # checks are events, and the two tables above are no longer used
}
UNSTORED = ("example", "retract", "draw", "withdraw")  # a reader may have these in memory alone
COLUMNS = "kind, query, role, factor, point, direction, label, bound, measurements, estimate, data"
COLUMNS_1 = "kind, query, role, factor, point, direction, label, bound, NULL, NULL, NULL"


def connect(path: Path, mode: str) -> sqlite3.Connection:
    # With no host part, a Windows share's name stays in the path, where SQLite wants it.
    place = quote(os.fsencode(path.resolve().as_posix()))
    address = f"file://{'/' * (place[0] != '/')}{place}?mode={mode}"
    database = sqlite3.connect(
        address, uri=True, isolation_level=None, timeout=PATIENCE, check_same_thread=False
    )
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(database.close)
        database.execute("PRAGMA synchronous = EXTRA")
        database.execute("PRAGMA fullfsync = ON")  # macOS does not sync fully without it
        on_failure.pop_all()
    return database


@contextlib.contextmanager
def transaction(database: sqlite3.Connection) -> Iterator[None]:
    try:
        database.execute("BEGIN IMMEDIATE")
        yield
        database.commit()
    finally:
        database.rollback()


def upgrade(database: sqlite3.Connection) -> None:
    """Bring the tables to today's format, within the transaction that adds to them."""
    (stored,) = database.execute("PRAGMA user_version").fetchone()
    for version in range(max(stored, 1) + 1, FORMAT + 1):
        for statement in (*UPGRADES[version], f"PRAGMA user_version = {version}"):
            database.execute(statement)


def _checks(database: sqlite3.Connection) -> list[dict[str, Any]]:
    rows = database.execute("SELECT key, data FROM samples ORDER BY rowid")
    checks = {key: json.loads(data) | {"answers": {}} for key, data in rows}
    query = "SELECT sample, draw, point, label, measurements FROM sample_answers ORDER BY rowid"
    for key, number, point, label, text in database.execute(query):
        checks[key]["answers"][number] = as_array(point), label, as_measurements(text)
    return list(checks.values())


class Stored(NamedTuple):
    seed: int
    identity: dict[str, Any]
    kept: dict[int, Array]
    events: list[Event]
    checks: list[dict[str, Any]]
    """Those of format 3, each with its `answers`. The caller adds them as events."""


class Journal:
    """The file that keeps a study's answers, with options for sharing it.

    A plain path does for the `journal` of most runs. The same call resumes from the file, and asks
    nothing twice. With one worker, on the same machine and libraries, it goes on as an unbroken run
    would. Elsewhere rounding may lead to other questions, and the answers and bounds hold all the
    same.

    Parameters
    ----------
    path : str or path
        The file. A learner that writes makes it if it does not exist.
    read_only : bool
        Only read it, which works even while another learner writes.
    wait : float
        One learner writes at a time, and another waits its turn for up to this many seconds.
        Stations on several machines need a file system whose locks work between them.

    Notes
    -----
    A study may change between runs. A warning and `Result.notes` then say what changed, and bounds
    are worked out afresh.

    - The goals, `tolerance`, `audit` and `density` may change freely.
    - After a change to limits, steps, scales, values, choices, constraints or a pool's rows,
      answers outside the new space are set aside. They stay stored, and return if the space does.
      If a fixed parameter is freed, the old answers take its old value.
    - After a change to `spec`, old answers are relabelled from their numbers. Those without the
      numbers are set aside, but a run that gave none stays a no. A plain yes or no from before the
      study had a spec is taken to be about its first spec, and is set aside under any later one.
    - `classes` may be added or reordered, but one that has answers cannot be dropped.
    - `version_space` may become any but ``"box"`` and ``"simplex"``.
    - If the oracle has changed, `learn` asks a few old questions again, and stops if the answers
      differ.
    - It is refused to add, remove or rename a parameter, or to change a fixed value, a pool's
      columns or `per_factor`. For a version space that proves, so is a change to `noise`, and with
      it to `confidence`, since they decided when each vote was settled.

    A check on random points starts afresh when the space, the density, the spec, the classes, the
    version space, `noise` or `tolerance` changes.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "study.journal")
    ...     _ = alframe.learn(space, lambda x: x[0] > 0.3, max_labels=5, journal=path, seed=0)
    ...     journal = alframe.Journal(path, read_only=True)
    ...     with alframe.Learner(space, max_labels=5, journal=journal) as reader:
    ...         reader.n_labels
    5
    """

    def __init__(
        self, path: str | os.PathLike[str], *, read_only: bool = False, wait: float = 0
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f"journal must be a path, not {path!r}")
        require_number("wait", wait, 0)
        self.path = Path(path)
        self.read_only, self.wait = read_only, wait
        self.period: tuple[datetime, datetime] | None = None  # of the answers that were read
        self._open = contextlib.ExitStack()
        self._connection: sqlite3.Connection | None = None
        self._length = self._length_read = 0
        self._waiting: list[Event] = []
        self._kept: dict[int, Array] = {}
        self._written: dict[int, Array] = {}

    @classmethod
    def own(cls, given: Journal | str | os.PathLike[str]) -> Journal:
        """For one learner alone, since several may be given the same object."""
        if isinstance(given, Journal):
            return cls(given.path.absolute(), read_only=given.read_only, wait=given.wait)
        return cls.own(cls(given))

    def resume(self, seed: int, identity: Mapping[str, Any]) -> Stored:
        """All that the file holds. A new file starts with this seed and identity."""
        with self.explained("open"):
            database = self._connect()
            if not self._stored_format(database):
                if self.read_only:
                    raise JournalError(f"the journal {self.path} is empty")
                with transaction(database):
                    for statement in FORMAT_1:
                        database.execute(statement)
                    upgrade(database)
                    run = str(seed), json.dumps(identity)
                    database.execute("INSERT INTO run VALUES (?, ?)", run)
            stored = self._read(database)
        self._length = self._length_read = len(stored.events)
        self._waiting = []
        self._kept, self._written = stored.kept, dict(stored.kept)
        if self.read_only:
            self.close()
        return stored

    def _read(self, database: sqlite3.Connection) -> Stored:
        database.execute("BEGIN")  # one view of all tables, while another process writes
        columns = COLUMNS_1 if self._stored_format(database) == 1 else COLUMNS
        seed, text = database.execute("SELECT * FROM run").fetchone()
        frames = database.execute("SELECT * FROM frames").fetchall()
        rows = database.execute(f"SELECT {columns} FROM events ORDER BY position")
        identity = json.loads(text)
        events = [from_row(row, identity["per_factor"]) for row in rows]
        times = "SELECT min(time) || 'Z', max(time) || 'Z' FROM events WHERE kind = 'tell'"
        if all(period := database.execute(times).fetchone()):
            self.period = datetime.fromisoformat(period[0]), datetime.fromisoformat(period[1])
        checks = _checks(database) if self._stored_format(database) == 3 else []
        database.rollback()
        return Stored(int(seed), identity, {n: as_array(x) for n, x in frames}, events, checks)

    def append(self, events: Sequence[Event], durable: bool) -> None:
        """Store the events, all or none. If `durable`, they are on disk when this returns.

        The others wait for the next write, and save it a disk sync: a resume works them out again.
        """
        if self.read_only:
            if durable and any(event.kind not in UNSTORED for event in events):
                raise JournalError(f"the journal {self.path} is open for reading only")
            return
        if self._connection is None:
            raise JournalError(f"the journal {self.path} is closed; the same call resumes from it")
        if durable:
            self._write(self._connection, events)
        else:
            self._waiting += events

    def _write(self, database: sqlite3.Connection, events: Sequence[Event]) -> None:
        numbered = enumerate([*self._waiting, *events], self._length)
        rows = [(position, *to_row(event)) for position, event in numbered]
        kept = [(n, as_blob(a)) for n, a in self._kept.items() if self._written.get(n) is not a]
        with self.explained("write"), transaction(database):
            upgrade(database)
            database.executemany("INSERT OR REPLACE INTO frames VALUES (?, ?)", kept)
            database.executemany(
                f"INSERT INTO events (position, {COLUMNS}) VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", rows
            )
        self._written = dict(self._kept)
        self._length, self._waiting = self._length + len(rows), []

    def close(self) -> None:
        database, self._connection = self._connection, None
        with self._open:
            # A learner that was only read must leave the file as it is.
            asked = any(event.kind == "ask" for event in self._waiting)
            if database and self._waiting and (asked or self._length > self._length_read):
                self._write(database, [])

    @property
    def is_writable(self) -> bool:
        return self._connection is not None

    def _connect(self) -> sqlite3.Connection:
        self.close()
        path = self.path.resolve()
        if not self.read_only:
            self._lock(path)
            if path.is_file() and not path.stat().st_size:
                message = f"the journal {self.path} is an empty file, so this run starts afresh"
                warnings.warn(f"{message}. If it held answers, restore a copy", stacklevel=2)
        database = connect(path, "rw" if self.read_only else "rwc")
        self._connection = self._open.enter_context(contextlib.closing(database))
        return database

    def _lock(self, path: Path) -> None:
        """SQLite's own locks end when any code in this process opens and closes the file."""
        import filelock

        if not path.parent.is_dir():  # the lock would make the folder
            raise JournalError(f"cannot open the journal {self.path}: its folder is missing")
        try:
            lock = filelock.FileLock(f"{path}.lock", timeout=self.wait, thread_local=False)
            self._open.enter_context(lock)
        except filelock.Timeout:
            cause = "another learner is writing to it; wait for it, or close() it"
            raise JournalError(f"cannot open the journal {self.path}: {cause}") from None
        except OSError as error:
            raise JournalError(f"cannot lock the journal {self.path}: {error}") from None

    def _stored_format(self, database: sqlite3.Connection) -> int:
        """0 for an empty file."""
        application, version, tables = database.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        # SQLite takes a file of one byte for an empty database.
        if not (application or version or tables) and self.path.stat().st_size != 1:
            return 0
        if application != APPLICATION_ID or version < 1:
            raise JournalError(f"{self.path} is not an alframe journal")
        if version > FORMAT:
            raise JournalError(
                f"the journal {self.path} has format {version}, newer than the format {FORMAT} "
                "that this alframe reads; upgrade alframe"
            )
        return int(version)

    @contextlib.contextmanager
    def explained(self, action: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, LookupError) as error:
            raise JournalError(f"the journal {self.path} is damaged: {error}") from error
        except sqlite3.Error as error:
            causes = {
                sqlite3.SQLITE_BUSY: "another program is holding it; wait for it, or close it",
                sqlite3.SQLITE_CONSTRAINT: "another learner has written to it; resume again",
                sqlite3.SQLITE_NOTADB: "it is not an alframe journal",
                sqlite3.SQLITE_FULL: "the disk is full",
                sqlite3.SQLITE_IOERR: "the disk is full or failing",
                sqlite3.SQLITE_CANTOPEN: "the file or its folder is missing, or not writable",
            }
            cause = causes.get(getattr(error, "sqlite_errorcode", 0) & 0xFF, str(error))
            raise JournalError(f"cannot {action} the journal {self.path}: {cause}") from error
