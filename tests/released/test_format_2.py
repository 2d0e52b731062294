"""Files of journal format 2 and classifier format 2. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import alframe
from tests.released.format_2 import CLASSIFIERS, JOURNALS
from tests.released.stored import FILES

RECORDED = json.loads((FILES / "results-2.json").read_text())


@pytest.mark.filterwarnings("ignore:.*set aside")
@pytest.mark.parametrize("name", JOURNALS)
def test_a_journal_stands_where_it_stood_and_goes_on(name, tmp_path):
    path = Path(shutil.copy(FILES / f"journal-2-{name}.db", tmp_path))
    (space, oracle, settings), stood = JOURNALS[name], RECORDED["journals"][name]
    before = path.read_bytes()
    with alframe.Learner(space, journal=path, **settings) as learner:
        stored = learner.result()
        assert [query.id for query in learner.pending] == stood["pending"]
    assert path.read_bytes() == before
    history = stored.history
    assert (history.points.tolist(), history.labels.tolist()) == (stood["points"], stood["labels"])
    assert [sorted(each or ()) for each in history.measurements] == stood["measured"]
    assert (len(history.examples), stored.n_failed) == (stood["examples"], stood["failed"])
    assert stored.error_bound == pytest.approx(stood["bound"])
    result = alframe.learn(space, oracle, journal=path, **settings)
    assert result.status == ("certified" if "error" in settings else "budget")
    assert np.array_equal(result.history.points[: len(history)], history.points)


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_a_classifier_predicts_as_it_did(name):
    loaded = alframe.Classifier.load(FILES / f"classifier-2-{name}.json")
    recorded = RECORDED["classifiers"][name]
    assert loaded.predict(recorded["rows"]).tolist() == recorded["labels"]
    scores = np.array(recorded["scores"])  # with the classes as listed, and today they are sorted
    order = [0, 1]
    if classes := json.loads((FILES / f"classifier-2-{name}.json").read_text()).get("classes"):
        order = np.argsort(classes)
        scores = scores[:, order] if scores.ndim > 1 else scores * (1 if order[1] else -1)
    np.testing.assert_allclose(loaded.decision_function(recorded["rows"]), scores, 1e-4)
    if "probabilities" in recorded:
        chances = loaded.predict_proba(recorded["rows"])
        np.testing.assert_allclose(
            chances, np.array(recorded["probabilities"])[:, order], atol=1e-4
        )
