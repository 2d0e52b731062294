"""`alframe window`."""

from typing import Annotated

import typer

from alframe.analysis.window import why_no_window
from alframe.cli import arguments
from alframe.cli.app import Exit, JsonFlag, StudyFile, app, emit
from alframe.cli.study import Study

Including = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="A value that the window must hold. Repeatable."),
]
Proven = Annotated[
    bool | None,
    typer.Option("--proven/--predicted", help="Only a proven window, or the predicted one."),
]
FailureBelow = Annotated[
    float | None,
    typer.Option(help="How often each setting may fail under parameters with distributions."),
]


@app.command()
def window(
    path: StudyFile,
    including: Including = None,
    proven: Proven = None,
    failure_below: FailureBelow = None,
    as_json: JsonFlag = False,
) -> None:
    """Give the largest box of settings in which everything passes.

    It costs no run. `check-sample --window` tests it. If there is none, the exit code is 3, or 4
    for a refuted study.
    """
    study = Study(path)
    values = arguments.included(study.points, including) or None
    result = study.result()
    found = result.window(values, proven=proven, failure_below=failure_below)
    text = (
        repr(found)
        if found
        else f"No window: {why_no_window(result.findings, bool(values), proven)}."
    )
    emit(as_json, {"status": str(result.status), "window": found and found.data()}, text)
    if not found:
        raise typer.Exit(Exit.REFUTED if result.status == "refuted" else Exit.UNFINISHED)
