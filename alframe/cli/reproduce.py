"""`alframe reproduce`."""

from __future__ import annotations

import contextlib
import itertools
from pathlib import Path
from typing import Annotated

import attrs
import typer

from alframe import simulation
from alframe.cli.app import Exit, JsonFlag, app, emit
from alframe.cli.experiments import (
    Dask,
    Force,
    Workers,
    cluster,
    curve_files,
    require_new,
    write_curves,
)
from alframe.errors import ArgumentError
from alframe.options import require_whole
from alframe.paper import claims, experiments


@app.command()
def reproduce(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write curves and figures.")],
    quick: Annotated[
        bool,
        typer.Option(
            "--quick", help=f"{experiments.QUICK_TRIALS} trials instead of {experiments.TRIALS:,}."
        ),
    ] = False,
    trials: Annotated[int | None, typer.Option(help="Any other number of trials.")] = None,
    resume: Annotated[
        bool,
        typer.Option("--resume", help="Keep the curves in DIR that have these trials and seed."),
    ] = False,
    force: Force = False,
    seed: Annotated[int, typer.Option(help="It alone decides the results.")] = 0,
    workers: Workers = -1,
    dask: Dask = None,
    as_json: JsonFlag = False,
) -> None:
    """Redo the paper's experiments and figures, and check its claims.

    The exit code is 1 if a bound was ever false. Any other claim that fails is only reported.
    """
    if trials is None:
        trials = experiments.QUICK_TRIALS if quick else experiments.TRIALS
    elif quick:
        raise ArgumentError("give --quick or --trials, not both")
    require_whole("trials", trials, 2)
    require_whole("seed", seed, 0)
    from alframe.paper.figures import NUMBERS, figures  # without matplotlib, fail before the trials

    pictures = {number: out / f"figure-{number}.png" for number in NUMBERS}
    earlier = _earlier_curves(out) if resume else {}
    # A run writes each archive before its table, and the rest only after every archive.
    unclaimed = [each for each in experiments.EXPERIMENTS if each not in earlier]
    if unclaimed and not force:
        curves = [path for each in unclaimed for path in curve_files(out / each.name)]
        other_way = "" if resume else ", go on with --resume"
        require_new([*curves, *pictures.values(), out / "claims.txt"], other_way)
    out.mkdir(parents=True, exist_ok=True)
    results = {}
    with cluster(dask):
        for experiment in experiments.EXPERIMENTS:
            result = earlier.get(experiment)
            if result is None or (result.trials, result.seed) != (trials, seed):
                result = experiment.run(trials, seed, -1 if dask else workers, not as_json)
                write_curves(result, out / experiment.name)
            results[experiment] = result
    for number, figure in figures(results, seed):
        figure.savefig(pictures[number])
    findings = claims.check(results)
    lines = []
    for claim, group in itertools.groupby(findings, key=lambda finding: finding.claim):
        lines.append(claim)
        lines += [f"  {'holds' if f.holds else 'FAILS'}  {f.experiment:<7}{f.found}" for f in group]
    text = "\n".join(lines)
    (out / "claims.txt").write_text(text + "\n", encoding="utf-8")
    data = {"trials": trials, "seed": seed, "findings": [attrs.asdict(f) for f in findings]}
    emit(as_json, data, f"{text}\nThe curves and figures are in {out}")
    if any(result.escapes for result in results.values()):
        raise typer.Exit(Exit.FAILED)


def _earlier_curves(out: Path) -> dict[experiments.Experiment, simulation.Simulation]:
    found = {}
    for experiment in experiments.EXPERIMENTS:
        with contextlib.suppress(ArgumentError):  # it is missing, or a file of the user's
            found[experiment] = simulation.Simulation.load(out / f"{experiment.name}.npz")
    return found
