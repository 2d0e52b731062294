import json
import subprocess
import sys


def demo(*arguments):
    command = [sys.executable, "-m", "alframe", "demo", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_demo_proves_every_row():
    run = demo("--json", "--seed", "1")
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert (report["status"], report["error_bound"], report["true_error"]) == ("certified", 0, 0)
    assert report["n_proven"] == report["n_rows"] == 569
    assert report["n_labels"] < 400


def test_a_bad_seed_is_a_mistake():
    run = demo("--seed", "-1")
    assert run.returncode == 2 and "--seed" in run.stderr and "Traceback" not in run.stderr
