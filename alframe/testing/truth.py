"""An oracle whose classifier is known."""

from __future__ import annotations

import attrs

from alframe.classifier import Classifier
from alframe.geometry import Array
from alframe.interfaces import Oracle, Query, require_directions


@attrs.frozen
class Truth(Oracle):
    """Answers as a classifier does, but always wrongly within `lies_within` of its boundary."""

    classifier: Classifier
    lies_within: float = 0.0
    per_factor = True

    def __call__(self, point: Array) -> bool:
        margin = float(self.classifier.decision_function(point)[0])
        return (margin >= 0) != (abs(margin) < self.lies_within)

    def answer(self, query: Query) -> bool:
        if query.factor is None:
            return self(query.point)
        part = require_directions(query.manifold).split(query.point)[query.factor]
        return Truth(self.classifier.factors[query.factor], self.lies_within)(part)
