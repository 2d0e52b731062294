import json
import subprocess
import sys

import attrs
import distributed
import pytest
from typer.testing import CliRunner

import alframe
from alframe.cli import app
from alframe.cli.components import parse_component
from alframe.paper.claims import PLATEAU, SOUND
from alframe.paper.experiments import EXPERIMENTS, Experiment
from alframe.simulation import Simulation

SIZES = {"max_labels": 12, "trials": 3, "test_points": 300, "seed": 4}
KINDS = ("csv", "npz", "png")
PAPER_FILES = ("S9.csv", "T10.npz", "figure-4.png", "figure-10.png", "claims.txt")
SMALL = [f"--{name.replace('_', '-')}={value}" for name, value in SIZES.items()]


def run(*arguments):
    command = [sys.executable, "-m", "alframe", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("x", {}),
        (
            "x dim=3  chart=gnomonic on=true off=False",
            {"dim": 3, "chart": "gnomonic", "on": True, "off": False},
        ),
        ("x scale=[1, 2e-3] mean=null", {"scale": [1, 2e-3], "mean": None}),
        ('x p={"a b": [0, 1]} n=1_000', {"p": {"a b": [0, 1]}, "n": 1000}),
        (
            "x p={a = {low = 1, log = true}} q='a  b'",
            {"p": {"a": {"low": 1, "log": True}}, "q": "a  b"},
        ),
    ],
)
def test_options_are_toml_json_or_text(text, options):
    assert parse_component(text) == {"name": "x", **options}


@pytest.mark.parametrize("text", ["x 3", "x dim=", "x =3", "x a=[1, 2", "x a=1 a=2"])
def test_malformed_options_are_refused(text):
    with pytest.raises(alframe.ArgumentError):
        parse_component(text)


@pytest.mark.slow
def test_simulate_gives_what_the_function_gives(tmp_path):
    densities = ["--density", "uniform", "--density", "von-mises kappa=3"]
    choices = ["--version-space", "simplex", "--set", "per_factor=true", *densities]
    done = run("simulate", "torus", "dim=2", *SMALL, *choices, "--out", tmp_path / "a", "--plot")
    expected = alframe.simulate(
        alframe.manifold("torus", dim=2),
        density=["uniform", alframe.density("von-mises", kappa=3)],
        version_space="simplex",
        per_factor=True,
        **SIZES,
    )
    assert (done.returncode, done.stdout) == (0, f"{expected!r}\n")
    assert repr(Simulation.load(tmp_path / "a/curves.npz")) == repr(expected)
    assert len((tmp_path / "a/curves.csv").read_text().splitlines()) == 14
    assert (tmp_path / "a/curves.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_simulate_runs_on_a_dask_scheduler_and_prints_json():
    arguments = ["simulate", "sphere", "dim=2", *SMALL, "--version-space", "posterior", "--json"]
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        remote = run(*arguments, "--dask", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count >= 2
    data = json.loads(remote.stdout)
    local = alframe.simulate({"name": "sphere", "dim": 2}, version_space="posterior", **SIZES)
    assert data["curves"]["angle"]["mean"] == local.curves["angle"].mean.tolist()
    assert data["curves"]["radius"]["mean"] == [None] * 13 and data["trials"] == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["simulate", "spere", *SMALL], "Did you mean 'sphere'"),
        (["simulate", "sphere", "dim=2", *SMALL, "--plot"], "--out"),
        (["simulate", "sphere", "dim=2", *SMALL, "--set", "seed=1"], "seed"),
        (["reproduce", "--quick", "--trials", "5", "--out", "unused"], "not both"),
    ],
)
def test_mistakes_are_named(arguments, cause):
    done = run(*arguments)
    assert done.returncode == 2 and cause in done.stderr and "Traceback" not in done.stderr


@pytest.mark.slow
def test_reproduce_resumes_writes_everything_and_fails_on_a_false_bound(tmp_path):
    saved = EXPERIMENTS[4].run(trials=2, seed=0, workers=1, progress=False)
    attrs.evolve(saved, escapes=1).save(tmp_path / "T5.npz")
    attrs.evolve(saved, escapes=1, seed=1).save(tmp_path / "T10.npz")  # not this run's: redone
    done = run("reproduce", "--trials", 2, "--workers", 1, "--out", tmp_path, "--resume", "--json")
    assert done.returncode == 1, done.stderr
    files = {
        f"{name}.{kind}" for name in ("S9", "S29", "S49", "S79", "T10") for kind in ("csv", "npz")
    }
    files |= {"T5.npz", "claims.txt", *(f"figure-{number}.png" for number in range(4, 11))}
    assert {path.name for path in tmp_path.iterdir()} == files
    findings = json.loads(done.stdout)["findings"]
    assert [f["holds"] for f in findings if f["claim"] == PLATEAU] == [True] * 4
    assert [f["experiment"] for f in findings if f["claim"] == SOUND and not f["holds"]] == ["T5"]
    assert "FAILS  T5     outside it in 1 of 2" in (tmp_path / "claims.txt").read_text()


class Started(Exception):
    pass


def outcome(monkeypatch, *arguments):
    """The error that refuses a command, or `Started` once it would run a trial."""

    def start(*_, **__):
        raise Started

    monkeypatch.setattr(Experiment, "run", start)
    monkeypatch.setattr(alframe.simulation, "simulate", start)
    return CliRunner().invoke(app, list(map(str, arguments))).exception


@pytest.mark.parametrize(
    ("command", "name"),
    [
        *((["simulate", "circle", *SMALL, "--plot"], f"curves.{kind}") for kind in KINDS),
        *((["reproduce"], name) for name in PAPER_FILES),
        *((["reproduce", "--resume"], name) for name in PAPER_FILES),
    ],
)
def test_a_users_file_is_replaced_only_by_force(command, name, tmp_path, monkeypatch):
    (tmp_path / name).write_text("mine")
    refusal = outcome(monkeypatch, *command, "--out", tmp_path)
    assert isinstance(refusal, alframe.ArgumentError)
    assert name in str(refusal) and "--force" in str(refusal)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert isinstance(outcome(monkeypatch, *command, "--out", tmp_path, "--force"), Started)


def test_only_resuming_replaces_what_reproduce_wrote(tmp_path, monkeypatch):
    curves = alframe.simulate("circle", **SIZES)
    for experiment in EXPERIMENTS:
        curves.save(tmp_path / f"{experiment.name}.npz")
    for name in ("S9.csv", "figure-10.png", "claims.txt"):
        (tmp_path / name).write_text("earlier")
    assert "--resume" in str(outcome(monkeypatch, "reproduce", "--out", tmp_path))
    assert isinstance(outcome(monkeypatch, "reproduce", "--out", tmp_path, "--resume"), Started)
