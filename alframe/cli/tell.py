"""`alframe tell`."""

from typing import Annotated

import typer

from alframe.cli import arguments
from alframe.cli.app import JsonFlag, StudyFile, app
from alframe.cli.questions import QueryId, Wait, acknowledge, chosen
from alframe.cli.study import WAIT, Study
from alframe.errors import AnswerError, ArgumentError


@app.command()
def tell(
    path: StudyFile,
    answer: Annotated[
        list[str],
        typer.Argument(
            help="yes or no, or a class. With a spec, the measurements, such as delay=5e-10 "
            "rails=0.98,1.02, or no for a run that gave none."
        ),
    ],
    id: QueryId = None,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A value that was tested in place of the one asked."
        ),
    ] = None,
    wait: Wait = WAIT,
    as_json: JsonFlag = False,
) -> None:
    """Record the answer to an open question.

    Yes is also y, true, pass or 1, and no is n, false, fail or 0. `rails=1,2` could be a decimal
    comma, so write "rails=[1,2]". With decimal = "," in the study, put spaces or semicolons between
    numbers. --at needs a version space that takes any point, as all on `ranges` do.
    """
    study = Study(path)
    told, changes = arguments.told(study.answers, answer), arguments.given(study.points, at)
    with study.learner(wait) as learner:
        query, tested = chosen(learner, id), None
        if changes:
            asked = zip(study.points.names, query.point.tolist(), strict=True)
            tested = [changes.get(name, number) for name, number in asked]
        try:
            learner.tell(query, told, tested)
        except AnswerError as error:  # the fault is in an argument, not in an oracle
            raise ArgumentError(str(error)) from None
    acknowledge(as_json, learner, query, f"Question {query.id}: {study.answers.word(told)}.")
