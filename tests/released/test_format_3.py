"""Files of journal format 3 and classifier format 3. Never regenerate them."""

import json
import shutil
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import alframe
from tests.released.format_3 import STUDIES
from tests.released.stored import FILES, read_as_it_stood

RECORDED = json.loads((FILES / "results-3.json").read_text())


@pytest.mark.parametrize("name", STUDIES)
def test_a_journal_stands_where_it_stood(name, tmp_path):
    read_as_it_stood(f"journal-3-{name}.db", STUDIES[name], RECORDED[name], tmp_path)


@pytest.mark.parametrize("name", STUDIES)
def test_a_classifier_predicts_as_it_did(name):
    loaded, stood = alframe.Classifier.load(FILES / f"classifier-3-{name}.json"), RECORDED[name]
    assert loaded.pass_rate(stood["rows"]) == pytest.approx(stood["pass_rates"], abs=1e-6)


def test_an_old_check_of_a_setting_counts_toward_the_next(tmp_path):
    path = Path(shutil.copy(FILES / "journal-3-scatter.db", tmp_path))
    with sqlite3.connect(path) as file:
        rows = file.execute("SELECT point FROM sample_answers").fetchall()
    space, _, settings = STUDIES["scatter"]
    setting = space.values(np.frombuffer(rows[0][0]))
    for added in (5, 10):  # the first upgrades the file
        with alframe.Learner(space, journal=path, **settings) as run:
            check = run.result().check(lambda x: False, 5, within=setting)
        assert check.n in (added, len(rows) + added)
    with sqlite3.connect(path) as file:
        (draws,) = file.execute("SELECT count(*) FROM events WHERE kind = 'draw'").fetchone()
    assert draws == len(rows) + 10
