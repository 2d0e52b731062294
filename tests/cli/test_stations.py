"""Several processes on one study, and oracles that fail or are killed."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from alframe.cli.study import Study
from tests.cli.commands import cli, in_new_process, read, write

pytestmark = pytest.mark.usefixtures("in_empty_folder")

SQUARE = """
[manifold]
name = "ranges"
parameters = { a = [0, 1], b = [0, 1] }
[settings]
max_labels = 24
seed = 0
"""
STATION = """
import contextlib, io, json, sys, time
from alframe.cli import main

def alframe(*arguments):
    sys.argv = ["alframe", *arguments, "--wait", "600", "--json"]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        try:
            main()
        except SystemExit as end:
            assert not end.code
    return json.loads(output.getvalue())

print(flush=True)
sys.stdin.read()
for _ in range(3):
    while not (reply := alframe("ask", "s.toml", "--new"))["queries"]:
        assert not reply["done"]  # the audit waits for the open questions
        time.sleep(0.1)
    (query,) = reply["queries"]
    label = query["values"]["a"] > 0.7 * query["values"]["b"]
    alframe("tell", "s.toml", str(label), "--id", str(query["id"]))
    print(json.dumps([query["id"], list(query["values"].values()), label]))
"""


def with_script(script, text=SQUARE, options=""):
    arguments = json.dumps(["sh", "-c", script])
    return write("s.toml", f'{text}[oracle]\nname = "command"\narguments = {arguments}\n{options}')


@pytest.mark.slow
def test_eight_stations_lose_and_double_nothing():
    write("s.toml", SQUARE)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    stations = [subprocess.Popen([sys.executable, "-c", STATION], **pipes) for _ in range(8)]
    for station in stations:
        station.stdout.readline()
    for station in stations:  # all start at once
        station.stdin.close()
    told = [json.loads(line) for station in stations for line in station.stdout]
    assert [station.wait() for station in stations] == [0] * 8
    history = Study(Path("s.toml")).result().history
    stored = zip(history.ids, history.points.tolist(), history.labels.tolist(), strict=True)
    assert sorted(told) == sorted(map(list, stored))
    assert len({tuple(point) for _, point, _ in told}) == 24


def test_new_questions_run_out_before_the_study_is_done():
    study = Study(write("s.toml", SQUARE.replace("24", "2")))
    assert [cli("ask s.toml --new --json")["queries"][0]["id"] for _ in range(2)] == [0, 1]
    assert cli("ask s.toml --new --json") == {"done": False, "queries": []}
    with study.learner():
        assert "another learner" in cli("tell s.toml yes --id 0 --wait 0.05", code=1)
    cli("tell s.toml yes --id 0")
    cli("tell s.toml no --id 1")
    assert "Question 0" in cli("undo s.toml --id 0")
    assert study.result().history.ids == (1,)
    assert "no answer to undo" in cli("undo s.toml --id 0", code=2)


@pytest.mark.parametrize("labels", [3, 24])
def test_a_run_in_which_every_question_failed_never_succeeds(labels):
    text, skipping = SQUARE.replace("24", str(labels)), "skip_failures = true"
    with_script("exit 9", text, skipping)
    for _ in range(2):
        assert "failed" in cli("run s.toml --quiet", code=1)
    with_script(
        "test -e asked && exit 9; touch asked; echo yes", SQUARE.replace("24", "3"), skipping
    )
    assert cli("run s.toml --quiet --json")["n_failed"] == 2
    assert cli("run s.toml --quiet --json", code=1)["n_labels"] == 1
    assert "none of the points" in cli("check-sample s.toml --n 2", code=1)
    assert not list(Path().glob("*sample*"))


def test_workers_that_are_kept_busy():
    with_script("echo yes")
    assert cli("run s.toml --workers 3 --keep-busy --quiet --json")["n_labels"] == 24
    check = cli("check-sample s.toml --n 9 --workers 3 --json")
    assert (check["mistakes"], len(read(check["answers"]))) == (0, 9)


@pytest.mark.slow
def test_a_killed_check_keeps_every_answer():
    spec = SQUARE + "spec = { v = { max = 1 } }\n"
    script = "echo >> calls; n=$(wc -l < calls); [ $n = 5 ] && kill -9 $PPID; "
    with_script(script + "[ $n = 1 ] && echo no || echo v = $n", spec)
    cli("ask s.toml")
    cli("tell s.toml v=0")
    in_new_process("check-sample s.toml --n 9", code=-signal.SIGKILL)
    answers = cli("check-sample s.toml --n 9 --json")["answers"]
    assert [row["v"] for row in read(answers)] == [
        "",
        *(f"{n}.0" for n in (2, 3, 4, *range(6, 11))),
    ]
