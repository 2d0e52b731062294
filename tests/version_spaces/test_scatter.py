"""Oracles that answer differently each time, against closed forms."""

import numpy as np
import pytest
from scipy.stats import norm

import alframe

SQUARE = alframe.manifold("ranges", parameters={"x": (0, 1), "y": (0, 1)})
LINE = alframe.manifold("ranges", parameters={"x": (0, 1)})
ROWS = np.random.default_rng(5).random((4000, 2))
SPEC = {"level": {"max": 0.5}}


def gauge(seed, spread=0.1):
    rng = np.random.default_rng(seed)
    return lambda x: {"level": x[0] + spread * rng.normal()}


def verdicts(seed):
    measure = gauge(seed)
    return lambda x: measure(x)["level"] < 0.5


def true_rate(rows):
    return norm.cdf((0.5 - rows[:, 0]) / 0.1)


@pytest.fixture(scope="module")
def measured():
    return alframe.learn(SQUARE, gauge(0), spec=SPEC, chance=0.9, max_labels=100, seed=0)


def test_the_region_is_where_the_share_passes(measured):
    assert np.mean(measured.classifier.predict(ROWS) != (true_rate(ROWS) >= 0.9)) < 0.04
    near = abs(measured.classifier.pass_rate(ROWS) - 0.9) < 0.02
    assert true_rate(ROWS)[near].mean() == pytest.approx(0.9, abs=0.05)
    (edge,) = measured.edges("x", at={"y": 0.5})
    assert edge.likely[0] < 0.5 - 0.1 * norm.ppf(0.9) < edge.likely[1] < edge.likely[0] + 0.15
    assert (edge.yes, edge.no, measured.error_bound) == (None, None, None)
    assert "at least 90% of runs pass" in str(measured)


def test_one_answer_does_not_settle_its_point(measured):
    assert set(measured.predict(measured.history.points).sources) == {"predicted"}
    assert not measured.suspects


def test_the_failure_probability_counts_runs_and_not_the_region(measured):
    failure = measured.failure_probability()
    assert failure.estimate == pytest.approx(0.5, abs=0.05)
    assert failure.likely[0] < 0.5 < failure.likely[1]
    assert measured.failure_probability(at={"x": 0.3}).estimate == pytest.approx(0.023, abs=0.025)


def test_a_saved_classifier_keeps_its_rates(measured, tmp_path):
    measured.classifier.save(tmp_path / "saved.json")
    loaded = alframe.Classifier.load(tmp_path / "saved.json")
    assert loaded.pass_rate(ROWS) == pytest.approx(measured.classifier.pass_rate(ROWS))
    assert loaded.chance == 0.9


def test_repeats_confirm_one_setting_and_refuse_another(measured):
    safe = measured.check(gauge(1), 60, within={"x": 0.2, "y": 0.5})
    unsafe = measured.check(gauge(1), 60, within={"x": 0.48, "y": 0.5})
    assert safe.limit <= 0.1 < 1 - norm.cdf(0.2) <= unsafe.limit


@pytest.mark.slow
def test_two_limits_count_together():
    rng = np.random.default_rng(0)

    def both(x):
        return {"a": x[0] + 0.1 * rng.normal(), "b": x[1] + 0.1 * rng.normal()}

    spec = {"a": {"max": 0.6}, "b": {"max": 0.6}}
    result = alframe.learn(SQUARE, both, spec=spec, chance=0.8, max_labels=100, seed=0)
    rates = norm.cdf((0.6 - ROWS) / 0.1).prod(axis=1)
    assert np.mean(result.classifier.predict(ROWS) != (rates >= 0.8)) < 0.03
    assert result.classifier.pass_rate([[0.6, 0.6]])[0] == pytest.approx(0.25, abs=0.15)


@pytest.mark.slow
def test_guessing_is_learned():
    rng = np.random.default_rng(0)

    def forced_choice(x):
        return rng.random() < 0.5 + 0.5 * norm.cdf((x[0] - 0.6) / 0.05)

    result = alframe.learn(LINE, forced_choice, chance=0.75, max_labels=200, seed=0)
    assert result.edges("x")[-1].estimate == pytest.approx(0.6, abs=0.06)
    assert result.classifier.pass_rate([[0.3]])[0] == pytest.approx(0.5, abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("spec", [SPEC, None])
def test_scatter_is_noticed_with_no_option(spec):
    oracle = gauge(0) if spec else verdicts(0)
    result = alframe.learn(SQUARE, oracle, spec=spec, max_labels=100, seed=0)
    assert "half of the runs pass" in " ".join(str(result).split())
    assert np.abs(result.classifier.pass_rate(ROWS) - true_rate(ROWS)).mean() < 0.08


def test_an_exact_oracle_keeps_the_exact_model():
    result = alframe.learn(SQUARE, lambda x: x[0] + x[1] ** 2 < 0.7, max_labels=60, seed=0)
    assert set(result.classifier.pass_rate(ROWS)) == {0, 1}
    (edge,) = result.edges("x", at={"y": 0.5})
    assert edge.likely[0] <= 0.45 <= edge.likely[1] < edge.likely[0] + 0.05


def test_a_proof_gives_its_bracket_as_likely():
    result = alframe.learn(LINE, lambda x: x[0] < 0.3, version_space="polytope", error=0.01, seed=0)
    (edge,) = result.edges("x")
    assert edge.yes <= edge.likely[0] <= 0.3 <= edge.likely[1] <= edge.no


def test_a_new_chance_costs_no_run(tmp_path):
    settings = {"spec": SPEC, "max_labels": 60, "journal": tmp_path / "runs.db", "seed": 0}
    first = alframe.learn(LINE, gauge(0), chance=0.9, **settings)
    second = alframe.Learner(LINE, chance=0.1, **settings).result()
    assert second.n_labels == 60
    assert second.edges("x")[0].estimate - first.edges("x")[0].estimate == pytest.approx(
        0.2 * norm.ppf(0.9), abs=0.07
    )


def test_repeated_examples_are_all_kept(tmp_path):
    settings = {"chance": 0.9, "max_labels": 9, "journal": tmp_path / "runs.db"}
    runs = [([0.5], True), ([0.5], False), ([0.5], True)]
    for examples in (runs[:2], runs, runs):
        with alframe.Learner(LINE, examples=examples, **settings) as learner:
            assert len(learner.result().history.examples) == len(examples)


def test_an_error_goal_is_refused_or_given_up():
    with pytest.raises(alframe.ArgumentError, match="within"):
        alframe.Learner(LINE, chance=0.9, error=0.01)
    result = alframe.learn(LINE, gauge(0), spec=SPEC, error=0.01, seed=0)
    assert result.status == "precision"
    assert "set chance" in result.reason
    assert result.error_bound is None or result.error_bound > 0.08  # which no rule can beat


def test_scatter_refutes_a_proof():
    monotone = alframe.version_space("monotone", hurts=["x"])
    result = alframe.learn(LINE, gauge(0), spec=SPEC, version_space=monotone, error=0.01, seed=0)
    assert result.status == "refuted"
    assert "chance=0.9" in result.reason


def test_random_inputs_beside_scatter():
    space = alframe.manifold("ranges", parameters={"x": norm(0.2, 0.05), "y": (0, 1)})
    result = alframe.learn(space, gauge(0), spec=SPEC, chance=0.9, max_labels=120, seed=0)
    low, high = result.failure_probability().likely
    assert low < norm.sf(0.3 / np.hypot(0.05, 0.1)) < high < 0.05
