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
