import json
import os
import subprocess
import sys

import pytest

import alframe

GOOD = """
import alframe
class Yes(alframe.Oracle):
    def __call__(self, point):
        return True
@alframe.hookimpl
def alframe_components():
    return {"yes": Yes}
"""
FAULTY = {
    "crashes": ("raise RuntimeError('no driver')", "no driver"),
    "exits": ("raise SystemExit(3)", "SystemExit"),
    "misspelt": (GOOD.replace("alframe_components", "alframe_component"), "'alframe_component'"),
    "unmarked": (GOOD.replace("@alframe.hookimpl", ""), "hookimpl"),
    "squatter": (GOOD.replace('"yes": Yes', '"extra": Yes, "simulated": Yes'), "taken by alframe"),
    "future": ("ALFRAME_API = 2" + GOOD, "version 2"),
    "abstract": (GOOD.replace("__call__", "call"), "does not implement __call__"),
}


def python(*arguments, path=""):
    environment = {**os.environ, "PYTHONPATH": str(path)}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, env=environment, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.slow
def test_faulty_plugins_are_named_and_harm_no_other(tmp_path):
    sources = {name: source for name, (source, _) in FAULTY.items()} | {"good": GOOD}
    for name, source in sources.items():
        (tmp_path / f"a_{name}.py").write_text(source)
        (info := tmp_path / f"a_{name}-2.0.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: a_{name}\nVersion: 2.0\n")
        (info / "entry_points.txt").write_text(f"[alframe]\n{name} = a_{name}\n")
    listed = json.loads(python("-m", "alframe", "plugins", "--json", path=tmp_path))
    by_name = {plugin["name"]: plugin for plugin in listed}
    assert {name for name, plugin in by_name.items() if plugin["error"]} == set(FAULTY)
    for name, (_, cause) in FAULTY.items():
        assert cause in by_name[name]["error"]
    assert (by_name["yes"]["package"], by_name["yes"]["version"]) == ("a_good", "2.0")
    assert by_name["simulated"]["package"] == "alframe" and "extra" not in by_name
    assert by_name["euclidean"]["options"] == ["dim", "chart", "center", "scale"]
    assert "no driver" in python("-m", "alframe", "plugins", path=tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("metadata", [None, "", "Version: 2.0\n"])
def test_a_package_without_metadata_harms_nothing(tmp_path, metadata):
    (tmp_path / "bare.py").write_text(GOOD)
    (info := tmp_path / "bare-2.0.dist-info").mkdir()
    (info / "entry_points.txt").write_text("[alframe]\nbare = bare\n")
    if metadata is not None:
        (info / "METADATA").write_text(metadata)
    listed = json.loads(python("-m", "alframe", "plugins", "--json", path=tmp_path))
    packages = {plugin["name"]: plugin["package"] for plugin in listed}
    assert (packages["yes"], packages["sphere"]) == ("unknown", "alframe")


def test_discovery_is_light():
    script = "import sys, alframe; alframe.plugins(); print(*sys.modules)"
    heavy = {"scipy", "matplotlib", "sklearn", "pandas", "joblib", "rich", "hypothesis"}
    assert not heavy & set(python("-c", script).split())


def test_a_script_registers_a_plugin():
    script = GOOD + (
        "import sys; alframe.register(sys.modules[__name__]); alframe.register({'aye': Yes})\n"
        "space = alframe.manifold('euclidean', dim=1)\n"
        "print(*(alframe.learn(space, name, max_labels=3).n_labels for name in ('yes', 'aye')))"
    )
    assert python("-c", script).split() == ["3", "3"]
    with pytest.raises(alframe.PluginError, match="four interfaces"):
        alframe.register({"number": int})


def test_unknown_names_get_the_nearest():
    with pytest.raises(alframe.ArgumentError, match="Did you mean 'sphere'"):
        alframe.manifold("Sphear", dim=2)
    with pytest.raises(alframe.ArgumentError, match="Did you mean 'center'"):
        alframe.manifold("euclidean", dim=2, centre=1)
    with pytest.raises(alframe.ArgumentError, match="needs the option 'dim'"):
        alframe.Learner("sphere", error=0.1)
