"""Whether answers scatter, and when to ask a question again to find out.

Only two different answers at one point show scatter. An exact oracle pays for each repeat, so
there are few. Numbers get one in any case, and further ones follow only if the answers look rough.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.readings import FIRST, worst_margins
from alframe_version_spaces.smooth.rule import SmoothRule

SLIGHT = 1e-3  # of the usual margin; less scatter than that, the exact model takes in its stride
FIRST_FOR_NUMBERS = 8  # answers before the first repeat
MOST_REPEATS, MOST_FOR_ODD_ANSWERS = 7, 3  # the latter for numbers too
BETWEEN = 4  # answers from one repeat to the next
CLOSE = 0.02  # a distance in the model's frame, between a yes and a no
ROUGH = 0.02  # the same, by which a fit's nugget blurs the boundary
LATEST = 64


class Repeats:
    def __init__(self, context: alframe.Context) -> None:
        self._context = context
        self._first: dict[bytes, alframe.Answer] = {}
        self._usual: list[alframe.Answer] = []
        self._repeated: dict[bytes, int] = {}  # by key, after how many answers
        self._count = 0
        self._wavers = False  # a repeat has differed slightly, which may have been luck
        self.show_scatter = False

    def observe(self, answer: alframe.Answer) -> None:
        self._count += 1
        if answer.measurements and len(self._usual) < FIRST:
            self._usual.append(answer)
        if (first := self._first.setdefault(answer.question.key, answer)) is not answer:
            self._repeated[answer.question.key] = self._count
            is_served = not self._context.noise and self._context.n_classes == 2
            self.show_scatter |= is_served and self._differ(first, answer)
            self._wavers |= self._differ(first, answer, SLIGHT**2)

    def _differ(self, first: alframe.Answer, second: alframe.Answer, by: float = SLIGHT) -> bool:
        if not (first.measurements and second.measurements):
            # An example may have been corrected by a run, and a failed run may have had its day.
            return first.label != second.label and (first.id is None) == (second.id is None)
        usual = worst_margins(self._context.spec, self._usual)
        sizes = np.quantile(np.abs(usual), 0.5, axis=0, method="lower")
        return first.differs(
            second, self._context.spec, by * np.where(np.isfinite(sizes), sizes, 0)
        )

    def question(
        self,
        rule: Callable[[], SmoothRule],
        answers: Sequence[alframe.Answer],
        turn: alframe.Turn,
        is_last: bool = False,
    ) -> list[alframe.Question]:
        """One to ask again, if that is due. `is_last` says that no new question is left."""
        context, done, has_numbers = self._context, len(self._repeated), self._has_numbers()
        first = FIRST_FOR_NUMBERS if has_numbers else FIRST
        due = max(self._repeated.values()) + BETWEEN if done else first * (not is_last)
        is_open = self._count >= due and done < (
            MOST_FOR_ODD_ANSWERS if has_numbers else MOST_REPEATS
        )
        is_waiting = any(question.role is alframe.Role.REPEAT for question in turn.pending)
        if context.noise or context.n_classes > 2 or is_waiting or not is_open:
            return []
        closed = self._repeated.keys() | {question.key for question in turn.skipped}
        latest = [a for a in answers[-LATEST:] if a.id is not None and a.question.key not in closed]
        latest = [a for a in latest if a.measurements or not has_numbers]
        if not (latest := [a for a in latest if context.manifold.can_ask(a.point)]):
            return []
        points, labels = np.array([a.point for a in latest]), np.array([a.label for a in latest])
        scores = rule().scores(context.manifold, points)
        # The answer that the others least expect is the likeliest to come out otherwise.
        expected = np.where(labels, scores, -scores)
        is_odd = any(region.outliers for region in rule().regions) and done < MOST_FOR_ODD_ANSWERS
        if has_numbers:
            is_shared = _shared(worst_margins(context.spec, latest))
            expected[is_shared & ~is_shared.all()] = np.inf  # a clipped number hides its scatter
            has_steps = is_shared.mean() > 0.5 and context.manifold.listed_points() is None
            is_wanted = not done or is_odd or has_steps or self._wavers
        else:
            rows = rule().frame.rows(context.manifold, points)
            gap = np.where(labels[:, None] != labels, squared_distances(rows, rows), np.inf).min()
            is_wanted = gap < CLOSE**2 or is_odd or _is_rough(rule(), rows[np.abs(scores).argmin()])
        chosen = latest[int(expected.argmin())]
        return [alframe.Question(chosen.point, alframe.Role.REPEAT)] if is_wanted else []

    def _has_numbers(self) -> bool:
        margins = worst_margins(self._context.spec, self._usual)
        return any(len(np.unique(column)) > 2 for column in margins.T)


def _shared(margins: Array) -> Array:
    """A mask of the rows of margins that occur more than once."""
    _, kinds, counts = np.unique(margins, axis=0, return_inverse=True, return_counts=True)
    return np.asarray(counts[kinds.ravel()] > 1)


def _is_rough(rule: SmoothRule, row: Array) -> bool:
    """Whether a face is blurred at this row."""
    faces = [face for region in rule.regions for face in region.faces if len(face.centers) > 1]
    slopes = (np.linalg.norm(face.gradients(row[None])) for face in faces)
    return any(f.kernel.nugget > ROUGH * slope for f, slope in zip(faces, slopes, strict=True))
