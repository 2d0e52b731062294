"""Section 5: Proposition 5, Definition 6, Proposition 7 and the torus."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from tests.propositions import routes
from tests.propositions.routes import angles, gaussian, noise, products_differ, sampled, seeds
from tests.truth import exact_angle

dims = st.lists(st.integers(1, 3), min_size=2, max_size=4)
factors = st.lists(st.tuples(st.integers(1, 3), angles), min_size=2, max_size=4)


def product(dims, name="sphere"):
    return alframe.manifold("product", factors=[alframe.manifold(name, dim=dim) for dim in dims])


def sphere_parts(dims):
    return [gaussian(dim + 1, stream) for stream, dim in enumerate(dims)]


def cauchy_parts(dims):
    return [part / part[:, -1:] for part in sphere_parts(dims)]


def classifiers(factors, seed):
    pairs = (routes.pair(dim + 1, theta, seed + 2 * i) for i, (dim, theta) in enumerate(factors))
    return zip(*pairs, strict=True)


def printed_proposition_5(thetas):
    return 2.0 ** (1 - len(thetas)) * (1 - math.prod(1 - theta / math.pi for theta in thetas))


@given(factors, seeds)
def test_proposition_5_is_exact_on_whole_spheres(factors, seed):
    (dims, thetas), (first, second) = zip(*factors, strict=True), classifiers(factors, seed)
    bound = routes.bound(product(dims), first, thetas)
    assert products_differ(sphere_parts(dims), first, second) == sampled(bound)
    assert bound == pytest.approx(printed_proposition_5(thetas))


def test_proposition_5_as_printed_is_false_with_gnomonic_factors():
    always, corner = [np.array([0.0, 1.0])] * 2, [np.array([1.0, 0.0])] * 2
    thetas = [math.pi / 2] * 2
    assert printed_proposition_5(thetas) == pytest.approx(3 / 8)
    assert products_differ(cauchy_parts([1, 1]), always, corner) == sampled(3 / 4)
    space = alframe.manifold("torus", dim=2, chart="gnomonic")
    assert routes.bound(space, always, thetas) == pytest.approx(3 / 4)


@given(factors, seeds)
def test_proposition_5_corrected_for_gnomonic_factors(factors, seed):
    (dims, thetas), (first, second) = zip(*factors, strict=True), classifiers(factors, seed)
    p, q = (1 - np.arccos([n[-1] for n in normals]) / math.pi for normals in (first, second))
    exact = p.prod() + q.prod() - 2 * np.prod((p + q - np.divide(thetas, math.pi)) / 2)
    assert products_differ(cauchy_parts(dims), first, second) == sampled(exact)
    assert exact <= routes.bound(product(dims, "euclidean"), first, thetas) + 1e-12


@given(st.integers(2, 4), seeds)
def test_proposition_5_one_gnomonic_factor_is_enough_to_lose_the_halving(dim, seed):
    space = alframe.manifold("product", factors=[product([dim]), product([1], "euclidean")])
    always, (first, second) = np.array([0.0, 1.0]), routes.pair(dim + 1, 1.0, seed)
    parts = [gaussian(dim + 1), cauchy_parts([1])[0]]
    error = products_differ(parts, [first, always], [second, always])
    assert error == sampled(routes.bound(space, [first, always], [1.0, 0.0]))
    assert error > 1.5 * printed_proposition_5([1.0, 0.0])


def test_definition_6_as_printed_loses_the_target_with_a_real_oracle():
    space = alframe.manifold("torus", dim=3)

    def lost(seed, per_factor):
        truth = alframe.oracle("simulated", manifold=space, seed=seed).classifier
        learner = alframe.Learner(
            space, version_space="simplex", error=1e-3, audit=0, seed=seed, per_factor=per_factor
        )
        while not learner.done:
            query = learner.ask()
            learner.tell(query, truth.predict(query.point))
        result = learner.result()
        misses = map(exact_angle, result.classifier.normals, truth.normals)
        return np.greater(list(misses), result.radii).any()

    assert sum(lost(seed, per_factor=True) for seed in range(20)) >= 15
    assert not any(lost(seed, per_factor=False) for seed in range(20))


@given(dims, st.integers(0, 12), seeds)
def test_proposition_7_holds_and_is_attained(dims, cuts, seed):
    space, parts = product(dims), sphere_parts(dims)
    normals, certificate = routes.subdivided(space, 2 * sum(dims) + cuts, seed)
    cells = certificate.cells

    by_edges = routes.bound(space, normals, [cell.diameter for cell in cells])
    members = [routes.member(cell, seed) for cell in cells]
    assert products_differ(parts, members, normals) <= by_edges + noise(by_edges)
    ends = zip(*map(routes.longest_edge, cells), strict=True)
    assert products_differ(parts, *ends) == sampled(by_edges)

    by_radii = routes.uniform.bound(certificate)
    assert products_differ(parts, certificate.normals, normals) <= by_radii + noise(by_radii)
    farthest = list(map(routes.farthest_vertex, cells))
    assert products_differ(parts, certificate.normals, farthest) == sampled(by_radii)


def torus_after(dim, rounds, seed):
    return routes.subdivided(alframe.manifold("torus", dim=dim), dim * (2 + rounds), seed)[1]


def volume(certificate):
    return math.prod(exact_angle(*cell.vertices) for cell in certificate.cells)


@given(st.integers(1, 6), st.integers(0, 12), seeds)
def test_torus_volume_sequence(dim, rounds, seed):
    expected = (math.pi / 2 ** (rounds + 1)) ** dim
    assert volume(torus_after(dim, rounds, seed)) == pytest.approx(expected, rel=1e-8, abs=0)


@given(st.integers(1, 6), st.integers(0, 12), seeds)
def test_torus_error_sequence(dim, rounds, seed):
    certificate = torus_after(dim, rounds, seed)
    expected = 2.0 ** (1 - dim) * (1 - (1 - 2.0 ** (-rounds - 2)) ** dim)
    assert routes.uniform.bound(certificate) == pytest.approx(expected, rel=1e-8, abs=0)
    corner = [cell.vertices[0] for cell in certificate.cells]
    assert products_differ(sphere_parts([1] * dim), certificate.normals, corner) == sampled(
        expected
    )


def test_torus_volume_as_printed_is_false():
    assert volume(torus_after(2, 0, 0)) == pytest.approx(math.pi**2 / 4)  # printed: π


def test_torus_error_as_printed_is_a_length():
    first, second = (routes.uniform.bound(torus_after(2, rounds, 0)) for rounds in (0, 1))
    assert (first, second) == pytest.approx((7 / 32, 15 / 128))
    # The printed √n·π/2^i is four times the distance from the center to a corner.
    assert 4 * math.hypot(*torus_after(2, 1, 0).radii) == pytest.approx(math.sqrt(2) * math.pi / 2)


@pytest.mark.parametrize(("dim", "worse"), [(3, False), (9, True)])
def test_torus_start_is_worse_than_always_no_in_high_dimension(dim, worse):
    errors = []
    for seed in range(30):
        normals, start = routes.subdivided(alframe.manifold("torus", dim=dim), 2 * dim, seed)
        errors.append(printed_proposition_5(list(map(exact_angle, normals, start.normals))))
    assert (np.mean(errors) > 2.0**-dim) == worse
