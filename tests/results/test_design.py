"""Designs, against closed forms and against sampling of the simulator itself."""

import functools
import math

import numpy as np
import pytest
from bs4 import BeautifulSoup
from scipy.special import ndtri
from scipy.stats import norm, qmc

import alframe
from alframe.plotting import plot_boundary
from tests.results.runs import ranges
from tests.simulators import DESIGNS
from tests.simulators.design import lognormal, normal

SPACE = ranges(a=(0, 10), b=(0, 10), u=normal(0, sd=1))
SPEC = {"y": {"min": 7}}
CHEAPEST = {"minimize": "cost", "failure_below": 0.05}
LEAST_COST = (7 + norm.isf(0.05)) ** 2 / 1.25
CORNERS = {"values": [-1, 0, 1], "every": True}


def measure(x):
    return {"y": x[0] + x[1] / 2 + x[2], "cost": x[0] ** 2 + x[1] ** 2}


def truth(a, b, sd=1):
    return norm.cdf((7 - a - b / 2) / sd)


def learn(space=SPACE, oracle=measure, **settings):
    return alframe.learn(space, oracle, **{"spec": SPEC, "max_labels": 20, "seed": 0} | settings)


@functools.cache
def plain():
    return learn()


@functools.cache
def aimed():
    return learn(design=CHEAPEST)


@functools.cache
def centred():
    """A unit passes if its part lies within 1.5 of 5, whatever the corner adds."""
    space = ranges(part=normal((2, 9), sd=0.25), t=CORNERS)
    goal, spec = {"minimize": "failure_probability"}, {"y": {"min": 3.5, "max": 6.5}}
    return learn(space, lambda x: {"y": x.sum()}, spec=spec, design=goal)


def test_the_design_space_of_a_plain_study_is_that_of_the_closed_form():
    allowed = plain().design_space(failure_below=0.05)
    rows = np.array([[6, 4], [7, 4], [8, 3], [2, 2]])
    assert allowed.failure_probability(rows) == pytest.approx(truth(*rows.T), rel=0.06)
    assert allowed.predict(rows).labels.tolist() == [False, True, True, False]
    (edge,) = allowed.edges("a", at={"b": 4})
    assert edge.likely[0] < 5 + norm.isf(0.05) < edge.likely[1] < edge.likely[0] + 0.2
    (a, _), (b, _) = (window := allowed.window()).limits.values()
    assert (
        0.035 < truth(a, b) <= 0.052 and window.limits == plain().window(failure_below=0.05).limits
    )


@pytest.mark.slow
def test_no_advice_picks_a_lucky_value_for_a_random_input():
    result = plain()
    assert set(result.safest.values) == {"a", "b"}
    assert result.edges("a", at={"b": 4})[0].estimate == pytest.approx(5 + norm.isf(1e-3), abs=0.05)
    assert result.edges("a", at={"b": 4, "u": 1})[0].estimate == pytest.approx(4, abs=0.02)
    assert result.predict({"a": [6, 9], "b": [4, 4]}).labels.tolist() == [False, True]
    assert "on average over a, b" in result.failure_probability().scope
    assert "0.16" in result.report(at={"a": 6, "b": 4})


@pytest.mark.parametrize("study", [plain, aimed])
def test_the_best_design_is_the_cheapest_that_is_allowed(study):
    best = study().best(**CHEAPEST)
    assert best.objective == pytest.approx(LEAST_COST, rel=0.015)
    low, high = best.failure_probability.likely
    assert low <= truth(**best.values) <= min(high, 0.053)


def test_a_measurement_or_a_setting_can_be_maximised():
    best = plain().best(maximize="y", failure_below=0.05)
    assert best.values == {"a": 10, "b": 10}
    assert plain().best(minimize="a", failure_below=0.05).values["a"] == pytest.approx(3.645, 0.01)


def test_a_unit_fails_if_it_does_at_any_corner():
    best = centred().best()
    assert best.values["part"] == pytest.approx(5, abs=0.02)
    assert best.failure_probability.estimate == pytest.approx(2 * norm.sf(2), rel=0.05)
    one = centred().failure_probability(at={"part": 5, "t": 1})
    assert one.estimate == pytest.approx(norm.sf(2), rel=0.05)
    assert centred().tolerances()["part"].estimate == pytest.approx(2 * norm.sf(4), rel=0.15)


