"""What `simulate` and `reproduce` share."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import attrs
import typer

from alframe import simulation
from alframe.errors import AlframeError

Workers = Annotated[int, typer.Option(help="Processes to run trials in; -1 is one for each core.")]
Dask = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
]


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
    result.save(path.with_suffix(".npz"))
    result.to_csv(path.with_suffix(".csv"))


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
