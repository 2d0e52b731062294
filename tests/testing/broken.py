"""Plugins with one subtle fault each, and the law that must catch it."""

import math
import random
import time

import attrs
import numpy as np

import alframe
from alframe.geometry import random_directions, unit
from alframe_densities.aspherical import Aspherical
from alframe_densities.uniform import Uniform, product_bound
from alframe_manifolds.euclidean import Euclidean
from alframe_manifolds.linear_no_bias import LinearNoBias
from alframe_manifolds.pool import Pool
from alframe_manifolds.ranges import Ranges
from alframe_manifolds.sphere import Sphere
from alframe_manifolds.torus import Torus
from alframe_version_spaces.box import BoxCell
from alframe_version_spaces.polytope import Polytope

BROKEN = []


def breaks(law, *arguments, **settings):
    def note(kind):
        BROKEN.append((law, lambda: kind(*arguments), settings, kind.__name__))
        return kind

    return note


@breaks("names_its_capabilities", manifolds=[Sphere(2)])
class HidesItsBound(alframe.Density):
    def sample(self, manifold, count, rng):
        return manifold.sample(count, rng)

    def bound(self, certificate):
        return 1.0


# Manifolds


@breaks("bound_holds_on_worst_pairs", 3)
class BoundHalved(Sphere):
    def bound(self, certificate):
        return certificate.radius / math.pi / 2


@breaks("bound_holds_on_worst_pairs", 3)
class BoundFivePercentShort(Sphere):
    def bound(self, certificate):
        return 0.95 * certificate.radius / math.pi


@breaks("bound_holds_on_worst_pairs", 3)
class BoundWrongAtSmallRadii(Sphere):
    def bound(self, certificate):
        return certificate.radius / math.pi * (0.5 if certificate.radius < 0.05 else 1)


@breaks("realises_every_direction", 3)
class SignFlippedOnHalfTheChart(Euclidean):
    def from_sphere(self, directions):
        return directions[:, :-1] / np.maximum(np.abs(directions[:, -1:]), 1e-30)


@breaks("describes_its_classifiers", 3)
class LabelFlippedOnHalfTheChart(Euclidean):
    def to_sphere(self, points):
        return super().to_sphere(points) * np.where(points[:, :1] < 0, -1, 1)


@breaks("realises_every_direction", 3)
class InfiniteOnTheEquator(Euclidean):
    def from_sphere(self, directions):
        with np.errstate(all="ignore"):
            return directions[:, :-1] / directions[:, -1:]


@breaks("covers_the_whole_sphere", 2)
class HalfSphereCalledWhole(Sphere):
    def sample(self, count, rng):
        points = super().sample(count, rng)
        return points * np.sign(points[:, 1:2])


@breaks("samples_are_uniform_up_to_sign", 3)
class SamplesACube(LinearNoBias):
    def sample(self, count, rng):
        return rng.uniform(-1, 1, (count, self.dim))


@breaks("is_seeded", 3)
class IgnoresItsSeed(Sphere):
    def sample(self, count, rng):
        return super().sample(count, np.random.default_rng())


@breaks("samples_follow_the_rng", 3)
class FixedSeed(Sphere):
    def sample(self, count, rng):
        return super().sample(count, np.random.default_rng(42))


@breaks("is_seeded", 3)
class ReseedsGlobalState(Sphere):
    def sample(self, count, rng):
        np.random.seed(rng.integers(2**32))  # noqa: NPY002
        return unit(np.random.standard_normal((count, self.normal_size)))  # noqa: NPY002


@breaks("batches_agree_with_single_rows", 3)
class CentersEachBatch(Euclidean):
    def to_sphere(self, points):
        return super().to_sphere(points - 1e-6 * points.sum(axis=0))


@breaks("directions_are_unit", 3)
class SinglePrecision(Sphere):
    def to_sphere(self, points):
        return unit(points).astype(np.float32).astype(float)


