"""Ways in which a bound could be false, each against a closed form."""

import attrs
import numpy as np
import pytest
from scipy.stats import norm

import alframe
from alframe.bounds.failure_claims import FailsSeldom
from tests.results.given import Formula

LINE = alframe.manifold("ranges", parameters={"x": (0, 1)})


def in_blocks(count, rng):
    """85% from 0 to 0.5, and then 15% from 0.9 to 1."""
    first = rng.binomial(count, 0.85)
    return np.vstack([rng.uniform(0, 0.5, (first, 1)), rng.uniform(0.9, 1, (count - first, 1))])


@attrs.frozen
class Mixture(alframe.Density):
    def sample(self, manifold, count, rng):
        return in_blocks(count, rng)


@attrs.frozen
class Blocks(alframe.Manifold):
    point_size = 1

    def sample(self, count, rng):
        return in_blocks(count, rng)


class Stubborn(alframe.Hypotheses):
    """It is wrong on the second block, and sure of itself."""

    rule, estimated_error = Formula(lambda x: 0.25 - x), 0.0

    def propose(self, turn):
        return list(turn.rng.uniform(0, 0.5, (turn.count, 1)))

    def observe(self, answer):
        pass


@attrs.frozen
class Unteachable(alframe.VersionSpace):
    takes_any_point = True

    def begin(self, manifold, context):
        return Stubborn(context)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("space", "density"), [(LINE, Mixture()), (Blocks(), None)])
def test_no_bound_rests_on_the_order_of_a_sample(space, density, seed):
    def oracle(x):
        return not 0.25 < x[0] < 0.9

    settings = {"density": density, "version_space": Unteachable(), "seed": seed}
    result = alframe.learn(space, oracle, error=0.05, max_labels=400, **settings)
    assert result.status != "certified" and (result.error_bound or 1) > 0.15
    assert result.check(oracle, 100, seed=seed, confidence=0.999).limit > 0.15


def test_factors_in_blocks_stay_independent():
    class Factor(type(LINE)):
        def sample(self, count, rng):
            return in_blocks(count, rng)

    space = alframe.manifold("product", factors=[Factor({name: (0, 1)}) for name in "ab"])
    points = space.sample(20_000, np.random.default_rng(0))
    assert (points > 0.7).all(axis=1).mean() == pytest.approx(0.15**2, abs=0.005)


@pytest.mark.parametrize("spread", [3, 5])
def test_clamped_scores_do_not_shrink_a_bound(spread):
    uniform = {"distribution": "uniform", "low": 1, "high": 2}
    space = alframe.manifold("ranges", parameters={"a": uniform, "b": uniform})
    rule = Formula(lambda a, b: 7.94 - norm.isf(2 - a) - norm.isf(2 - b))
    claim, count = FailsSeldom(rule, space, alframe.density("uniform"), 0.0, spread), 400_000
    share = claim.count_failures(count, np.random.default_rng(0)) / count
    assert claim.failure_bounds(share)[1] > norm.sf(7.94 / 2**0.5)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "least"), [(2, 5), (6, 3)])
def test_the_audit_finds_a_pole_inside_the_proven_part(size, least):
    space = alframe.manifold("ranges", parameters={f"u{k}": norm() for k in range(size)})
    settings = {"spec": {"y": {"max": 50}}, "failure_below": 1e-5, "max_labels": 600}
    results = [
        alframe.learn(
            space,
            lambda x: {"y": (10 + x[0]) / (4 + x[1])},  # it fails with probability 4.1e-5
            version_space="convex",
            seed=seed,
            **settings,
        )
        for seed in range(least + 1)
    ]
    assert sum(result.status != "certified" for result in results) >= least
