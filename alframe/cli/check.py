"""`alframe check`."""

import contextlib
import io
import sys
import tempfile
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from alframe import registry
from alframe.cli.app import Exit, JsonFlag, app, emit
from alframe.cli.components import COMPONENT, parse_component, parse_options
from alframe.cli.new_plugin import Kind
from alframe.errors import ArgumentError, PluginError
from alframe.options import unknown


@app.command()
def check(
    name: Annotated[str, typer.Argument(help="An installed component; see `alframe plugins`.")],
    options: Annotated[
        list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", help="Its options.")
    ] = None,
    kind: Annotated[Kind | None, typer.Option(help="Where two kinds share the name.")] = None,
    manifold: Annotated[
        list[str] | None,
        typer.Option(metavar=COMPONENT, help="Try the component on this. Repeatable."),
    ] = None,
    failing: Annotated[
        list[str] | None,
        typer.Option(
            metavar="'KEY=VALUE...'", help="Options that make an oracle fail. Repeatable."
        ),
    ] = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="LAW", help="Leave a law out. Repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the examples.")] = 0,
    effort: Annotated[int, typer.Option(help="Multiplies the number of examples.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Check a component against the laws of its interface. The exit code is 1 if one is broken.

    An oracle is really asked, about 150 times. A VALUE is TOML or JSON, or else plain text.
    """
    found, given = _kind_of(name, kind), parse_options(" ".join(options or ()))
    from unittest import SkipTest

    from hypothesis.configuration import set_hypothesis_home_dir

    from alframe.testing import LawBroken, checks, samples

    component = samples.build(found, name, given)
    faulty = [samples.build(found, name, given | parse_options(text)) for text in failing or ()]
    if found == Kind.ORACLE and not faulty:
        faulty = samples.failing_oracles(name, given)
    stages: list[Any] = [parse_component(text) for text in manifold or ()]
    results = []
    with tempfile.TemporaryDirectory() as cache:
        set_hypothesis_home_dir(cache)  # or it leaves a folder in the current one
        for each in checks(
            component, manifolds=stages, failing=faulty, skip=skip or (), seed=seed, effort=effort
        ):
            status, detail = "ok", ""
            try:
                with _away_from_the_terminal():
                    each()
            except LawBroken as error:
                status, detail = "broken", str(error)
            except SkipTest as reason:
                status, detail = "unchecked", str(reason)
            results.append({"law": each.law, "on": each.where, "status": status, "detail": detail})
            if not as_json:
                note = f" ({detail})" if status == "unchecked" else ""
                typer.echo(f"{status:<10}{each!r}{note}")
    statuses = [result["status"] for result in results]
    reports = [result["detail"] for result in results if result["status"] == "broken"]
    summary = ", ".join(f"{statuses.count(s)} {s}" for s in ("ok", "broken", "unchecked"))
    data = {"name": name, "kind": found, "passed": not reports, "checks": results}
    emit(as_json, data, "\n" + "\n\n".join([*reports, summary]))
    if reports:
        raise typer.Exit(Exit.FAILED)


def _kind_of(name: str, wanted: Kind | None) -> str:
    installed = registry.installed()
    candidates = [key for key in installed.components if wanted in (None, key[0])]
    kinds = [kind for kind, known in candidates if known == name]
    if len(kinds) > 1:
        raise ArgumentError(f"{name!r} is a {' and a '.join(kinds)}. Say which with --kind")
    if kinds:
        return kinds[0]
    for failure in installed.failures:
        if failure.name == name:
            raise PluginError(f"the plugin {name!r} failed to load: {failure.error}")
    raise unknown(wanted or "component", name, {known for _, known in candidates})


@contextlib.contextmanager
def _away_from_the_terminal() -> Iterator[None]:
    """What a component prints stays out of the report, and one that asks a person is told yes."""
    keyboard, sys.stdin = sys.stdin, io.StringIO("y\n" * 100_000)
    try:
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            yield
    finally:
        sys.stdin = keyboard
