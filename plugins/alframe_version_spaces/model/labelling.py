"""A run's answers, and the classifier that is fitted to them when it is needed."""

import contextlib
import functools
import math
import warnings
from collections.abc import Iterator, Sequence

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.model.choice import Batch, Chooser
from alframe_version_spaces.model.estimators import Estimator
from alframe_version_spaces.model.kernel import KernelFit, Shape, by_counts, likeliest_shape
from alframe_version_spaces.model.scoring import Sample, ScoringRule, sharpness, softmax

TYPICAL = 3  # first questions for each class, which go by no model
FIRST_RUNG, RUNG = 20, 1.2  # costly choices are made again whenever the labels grow by this factor
MOST_FOR_SHAPE = 300  # labels
MOST_SUSPECTS = 10


def _rung(count: int) -> int:
    """How many of the first answers a costly choice rests on."""
    if count < FIRST_RUNG:
        return 0
    return int(FIRST_RUNG * RUNG ** int(math.log(count / FIRST_RUNG, RUNG)))


class Labelling(alframe.Hypotheses):
    def __init__(self, context: alframe.Context, estimator: Estimator | None) -> None:
        super().__init__(context)
        self.estimator, self.chooser = estimator, Chooser(context)
        self.points: list[Array] = []
        self.labels: list[int] = []
        self._latest: Fit | None = None
        self._shapes = {0: Shape()}
        self._sharpnesses = {0: 1.0}
        self._is_workable = False
        self._warned: set[type] = set()

    def observe(self, answer: alframe.Answer) -> None:
        self.points.append(answer.point)
        self.labels.append(int(answer.label))
        self._latest = None

    @property
    def _fit(self) -> "Fit":
        self._latest = self._latest or Fit(self, len(self.labels))
        return self._latest

    @property
    def rule(self) -> alframe.Rule:
        return self._fit.rule

    @functools.cached_property
    def probes(self) -> Sample:
        return Sample(self.context.manifold, self.context.probes)

    def propose(self, turn: alframe.Turn) -> Sequence[Array]:
        n_classes, seen = self.context.n_classes, len(set(self.labels))
        first = len(self.labels) + len(turn.pending)
        typical = outlying = 0
        for number in range(first, first + turn.count):
            if number < TYPICAL * n_classes:
                typical += 1
            elif seen < n_classes and number % (1 if seen < 2 else 3) == 0:
                # A class that is missing may be a small cluster, or lie at the edge.
                typical, outlying = typical + number % 2, outlying + 1 - number % 2
        batch = Batch(self.chooser, turn, self.points)
        batch.add_typical(typical)
        batch.add_outlying(outlying)
        batch.add_doubtful(turn.count - typical - outlying, self._fit.gaps)
        return batch.points

    @property
    def estimated_error(self) -> float:
        return self._fit.estimated_error

    def suspects(
        self, answers: Sequence[alframe.Answer], conflict: Sequence[alframe.Answer]
    ) -> Sequence[alframe.Answer]:
        """Those that a fit without them gives to another class, the least likely first."""
        doubts = self._fit.doubts
        keys = ((p.tobytes(), label) for p, label in zip(self.points, self.labels, strict=True))
        by_key = dict(zip(keys, doubts.tolist(), strict=True))
        found = [by_key.get((a.point.tobytes(), int(a.label)), 0) for a in answers]
        worst = np.argsort(np.negative(found), kind="stable")[:MOST_SUSPECTS]
        return [answers[row] for row in worst if found[row] > 0]

    def shape(self, count: int) -> Shape:
        if (count := _rung(count)) not in self._shapes:
            step = math.ceil(count / MOST_FOR_SHAPE)
            rows = self.context.manifold.model_coordinates(np.array(self.points[:count:step]))
            labels = np.array(self.labels[:count:step])
            self._shapes[count] = likeliest_shape(rows, labels, self.chooser.spread)
        return self._shapes[count]

    def own_sharpness(self, count: int) -> float:
        """For the user's estimator, whose cross-validation is too slow to repeat at each answer."""
        if (count := _rung(count)) not in self._sharpnesses:
            fit = self._fit if count == len(self.labels) else Fit(self, count)
            known = ~np.isnan(fit.own_held_out).any(axis=1)
            columns = np.unique(fit.labels, return_inverse=True)[1]
            self._sharpnesses[count] = sharpness(fit.own_held_out[known], columns[known])
        return self._sharpnesses[count]

    def require_workable(self, estimator: Estimator) -> None:
        if not self._is_workable:
            estimator.require_workable(self.context)
            self._is_workable = True

    @contextlib.contextmanager
    def warning_once(self) -> Iterator[None]:
        """An estimator that does not converge would say so after every answer."""
        with warnings.catch_warnings(record=True) as caught:
            yield
        for warning in caught:
            if warning.category not in self._warned:
                self._warned.add(warning.category)
                warnings.warn(warning.message, stacklevel=1)


