"""`alframe run`."""

import contextlib
import signal
from collections.abc import Iterator
from typing import Annotated

import typer

from alframe.cli.app import (
    Exit,
    JsonFlag,
    StudyFile,
    Workers,
    app,
    emit,
    exit_code,
    remark,
    summary_text,
)
from alframe.cli.questions import standing
from alframe.cli.study import WAIT, Study
from alframe.errors import OracleError
from alframe.files.journal import Journal
from alframe.loop.driver import learn
from alframe.loop.learner import Learner
from alframe.report.outcome import Status


@app.command()
def run(
    path: StudyFile,
    workers: Workers = 1,
    keep_busy: Annotated[
        bool,
        typer.Option(
            "--keep-busy", help="No worker waits for a slower one. A seed no longer gives one run."
        ),
    ] = False,
    restart: Annotated[
        bool,
        typer.Option(
            "--restart",
            help="If the oracle has changed and answers otherwise, begin anew. The old answers "
            "stay in the journal.",
        ),
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Run a study with its oracle, or resume it.

    With --workers, questions go out in batches, so that a seed gives one run.
    """
    study = Study(path)
    oracle, journal = study.oracle(), Journal(study.journal.absolute(), wait=WAIT)
    kept = f"The answers so far are in {study.journal}, and the same command resumes."
    calls = 0

    def after_call(learner: Learner) -> None:
        nonlocal calls
        calls += 1
        # An oracle that takes one question at a time may be using the terminal.
        if not (quiet or oracle.parallel):
            remark(standing(learner))

    try:
        with asking(study):
            result = learn(
                study.manifold,
                oracle,
                journal=journal,
                restart=restart,
                workers=workers,
                keep_busy=keep_busy,
                progress=not quiet and oracle.parallel,
                callback=after_call,
                **study.settings,
            )
    except OracleError as error:
        if error.result.status is Status.REFUTED:  # the oracle has changed, and disagrees
            raise
        skipping = " `alframe skip` passes over an open question." * bool(error.learner.pending)
        raise OracleError(f"{error}\n{kept}{skipping}") from None
    except KeyboardInterrupt:
        remark(f"\nInterrupted. {kept}")
        raise typer.Exit(Exit.INTERRUPTED) from None
    emit(as_json, result.as_dict(), summary_text(str(result)))
    if 0 < calls <= result.n_failed:
        remark("error: the oracle failed at every question of this run. The next asks them again")
        raise typer.Exit(Exit.FAILED)
    if result.n_failed:
        remark(f"warning: the oracle failed at {result.n_failed:,} of the questions")
    raise typer.Exit(exit_code(result, study.has_goal))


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
