"""Files of journal format 4 and classifier format 4. Never regenerate them."""

import json

import pytest

import alframe
from tests.released.format_4 import STUDIES
from tests.released.stored import FILES, read_as_it_stood

RECORDED = json.loads((FILES / "results-4.json").read_text())


@pytest.mark.parametrize("name", STUDIES)
def test_a_journal_stands_where_it_stood(name, tmp_path):
    result = read_as_it_stood(f"journal-4-{name}.db", STUDIES[name], RECORDED[name], tmp_path)
    checks = [(check.n, check.n_checks) for check in result.checks]
    assert checks == ([(20, 2)] if name == "design" else [])


@pytest.mark.parametrize("name", STUDIES)
def test_a_classifier_predicts_as_it_did(name):
    loaded, stood = alframe.Classifier.load(FILES / f"classifier-4-{name}.json"), RECORDED[name]
    assert loaded.decision_function(stood["rows"]) == pytest.approx(stood["scores"], abs=1e-5)
