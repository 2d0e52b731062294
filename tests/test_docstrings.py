"""The reference is made from the docstrings: their examples run, and they leave nothing out."""

import doctest
import importlib
import inspect
import re
from pathlib import Path

import pytest

import alframe
from alframe import plotting, registry, testing
from alframe_manifolds.two_peaks import two_peaks

ROOT = Path(__file__).parent.parent
BUILT_IN = [plugin for plugin in alframe.plugins() if plugin.package == "alframe"]
FOR_SCIKIT_LEARN = {"get_params", "set_params", "get_metadata_routing"}


def examples():
    for base, pattern in ((ROOT, "alframe/**/*.py"), (ROOT / "plugins", "**/*.py")):
        for path in sorted(base.glob(pattern)):
            if ">>> " in path.read_text("utf-8"):
                name = ".".join(path.relative_to(base).with_suffix("").parts)
                module = importlib.import_module(name.removesuffix(".__init__"))
                # With no globals, an example must import what a reader would have to.
                yield from (t for t in doctest.DocTestFinder().find(module, globs={}) if t.examples)


def functions():
    exported = (vars(m)[name] for m in (alframe, plotting, testing) for name in m.__all__)
    return [*filter(inspect.isfunction, exported), two_peaks]


def methods():
    for owner in (alframe.Learner, alframe.Result, alframe.Classifier):
        for name, method in inspect.getmembers(owner, inspect.isfunction):
            if not name.startswith("_") and name not in FOR_SCIKIT_LEARN:
                yield method


CALLS = [*functions(), alframe.Learner, alframe.Classifier, alframe.Journal]
CALLS += [plugin.component for plugin in BUILT_IN]


def explained(call):
    """The names in the section Parameters that have an indented explanation."""
    section = inspect.getdoc(call).partition("Parameters\n----------\n")[2]
    entries = re.findall(r"^([\w*, ]+?)(?: : .*)?\n    \S", section.partition("\n---")[0], re.M)
    return {name.strip(" *") for entry in entries for name in entry.split(",")}


@pytest.mark.parametrize("example", list(examples()), ids=lambda example: example.name)
def test_examples_give_what_they_show(example, monkeypatch):
    installed = registry.installed()
    monkeypatch.setattr(installed, "components", dict(installed.components))  # one registers
    report = []
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example, out=report.append)
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize("call", [*CALLS, *methods()], ids=lambda call: call.__qualname__)
def test_exactly_the_parameters_are_explained(call):
    shared = explained(alframe.Learner) if call is alframe.learn else set()
    assert explained(call) | shared == inspect.signature(call).parameters.keys() - {"self"}


def test_public_calls_have_examples():
    assert [call for call in CALLS if ">>> " not in call.__doc__] == []


def test_the_reference_has_every_public_name_and_built_in_component():
    pages = {path.stem: path.read_text("utf-8") for path in ROOT.glob("docs/reference/*.md")}
    entries = re.findall(r"^\.\. auto\w+:: [\w.]+\.(\w+)", "".join(pages.values()), re.M)
    assert {*alframe.__all__, *testing.__all__} - {"strategies"} <= set(entries)
    sections = re.findall(r"^### (\S+)\n\n.*\n.*\.(\w+)$", pages["components"], re.M)
    assert set(sections) == {(plugin.name, plugin.component.__name__) for plugin in BUILT_IN}