def test_corners_are_not_averaged_without_any_setting():
    space = ranges(u=normal(0, sd=1), t={"low": -1, "high": 1, "every": True})
    result = learn(space, lambda x: {"y": 7.5 + x.sum()})
    assert result.failure_probability().estimate == pytest.approx(norm.cdf(0.5), rel=0.03)


def test_a_check_builds_units_and_runs_each_at_all_corners():
    asked = []

    def oracle(x):
        asked.append(x.copy())
        return {"y": x.sum()}

    check = centred().check(oracle, 1000, within=centred().best(), confidence=0.999, seed=0)
    units = np.reshape(asked, (1000, 3, 2))
    assert (np.ptp(units[..., 0], axis=1) == 0).all() and (units[..., 1] == [-1, 0, 1]).all()
    assert (check.n, check.mistakes) == (1000, np.sum(np.abs(units[:, 0, 0] - 5) > 0.5))
    assert 2 * norm.sf(2) < check.limit < 0.09


def test_tolerances_rank_the_scatters():
    space = ranges(a=normal((4, 12), cv=0.1), u=normal(0, sd=0.3))
    halved = learn(space, lambda x: {"y": x.sum()}).tolerances(at={"a": 9})
    assert list(halved) == ["a", "u"]
    assert halved["a"].estimate == pytest.approx(norm.sf(2 / math.hypot(0.45, 0.3)), rel=0.1)
    assert halved["u"].estimate == pytest.approx(norm.sf(2 / math.hypot(0.9, 0.15)), rel=0.1)


def test_correlated_parts_track_each_other():
    parts = {"p": normal((1, 9), sd=0.5), "q": normal((1, 9), sd=0.5)}
    space = alframe.manifold("ranges", parameters=parts, correlations=[("p", "q", 0.8)])
    result = learn(space, lambda x: {"y": 7 + x[0] - x[1]})
    expected = norm.sf(0.5 / math.sqrt(0.1))
    assert result.failure_probability(at={"p": 5.5, "q": 5}).estimate == pytest.approx(
        expected, 0.05
    )
    assert result.design_space().failure_probability([[5.5, 5]]) == pytest.approx(expected, 0.05)


def test_where_nothing_is_allowed_it_gives_the_threshold_and_the_least_failure():
    result = learn(ranges(a=(0, 8), u=normal(0, sd=1)), lambda x: {"y": x.sum(), "cost": x[0]})
    with pytest.warns(UserWarning, match=r"0\.05.*0\.16"):
        assert result.best(**CHEAPEST) is None


def test_without_random_inputs_it_finds_the_best_passing_setting_on_its_steps():
    parameters = {"a": (0, 10), "n": {"low": 1, "high": 8, "step": 1}, "m": {"choices": ["x", "y"]}}
    limit = {"terms": {"a": 1, "n": 1}, "max": 12}
    space = alframe.manifold("ranges", parameters=parameters, constraints=[limit])

    def beam(x):
        factor = 1 + 1.5 * x[2]
        return {"y": factor * x[0] * x[1] ** 0.5 * 7 / 15, "cost": x[0] * (1 + factor) + 2 * x[1]}

    result = learn(space, beam, design={"minimize": "cost"}, max_labels=30, workers=2)
    assert all(map(space.can_ask, result.history.points))
    values = result.best().values
    assert (values["n"], values["m"]) == (3, "y") and 6 <= values["a"] * 3**0.5 < 6.1


@pytest.mark.slow
def test_it_works_from_yes_and_no():
    goal = {"failure_below": 0.05}
    result = learn(oracle=lambda x: measure(x)["y"] >= 7, spec=None, design=goal, max_labels=80)
    assert result.edges("a", at={"b": 5})[0].estimate == pytest.approx(6.145, abs=0.3)


@pytest.mark.slow
def test_under_chance_the_scatter_of_the_runs_counts_too():
    rng = np.random.default_rng(0)

    def noisy(x):
        return measure(x + np.array([0, 0, rng.normal()]))

    best = learn(oracle=noisy, chance=0.95, design={"minimize": "cost"}, max_labels=100).best()
    assert 0.01 < truth(**best.values, sd=2**0.5) < 0.065


