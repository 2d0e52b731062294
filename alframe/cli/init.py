"""`alframe init`."""

import json
import sys
from importlib import resources
from pathlib import Path
from typing import Annotated

import typer

from alframe.cli.app import JsonFlag, app, emit
from alframe.errors import ArgumentError


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("study.toml"),
    as_json: JsonFlag = False,
) -> None:
    """Write a commented study file that runs as it is."""
    template = resources.files("alframe.cli").joinpath("study.toml").read_text(encoding="utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace('"python"', json.dumps(sys.executable, ensure_ascii=False)))
    except FileExistsError:
        raise ArgumentError(f"{path} exists already; give another name") from None
    emit(as_json, {"study": str(path)}, f"Wrote {path}. Next: alframe run {path}")
