"""Where the oracle crashes or skips."""

import numpy as np
import pytest
from scipy.stats import norm

import alframe

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
SPEC = {"y": {"max": 1.4}}


def learn(crashes, space=SQUARE, raises=alframe.Failure, **settings):
    crashed = []

    def oracle(x):
        if crashes(x):
            crashed.append(x)
            raise raises("no result")
        return {"y": x[0] + x[1]}

    settings = {"spec": SPEC, "max_labels": 40, "seed": 0} | settings
    return alframe.learn(space, oracle, **settings), np.array(crashed)


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"raises": alframe.Skip},
        {"workers": 3},
        {"chance": 0.9},
        {"version_space": "polytope"},
        {"version_space": alframe.version_space("monotone", hurts=["a", "b"])},
    ],
)
def test_advice_keeps_out_of_where_runs_crash(settings):
    result, crashed = learn(lambda x: x[0] < 0.3, **settings)
    window, failure = result.window(), result.failure_probability()
    assert not window.contains(crashed).any()
    assert window.limits["a"][0] >= 0.3 and window.share > 0.12  # the best holds 0.30
    assert result.safest.values["a"] > 0.45
    assert failure.unanswered == pytest.approx(0.3, abs=0.06)
    assert failure.likely[1] > 0.3 + 0.18


def test_every_view_shows_it(tmp_path):
    result, _ = learn(lambda x: x[0] < 0.3, max_labels=25)
    result.save_report(tmp_path / "report.html")
    for text in (str(result), repr(result.window()), (tmp_path / "report.html").read_text("utf-8")):
        assert "no answer" in text
    assert result.as_dict()["n_unanswered"] > 0


@pytest.mark.slow
def test_time_outs_count_toward_the_likely_failure_probability():
    space = alframe.manifold("ranges", parameters={"a": norm(), "b": norm()})
    result, _ = learn(lambda x: x[1] < -2, space, spec={"y": {"max": 4.24}})
    failure = result.failure_probability()
    assert failure.estimate == pytest.approx(norm.sf(3), rel=0.1)
    assert failure.unanswered == pytest.approx(norm.sf(2), rel=0.3)
    assert norm.sf(2) + norm.sf(3) < failure.likely[1] < 0.08
    assert result.failure_probability(at={"b": -3}).unanswered == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_crashes_by_chance_cost_the_window_little(seed):
    rng = np.random.default_rng(seed)
    result, crashed = learn(lambda _: rng.random() < 0.15, seed=seed)
    assert len(crashed) == result.n_failed > 0
    assert result.window().share > 0.9 * 0.49
    assert result.failure_probability().unanswered == 0


def test_a_mended_oracle_frees_the_window(tmp_path):
    is_broken = iter(range(25))
    crashes = lambda x: next(is_broken, None) is not None and x[0] < 0.3  # noqa: E731
    first, _ = learn(crashes, journal=tmp_path / "runs.db", max_labels=25)
    second, _ = learn(crashes, journal=tmp_path / "runs.db")
    assert first.n_failed > 2 and second.n_failed == 0
    assert second.window().share == pytest.approx(0.49, abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_resuming_does_not_forget_where_runs_crash(seed, tmp_path):
    rng = np.random.default_rng(seed)
    settings = {"journal": tmp_path / "runs.db", "max_labels": 30, "seed": seed}
    for _ in range(4):
        result, _ = learn(lambda x: x[1] < 0.25 or rng.random() < 0.1, **settings)
        assert result.window().limits["b"][0] >= 0.25

    with alframe.Learner(SQUARE, spec=SPEC, **settings) as learner:
        assert learner.result().window().limits["b"][0] >= 0.25


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_a_crash_in_a_check_is_told_from_chance_too(seed):
    rng, settings = np.random.default_rng(seed), {"error": 0.05, "max_labels": 200, "seed": seed}
    result, _ = learn(lambda x: np.hypot(*(x - 0.3)) < 0.1 or rng.random() < 0.05, **settings)
    assert not result.window().contains([[0.3, 0.3]])[0]
    result, _ = learn(lambda _: rng.random() < 0.03, **settings)
    assert result.window().share > 0.9 * 0.49


def test_a_boundary_among_crashes_does_not_end_the_run():
    result, _ = learn(lambda x: x.sum() > 1.1)
    assert sum(high for _, high in result.window().limits.values()) <= 1.1


def test_a_proof_says_that_it_speaks_of_points_without_an_answer():
    shape = alframe.version_space("monotone", hurts=["a", "b"])
    result, _ = learn(lambda x: x[0] < 0.3, version_space=shape, max_labels=20)
    assert "no answer" in result.premise


@pytest.mark.slow
def test_a_tail_that_crashes_ends_a_bound_on_failure_with_its_reason():
    space = alframe.manifold("ranges", parameters={"a": norm(), "b": norm()})
    settings = {"spec": {"y": {"max": 6.5}}, "failure_below": 1e-4, "max_labels": 400}
    result, _ = learn(lambda x: x.sum() > 3.5, space, version_space="convex", **settings)
    assert result.status != "certified"
    assert result.failure_probability().likely[1] > norm.sf(3.5 / 2**0.5)


def test_a_density_that_cannot_sample_does_no_harm():
    density = alframe.density("bounded-ratio", max_ratio=2)
    result, _ = learn(lambda x: x[0] < 0.3, density=density, version_space="polytope")
    assert "no answer" in result.report()