@breaks("directions_are_unit", 3)
class ScalesItsArgument(LinearNoBias):
    def to_sphere(self, points):
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        return points


@breaks("samples_belong", 3)
class RejectsItsOwnTail(LinearNoBias):
    def contains(self, points):
        return (np.abs(points) < 2.5).all(axis=1)


@breaks("pdf_agrees_with_samples", 2)
class PdfOfTheWholeSphere(Euclidean):
    def pdf(self, points):
        return super().pdf(points) / 2


@breaks("offers_can_be_asked", np.random.default_rng(0).normal(size=(40, 3)))
class OffersTakenRows(Pool):
    def offer(self, normal, spread, rng, taken):
        return super().offer(normal, spread, rng, ())


class Orthant(Sphere):
    reach, whole_sphere = alframe.Reach.REGION, False

    def from_sphere(self, directions):
        return np.abs(directions)


@breaks("bound_is_informative", 2)
class RegionWithoutABound(Orthant):
    pass


@breaks("bound_holds_on_worst_pairs", 2)
class RegionWithTheSpheresBound(Orthant):
    def bound(self, certificate):
        return certificate.radius / math.pi


@breaks("realises_its_region", 2)
class RegionThatDrifts(Orthant):
    def from_sphere(self, directions):
        return directions**2


@breaks("keeps_its_options", 3, 2.0)
class ForgetsAnOption(LinearNoBias):
    def __init__(self, dim, spread=1.0):
        super().__init__(dim)
        vars(self)["_spread"] = spread

    def sample(self, count, rng):
        return self._spread * super().sample(count, rng)


@breaks("samples_along_directions", 3)
class SamplesAlongTheOpposite(LinearNoBias):
    def sample_along(self, directions, rng):
        return directions * rng.standard_normal((len(directions), 1))


@breaks("can_be_saved", 3, "gnomonic", 0.0, 2.0)
class SavedWithoutItsScale(Euclidean):
    def portable(self):
        return Euclidean(self.dim)


# Densities

ON_A_SPHERE = {"manifolds": [Sphere(4)]}


@attrs.frozen
class Stretched(alframe.PlaneBound, alframe.DensityFunction):
    """N(0, Σ), stretched along a diagonal so that its worst pairs lie along no axis."""

    stretch: float = 3.0

    def sample(self, manifold, count, rng):
        points = rng.standard_normal((count, manifold.point_size))
        return unit(points + (self.stretch - 1) * points.mean(axis=1, keepdims=True))

    def bound(self, certificate):
        return 2 / math.pi * math.atan(self.stretch * math.tan(certificate.radius / 2))

    def ratio(self, manifold, points):
        along = points.sum(axis=1) ** 2 / manifold.point_size
        return (1 - along + along / self.stretch**2) ** (-manifold.point_size / 2) / self.stretch


@breaks("bound_holds_on_worst_pairs", **ON_A_SPHERE)
class DensityBoundHalved(Stretched):
    def bound(self, certificate):
        return super().bound(certificate) / 2


@breaks("bound_holds_on_worst_pairs", **ON_A_SPHERE)
class TrueOfAllButTheWorstPairs(Stretched):
    def bound(self, certificate):
        return 0.9 * super().bound(certificate)


@breaks("bound_holds_on_worst_pairs", **ON_A_SPHERE)
class UnboundedRatioTakenAsBounded(Aspherical):
    def bound(self, certificate):
        return 3 * certificate.radius / math.pi


@breaks("bound_holds_on_worst_pairs", manifolds=[Torus(2, "gnomonic")])
class HalvesOnAGnomonicProduct(Uniform):
    def bound(self, certificate):
        return product_bound([radius / math.pi for radius in certificate.radii], halves=True)


@breaks("bound_holds_in_runs", **ON_A_SPHERE)
class TrustsARealCellTooMuch(Uniform):
    def bound(self, certificate):
        finished = isinstance(certificate.cells[0], alframe.Ball)
        return super().bound(certificate) / (1 if finished else 30)


