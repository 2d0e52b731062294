"""The study file: a run's components and settings in TOML, and the files that it names."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import attrs

from alframe import registry
from alframe.analysis.design.goal import read_goal
from alframe.cli.sections import Section, Sections, read_sections
from alframe.errors import ArgumentError, JournalError, PluginError
from alframe.files.journal import Journal
from alframe.files.labels import Labels
from alframe.files.logbook import Logbook
from alframe.files.point_columns import PointColumns
from alframe.interfaces import Manifold, Oracle
from alframe.interfaces.spec import read_spec
from alframe.loop.answers import read_classes
from alframe.loop.examples import FileExamples
from alframe.loop.learner import Learner
from alframe.loop.result import Result
from alframe.loop.settings import Settings
from alframe.options import unknown
from alframe.tables.features import read_features
from alframe.tables.files import require_file

WAIT = 30.0  # seconds, for a journal that another command is writing to


@runtime_checkable
class TakesFiles(Protocol):
    """A plugin with options that a study file gives as names of files.

    `file_options` says for each what the plugin gets: for "path" the absolute path as text; for
    "folder" the same, and by default the study's folder; for "as given" the name or the list of
    names as it is; for "points" the manifold's points as an
    array. A manifold may ask for a "table", which is an array if all cells are numbers and
    otherwise a dict of columns, or for "numbers" alone. Its options `columns`, `show`, `text` and
    `categories` then work as for a pool.
    """

    file_options: Mapping[str, str]


class Study:
    """A study file, read. Its oracle is built only on request, and nothing is run."""

    def __init__(self, path: Path, measured: str | None = None) -> None:
        """`measured` is a further column to read from its examples."""
        require_file(path)
        self._measured = measured
        self.path = path
        self.name = path.stem if path.suffix.lower() == ".toml" else path.name
        self.inputs = [path]
        try:
            self._load(read_sections(path))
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
        self.journal = self._file(
            settings.pop("journal") if "journal" in settings else self._own_journal()
        )
        oracle = self._oracle or {}
        self.answers = Labels(
            read_classes(settings.get("classes")),
            read_spec(settings.get("spec")),
            (str(oracle.get("no", "no")), str(oracle.get("yes", "yes"))),
            self.decimal,
            self._measured or read_goal(settings.get("design", {})).measurement,
        )
        self.manifold: Manifold = self._build("manifold", sections.manifold)
        if sections.density is not None:
            settings["density"] = self._build("density", sections.density)
        if sections.version_space is not None:
            settings["version_space"] = self._build("version-space", sections.version_space)
        if isinstance(source := settings.get("examples"), str):
            settings["examples"] = FileExamples(source, *self.logbook.read(self._file(source)))
        settings.setdefault("examples", FileExamples("", []))
        # No output may replace these, even where the oracle is not built.
        for option in _file_options("oracle", oracle):
            given = oracle.get(option)
            for each in given if isinstance(given, list) else [given]:
                if isinstance(each, str):
                    self._file(each)

    @functools.cached_property
    def points(self) -> PointColumns:
        return PointColumns(self.manifold, self.decimal)

    @functools.cached_property
    def logbook(self) -> Logbook:
        return Logbook(self.manifold, self.answers)

    def oracle(self) -> Oracle:
        if self._oracle is None:
            raise ArgumentError(f"{self.path} has no [oracle]. Add one, or use ask and tell")
        oracle: Oracle = self._build("oracle", self._oracle)
        return oracle

    def learner(self, wait: float = WAIT) -> Learner:
        with contextlib.suppress(JournalError):
            return self._opened()
        # The journal may be busy. A rehearsal does the slow imports now, and not while holding it.
        with contextlib.suppress(JournalError):
            self._opened(read_only=True).ask_batch(1, new=True)
        return self._opened(wait=wait)

    def require_journal(self) -> None:
        if not self.journal.exists():
            raise ArgumentError(f"there is no journal {self.journal} yet. Start with run or ask")

    def result(self) -> Result:
        """Where the study stands. It can be read while another process runs it."""
        if self.settings["examples"] and not self.journal.exists():
            return Learner(self.manifold, **self.settings).result()
        self.require_journal()
        oracle = None
        with contextlib.suppress(ArgumentError):  # it has none, or none that can be built here
            oracle = self.oracle()
        return self._opened(read_only=True).result(oracle)

    def _opened(self, **how: Any) -> Learner:
        return Learner(self.manifold, journal=Journal(self.journal, **how), **self.settings)

    def _own_journal(self) -> str:
        """Earlier releases cut off any ending, so that chip.v1 and chip.v2 had one journal."""
        own, old = f"{self.name}.journal", f"{self.path.stem}.journal"
        folder = self.path.parent
        if own == old or (folder / own).exists() or not (folder / old).exists():
            return own
        raise ArgumentError(
            f"{old} may hold the answers of this study, or of another with such a name. If they "
            f'are its own, rename it to {own}. If not, set journal = "{own}" in [settings]'
        )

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
            for option, content in _file_options(kind, section).items():
                if content == "folder":
                    options.setdefault(option, ".")
                if isinstance(options.get(option), str) and content != "as given":
                    options |= self._read(kind, option, content, options, accepted)
            return registry.installed().build(kind, name, options)
        except (TypeError, ValueError) as error:  # TOML can give an option any type
            raise ArgumentError(f"{title}: {error}") from None

    def _read(
        self, kind: str, option: str, content: str, options: Section, accepted: Mapping[str, Any]
    ) -> Section:
        """The options that take the place of a file's name."""
        path = self._file(options[option])
        if content in ("path", "folder"):
            return {option: str(path.absolute())}
        if content == "points" and kind != "manifold":
            return {option: self.points.read_file(path)}
        if content not in ("table", "numbers") or kind != "manifold":
            raise PluginError(f"a {kind}'s file_options cannot hold {content!r}")
        if isinstance(show := options.get("show"), dict):
            options = options | {"show": show | {"file": self._file(show.get("file"))}}
        rows, columns, show, kinds = read_features(path, options, self.decimal, content == "table")
        read = {option: rows, "columns": columns if "columns" in accepted else None, "show": show}
        read["categories"] = kinds if "categories" in accepted else None
        return {name: value for name, value in read.items() if value is not None}


def _file_options(kind: str, section: Section) -> Mapping[str, str]:
    """What the options that name files stand for."""
    component = registry.installed().of_kind(kind).get(str(section.get("name")))
    return component.file_options if isinstance(component, TakesFiles) else {}
