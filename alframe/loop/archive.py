"""A study's ledger, and the journal that keeps it."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Iterator
from typing import Any

import attrs

from alframe.errors import JournalError
from alframe.files.changes import Translation, require_fixed
from alframe.files.events import Event
from alframe.files.identity import identify
from alframe.files.journal import Journal
from alframe.interfaces import Oracle, Reach
from alframe.loop.ledger import Ledger
from alframe.loop.old_checks import as_events
from alframe.loop.setup import Setup
from alframe.report.outcome import Outcome

ENOUGH_TO_TELL = 3  # answers, of which a changed pool keeps at least one


class Archive:
    """Every event goes through `add`. A learner shares it with its results, for their checks."""

    def __init__(self, setup: Setup, seed: int) -> None:
        self.setup, self.context, self.ledger = setup, setup.context(seed), Ledger()
        self.journal: Journal | None = None
        self.notes: list[str] = []
        """What the user should know of the stored run."""
        self.results = weakref.WeakSet[Outcome]()
        """Those that are still in use, which one check may withdraw together."""
        self.revision = 0
        """It rises when a check has changed the ledger, so that the learner replays it."""

    @property
    def is_writable(self) -> bool:
        return self.journal is None or self.journal.is_writable

    def add(self, *events: Event, durable: bool = True) -> None:
        if self.journal and events:
            self.journal.append(events, durable)
        for event in events:
            self.ledger.apply(event)

    def open(self, journal: Journal) -> None:
        """Fill a new ledger from a journal. A new file takes the seed that was given."""
        self.journal, setup, ledger = journal, self.setup, Ledger()
        today = identify(
            setup.manifold,
            setup.version_space,
            noise=float(setup.settings.noise),
            confidence=float(setup.settings.confidence) if setup.settings.noise else None,
            per_factor=setup.settings.per_factor,
            classes=setup.classes,
            spec=setup.spec,
        )
        stored = journal.resume(self.context.seed, today)
        with journal.explained("read"):
            translation = Translation(journal, stored, today, setup.manifold)
            require_fixed(journal, stored.identity, today, setup.fixed_settings)
            for event in translation.events:
                ledger.apply(event)
            old_checks = list(as_events(stored, setup))
        aside = sum(not entry.skipped for entry in ledger.aside)
        is_pool = setup.manifold.reach is Reach.FINITE
        if is_pool and aside >= ENOUGH_TO_TELL and not (ledger.entries or setup.spec):
            raise JournalError(
                f"the journal {journal.path} belongs to another table: none of the {aside:,} rows "
                "that it has answers for is in this one. Start another journal"
            )
        self.ledger, self.revision = ledger, self.revision + 1
        self.context = attrs.evolve(self.context, seed=stored.seed, frames=stored.kept)
        if translation.is_new_period:
            self.add(Event("study", data=today), durable=False)
        self.add(*old_checks, durable=False)
        self.notes = []
        if translation.changes:
            self.notes.append(f"the study has changed: {'; '.join(translation.changes)}")
        if aside:
            place = "among today's rows" if is_pool else "in today's space"
            cause = f"not {place}" + ", or without the numbers for today's spec" * bool(setup.spec)
            count = f"{aside:,} stored answer{'s are' if aside > 1 else ' is'}"
            self.notes.append(f"{count} set aside, as {cause}. The journal keeps everything")

    def close(self) -> None:
        if self.journal:
            self.journal.close()

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """A journal that its learner has closed is opened again, with all that was added since."""
        with contextlib.ExitStack() as opened:
            if (journal := self.journal) and not (journal.is_writable or journal.read_only):
                if not journal.path.exists():
                    raise JournalError(f"the journal {journal.path} is missing")
                opened.callback(self.close)
                self.open(journal)
            yield

    @contextlib.contextmanager
    def meeting(self, oracle: Oracle) -> Iterator[str]:
        """Gives its fingerprint. What it writes to its own data meanwhile makes it no other."""
        before = self.ledger.oracle_of(oracle.fingerprint())
        try:
            yield before
        finally:
            after = oracle.fingerprint() if oracle.has_only_changed_itself() else before
            if self.ledger.oracle_of(after) != before:
                self.add(Event("state", data={"before": before, "after": after}), durable=False)

    def __getstate__(self) -> dict[str, Any]:
        settings = attrs.evolve(self.setup.settings, examples=None, journal=None)
        journal = self.journal and Journal.own(self.journal)
        setup = attrs.evolve(self.setup, settings=settings)
        return vars(self) | {"setup": setup, "journal": journal, "results": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, results=weakref.WeakSet())
