import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from alframe_densities.von_mises import VonMises
from alframe_manifolds.two_peaks import two_peaks
from tests.propositions import routes
from tests.propositions.routes import COUNT, angles, differ, noise, products_differ, sampled, seeds

GRID = (np.arange(100_000) + 0.5) * math.tau / 100_000
CIRCLE = np.column_stack([np.cos(GRID), np.sin(GRID)])
circle, torus = alframe.manifold("circle"), alframe.manifold("torus", dim=2)


def sphere(size):
    return alframe.manifold("sphere", dim=size - 1)


def steepness(size, kappa):
    bound = routes.bound(sphere(size), [np.eye(1, size)[0]], [1e-9], VonMises(kappa))
    return bound * math.pi / 1e-9


def at(angle):
    return np.array([math.cos(angle), math.sin(angle)])


@pytest.mark.parametrize(
    ("size", "kappa", "value"),
    [(2, 2, 1.6503860098), (3, 2, 1.5066535329), (10, 20, 5.0304767193), (5, 0, 1)],
)
def test_known_constants(size, kappa, value):
    assert steepness(size, kappa) == pytest.approx(value, abs=1e-9)


@pytest.mark.parametrize("size", [2, 3, 80, 4097])
@pytest.mark.parametrize("kappa", [1e-200, 1e-6, 30, 800, 9e6, 2e7, 9e12])
def test_constants_against_arbitrary_precision(size, kappa):
    with mpmath.workdps(40):
        z = mpmath.mpf(kappa) ** 2 / 4
        total = mpmath.hyp0f1(size / 2, z, maxterms=10**5)
        exact = float(mpmath.hyp1f2(1, 0.5, size / 2, z, maxterms=10**5) / total)
        log_peak = float(kappa - mpmath.log(total))
    assert exact * (1 - 1e-15) <= steepness(size, kappa) <= exact * 1.0001
    # A peak in high dimension is beyond float64, so read the ratio where it should be one.
    drop = min(log_peak / kappa, 1)
    point = np.r_[1 - drop, math.sqrt(drop * (2 - drop)), np.zeros(size - 2)]
    assert VonMises(kappa, peaks=1).ratio(sphere(size), point) == pytest.approx([1], rel=1e-6)


@given(st.floats(0, 50), st.floats(-7, 7), st.floats(-7, 7))
def test_pdf_on_a_circle_is_scipys(kappa, mean, x):
    from scipy.stats import vonmises

    one, other = vonmises.pdf([x, x + math.pi], kappa, loc=mean)
    assert VonMises(kappa, mean, 1).pdf(circle, x) == pytest.approx([one], rel=1e-9, abs=0)
    assert VonMises(kappa, mean).pdf(circle, x) == pytest.approx([(one + other) / 2], rel=1e-9)


def test_known_disagreement_on_a_circle():
    points = circle.to_sphere(VonMises(2).sample(circle, COUNT, np.random.default_rng(0)))
    assert differ(points, at(math.pi / 4), at(3 * math.pi / 4)) == sampled(0.6922536852)


@given(st.floats(0, 200), angles, st.floats(0, math.pi), st.sampled_from([1, 2]))
def test_bound_holds_on_a_circle(kappa, theta, middle, peaks):
    first, second = at(middle - theta / 2), at(middle + theta / 2)
    wrong = (CIRCLE @ first >= 0) != (CIRCLE @ second >= 0)
    error = np.average(wrong, weights=(np.exp if peaks == 1 else np.cosh)(kappa * CIRCLE[:, 0]))
    assert error <= routes.bound(circle, [first], [theta], VonMises(kappa, peaks=peaks)) * 1.005


@pytest.mark.parametrize("size", [2, 3, 10, 80])
@pytest.mark.parametrize("kappa", [1e-12, 5, 1e3, 9e12])
def test_bound_is_sharp_for_a_boundary_through_the_mean(size, kappa):
    axes, theta = np.eye(size), 0.1 * math.pi / steepness(size, kappa)
    points = VonMises(kappa, peaks=1).sample(sphere(size), COUNT, np.random.default_rng(0))
    assert differ(points, *routes.around(axes[1], axes[0], theta)) == sampled(0.1)


