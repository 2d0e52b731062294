"""Whether answers scatter, and when to ask a question again to find out.

Only two different answers at one point show scatter. An exact oracle pays for each repeat, so
there are few, and only once the answers look rough.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.rule import SmoothRule
from alframe_version_spaces.smooth.scatter.model import worst_margins

SLIGHT = 1e-3  # of the usual margin; less scatter than that, the exact model takes in its stride
FIRST_FEW = 12  # answers, which lie far apart and so show the usual margin
MOST_REPEATS, MOST_FOR_ODD_ANSWERS = 7, 3  # of labels. For numbers one is enough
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
        self.show_scatter = False

    def observe(self, answer: alframe.Answer) -> None:
        self._count += 1
        if answer.measurements and len(self._usual) < FIRST_FEW:
            self._usual.append(answer)
        if (first := self._first.setdefault(answer.question.key, answer)) is not answer:
            self._repeated[answer.question.key] = self._count
            is_served = not self._context.noise and self._context.n_classes == 2
            self.show_scatter |= is_served and self._differ(first, answer)

    def _differ(self, first: alframe.Answer, second: alframe.Answer) -> bool:
        if not (first.measurements and second.measurements):
            # An example may have been corrected by a run, and a failed run may have had its day.
            return first.label != second.label and (first.id is None) == (second.id is None)
        one, other, *usual = worst_margins(self._context.spec, [first, second, *self._usual])
        with np.errstate(invalid="ignore"):
            return bool(np.any(np.abs(one - other) > SLIGHT * np.median(np.abs(usual), axis=0)))

    def question(
        self, rule: SmoothRule, answers: Sequence[alframe.Answer], turn: alframe.Turn
    ) -> list[alframe.Question]:
        """One to ask again, if the answers look rough and few have been."""
        context, done = self._context, len(self._repeated)
        has_numbers = any(region.measured for region in rule.regions) or self._has_numbers()
        is_due = self._count >= max(self._repeated.values(), default=FIRST_FEW - BETWEEN) + BETWEEN
        is_open = done < (1 if has_numbers else MOST_REPEATS)
        is_waiting = any(question.role is alframe.Role.REPEAT for question in turn.pending)
        if context.noise or context.n_classes > 2 or is_waiting or not (is_due and is_open):
            return []
        latest = [
            a
            for a in answers[-LATEST:]
            if a.id is not None and a.question.key not in self._repeated
        ]
        if not (latest := [a for a in latest if context.manifold.can_ask(a.point)]):
            return []
        points = np.array([answer.point for answer in latest])
        rows, labels = (
            rule.frame.rows(context.manifold, points),
            np.array([a.label for a in latest]),
        )
        scores = rule.scores(context.manifold, points)
        gaps = np.where(labels[:, None] != labels, squared_distances(rows, rows), np.inf).min(
            axis=1
        )
        is_odd = any(region.outliers for region in rule.regions) and done < MOST_FOR_ODD_ANSWERS
        if not (gaps.min() < CLOSE**2 or is_odd or _is_rough(rule, rows[np.abs(scores).argmin()])):
            return []
        # The answer that the others least expect is the likeliest to come out otherwise.
        chosen = latest[int(np.where(labels, scores, -scores).argmin())]
        return [alframe.Question(chosen.point, alframe.Role.REPEAT)]

    def _has_numbers(self) -> bool:
        margins = worst_margins(self._context.spec, self._usual)
        return any(len(np.unique(column)) > FIRST_FEW // 2 for column in margins.T)


def _is_rough(rule: SmoothRule, row: Array) -> bool:
    """Whether a face is blurred at this row, or numbers were so rough that only signs are used."""
    faces = [face for region in rule.regions for face in region.faces if len(face.centers) > 1]
    slopes = (np.linalg.norm(face.gradients(row[None])) for face in faces)
    return any(f.kernel.nugget > ROUGH * slope for f, slope in zip(faces, slopes, strict=True))
