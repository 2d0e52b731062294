import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from tests.propositions import routes
from tests.propositions.routes import COUNT, differ, noise, sampled, seeds
from tests.truth import exact_angle, unit_vector

density = alframe.density("aspherical")


def sphere(dim):
    return alframe.manifold("sphere", dim=dim)


@functools.cache
def truth(dim):
    """Spherical coordinates, built from the innermost circle outward."""
    rng = np.random.default_rng(dim)
    points = rng.choice([-1.0, 1.0], (COUNT, 1))
    for _ in range(dim):
        phi = rng.uniform(0, math.pi, (COUNT, 1))
        points = np.hstack([np.cos(phi), np.sin(phi) * points])
    return points


def test_ratio_on_the_equator_and_at_the_poles():
    values = density.ratio(sphere(2), [[0, 1, 0], [0, 0.6, -0.8], [-1, 0, 0]])
    assert values == pytest.approx([2 / math.pi, 2 / math.pi, math.inf])


@given(st.integers(1, 7), seeds)
def test_ratio_is_the_inverse_jacobian_of_spherical_coordinates(dim, seed):
    def place(phi):
        return np.append(np.cos(phi), 1) * np.append(1, np.cumprod(np.sin(phi)))

    phi = np.random.default_rng(seed).uniform(0.3, 2.8, dim)
    jacobian = np.array([place(phi + h) - place(phi - h) for h in 1e-6 * np.eye(dim)]) / 2e-6
    expected = 1 / (2 * math.pi**dim * math.sqrt(np.linalg.det(jacobian @ jacobian.T)))
    assert density.pdf(sphere(dim), place(phi))[0] == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(("dim", "error", "bound"), [(2, 0.014, 0.03149), (9, 0.496, 0.9107)])
def test_a_boundary_through_the_peaks(dim, error, bound):
    axes = np.eye(dim + 1)
    first, second = routes.around(axes[-1], axes[0], 0.01)
    own = density.sample(sphere(dim), COUNT, np.random.default_rng(0))
    assert differ(own, first, second) == sampled(error)
    assert differ(truth(dim), first, second) == sampled(error)
    assert routes.bound(sphere(dim), [first], [0.01], density) == pytest.approx(bound, rel=1e-4)


@given(st.integers(1, 9), st.floats(-3, 0.49), st.integers(0, 9), st.floats(-4, 0), seeds)
def test_bound_holds_where_the_boundary_nears_the_peaks(dim, log_theta, hidden, log_head, seed):
    middle, theta = unit_vector(dim + 1, seed), 10**log_theta
    middle[: min(hidden, dim)] *= 10**log_head
    middle /= np.linalg.norm(middle)
    toward = np.eye(dim + 1)[0] - middle[0] * middle
    first, second = routes.around(middle, toward / np.linalg.norm(toward), theta)
    bound = routes.bound(sphere(dim), [first], [theta], density)
    assert differ(truth(dim), first, second) <= bound + noise(bound)


@pytest.mark.parametrize("dim", [2, 3, 9])
@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize("theta", [0.003, 0.1, 1])
def test_bound_holds_for_normals_beside_an_axis(dim, axis, theta):
    axes = np.eye(dim + 1)
    for toward in np.delete(axes, axis, axis=0):
        first, second = routes.around(axes[axis], toward, theta)
        bound = routes.bound(sphere(dim), [first], [theta], density)
        assert differ(truth(dim), first, second) <= bound + noise(bound)


def test_on_a_circle_it_is_uniform():
    assert routes.bound(sphere(1), [np.array([0.0, 1.0])], [0.3], density) == 0.3 / math.pi


def test_a_gnomonic_product_is_not_halved():
    space = alframe.manifold("torus", dim=2, chart="gnomonic")
    always = [np.array([0.0, 1.0])] * 2
    assert routes.bound(space, always, [math.pi / 2] * 2, density) == pytest.approx(3 / 4)


def test_error_is_reached_in_high_dimension():
    normal = unit_vector(80, 0)
    result = alframe.learn(
        sphere(79), lambda x: x @ normal >= 0, density=density, error=1e-2, audit=0, seed=0
    )
    assert result.status == "certified"
    assert exact_angle(result.classifier.normals[0], normal) <= result.radii[0]
    assert differ(truth(79), result.classifier.normals[0], normal) <= result.error_bound


def test_bound_is_a_probability_at_every_radius():
    space, density = alframe.manifold("sphere", dim=2), alframe.density("aspherical")
    balls = (alframe.Ball(np.array([0, 0, 1.0]), r) for r in np.linspace(0.01, 3, 5000))
    assert all(0 < density.bound(alframe.Certificate(space, (ball,))) <= 1 for ball in balls)
