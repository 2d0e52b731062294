"""What `simulate` and `reproduce` share."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import attrs
import typer

from alframe import simulation
from alframe.errors import AlframeError, ArgumentError

Workers = Annotated[int, typer.Option(help="Processes to run trials in; -1 is one for each core.")]
Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace files of the same names in DIR.")]


def require_new(paths: Iterable[Path], other_way: str = "") -> None:
    if taken := [path for path in paths if path.exists()]:
        raise ArgumentError(
            f"{taken[0].parent} already has {', '.join(path.name for path in taken)}. "
            f"Give another --out{other_way}, or overwrite with --force"
        )


def curve_files(path: Path) -> list[Path]:
    return [path.with_suffix(".npz"), path.with_suffix(".csv")]


@contextlib.contextmanager
def cluster(address: str | None) -> Iterator[None]:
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


def write_curves(result: simulation.Simulation, path: Path) -> None:
    archive, table = curve_files(path)
    result.save(archive)
    result.to_csv(table)


def curves_data(result: simulation.Simulation) -> dict[str, Any]:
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
