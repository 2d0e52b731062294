"""`Result.check`."""

import functools
import pickle
import shutil
import warnings

import numpy as np
import pytest
from scipy import stats

import alframe
from alframe.statistics import looks

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
POINTS = np.random.default_rng(5).random((4000, 2))


def right(x):
    return x[0] > 0.3


def test_a_check_never_draws_the_points_that_became_examples():
    rng = np.random.default_rng(0)
    cells = rng.random((30, 30)) < 0.5

    def patchy(x):
        return cells[int(x[0] * 30), int(x[1] * 30)]

    first = alframe.learn(SQUARE, patchy, version_space="model", max_labels=5, seed=0)
    pairs = first.check(patchy, 100, seed=0).pairs
    second = alframe.learn(
        SQUARE, patchy, version_space="model", max_labels=5, seed=0, examples=pairs
    )
    check = second.check(patchy, 100, seed=0)
    assert not {x.tobytes() for x, _ in pairs} & {x.tobytes() for x, _ in check.pairs}
    assert np.mean(second.classifier.predict(POINTS) != list(map(patchy, POINTS))) <= check.limit
    assert stats.binom.cdf(check.mistakes, 100, check.limit) == pytest.approx(0.05)


@pytest.mark.parametrize("seed", [None, 3])
def test_a_check_resumes_from_the_journal(tmp_path, seed):
    settings, calls = {"max_labels": 12, "seed": 0, "journal": tmp_path / "j"}, []

    def fragile(x):
        calls.append(x)
        if len(calls) == 25:
            raise RuntimeError("the bench is on fire")
        return right(x)

    with pytest.raises(alframe.OracleError) as error:
        alframe.learn(SQUARE, right, **settings).check(fragile, 40, seed=seed)
    result = alframe.learn(SQUARE, right, **settings)
    check = result.check(fragile, 40, seed=seed)
    assert (len(error.value.pairs), len(check.pairs), len(calls), result.n_labels) == (
        24,
        40,
        41,
        12,
    )
    result.check(fragile, 40, seed=seed)
    assert len(calls) == (81 if seed is None else 41)


@pytest.mark.slow
@pytest.mark.parametrize("version_space", ["smooth", "polytope"])
def test_a_check_that_contradicts_a_certificate_withdraws_it(tmp_path, version_space):
    settings = {"error": 0.1, "seed": 0, "journal": tmp_path / "j", "version_space": version_space}
    result = alframe.learn(SQUARE, right, **settings)
    assert not result.check(right, 50, seed=0).contradiction and result.status == "certified"
    check = result.check(lambda x: x[0] > 0.7, 50, seed=0)
    assert "contradicted" in check.contradiction
    assert (result.status, result.error_bound) == ("refuted", None)
    assert "certified" not in str(result) and not result.certain(POINTS).any()
    for read_only in (True, False):
        settings["journal"] = alframe.Journal(tmp_path / "j", read_only=read_only)
        with alframe.Learner(SQUARE, **settings) as learner:
            later = learner.result()
        assert later.status != "certified" and later.error_bound is None
        assert "contradicted" in later.reason + "".join(later.notes)
        assert len(later.history.examples) == 50


@pytest.mark.parametrize("journal", [False, True])
def test_a_learner_that_is_still_open_hears_of_it(tmp_path, journal):
    path = tmp_path / "j" if journal else None
    with alframe.Learner(SQUARE, error=0.1, seed=0, journal=path) as learner:
        while not learner.done:
            learner.tell(query := learner.ask(), right(query.point))
        learner.result().check(lambda x: x[0] > 0.7, 50)
        assert learner.result().error_bound is None and not learner.done


def test_a_pickled_result_can_be_checked(tmp_path):
    result = alframe.learn(SQUARE, right, max_labels=15, seed=0, journal=tmp_path / "j")
    check = pickle.loads(pickle.dumps(result)).check(right, 30, seed=0)
    points, labels = zip(*check.pairs, strict=True)
    assert (check.n, check.mistakes) == (30, np.sum(result.classifier.predict(points) != labels))


