"""`alframe edges`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.analysis.edges import OUTSIDE, stretches
from alframe.cli import arguments
from alframe.cli.app import At, JsonFlag, StudyFile, app, emit, remark
from alframe.cli.outputs import Force, Outputs, TableOutput, table_outputs
from alframe.cli.study import Study
from alframe.errors import ArgumentError
from alframe.loop.result import Result
from alframe.options import unknown
from alframe.report.statements import design_footing, footing
from alframe.tables.writing import Style, beside, passed_on

COLUMNS = ("estimate", "yes", "no", "below", "above", "likely_low", "likely_high")

Crossing = dict[str, Any]


@app.command()
def edges(
    path: StudyFile,
    name: Annotated[str, typer.Argument(help="The parameter that varies.")],
    rows: Annotated[
        Path | None, typer.Argument(help="A CSV, .xlsx or Parquet file of operating points.")
    ] = None,
    at: At = None,
    output: TableOutput = None,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Say where the label changes along one parameter, and what is proven on either side.

    Every other setting needs a value, from --at or from the file. Random inputs and corners that
    have none are left to vary, and the edges are then those of the design space.

    A table has a row for each crossing. `estimate` is where the predicted label changes, and
    `below` and `above` are the labels on its two sides. `yes` and `no` are the nearest proven
    values, whose proof rounding may undo. `likely_low` and `likely_high` are the model's own 95%
    range. `note` says why a row has no result, or how far the doubt reaches if it has no edge.
    """
    study = Study(path)
    if not study.manifold.box_axes:
        raise ArgumentError("edges needs a space whose parameters each have a range")
    if name not in study.points.names:
        raise unknown("parameter to vary:", name, study.points.names)
    given = arguments.given(study.points, at)
    outputs = table_outputs(study, "edges", output, force, rows)
    result = study.result()
    if rows:
        _tabulate(study, result, name, given, rows, outputs, output, as_json)
        return
    settings = result.roles.names(result.roles.chosen)
    if lacking := [each for each in settings if each not in (name, *given)]:
        raise ArgumentError(f"give --at {lacking[0]}=VALUE, or a file of operating points")
    found, note = _crossings(study, result, name, given)
    if output:
        cells = ([*study.points.named(given).values(), *each.values()] for each in found)
        outputs.write_table(
            output, [*given, *beside(given, COLUMNS)], cells, Style.of(study.decimal)
        )
    real = [crossing for crossing in found if crossing["estimate"] is not None]
    data = {"status": str(result.status), "edges": real, "note": note}
    lines = [line for crossing in found for line in _sentences(study, name, crossing)]
    emit(
        as_json,
        data,
        "\n".join([*lines, *filter(None, [note]), _footing(result, found, [name, *given])]),
    )


def _crossings(
    study: Study, result: Result, name: str, at: Mapping[str, float]
) -> tuple[list[Crossing], str | None]:
    """Where the label never changes, one that has only that label, and how far to trust it."""
    word = study.answers.word
    if found := result.edges(name, at=study.points.named(at)):
        rows = ((e.estimate, e.yes, e.no, word(e.below), word(e.above), *e.likely) for e in found)
        return [dict(zip(COLUMNS, row, strict=True)) for row in rows], None
    _, pieces = stretches(result._along(name, at), name, study.points.named(at))
    only = next(label for label, _ in pieces if label != OUTSIDE)
    label = word((study.answers.classes or (False, True))[only])
    return [dict.fromkeys(COLUMNS) | {"below": label, "above": label}], found.caveat


def _sentences(study: Study, name: str, crossing: Crossing) -> Iterator[str]:
    estimate, yes, no, below, above, *likely = crossing.values()
    if estimate is None:
        yield f"No edge was found: the prediction is {below} at every value of {name}."
        return
    shown, low, high = (f"{x:.6g}" if isinstance(x, float) else x for x in (estimate, *likely))
    yield f"{name} = {shown} is the estimate, with {below} below and {above} above."
    yield f"  likely from {low} to {high}, by the model's own estimate"
    for label, value in ((True, yes), (False, no)):
        if value is not None:  # in full, since a rounded value is not proven
            yield f"  nearest proven {study.answers.word(label)}: {name} = {value!r}"


def _footing(result: Result, found: list[Crossing], given: list[str]) -> str:
    if not result._is_plain(given):
        return design_footing(result._allowed(None, given))
    proven = (crossing[side] is not None for crossing in found for side in ("yes", "no"))
    return footing(result, any(proven))


def _tabulate(
    study: Study,
    result: Result,
    name: str,
    given: dict[str, float],
    path: Path,
    outputs: Outputs,
    output: Path | None,
    as_json: bool,
) -> None:
    table = study.points.table(path)
    if twice := [each for each in given if table.has(each)]:
        raise ArgumentError(f"{path} has a column {twice[0]!r}, so --at must leave it out")
    settings = result.roles.names(result.roles.chosen)
    others = [each for each in study.points.names if each in settings or table.has(each)]
    if not (others := [each for each in others if each not in (name, *given)]):
        raise ArgumentError(f"no parameter is left to take from {path}; leave the file out")
    numbers = study.points.numbers(table, others)
    header, rows, style = passed_on(table, output)
    lines, data, faults, everything = [], [], [], []
    for row, (cells, values) in enumerate(zip(rows, numbers.tolist(), strict=True)):
        at = given | dict(zip(others, values, strict=True))
        try:
            found, note = _crossings(study, result, name, at)
        except ArgumentError as error:  # such as a row that the constraints exclude
            found, note = [dict.fromkeys(COLUMNS)], str(error)
            faults.append(f"{table.where(row)}: {error}")
        everything += found
        lines += [[*cells, *crossing.values(), note] for crossing in found]
        real = [crossing for crossing in found if crossing["estimate"] is not None]
        data.append({"at": study.points.named(at), "edges": real, "note": note})
    if faults and len(faults) == len(numbers):
        raise ArgumentError(faults[0])
    if output or not as_json:
        header = [*header, *beside(header, [*COLUMNS, "note"])]
        outputs.write_table(output, header, lines, style)
    if faults:
        remark(f"warning: {len(faults):,} of the rows have only a note. {faults[0]}")
    text = _footing(result, everything, [name, *given, *others])
    if as_json or output:
        emit(as_json, {"status": str(result.status), "rows": data}, text)
    else:
        remark(text)
