"""A program as the oracle."""

import contextlib
import functools
import logging
import os
import shlex
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import optional

import alframe
from alframe.geometry import Array
from alframe.options import number, printable
from alframe_oracles.command.inputs import Template, filled_arguments
from alframe_oracles.command.measurements import Measurements
from alframe_oracles.command.output import LONG_TAIL, SHORT_TAIL, Tail, read_class, read_label
from alframe_oracles.command.process import NoAnswer, Process

ALFRAME_API = 1

SKIP_CODE = 125  # above it are a shell's "cannot run", "not found" and deaths by signal

_running: dict[Process, "Command"] = {}


def _arguments(value: Any) -> tuple[str, ...]:
    is_list = isinstance(value, list | tuple) and len(value) > 0
    if not (is_list and all(isinstance(item, str | os.PathLike) for item in value)):
        raise alframe.ArgumentError(
            'arguments must be a list of strings, such as ["./simulate", "--volts", "{volts}"], '
            f"not {value!r}. No shell splits a line into words"
        )
    return tuple(map(os.fspath, value))


def _flag(_: Any, field: Any, value: Any) -> None:
    if not isinstance(value, bool):
        raise alframe.ArgumentError(f"{field.name} must be true or false, not {value!r}")


def _path(_: Any, field: Any, value: Any) -> None:
    if not (value is None or (isinstance(value, str | os.PathLike) and value)):
        raise alframe.ArgumentError(f"{field.name} must be a path, not {value!r}")


@attrs.frozen
class Command(alframe.Oracle):
    """Runs a program per query, without a shell. `{name}` in an argument is that value.

    So is `${name}` in the file `template`, which is filled in a fresh folder for each query.
    The answer is the last line of output, or with `exit_codes` the exit code, as in
    `git bisect run`, or with a spec the lines `name = value`. A crash, a time-out or an unreadable
    answer raises `OracleError`, or with `skip_failures`, `Failure`.
    """

    arguments: tuple[str, ...] = attrs.field(converter=_arguments)
    timeout: float | None = attrs.field(default=None, validator=optional(number(1e-3, 1e9)))
    exit_codes: bool = attrs.field(default=False, validator=_flag)
    skip_failures: bool = attrs.field(default=False, validator=_flag)
    template: str | os.PathLike[str] | None = attrs.field(default=None, validator=_path)
    keep_failures: str | os.PathLike[str] | None = attrs.field(default=None, validator=_path)
    _template: Template | None = attrs.field(default=None, init=False, repr=False, eq=False)

    file_options: ClassVar[dict[str, str]] = {"template": "path", "keep_failures": "path"}

    def __attrs_post_init__(self) -> None:
        if self.template:
            object.__setattr__(self, "_template", Template(os.fspath(self.template)))

    def __call__(self, point: Array) -> Any:
        with self._process() as process:
            return self._ask(process, {f"x{i}": float(value) for i, value in enumerate(point)})

    def answer(self, query: alframe.Query) -> Any:
        with self._process() as process:
            if self.exit_codes and (query.spec or query.classes):
                raise alframe.OracleError(
                    "exit_codes gives only yes or no. With spec or classes, leave it out and have "
                    "the program print its answer"
                )
            index, values = query.index, query.values
            return self._ask(
                process, values if index is None else {"index": index, **values}, query
            )

    def cancel(self) -> None:
        """End the programs that other threads are waiting for, or are about to start."""
        for process, owner in _running.copy().items():
            if owner is self:
                process.cancel()

    @contextlib.contextmanager
    def _process(self) -> Iterator[Process]:
        _running[process := Process()] = self
        try:
            yield process
        finally:
            del _running[process]

    def _ask(
        self, process: Process, values: Mapping[str, Any], query: alframe.Query | None = None
    ) -> Any:
        spec, classes = (query.spec, query.classes) if query else ((), ())
        size = LONG_TAIL if spec or self.keep_failures else SHORT_TAIL
        output, errors, numbers = Tail(size), Tail(size), Measurements(spec)
        sinks = [output.feed], [errors.feed]
        if spec:
            sinks = [output.feed, numbers.output.feed], [errors.feed, numbers.errors.feed]
        with self._prepared(values, query) as (arguments, folder):
            keep = functools.partial(self._keep, query, arguments, folder, output, errors)
            try:
                code = process.run(arguments, folder, self.timeout, sinks)
                if self.exit_codes and code == SKIP_CODE:
                    raise alframe.Skip
                if self.exit_codes and code < SKIP_CODE:
                    return code == 0
                if code:
                    could_be_no = code == 1 and not (spec or classes)
                    hint = ". If that is its way to say no, and no crash, set exit_codes"
                    raise NoAnswer(f"failed with exit code {code}{hint if could_be_no else ''}")
                line = output.last_line
                if not spec:
                    return read_class(line, classes) if classes else read_label(line)
                answer = numbers.read(line)
            except NoAnswer as failure:
                message = f"{shlex.join(arguments):.500} {failure}"
                if excerpt := errors.excerpt:
                    message += f"\nIts error output ended:\n{excerpt}"
                elif excerpt := output.excerpt:
                    message += f"\nIts output ended:\n{excerpt}"
                kind = alframe.Failure if self.skip_failures else alframe.OracleError
                raise kind(printable(message + keep())) from None
            if absent := [s.name for s in spec if not answer or np.isnan(answer[s.name]).any()]:
                keep()
                _warn_once(f"{self.arguments[0]} gave no number for {absent[0]!r}: that is a no")
            return answer

    @contextlib.contextmanager
    def _prepared(
        self, values: Mapping[str, Any], query: alframe.Query | None
    ) -> Iterator[tuple[list[str], Path | None]]:
        """The arguments, and the folder to run in if it is not the current one."""
        if self._template is None:
            yield filled_arguments(self.arguments, values), None
            return
        values = {"here": Path.cwd(), **values}
        arguments = filled_arguments(self.arguments, values)
        with tempfile.TemporaryDirectory(prefix="alframe-", ignore_cleanup_errors=True) as name:
            self._template.write(folder := Path(name), values)
            if query and query.index is None:
                self._notice_unused(query.manifold.names or (), self._template)
            yield self._template.seen_from(folder, self.arguments, arguments), folder

    def _notice_unused(self, names: tuple[str, ...], template: Template) -> None:
        """A forgotten `$` leaves a netlist that runs, and never varies."""
        for name in names:
            if name not in template.names and not any(f"{{{name}}}" in a for a in self.arguments):
                _warn_once(f"{template.path.name} has no ${{{name}}}, so {name} has no effect")

    def _keep(
        self,
        query: alframe.Query | None,
        arguments: list[str],
        folder: Path | None,
        output: Tail,
        errors: Tail,
    ) -> str:
        """Save a run for reading if that is wanted, and say where."""
        if self.keep_failures is None:
            return ""
        try:
            Path(self.keep_failures).mkdir(parents=True, exist_ok=True)
            prefix = f"question-{query.id}-" if query else "question-"
            kept = Path(tempfile.mkdtemp(prefix=prefix, dir=self.keep_failures))
            (kept / "command.txt").write_text(shlex.join(arguments) + "\n", "utf-8", "replace")
            (kept / "stdout.txt").write_bytes(output.kept)
            (kept / "stderr.txt").write_bytes(errors.kept)
            if folder:
                shutil.copytree(folder, kept / "files", symlinks=True)
        except OSError as error:  # it must not cost an answer, or hide the failure
            _warn_once(f"a failed run could not be kept: {error}")
            return ""
        return f"\nThe run is kept in {kept}"


@functools.lru_cache(maxsize=256)
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", printable(message))


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"command": Command}
