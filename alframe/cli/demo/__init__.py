"""`alframe demo`."""

import enum
from typing import Annotated

import typer

from alframe.cli.app import JsonFlag, app, exit_code
from alframe.cli.demo.grid import learn_the_grid
from alframe.cli.demo.model import recover_the_model


class Demo(enum.StrEnum):
    MODEL = "model"
    GRID = "grid"


@app.command()
def demo(
    name: Annotated[Demo, typer.Argument(help="Which demo to run.")] = Demo.MODEL,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the run.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Watch a whole study, with the true error beside the bound.

    `grid` finds how much power a benchmark grid can take. `model` recovers a hidden model from
    yes/no answers and proves its label for every real row; it needs scikit-learn.
    """
    run = learn_the_grid if name is Demo.GRID else recover_the_model
    raise typer.Exit(exit_code(run(seed, as_json)))
