"""`alframe best` and `alframe tolerances`."""

from collections.abc import Mapping
from typing import Annotated

import typer

from alframe.analysis.design.best import Best, why_none_is_allowed
from alframe.analysis.design.goal import read_goal
from alframe.cli import arguments
from alframe.cli.app import At, Exit, JsonFlag, StudyFile, app, emit, stop_if_refuted
from alframe.cli.study import Study
from alframe.cli.window import FailureBelow
from alframe.loop.result import Result
from alframe.wording import values_text

Objective = Annotated[str | None, typer.Option(metavar="NAME", help="A measurement or a setting.")]


@app.command()
def best(
    path: StudyFile,
    minimize: Objective = None,
    maximize: Objective = None,
    failure_below: FailureBelow = None,
    as_json: JsonFlag = False,
) -> None:
    """Give the best design that the model knows. It costs no run.

    What is left out comes from [settings.design], and without an objective it is the highest yield.
    `check-sample --best` tests it. If no setting is allowed, the exit code is 3.
    """
    result = Study(path, measured=minimize or maximize).result()
    wanted = {"minimize": minimize, "maximize": maximize, "failure_below": failure_below}
    found = best_or_exit(result, wanted, as_json)
    emit(as_json, {"status": str(result.status), "best": found.data()}, repr(found))


def best_or_exit(result: Result, wanted: Mapping[str, object], as_json: bool) -> Best:
    stop_if_refuted(result, "best", as_json)
    if found := result._best(goal := read_goal(wanted)):
        return found
    reason = why_none_is_allowed(result.findings, goal.or_else(result.goal).risk(result.settings))
    data = {"status": str(result.status), "best": None, "reason": reason}
    emit(as_json, data, f"No design: {reason}.")
    raise typer.Exit(Exit.UNFINISHED)


@app.command()
def tolerances(path: StudyFile, at: At = None, as_json: JsonFlag = False) -> None:
    """Give the probability of failure with each parameter's scatter halved. It costs no run.

    It is that of the design in --at, or else of the best one.
    """
    study = Study(path)
    values, result = study.points.named(arguments.given(study.points, at)), study.result()
    stop_if_refuted(result, "tolerances", as_json)
    if not values and result.roles.chosen:
        values = best_or_exit(result, {}, as_json).values
    halved, failure = result.tolerances(values), result.failure_probability(values or None)
    where = f" at {values_text(values, digits=9)}" * bool(values)
    lines = [f"The probability of failure{where} is {failure.brief}."]
    lines += [
        f"With half the scatter of {name} it is {each.brief}." for name, each in halved.items()
    ]
    data = {"status": str(result.status), "at": values, "failure_probability": failure.data()}
    data["tolerances"] = {name: each.data() for name, each in halved.items()}
    emit(as_json, data, "\n".join([*lines, "These are the model's estimates."]))
