"""Its bound is tested with Propositions 8 and 9. This is the rest."""

import math

import numpy as np
import pytest

import alframe
from alframe_densities.bounded_ratio import BoundedRatio

circle, torus = alframe.manifold("circle"), alframe.manifold("torus", dim=2)


def lopsided(points):
    return 1 + np.cos(points[:, 0]) / 2


def test_check_draws_from_the_sampler():
    density = BoundedRatio(8, sampler=lambda count, rng: rng.uniform(0, math.pi / 4, count))
    result = alframe.learn(circle, lambda x: math.cos(x[0] - 2) >= 0, density=density, error=1e-6)
    check = result.check(lambda x: math.cos(x[0] - 2) >= 0, n=50, seed=0)
    assert check.mistakes == 0
    assert all(0 <= point[0] <= math.pi / 4 for point, _ in check.pairs)


def test_pdf_is_the_function_times_the_own_density():
    pdf = BoundedRatio(1.5, function=lopsided).pdf(circle, [0, math.pi])
    assert pdf == pytest.approx([1.5 / math.tau, 0.5 / math.tau])


def test_a_claim_that_the_function_contradicts_is_refused():
    density = BoundedRatio(1, function=lopsided)
    assert density.refusal(circle) is None  # its even part is one
    with pytest.raises(alframe.ArgumentError, match=r"max_ratio is 1, but .* needs 1\.[45]"):
        alframe.Learner(torus, density=density, error=0.1)
    assert BoundedRatio(1, function=lambda x: 1 + np.cos(2 * x[:, 0])).refusal(circle)


def test_a_ratio_that_varies_along_each_direction_is_not_refused():
    wide = BoundedRatio(1, function=lambda x: np.exp(3 / 8 * (x**2).sum(axis=1)) / 4)
    assert wide.refusal(alframe.manifold("linear-no-bias", dim=2)) is None


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_ratio": 0.5}, "at least 1"),
        ({"max_ratio": math.inf}, "max_ratio"),
        ({"sampler": [1]}, "sampler must be a function"),
        ({"sampler": None}, "give this density a sampler"),
        ({"sampler": lambda count, rng: np.zeros((count, 3))}, "sampler: a point has 2"),
        ({"sampler": lambda count, rng: np.zeros((1, 2))}, "gave 1 points, not 4"),
        ({"function": None}, "give this density a function"),
        ({"function": lambda x: 1.0}, "one number for each"),
        ({"function": lambda x: x[:, 0] - 1}, "negative"),
        ({"function": lambda x: x[:, 0] * math.nan}, "NaN"),
    ],
)
def test_bad_options(options, cause):
    good = {"max_ratio": 2, "sampler": lambda n, rng: np.zeros((n, 2)), "function": lopsided}
    with pytest.raises(alframe.ArgumentError, match=cause):
        density = alframe.density("bounded-ratio", **good | options)
        density.pdf(torus, density.sample(torus, 4, np.random.default_rng(0)))