@given(st.integers(3, 8), st.floats(0, 60), st.floats(0.02, 1), seeds)
def test_bound_holds_on_a_sphere(size, kappa, theta, seed):
    first, second = routes.pair(size, theta, seed)
    density = VonMises(kappa, routes.turned(first, math.pi / 2, seed + 5), 1)
    points = density.sample(sphere(size), 10_000, np.random.default_rng(seed))
    bound = routes.bound(sphere(size), [first], [theta], density)
    assert differ(points, first, second) <= bound + noise(bound, 10_000)


@pytest.mark.parametrize(
    ("space", "peaks", "share"),
    [
        (torus, 2, 0.05),
        (torus, 1, 0.1),
        (alframe.manifold("torus", dim=2, chart="gnomonic"), 2, 0.1),
    ],
)
def test_a_product_is_halved_only_where_each_classifier_holds_half(space, peaks, share):
    density = VonMises(50, 0, peaks)
    points = density.sample(space, COUNT, np.random.default_rng(0))
    parts = [f.to_sphere(x) for f, x in zip(space.factors, space.split(points), strict=True)]
    mean, theta = space.factors[0].to_sphere(np.zeros((1, 1)))[0], 0.1 * math.pi / steepness(2, 50)
    first, second = routes.around(mean[::-1], mean, theta)
    assert products_differ(parts, [first, mean], [second, mean]) == sampled(share)
    assert routes.bound(space, [first, mean], [theta, 0], density) == pytest.approx(share)


def test_mean_is_a_point_in_the_manifolds_own_terms():
    rng, narrow = np.random.default_rng(0), {"kappa": 1e10, "peaks": 1}
    gnomonic = alframe.manifold("euclidean", dim=2, center=[5, -1], scale=3)
    for space, mean, expected in [
        (torus, [1, -2], [1, -2]),
        (torus, None, [0, 0]),
        (sphere(3), [0, 3, 4], [0, 0.6, 0.8]),
        (gnomonic, [7, 7], [7, 7]),
        (gnomonic, None, [5, -1]),
    ]:
        point = VonMises(mean=mean, **narrow).sample(space, 1, rng)[0]
        assert point == pytest.approx(expected, abs=1e-2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "kappa"),
        ({"kappa": -1}, "kappa must be"),
        ({"kappa": math.nan}, "kappa must be"),
        ({"kappa": 1e13}, "below 1e\\+13"),
        ({"kappa": 1, "peaks": 3}, "peaks must be"),
        ({"kappa": 1, "mean": "north"}, "mean must hold"),
        ({"kappa": 1, "mean": [1, 0]}, "point of 3 numbers"),
        ({"kappa": 1, "mean": 0}, "has a direction"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        alframe.Learner(sphere(3), density=alframe.density("von-mises", **options), error=0.1)


@given(st.integers(1, 6), seeds)
def test_two_peaks_go_to_opposite_poles(dim, seed):
    rng = np.random.default_rng(seed)
    peaks = rng.normal(100, 30, (2, dim))
    space = two_peaks(*peaks)
    assert space.to_sphere(peaks).sum(axis=0) == pytest.approx(np.zeros(dim + 1), abs=1e-7)
    points = VonMises(1e8, peaks[0]).sample(space, 400, rng)
    near = np.linalg.norm(points[:, None] - peaks, axis=2) < math.dist(*peaks) / 100
    assert near.any(axis=1).all()
    assert near[:, 0].mean() == sampled(0.5, 400)


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [([1, 2], [1, 2], "different"), ([1, 2], [1], "one length"), ([0], [math.inf], "second")],
)
def test_bad_peaks(first, second, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        two_peaks(first, second)