@breaks("bound_is_informative", **ON_A_SPHERE)
class NanBeforeAnythingIsKnown(Uniform):
    def bound(self, certificate):
        with np.errstate(invalid="ignore"):
            return np.arcsin(certificate.radius) / math.pi


@breaks("samples_agree_with_ratio", **ON_A_SPHERE)
class RatioNotNormalised(Stretched):
    def ratio(self, manifold, points):
        return 1.3 * super().ratio(manifold, points)


@breaks("samples_agree_with_ratio", **ON_A_SPHERE)
class RatioOfAnotherStretch(Stretched):
    def ratio(self, manifold, points):
        return Stretched(2.0).ratio(manifold, points)


@breaks("is_seeded", **ON_A_SPHERE)
class DensityOnGlobalState(Uniform):
    def sample(self, manifold, count, rng):
        return manifold.sample(count, np.random.default_rng(random.getrandbits(64)))


@breaks("samples_are_points", **ON_A_SPHERE)
class SqueezesOnePoint(Uniform):
    def sample(self, manifold, count, rng):
        return manifold.sample(count, rng).squeeze()


@breaks("is_picklable", **ON_A_SPHERE)
class HoldsALambda(alframe.PlaneBound):
    def __init__(self):
        self.share = lambda radius: radius / math.pi

    def sample(self, manifold, count, rng):
        return manifold.sample(count, rng)

    def bound(self, certificate):
        return self.share(certificate.radius)


@breaks("is_reusable", **ON_A_SPHERE)
class KeepsItsReadings(Uniform):
    def bound(self, certificate):
        readings = vars(self).setdefault("readings", [])
        readings.append(super().bound(certificate))
        return sum(readings)


# Version spaces


@attrs.frozen
class Of(alframe.PlaneVersionSpace):
    cell: type

    def start(self, frame):
        return self.cell(frame)


def cell_breaks(law):
    def note(cell):
        BROKEN.append((law, lambda: Of(cell), {}, cell.__name__))
        return cell

    return note


@cell_breaks("never_loses_the_truth")
class DropsTheWrongSideNowAndThen(BoxCell):
    def cut(self, direction, label, slack):
        super().cut(direction, label != (int(abs(direction[0]) * 1e15) % 100 == 0), slack)


@cell_breaks("radius_covers_all_that_fit")
class RadiusTenPercentShort(BoxCell):
    @property
    def radius(self):
        return radius if (radius := super().radius) == math.pi else 0.9 * radius


@cell_breaks("radius_covers_all_that_fit")
class RadiusAsDiameter(BoxCell):
    @property
    def diameter(self):
        return self.radius


@cell_breaks("honours_slack")
class IgnoresSlack(BoxCell):
    def cut(self, direction, label, slack):
        super().cut(direction, label, 1e-14)


@cell_breaks("decides_nothing_wrongly")
class DecidesWithHalfTheRadius(BoxCell):
    def decide(self, directions, margin):
        return np.abs(directions @ self.center) > self.radius / 2 + margin


@cell_breaks("decides_nothing_wrongly")
class IgnoresTheMargin(BoxCell):
    def decide(self, directions, margin):
        return super().decide(directions, 0.0)


@cell_breaks("converges")
class Stalls(BoxCell):
    def propose(self, request):
        return super().propose(request) if self.radius > 0.01 else []


@cell_breaks("is_rebuilt_by_its_cuts")
class UsesOnlyCutsThatItProposed(BoxCell):
    def cut(self, direction, label, slack):
        if hash(direction.tobytes()) in self._axes:
            super().cut(direction, label, slack)


@cell_breaks("takes_answers_in_any_order")
class ExpectsAnswersInOrder(BoxCell):
    def propose(self, request):
        directions = super().propose(request)
        vars(self).setdefault("queue", []).extend(directions)
        return directions

    def cut(self, direction, label, slack):
        super().cut(self.queue.pop(0), label, slack)


