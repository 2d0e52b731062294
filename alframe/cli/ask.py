"""`alframe ask`."""

from typing import Annotated, Any

import typer

from alframe.cli.app import JsonFlag, StudyFile, app, emit, exit_code, summary_text
from alframe.cli.questions import Wait, query_text
from alframe.cli.study import WAIT, Study
from alframe.interfaces import Query


@app.command()
def ask(
    path: StudyFile,
    batch: Annotated[int, typer.Option(min=1, help="How many questions to have open.")] = 1,
    new: Annotated[
        bool, typer.Option("--new", help="Give only questions that no one else holds.")
    ] = False,
    wait: Wait = WAIT,
    as_json: JsonFlag = False,
) -> None:
    """Print the open questions. They stay the same until they are told or skipped."""
    study = Study(path)
    with study.learner(wait) as learner:
        queries = learner.ask_batch(batch if new else max(batch, len(learner.pending)), new=new)
        done = not queries and learner.done
    # Only now are the questions in the journal, and safe to hand out.
    if not done:
        data = {"done": False, "queries": [_query_data(query) for query in queries]}
        text = "\n".join(map(query_text, queries))
        emit(as_json, data, text or "There is no new question until an open one is answered.")
        return
    result = learner.result()
    data = {"done": True, "queries": [], **result.as_dict()}
    emit(as_json, data, f"There is nothing more to ask.\n{summary_text(str(result))}")
    raise typer.Exit(exit_code(result, study.has_goal))


def _query_data(query: Query) -> dict[str, Any]:
    return {"id": query.id, "index": query.index, "values": query.values, "seed": query.seed}