def test_repeats_at_one_setting_limit_its_failure_rate():
    result, rng = alframe.learn(SQUARE, right, max_labels=8, seed=0), np.random.default_rng(0)
    clean = result.check(right, 29, within={"a": 0.5, "b": 0.25})
    assert clean.limit < 0.1 < result.check(right, 28, within={"a": 0.5, "b": 0.5}).limit
    assert [x.tolist() for x, _ in clean.pairs] == [[0.5, 0.25]] * 29
    flaky = result.check(lambda x: rng.random() > 0.2, 200, within={"a": 0.1, "b": 0})
    assert 0.2 <= flaky.limit < 0.3 and not flaky.contradiction
    with pytest.raises(alframe.ArgumentError, match="within must give a value to 'b'"):
        result.check(right, 5, within={"a": 0.5})


def test_parameters_with_a_distribution_stay_random_within_a_setting():
    space = alframe.manifold("ranges", parameters={"limit": (0, 3), "load": stats.norm()})
    result = alframe.learn(space, lambda x: x[1] < x[0], max_labels=8, seed=0)
    check = result.check(lambda x: x[1] < x[0], 2000, within={"limit": 1}, confidence=0.999, seed=0)
    assert stats.norm.sf(1) <= check.limit < 0.21


SETTING = {"a": 0.5, "b": 0.5}


@pytest.mark.slow
@pytest.mark.parametrize("journal", [False, True])
def test_repeated_checks_count_all_their_points_and_show_in_the_report(tmp_path, journal):
    settings = {"max_labels": 8, "seed": 0, "journal": tmp_path / "j" if journal else None}
    result, rng, runs = alframe.learn(SQUARE, right, **settings), np.random.default_rng(0), []

    def flaky(x):
        runs.append(rng.random() > 0.136)
        return runs[-1]

    for _ in range(40):
        result = alframe.learn(SQUARE, right, **settings) if journal else result
        check = result.check(flaky, 29, within=SETTING)
        assert (check.n, check.mistakes) == (len(runs), runs.count(False))
    assert 0.136 < check.limit < 0.22 and result.n_labels == 8
    result = alframe.learn(SQUARE, right, **settings) if journal else result
    result.save_report(tmp_path / "page.html")
    for view in (" ".join(result.report().split()), (tmp_path / "page.html").read_text()):
        assert f"{check.mistakes} of 1,160" in view and "a=0.5, b=0.5" in view


@pytest.mark.slow
@pytest.mark.parametrize(("n", "p"), [(29, 0.136), (29, 0.0982), (10, 0.3), (60, 0.03)])
def test_no_number_of_looks_rules_out_the_truth_more_often_than_allowed(n, p):
    """Exactly: the probability of every count of mistakes that has not yet ruled it out."""
    each, ruled_out = stats.binom.pmf(range(n + 1), n, p), 0.0
    for first in np.flatnonzero(each > 1e-4):
        alive = np.eye(n + 1)[first] * each[first]
        for size in range(n, 12 * n, n):
            for count in np.flatnonzero(alive > 1e-12):
                if looks.limit((first, n), (count, size), 0.95) >= p:
                    break
                ruled_out, alive[count] = ruled_out + alive[count], 0
            alive = np.convolve(alive, each)
    assert 0.005 < ruled_out <= 0.05


def test_an_oracle_that_has_become_worse_does_not_hide_behind_earlier_checks():
    result, rng = alframe.learn(SQUARE, right, max_labels=8, seed=0), np.random.default_rng(0)
    assert result.check(right, 1000, within=SETTING).limit < 0.003
    assert result.check(lambda x: rng.random() > 0.5, 20, within=SETTING).limit > 0.5


def test_an_oracle_that_seems_new_each_time_gets_no_second_look():
    result = alframe.learn(SQUARE, right, max_labels=8, seed=0)
    result.check(lambda x: False, 29, within=SETTING)
    assert result.check(lambda x: True, 29, within=SETTING).limit > 0.5


def test_a_result_does_not_hold_its_learners_journal(tmp_path):
    result = alframe.Learner(SQUARE, max_labels=3, journal=tmp_path / "j").result()
    assert alframe.learn(SQUARE, right, max_labels=3, journal=tmp_path / "j").n_labels == 3
    assert result.n_labels == 0


