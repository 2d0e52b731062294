"""Files of journal format 3 and classifier format 3. Never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest

import alframe
from tests.released.format_3 import STUDIES

FILES = Path(__file__).parent / "files"
RECORDED = json.loads((FILES / "results-3.json").read_text())


@pytest.mark.parametrize("name", STUDIES)
def test_a_journal_stands_where_it_stood(name, tmp_path):
    path = Path(shutil.copy(FILES / f"journal-3-{name}.db", tmp_path))
    (space, _, settings), stood, before = STUDIES[name], RECORDED[name], path.read_bytes()
    with alframe.Learner(space, journal=alframe.Journal(path, read_only=True), **settings) as run:
        result = run.result()
    assert path.read_bytes() == before
    assert (result.status, result.history.points.tolist()) == (stood["status"], stood["points"])
    assert result.failure_bounds == pytest.approx(stood["failure_bounds"])


@pytest.mark.parametrize("name", STUDIES)
def test_a_classifier_predicts_as_it_did(name):
    loaded, stood = alframe.Classifier.load(FILES / f"classifier-3-{name}.json"), RECORDED[name]
    assert loaded.pass_rate(stood["rows"]) == pytest.approx(stood["pass_rates"], abs=1e-6)
