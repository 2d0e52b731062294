"""Files of journal format 4 and classifier format 4. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest

import alframe
from tests.released.format_4 import STUDIES

FILES = Path(__file__).parent / "files"
RECORDED = json.loads((FILES / "results-4.json").read_text())


@pytest.mark.parametrize("name", STUDIES)
def test_a_journal_stands_where_it_stood(name, tmp_path):
    path = Path(shutil.copy(FILES / f"journal-4-{name}.db", tmp_path))
    (space, _, settings), stood, before = STUDIES[name], RECORDED[name], path.read_bytes()
    with alframe.Learner(space, journal=alframe.Journal(path, read_only=True), **settings) as run:
        result = run.result()
    assert path.read_bytes() == before
    assert (result.status, result.history.points.tolist()) == (stood["status"], stood["points"])
    assert result.failure_bounds == pytest.approx(stood["failure_bounds"])
    checks = [(check.n, check.n_checks) for check in result.checks]
    assert checks == ([(20, 2)] if name == "design" else [])


@pytest.mark.parametrize("name", STUDIES)
def test_a_classifier_predicts_as_it_did(name):
    loaded, stood = alframe.Classifier.load(FILES / f"classifier-4-{name}.json"), RECORDED[name]
    assert loaded.decision_function(stood["rows"]) == pytest.approx(stood["scores"], abs=1e-5)
