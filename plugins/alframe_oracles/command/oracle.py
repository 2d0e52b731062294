"""The oracle that runs a program."""

import contextlib
import functools
import hashlib
import logging
import os
import secrets
import shlex
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np
from attrs.validators import optional

import alframe
from alframe.fingerprint import digest
from alframe.geometry import Array
from alframe.locks import held
from alframe.options import number, printable
from alframe_oracles.command import named_files, ngspice, options, placeholders
from alframe_oracles.command.named_files import is_file, way
from alframe_oracles.command.placeholders import Template, filled_arguments, names_of
from alframe_oracles.command.process import NoAnswer, Process
from alframe_oracles.command.reading import Reading
from alframe_oracles.command.workspace import (
    Workspace,
    files_within,
    remove_abandoned,
    temporary_root,
)

_running: dict[Process, "Command"] = {}


@attrs.define
class _Writes:
    """What the runs so far have done to the files that the command names."""

    runs: int = 0
    versions: dict[Path, Any] = attrs.field(factory=dict)
    """From before the first run."""
    rewritten: set[Path] = attrs.field(factory=set)
    """By every run."""

    @contextlib.contextmanager
    def watching(self, named: Callable[[], set[Path]]) -> Iterator[None]:
        if not (self.runs or self.versions):
            self.versions = {path: _version(path) for path in named()}
            self.rewritten = set(self.versions)
        before = {path: _version(path) for path in self.rewritten}
        yield
        self.rewritten = {path for path in self.rewritten if _version(path) != before.get(path)}
        self.runs += 1