def test_it_works_from_examples_alone():
    result = learn(examples=plain().history.pairs, max_labels=0)
    assert result.best(**CHEAPEST).objective == pytest.approx(LEAST_COST, rel=0.015)


@pytest.mark.slow
def test_it_stays_out_of_crashes():
    def crashing(x):
        if x[0] > 6:
            raise alframe.Failure("diverged")
        return measure(x)

    values = learn(oracle=crashing, design=CHEAPEST, max_labels=40).best().values
    assert 5 < values["a"] <= 6 and truth(**values) < 0.055


@pytest.mark.slow
def test_a_resumed_run_asks_the_same_and_a_changed_goal_keeps_the_answers(tmp_path):
    settings = {"spec": SPEC, "design": CHEAPEST, "max_labels": 20, "seed": 0}
    with alframe.Learner(SPACE, journal=tmp_path / "j", **settings) as learner:
        for _ in range(14):
            learner.tell(query := learner.ask(), measure(query.point))
    points = learn(journal=tmp_path / "j", **settings).history.points
    assert np.array_equal(points, aimed().history.points)
    other = learn(journal=tmp_path / "j", design={"failure_below": 0.01}, max_labels=22)
    assert np.array_equal(other.history.points[:20], points)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the study has changed")
@pytest.mark.parametrize(("goal", "status"), [(1e-3, "certified"), (1e-6, "exceeded")])
def test_one_design_is_bounded_on_the_same_journal(goal, status, tmp_path):
    space = ranges(a=normal((5, 14), cv=0.05), b=(0, 10), u=normal(0, sd=1))
    before = learn(space, journal=tmp_path / "j")
    at, shape = {"a": 10, "b": 2.6}, alframe.version_space("convex", side="yes")
    settings = {"version_space": shape, "failure_below": goal, "max_labels": 400}
    result = learn(space, journal=tmp_path / "j", at=at, **settings)
    low, high = result.failure_bounds
    assert low <= truth(**at, sd=1.25**0.5) <= high and result.status == status
    assert np.array_equal(result.history.points[:20], before.history.points)
    assert "b" not in result.importance and "at a=10, b=2.6" in result.reason


@pytest.mark.slow
def test_the_report_leads_with_the_design_and_draws_only_settings(tmp_path):
    aimed().save_report(tmp_path / "report.html")
    text = BeautifulSoup((tmp_path / "report.html").read_bytes(), "html.parser").get_text()
    assert text.index("Best: a=") < text.index("Which tolerance") < text.index("The design space")
    axes = plot_boundary(plain())
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("a", "b")


@pytest.mark.parametrize(
    ("parameters", "settings", "cause"),
    [
        ({"a": (0, 1)}, {"design": {"minimize": "mass"}, "spec": None}, "not measured"),
        ({"u": normal(0, sd=1) | {"every": True}}, {}, "every"),
        ({"u": normal(0, sd=1)}, {"design": {"failure_below": 0.1}}, "no setting"),
        ({"u": normal((1, 2), sd=1, cv=0.1)}, {}, "cv"),
        ({"u": normal((2, 1), sd=1)}, {}, "below"),
        ({"a": (0, 1)}, {"design": {"minimise": "a"}}, "minimize"),
        ({"a": (0, 1)}, {"design": {"maximize": "failure_probability"}}, "yield"),
        ({"a": (0, 1)}, {"design": {"minimize": "a"}, "error": 0.1}, "max_labels"),
        ({"a": (0, 1)}, {"at": {"a": 0.5}}, "failure_below"),
        ({"a": normal((1, 2), sd=1)}, {"failure_below": 0.1}, "needs at"),
        ({"u": normal(0, sd=1), "t": CORNERS}, {"failure_below": 0.1}, "corner"),
    ],
)
def test_bad_input_is_refused_before_any_run(parameters, settings, cause):
    with pytest.raises(alframe.ArgumentError, match=cause):
        learn(ranges(**parameters), lambda x: pytest.fail("it was run"), **settings)


def test_a_misspelt_objective_costs_one_run():
    asked = []
    with pytest.raises(alframe.ArgumentError, match="cost"):
        learn(oracle=lambda x: asked.append(x) or measure(x), design={"minimize": "cots"})
    assert len(asked) == 1


