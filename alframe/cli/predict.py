"""`alframe predict`."""

import collections
import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from alframe.cli.app import JsonFlag, StudyFile, TableOutput, app, emit, remark
from alframe.cli.study import Study
from alframe.cli.tables import is_npy, read_npy
from alframe.cli.writing import Style, beside, write_table
from alframe.errors import ArgumentError
from alframe.results.result import Result


@app.command()
def predict(
    path: StudyFile,
    rows: Annotated[Path, typer.Argument(help="A CSV or .npy file of points.")],
    output: TableOutput = None,
    as_json: JsonFlag = False,
) -> None:
    """Give each row its label, and say whether that is answered, proven or only predicted."""
    study = Study(path)
    if output:
        study.require_not_input(output, rows)
    result = study.result()
    cells: Iterable[list[Any]]
    if is_npy(rows):
        points = read_npy(rows)
        header, cells = ["index"], ([index] for index in range(len(points)))
        style = Style.of(study.decimal)
    else:
        points = study.points.read_table(table := study.points.table(rows))
        header, cells = table.header, (row for _, row in table.rows())
        style = Style(table.delimiter, table.decimal or ".")
    added = _predictions(study, result, points)
    if output or not as_json:
        marked = ([*row, *more] for row, *more in zip(cells, *added.values(), strict=True))
        write_table(output, [*header, *beside(header, added)], marked, style)
    words = [*map(str, study.answers.classes or ("yes", "no")), "undecided"]
    counts = dict.fromkeys(words, 0) | collections.Counter(added["verdict"])
    text = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    if counts["undecided"] == len(added["verdict"]) > 0:
        text = f"{_tally(added['predicted'])}; {_tally(added['source'])}. Nothing is proven here"
    if as_json or output:
        emit(as_json, {"status": str(result.status), "counts": counts, **added}, f"{text}.")
    else:
        remark(f"{text}.")


def _tally(words: list[Any]) -> str:
    counts = collections.Counter(words).most_common()
    return ", ".join(f"{count:,} {word}" for word, count in counts)


def _predictions(study: Study, result: Result, points: Any) -> dict[str, list[Any]]:
    classifier, classes = result.classifier, study.answers.classes
    labels, sources = result.predict(points)
    columns = {
        "verdict": result.verdicts(points).tolist(),
        "predicted": list(map(study.answers.word, labels.tolist())),
    }
    if hasattr(classifier, "predict_proba"):
        chances = np.asarray(classifier.predict_proba(points)).T.tolist()
        names = [f"probability[{name}]" for name in classes]
        columns |= zip(names, chances, strict=True) if classes else {"probability": chances[1]}
    columns["source"] = sources.tolist()
    if study.answers.spec:
        with contextlib.suppress(ArgumentError):  # only some version spaces learn the numbers
            columns["nearest_limit"] = result.nearest_limit(points).tolist()
    return columns
