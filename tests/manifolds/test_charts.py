import numpy as np
import pytest

import alframe
from tests.truth import true_error


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("sphere", {"dim": 4097}, "4,096"),
        ("sphere", {"dim": 0}, "dim"),
        ("sphere", {"dim": 2.0}, "whole number"),
        ("linear-no-bias", {"dim": 10**9}, "4,096"),
        ("euclidean", {"dim": 2, "scale": [1, 0]}, "scale must be positive.*column 1"),
        ("euclidean", {"dim": 2, "center": [1, np.nan]}, "center holds NaN"),
        ("euclidean", {"dim": 2, "center": [1, 2, 3]}, "one number or 2"),
        ("euclidean", {"dim": 2, "chart": "gnomic"}, "gnomonic"),
        ("torus", {"dim": 2, "chart": "flat"}, "chart"),
        ("product", {"factors": []}, "dimensions"),
        ("product", {"factors": [3]}, "must be a manifold"),
    ],
)
def test_bad_options(name, options, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        alframe.manifold(name, **options)


def test_a_plane_comes_back_in_the_users_units():
    scale = np.array([1e-3, 1, 200])
    coef, intercept = np.array([2, -1, 0.5]) / scale, -3
    space = alframe.manifold("euclidean", dim=3, center=2 * scale, scale=scale)
    learned = alframe.learn(
        space, lambda x: x @ coef + intercept >= 0, error=1e-9, seed=0
    ).classifier
    factor = learned.intercept_ / intercept
    assert factor > 0
    assert learned.coef_ == pytest.approx(factor * coef, rel=1e-6)


@pytest.mark.parametrize("side", ["inside", "outside"])
def test_a_ball_comes_back_in_the_users_units(side):
    space = alframe.manifold("euclidean", dim=2, chart="stereographic", center=[10, 0], scale=4)

    def oracle(x):
        return (np.hypot(x[0] - 7, x[1]) < 5) == (side == "inside")

    learned = alframe.learn(space, oracle, error=1e-9, seed=0).classifier
    assert learned.center == pytest.approx([7, 0], abs=1e-6)
    assert (learned.radius, learned.side) == (pytest.approx(5), side)


@pytest.mark.parametrize("chart", ["gnomonic", "stereographic"])
def test_poles_and_equator_have_finite_points(chart):
    space = alframe.manifold("euclidean", dim=2, chart=chart)
    directions = np.vstack([np.eye(3), -np.eye(3), [[1e-12, 0, 1], [1, 0, 1e-200]]])
    points = space.from_sphere(directions)
    assert np.isfinite(points).all()
    assert np.abs(space.to_sphere(points)) == pytest.approx(np.abs(directions), abs=1e-15)


@pytest.mark.parametrize("radius", [1e4, 1e6])
@pytest.mark.parametrize("seed", range(4))
def test_the_advised_tolerance_covers_a_large_ball_tested_by_squared_distance(radius, seed):
    center = radius * np.array([0.6, 0.8])
    result = alframe.learn(
        alframe.manifold("euclidean", dim=2, chart="stereographic"),
        lambda x: ((x - center) ** 2).sum() >= 1 + center @ center,
        error=0,
        tolerance=1e-15 * radius,
        seed=seed,
    )
    assert result.status == "precision"
    assert true_error(result, [*-center, 1]) <= result.error_bound
