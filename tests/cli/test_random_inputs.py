"""A study file with distributions."""

import json
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from alframe.cli import app

EXAMPLE = Path(__file__).parents[2] / "docs/examples/ngspice"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("ngspice"), reason="it needs ngspice")
def test_the_yield_of_the_chain_agrees_with_brute_force_and_follows_a_change(tmp_path):
    study = shutil.copytree(EXAMPLE, tmp_path / "job") / "yield.toml"

    def run():
        done = CliRunner().invoke(app, ["run", str(study), "--json"])
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    # 117 of 10,000 runs fail in tests/benchmarks/failure_chain.py.
    assert 0.0097 < run()["failure_probability"]["estimate"] < 0.014
    study.write_text(study.read_text("utf-8").replace("sd = 0.04", "sd = 0.02"), "utf-8")
    changed = run()
    assert changed["n_labels"] == 40 and 0 < changed["failure_probability"]["estimate"] < 0.005
