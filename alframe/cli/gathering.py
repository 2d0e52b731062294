"""The commands that gather a study's answers: init, run, ask, tell, skip and undo."""

import contextlib
import json
import signal
import sys
from collections.abc import Iterator
from importlib import resources
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.cli.app import Exit, JsonFlag, app, emit, exit_code, result_data
from alframe.cli.numbers import NumberReader
from alframe.cli.study_file import Study
from alframe.errors import ArgumentError, OracleError
from alframe.interfaces import Query
from alframe.options import unknown
from alframe.run.driver import learn
from alframe.run.learner import Learner
from alframe.run.result import Result

StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's TOML file.")]
QueryId = Annotated[
    int | None, typer.Option("--id", help="Which question; needed when several are open.")
]


@app.command()
def init(
    path: Annotated[Path, typer.Argument(help="The file to write.")] = Path("study.toml"),
    as_json: JsonFlag = False,
) -> None:
    """Write a commented study file that runs as it is."""
    template = resources.files("alframe.cli").joinpath("study.toml").read_text(encoding="utf-8")
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(template.replace('"python"', json.dumps(sys.executable, ensure_ascii=False)))
    except FileExistsError:
        raise ArgumentError(f"{path} exists already; give another name") from None
    emit(as_json, {"study": str(path)}, f"Wrote {path}. Next: alframe run {path}")


@app.command()
def run(
    path: StudyFile,
    workers: Annotated[int, typer.Option(help="How many questions to ask at once.")] = 1,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a study with its oracle, or resume it."""
    study = Study(path)
    oracle, journal = study.oracle(), study.journal.absolute()
    # An oracle that takes one question at a time may be using the terminal.
    live, by_line = not quiet and oracle.parallel, not quiet and not oracle.parallel
    kept = f"The answers so far are in {study.journal}, and the same command resumes."
    try:
        with asking(study):
            result = learn(
                study.manifold,
                oracle,
                journal=journal,
                workers=workers,
                progress=live,
                callback=(lambda learner: typer.echo(_standing(learner), err=True))
                if by_line
                else None,
                **study.settings,
            )
    except OracleError as error:
        raise OracleError(f"{error}\n{kept} `alframe skip` passes over the question.") from None
    except KeyboardInterrupt:
        typer.echo(f"\nInterrupted. {kept}", err=True)
        raise typer.Exit(Exit.INTERRUPTED) from None
    emit(as_json, result_data(result), summary_text(result))
    raise typer.Exit(exit_code(result, study.has_goal))


def summary_text(result: Result) -> str:
    if result.error_bound is not None:
        return str(result)
    return f"{result}\n\nOn the command line, check() is `alframe check-sample STUDY`."


@contextlib.contextmanager
def asking(study: Study) -> Iterator[None]:
    """Work in the study's folder, and take a request to stop as Ctrl-C, so the oracle cleans up."""
    with contextlib.chdir(study.path.parent), contextlib.ExitStack() as restore:
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) is signal.SIG_DFL:  # nohup's choice stands
                signal.signal(number, signal.default_int_handler)
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


@app.command()
def ask(
    path: StudyFile,
    batch: Annotated[int, typer.Option(min=1, help="How many questions to have open.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Print the open questions. They stay the same until they are told or skipped."""
    study = Study(path)
    with study.learner() as learner:
        if queries := learner.ask_batch(max(batch, len(learner.pending))):
            data = {"done": False, "queries": [_query_data(query) for query in queries]}
            emit(as_json, data, "\n".join(map(_query_text, queries)))
            return
        result = learner.result()
    data = {"done": True, "queries": [], **result_data(result)}
    emit(as_json, data, f"There is nothing more to ask.\n{summary_text(result)}")
    raise typer.Exit(exit_code(result, study.has_goal))


@app.command()
def tell(
    path: StudyFile,
    answer: Annotated[str, typer.Argument(help="yes or no; also true/false, pass/fail, 1/0.")],
    id: QueryId = None,
    at: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE", help="A value that was tested in place of the one asked."
        ),
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Record the answer to an open question."""
    study = Study(path)
    label = study.label(answer)
    with study.learner() as learner:
        query = _chosen(learner, id)
        learner.tell(query, label, _tested(study, query, at) if at else None)
        _acknowledge(as_json, learner, query, f"Question {query.id}: {study.classes[label]}.")


@app.command()
def skip(path: StudyFile, id: QueryId = None, as_json: JsonFlag = False) -> None:
    """Decline an open question. It costs no label and is not asked again."""
    with Study(path).learner() as learner:
        learner.skip(query := _chosen(learner, id))
        _acknowledge(as_json, learner, query, f"Question {query.id} is skipped.")


@app.command()
def undo(path: StudyFile, as_json: JsonFlag = False) -> None:
    """Withdraw the latest answer or skip. Its question is open again."""
    with Study(path).learner() as learner:
        learner.undo()
        query = learner.pending[0]
        _acknowledge(as_json, learner, query, f"{_query_text(query)}\nIt is open again.")


def _chosen(learner: Learner, id: int | None) -> Query:
    if id is not None:
        return learner.query(id)
    if not (pending := learner.pending):
        raise ArgumentError("no question is open; `alframe ask` gives one")
    if len(pending) > 1:
        ids = ", ".join(str(query.id) for query in pending)
        raise ArgumentError(f"questions {ids} are open; say which with --id")
    return pending[0]


def _tested(study: Study, query: Query, changes: list[str]) -> list[float]:
    values = dict(zip(study.names, query.point.tolist(), strict=True))
    reader = NumberReader(study.decimal, usual=".")
    for change in changes:
        name, equals, text = change.rpartition("=")
        if not equals:
            raise ArgumentError(f"--at takes NAME=VALUE, not {change!r}")
        if name not in values:
            raise unknown("name", name, values)
        values[name] = reader.read(text, f"--at {name}")
    reader.finish()
    return list(values.values())


def _query_data(query: Query) -> dict[str, Any]:
    return {"id": query.id, "index": query.index, "values": query.values}


def _query_text(query: Query) -> str:
    row = "" if query.index is None else f", index {query.index}"
    values = (f"  {name}: {value!r}" for name, value in query.values.items())
    return "\n".join([f"Question {query.id}{row}", *values])


def _standing(learner: Learner) -> str:
    return f"Labels so far: {learner.n_labels}."


def _acknowledge(as_json: bool, learner: Learner, query: Query, text: str) -> None:
    done = learner.done
    data = {"id": query.id, "n_labels": learner.n_labels, "done": done}
    ending = " Nothing more to ask; see `alframe report`." if done else ""
    emit(as_json, data, f"{text} {_standing(learner)}{ending}")
