import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import alframe
from tests.truth import Counted, exact_angle, unit_vector

SPHERE = alframe.manifold("sphere", dim=2)
PLANE = alframe.manifold("euclidean", dim=2)


def half_circles(centers):
    return lambda x: np.all(np.cos(x - centers) >= 0, axis=-1)


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["box", "simplex", "polytope"])
@given(dim=st.integers(1, 4), seed=st.integers(0, 2**32))
def test_torus_with_an_oracle_that_sees_whole_points(strategy, dim, seed):
    centers = np.random.default_rng(seed).uniform(-np.pi, np.pi, dim)
    oracle = Counted(half_circles(centers))
    space = alframe.manifold("torus", dim=dim)
    result = alframe.learn(space, oracle, error=1e-3, seed=seed, version_space=strategy, audit=4)
    assert (result.status, result.n_labels) == ("certified", len(oracle.points))
    assert result.history.roles.count("search") <= 2**dim
    pairs = zip(result.classifier.normals, centers, strict=True)
    angles = np.array([exact_angle(normal, [np.cos(c), np.sin(c)]) for normal, c in pairs])
    assert np.all(angles <= result.radii)
    overlap = np.prod((np.pi - angles) / (2 * np.pi))
    assert 2 * (0.5**dim - overlap) <= result.error_bound


@pytest.mark.parametrize("labels", [12, 25, 45])
def test_mixed_product_against_sampling(labels):
    a, b = unit_vector(3, 0), unit_vector(3, 1)

    def oracle(x):
        return (x[..., :3] @ a >= 0) & (x[..., 3:] @ b[:2] + b[2] >= 0)

    space = alframe.manifold("product", factors=[SPHERE, PLANE])
    result = alframe.learn(space, oracle, max_labels=labels, seed=0, audit=0)
    normals = np.random.default_rng(0).standard_normal((200_000, 6))
    points = np.hstack([normals[:, :3], normals[:, 3:5] / normals[:, 5:]])
    wrong = result.classifier.predict(points) != oracle(points)
    assert 0 < wrong.mean() <= result.error_bound
    assert not result.certain(points[wrong]).any()


def test_a_rare_corner_needs_an_example():
    space = alframe.manifold("torus", dim=3, chart="gnomonic")
    corner = np.array([50.0, 80, 60])
    oracle = Counted(lambda x: bool(np.all(x >= corner)))
    lost = alframe.learn(space, oracle, error=1e-7, seed=0, search=100)
    assert (lost.status, lost.n_labels, lost.error_bound) == ("budget", 100, 1)
    assert "examples" in lost.reason and len(oracle.points) == 100
    found = alframe.learn(space, oracle, error=1e-7, seed=0, examples=[([99, 99, 99], True)])
    assert "search" not in found.history.roles
    learned = [-factor.intercept_ / factor.coef_[0] for factor in found.classifier.factors]
    assert learned == pytest.approx(corner, rel=1e-4)


def test_per_factor_labels_halve_every_circle_each_round():
    space = alframe.manifold("torus", dim=2)
    settings = {"version_space": "simplex", "per_factor": True, "audit": 0, "seed": 0}
    oracle = alframe.oracle("simulated", manifold=space, seed=0)
    bounds = [alframe.learn(space, oracle, max_labels=n, **settings).error_bound for n in (4, 6)]
    assert bounds == pytest.approx([7 / 32, 15 / 128])
    assert alframe.learn(space, oracle, error=1e-4, **settings | {"audit": 20}).n_audited == 20
    with pytest.raises(alframe.ArgumentError, match="per_factor"):
        alframe.learn(space, half_circles(0), max_labels=4, **settings)


@pytest.mark.parametrize("depth", [1e-4, 1.0])
def test_a_positive_point_within_the_tolerance_proves_nothing(depth):
    """The first factor's wobble there turns the second's yes into no."""
    rng = np.random.default_rng(0)

    def oracle(x):
        return bool(np.all(np.cos(x) >= rng.uniform(-9e-4, 9e-4, 2)))

    result = alframe.learn(
        alframe.manifold("torus", dim=2),
        oracle,
        error=1e-2,
        tolerance=1e-3,
        seed=0,
        audit=0,
        examples=[([np.pi / 2 - depth, 0], True)],
    )
    assert result.status == ("certified" if depth == 1 else "precision")
    for normal, radius in zip(result.classifier.normals, result.radii, strict=True):
        assert exact_angle(normal, [1, 0]) <= radius


def test_nested_products_flatten():
    inner = alframe.manifold("torus", dim=2)
    space = alframe.manifold("product", factors=[inner, {"name": "sphere", "dim": 2}])
    assert [factor.point_size for factor in space.factors] == [1, 1, 3]


def test_a_doubtful_positive_point_does_not_refute_honest_answers():
    factors = [alframe.manifold("ranges", parameters={name: (-1, 1)}) for name in "ab"]
    examples = [([0.001, 0.5], True), ([0.5, 0.9], True), ([0.001, 0.6], False)]
    result = alframe.learn(
        alframe.manifold("product", factors=factors),
        lambda x: x[0] > 0 and x[1] > 0,
        version_space="polytope",
        error=0.1,
        tolerance=0.01,
        examples=examples,
        seed=0,
    )
    assert (result.status, result.error_bound) == ("precision", 1)
