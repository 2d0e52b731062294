"""docs/real-example.md, against the real gzip."""

import csv
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "gzip"


@pytest.fixture
def cli(tmp_path):
    shutil.copytree(
        EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.journal", "*.csv")
    )

    def run(line, code=0):
        command = [sys.executable, "-m", "alframe", *line.split(), "--json"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == code, done.stderr
        return json.loads(done.stdout)

    return run


def test_the_audit_refutes_an_exact_line_and_the_estimate_goes_on_from_its_answers(cli):
    refuted = cli("run exact.toml", code=4)
    assert refuted["error_bound"] is None
    assert cli("report estimate.toml")["n_labels"] == refuted["n_labels"]
    estimate = cli("run estimate.toml")
    assert (estimate["n_labels"], estimate["error_bound"]) == (40, None)
    assert cli("check-sample estimate.toml --n 40 --seed 0")["limit"] < 0.25


def test_with_a_tolerance_gzip_agrees_with_every_proven_verdict(cli, tmp_path):
    result = cli("run tolerant.toml")
    assert (result["status"], result["n_audited"]) == ("certified", 20)
    sample = cli("check-sample tolerant.toml --n 40 --seed 0")["answers"]
    verdicts = cli(f"predict tolerant.toml {sample}")["verdict"]
    with (tmp_path / sample).open(encoding="utf-8-sig") as file:
        labels = [row["label"] for row in csv.DictReader(file)]
    proven = {pair for pair in zip(verdicts, labels, strict=True) if pair[0] != "undecided"}
    assert proven == {("yes", "yes"), ("no", "no")}
