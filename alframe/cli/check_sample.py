"""`alframe check-sample`."""

import itertools
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.analysis.window import why_no_window
from alframe.cli import arguments
from alframe.cli.app import Exit, JsonFlag, StudyFile, Workers, app, emit, remark
from alframe.cli.best import best_or_exit
from alframe.cli.run import asking
from alframe.cli.study import Study
from alframe.cli.window import FailureBelow, Including, Proven
from alframe.errors import ArgumentError
from alframe.geometry import Array


@app.command()
def check_sample(
    path: StudyFile,
    n: Annotated[int, typer.Option(min=1, max=10**6, help="How many random points to ask.")] = 300,
    within: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="Repeat one setting, and limit how often it fails."
        ),
    ] = None,
    window: Annotated[
        bool, typer.Option("--window", help="Ask inside the window, and at its worst corners.")
    ] = False,
    best: Annotated[
        bool,
        typer.Option("--best", help="Build units of the best design, and limit how many fail."),
    ] = False,
    including: Including = None,
    proven: Proven = None,
    failure_below: FailureBelow = None,
    confidence: Annotated[float, typer.Option(help="How sure the limit is.")] = 0.95,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats a sample.")] = None,
    workers: Workers = 1,
    as_json: JsonFlag = False,
) -> None:
    """Ask the oracle at random points, for a limit on the error that assumes nothing.

    The answers go into the journal, so the same command resumes a check that was cut short. A
    further check of the same thing adds its points to the earlier ones. A check that contradicts
    the study's bound withdraws it, and exits with 4.

    With --window, the options of `alframe window` choose the same window as there. If a corner
    fails, the exit code is 1.
    """
    if window + best + bool(within) > 1:
        raise ArgumentError("give one of --window, --best and --within")
    if not window and (including or proven is not None or failure_below is not None):
        raise ArgumentError("the options that choose a window need --window")
    study = Study(path)
    study.require_journal()
    values = arguments.included(study.points, including) or None
    setting = study.points.named(arguments.given(study.points, within, "--within")) or None
    with study.learner() as learner:
        result, oracle = learner.result(), study.oracle()
        box = result.window(values, proven=proven, failure_below=failure_below) if window else None
        if window and not box:
            reason = why_no_window(result.findings, bool(values), proven)
            raise ArgumentError(f"there is no window: {reason}")
        design = best_or_exit(result, {}, as_json) if best else None
        try:
            with asking(study):
                how: dict[str, Any] = {"confidence": confidence, "seed": seed, "workers": workers}
                check = result.check(oracle, n, within=box or design or setting, **how)
        except BaseException as error:
            _write_answers(study, vars(error).get("pairs", []))
            raise
    data = check.data() | {"limit": check.limit, "answers": _write_answers(study, check.pairs)}
    text = f"{check.statement}."
    if box:
        data["window"] = box.data()
        text += " None of its worst corners failed." * (not check.failed_corners)
    emit(as_json, data, text)
    if check.contradiction:
        remark(f"The study is no longer certified, since {check.contradiction}")
        raise typer.Exit(Exit.REFUTED)
    if not check.pairs:
        remark("error: the oracle answered at none of the points")
    if check.failed_corners or not check.pairs:
        raise typer.Exit(Exit.FAILED)


def _write_answers(study: Study, pairs: list[tuple[Array, Any]]) -> str | None:
    """As a table of its own, which can be a study's examples."""
    if not pairs:
        return None
    names = (study.path.with_name(f"{study.name}-sample-{k}.csv") for k in itertools.count(1))
    output: Path = next(name for name in names if not name.exists())
    study.logbook.write(output, [study.logbook.row(*pair) for pair in pairs])
    remark(f"The sample's {len(pairs)} answers are in {output}.")
    return str(output)