@cell_breaks("cells_can_be_copied")
class CopiesShareState(BoxCell):
    def __deepcopy__(self, memo):
        return self


@cell_breaks("cells_are_well_formed")
class CenterNotNormalised(BoxCell):
    @property
    def center(self):
        return super().center * (1 + 1e-9)


@cell_breaks("is_seeded")
class CellWithItsOwnRandomness(BoxCell):
    def __init__(self, frame):
        super().__init__(np.linalg.qr(random_directions(*frame.shape, np.random.default_rng()))[0])


@breaks("learns_from_any_point", BoxCell)
class ClaimsToTakeAnyPoint(Of):
    takes_any_point = True


@breaks("proposes_what_is_offered", BoxCell)
class IgnoresTheOffer(Of):
    takes_any_point = True


class BlamesTheLastTwoCuts(alframe.Cell):
    def __init__(self, inner):
        self.inner, self.count = inner, 0

    center = property(lambda self: self.inner.center)
    radius = property(lambda self: self.inner.radius)

    def propose(self, request):
        return self.inner.propose(request)

    def cut(self, direction, label, slack):
        self.inner.cut(direction, label, slack)
        self.count += 1
        if self.inner.conflict:
            self.conflict = (self.count - 2, self.count - 1)


@breaks("conflicts_are_real")
class NamesTheWrongConflict(Polytope):
    def start(self, frame):
        return BlamesTheLastTwoCuts(super().start(frame))


# What models and proofs by listing need


@breaks("learning_makes_progress", {"a": (0, 1), "b": (0, 1)})
class OffersRoundedPoints(Ranges):
    def offer(self, normal, spread, rng, taken):
        return super().offer(normal, spread, rng, taken).round(2)


@breaks("serves_models", {"n": {"low": 0, "high": 9, "step": 1}})
class GoesBetweenTheSteps(Ranges):
    def points_between(self, starts, ends, shares):
        return starts + shares[:, None] * (ends - starts)


@breaks("listed_points_agree_with_samples", {"n": {"low": 1, "high": 99, "step": 1, "log": True}})
class WeighsLogStepsAlike(Ranges):
    def listed_points(self):
        points, weights = super().listed_points()
        return points, np.ones_like(weights)


@breaks("pdf_is_well_formed", 3)
class PdfOfTheWholeBatch(Sphere):
    def pdf(self, points):
        return super().pdf(points)[:1]


@breaks("coordinates_ignore_the_batch", {"a": (0, 1)})
class StandardisesEachBatch(Ranges):
    def model_coordinates(self, points):
        return points - points.mean(axis=0)


# Oracles


@attrs.frozen(slots=False)
class Gauge(alframe.Oracle):
    offset: float = 0.0

    def __call__(self, point):
        return point[0] + self.offset >= 0


@breaks("answers_are_labels")
class GivesAProbabilityNearTheBoundary(Gauge):
    def __call__(self, point):
        return float(np.clip(point[0], 0, 1))


@breaks("answers_are_labels")
class ForgetsToSayNo(Gauge):
    def __call__(self, point):
        if point[0] >= 0:
            return True


@breaks("answers_are_labels")
class MovesThePoint(Gauge):
    def answer(self, query):
        query.point[0] += self.offset
        return query.point[0] >= 0


@breaks("failures_are_not_answers", failing=[Gauge(math.nan)])
class TakesNanForNo(Gauge):
    pass


@breaks("answers_alike_in_threads")
class SharesOneBuffer(Gauge):
    def __call__(self, point):
        vars(self)["buffer"] = point
        time.sleep(0.005)
        return super().__call__(self.buffer)


@breaks("fingerprint_follows_the_options")
class HasOneFingerprint(Gauge):
    def fingerprint(self):
        return "gauge, version 1"


@breaks("answers_for_one_factor")
class IgnoresTheFactor(Gauge):
    per_factor = True
