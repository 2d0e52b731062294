"""docs/how-to/after-a-refutation.md, against the real gzip."""

import csv
import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.cli.commands import cli

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "gzip"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    for file in [*EXAMPLE.glob("*.toml"), EXAMPLE / "fits.py"]:
        shutil.copy(file, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)


@pytest.mark.slow
def test_the_audit_refutes_an_exact_line_and_the_estimate_goes_on_from_its_answers():
    refuted = cli("run exact.toml --json", code=4)
    assert refuted["error_bound"] is None
    assert cli("report estimate.toml --json")["n_labels"] == refuted["n_labels"]
    estimate = cli("run estimate.toml --json")
    assert (estimate["status"], estimate["confidence"]) == ("certified", 0.95)
    (edge,) = cli("edges estimate.toml photo_bytes --at readings=7000 --json")["edges"]
    assert edge["estimate"] == pytest.approx(36_800, abs=4000)  # a twentieth of the range


@pytest.mark.slow
def test_with_a_tolerance_gzip_agrees_with_every_proven_verdict(tmp_path):
    result = cli("run tolerant.toml --json")
    assert (result["status"], result["n_audited"]) == ("certified", 20)
    sample = cli("check-sample tolerant.toml --n 20 --seed 0 --json")["answers"]
    verdicts = cli(f"predict tolerant.toml {sample} --json")["verdict"]
    with (tmp_path / sample).open(encoding="utf-8-sig") as file:
        labels = [row["label"] for row in csv.DictReader(file)]
    proven = {pair for pair in zip(verdicts, labels, strict=True) if pair[0] != "undecided"}
    assert proven == {("yes", "yes"), ("no", "no")}
