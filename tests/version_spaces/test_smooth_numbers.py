"""`smooth` with a spec."""

import numpy as np
import pytest

import alframe
from tests.simulators import AWKWARD, TASKS
from tests.simulators.shapes import below, bowl


def learn(task, labels, oracle=None, **settings):
    space = alframe.manifold("ranges", parameters=task.parameters)
    settings = {"spec": task.spec, "max_labels": labels, "seed": 0} | settings
    return alframe.learn(space, oracle or task.measure, **settings)


@pytest.mark.slow
def test_it_learns_a_power_grid_and_its_nearest_limits_in_few_runs():
    task = TASKS["grid3"]
    result = learn(task, 22)
    assert task.error(result.classifier.predict) < 0.005
    points = task.from_unit(task.truth[0][:2000])
    measured = task.simulate(points)
    broken = {
        "voltage >= 0.95": measured["voltage"].min(axis=1) < 0.95,
        "voltage <= 1.05": measured["voltage"].max(axis=1) > 1.05,
        "loading <= 100": measured["loading"].max(axis=1) > 100,
    }
    alone = np.sum(list(broken.values()), axis=0) == 1
    for limit, fails in broken.items():
        assert result.limits[limit] == pytest.approx(fails.mean(), abs=0.05)
        assert np.mean(result.nearest_limit(points[fails & alone]) == limit) > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "most"),
    [("decades", 0.003), ("infinite", 0.01), ("clipped", 0.04), ("flag", 0.06), ("hole", 0.03)],
)
def test_it_learns_from_awkward_numbers(name, most):
    assert AWKWARD[name].error(learn(AWKWARD[name], 40).classifier.predict) < most


def test_false_is_a_no_as_nan_is():
    task = AWKWARD["hole"]

    def oracle(point):
        measured = task.measure(point)
        return False if np.isnan(measured["y"]) else measured

    assert np.array_equal(learn(task, 18, oracle).history.points, learn(task, 18).history.points)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_size_of_the_numbers_does_not_matter(scale):
    task = below("scaled", 3, 0.6 * scale, lambda *x: bowl(*x) * scale)
    assert task.error(learn(task, 22).classifier.predict) < 0.02


def test_a_constant_measurement_does_no_harm():
    task = TASKS["ball2"]
    spec = task.spec | {"fixed": {"min": 0, "max": 3}}
    result = learn(task, 22, lambda x: task.measure(x) | {"fixed": 3.0}, spec=spec)
    assert task.error(result.classifier.predict) < 0.01


@pytest.mark.slow
def test_a_curve_of_many_elements_is_learned_with_few_faces():
    angles = np.linspace(0, 2 * np.pi, 300)
    task = below(
        "fan",
        2,
        0.35,
        lambda a, b: np.outer(a - 0.5, np.cos(angles)) + np.outer(b - 0.5, np.sin(angles)),
    )
    classifier = learn(task, 30).classifier
    assert task.error(classifier.predict) < 0.02
    assert int(classifier.rule.split()[4]) <= 10


@pytest.mark.slow
def test_a_resume_asks_what_an_unbroken_run_does(tmp_path):
    task = TASKS["pid"]
    learn(task, 26, journal=tmp_path / "run.db")
    resumed = learn(task, 29, journal=tmp_path / "run.db")
    assert np.array_equal(resumed.history.points, learn(task, 29).history.points)
