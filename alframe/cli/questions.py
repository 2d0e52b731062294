"""What ask, tell, skip and undo share."""

from typing import Annotated

import typer

from alframe.cli.app import emit
from alframe.errors import ArgumentError
from alframe.interfaces import Query
from alframe.loop.learner import Learner

QueryId = Annotated[
    int | None, typer.Option("--id", help="Which question; needed when several are open.")
]
Wait = Annotated[float, typer.Option(min=0, help="Seconds to wait for a journal that is busy.")]


def chosen(learner: Learner, id: int | None) -> Query:
    if id is not None:
        return learner.query(id)
    if not (pending := learner.pending):
        raise ArgumentError("no question is open; `alframe ask` gives one")
    if len(pending) > 1:
        ids = ", ".join(str(query.id) for query in pending)
        raise ArgumentError(f"questions {ids} are open; say which with --id")
    return pending[0]


def query_text(query: Query) -> str:
    row = "" if query.index is None else f", index {query.index}"
    values = (f"  {name}: {value!r}" for name, value in query.values.items())
    return "\n".join([f"Question {query.id}{row}", *values])


def acknowledge(as_json: bool, learner: Learner, query: Query, text: str) -> None:
    """Call it with the journal closed: `done` may take as long as choosing a question."""
    done = learner.done
    data = {"id": query.id, "n_labels": learner.n_labels, "done": done}
    ending = " Nothing more to ask; see `alframe report`." if done else ""
    emit(as_json, data, f"{text} {standing(learner)}{ending}")


def standing(learner: Learner) -> str:
    return f"Labels so far: {learner.n_labels}."
