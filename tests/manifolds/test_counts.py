"""Counts and states as random inputs, and correlations as tables and of ranks."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import alframe
from tests.cli.commands import cli, write
from tests.results.runs import ranges

ROAD = {"choices": ["dry", "ice"], "weights": [0.98, 0.02]}
STRENGTH = {"distribution": "normal", "mean": 100, "sd": 8}
LOADS = np.arange(60)
TRUTH = stats.poisson(2).pmf(LOADS) @ stats.norm(100, 8).cdf(10 * LOADS)
SPEC = {"reserve": {"min": 0}}


def bridge(x):
    return {"reserve": x[1] - 10 * x[0]}


@pytest.mark.parametrize(
    ("given", "value", "probability"),
    [
        (stats.poisson(3), 2, stats.poisson(3).pmf(2)),
        ({"distribution": "binom", "n": 10, "p": 0.2, "loc": 5}, 6, stats.binom(10, 0.2).pmf(1)),
        ({"distribution": "geom", "p": 0.5, "high": 3}, 1, 4 / 7),
        ({"values": [5, 1, 5, 9, 7], "weights": [1, 1, 2, 4, 0]}, 5, 3 / 8),
        (stats.randint(1, 7, loc=10), 16, 1 / 6),
        (ROAD, 1, 0.02),
        (STRENGTH | {"step": 4}, 104, stats.norm.cdf(0.75) - stats.norm.cdf(0.25)),
    ],
)
def test_samples_scores_and_masses_follow_the_distribution(given, value, probability):
    space, rng = ranges(x=given), np.random.default_rng(0)
    for points in (space.sample(200_000, rng), space.from_scores(rng.normal(size=(200_000, 1)))):
        assert np.mean(points == value) == pytest.approx(probability, rel=0.06)
    assert space.pdf(np.array([[value]])) == pytest.approx(probability, rel=1e-5)
    assert alframe.random_columns(space) == (0,)
    assert ranges(**space.parameters).box_axes == space.box_axes


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 1])
def test_a_rare_failure_under_a_count(seed, tmp_path):
    space = ranges(n=stats.poisson(2), strength=STRENGTH)
    result = alframe.learn(space, bridge, spec=SPEC, max_labels=60, seed=seed)
    assert result.failure_probability().estimate == pytest.approx(TRUTH, rel=0.15)
    assert (result.history.points[:, 0] % 1 == 0).all()
    result.save_report(tmp_path / "report.html")


@pytest.mark.slow
def test_a_weighted_choice_is_no_setting():
    space = ranges(speed=(10, 50), road=ROAD, u=stats.norm())
    oracle = lambda x: {"reserve": 40 - 15 * x[1] - x[0] + x[2]}  # noqa: E731
    result = alframe.learn(space, oracle, spec=SPEC, max_labels=40, seed=0)
    assert result.failure_probability(at={"speed": 32}).estimate == pytest.approx(0.02, rel=0.05)
    best = result.best(maximize="speed", failure_below=0.01)
    assert best.values == {"speed": pytest.approx(25, abs=0.5)}


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["convex", "monotone"])
@pytest.mark.parametrize("goal", [0.01, 0.1])
def test_a_bound_under_a_count_holds(shape, goal):
    space = ranges(n=stats.poisson(5), strength=STRENGTH)
    options = {"side": "yes"} if shape == "convex" else {"helps": ["strength"], "hurts": ["n"]}
    settings = {"version_space": alframe.version_space(shape, **options), "seed": 0}
    result = alframe.learn(space, bridge, spec=SPEC, failure_below=goal, **settings)
    low, high = result.failure_bounds
    assert low < stats.poisson(5).pmf(LOADS) @ stats.norm(100, 8).cdf(10 * LOADS) < high
    assert result.status == ("certified" if goal == 0.1 else "exceeded")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (stats.rv_histogram(np.histogram([1, 2, 2, 3])), "values"),
        ({"distribution": [1.2, 3.4, 2.2]}, "values"),
        (np.arange(9.0), "values"),
        ({"values": [1, 2], "weights": [1, 2, 3]}, "weights"),
        ({"values": [1, 2], "weights": [1, -1]}, "weights"),
        ({"low": 0, "high": 1, "weights": [1, 1]}, "weights"),
        (ROAD | {"every": True}, "every"),
        ({"distribution": "poisson", "mean": 3}, "mu"),
        (STRENGTH | {"step": 1e-6}, "100,000"),
    ],
)
def test_bad_input_names_the_cause(given, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        ranges(x=given)


THREE = dict.fromkeys("abc", STRENGTH)
PAIRS = {frozenset("ab"): 0.5, frozenset("bc"): -0.25}
FRAME = pd.DataFrame([[1, 0.5, 0], [0.5, 1, -0.25], [0, -0.25, 1]], list("abc"), list("abc"))


def pairs(table):
    space = alframe.manifold("ranges", parameters=THREE, correlations=table)
    return {frozenset(pair): value for *pair, value in space.correlations}


def test_a_square_table_gives_the_same_as_pairs(tmp_path):
    FRAME.to_csv(tmp_path / "full.csv")
    FRAME.to_excel(tmp_path / "full.xlsx")
    FRAME.rename_axis("name").to_parquet(tmp_path / "full.parquet")
    write(tmp_path / "half.csv", "Correlations\n;A;B;C\nA;1;;\nB;0,5;1;\nC;0;-0,25;1\n")
    for table in (FRAME, FRAME.iloc[::-1], FRAME.to_dict(), *tmp_path.iterdir()):
        assert pairs(table) == PAIRS


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (FRAME * 4, "diagonal"),
        (FRAME.iloc[:1], "square"),
        (FRAME.assign(c=[0.1, -0.25, 1]), "two correlations"),
        (FRAME.rename(columns={"c": "d"}), "'d'"),
    ],
)
def test_a_bad_table_names_the_cause(table, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        pairs(table)


def test_rank_correlations_need_no_variance():
    parameters, pair = {"a": stats.invweibull(1.5), "b": (0, 1)}, [("a", "b", 0.6)]
    with pytest.raises(alframe.ArgumentError, match="rank_correlations"):
        alframe.manifold("ranges", parameters=parameters, correlations=pair)
    space = alframe.manifold("ranges", parameters=parameters, rank_correlations=pair)
    points = space.sample(200_000, np.random.default_rng(0))
    assert stats.spearmanr(points).statistic == pytest.approx(0.6, abs=0.005)


def test_a_study_file_names_the_table_and_notices_its_change(tmp_path):
    FRAME.to_csv(tmp_path / "r.csv")
    text = 'settings = {max_labels = 5}\n[manifold]\nname = "ranges"\nrank_correlations = "r.csv"\n'
    study = write(tmp_path / "s.toml", text + "parameters = {a = [0, 1], b = [0, 1], c = [0, 1]}")
    cli(f"ask {study}")
    FRAME.replace(0.5, 0.4).to_csv(tmp_path / "r.csv")
    with pytest.warns(UserWarning, match="correlations have changed"):
        alframe.cli.study.Study(study).learner().close()
