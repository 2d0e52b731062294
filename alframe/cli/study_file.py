"""The study file: a run's components and settings in TOML, and the files that it names."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any

import attrs

from alframe import registry
from alframe.cli.tables import Record, Table, is_npy, read_npy, require_file
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Manifold, Oracle
from alframe.options import unknown
from alframe.run.learner import Learner
from alframe.run.result import Result
from alframe.run.settings import Settings
from alframe.storage.journal import Journal

LABEL = "label"
WORDS = {"yes": True, "y": True, "true": True, "pass": True, "1": True}
WORDS |= {"no": False, "n": False, "false": False, "fail": False, "0": False}

Section = dict[str, Any]


@attrs.frozen
class Sections:
    manifold: Section
    settings: Section
    oracle: Section | None = None
    density: Section | None = None
    version_space: Section | None = None


@attrs.frozen
class Shown:
    """Columns to show, from a file other than that of the rows."""

    file: str
    columns: list[str] | None = None


class Study:
    """A study file, read. Its oracle is built only on request, and nothing is run."""

    def __init__(self, path: Path) -> None:
        require_file(path)
        self.path = path
        self.inputs = [path]
        try:
            self._load(_structure(_parse(path), Sections, "section"))
        except ArgumentError as error:
            raise ArgumentError(f"{path}: {error}") from None

    def _load(self, sections: Sections) -> None:
        self._oracle = sections.oracle
        self.settings = settings = dict(sections.settings)
        valid = {*registry.option_parameters(Settings), "decimal"}
        for name in settings:
            if name in attrs.fields_dict(Sections):
                raise ArgumentError(f'{name} has its own section: [{name}], then name = "..."')
            if name not in valid:
                raise unknown("setting", name, valid)
        self.decimal = settings.pop("decimal", None)
        if self.decimal not in (None, ".", ","):
            raise ArgumentError(f'decimal must be "." or ",", not {self.decimal!r}')
        self.has_goal = Settings(**settings).has_goal
        self.journal = self._file(settings.pop("journal", f"{self.path.stem}.journal"))
        self.manifold: Manifold = self._build("manifold", sections.manifold)
        if sections.density is not None:
            settings["density"] = self._build("density", sections.density)
        if sections.version_space is not None:
            settings["version_space"] = self._build("version-space", sections.version_space)
        if isinstance(settings.get("examples"), str):
            settings["examples"] = self._examples(self._file(settings["examples"]))

    def oracle(self) -> Oracle:
        if self._oracle is None:
            raise ArgumentError(f"{self.path} has no [oracle]. Add one, or use ask and tell")
        oracle: Oracle = self._build("oracle", self._oracle)
        return oracle

    def learner(self) -> Learner:
        return Learner(self.manifold, journal=self.journal, **self.settings)

    def result(self) -> Result:
        """Where the study stands. It can be read while another process runs it."""
        if not self.journal.exists():
            raise ArgumentError(f"there is no journal {self.journal} yet. Start with run or ask")
        journal = Journal(self.journal, read_only=True)
        return Learner(self.manifold, journal=journal, **self.settings).result()

    @property
    def names(self) -> tuple[str, ...]:
        return self.manifold.names or tuple(f"x{i}" for i in range(self.manifold.point_size))

    @property
    def classes(self) -> dict[bool, str]:
        """The names of the two labels: the oracle's options `yes` and `no`, where it has them."""
        options = self._oracle or {}
        return {True: str(options.get("yes", "yes")), False: str(options.get("no", "no"))}

    def label(self, text: str) -> bool:
        words = WORDS | {name.strip().casefold(): label for label, name in self.classes.items()}
        if (word := text.strip().casefold()) not in words:
            raise unknown("answer", text, words)
        return words[word]

    def table(self, path: Path, *more: str) -> Table:
        return Table(path, [*self.names, *more], self.decimal)

    def points(self, table: Table, rows: list[Record] | None = None) -> Array:
        """A table's points: by name, or in order where neither side uses the manifold's names."""
        names = list(self.names)
        if not self.manifold.names and not any(map(table.has, names)):
            names = table.names(without=[LABEL])
            if len(names) != len(self.names):
                raise ArgumentError(
                    f"{table.path} has {len(names)} columns, but a point has {len(self.names)} "
                    "numbers. Remove the others, or name the point's columns x0, x1, ..."
                )
        return table.numbers(names, rows)

    def require_not_input(self, output: Path, *more: Path) -> None:
        for path in (*self.inputs, *more):
            if output.exists() and path.exists() and output.samefile(path):
                raise ArgumentError(f"writing {output} would overwrite an input; give another name")

    def _file(self, name: object) -> Path:
        if not isinstance(name, str) or not name or "\0" in name:
            raise ArgumentError(f"expected the name of a file in quotes, not {name!r}")
        self.inputs.append(path := self.path.parent / name)
        return path

    def _build(self, kind: str, section: Section) -> Any:
        title, options = f"[{kind.replace('-', '_')}]", dict(section)
        classes = registry.installed().of_kind(kind)
        if not isinstance(name := options.pop("name", None), str):
            raise ArgumentError(f'{title} needs name = "...", one of: {", ".join(classes)}')
        try:
            accepted = registry.option_parameters(classes[name]) if name in classes else {}
            if "manifold" in accepted and kind != "manifold":
                options.setdefault("manifold", self.manifold)
            if "rows" in accepted and isinstance(options.get("rows"), str):
                path = self._file(options["rows"])
                if kind == "manifold":
                    options |= self._own_rows(path, options, "columns" in accepted)
                else:
                    options["rows"] = (
                        read_npy(path) if is_npy(path) else self.points(self.table(path))
                    )
            return registry.installed().build(kind, name, options)
        except (TypeError, ValueError) as error:  # TOML can give an option any type
            raise ArgumentError(f"{title}: {error}") from None

    def _own_rows(self, path: Path, options: Section, takes_columns: bool) -> Section:
        """A manifold's `rows`, `columns` and `show`, with data in place of names."""
        columns, show = _names(options, "columns"), options.get("show")
        source, shown = path, None
        if isinstance(show, dict):
            other = _structure(show, Shown, "key of show")
            source, shown = self._file(other.file), _names(show, "columns")
        elif show is not None:
            shown = _names(options, "show")
        loaded: Section = {}
        if is_npy(path):
            loaded["rows"] = read_npy(path)
        else:
            here = shown or [] if source == path else []
            table = Table(path, columns or here, self.decimal)
            table.positions(here)
            columns = columns or table.names(without=[*here, LABEL])
            try:
                loaded["rows"] = table.numbers(columns)
            except ArgumentError as error:
                hint = "" if "columns" in options else ". To leave a column out, set columns"
                raise ArgumentError(f"{error}{hint}") from None
            if not len(loaded["rows"]):
                raise ArgumentError(f"{path} has no rows below its header")
            if takes_columns:
                loaded["columns"] = columns
        if show is not None:
            if is_npy(source):
                raise ArgumentError('text comes from a CSV file: show = { file = "texts.csv" }')
            table = Table(source, shown or ())
            loaded["show"] = table.texts(shown or table.names())
        return loaded

    def _examples(self, path: Path) -> list[tuple[Array, bool]]:
        table = self.table(path, LABEL)
        (column,) = table.positions([LABEL])
        rows = [(line, cells) for line, cells in table.rows() if cells[column].strip()]
        examples = []
        for (line, cells), point in zip(rows, self.points(table, rows), strict=True):
            try:
                if not self.manifold.contains(point[None])[0]:
                    raise ArgumentError("the point lies outside the manifold")
                examples.append((point, self.label(cells[column])))
            except ArgumentError as error:
                raise ArgumentError(f"{path}, line {line}: {error}") from None
        return examples


def _parse(path: Path) -> Section:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise ArgumentError("it is not UTF-8 text. Save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"it is not valid TOML: {error}") from None


def _structure(data: Section, shape: type[Any], what: str) -> Any:
    import cattrs

    for key in data:
        if key not in attrs.fields_dict(shape):
            raise unknown(what, key, attrs.fields_dict(shape))
    try:
        return cattrs.structure(data, shape)
    except cattrs.BaseValidationError as error:
        faults = "; ".join(cattrs.transform_error(error)).replace(" @ $.", ": ")
        raise ArgumentError(faults.replace("field", what)) from None


def _names(options: Section, key: str) -> list[str] | None:
    names = options.get(key)
    if names is None or (isinstance(names, list) and all(isinstance(n, str) for n in names)):
        return names
    raise ArgumentError(f'{key} must be a list of column names, such as ["text"], not {names!r}')
