"""A version space that never learns, so that only the sample test stands between it and a bound."""

import attrs
import numpy as np

import alframe


@attrs.frozen
class Edge(alframe.Rule, alframe.Proof):
    edge: float

    premise, is_yes_convex = "the yes side is convex", True

    def scores(self, manifold, points):
        return self.edge - points[:, 0]

    def verdicts(self, points):
        return np.full(len(points), -1)


class Belief(alframe.Hypotheses):
    def __init__(self, context, edge):
        super().__init__(context)
        self._edge = Edge(edge)

    rule = property(lambda self: self._edge)

    def observe(self, answer):
        pass

    def propose(self, turn):
        return list(self.context.manifold.sample(turn.count, turn.rng))


class ConvexBelief(Belief, alframe.Proving):
    proof = property(lambda self: self._edge)


@attrs.frozen
class Believing(alframe.VersionSpace):
    """Yes is where the first number is below `edge`."""

    edge: float
    convex: bool = False

    takes_any_point = True

    def begin(self, manifold, context):
        return (ConvexBelief if self.convex else Belief)(context, self.edge)
