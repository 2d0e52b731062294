"""Format 3 kept each `Result.check` in tables of its own. Here they become events."""

from __future__ import annotations

import collections
from collections.abc import Iterator

import numpy as np

from alframe.bounds.claims import settings_subject
from alframe.files.events import Event
from alframe.files.journal import Stored
from alframe.interfaces import Question, Role
from alframe.loop.setup import Setup


def as_events(stored: Stored, setup: Setup) -> Iterator[Event]:
    """Checks of one setting count toward the next, and a contradiction withdraws the bound."""
    entered = {event.data.get("key") for event in stored.events if event.kind == "withdraw"}
    sizes = collections.Counter[str]()
    for check in stored.checks:
        answers, is_todays = check.pop("answers"), check["terms"] == setup.terms
        points = np.array([point for point, *_ in answers.values()])
        if is_todays and check["within"] and len(points) and (points == points[0]).all():
            subject = settings_subject(setup.manifold, setup.spec, setup.classes, points)
            start, size = sizes[subject], check["n"] if "mistakes" in check else max(answers) + 1
            sizes[subject] += size
            look = {"start": start, "end": start + size, "oracle": None, "seed": None, "points": 0}
            look |= {"subject": subject, "within": True, "space": setup.space, "terms": setup.terms}
            yield Event("look", data=look)
            for number in range(size):
                _, label, numbers = answers.get(number, (None, None, None))
                data = {"subject": subject, "crashed": False}
                yield Event("draw", start + number, None, points[0], label, numbers, data=data)
        if "reason" in check and check["key"] not in entered:
            for point, *answer in answers.values() if is_todays else ():
                yield Event("example", -1, Question(point, Role.EXAMPLE), None, *answer)
            yield Event("withdraw", data=check)
