"""What a run returns."""

from __future__ import annotations

import enum
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.classifier import Classifier
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Limit, Oracle, Proof
from alframe.interfaces.rule import UNDECIDED
from alframe.run.history import History
from alframe.run.sample_check import SampleCheck, check_sample
from alframe.run.summary import summary
from alframe.storage.classifiers import Parts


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


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Result:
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
    _proof: Proof | None
    _answered: Mapping[bytes, int]
    """The latest label at each point, by its key. Under `noise`, only those that are sure."""
    _unassuming_cost: int | None
    """The least labels for a check of this bound that assumes nothing."""

    @property
    def radii(self) -> tuple[float, ...] | None:
        """For proven planes, the most that each factor's normal can be off, in radians."""
        return getattr(self._proof, "radii", None)

    def _proven(self, X: Any) -> Array:
        manifold, points = self._parts.manifold.read_rows(X)
        if self._proof is None or manifold is not self._parts.manifold:
            return np.full(len(points), UNDECIDED, dtype=np.int8)
        proof = self._proof
        return by_blocks(lambda block: proof.verdicts(block).astype(np.int8), points)

    def certain(self, X: Any) -> Array:
        """A mask of the rows whose predicted label is proven."""
        return np.asarray(self._proven(X) != UNDECIDED)

    def verdicts(self, X: Any) -> Array:
        """For each row, "yes", "no" or its class where that is proven, and else "undecided"."""
        words = [*map(str, self._parts.classes or ("no", "yes")), "undecided"]
        return np.asarray(np.array(words)[self._proven(X)])

    def check(
        self,
        oracle: Oracle | Callable[[Array], Any] | str,
        n: int = 300,
        *,
        confidence: float = 0.95,
        seed: int | None = None,
        workers: int = 1,
        callback: Callable[[Array, Any], object] | None = None,
    ) -> SampleCheck:
        """Label `n` random points for a limit on the error that assumes nothing of the boundary.

        `callback(point, answer)` runs as each answer arrives.
        """
        return check_sample(
            self._parts, self.density, self._spec, oracle, n, confidence, seed, workers, callback
        )

    def __repr__(self) -> str:
        return summary(self)
