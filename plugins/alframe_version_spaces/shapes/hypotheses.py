"""A run under a shape: what it asks to learn, to prove and to refute."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Sequence

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.shapes.covers import Covers, can_ask, halvings
from alframe_version_spaces.shapes.mass import Rows, measure
from alframe_version_spaces.shapes.rule import ShapedRule
from alframe_version_spaces.shapes.shape import UNDECIDED, Shape
from alframe_version_spaces.smooth import Smooth
from alframe_version_spaces.smooth.readings import worst_margins

TARGETS = 512  # undecided points that one question is weighed against
SPOTS = 384  # candidates for a challenge
EARLY_EVERY = 6  # answers
EARLY_DOUBT = 0.2  # the model's chance against a proven label, at which it is tested at once
LEARNED = 0.05  # the share of the undecided rows that the model may doubt when proving begins


class Shaped(alframe.Proving):
    def __init__(self, context: alframe.Context, blank: Shape) -> None:
        super().__init__(context)
        self._model = Smooth().begin(context.manifold, context)
        self._sure: list[alframe.Answer] = []
        self._count = 0
        self._latest = blank
        self._conflict: tuple[Shape, Sequence[int]] = blank, ()
        self.measure = measure(blank.scale, context.density, context.seed)
        self.stride = self.measure.stride if self.measure else 1

    def observe(self, answer: alframe.Answer) -> None:
        self._model.observe(answer)
        self._count += 1
        if answer.sure:
            self._sure.append(answer)

    @property
    def shape(self) -> Shape:
        latest = self._latest
        if new := self._sure[len(latest.points) :]:
            points = np.vstack([latest.points, *(answer.point for answer in new)])
            labels, margins = np.append(latest.labels, [a.label == 1 for a in new]), None
            if spec := self.context.spec:
                earlier = () if latest.margins is None else [latest.margins]
                margins = np.vstack([*earlier, worst_margins(spec, new)])
            self._latest = latest.given(points, labels, margins)
        return self._latest

    @property
    def proof(self) -> alframe.Proof:
        return LiveProof(self)

    @property
    def rule(self) -> ShapedRule:
        return ShapedRule(self._model.rule, () if self.conflict else (self.shape,))

    @property
    def unseen(self) -> float | None:
        return self._model.unseen

    def amended(self, rule: alframe.Rule) -> ShapedRule:
        assert isinstance(rule, ShapedRule)
        return ShapedRule(rule.model, (self.shape, *rule.shapes))

    def _chances(self, points: Array) -> Array:
        """Of yes, by the model alone, which does not know of the shape."""
        return self._model.rule.probabilities(self.context.manifold, points)[:, 1]

    # Learning and proving.

    def propose(self, turn: alframe.Turn) -> Sequence[Array | alframe.Question]:
        early = self._early_challenge(turn)
        if len(early) == turn.count:
            return early
        return [*early, *(self._halvings(turn) or self._to_learn_or_prove(turn))]

    def _halvings(self, turn: alframe.Turn) -> list[Array]:
        if self._lines is None:
            return []
        return halvings(self.shape, turn, self._lines)

    @functools.cached_property
    def _lines(self) -> Array | None:
        """Where one ordered parameter is all there is to search, a point of each line along it."""
        scale = self._latest.scale
        if len(scale.ordered) > 1 or not self.context.density.is_own_measure:
            return None
        probes = self.context.probes
        _, firsts = np.unique(probes[:, scale.held], axis=0, return_index=True)
        return probes[firsts] if self.measure and len(firsts) <= 64 else None

    def _to_learn_or_prove(self, turn: alframe.Turn) -> Sequence[Array | alframe.Question]:
        """Learn the boundary, and prove rows once that has no more to give."""
        shape = self.shape
        if not self._is_time_to_prove() and (points := self._model.propose(turn, shape.is_open)):
            return points
        targets = self._undecided(turn)
        if not len(targets):
            return []
        if self.context.tolerance:  # some can never be proven, and must not always come first
            taught = sum(answer.question.role is alframe.Role.CUT for answer in self._sure)
            targets = self.context.stream(2, taught).permutation(targets)
        else:  # those nearest to the boundary must be asked anyway, and settle others on the way
            gaps = np.abs(self._model.rule.scores(self.context.manifold, targets))
            targets = targets[np.argsort(gaps, kind="stable")]
        return Covers(shape, self._chances, turn, directly=not self.context.tolerance).of(targets)

    def _undecided(self, turn: alframe.Turn) -> Array:
        if isinstance(self.measure, Rows):
            count = TARGETS + len(turn.skipped)  # which may stay undecided
            return self.measure.undecided(self.shape, count)[:count]
        return self.context.probes[self.shape.is_open(self.context.probes)][:TARGETS]

    def _is_time_to_prove(self) -> bool:
        """Whether few rows are undecided, or all must be proven and the boundary is known."""
        error = self.context.error
        if not isinstance(self.measure, Rows) or error is None:
            return False
        rows = self.measure.undecided(self.shape, TARGETS)[:TARGETS]
        if len(rows) <= min(self._count, TARGETS - 1):
            return True
        if error > 0 or len(set(self.shape.labels.tolist())) < 2:
            return False
        chances = self._chances(rows)
        return bool(np.minimum(chances, 1 - chances).mean() < LEARNED) or self._count >= TARGETS

    def shortcuts(self, turn: alframe.Turn, points: Array, predicted: Array) -> Sequence[Array]:
        if not self.shape.has_shortcuts:
            return ()
        chosen = Covers(self.shape, self._chances, turn, directly=True).of(points[: 4 * TARGETS])
        # The learner keeps better track of the drawn points when it asks them itself.
        return () if np.array_equal(chosen, points[: len(chosen)]) else chosen

    def why_stuck(self, turn: alframe.Turn) -> str:
        if self.context.tolerance:
            return (
                "most of what is undecided was skipped, or lies within twice the tolerance of the "
                "boundary or of a limit, where no answer can prove it."
            )
        return "no undecided point is left that can be asked."

    # Refuting.

    def challenges(self, turn: alframe.Turn, done: int) -> Sequence[Array]:
        shape = self.shape
        if done % 2 == 0:
            jumps = shape.jumps[shape.verdicts(shape.jumps) == 1]
            if first := list(itertools.islice((x for x in jumps if can_ask(shape, turn, x)), 1)):
                return first
        return [point for point, _, _ in self._doubted(turn, by_model=done % 4 != 3)]

    def _early_challenge(self, turn: alframe.Turn) -> list[alframe.Question]:
        """A false claim is best found out before the labels are spent on it."""
        asked = self._count + len(turn.pending)
        is_due = (asked + turn.count) // EARLY_EVERY > asked // EARLY_EVERY
        if not is_due or self._count < 2 * EARLY_EVERY - 1 or self._lines is not None:
            return []
        return [
            alframe.Question(point, tag=label)
            for point, label, doubt in self._doubted(turn, by_model=True)
            if doubt >= EARLY_DOUBT
        ]

    def _doubted(self, turn: alframe.Turn, by_model: bool) -> list[tuple[Array, int, float]]:
        """A proven point, its label and the model's chance against that; the highest, or any."""
        shape, manifold = self.shape, self.context.manifold
        points = np.vstack(
            [shape.weak_spots(SPOTS, turn.rng), manifold.sample(SPOTS // 4, turn.rng)]
        )
        labels = shape.verdicts(points)
        points, labels = points[labels != UNDECIDED], labels[labels != UNDECIDED]
        if not len(points):
            return []
        # Beside an answer the model is unsure only because the boundary is, which refutes nothing.
        asked = np.vstack([shape.points, *(q.point for q in (*turn.pending, *turn.skipped))])
        doubts = np.abs(labels - self._chances(points)) * _remoteness(shape, points, asked)
        for row in np.argsort(-doubts, kind="stable") if by_model else range(len(points)):
            if can_ask(shape, turn, points[row]):
                return [(points[row], int(labels[row]), float(doubts[row]))]
        return []

    def vote(self, question: alframe.Question) -> alframe.Vote | None:
        is_early = question.role is alframe.Role.CUT and question.tag is not None
        return alframe.Vote(among=200, harmless=bool(question.tag) if is_early else None)

    @property
    def conflict(self) -> Sequence[alframe.Answer]:  # type: ignore[override]
        if self._conflict[0] is not self.shape:
            self._conflict = self.shape, self.shape.conflict()
        return [self._sure[row] for row in self._conflict[1]]

    def why_refuted(self) -> str:
        if not self.conflict or len({answer.question.key for answer in self.conflict}) == 1:
            return (
                "an answer contradicts an earlier one, or what those prove. If answers can be "
                "wrong, set noise, or tolerance if that happens only near the boundary."
            )
        scores = functools.partial(self._model.rule.scores, self.context.manifold)
        advice = "raise tolerance" if self.context.tolerance else "set a tolerance, such as 0.01"
        fault = self.shape.fault(self._conflict[1], scores)
        return f"{fault} If the shape holds only nearly, {advice}."


@attrs.frozen(eq=False)
class LiveProof(alframe.Proof):
    """The latest shape of a run, and the mass that it leaves undecided."""

    run: Shaped

    @property
    def premise(self) -> str:
        return self.run.shape.premise

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.run.shape.assumptions

    @property
    def is_yes_convex(self) -> bool:
        return self.run.shape.is_yes_convex

    def verdicts(self, points: Array) -> Array:
        return self.run.shape.verdicts(points)

    def bound(self, manifold: alframe.Manifold, density: alframe.Density) -> float:
        run = self.run
        if density is not run.context.density:
            return super().bound(manifold, density)
        return min(run.measure.mass(run.shape), 1.0) if run.measure else 1.0

    def frozen(self) -> alframe.Proof:
        return self.run.shape


def _remoteness(shape: Shape, points: Array, asked: Array) -> Array:
    """Near 0 beside a question, and near 1 from a tenth of the range away."""
    from scipy.spatial import KDTree

    coordinates = shape.scale.manifold.model_coordinates
    gaps, _ = KDTree(coordinates(asked)).query(coordinates(points))
    return np.asarray(gaps**2 / (gaps**2 + 0.1**2))
