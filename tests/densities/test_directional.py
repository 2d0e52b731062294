"""What holds for aspherical and von-mises alike, on every manifold that they suit."""

import math
import pickle

import numpy as np
import pytest

import alframe
from alframe.files.description import describe, rebuild
from tests.propositions.routes import noise

COUNT = 20_000


class Degrees(alframe.Directions):
    """A third party's manifold: half a circle, as an angle from 0 to 180."""

    point_size, normal_size = 1, 2

    def to_sphere(self, points):
        return np.hstack([np.cos(np.radians(points)), np.sin(np.radians(points))])

    def from_sphere(self, directions):
        return np.degrees(np.arctan2(directions[:, 1:], directions[:, :1])) % 180


class Arc(Degrees):
    reach = alframe.Reach.REGION


manifold = alframe.manifold
SPACES = {
    "sphere": manifold("sphere", dim=2),
    "linear-no-bias": manifold("linear-no-bias", dim=3),
    "gnomonic": manifold("euclidean", dim=2, center=[5, -1], scale=[2, 0.5]),
    "stereographic": manifold("euclidean", dim=2, chart="stereographic", center=3, scale=2),
    "torus": manifold("torus", dim=2),
    "charted torus": manifold("torus", dim=2, chart="gnomonic"),
    "product": manifold(
        "product", factors=[manifold("sphere", dim=2), manifold("euclidean", dim=1)]
    ),
    "third party": Degrees(),
}
DENSITIES = {
    "aspherical": alframe.density("aspherical"),
    "two peaks": alframe.density("von-mises", kappa=3),
    "one peak": alframe.density("von-mises", kappa=3, mean=0.7, peaks=1),
}
spaces = pytest.mark.parametrize("space", SPACES.values(), ids=SPACES)
densities = pytest.mark.parametrize("density", DENSITIES.values(), ids=DENSITIES)


@spaces
@densities
def test_samples_weighted_by_the_inverse_ratio_follow_the_own_measure(space, density):
    rng = np.random.default_rng(0)
    points, own = density.sample(space, COUNT, rng), space.sample(COUNT, rng)
    weights = 1 / density.ratio(space, points)
    cuts = np.quantile(own, [0.1, 0.4, 0.8], axis=0)
    for column in range(space.point_size):
        for share, cut in zip([0.1, 0.4, 0.8], cuts[:, column], strict=True):
            terms = weights * (points[:, column] <= cut)
            slack = 5 * terms.std() / math.sqrt(COUNT) + noise(share, COUNT)
            assert terms.mean() == pytest.approx(share, abs=slack)


@spaces
@densities
@pytest.mark.parametrize("strategy", ["box", "simplex"])
def test_a_run_stops_on_a_true_bound(space, density, strategy):
    for seed in range(2):
        oracle = alframe.oracle("simulated", manifold=space, seed=seed)
        settings = {"version_space": strategy, "error": 0.03, "audit": 0, "seed": seed}
        result = alframe.learn(space, oracle, density=density, **settings)
        points = density.sample(space, COUNT, np.random.default_rng(seed))
        error = np.mean(result.classifier.predict(points) != oracle.classifier.predict(points))
        assert result.status == "certified"
        assert error - noise(error, COUNT) <= result.error_bound <= 0.03


@densities
@pytest.mark.parametrize("chart", ["gnomonic", "stereographic"])
def test_pdf_integrates_to_one_in_the_users_units(density, chart):
    space = manifold("euclidean", dim=1, chart=chart, center=2, scale=3)
    t = (np.arange(20_000) + 0.5) / 20_000 * math.pi - math.pi / 2
    values = density.pdf(space, np.tan(t)[:, None]) / np.cos(t) ** 2
    assert values.mean() * math.pi == pytest.approx(1, rel=1e-6)


@densities
@pytest.mark.parametrize("count", [0, 1])
def test_small_samples_are_rows(density, count):
    for space in SPACES.values():
        points = density.sample(space, count, np.random.default_rng(0))
        assert points.shape == (count, space.point_size)
        assert density.ratio(space, points).shape == (count,)


@densities
def test_a_manifold_without_every_direction_is_refused(density):
    for space in (Arc(), manifold("product", factors=[Degrees(), Arc()])):
        with pytest.raises(alframe.ArgumentError, match=r"every direction.*Try: .*uniform"):
            alframe.Learner(space, density=density, error=0.1)
        with pytest.raises(alframe.ArgumentError, match="every direction"):
            density.sample(space, 1, np.random.default_rng(0))


@densities
def test_a_copy_draws_the_same_points(density):
    copies = (density, pickle.loads(pickle.dumps(density)), rebuild(describe(density)))
    draws = [copy.sample(SPACES["torus"], 3, np.random.default_rng(0)) for copy in copies]
    assert np.array_equal(draws[0], draws[1]) and np.array_equal(draws[0], draws[2])
