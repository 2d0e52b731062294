"""Version spaces that are no planes, with one fault each. `Corner` itself is sound."""

import attrs
import numpy as np

import alframe
from tests.testing.broken import breaks


@attrs.frozen(eq=False)
class Above(alframe.Rule):
    edge: object

    def scores(self, manifold, points):
        return points[:, 0] - np.ravel(self.edge)[0]

    def data(self):
        return float(self.edge)


@attrs.frozen
class Bracket(alframe.Proof):
    no: float
    yes: float
    premise = "the first number alone decides, and helps"

    def verdicts(self, points):
        return np.select([points[:, 0] >= self.yes, points[:, 0] <= self.no], [1, 0], -1)


class Bisection(alframe.Proving):
    no, yes = -0.1, 1.1

    def observe(self, answer):
        if answer.sure and answer.label:
            self.yes = min(self.yes, answer.point[0] + self.context.tolerance)
        elif answer.sure:
            self.no = max(self.no, answer.point[0] - self.context.tolerance)
        self.conflict = [answer] if self.no >= self.yes else []

    def propose(self, turn):
        first = np.clip(turn.rng.uniform(self.no, self.yes, turn.count), 0, 1)
        return list(np.column_stack([first, turn.rng.random(turn.count)]))

    rule = property(lambda self: Above((self.no + self.yes) / 2))
    proof = property(lambda self: Bracket(self.no, self.yes))


@attrs.frozen
class Corner(alframe.VersionSpace):
    hypotheses: type = Bisection
    takes_any_point = True

    def begin(self, manifold, context):
        return self.hypotheses(context)

    @classmethod
    def load_rule(cls, manifold, data):
        return Above(data)


def spoils(law):
    def note(kind):
        breaks(law, kind)(type(kind.__name__, (Corner,), {}))
        return kind

    return note


@spoils("rules_are_well_formed")
class ForgetsItsCapability:
    def __new__(cls, context):
        members = {k: v for k, v in vars(Bisection).items() if not k.startswith("_abc")}
        members["__init__"] = lambda self: vars(self).update(vars(Bisection(context)))
        return type("Unnamed", (alframe.Hypotheses,), members)()


@spoils("proposes_what_can_be_asked")
class AsksBeyondTheLimits(Bisection):
    def propose(self, turn):
        return [point * [1, 1.5] for point in super().propose(turn)]


@spoils("learns_the_region")
class OnlyEverHalves(Bisection):
    def propose(self, turn):
        return [point * [0.1, 1] for point in super().propose(turn)]


@spoils("is_rebuilt_by_its_answers")
class CountsItsProposals(Bisection):
    calls = 0

    def propose(self, turn):
        self.calls += 1
        return [point * [1, 1 / self.calls] for point in super().propose(turn)]


@spoils("rules_stay_as_they_are")
class SharesItsArray(Bisection):
    def __init__(self, context):
        super().__init__(context)
        self.edge = np.array([0.5])

    def observe(self, answer):
        super().observe(answer)
        self.edge[0] = (self.no + self.yes) / 2

    rule = property(lambda self: Above(self.edge))


@breaks("rules_can_be_saved")
class RoundsWhenLoading(Corner):
    @classmethod
    def load_rule(cls, manifold, data):
        return Above(round(data))


class Backwards(Above):
    def probabilities(self, manifold, points):
        yes = self.labels(manifold, points)
        return np.column_stack([yes, ~yes]) * 0.8 + 0.1


@spoils("rules_agree_with_themselves")
class PutsYesFirst(Bisection):
    rule = property(lambda self: Backwards((self.no + self.yes) / 2))


class Hopeful(Bracket):
    def covers(self, lows, highs):
        return self.verdicts(highs) == 1


@spoils("covers_only_what_passes")
class CoversByItsBestCorner(Bisection):
    proof = property(lambda self: Hopeful(self.no, self.yes))


@spoils("proves_nothing_wrongly")
class ProvesItsGuess(Bisection):
    proof = property(lambda self: Bracket(self.rule.edge, self.rule.edge))


@spoils("amends_only_what_is_proven")
class AmendsByRefitting(Bisection):
    def amended(self, rule):
        return self.rule


@spoils("is_rebuilt_by_its_answers")
class RefitsOnlyToPropose(Bisection):
    fitted = None

    def propose(self, turn):
        self.fitted = Bisection.rule.fget(self)
        return super().propose(turn)

    rule = property(lambda self: self.fitted or Bisection.rule.fget(self))


@spoils("proves_nothing_across_the_boundary")
class IsSlightlyGenerous(Bisection):
    proof = property(lambda self: Bracket(self.no, self.yes - 0.001))


class Width(Bracket):
    def bound(self, manifold, density):
        return self.yes - self.no


@spoils("bound_heeds_the_density")
class TakesEveryDensityForUniform(Bisection):
    proof = property(lambda self: Width(self.no, self.yes))


@spoils("proves_only_from_sure_answers")
class TrustsEveryAnswer(Bisection):
    def observe(self, answer):
        super().observe(attrs.evolve(answer, sure=True))


@spoils("allows_for_the_tolerance")
class IgnoresTheTolerance(Bisection):
    def __init__(self, context):
        super().__init__(attrs.evolve(context, tolerance=0.0))