@attrs.frozen
class Command(alframe.Oracle):
    r"""Runs a program once for each question, without a shell and with no standard input.

    The answer is the last line of output: ``yes``, ``true``, ``pass`` or ``1``; ``no``, ``false``,
    ``fail`` or ``0``; the name of a class; or ``skip``. With a spec it is the numbers in lines such
    as ``delay = 5e-10``, or in a JSON object on the last line. Their names match in any letter
    case, and the last of a name counts. ``nan``, ``null`` and ``failed`` say that the run gave no
    such number, which is a no. A crash, a time-out, an error from ngspice, a missing name and a
    number with a unit are failures, and never answers.

    Parameters
    ----------
    arguments : list of str
        The program and its arguments. ``{name}`` becomes that value, and stays within its argument.
        A number has at most 20 characters, or a format as in ``{name:8.3f}``. Points without names
        have ``{x0}``, ``{x1}`` and so on, and a pool has ``{index}`` and its shown columns.
        ``{here}`` is the folder that paths start from, and ``{seed}`` is `Query.seed`. Write ``{{``
        and ``}}`` for braces.
    timeout : float, optional
        The seconds allowed for each question.
    exit_codes : bool or list of int, default False
        Read the exit code instead: 0 is yes, 1 is no and 125 a skip. Any other is a failure, and
        so is a 1 with a message that shows a crash, such as a missing module. A list gives the
        codes that always mean no.
    skip_failures : bool, default False
        Go on after a failure, and ask there again in the next run.
    template : path or list of path, optional
        Input files of up to 256 MiB, in which ``${name}`` or ``${name:.6e}`` becomes that value,
        unquoted. Write ``$${`` for ``${``. The program then runs in a private copy of the folder.
    keep_failures : path, optional
        A folder in which to keep each run that failed or gave no number: its command line, the
        files that it wrote and the last 4 MiB of each output.
    result_file : str, optional
        A file of up to 256 MiB that the run writes, to be read in place of the output. It may hold
        JSON, in which a nested number is ``outer.inner`` or just ``inner``; a table with a column
        or a row for each measurement; or lines. The program then runs in a private copy of the
        folder. With an absolute path, runs that share the file take turns.
    rows : {"all", "last"}, default "all"
        Whether a column of `result_file` is a series, or a history of which the end counts.
    patterns : dict, optional
        For a measurement, a regular expression with one group, which holds the number. It is
        sought in each line of both outputs, or of `result_file`.
    inputs : list of path, optional
        Further files or folders that the program reads. They are always copied for a run, and a
        change to them counts as a change of the oracle.
    folder : path, optional
        Where relative paths start and the program runs. The default is the current folder, or in
        a study file that file's own.

    Raises
    ------
    ArgumentError
        If an option or the template is not valid.

    Notes
    -----
    The program starts in `folder`. But if the arguments name a file that lies only in a folder on
    the way to the templates, it starts there. So it does in the templates' own folder, if they are
    given by absolute paths or lie outside.

    A private copy mirrors the folder, with its links. It holds the files that the command names,
    and up to 1,000 others with 32 MiB in all, the nearest and smallest first.

    A line of output may have 4,096 characters and a line of JSON 4 MiB. Beyond 10,000 names, only
    the limited ones are kept.

    When the program ends, times out or is interrupted, and also if alframe is killed, its whole
    process group is killed. A child that starts its own session escapes that. The
    program has no terminal, so ``ssh`` and ``sudo`` cannot ask for a password.

    Windows runs ``.bat`` and ``.cmd`` files through a shell, so for those a value with anything
    but letters, digits, spaces and ``_.+-`` is refused. Windows is otherwise untested.

    Examples
    --------
    >>> import sys
    >>> import alframe
    >>> oracle = alframe.oracle("command", arguments=[sys.executable, "-c", "print({x0} < 3)"])
    >>> oracle([2.5])
    True
    """

    arguments: tuple[str, ...] = attrs.field(converter=options.as_arguments)
    timeout: float | None = attrs.field(default=None, validator=optional(number(1e-3, 1e9)))
    exit_codes: bool | tuple[int, ...] = attrs.field(default=False, converter=options.as_exit_codes)
    skip_failures: bool = attrs.field(default=False, validator=options.is_flag)
    template: tuple[str, ...] = attrs.field(default=None, converter=options.as_templates)
    keep_failures: str | os.PathLike[str] | None = attrs.field(
        default=None, validator=options.is_path
    )
    result_file: str | os.PathLike[str] | None = attrs.field(
        default=None, validator=options.is_path
    )
    patterns: tuple[tuple[str, str], ...] = attrs.field(default=(), converter=options.as_patterns)
    inputs: tuple[str, ...] = attrs.field(default=(), converter=options.as_inputs)
    folder: str | os.PathLike[str] | None = attrs.field(default=None, validator=options.is_path)
    rows: str = attrs.field(default="all", validator=options.is_rows)
    _templates: list[Template] = attrs.field(factory=list, init=False, repr=False, eq=False)
    _writes: _Writes = attrs.field(factory=_Writes, init=False, repr=False, eq=False)

    file_options: ClassVar[dict[str, str]] = {
        "template": "as given",
        "keep_failures": "path",
        "folder": "folder",
    }

    def __attrs_post_init__(self) -> None:
        if self.exit_codes and (self.result_file or self.patterns):
            raise alframe.ArgumentError("exit_codes goes with neither result_file nor patterns")
        for name in (os.curdir, *self.inputs):
            if not (self._home / name).exists():
                raise alframe.ArgumentError(f"{self._home / name} does not exist")
        if self.rows == "last" and (self.patterns or not self.result_file):
            raise alframe.ArgumentError("rows is for a table in result_file, without patterns")
        self._templates.extend(Template(str(self._home / name)) for name in self.template)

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
            if self.patterns and not query.spec:
                raise alframe.OracleError("patterns read numbers, so give their limits as spec")
            index, values = query.index, query.values
            if index is not None:
                placeholders.refuse_text_as_code(self.arguments, values)
            return self._ask(
                process, values if index is None else {"index": index, **values}, query
            )

    def cancel(self) -> None:
        """End the programs that other threads are waiting for, or are about to start."""
        for process, owner in _running.copy().items():
            if owner is self:
                process.cancel()

    def fingerprint(self) -> str:
        """A hash of the command, and of the program and the files that it names."""
        paths = self._named_files()
        # A study that is moved with its files stays the same study.
        spelt = [argument.replace(f"{self._home}{os.sep}", "") for argument in self.arguments]
        reading = self.exit_codes, str(self.result_file), sorted(self.patterns), self.rows
        contents = sorted((path.name, _hash_of(path)) for path in paths)
        return digest(spelt, [_as_bytes(each.text) for each in self._templates], reading, contents)

    def assumptions(self) -> list[str]:
        fields = sorted(field.replace(":", " as ") for field in self._fields if ":" in field)
        how = ", ".join([*fields, "the others " * bool(fields) + "in at most 20 characters"])
        return [f"the black box includes the rounding of the numbers written for it: {how:.300}"]

    @property
    def _fields(self) -> set[str]:
        return placeholders.fields_in(self.arguments).union(*(t.fields for t in self._templates))

    def has_only_changed_itself(self) -> bool:
        """A file that every run rewrites is an output, and no edit of the user's."""
        outputs = self._writes.rewritten if self._writes.runs > 1 else set()
        known = self._writes.versions.items()
        return bool(self._writes.runs) and all(p in outputs or _version(p) == v for p, v in known)

    def _named_files(self) -> set[Path]:
        here = {"here": os.path.relpath(self._home, self._beside)}
        arguments = placeholders.starred(self.arguments, {"here": os.curdir})
        texts = [template.starred(here) for template in self._templates]
        paths = {(self._beside / each).resolve() for each in self._named(arguments, texts, True)}
        if Path(arguments[0]).name == arguments[0] and (program := shutil.which(arguments[0])):
            paths.add(Path(program).resolve())
        own = self.result_file, *(template.path for template in self._templates)
        return paths - {(self._beside / each).resolve() for each in own if each}

    def caption(self) -> str:
        """The program's name. Its arguments may hold a password."""
        return Path(self.arguments[0]).name

    @property
    def _home(self) -> Path:
        return Path(self.folder or os.curdir).absolute()

    @property
    def _beside(self) -> Path:
        """The folder that the program seems to run in."""
        if not self._templates:
            return self._home
        common = Path(os.path.commonpath([each.path.parent for each in self._templates]))
        if any(Path(name).is_absolute() or os.pardir in Path(name).parts for name in self.template):
            return common
        lacking = [name for name in self.arguments if not is_file(self._home / name)]
        inner = (common, *common.parents)[: len(common.relative_to(self._home).parts)]
        return next((f for f in inner if any(is_file(f / name) for name in lacking)), self._home)

    @property
    def _is_ngspice(self) -> bool:
        scripts = (self._home / argument for argument in self.arguments[:2])
        small = (s for s in scripts if is_file(s) and s.stat().st_size < named_files.MAX_SEARCHED)
        return ngspice.is_named([*self.arguments, *map(named_files.text_of, small)])

    def _declared(self) -> list[Path]:
        """The ways to `inputs`, and to all within them."""
        ways, start = [], way(self._beside, self._home)
        for name in self.inputs:
            inner = files_within(path := self._home / name)
            ways += [start / name, *(start / name / file.relative_to(path) for file in inner)]
        return ways

    def _named(
        self, arguments: Sequence[str], texts: Sequence[str], wildcards: bool = False
    ) -> list[Path]:
        """The ways from the program's folder to the files that are declared, or named anywhere."""
        home, beside, ways = self._home, self._beside, self._declared()
        for argument in arguments:
            for folder in {home, beside}:
                name = named_files.OPTION.findall(argument)[0][1]
                found = named_files.existing(name, folder, wildcards)
                ways += [way(beside, folder) / each for each in found]
        scripts = [argument for argument in arguments if " " in argument]  # as for `sh -c`
        start_files = ngspice.START_FILES if self._is_ngspice else ()
        for text in ("\n".join([*scripts, *start_files]), *texts):
            ways += named_files.named_in(text, [beside, home], wildcards)
        for template, text in zip(self._templates, texts, strict=True):
            if (folder := template.path.parent) != beside:
                named = named_files.named_in(text, [folder], wildcards)
                ways += [way(beside, folder) / each for each in named]
        return named_files.with_their_own(ways, beside)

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
        seed = query.seed if query else 1 + secrets.randbelow(2**31 - 2)
        values = {"here": self._home, "seed": seed, **values}
        result = filled_arguments([os.fspath(self.result_file or "")], values)[0]
        is_ngspice = ngspice.is_program(self.arguments[0])
        reading = Reading(spec, classes, dict(self.patterns), is_ngspice, bool(self.keep_failures))
        with self._prepared(values, result) as (arguments, space):
            if query:
                self._remark_unused(query)
            keep = functools.partial(self._keep, query, arguments, space, reading)
            try:
                answer = self._run(process, arguments, space, result, reading)
            except NoAnswer as failure:
                message = f"{shlex.join(arguments):.500} {failure}{reading.excerpt}"
                if space and space.left_out:
                    message += (
                        f"\nIt ran in a copy of {self._beside} that had no room for "
                        f"{', '.join(space.left_out):.200}. List what it needs in inputs"
                    )
                kind = alframe.Failure if self.skip_failures else alframe.OracleError
                raise kind(printable(message + keep())) from None
            if absent := [s.name for s in spec if not answer or np.isnan(answer[s.name]).any()]:
                keep()
                _warn_once(f"{self.arguments[0]} gave no number for {absent[0]!r}: that is a no")
            return answer

    def _run(
        self,
        process: Process,
        arguments: list[str],
        space: Workspace | None,
        result: str,
        reading: Reading,
    ) -> Any:
        folder = space.folder if space else self._home
        log = ngspice.log_of(arguments)
        with contextlib.ExitStack() as stack:
            if (shared := Path(result)).is_absolute():
                shared.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(held(shared.resolve().with_name(f".{shared.name}.turn")))
            before = {name: _version(folder / name) for name in (result, log) if name}
            with self._writes.watching(self._named_files):
                code = process.run(arguments, folder, self.timeout, reading.sinks)
            fresh = [name for name in before if _version(folder / name) not in (None, before[name])]
            if log and log in fresh:
                reading.take_log((folder / log).open("rb"))
            if codes := self.exit_codes:
                return reading.by_exit_code(code, None if codes is True else codes)
            reading.require_success(code)
            if not result or reading.declines:
                return reading.from_output()
            if result not in fresh:
                raise NoAnswer(f"did not write its result_file {result}")
            return reading.from_file(folder / result, self.rows == "last")

    @contextlib.contextmanager
    def _prepared(
        self, values: Mapping[str, Any], result: str
    ) -> Iterator[tuple[list[str], Workspace | None]]:
        """The arguments, and the copy of the folder to run in if one is needed."""
        arguments, paths = (
            filled_arguments(self.arguments, values),
            [t.path for t in self._templates],
        )
        if not self._writes.runs:
            remove_abandoned()
        if not (paths or result):
            yield arguments, None
            return
        beside, is_ngspice = self._beside, self._is_ngspice
        excluded = [*paths, beside / result if result else None, self._kept]
        with temporary_root() as root:
            space = Workspace(beside, root, list(filter(None, excluded)))
            if is_ngspice and values["here"] == self._home:
                values = {**values, "here": space.link_to(self._home)}
            texts = [template.filled(values) for template in self._templates]
            arguments = space.translated(self.arguments, arguments, self._home, paths)
            named = self._named(filled_arguments(self.arguments, values), texts)
            for each in (*self._declared(), *named):
                space.bring(each)
            space.bring_neighbours()
            for path, text in zip(paths, texts, strict=True):
                space.write(path, _as_bytes(ngspice.with_probes(text) if is_ngspice else text))
            for each in named if is_ngspice else ():
                if not each.is_absolute() and (beside / each).resolve() not in map(
                    Path.resolve, paths
                ):
                    space.rewrite(each, ngspice.with_probes)
            yield arguments, space

    def _remark_unused(self, query: alframe.Query) -> None:
        """A forgotten placeholder leaves a program that runs, and never varies."""
        values, is_row, used = query.values, query.index is not None, names_of(self._fields)
        if is_row and used & {"index", *values}:
            return  # any one of these may be enough to tell the row
        for name in ["index"] if is_row else [name for name in values if name not in used]:
            files = " or ".join(template.path.name for template in self._templates)
            lack = f"{files} has no $" if files else "no argument has "
            _warn_once(f"{lack}{{{name}}}, so {name} has no effect")

    @property
    def _kept(self) -> Path | None:
        return self._home / self.keep_failures if self.keep_failures else None

    def _keep(
        self,
        query: alframe.Query | None,
        arguments: list[str],
        space: Workspace | None,
        reading: Reading,
    ) -> str:
        """Save a run for reading if that is wanted, and say where."""
        if self._kept is None:
            return ""
        try:
            self._kept.mkdir(parents=True, exist_ok=True)
            prefix = f"question-{query.id}-" if query else "question-"
            kept = Path(tempfile.mkdtemp(prefix=prefix, dir=self._kept))
            (kept / "command.txt").write_text(shlex.join(arguments) + "\n", "utf-8", "replace")
            (kept / "stdout.txt").write_bytes(reading.output.kept)
            (kept / "stderr.txt").write_bytes(reading.errors.kept)
            if space:
                space.keep(kept / "files")
        except OSError as error:  # it must not cost an answer, or hide the failure
            _warn_once(f"a failed run could not be kept: {error}")
            return ""
        return f"\nThe run is kept in {kept}"


def _version(path: Path) -> tuple[int, ...] | None:
    stat = path.stat() if is_file(path) else None
    return stat and (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)


def _as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _hash_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:  # a program may be allowed to run, and not to be read
        return ""


@functools.lru_cache(maxsize=256)
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning("%s", printable(message))
