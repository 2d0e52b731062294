"""What the first release wrote. Never regenerate these files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import alframe
from tests.released.cases import JOURNALS, MANIFOLDS, oracle_for

HERE = Path(__file__).parent


@pytest.mark.slow
@pytest.mark.parametrize("name", JOURNALS)
def test_a_journal_stands_where_it_stood_and_goes_on(name, tmp_path):
    path = Path(shutil.copy(HERE / "files" / f"journal-1-{name}.db", tmp_path))
    stood = json.loads((HERE / "files" / "results.json").read_text())[name]
    space, settings = MANIFOLDS[JOURNALS[name][0]], JOURNALS[name][1]
    before = path.read_bytes()
    with alframe.Learner(space, journal=path, **settings) as learner:
        stored = learner.result()
        assert len(learner.pending) == 1
    assert path.read_bytes() == before
    assert stored.n_labels == stood["n_labels"]
    assert stored.error_bound == pytest.approx(stood["bound"])
    if "noise" not in settings:
        assert np.allclose(np.hstack(stored.classifier.normals), np.hstack(stood["normals"]))
    oracle = oracle_for(space, settings.get("noise", 0))
    result = alframe.learn(space, oracle, journal=path, **settings)
    assert result.status == ("certified" if "error" in settings else "budget")
    assert np.array_equal(result.history.points[: stored.n_labels], stored.history.points)
    points = space.sample(50_000, np.random.default_rng(0))
    wrong = result.classifier.predict(points) != oracle.classifier.predict(points)
    assert wrong.mean() <= settings.get("error", 0.02)
    assert alframe.Learner(space, journal=path, **settings).n_labels == result.n_labels


@pytest.mark.parametrize("name", ["steps", "product", "pool", "stereographic"])
def test_a_classifier_loads(name):
    loaded = alframe.Classifier.load(HERE / "files" / f"classifier-1-{name}.json")
    points = MANIFOLDS[name].sample(2000, np.random.default_rng(0))
    expected = oracle_for(MANIFOLDS[name]).classifier.predict(points)
    assert np.array_equal(loaded.predict(points), expected) and 0 < expected.mean() < 1
