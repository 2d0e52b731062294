"""Running counts of a run's answers."""

from __future__ import annotations

import collections

import numpy as np

from alframe.interfaces import Limit, Role
from alframe.loop.ledger import Entry

FOR_LEARNING = (Role.CUT, Role.SEARCH, Role.REPEAT)
RECENT = 8  # answers, among which redundant ones show that a bench cannot set what is asked


class Counts:
    def __init__(self, spec: tuple[Limit, ...], has_votes: bool, changed_at: int) -> None:
        self._spec, self._has_votes, self._changed_at = spec, has_votes, changed_at
        self.entries = self.labels = 0
        self.learned = 0
        """Labels that were asked for in order to learn."""
        self.skips_in_a_row = 0
        self.declined_in_a_row = 0
        """Those of the skips that were no failure of the oracle."""
        self.redundant: collections.deque[bool] = collections.deque(maxlen=RECENT)
        """For the latest answers, whether each was given elsewhere than asked, to no use."""
        self.has_numbers = False
        """With a spec, whether any run has given all its measurements, or passed."""
        self.lacking: set[str] = set()

    def add(self, entry: Entry, is_known: bool) -> None:
        self.entries += 1
        if self._spec and not (self.has_numbers or entry.skipped):
            self._look_for_numbers(entry)
        if entry.id is None:  # an example costs no label
            return
        role = entry.question.role
        if entry.skipped or (entry.asked and self._has_votes):  # a vote needs the same point
            self.skips_in_a_row += 1
            self.declined_in_a_row += not entry.failed
        else:
            self.skips_in_a_row = self.declined_in_a_row = 0
        if entry.skipped:
            return
        self.labels += 1
        self.learned += role in FOR_LEARNING
        if (entry.asked or self.redundant) and role is not Role.AUDIT:
            # A sample test cannot use an answer from elsewhere.
            is_useless = bool(entry.asked) and (is_known or role is Role.CHECK)
            self.redundant.append(is_useless and entry.position > self._changed_at)

    def _look_for_numbers(self, entry: Entry) -> None:
        given = entry.measurements or {}
        lacking = {name for name, *_ in self._spec if name in given and np.isnan(given[name]).all()}
        self.lacking |= lacking
        self.has_numbers = bool(entry.label or (given and not lacking))
