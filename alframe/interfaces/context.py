"""What a run tells its version space."""

from __future__ import annotations

import functools
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array, random_frame
from alframe.interfaces.density import Density
from alframe.interfaces.manifold import Manifold
from alframe.interfaces.question import Question, Role, point_key
from alframe.interfaces.spec import Limit
from alframe.sampling import shuffled

# Streams of the learner's own, clear of the small keys that version spaces choose.
PROBES, TURN, TEST, DESIGN = range(2**31, 2**31 + 4)


def stream(seed: int, *key: int) -> np.random.Generator:
    """Randomness that depends on where a run stands, so that a resumed run draws the same."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


@attrs.frozen(kw_only=True, slots=False, eq=False)
class Context:
    """The settings of a run, and its randomness."""

    manifold: Manifold
    """The space."""
    density: Density
    """Where the points that matter lie."""
    seed: int
    """The run's seed. Draw from `stream`, which follows from it."""
    classes: tuple[Any, ...] = ()
    """Their names, in the order of the labels. Empty for no and yes."""
    spec: tuple[Limit, ...] = ()
    """The limits on measurements. Empty without a spec."""
    error: float | None = None
    """The goal for the error, if there is one."""
    failure_below: float | None = None
    """The goal for the probability of failure, if there is one."""
    tolerance: float = 0.0
    """How near the boundary answers may be wrong. A proof must allow for it."""
    noise: float = 0.0
    """The most that the probability of a wrong answer is."""
    chance: float | None = None
    """The share of runs that must pass, where the oracle's answers scatter."""
    settings: Mapping[str, Any] = attrs.field(factory=dict)
    """Those of the version space's `optional_settings` that the user gave."""
    _frames: dict[int, Array] = attrs.field(factory=dict)  # a journal stores them

    @property
    def n_classes(self) -> int:
        """How many labels there are, which is 2 for no and yes."""
        return len(self.classes) or 2

    def stream(self, *key: int) -> np.random.Generator:
        """A generator that the seed and these whole numbers decide."""
        return stream(self.seed, *key)

    def frame(self, factor: int, size: int) -> Array:
        """The random basis that a factor's cell starts from. It outlives a change of library."""
        if factor not in self._frames or self._frames[factor].size != size * size:
            self._frames[factor] = random_frame(size, self.stream(0, factor))
        return self._frames[factor].reshape(size, size)

    @functools.cached_property
    def probes(self) -> Array:
        """Points from the density, for estimates. There are more for a smaller `error`."""
        affordable = max(2**15 // self.manifold.point_size, 256)
        count = int(np.clip(40 / self.error, 2000, 10_000)) if self.error else min(affordable, 2000)
        return shuffled(self.density.sample, self.manifold, count, self.stream(PROBES))


@attrs.define(eq=False)
class Turn:
    """What the learner wants now."""

    count: int
    """How many new questions. Fewer will do."""
    pending: Sequence[Question]
    """Those that await their answers."""
    skipped: Sequence[Question]
    """Those that the oracle declined, or answered at another point."""
    skips_in_a_row: int
    """How many questions have just been declined, one after another."""
    _closed: Collection[bytes]
    _seed: int
    _n_answers: int
    left: float = math.inf
    """Labels that may still be spent on learning, besides the pending ones."""
    _rng: np.random.Generator | None = None

    @property
    def rng(self) -> np.random.Generator:
        """Depends on the seed and on how many answers there are, so a resume draws the same."""
        if self._rng is None:
            self._rng = stream(self._seed, TURN, self._n_answers, len(self.pending))
        return self._rng

    def is_new(self, wanted: Question | Array) -> bool:
        """Whether it is neither answered, skipped nor pending. The learner drops any other.

        A question with the role `REPEAT` may have been answered before. Under votes, a point
        stays new after an example, and after a search that had no vote.
        """
        if isinstance(wanted, Question):
            key, is_repeat = wanted.key, wanted.role is Role.REPEAT
        else:
            key, is_repeat = point_key(wanted), False
        if key in self._closed and not (is_repeat and all(key != q.key for q in self.skipped)):
            return False
        return not self.pending or all(key != question.key for question in self.pending)

    def new_among(self, wanted: Iterable[Array | Question], role: Role) -> list[Question]:
        """The first `count` that are new. A bare point becomes a question with this role."""
        chosen: dict[bytes, Question] = {}
        for each in wanted:
            question = each if isinstance(each, Question) else Question(np.array(each, float), role)
            if self.is_new(question):
                chosen.setdefault(question.key, question)
                if len(chosen) == self.count:
                    break
        return list(chosen.values())
