"""The sampler of rare events, against probabilities that are known."""

import numpy as np
import pytest
from scipy.stats import norm

import alframe
from alframe.statistics.rare_events import TooConstrainedError, rare_event, subset_simulation
from tests.simulators import RISKS


def rng(seed=0):
    return np.random.default_rng(seed)


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(RISKS.keys() - {"rp63"}))
def test_it_measures_the_public_problems(name):
    task = RISKS[name]
    space = alframe.manifold("ranges", parameters=task.parameters)
    margin = alframe.in_scores(space, lambda points: task.margin(*points.T))
    event = rare_event(margin, space.point_size, rng())
    assert event.error < 0.02 and task.miss(event.probability) < 0.05
    assert event.weights.sum() == pytest.approx(event.probability)
    assert np.all(margin(event.particles) < 0)


def test_its_stated_error_is_its_spread_over_seeds():
    events = [rare_event(lambda u: 4 - u[:, 0], 3, rng(seed), count=1000) for seed in range(30)]
    misses = [(event.probability / norm.sf(4) - 1) / event.error for event in events]
    assert abs(np.mean(misses)) < 0.6 and 0.6 < np.std(misses) < 1.5


def test_particles_weigh_each_way_to_fail():
    event = rare_event(lambda u: np.minimum(4 - u[:, 0], 4.5 + u[:, 1]), 2, rng())
    minor = event.weights[event.particles[:, 1] < -4.5].sum()
    assert minor == pytest.approx(norm.sf(4.5), rel=0.15)


def test_a_population_stands_for_the_whole_space():
    population = subset_simulation(lambda u: 5 - u[:, 0], 2, rng())
    assert population.weights.sum() == pytest.approx(1)
    assert population.weights[population.scores[:, 0] > 2].sum() == pytest.approx(0.0228, rel=0.3)


def test_where_the_margin_is_nan_does_not_count():
    event = rare_event(lambda u: np.where(u[:, 0] < 1, np.nan, 4 - u[:, 0]), 2, rng())
    assert event.probability == pytest.approx(norm.sf(4) / norm.sf(1), rel=0.07)
    with pytest.raises(TooConstrainedError):
        rare_event(lambda u: np.where(u[:, 0] < 4, np.nan, 1.0), 2, rng())


@pytest.mark.parametrize(
    ("margin", "least", "most"),
    [(lambda u: 20 - u[:, 0], 0, 1e-16), (lambda u: np.ones(len(u)), 9e-4, 2e-3)],
)
def test_an_event_that_is_not_found_says_how_far_it_was_sought(margin, least, most):
    event = rare_event(margin, 2, rng())
    assert event.probability == 0 and least < event.resolution < most


def test_a_hint_leads_to_a_part_that_the_margin_hides():
    def margin(scores):
        return np.where(scores[:, 1] > 4.5, -1.0, 5 - scores[:, 0])

    event = rare_event(margin, 8, rng(), hints=np.array([[0.5, 4.7, 0, 1, 0, -1, 0, 0]]))
    assert event.probability == pytest.approx(norm.sf(4.5) + norm.sf(5), rel=0.06)
