"""`alframe undo`."""

from typing import Annotated

import typer

from alframe.cli.app import JsonFlag, StudyFile, app
from alframe.cli.questions import Wait, acknowledge, query_text
from alframe.cli.study import WAIT, Study


@app.command()
def undo(
    path: StudyFile,
    id: Annotated[
        int | None, typer.Option("--id", help="Which question.  [default: the latest answered]")
    ] = None,
    wait: Wait = WAIT,
    as_json: JsonFlag = False,
) -> None:
    """Withdraw an answer or a skip. Its question is open again."""
    with Study(path).learner(wait) as learner:
        query = learner.undo(id)
    text = f"The answer to question {query.id} is withdrawn."
    if query in learner.pending:  # not if the study has changed and left it out
        text = f"{query_text(query)}\nIt is open again."
    acknowledge(as_json, learner, query, text)
