"""`alframe new-plugin` and `alframe check`. `.ci/plugins` installs the packages for real."""

import contextlib
import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from alframe import ArgumentError
from alframe.cli import app

KINDS = ["manifold", "density", "version-space", "version-space --curved", "oracle"]


def alframe(folder, *arguments):
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    return subprocess.run(
        [sys.executable, "-m", "alframe", *arguments],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )


def install(folder, name, edit=lambda source: source):
    """Put a generated package where `alframe` above finds it, as an installer would."""
    project = tomllib.loads((folder / name / "pyproject.toml").read_text())["project"]
    module = project["entry-points"]["alframe"][name]
    record = folder / "site" / f"{module}-0.1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(f"Name: {project['name']}\nVersion: 0.1.0\n")
    (record / "entry_points.txt").write_text(f"[alframe]\n{name} = {module}\n")
    source = (folder / name / "src" / f"{module}.py").read_text()
    (folder / "site" / f"{module}.py").write_text(edit(source))


def in_process(folder, *arguments):
    """Quicker, where no plugin has to be discovered."""
    with contextlib.chdir(folder):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def generate(folder, name, kind):
    output = in_process(folder, "new-plugin", name, "--kind", *kind.split(), "--json")
    return json.loads(output)["files"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_new_plugin_obeys_the_laws(tmp_path, kind):
    files = generate(tmp_path, "mine-2", kind)
    assert {Path(file) for file in files} == {
        path.relative_to(tmp_path) for path in tmp_path.rglob("*") if path.is_file()
    }
    install(tmp_path, "mine-2")
    done = alframe(tmp_path, "check", "mine-2", "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["kind"], report["passed"]) == (0, kind.split()[0], True), report
    assert "is_seeded" in {check["law"] for check in report["checks"] if check["status"] == "ok"}
    assert {path.name for path in tmp_path.iterdir()} == {"mine-2", "site"}
    if kind in ("manifold", "density"):
        assert len((tmp_path / "site/alframe_mine_2.py").read_text().splitlines()) <= 40


@pytest.mark.slow
def test_a_broken_law_is_shown_with_exit_code_1(tmp_path):
    generate(tmp_path, "mine", "density")
    install(tmp_path, "mine", lambda source: source.replace("2 * rng.beta", "2 * np.random.beta"))
    done = alframe(tmp_path, "check", "mine", "peak=5")
    assert done.returncode == 1
    assert "broken    mine: " in done.stdout
    assert "smallest example:" in done.stdout
    assert "Traceback" not in done.stderr


def test_a_plugin_for_another_hook_version_gets_a_clear_message(tmp_path):
    generate(tmp_path, "mine", "oracle")
    install(tmp_path, "mine", lambda source: source.replace("API = 1", "API = 2"))
    done = alframe(tmp_path, "check", "mine")
    assert done.returncode == 1
    assert "written for hook interface version 2" in done.stderr


@pytest.mark.slow
def test_the_kind_and_failing_options_choose_the_oracle(tmp_path):
    generate(tmp_path, "box", "oracle")
    install(tmp_path, "box")
    assert "--kind" in alframe(tmp_path, "check", "box").stderr
    done = alframe(tmp_path, "check", "box", "--kind", "oracle", "--failing", "limit=nan")
    assert "broken    box: failures_are_not_answers" in done.stdout


@pytest.mark.slow
@pytest.mark.parametrize(("name", "unchecked"), [("estimator", 0), ("prompt", 1)])
def test_built_ins_need_no_options_and_no_keyboard(tmp_path, name, unchecked):
    done = alframe(tmp_path, "check", name)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.endswith(f"0 broken, {unchecked} unchecked\n")


def test_nothing_is_written_if_one_file_exists(tmp_path):
    (tmp_path / "mine/tests").mkdir(parents=True)
    (tmp_path / "mine/tests/test_laws.py").write_text("my work")
    done = alframe(tmp_path, "new-plugin", "mine", "--kind", "oracle")
    assert done.returncode == 2
    assert "test_laws.py" in done.stderr
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["my work"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["new-plugin", "../up", "--kind", "oracle"], "lower-case letters"),
        (["new-plugin", "sphere", "--kind", "manifold"], "taken by alframe"),
        (["new-plugin", "oracles", "--kind", "oracle"], "alframe_oracles is taken"),
        (["check", "spere"], "Did you mean 'sphere'"),
        (["check", "sphere", "dim=0"], "dim must be"),
        (["check", "sphere", "3"], "KEY=VALUE"),
        (["check", "bounded-ratio"], "needs the option 'max_ratio'"),
    ],
)
def test_mistakes_are_explained(tmp_path, arguments, message):
    with pytest.raises(ArgumentError, match=message):
        in_process(tmp_path, *arguments)
    assert not list(tmp_path.iterdir())
