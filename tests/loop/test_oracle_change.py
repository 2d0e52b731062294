"""A journal never lends its certificate to another oracle."""

import functools
import itertools
import os
import sqlite3
import subprocess
import sys

import numpy as np
import pytest

import alframe
from alframe.fingerprint import digest

SQUARE = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
POINTS = np.random.default_rng(5).random((4000, 2))


def above(edge, calls):
    def oracle(x):
        calls.append(x)
        return x[0] > edge

    return oracle


@pytest.fixture
def learn(tmp_path):
    return functools.partial(alframe.learn, SQUARE, error=0.1, seed=0, journal=tmp_path / "j")


@pytest.mark.slow
@pytest.mark.parametrize("version_space", ["smooth", "polytope"])
@pytest.mark.parametrize("edge", [0.7, 0.4])
def test_an_oracle_that_disagrees_stops_the_run_and_loses_the_certificate(
    learn, tmp_path, version_space, edge
):
    learn = functools.partial(learn, version_space=version_space)
    first, calls = learn(above(0.3, [])), []
    for _ in range(2):
        with pytest.raises(alframe.OracleError, match=r"it gave yes at a=0\.\d.*restart=True") as e:
            learn(above(edge, calls))
        assert (e.value.result.status, e.value.result.error_bound) == ("refuted", None)
    assert 0 < len(calls) == len(np.unique(calls, axis=0)) <= 8
    back = learn(above(0.3, calls := []))
    assert (back.status, back.error_bound, calls) == ("certified", first.error_bound, [])

    anew = learn(above(edge, []), restart=True)
    error = np.mean(anew.classifier.predict(POINTS) != (POINTS[:, 0] > edge))
    assert anew.status == "certified" and error <= anew.error_bound
    assert f"{first.n_labels} answers from before the restart" in anew.notes[0]
    with sqlite3.connect(tmp_path / "j") as file:
        (told,) = file.execute("SELECT count(*) FROM events WHERE kind = 'tell'").fetchone()
    assert told == first.n_labels + anew.n_labels
    again = learn(above(edge, calls := []), restart=True)
    assert again.n_labels == anew.n_labels and not calls


def test_an_oracle_that_agrees_earns_a_sampled_bound_afresh(learn):
    first, calls = learn(above(0.3, [])), []

    def rewritten(x):
        calls.append(x)
        return not x[0] <= 0.3

    again = learn(rewritten)
    assert again.status == "certified"
    assert again.history.roles[first.n_labels :].count("check") == again.n_checked >= 30
    assert len(calls) == 8 + again.n_labels - first.n_labels


def test_old_answers_do_not_stand_in_for_a_changed_oracle_at_random_points(tmp_path):
    steps = {"low": 0, "high": 5, "step": 1}
    grid = alframe.manifold("ranges", parameters={"a": steps, "b": steps})
    settings = {"error": 0.05, "seed": 0, "journal": tmp_path / "j"}
    first = alframe.learn(grid, lambda x: x[0] > 2, **settings)
    again = alframe.learn(grid, lambda x: x[0] >= 3, **settings)
    assert again.status == "certified" and again.n_labels >= first.n_labels + 25


def test_a_changed_oracle_is_audited_afresh(learn):
    first = learn(above(0.3, []), version_space="polytope")
    again = learn(lambda x: not x[0] <= 0.3, version_space="polytope")
    assert again.n_labels == first.n_labels + 20 and "oracle changed" in again.assumptions[-1]


def test_changed_numbers_are_a_disagreement_though_the_labels_stay(learn):
    learn = functools.partial(learn, spec={"y": {"min": 0}}, error=None, max_labels=15)
    learn(lambda x: {"y": x[0] - 0.3})
    with pytest.raises(alframe.OracleError, match="the margin of y >= 0 was"):
        learn(lambda x: {"y": 2 * (x[0] - 0.3)})


@pytest.mark.slow
def test_wrong_answers_under_noise_are_no_disagreement(learn):
    rng, settings = np.random.default_rng(0), {"noise": 0.1, "error": None, "max_labels": 60}
    learn(lambda x: (x[0] > 0.3) != (rng.random() < 0.1), **settings)
    learn(lambda x: (x[0] > 0.3) ^ (rng.random() < 0.1), **settings)
    with pytest.raises(alframe.OracleError, match="has changed"):
        learn(lambda x: (x[0] < 0.3) != (rng.random() < 0.1), **settings)


def test_a_reader_with_another_oracle_gets_no_bound(learn, tmp_path):
    learn(above(0.3, []))
    with alframe.Learner(SQUARE, error=0.1, journal=tmp_path / "j") as learner:
        same, other = (alframe.FunctionOracle(above(edge, [])) for edge in (0.3, 0.7))
        assert learner.result(same).status == "certified"
        assert (learner.result(other).status, learner.result(other).error_bound) == (
            "running",
            None,
        )


