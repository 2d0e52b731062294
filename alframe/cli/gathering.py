"""The commands that gather a study's answers by hand: ask, tell, skip and undo."""

from typing import Annotated, Any

import typer

from alframe.cli.app import JsonFlag, StudyFile, app, emit, exit_code, result_data, summary_text
from alframe.cli.running import standing
from alframe.cli.study_file import WAIT, Study
from alframe.errors import AnswerError, ArgumentError
from alframe.interfaces import Query
from alframe.loop.learner import Learner

QueryId = Annotated[
    int | None, typer.Option("--id", help="Which question; needed when several are open.")
]
Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for a journal that is busy.")]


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
        text = "\n".join(map(_query_text, queries))
        emit(as_json, data, text or "There is no new question until an open one is answered.")
        return
    result = learner.result()
    data = {"done": True, "queries": [], **result_data(result)}
    emit(as_json, data, f"There is nothing more to ask.\n{summary_text(str(result))}")
    raise typer.Exit(exit_code(result, study.has_goal))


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
    """Record the answer to an open question."""
    study = Study(path)
    told, changes = study.answers.told(answer), study.points.given(at or ())
    with study.learner(wait) as learner:
        query, tested = _chosen(learner, id), None
        if changes:
            asked = zip(study.points.names, query.point.tolist(), strict=True)
            tested = [changes.get(name, number) for name, number in asked]
        try:
            learner.tell(query, told, tested)
        except AnswerError as error:  # the fault is in an argument, not in an oracle
            raise ArgumentError(str(error)) from None
    _acknowledge(as_json, learner, query, f"Question {query.id}: {study.answers.word(told)}.")


@app.command()
def skip(path: StudyFile, id: QueryId = None, wait: Wait = WAIT, as_json: JsonFlag = False) -> None:
    """Decline an open question. It costs no label and is not asked again."""
    with Study(path).learner(wait) as learner:
        learner.skip(query := _chosen(learner, id))
    _acknowledge(as_json, learner, query, f"Question {query.id} is skipped.")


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
        text = f"{_query_text(query)}\nIt is open again."
    _acknowledge(as_json, learner, query, text)


def _chosen(learner: Learner, id: int | None) -> Query:
    if id is not None:
        return learner.query(id)
    if not (pending := learner.pending):
        raise ArgumentError("no question is open; `alframe ask` gives one")
    if len(pending) > 1:
        ids = ", ".join(str(query.id) for query in pending)
        raise ArgumentError(f"questions {ids} are open; say which with --id")
    return pending[0]


def _query_data(query: Query) -> dict[str, Any]:
    return {"id": query.id, "index": query.index, "values": query.values}


def _query_text(query: Query) -> str:
    row = "" if query.index is None else f", index {query.index}"
    values = (f"  {name}: {value!r}" for name, value in query.values.items())
    return "\n".join([f"Question {query.id}{row}", *values])


def _acknowledge(as_json: bool, learner: Learner, query: Query, text: str) -> None:
    """Call it with the journal closed: `done` may take as long as choosing a question."""
    done = learner.done
    data = {"id": query.id, "n_labels": learner.n_labels, "done": done}
    ending = " Nothing more to ask; see `alframe report`." if done else ""
    emit(as_json, data, f"{text} {standing(learner)}{ending}")
