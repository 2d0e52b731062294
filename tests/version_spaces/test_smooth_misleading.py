"""Numbers in steps, with jumps and with poles, and scatter that is not normal."""

import numpy as np
import pytest
from scipy.stats import norm

import alframe
from tests.simulators import SCATTER, misleading, unruly

EXACT = {task.name: task for task in misleading.TASKS}


def ranges(**parameters):
    return alframe.manifold("ranges", parameters=parameters)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2, 4, 8])
@pytest.mark.parametrize("name", ["ceiling", "rounded", "band", "printed", "dead-band", "pole"])
def test_awkward_numbers_give_the_right_region(name, seed):
    task = EXACT[name]
    space = ranges(**task.parameters)
    result = alframe.learn(space, task.measure, spec=task.spec, max_labels=40, seed=seed)
    error, past = task.error(result.classifier.predict), result.history
    assert error < min(0.02, 5 * result.estimated_error + 1e-3)
    assert np.array_equal(result.classifier.predict(past.points), past.labels)


def test_the_boundary_lies_past_the_last_step_that_passes():
    spec = {"count": {"max": 4}}
    result = alframe.learn(
        ranges(x=(0, 10)), lambda x: {"count": np.floor(x[0])}, spec=spec, max_labels=25, seed=0
    )
    (edge,) = result.edges("x")
    assert edge.estimate == pytest.approx(5, abs=0.01) and edge.likely[0] <= 5 <= edge.likely[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "widest"),
    [
        ("stalls", 1),
        ("student", 0.2),
        ("lognormal", 0.5),
        ("observer", 0.12),
        ("coarse-steps", 0.1),
        ("fine-steps", 0.15),
        ("clipped", 0.3),
    ],
)
def test_likely_holds_under_awkward_scatter(name, widest):
    task = unruly.TASKS[name]
    results, truth = [task.learn(seed) for seed in range(200, 208)], task.edge()
    lines = [[edge.likely for edge in result.edges("x")] for result in results]
    assert sum(any(low <= truth <= high for low, high in line) for line in lines) >= 6
    widths = [np.ptp(line) for line in lines if line]
    assert np.median(widths) < widest * np.ptp(task.parameters["x"])
    assert sum(task.is_false(window) for r in results if (window := r.window())) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ["observer", "normal", "stalls-in-2d"])
def test_an_edge_has_one_likely_range(name, tmp_path):
    task = unruly.TASKS[name]
    result, others = task.learn(0, runs=80), dict.fromkeys(task.parameters.keys() - "x", 0.6)
    edge, allowed = result.edges("x", others)[-1], 1 - task.chance
    ends = [x for x in edge.likely if x not in task.parameters["x"]]
    assert ends
    for x in ends:
        likely = result.failure_probability(at={"x": x} | others).likely
        assert min(abs(rate - allowed) for rate in likely) < 0.1 * allowed
    result.classifier.save(tmp_path / "saved.json")
    loaded, points = alframe.Classifier.load(tmp_path / "saved.json"), result.history.points
    assert loaded.predict_proba(points) == pytest.approx(result.classifier.predict_proba(points))


@pytest.mark.slow
def test_each_of_two_limits_that_overlap_has_its_own_probability():
    rng, spec = np.random.default_rng(0), {"u": {"max": 1}, "v": {"max": 1.2}}

    def oracle(x):
        return {name: x[0] + 0.05 * rng.normal() for name in "uv"}

    result = alframe.learn(ranges(x=norm()), oracle, spec=spec, chance=0.9, max_labels=40, seed=0)
    truth = {"u <= 1": norm.sf(1), "v <= 1.2": norm.sf(1.2)}
    assert result.limits == pytest.approx(truth, rel=0.15)
    assert {m.limit: m.probability for m in result.failure_modes} == pytest.approx(truth, rel=0.15)
    alone = result.failure_probability(limit="v")
    assert alone.likely[0] < truth["v <= 1.2"] < alone.likely[1]


@pytest.mark.slow
@pytest.mark.parametrize("size", [0.05, 0.6])
def test_scatter_has_a_failure_mode_at_each_end(size):
    rng, spec = np.random.default_rng(0), {"y": {"max": 1.2}}

    def oracle(x):
        return {"y": x[0] ** 2 + size * rng.normal()}

    space = ranges(x=(-1.2, 1.2))
    result = alframe.learn(space, oracle, spec=spec, chance=0.9, max_labels=80, seed=0)
    assert sorted(np.sign(mode.values["x"]) for mode in result.failure_modes) == [-1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_scatter_in_numbers_is_noticed(seed):
    task = SCATTER["braking"].seeded(seed)
    space = ranges(**task.parameters)
    result = alframe.learn(space, task.measure, spec=task.spec, max_labels=15, seed=seed)
    assert result.classifier.chance == 0.5


@pytest.mark.parametrize("steps", [2, 6])
def test_scatter_is_noticed_on_a_small_grid(steps):
    rng, axis = np.random.default_rng(0), {"low": 1, "high": steps, "step": 1}

    def oracle(x):
        return {"y": x.sum() + 0.3 * rng.normal()}

    settings = {"spec": {"y": {"max": steps + 1}}, "error": 0.05, "max_labels": 40, "seed": 0}
    result = alframe.learn(ranges(a=axis, b=axis), oracle, **settings)
    assert result.classifier.chance == 0.5 and result.status != "certified"


@pytest.mark.parametrize("axis", [(1, 6), {"low": 1, "high": 6, "step": 1}])
def test_a_smooth_simulator_pays_one_run(axis):
    settings = {"spec": {"y": {"max": 7}}, "max_labels": 30, "seed": 0}
    result = alframe.learn(ranges(a=axis, b=axis), lambda x: {"y": x.sum()}, **settings)
    assert result.history.roles.count("repeat") == 1
    assert np.array_equal(result.classifier.predict(result.history.points), result.history.labels)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1004, 1007])
def test_likely_allows_for_sampling_where_every_point_may_fail(seed):
    low, high = unruly.TASKS["steep"].learn(seed).failure_probability().likely
    assert low < 0.7 < high