def test_a_refuted_run_recommends_no_point():
    settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    result = alframe.learn(SQUARE, lambda x: np.hypot(*(x - 0.5)) < 0.3, **settings)
    assert (result.status, result.safest, result.window()) == ("refuted", None, None)


def test_a_reader_sees_that_crashes_have_spent_the_budget(tmp_path):
    def crashing(x):
        if x[1] < 0.4:
            raise alframe.Failure
        return right(x)

    ran = alframe.learn(SQUARE, crashing, max_labels=20, seed=0, journal=tmp_path / "j")
    journal = alframe.Journal(tmp_path / "j", read_only=True)
    same, more = (alframe.Learner(SQUARE, max_labels=n, journal=journal).result() for n in (20, 30))
    assert ran.n_labels < 20 and ran.status == "budget" and more.status == "running"
    assert (same.status, same.reason) == (ran.status, ran.reason)


def test_a_check_of_one_choice_never_answers_for_another(tmp_path):
    for choices, mistakes in ((["safe", "fast"], 0), (["fast", "safe"], 30)):
        space = alframe.manifold("ranges", parameters={"mode": {"choices": choices}, "a": (0, 1)})
        with warnings.catch_warnings(action="ignore"):
            result = alframe.Learner(space, max_labels=0, journal=tmp_path / "j").result()
        oracle = functools.partial(lambda x, names: names[int(x[0])] == "safe", names=choices)
        check = result.check(oracle, 30, within={"mode": choices[0], "a": 0.5}, seed=0)
        assert check.mistakes == mistakes


def test_a_point_of_a_grid_is_asked_as_often_as_it_is_drawn():
    space = alframe.manifold("ranges", parameters={"a": {"low": 0, "high": 9, "step": 1}})
    result, calls = alframe.learn(space, lambda x: x[0] > 3, max_labels=8, seed=0), []
    check = result.check(lambda x: calls.append(x) or x[0] > 3, 50)
    assert len(calls) == 50 and check.premise is None


def test_a_check_is_shown_only_for_what_it_tested(tmp_path):
    def study(sd=1, **settings):
        parameters = {"a": (0, 1), "b": {"distribution": "normal", "mean": 0, "sd": sd}}
        space = alframe.manifold("ranges", parameters=parameters)
        with warnings.catch_warnings(action="ignore"):
            return alframe.learn(space, right, max_labels=8, journal=tmp_path / "j", **settings)

    result = study(seed=0)
    result.check(right, 20), result.check(right, 20, within={"a": 0.9})
    assert [check.of for check in study().checks] == ["error", "failure"]
    assert [check.of for check in study(chance=0.99).checks] == ["failure"]
    assert study(sd=5).checks == []


def test_a_run_that_raises_counts_when_the_check_resumes():
    result, calls = alframe.learn(SQUARE, right, max_labels=8, seed=0), []

    def oracle(x):
        calls.append(x)
        return 1 / (len(calls) != 5) > 0

    with pytest.raises(alframe.OracleError):
        result.check(oracle, 20, within=SETTING)
    assert (result.check(oracle, 20, within=SETTING).mistakes, len(calls)) == (1, 20)


def test_a_killed_check_withdraws_the_proof_for_every_result(tmp_path):
    def killed(point, answer):
        if not answer and point[0] > 0.5:
            shutil.copy(tmp_path / "j", tmp_path / "killed")
            raise alframe.Quit

    settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    with alframe.Learner(SQUARE, journal=tmp_path / "j", **settings) as learner:
        while not learner.done:
            learner.tell(query := learner.ask(), right(query.point))
        first, second = learner.result(), learner.result()
        first.check(lambda x: right(x) and x[0] < 0.7, 100, seed=0, callback=killed)
    assert first.status == second.status == "refuted"
    reader = alframe.Journal(tmp_path / "killed", read_only=True)
    assert alframe.Learner(SQUARE, journal=reader, **settings).result().status == "refuted"
