"""`alframe check-sample`."""

import itertools
import math
import os
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.cli.app import Exit, JsonFlag, StudyFile, Workers, app, emit, remark
from alframe.cli.run import asking
from alframe.cli.study import Study
from alframe.files.logbook import Row, Widths, cells_of, widths_of
from alframe.geometry import Array
from alframe.tables.writing import Style, write_csv


class _Sheet:
    """A table of answers, each of which is on disk as soon as it is added."""

    def __init__(self, study: Study, path: Path) -> None:
        self._study, self._path = study, path.absolute()
        self._widths: Widths = {}
        self.rows: list[Row] = []
        path.touch(exist_ok=False)  # answers must not be paid for when they cannot be kept

    def add(self, point: Array, answer: Any) -> None:
        self.rows.append(row := self._study.logbook.row(point, answer))
        if any(len(cells) > self._widths.get(key, -1) for key, cells in row.items()):
            self._rewrite()  # it has more columns than the header
            return
        with self._path.open("a", encoding="utf-8", newline="") as file:
            write_csv(file, [cells_of(row, self._widths)], Style.of(self._study.decimal))
        _sync(self._path)

    def finish(self, pairs: list[tuple[Array, Any]] | None) -> None:
        """`pairs` are the answers that stand after any undo, in the order drawn."""
        if pairs is not None:
            self.rows = [self._study.logbook.row(*pair) for pair in pairs]
        if self.rows:
            self._rewrite()
        else:
            self._path.unlink()

    def _rewrite(self) -> None:
        self._study.logbook.write(self._path, self.rows)
        self._widths = widths_of(self.rows)


def _sync(path: Path) -> None:
    with path.open("ab") as file:
        os.fsync(file.fileno())


@app.command()
def check_sample(
    path: StudyFile,
    n: Annotated[int, typer.Option(min=1, max=10**6, help="How many random points to ask.")] = 300,
    confidence: Annotated[float, typer.Option(help="How sure the limit is.")] = 0.95,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats a sample.")] = None,
    workers: Workers = 1,
    as_json: JsonFlag = False,
) -> None:
    """Ask the oracle at random points, for a limit on the error that assumes no boundary shape."""
    study = Study(path)
    result, oracle = study.result(), study.oracle()
    names = (path.with_name(f"{study.name}-sample-{number}.csv") for number in itertools.count(1))
    output = next(name for name in names if not name.exists())
    sheet, pairs = _Sheet(study, output), None
    try:
        with asking(study):
            check = result.check(
                oracle, n, confidence=confidence, seed=seed, workers=workers, callback=sheet.add
            )
        pairs = check.pairs
    except BaseException as error:
        pairs = getattr(error, "pairs", None)
        raise
    finally:
        sheet.finish(pairs)
        if sheet.rows:
            remark(f"The sample's {len(sheet.rows)} answers are in {output}.")
    data = {"limit": check.limit, "confidence": confidence, "n": n, "mistakes": check.mistakes}
    text = (
        f"{check.mistakes} of {n} random points were predicted wrongly or left unanswered. With "
        f"confidence {confidence:g}, the error is at most {math.ceil(check.limit * 1e5) / 1e5:g}."
    )
    emit(as_json, {**data, "answers": str(output) if pairs else None}, text)
    if not pairs:
        remark("error: the oracle answered at none of the points")
        raise typer.Exit(Exit.FAILED)
