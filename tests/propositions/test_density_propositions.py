"""Sections 6 and 7: Propositions 8 to 11."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from tests.propositions import routes
from tests.propositions.routes import COUNT, angles, differ, gaussian, noise, sampled, seeds
from tests.truth import exact_angle

sizes = st.integers(2, 6)
epsilons = st.floats(0.05, 0.95)
GRID = (np.arange(200_000) + 0.5) * math.tau / 200_000
CIRCLE = np.column_stack([np.cos(GRID), np.sin(GRID)])


def sphere(size):
    return alframe.manifold("sphere", dim=size - 1)


def no_bias(size):
    return alframe.manifold("linear-no-bias", dim=size)


def at_most(max_ratio):
    return alframe.density("bounded-ratio", max_ratio=max_ratio)


def weighted_error(points, weights, first, second):
    return np.average((points @ first >= 0) != (points @ second >= 0), weights=weights)


def worst_case(points, first, second, epsilon):
    """The weights within epsilon of one that are most unkind to two classifiers."""
    return np.where((points @ first >= 0) != (points @ second >= 0), 1 + epsilon, 1 - epsilon)


@given(sizes, angles, epsilons, seeds)
def test_proposition_8_holds_for_a_smooth_density(size, theta, epsilon, seed):
    (first, second), points = routes.pair(size, theta, seed), routes.on_sphere(size)
    weights = 1 + epsilon * np.cos(points @ np.random.default_rng(seed).normal(0, 3, size))
    bound = routes.bound(sphere(size), [first], [theta], at_most((1 + epsilon) / weights.mean()))
    error = weighted_error(points, weights, first, second)
    assert error <= bound + 2 * noise(theta / math.pi) / weights.mean()


@given(angles, epsilons, seeds)
def test_proposition_8_is_attained_by_the_worst_density(theta, epsilon, seed):
    first, second = routes.pair(2, theta, seed)
    weights = worst_case(CIRCLE, first, second, epsilon)
    bound = routes.bound(sphere(2), [first], [theta], at_most((1 + epsilon) / weights.mean()))
    assert weighted_error(CIRCLE, weights, first, second) == pytest.approx(bound, rel=2e-3)


@given(angles, epsilons, seeds)
def test_proposition_8_needs_only_the_even_part_of_the_density(theta, epsilon, seed):
    first, second = routes.pair(2, theta, seed)
    error = weighted_error(CIRCLE, 1 + epsilon * CIRCLE[:, 0], first, second)
    assert error == pytest.approx(routes.bound(sphere(2), [first], [theta], at_most(1)), rel=2e-3)


def test_proposition_8_on_a_product_needs_the_whole_density():
    """Odd parts cancel on one sphere, but not under an AND."""
    s, t = np.meshgrid(GRID[::500], GRID[::500])
    weights = 1 + np.sign(np.cos(t))  # its mean over opposite points is one
    wrong = (np.cos(t) >= 0) & ((np.cos(s) >= 0) != (np.sin(s) >= 0))
    error, axis = np.average(wrong, weights=weights), np.array([1.0, 0.0])
    torus = alframe.manifold("torus", dim=2)
    low, high = (routes.bound(torus, [axis] * 2, [math.pi / 2, 0], at_most(m)) for m in (1, 2))
    assert (2 * low, high) == pytest.approx((error, error), rel=0.01)


@given(sizes, st.integers(0, 12), epsilons, seeds)
def test_proposition_9_holds_for_any_member_and_is_attained(size, cuts, epsilon, seed):
    (normal,), certificate = routes.subdivided(sphere(size), size + cuts, seed)
    cell, points = certificate.cells[0], routes.on_sphere(size)

    def error_and_bound(first, second, radius):
        weights = worst_case(points, first, second, epsilon)
        max_ratio = max((1 + epsilon) / weights.mean(), 1)
        bound = routes.bound(sphere(size), [first], [radius], at_most(max_ratio))
        error = weighted_error(points, weights, first, second)
        return error, bound, max_ratio * noise(radius / math.pi)

    error, bound, slack = error_and_bound(routes.member(cell, seed), normal, cell.diameter)
    assert error <= bound + slack
    error, bound, slack = error_and_bound(*routes.longest_edge(cell), cell.diameter)
    assert error == pytest.approx(bound, abs=slack)


@given(sizes, st.floats(1, 50), seeds)
def test_proposition_9_is_what_a_run_stops_on(size, max_ratio, seed):
    space = sphere(size)
    oracle = alframe.oracle("simulated", manifold=space, seed=seed)
    settings = {"version_space": "simplex", "error": 0.01, "audit": 0, "seed": seed}
    result = alframe.learn(space, oracle, density=at_most(max_ratio), **settings)
    theta = exact_angle(result.classifier.normals[0], oracle.classifier.normals[0])
    assert max_ratio * theta / math.pi <= result.error_bound <= 0.01


@given(sizes, angles, seeds)
def test_proposition_10_only_directions_matter(size, theta, seed):
    first, second = routes.pair(size, theta, seed)
    directions = routes.on_sphere(size)
    points = directions * np.exp(9 * directions[:, :1] + gaussian(1, 1))
    space = no_bias(size)
    planes = (alframe.Normals.of(space, [normal]) for normal in (first, second))
    a, b = (alframe.Classifier(space, plane).predict(points) for plane in planes)
    assert np.mean(a != b) == sampled(routes.bound(no_bias(size), [first], [theta]))


def printed_fiber_mass():
    """∫ f dr along a ray, for the standard Gaussian in the plane."""
    radii = (np.arange(10_000) + 0.5) / 1000
    return no_bias(2).pdf(np.column_stack([radii, 0 * radii])).sum() / 1000


def test_proposition_10_as_printed_has_a_false_constant():
    first, second = routes.pair(2, math.pi / 2, 0)
    assert differ(gaussian(2), first, second) == sampled(0.5)
    assert routes.bound(no_bias(2), [first], [math.pi / 2]) == 0.5
    assert printed_fiber_mass() / 2 == pytest.approx(0.0997, abs=1e-4)


@given(sizes, angles, seeds)
def test_proposition_10_as_printed_has_a_false_only_if(size, theta, seed):
    first, second = routes.pair(size, theta, seed)
    half = gaussian(size) * np.sign(gaussian(size)[:, :1])  # half the fibers have no mass
    assert np.sum(half[:, 0] > 0) == COUNT
    assert differ(half, first, second) == sampled(routes.bound(no_bias(size), [first], [theta]))


@given(sizes, st.integers(0, 20), seeds)
def test_proposition_11_holds_and_is_attained(size, cuts, seed):
    (normal,), certificate = routes.subdivided(no_bias(size), size + cuts, seed)
    cell, bound, points = certificate.cells[0], routes.uniform.bound(certificate), gaussian(size)
    assert differ(points, cell.center, normal) <= bound + noise(bound)
    assert differ(points, cell.center, routes.farthest_vertex(cell)) == sampled(bound)
    assert differ(points, *routes.longest_edge(cell)) == sampled(cell.diameter / math.pi)


def test_proposition_11_as_printed_is_a_false_bound():
    cell = routes.subdivided(no_bias(2), 2, 0)[1].cells[0]
    error = differ(gaussian(2), *cell.vertices)
    assert error == sampled(0.5)
    assert printed_fiber_mass() * cell.diameter < 0.32 < error


@given(st.floats(1, 30), angles, seeds)
def test_proposition_10_fails_for_a_stretched_gaussian_and_8_takes_over(condition, theta, seed):
    first, second = routes.pair(2, theta, seed)
    stretch = np.array([1, math.sqrt(condition)])
    exact = exact_angle(first * stretch, second * stretch) / math.pi
    assert differ(gaussian(2) * stretch, first, second) == sampled(exact)
    bound = routes.bound(no_bias(2), [first], [theta], at_most(math.sqrt(condition)))
    assert exact <= bound + 1e-12
