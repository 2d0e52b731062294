"""What a run knows about any point: its answer, a proof, or only a prediction."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

import attrs
import numpy as np

from alframe import registry
from alframe.analysis.unanswered import Unanswered
from alframe.classifier import class_names
from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Answer, Axis, Density, Limit, Manifold, Proof, Rule, VersionSpace
from alframe.interfaces.question import point_key
from alframe.interfaces.rule import UNDECIDED
from alframe.interfaces.spec import passes
from alframe.options import require_two_classes

T = TypeVar("T")

MANY_ANSWERS = 500
SOURCES = np.array(["answered", "proven", "predicted"])


class Prediction(NamedTuple):
    """What `Result.predict` gives."""

    labels: Array
    """For each row, a bool or the name of a class."""
    sources: Array
    """For each row, "answered", "proven" or "predicted"."""


@attrs.frozen(eq=False, slots=False)
class Findings:
    """Labels are whole numbers here, and UNDECIDED where there is none."""

    manifold: Manifold
    density: Density
    rule: Rule
    classes: tuple[Any, ...]
    spec: tuple[Limit, ...]
    proof: Proof | None
    answered: Mapping[bytes, int]
    informed: bool
    """Whether there is any answer, sure or not."""
    unanswered: Unanswered
    settings: Mapping[str, Any]
    """The run's goals, its seed and its other numeric settings."""
    is_refuted: bool
    repeatable: bool
    """Whether a point that has its answer would get the same one again."""
    seen: int
    """A digest of the points that the rule has seen."""
    observed: Sequence[Answer]
    """All the answers, with their measurements."""
    shares_noise: bool = False
    """Whether runs were seen to get the same random numbers."""
    is_derived: bool = False
    """Whether the rule samples another at each point, as a design space does."""
    _analyses: dict[tuple[Any, ...], Any] = attrs.field(factory=dict, init=False, repr=False)

    @property
    def advises(self) -> bool:
        """The one guard on advice: a refuted run recommends nothing, and nor does an empty one."""
        return self.informed and not self.is_refuted

    def once(self, analysis: Callable[..., T], *arguments: Any) -> T:
        """``analysis(self, *arguments)``, which is worked out only the first time."""
        if (key := (analysis, *arguments)) not in self._analyses:
            self._analyses[key] = analysis(self, *arguments)
        return cast(T, self._analyses[key])

    @functools.cached_property
    def tested(self) -> Array:
        """The points that have an answer."""
        return np.frombuffer(b"".join(self.answered)).reshape(-1, self.manifold.point_size)

    @property
    def failed(self) -> Array:
        """The points that were answered no."""
        return np.asarray(self.tested[self.answers(self.tested) == 0])

    @property
    def answer_rule(self) -> Rule | None:
        """Yes where the oracle is predicted to answer, once it has left some point without."""
        return self.unanswered.rule

    @property
    def missed(self) -> Array:
        """The points that were skipped, or at which the oracle keeps failing."""
        return self.unanswered.points

    @property
    def is_costly(self) -> bool:
        """Whether the answers are so many that a rule may be slow, and is best read sparingly."""
        return len(self.answered) > MANY_ANSWERS

    @property
    def words(self) -> list[str]:
        """What each label is called in text."""
        return [str(name) for name in self.classes or ("no", "yes")]

    @property
    def modeller(self) -> VersionSpace:
        """One that assumes nothing, for all that is learned besides the rule."""
        return self.unanswered.version_space

    def derived(self, manifold: Manifold, rule: Rule) -> Findings:
        """Those of a rule that follows from this one, on a space where nothing was asked."""
        context = attrs.evolve(self.unanswered.context, manifold=manifold)
        nothing: dict[str, Any] = {"spec": (), "proof": None, "answered": {}, "observed": ()}
        return attrs.evolve(
            self,
            manifold=manifold,
            density=registry.density("uniform"),
            rule=rule,
            is_derived=True,
            unanswered=Unanswered((), context, self.modeller, 0.0),
            **nothing,
        )

    def read(self, rows: Any) -> tuple[Findings, Array]:
        """A user's rows as points, and the findings that understand them."""
        manifold, points = self.manifold.read_rows(rows)
        if manifold is self.manifold:
            return self, points
        return attrs.evolve(self, manifold=manifold, proof=None), points

    def labels_of(self, answers: Iterable[Any]) -> Array:
        """Of answers as the user gives them."""
        labels = {name: label for label, name in enumerate(self.classes or (False, True))}
        found = (passes(self.spec, a) if isinstance(a, Mapping) else labels[a] for a in answers)
        return np.fromiter(found, dtype=int)

    def predicted(self, points: Array) -> Array:
        return by_blocks(lambda x: self.rule.labels(self.manifold, x).astype(np.int16), points)

    def is_answerable(self, points: Array) -> Array:
        """A mask of the points at which the oracle is predicted to answer."""
        if (rule := self.answer_rule) is None:
            return np.ones(len(points), dtype=bool)
        return by_blocks(functools.partial(rule.labels, self.manifold), points)

    def proven(self, points: Array) -> Array:
        if (proof := self.proof) is None or not len(points):
            return np.full(len(points), UNDECIDED, dtype=np.int8)
        return by_blocks(lambda block: proof.verdicts(block).astype(np.int8), points)

    def answers(self, points: Array) -> Array:
        def look_up(block: Array) -> Array:
            labels = np.full(len(block), UNDECIDED, dtype=np.int16)
            rows = np.flatnonzero(np.isin(block[:, 0], self.tested[:, 0]))
            labels[rows] = [self.answered.get(point_key(block[row]), UNDECIDED) for row in rows]
            return labels

        return by_blocks(look_up, points)

    def prediction(self, points: Array) -> Prediction:
        known = np.array([self.answers(points), self.proven(points), self.predicted(points)])
        best = (known != UNDECIDED).argmax(axis=0)
        return Prediction(class_names(self.classes)[np.choose(best, known)], SOURCES[best])

    def margins(self, points: Array) -> Array:
        """For a block of points, a column for each limit."""
        if not self.spec:
            raise ArgumentError("there are no limits, since the run had no spec")
        self.require_answers()
        if (margins := self.rule.margins(self.manifold, points)) is None:
            raise ArgumentError(
                "this version space learned only from the labels, so it cannot tell the limits "
                "apart. Leave version_space out for one that learns from the measurements"
            )
        return margins

    def axes(self, wanted: str) -> tuple[Axis, ...]:
        if (axes := self.manifold.box_axes) is None:
            raise ArgumentError(
                f"{wanted} can be found among parameters with limits, and "
                f"{registry.name_of(self.manifold)!r} has none"
            )
        self.require_answers()
        return axes

    def passing_axes(self, wanted: str, most: int) -> tuple[Axis, ...]:
        """For an analysis of pass and fail among at most so many parameters."""
        require_two_classes(self.classes)
        if len(axes := self.axes(wanted)) > most:
            raise ArgumentError(f"{wanted} can be found among at most {most} parameters")
        return axes

    def require_answers(self) -> None:
        if not self.informed:
            raise ArgumentError("nothing is known before the first answer")