class Fit:
    """What follows from a run's first answers."""

    def __init__(self, run: Labelling, count: int) -> None:
        self._run, self._context = run, run.context
        self.points, self.labels = np.array(run.points[:count]), np.array(run.labels[:count], int)
        self._seen = np.unique(self.labels)
        self._note = ""

    @functools.cached_property
    def _kernel(self) -> KernelFit:
        run, context = self._run, self._context
        rows, shape = context.manifold.model_coordinates(self.points), run.shape(len(self.labels))
        return KernelFit(rows, self.labels, context.n_classes, shape, run.chooser.spread)

    @functools.cached_property
    def _own(self) -> ScoringRule | None:
        """The user's estimator, once it has the labels that it needs."""
        if (estimator := self._run.estimator) is None or len(self._seen) < 2:
            return None
        try:
            with self._run.warning_once():
                return estimator.fit(self._context, self.points, self.labels)
        except Exception as error:
            self._run.require_workable(estimator)
            name, reason = type(estimator.template).__name__, " ".join(str(error).split())
            self._note = f", since {name} cannot be fitted to them ({reason:.200})"
            return None

    @functools.cached_property
    def rule(self) -> ScoringRule:
        if len(self._seen) < 2:
            return by_counts(self.labels, self._context.n_classes)
        return self._own or attrs.evolve(
            self._kernel.rule, sharpness=self._kernel.sharpness, note=self._note
        )

    def gaps(self, sample: Sample) -> Array:
        # An estimator that is equally sure everywhere, as one tree is, cannot choose.
        if self._own and np.ptp(gaps := self._own.gaps(sample)) > 0:
            return gaps
        return self._kernel.rule.gaps(sample)

    @functools.cached_property
    def own_held_out(self) -> Array:
        assert self._run.estimator
        return self._run.estimator.held_out(self._context, self.points, self.labels)

    @functools.cached_property
    def estimated_error(self) -> float:
        count, n_classes = len(self.labels), self._context.n_classes
        if len(self._seen) < 2:
            return (n_classes - 1) / (count + n_classes)
        factor = self._run.own_sharpness(count) if self._own else self._kernel.sharpness
        surest = softmax(factor * self.rule.table(self._run.probes)).max(axis=1)
        return max(float(np.mean(1 - surest)), 0.5 / (count + 1))

    @property
    def doubts(self) -> Array:
        """For each answer, by how much another class leads when that answer is held out."""
        if len(self._seen) < 2:
            return np.zeros(len(self.labels))
        table = self.own_held_out if self._own else self._kernel.held_out
        own = table[np.arange(len(table)), self._seen.searchsorted(self.labels)]
        # Nothing can be said for the only answer of a class, so nothing is said against it.
        is_alone = np.bincount(self.labels)[self.labels] == 1
        return np.where(is_alone, 0, np.nan_to_num(table.max(axis=1) - own))
