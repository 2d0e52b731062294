"""What all commands share: the application, its exit codes and its output."""

from __future__ import annotations

import enum
import json
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any

import typer
import typer.core

from alframe.errors import ArgumentError
from alframe.loop.result import Result
from alframe.options import printable
from alframe.report.outcome import Status


class Exit(enum.IntEnum):
    OK = 0
    FAILED = 1  # the oracle, the journal, a plugin or a check failed
    MISTAKE = 2  # a bad argument or file
    UNFINISHED = 3  # the run ended short of its goal
    REFUTED = 4
    EXCEEDED = 5  # the probability of failure is above its goal
    INTERRUPTED = 130


class _Commands(typer.core.TyperGroup):
    """They refuse a repeated option that takes one value, where Click would keep the last."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _, _, given = command.make_parser(type(ctx)(command, ctx, name)).parse_args(list(rest))
            for option in (each for each in given if given.count(each) > 1 and not each.multiple):
                raise ArgumentError(
                    f"{'/'.join(option.opts + option.secondary_opts)} is given twice"
                )
        return name, command, rest


app = typer.Typer(
    cls=_Commands,
    name="alframe",
    help="Find a yes/no boundary with few questions, and prove how wrong the answer can be.",
    epilog="Exit codes: 0 success, 1 something failed, 2 a bad argument or file, "
    "3 the run ended short of its goal, 4 the run was refuted, 5 the probability of failure is "
    "above its goal, 130 interrupted.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(metadata.version("alframe"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON instead of text.")]
StudyFile = Annotated[Path, typer.Argument(metavar="STUDY", help="The study's TOML file.")]
Workers = Annotated[int, typer.Option(help="How many questions to ask at once.")]
At = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="A value to hold a parameter at.")
]


def emit(as_json: bool, data: Any, text: str) -> None:
    typer.echo(json.dumps(data, indent=1, allow_nan=False) if as_json else printable(text))


def remark(text: str) -> None:
    """Standard output stays free for the result."""
    typer.echo(printable(text), err=True)


def summary_text(summary: str) -> str:
    hint = "\n\nOn the command line, check() is `alframe check-sample STUDY`."
    return summary + hint * ("check()" in summary)


def stop_if_refuted(result: Result, key: str, as_json: bool) -> None:
    """A refuted rule must not recommend anything."""
    if result.status is Status.REFUTED:
        data = {"status": str(result.status), key: None}
        emit(as_json, data, f"The study is refuted: {result.reason}")
        raise typer.Exit(Exit.REFUTED)


def exit_code(result: Result, has_goal: bool = True) -> Exit:
    """Spending `max_labels` is a success where it was the only stop."""
    if result.status is Status.REFUTED:
        return Exit.REFUTED
    if result.status is Status.EXCEEDED:
        return Exit.EXCEEDED
    if result.n_failed and not result.n_labels:
        return Exit.FAILED
    finished = result.status is Status.CERTIFIED or not (
        has_goal or result.status is Status.RUNNING
    )
    return Exit.OK if finished else Exit.UNFINISHED
