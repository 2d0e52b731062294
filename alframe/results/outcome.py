"""How a run stands: all that a `Result` knows, and that its summary puts in words."""

from __future__ import annotations

import enum
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

import attrs

from alframe.classifier import Classifier
from alframe.files.classifiers import Parts
from alframe.geometry import Array
from alframe.interfaces import Density, Limit, Proof, random_columns
from alframe.results.failure import FailureProbability, failure_of
from alframe.results.findings import Findings
from alframe.results.history import History
from alframe.results.safest import Safest, find_safest
from alframe.results.shares import Shares


class Status(enum.StrEnum):
    RUNNING = "running"
    CERTIFIED = "certified"
    BUDGET = "budget"
    PRECISION = "precision"
    REFUTED = "refuted"


class Suspect(NamedTuple):
    """An answer that is worth asking again."""

    id: int | None  # of its query; None for an example
    point: Array
    label: Any


@attrs.frozen(eq=False, repr=False, kw_only=True, slots=False)
class Outcome:
    status: Status
    reason: str
    """Why the run ended, and what to do about it."""
    error_bound: float | None
    """The most that the probability of a wrong prediction can be; None without a guarantee."""
    confidence: float | None
    """The probability that the bound holds; None where it always does, given the assumptions."""
    assumptions: tuple[str, ...]
    estimated_error: float | None
    """The model's own guess, which is no bound; None where there is none."""
    n_labels: int
    n_audited: int
    """How many proven labels the audit has tested."""
    n_checked: int
    """How many random points the bound rests on, asked or not."""
    mistakes: Mapping[str, int]
    """Among those, by kind: "wrong yes", "wrong no", "wrong class" and "unanswered"."""
    n_failed: int
    """Questions at which the oracle failed. The next run asks them again."""
    notes: tuple[str, ...]
    """What changed since the journal was last written, and what is set aside."""
    classifier: Classifier
    density: Density
    history: History
    conflict: tuple[tuple[Array, Any], ...]
    """When refuted, the (point, label) pairs that showed it."""
    suspects: tuple[Suspect, ...]
    """The answers that are most likely wrong, the worst first."""
    _parts: Parts
    _spec: tuple[Limit, ...]
    _is_noisy: bool
    _proof: Proof | None
    _answered: Mapping[bytes, int]
    """The latest label at each point, by its key. Under `noise`, only those that are sure."""
    _unassuming_cost: int | None
    """The least labels for a check of this bound that assumes nothing."""

    @functools.cached_property
    def _findings(self) -> Findings:
        parts, informed = self._parts, bool(len(self.history) or self.history.examples)
        known = self._spec, self._proof, self._answered, informed
        return Findings(parts.manifold, parts.rule, parts.classes, *known)

    @functools.cached_property
    def _shares(self) -> Shares:
        return Shares.under(self.density, self._findings)

    @functools.cached_property
    def _failure(self) -> FailureProbability:
        return failure_of(self)

    @property
    def _stated_failure(self) -> FailureProbability | None:
        """What summaries show unasked: the failure probability, where inputs have distributions."""
        findings = self._findings
        is_known = findings.informed and not self.conflict and len(findings.classes) <= 2
        return self._failure if is_known and random_columns(findings.manifold) else None

    @functools.cached_property
    def safest(self) -> Safest | None:
        """The passing point with most room around it, or None if none is predicted to pass."""
        return find_safest(self._findings)
