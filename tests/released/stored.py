"""The stored files, and what every journal among them must still give."""

import shutil
from pathlib import Path

import pytest

import alframe

FILES = Path(__file__).parent / "files"


def read_as_it_stood(file, study, stood, folder):
    """The result of a copy, which reading must leave unchanged."""
    path = Path(shutil.copy(FILES / file, folder))
    (space, _, settings), before = study, path.read_bytes()
    with alframe.Learner(space, journal=alframe.Journal(path, read_only=True), **settings) as run:
        result = run.result()
    assert path.read_bytes() == before
    assert (result.status, result.history.points.tolist()) == (stood["status"], stood["points"])
    assert result.failure_bounds == pytest.approx(stood["failure_bounds"])
    return result
