import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.simulators import TASKS


def demo(*arguments):
    command = [sys.executable, "-m", "alframe", "demo", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.slow
def test_the_demo_proves_every_row():
    run = demo("--json", "--seed", "1")
    assert run.returncode == 0, run.stderr
    report = json.loads(run.stdout)
    assert (report["status"], report["error_bound"], report["true_error"]) == ("certified", 0, 0)
    assert report["n_proven"] == report["n_rows"] == 569
    assert report["n_labels"] < 400


@pytest.mark.slow
def test_the_grid_demo_keeps_its_bound_with_core_dependencies_only():
    extras = ("sklearn", "matplotlib", "pandas", "pandapower")
    code = (
        f"import sys; sys.modules |= dict.fromkeys({extras}); from alframe.cli import main; main()"
    )
    run = subprocess.run(
        [sys.executable, "-c", code, "demo", "grid"], capture_output=True, text=True, check=False
    )
    assert run.returncode == 0, run.stderr
    bound = re.search(r"^bound +at most ([\d.]+)% .* confidence 0.95$", run.stdout, re.M)
    true_error = re.search(r"^true error +([\d.]+)%", run.stdout, re.M)
    assert float(true_error[1]) <= float(bound[1]) <= 1
    limits = np.array(re.findall(r"(-?[\d.]+) to (-?[\d.]+) MW$", run.stdout, re.M), dtype=float)
    assert limits.shape == (3, 2) and np.ptp(limits, axis=1).prod() > 0.9 * 121.5
    assert TASKS["grid3"].labels(np.random.default_rng(0).uniform(*limits.T, (2000, 3))).all()
    report = Path(run.stdout.splitlines()[-1].partition(": ")[2])
    assert "<image" in report.read_text("utf-8")
    shutil.rmtree(report.parent)
    sites = np.array(re.findall(r"([\d.]+) MW +([\d.]+) MW", run.stdout), dtype=float)
    np.testing.assert_allclose(*sites.T, atol=0.2)
    for alone in np.diag(sites[:, 1]):
        assert TASKS["grid3"].labels(np.outer([0.99, 1.01], alone)).tolist() == [True, False]


def test_a_bad_seed_is_a_mistake():
    run = demo("--seed", "-1")
    assert run.returncode == 2 and "--seed" in run.stderr and "Traceback" not in run.stderr
