"""`alframe new-plugin`."""

import enum
import re
import string
from importlib import resources, util
from pathlib import Path
from typing import Annotated

import typer

from alframe import registry
from alframe.cli.app import JsonFlag, app, emit
from alframe.errors import ArgumentError
from alframe.hookspecs import API_VERSION

NAME = re.compile(r"[a-z][a-z0-9]*(-[a-z0-9]+)*")
LONGEST_NAME = 40


class Kind(enum.StrEnum):
    MANIFOLD = "manifold"
    DENSITY = "density"
    VERSION_SPACE = "version-space"
    ORACLE = "oracle"


@app.command()
def new_plugin(
    name: Annotated[str, typer.Argument(help="The component's name, and the folder's.")],
    kind: Annotated[Kind, typer.Option(help="The interface that it implements.")],
    curved: Annotated[
        bool, typer.Option("--curved", help="A version space for regions that are no planes.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Write a small, working plugin package into the folder NAME. No file is overwritten."""
    if not NAME.fullmatch(name) or len(name) > LONGEST_NAME:
        raise ArgumentError(
            f"a name has up to {LONGEST_NAME} lower-case letters, digits and hyphens and starts "
            f"with a letter, such as my-{kind}; not {name!r}"
        )
    module = f"alframe_{name.replace('-', '_')}"
    if curved and kind is not Kind.VERSION_SPACE:
        raise ArgumentError("--curved goes with --kind version-space")
    folder, stem = Path(name), "curved" if curved else kind.replace("-", "_")
    templates = {
        folder / "pyproject.toml": "pyproject.toml",
        folder / "README.md": "README.md",
        folder / "src" / f"{module}.py": f"{stem}.py",
        folder / "tests" / "test_laws.py": f"test_{kind.replace('-', '_')}.py",
    }
    if existing := [str(path) for path in templates if path.exists() or path.is_symlink()]:
        raise ArgumentError(f"nothing was written, because these exist: {', '.join(existing)}")
    if owner := registry.installed().components.get((kind, name)):
        raise ArgumentError(f"the {kind} name {name!r} is taken by {owner.package}")
    if util.find_spec(module):
        raise ArgumentError(f"the module name {module} is taken. Choose another name")
    words = name if name.endswith(kind) else f"{name}-{kind}"
    values = {
        "name": name,
        "kind": kind,
        "module": module,
        "Class": words.title().replace("-", ""),
        "api": API_VERSION,
    }
    for path in templates:
        path.parent.mkdir(parents=True, exist_ok=True)
    for path, template in templates.items():
        source = resources.files("alframe.cli") / "templates" / f"{template}.template"
        with path.open("x", encoding="utf-8") as file:
            file.write(string.Template(source.read_text(encoding="utf-8")).substitute(values))
    steps = [f"pip install -e ./{name}", f"pytest {name}", f"alframe check {name}"]
    lines = [*(f"wrote {path}" for path in templates), "Next:", *(f"  {step}" for step in steps)]
    emit(as_json, {"files": list(map(str, templates)), "next": steps}, "\n".join(lines))