@pytest.mark.slow
@pytest.mark.parametrize("task", [t for t in DESIGNS.values() if t.best], ids=lambda t: t.name)
def test_the_tasks_are_solved(task):
    settings = {"spec": task.spec, "design": task.goal, "max_labels": task.runs}
    assert task.solves(learn(ranges(**task.parameters), task.measure, **settings).best().values)


def amplifier(r2, rc, re, beta, celsius):
    """Its gain collapses in saturation, where the bias is long out of its limits."""
    drop = 0.7 - 0.002 * (celsius - 27)
    wanted = (12 * r2 / (47 + r2) - drop) / (re + 47 * r2 / (47 + r2) / beta)
    current = np.minimum(wanted, 11.9 / (rc + re))
    gain = np.where(current < wanted, 0.3, rc / (re + 0.026 / wanted))
    return {"gain": gain, "bias": 12 - rc * current}


@pytest.mark.slow
def test_numbers_that_collapse_where_another_limit_is_broken_do_not_spoil_the_design():
    parts = {"r2": normal((6, 14), cv=0.02), "rc": normal((2, 8), cv=0.01)}
    parts |= {"re": normal((0.4, 1.6), cv=0.01), "beta": lognormal(200, cv=0.25)}
    space = ranges(**parts, celsius={"values": [-40, 125], "every": True})
    spec = {"gain": {"min": 4.8, "max": 5.2}, "bias": {"min": 4.5, "max": 7.5}}
    goal = {"minimize": "failure_probability"}
    best = learn(space, lambda x: amplifier(*x), spec=spec, design=goal, max_labels=50).best()
    scores = ndtri(qmc.Sobol(4, seed=0).random_base2(17))
    values = list(best.values.values()) * (1 + scores[:, :3] * [0.02, 0.01, 0.01])
    runs = [amplifier(*values.T, 194 * np.exp(0.246 * scores[:, 3]), t) for t in (-40, 125)]
    fails = np.any([(abs(r["gain"] - 5) > 0.2) | (abs(r["bias"] - 6) > 1.5) for r in runs], axis=0)
    assert fails.mean() < 0.015 and best.failure_probability.likely[1] < 0.03


@pytest.mark.slow
def test_a_setting_must_keep_a_constraint_at_every_corner():
    parameters = {"a": (1, 9), "t": {"values": [0, 3], "every": True}, "u": normal(0, sd=0.1)}
    limit = {"terms": {"a": 1, "t": 1}, "max": 8}
    space = alframe.manifold("ranges", parameters=parameters, constraints=[limit])
    result = learn(space, lambda x: {"y": 14 - x.sum()})
    assert result.best(maximize="a").values["a"] == pytest.approx(4 - 0.309, abs=0.02)
    with pytest.raises(alframe.ArgumentError, match="constraint"):
        result.check(lambda x: pytest.fail("it was run"), within={"a": 6})


def test_a_constraint_among_corners_leaves_some_out():
    limit = {"terms": {"s": 1, "t": 1}, "max": 1}
    parameters = {"a": (0, 9), "s": CORNERS, "t": CORNERS}
    space = alframe.manifold("ranges", parameters=parameters, constraints=[limit])
    result = learn(space, lambda x: {"y": x[0] + 3 - x[1] - x[2]})
    assert result.edges("a")[0].estimate == pytest.approx(5, abs=0.02)


@pytest.mark.slow
def test_a_check_that_contradicts_the_model_withdraws_the_design_and_teaches_it(tmp_path):
    def cracking(x):
        return measure(x) | ({"y": 0} if abs(x[2] - 0.5) < 0.05 else {})

    settings = {"oracle": cracking, "design": CHEAPEST, "journal": tmp_path / "j"}
    result = learn(**settings)
    assert result.check(cracking, 2000, within=result.best(), seed=0).contradiction
    assert result.status == "refuted" and "best " not in result.report()
    assert learn(**settings).history.examples


def test_named_rows_are_designs_where_a_part_has_a_tolerance():
    result = learn(ranges(a=normal((4, 12), sd=0.5)), lambda x: {"y": x[0]}, max_labels=12)
    assert result.predict({"a": [7.2, 9]}).labels.tolist() == [False, True]
    assert result.classifier.predict({"a": [7.2]}).tolist() == [True]
    with pytest.raises(alframe.ArgumentError, match="from 4 to 12"):
        result.tolerances(at={"a": 50})
