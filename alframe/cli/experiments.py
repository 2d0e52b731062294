"""`alframe simulate` and `alframe reproduce`."""

from __future__ import annotations

import contextlib
import itertools
import json
import math
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import attrs
import typer

from alframe import simulation
from alframe.cli.app import Exit, JsonFlag, app, emit
from alframe.errors import AlframeError, ArgumentError
from alframe.options import require_whole
from alframe.paper import claims, experiments

COMPONENT = "'NAME [KEY=VALUE]...'"

Workers = Annotated[int, typer.Option(help="Processes to run trials in; -1 is one for each core.")]
Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
]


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
        out.mkdir(parents=True, exist_ok=True)
    with _cluster(dask):
        result = simulation.simulate(**arguments, **settings)
    if out:
        _write(result, out / "curves")
        if plot:
            figure = Figure(layout="constrained")
            plot_curves(result, figure.add_subplot())
            figure.savefig(out / "curves.png")
    emit(as_json, _data(result), repr(result))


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
    from alframe.paper.figures import figures  # without matplotlib, fail before the trials

    out.mkdir(parents=True, exist_ok=True)
    results = {}
    with _cluster(dask):
        for experiment in experiments.EXPERIMENTS:
            saved = out / f"{experiment.name}.npz"
            result = simulation.Simulation.load(saved) if resume and saved.exists() else None
            if result is None or (result.trials, result.seed) != (trials, seed):
                result = experiment.run(trials, seed, -1 if dask else workers, not as_json)
                _write(result, saved)
            results[experiment] = result
    for number, figure in figures(results, seed):
        figure.savefig(out / f"figure-{number}.png")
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


def parse_component(text: str) -> dict[str, Any]:
    """`NAME KEY=VALUE ...` as the dict that the registry builds a component from."""
    name, _, options = text.strip().partition(" ")
    return {**parse_options(options), "name": name}


def parse_options(text: str) -> dict[str, Any]:
    """`KEY=VALUE ...`, where a value in brackets or quotes may hold spaces."""
    options: dict[str, Any] = {}
    words = iter(text.split(" "))
    for word in filter(None, words):
        key, equals, value = word.partition("=")
        if not (key and equals and value):
            raise ArgumentError(f"expected KEY=VALUE, not {word!r}")
        if key in options:
            raise ArgumentError(f"{key} is given twice")
        while (parsed := _parse_value(value)) is None:
            if (more := next(words, None)) is None:
                raise ArgumentError(f"the value of {key} is neither TOML nor JSON: {value[:80]}")
            value += f" {more}"
        options[key] = parsed[0]
    return options


def _parse_value(text: str) -> list[Any] | None:
    """The value in a list; None if it opens a bracket or a quote and is not complete."""
    with contextlib.suppress(ValueError, RecursionError):
        return [json.loads(text)]
    with contextlib.suppress(ValueError, RecursionError):
        return [tomllib.loads(f"value = {text}")["value"]]
    return None if text[0] in "[{\"'" else [{"True": True, "False": False}.get(text, text)]


@contextlib.contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    import joblib
    from distributed import Client

    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise AlframeError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client, joblib.parallel_config(backend="dask"):
        yield


def _write(result: simulation.Simulation, path: Path) -> None:
    result.save(path.with_suffix(".npz"))
    result.to_csv(path.with_suffix(".csv"))


def _data(result: simulation.Simulation) -> dict[str, Any]:
    curves = {
        name: {
            statistic: [None if math.isnan(value) else value for value in values.tolist()]
            for statistic, values in attrs.asdict(curve).items()
        }
        for name, curve in result.curves.items()
    }
    return {
        "trials": result.trials,
        "seed": result.seed,
        "statuses": result.statuses,
        "escapes": result.escapes,
        "labels": result.labels.tolist(),
        "curves": curves,
    }
