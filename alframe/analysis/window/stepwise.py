"""The largest box for a rule whose scores have no slope, such as a forest's.

It is grown among random points that the rule doubts. More are then sought in the box itself.
"""

from __future__ import annotations

import numpy as np

from alframe.analysis.findings import Findings
from alframe.analysis.window import covered, predicted
from alframe.analysis.window.box import Box, Scales
from alframe.geometry import Array

ROUNDS = 4
DRAWS = 4096  # in each round


def _doubted(search: predicted.Search, findings: Findings, points: Array, room: Array) -> Array:
    """A tree is as sure in an empty corner as anywhere, so the nearest answer has a say too."""
    from scipy.spatial import KDTree

    doubted = room < 0
    if len(search.failed) and len(findings.tested):
        coordinates = findings.manifold.model_coordinates
        _, nearest = KDTree(coordinates(findings.tested)).query(coordinates(points))
        doubted |= findings.answers(findings.tested)[nearest] == 0
    return np.asarray(points[doubted])


def best(search: predicted.Search, findings: Findings, scales: Scales) -> Box | None:
    points, box = search.sample(), None
    room = search.room(points)
    doubted = np.vstack([search.failed, _doubted(search, findings, points, room)])

    def is_clear(lows: Array, highs: Array) -> Array:
        inside = np.ones((len(lows), len(doubted)), dtype=bool)
        for column in (*scales.ordered, *scales.unordered):
            values = doubted[:, column]
            inside &= (lows[:, column, None] <= values) & (values <= highs[:, column, None])
        return np.asarray(~inside.any(axis=1))

    starts = points[np.argsort(-room, kind="stable")[:64]]
    for _ in range(ROUNDS):
        if (box := covered.Search(is_clear, scales).best(starts, box)) is None:
            return None
        inner = search.points(box, search.drawn(box, DRAWS), on_steps=True)
        doubted = np.vstack([doubted, _doubted(search, findings, inner, search.room(inner))])
    return box and scales.fitted(box, search.holds)
