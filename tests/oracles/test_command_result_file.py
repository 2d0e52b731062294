"""`command` with a file of results."""

import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import alframe
from alframe_oracles.command import Command
from tests.cli.commands import cli, write

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")

LINE = alframe.manifold("euclidean", dim=1)
SPEC = (alframe.Limit("delay", "max", 1.0),)


@pytest.fixture(autouse=True)
def study_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ask(oracle, x=0.0, spec=SPEC):
    return oracle.answer(alframe.Query(0, np.array([x]), LINE, spec=spec))


def read(name, content, spec=SPEC, **options):
    Path("source").write_bytes(content if isinstance(content, bytes) else content.encode())
    script = f"cp source {name}; echo delay = 99"
    return ask(Command(["sh", "-c", script, "{x0}"], result_file=name, **options), spec=spec)


@pytest.mark.parametrize(
    ("name", "content", "delay"),
    [
        ("r.json", json.dumps({"run": "a", "timing": {"worst": {"delay": 2}}}, indent=2), 2),
        ("r", '\ufeff{\r\n "delay": [1, 2],\r\n "old": {"delay": 7}\r\n}', [1, 2]),
        ("r.json", '{"steps": [{"t": 0, "delay": 1}, {"t": 1, "delay": 3}]}', [1, 3]),
        ("r.jsonl", '{"delay": 1}\n{"delay": 3}\n', [1, 3]),
        ("r.csv", "mode,Delay\nfast,2\n", 2),
        ("r.csv", "t;delay\n0;1,5\n1;2,5\n", [1.5, 2.5]),
        ("r.csv", "t, delay\n0, 1.5D+00\n1, 0.15-270\n2, NaN\n3,\n", [1.5, 0.15e-270, np.nan]),
        ("r.csv", "name,value,unit\nenergy,4,J\ndelay,2.5,s\n", 2.5),
        ("r.csv", "delay,2.5\nenergy,4\n", 2.5),
        ("r.csv", "energy;4\ndelay;2,5\n", 2.5),
        ("r.txt", "# run 7\ndelay = 1\ndelay = 2.5d0\n", 2.5),
        ("r.txt", "delay = 2\r\n".encode("utf-16"), 2),
    ],
)
def test_each_form_gives_its_numbers(name, content, delay):
    np.testing.assert_equal(read(name, content)["delay"], delay)


def test_a_file_may_hold_a_label_a_log_or_a_path_of_names():
    assert read("verdict", "PASS\n", spec=()) is True
    assert read("r.log", "took 4.5 ms", patterns={"delay": r"took (\S+) ms"}) == {"delay": 4.5}
    spec = (alframe.Limit("b.delay", "max", 1),)
    assert read("r.json", '{"a": {"delay": 1}, "b": {"delay": 2}}', spec)["b.delay"] == 2


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("r.json", '{"a": {"delay": 1}, "b": {"delay": 2}}', "more than once"),
        ("r.json", '{"delay": 1, "en', "not JSON"),
        ("r.json", "", "not JSON"),
        ("r.json", '[{"delay": 1}, {"t": 2}]', "plain number"),
        ("r.csv", "t,delay\n", "plain number"),
        ("r.csv", "t,delay\n0,1\n1,\n2,1\n", "plain number"),
        ("r.csv", "t,dealy\n0,1\n", "Did you mean 'dealy'"),
        ("r.csv", "t;delay\n0;1.200\n", "thousands"),
        ("r.csv", "name,min,max\ndelay,1,2\n", "more than one"),
        ("r.txt", "energy = 1", "no line 'delay"),
    ],
)
def test_a_file_that_leaves_doubt_is_a_failure(name, content, cause):
    with pytest.raises(alframe.OracleError, match=cause):
        read(name, content)


@pytest.mark.parametrize("name", ["out/r.txt", "{here}/out/r.txt"])
def test_a_stale_or_missing_file_is_a_failure_and_workers_do_not_collide(name):
    Path("out").mkdir()
    idle = Command(["true", "{x0}"], result_file=name)
    for _ in range(2):
        with pytest.raises(alframe.OracleError, match="did not write"):
            ask(idle)
        write("out/r.txt", "delay = 0")
    busy = Command(["sh", "-c", "echo delay = {x0} > $0; sleep 0.05", name], result_file=name)
    with ThreadPoolExecutor(4) as workers:
        assert list(workers.map(lambda x: ask(busy, x)["delay"], range(1, 5))) == [1, 2, 3, 4]
    assert "here" in name or Path("out/r.txt").read_text() == "delay = 0"


SOLVER = """
import sys
k, u = map(float, sys.argv[1:])
steps = 5 + int(20 * k)
with open("trace.csv", "w") as file:
    print("t,height", file=file)
    for i in range(steps + 1):
        print(i / steps, (k + u) * i / steps, sep=",", file=file)
"""


@pytest.mark.slow
def test_a_study_learns_from_a_series_whose_length_changes():
    write("solve.py", SOLVER)
    study = f"""
        [manifold]
        name = "ranges"
        parameters = {{ k = [0, 1], u = [0, 1] }}
        [oracle]
        name = "command"
        arguments = [{json.dumps(sys.executable)}, "solve.py", "{{k}}", "{{u}}"]
        result_file = "trace.csv"
        [settings]
        max_labels = 15
        seed = 0
        spec = {{ height = {{ max = 1.2 }} }}
    """
    write("s.toml", study)
    assert cli("run s.toml --json")["n_labels"] == 15
    cli("report s.toml")
    points = np.random.default_rng(0).random((2000, 2))
    predicted = alframe.Classifier.load("s-report/classifier.json").predict(points)
    assert np.mean(predicted != (points.sum(axis=1) <= 1.2)) < 0.02
    again = alframe.Learner(
        alframe.manifold("ranges", parameters={"k": (0, 1), "u": (0, 1)}),
        spec={"height": {"max": 1.2}},
        examples="s-report/history.csv",
        max_labels=1,
    )
    examples = again.result().history.examples
    assert [len(a["height"]) for _, a in examples] == [6 + int(20 * x[0]) for x, _ in examples]
    assert len(examples) == 15
