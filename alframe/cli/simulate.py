"""`alframe simulate`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

import typer

from alframe import simulation
from alframe.cli.app import JsonFlag, app, emit
from alframe.cli.components import COMPONENT, parse_component, parse_options
from alframe.cli.experiments import (
    Dask,
    Force,
    Workers,
    cluster,
    curve_files,
    curves_data,
    require_new,
    write_curves,
)
from alframe.errors import ArgumentError


@app.command()
def simulate(
    manifold: Annotated[
        list[str],
        typer.Argument(metavar="MANIFOLD [KEY=VALUE]...", help="For example: sphere dim=9"),
    ],
    max_labels: Annotated[int, typer.Option(help="Where the curves end.")],
    trials: Annotated[int, typer.Option(help="How many random targets to learn.")] = 100,
    density: Annotated[
        list[str] | None,
        typer.Option(metavar=COMPONENT, help="Repeat it to score several on the same runs."),
    ] = None,
    version_space: Annotated[
        str | None, typer.Option(metavar=COMPONENT, help="By default, the manifold's own.")
    ] = None,
    setting: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="KEY=VALUE", help="A setting of the learner, such as error=1e-3."
        ),
    ] = None,
    test_points: Annotated[int, typer.Option(help="For each density.")] = 10_000,
    every: Annotated[int, typer.Option(help="Labels between two readings of the curves.")] = 1,
    flips: Annotated[
        float | None, typer.Option(help="The share of wrong answers; by default the noise setting.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="By default a fresh one, printed.")] = None,
    workers: Workers = 1,
    dask: Dask = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write curves.csv and curves.npz here.")
    ] = None,
    plot: Annotated[bool, typer.Option("--plot", help="Write curves.png there too.")] = False,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Learn many random targets, and give the learning curves.

    A VALUE is TOML or JSON, or else plain text.
    """
    arguments: dict[str, Any] = {
        "space": parse_component(" ".join(manifold)),
        "max_labels": max_labels,
        "trials": trials,
        "density": [parse_component(text) for text in density] if density else None,
        "version_space": None if version_space is None else parse_component(version_space),
        "test_points": test_points,
        "every": every,
        "flips": flips,
        "seed": seed,
        "workers": -1 if dask else workers,
        "progress": not as_json,
    }
    settings = parse_options(" ".join(setting or ()))
    if clashes := sorted(settings.keys() & arguments.keys()):
        raise ArgumentError(f"{clashes[0]} is not given with --set; see --help")
    # What is missing for the output must show before the trials, not after them.
    if plot:
        if out is None:
            raise ArgumentError("--plot needs --out")
        from matplotlib.figure import Figure

        from alframe.plotting import plot_curves
    if out:
        if not force:
            require_new(curve_files(out / "curves") + [out / "curves.png"] * plot)
        out.mkdir(parents=True, exist_ok=True)
    with cluster(dask):
        result = simulation.simulate(**arguments, **settings)
    if out:
        write_curves(result, out / "curves")
        if plot:
            figure = Figure(layout="constrained")
            plot_curves(result, figure.add_subplot())
            figure.savefig(out / "curves.png")
    emit(as_json, curves_data(result), repr(result))
