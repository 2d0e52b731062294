import pytest


@pytest.fixture
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_plots(monkeypatch):
    """They are most of a report's cost."""
    monkeypatch.setattr("alframe.cli.report._plot", lambda *_: ())
