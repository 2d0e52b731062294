"""Under `chance`, noticing runs that get the same random numbers, as from a clock's seed."""

from __future__ import annotations

import collections
import warnings

from alframe.interfaces import Answer, Question, Role, Turn
from alframe.loop.run import Run

PROBED = (8, 14)  # after so many questions, the latest is asked again at once
ALIKE = 3  # runs at one point. Two may give the same count by chance
SHARED = (
    "runs at one point gave the very same numbers, so they share their noise or have none. Likely "
    "ranges and confidences need independent runs: give a program {seed}, or use query.seed"
)


def _alike(run: Run) -> list[list[Answer]]:
    """Answers with the same numbers. Those that several points share are clipped, or counts."""
    groups = collections.defaultdict(list)
    for answer in run.evidence.observed if run.setup.settings.chance else ():
        if answer.measurements and answer.id is not None:
            groups[answer.margins(run.setup.spec).tobytes()].append(answer)
    own = [group for group in groups.values() if len({a.question.key for a in group}) == 1]
    return own if 2 * len(own) > len(groups) > ALIKE else []


def shares_noise(run: Run) -> bool:
    return any(len(group) >= ALIKE for group in _alike(run))


def probe(run: Run, turn: Turn) -> list[Question]:
    """A repeat that is due, and a third run if two have agreed."""
    observed, asked = run.evidence.observed, len(run.ledger.questions)
    if not PROBED[0] <= len(observed) or asked > 4 * PROBED[-1] or not (groups := _alike(run)):
        return []
    latest = max(groups, key=lambda group: (len(group), group[-1].id))
    if len(latest) >= ALIKE and latest[-1] is observed[-1]:
        warnings.warn(SHARED, stacklevel=2)
    repeats = [each.key for each in run.ledger.questions if each.role is Role.REPEAT]
    is_first = len(latest) == 1 and len(repeats) < sum(asked >= count for count in PROBED)
    is_third = len(latest) == 2 and repeats.count(latest[0].question.key) == 1
    wanted = [Question(latest[0].point, Role.REPEAT)] * (is_first or is_third)
    return turn.new_among(wanted, Role.REPEAT)
