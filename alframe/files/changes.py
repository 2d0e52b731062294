"""Reads a journal's events in the terms of today's study. The file keeps them as they were."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from alframe.errors import ArgumentError, JournalError
from alframe.files.events import Event
from alframe.files.identity import Identity, carry_over, spec_of
from alframe.files.journal import Journal, Stored
from alframe.geometry import Array
from alframe.interfaces import Limit, Manifold, Question, Role
from alframe.interfaces.spec import passes

ADVICE = (
    "Change it back, or start another journal; the old answers can be given to that as examples"
)


class Translation:
    """A journal is a run of periods, each opened by a `study` event with its own identity."""

    def __init__(
        self, journal: Journal, stored: Stored, today: Identity, manifold: Manifold
    ) -> None:
        self._path, self._today, self._manifold = journal.path, today, manifold
        starts = [row for row, event in enumerate(stored.events) if event.kind == "study"]
        identities = [stored.identity, *(stored.events[row].data for row in starts)]
        specs = [spec_of(identity) for identity in (*identities, today)]
        # Without a spec today, labels stay as the latest one left them.
        self._spec = next((spec for spec in reversed(specs) if spec), ())
        self.events: list[Event] = []
        self.changes: list[str] = []
        """What differs from the journal's latest period, for the user."""
        self.is_new_period = False
        periods = itertools.pairwise([0, *starts, len(stored.events)])
        for period, (first, end) in enumerate(periods):
            # An answer without numbers belongs to the latest spec so far, or else to the first.
            met = next((spec for spec in (*specs[period::-1], *specs) if spec), ())
            self._translate(identities[period], met, stored.events[first:end])

    def _translate(self, then: Identity, met: tuple[Limit, ...], events: Sequence[Event]) -> None:
        today = self._today
        given = [point for event in events if (point := _point(event)) is not None]
        points = np.reshape(given, (len(given), len(then["probes"][0])))
        try:
            moved = carry_over(then, today, self._manifold, points)
        except ArgumentError as error:
            raise self._refusal(f"belongs to a different space: {error}") from None
        same_author = not moved and then["version_space"] == today["version_space"]
        self.changes = [*(moved[1] if moved else ()), *_other_changes(then, today)]
        self.is_new_period = bool(self.changes) or not same_author
        carried = iter(moved[0] if moved else ())
        for event in events:
            if moved and _point(event) is not None:
                event = self._placed(event, np.asarray(next(carried), dtype=float))
            if self.is_new_period:
                event = _without_notes(event, same_author)
            if event.label is not None and event.kind != "draw":
                event = self._labelled(event, then, met)
            self.events.append(event)

    def _placed(self, event: Event, point: Array) -> Event:
        inside = np.isfinite(point).all() and self._manifold.contains(point[None])[0]
        if not (asked := event.question):
            return event._replace(point=point, aside=not inside)
        can_ask = event.kind != "ask" or (inside and self._manifold.can_ask(point))
        question = Question(point, asked.role, asked.tag, asked.note, asked.part)
        return event._replace(
            kind=event.kind if can_ask else "asked", question=question, aside=not inside
        )

    def _labelled(self, event: Event, then: Identity, met: tuple[Limit, ...]) -> Event:
        before, now = then.get("classes", []), self._today["classes"]
        if event.measurements is None and before and now:
            if (name := before[event.label]) not in now:
                raise self._refusal(f"has answers of the class {name!r}, which is now missing")
            event = event._replace(label=now.index(name))
        elif max(len(before), len(now)) > 2:
            raise self._refusal(f"has the classes {before or 'no, yes'}, not {now or 'no, yes'}")
        if event.measurements is None:
            gave_no_number = spec_of(then) and not event.label and not _is_bare(event)
            event = event._replace(aside=event.aside or not (gave_no_number or met == self._spec))
        elif all(limit.name in event.measurements for limit in self._spec):
            event = event._replace(label=passes(self._spec, event.measurements))
        else:
            event = event._replace(aside=True)
        return event if len(now) > 2 else event._replace(label=bool(event.label))

    def _refusal(self, cause: str) -> JournalError:
        return JournalError(f"the journal {self._path} {cause}. {ADVICE}")


def require_fixed(
    journal: Journal, first: Identity, today: Identity, settings: Sequence[str]
) -> None:
    for key in settings:
        if first[key] != today[key]:
            raise JournalError(
                f"the journal {journal.path} was made with {key}={first[key]!r}, not "
                f"{today[key]!r}. Keep that setting, or start another journal"
            )


def _point(event: Event) -> Array | None:
    if event.kind == "draw":  # it counts only in a study that draws the same points
        return None
    return event.question.point if event.question else event.point


def _is_bare(event: Event) -> bool:
    """An example's "no" may be a verdict under that day's limits, and not a failed run."""
    return event.kind == "example"


def _without_notes(event: Event, same_author: bool) -> Event:
    """Readings are stale, and notes mean nothing to another version space or in another space."""
    asked = event.question
    if asked and not same_author and asked.role is not Role.CHECK:
        return event._replace(question=Question(asked.point, asked.role, part=asked.part))
    return event._replace(bound=None, estimate=None)


def _other_changes(then: Identity, today: Identity) -> Iterator[str]:
    before, now = (", ".join(map(str, spec_of(each))) or "none" for each in (then, today))
    if spec_of(then) != spec_of(today):
        yield f"the spec was {before}, and is now {now}"
    if then.get("classes", []) != today["classes"]:
        yield f"the classes were {then.get('classes') or 'no, yes'}, and are now {today['classes']}"
