"""The choice of questions: which kind is next, for a region that is sought everywhere alike."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.questions import Chooser
from alframe_version_spaces.smooth.region import Region, expected_error, least_deviates
from alframe_version_spaces.smooth.rule import SmoothRule

FIRST = 6  # questions, spread over the space whatever their answers
SETTLED = 5e-4  # the expected error
EXPLORING = 3  # one question in this many may go to a part that has none


def next_points(
    chooser: Chooser,
    context: alframe.Context,
    answers: Sequence[alframe.Answer],
    fitted: Callable[[], SmoothRule],
    count: int,
) -> list[Array]:
    rng, seen = chooser.source.turn.rng, {int(answer.label) for answer in answers}
    asked = len(answers) + len(chooser.pending.rows)
    if len(answers) < FIRST or (len(seen) < 2 and not (context.spec and asked % 2)):
        return chooser.explore(count)
    regions, chooser = fitted().regions, chooser.in_frame(fitted().frame)
    if context.n_classes > 2:
        # Each boundary belongs to some class, so the classes take turns, by their uncertainty.
        count = 1 + count // (2 * len(seen))
        if len(seen) < context.n_classes and rng.random() < 0.25:
            return chooser.explore(count)
        present = [regions[label] for label in sorted(seen)]
        errors = np.array([expected_error(r.deviates(chooser.probes.rows)) for r in present]) + 1e-4
        regions = (present[rng.choice(len(present), p=errors / errors.sum())],)
    if not context.noise and (beside := chooser.confirm(regions, count)):
        return beside
    n_far = sum(number % EXPLORING == 0 for number in range(asked, asked + count))
    far = _far_points(chooser, regions, n_far) if n_far else []
    return chooser.refine(regions, count, far) or chooser.explore(count)


def _far_points(chooser: Chooser, regions: Sequence[Region], count: int) -> list[Array]:
    """One in a large gap. Once numbers have placed the boundary, any gap is the greater risk."""
    if (far := chooser.fill_gap(regions)) or not any(region.measured for region in regions):
        return far
    is_settled = expected_error(least_deviates(regions, chooser.probes.rows)) < SETTLED
    return chooser.explore(count) if is_settled else []
