"""`smooth` with many inputs and with many answers."""

import numpy as np
import pytest
from scipy.stats import chi2, norm

import alframe
from alframe_version_spaces.smooth.process import Kernel, Process

NORMAL = {"distribution": "normal", "mean": 0, "sd": 1}
SPEC = {"y": {"min": 0}}
SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})


def learn(size, margin, labels):
    space = alframe.manifold("ranges", parameters={f"x{k}": NORMAL for k in range(size)})
    return alframe.learn(space, lambda x: {"y": margin(x)}, spec=SPEC, max_labels=labels, seed=0)


def assert_found(result, truth, within):
    failure = result.failure_probability()
    assert failure.estimate == pytest.approx(truth, rel=within)
    assert failure.likely[0] <= truth <= failure.likely[1]
    return failure


@pytest.mark.slow
def test_five_inputs_that_matter_are_found_among_200():
    result = learn(
        200, lambda x: 4 - x[[7, 90, 151]].sum() / 3**0.5 - 0.1 * x[33] ** 2 + 0.1 * x[2] ** 2, 80
    )
    d, e = np.random.default_rng(0).standard_normal((2, 2_000_000))
    failure = assert_found(result, norm.sf(4 - 0.1 * d**2 + 0.1 * e**2).mean(), within=0.2)
    assert failure.likely[1] < 4 * failure.likely[0]
    assert set(list(result.importance)[:3]) == {"x7", "x90", "x151"}


@pytest.mark.slow
def test_likely_allows_for_inputs_that_each_matter_too_little_to_be_found():
    weights = np.random.default_rng(0).permutation(1 / np.arange(1, 121))
    result = learn(120, lambda x: 4 - x @ weights / np.linalg.norm(weights), 70)
    assert_found(result, norm.sf(4), within=0.5)


@pytest.mark.slow
def test_many_inputs_may_each_bend_a_little_and_the_classifier_is_saved(tmp_path):
    result = learn(40, lambda x: 80 - x @ x, 60)
    assert_found(result, chi2.sf(80, 40), within=0.15)
    points = np.random.default_rng(0).normal(0, 1.4, (200, 40))
    result.classifier.save(tmp_path / "rule.json")
    scores = alframe.Classifier.load(tmp_path / "rule.json").decision_function(points)
    assert scores == pytest.approx(result.classifier.decision_function(points), abs=1e-6)


@pytest.mark.slow
def test_one_run_beyond_a_cliff_is_traced_to_its_input():
    result = learn(60, lambda x: 4 - x[:3].sum() / 3**0.5 - 10 * (x[7] > 3), 200)
    assert_found(result, norm.sf(3) + norm.sf(4), within=0.3)


@pytest.mark.slow
@pytest.mark.parametrize(("size", "n_limits"), [(60, 1), (12, 12)])
def test_a_design_among_many_inputs_fails_as_often_as_allowed(size, n_limits):
    parameters = {"w": (1, 10)} | {f"x{k}": NORMAL for k in range(size)}
    spec = {f"y{k}": {"min": 0} for k in range(n_limits)}

    def measure(x):
        loads = x[1:].reshape(n_limits, -1)
        return dict(zip(spec, x[0] - loads.sum(axis=1) / loads.shape[1] ** 0.5, strict=True))

    space = alframe.manifold("ranges", parameters=parameters)
    result = alframe.learn(space, measure, spec=spec, max_labels=2 * size + 20, seed=0)
    best = result.best(failure_below=1e-5, minimize="w")
    assert n_limits * norm.sf(best.values["w"]) == pytest.approx(1e-5, rel=0.2)
    (sampled,) = result.design_space(failure_below=1e-5).failure_probability({"w": [4.5]})
    assert sampled == pytest.approx(n_limits * norm.sf(4.5), rel=0.25)


def wave(x):
    return {"y": np.sin(5 * x[0]) + x[1] - 0.8}


def scattered(x):
    return {"y": wave(x)["y"] + np.random.default_rng(x.view(np.uint32)).normal(0, 0.1)}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:runs at one point")
@pytest.mark.parametrize(
    ("oracle", "settings", "stops"),
    [
        (wave, {"spec": SPEC}, (41, 46, 52)),
        (scattered, {"spec": SPEC, "chance": 0.9}, (43, 47, 52)),
        (lambda x: wave(x)["y"] > 0, {}, (102, 109)),
    ],
    ids=["numbers", "scatter", "labels"],
)
def test_a_run_resumed_within_a_batch_asks_what_an_unbroken_one_does(
    oracle, settings, stops, tmp_path
):
    def asked(labels, **journal):
        result = alframe.learn(SQUARE, oracle, max_labels=labels, seed=0, **settings, **journal)
        return result.history.points

    *_, resumed = [asked(labels, journal=tmp_path / "run.db") for labels in stops]
    assert np.array_equal(resumed, asked(stops[-1]))


def test_many_noisy_centers_give_the_posterior_of_the_textbook():
    rng = np.random.default_rng(0)
    centers, rows = rng.random((600, 2)), rng.random((50, 2))
    kernel, noise = Kernel(np.ones(2), np.ones(2), 1.0, 0.0), rng.uniform(0.01, 0.04, 600)
    inverse = np.linalg.inv(kernel(centers, centers) + np.diag(noise))
    weights = inverse @ (np.sin(3 * centers[:, 0]) + rng.normal(0, noise**0.5))
    cross = kernel(rows, centers)
    exact = np.diag(kernel(rows, rows) - cross @ inverse @ cross.T)
    means, variances, explained = Process(kernel, centers, weights, noise).moments(rows)
    assert explained.shape[1] < 100
    assert (np.abs(means - cross @ weights) < 0.1 * np.sqrt(exact)).all()
    assert variances == pytest.approx(exact, rel=0.1)
