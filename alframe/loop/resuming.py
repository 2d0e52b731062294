"""Fills a ledger from a journal."""

from __future__ import annotations

import attrs

from alframe.errors import JournalError
from alframe.files.changes import Translation, require_fixed
from alframe.files.events import Event
from alframe.files.identity import identify
from alframe.files.journal import Journal
from alframe.interfaces import Context, Reach
from alframe.loop.ledger import Ledger
from alframe.loop.setup import Setup

ENOUGH_TO_TELL = 3  # answers, of which a changed pool keeps at least one


def resume(
    journal: Journal, setup: Setup, fresh: Context, ledger: Ledger
) -> tuple[Context, list[str]]:
    """The stored run's context, and what its user should know. A new file takes the fresh one."""
    settings = setup.settings
    today = identify(
        setup.manifold,
        setup.version_space,
        noise=float(settings.noise),
        confidence=float(settings.confidence) if settings.noise else None,
        per_factor=settings.per_factor,
        classes=setup.classes,
        spec=setup.spec,
    )
    stored = journal.resume(fresh.seed, today)
    with journal.explained("read"):
        translation = Translation(journal, stored, today, setup.manifold)
        require_fixed(journal, stored.identity, today, setup.fixed_settings)
        for event in translation.events:
            ledger.apply(event)
    aside = sum(not entry.skipped for entry in ledger.aside)
    is_pool = setup.manifold.reach is Reach.FINITE
    if is_pool and aside >= ENOUGH_TO_TELL and not (ledger.entries or setup.spec):
        raise JournalError(
            f"the journal {journal.path} belongs to another table: none of the {aside:,} rows that "
            "it has answers for is in this one. Start another journal"
        )
    if translation.is_new_period:
        journal.append([Event("study", data=today)], durable=False)
        ledger.apply(Event("study"))
    notes = []
    if translation.changes:
        notes.append(f"the study has changed: {'; '.join(translation.changes)}")
    if aside:
        place = "among today's rows" if is_pool else "in today's space"
        cause = f"not {place}" + ", or without the numbers for today's spec" * bool(setup.spec)
        count = f"{aside:,} stored answer{'s are' if aside > 1 else ' is'}"
        notes.append(f"{count} set aside, as {cause}. The journal keeps everything")
    return attrs.evolve(fresh, seed=stored.seed, frames=stored.kept), notes
