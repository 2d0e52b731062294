"""Writes a command's files, and replaces only what the same command wrote before."""

import contextlib
import hashlib
import io
import itertools
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.cli.study import Study
from alframe.errors import ArgumentError
from alframe.files.atomic import write_atomically
from alframe.options import printable
from alframe.tables.files import file_and_sheet
from alframe.tables.writing import Rows, Style, keeps_types, table_bytes, write_csv

WITHIN_SPACING = re.compile(r"(?:[^\t\r]|\r(?!\n))+")

Force = Annotated[
    bool, typer.Option("--force", help="Replace a file even if this command did not write it.")
]
TableOutput = Annotated[
    Path | None,
    typer.Option(help="The .csv, .xlsx or .parquet file to write.  [default: standard output]"),
]


class Outputs:
    """A hidden file beside the study has a hash of each output, so an edited one is the user's."""

    def __init__(self, study: Study, command: str, force: bool, *inputs: Path) -> None:
        self._command, self._force = command, force
        self._record = study.path.with_name(f".{study.path.name}.outputs")
        self._inputs = [file_and_sheet(path)[0] for path in (*study.inputs, *inputs)]

    def require_free(self, *paths: Path) -> None:
        for path in filter(Path.is_file, paths):
            if any(each.exists() and path.samefile(each) for each in self._inputs):
                raise ArgumentError(f"writing {path} would overwrite an input; give another name")
            if not (self._force or self._is_ours(path)):
                raise ArgumentError(
                    f"{path} exists, and is not as `alframe {self._command}` wrote it for this "
                    "study. Give another --output, or overwrite it with --force"
                )

    def write(self, contents: Mapping[Path, bytes]) -> None:
        self.require_free(*contents)
        lines = {self._line(path, content) for path, content in contents.items()} - self._lines()
        # First, or a crash in between would make our own file look like the user's.
        with contextlib.suppress(OSError), self._record.open("a", encoding="ascii") as record:
            record.write("".join(f"\n{line}" for line in sorted(lines)))
        write_atomically(contents)

    def remove(self, *paths: Path) -> None:
        """Only files that this command wrote, even when forced."""
        for path in filter(self._is_ours, filter(Path.is_file, paths)):
            path.unlink()

    def write_table(
        self, path: Path | None, header: Sequence[str], rows: Rows, style: Style
    ) -> None:
        """To a file, or else to standard output, where escape codes are spelled out."""
        if path:
            self.write({path: table_bytes(path, header, rows, style)})
            return
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_csv(sys.stdout, map(_harmless, itertools.chain([header], rows)), style)

    def _is_ours(self, path: Path) -> bool:
        """An empty file, such as one from mktemp, holds nothing to lose."""
        content = path.read_bytes()
        return not content or self._line(path, content) in self._lines()

    def _line(self, path: Path, content: bytes) -> str:
        return json.dumps([self._command, path.name, hashlib.sha256(content).hexdigest()])

    def _lines(self) -> set[str]:
        is_kept = self._record.is_file()
        return set(self._record.read_text("ascii", "replace").splitlines() if is_kept else ())


def table_outputs(
    study: Study, command: str, output: Path | None, force: bool, rows: Path | None
) -> Outputs:
    """Checked before any work is done."""
    outputs = Outputs(study, command, force, *filter(None, [rows]))
    if output:
        keeps_types(output)
        outputs.require_free(output)
    return outputs


def _harmless(row: Iterable[Any]) -> Iterable[Any]:
    for value in row:
        is_safe = not isinstance(value, str) or value.isprintable()
        yield value if is_safe else WITHIN_SPACING.sub(lambda match: printable(match[0]), value)