def test_the_journal_holds_no_constant_of_the_oracle(learn, tmp_path):
    learn(lambda x, token="hunter2": x[0] > 0.3, error=None, max_labels=3)
    assert b"hunter2" not in (tmp_path / "j").read_bytes()


SCRIPT = """
import functools, numpy as np
from alframe.fingerprint import digest
LIMIT, WEIGHTS, OPTIONS, calls, count, cache = 0.3, np.array([1.0, 2]), {"gain": 4}, [], 0, {}
def helper(x): return x * 5
class Bench:
    offset = 6
    def __init__(self, scale): self.scale, self.n, self.log = scale, 0, []
    def read(self, x):
        self.n += 1
        self.log.append(x)
        return x * self.scale + self.offset
bench = Bench(7)
def passes(x, floor=8):
    global count
    count += 1
    calls.append(x)
    cache[x] = helper(x) * OPTIONS["gain"] * WEIGHTS.sum() + bench.read(x) + floor
    return cache[x] > LIMIT and x not in {"a", "b", 9}
oracle = functools.partial(passes, floor=10)
"""


def fingerprint(script):
    names = {"__name__": "users_script"}
    exec(script, names)
    return digest(names["oracle"])


@pytest.mark.parametrize(
    "old", ["0.3", "1.0, 2", ": 4", "* 5", "= 6", "(7)", "=8", ", 9", "=10", "> LIMIT"]
)
def test_a_fingerprint_follows_code_and_constants(old):
    new = old.replace(">", "<") if ">" in old else old[:-1] + "1" + old[-1]
    assert SCRIPT.count(old) == 1 and fingerprint(SCRIPT.replace(old, new)) != fingerprint(SCRIPT)


def test_a_fingerprint_ignores_comments_and_lines():
    assert fingerprint(f"# a comment\n\n{SCRIPT}") == fingerprint(SCRIPT)


def test_a_fingerprint_tells_which_of_two_known_objects_is_used():
    first, second = [0.3], [0.8]
    assert digest(first, second, first) != digest(first, second, second)


def in_a_frame(edge):
    import pandas as pd

    frame = pd.DataFrame({"name": ["edge"], "value": [edge]})
    return lambda x: x[0] > frame["value"][0]


def in_a_dict_that_it_writes(edge):
    state = {"edge": edge, "calls": 0}

    def oracle(x):
        state["calls"] += 1
        return x[0] > state["edge"]

    return oracle


def behind_a_generator(edge):
    edges = (edge for _ in itertools.count())
    return lambda x: x[0] > next(edges)


def behind_a_method(edge):
    get = {"edge": edge}.get
    return lambda x: x[0] > get("edge")


@pytest.mark.parametrize(
    "oracle", [in_a_frame, in_a_dict_that_it_writes, behind_a_generator, behind_a_method]
)
def test_all_that_an_oracle_reads_counts(learn, oracle):
    assert learn(oracle(0.3), version_space="polytope").status == "certified"
    with pytest.raises(alframe.OracleError, match="has changed"):
        learn(oracle(0.8), version_space="polytope")


def test_what_an_oracle_writes_itself_costs_no_question(learn):
    oracle = above(0.3, calls := [])
    first = learn(oracle, version_space="polytope")
    first.check(oracle, 10)
    for same in (oracle, above(0.3, calls := [])):
        assert learn(same, version_space="polytope").n_labels == first.n_labels
    assert not calls


@pytest.mark.slow
def test_a_fingerprint_is_the_same_in_every_process():
    command = [sys.executable, "-c", SCRIPT + "print(digest(oracle))"]
    runs = ({**os.environ, "PYTHONHASHSEED": seed} for seed in "12")
    assert len({subprocess.check_output(command, env=env) for env in runs}) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "body",
    [
        "return x[0] > float(open('threshold.txt').read())",
        "return x[0] > float(FILE.read_text())",
        "import my_thresholds\n    return x[0] > my_thresholds.EDGE",
        "return x[0] > oracle.edge",
        "return x[0] > globals()['EDGE']",
    ],
)
def test_files_imports_and_attributes_count_too(tmp_path, body):
    script = f"""
import pathlib, sys, alframe
FILE, EDGE = pathlib.Path("threshold.txt"), float(sys.argv[1])
def oracle(x):
    {body}
if "oracle.edge" in {body!r}:
    oracle.edge = EDGE
print(alframe.oracle("function", function=oracle).fingerprint())
"""
    (tmp_path / "study.py").write_text(script)

    def fingerprint(edge):
        (tmp_path / "threshold.txt").write_text(edge)
        (tmp_path / "my_thresholds.py").write_text(f"EDGE = {edge}")
        command = [sys.executable, "-B", "study.py", edge]
        return subprocess.check_output(command, cwd=tmp_path)

    assert fingerprint("0.3") == fingerprint("0.3") != fingerprint("0.8")
