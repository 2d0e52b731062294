"""`alframe predict`."""

import collections
import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from alframe.analysis.design.space import DesignSpace
from alframe.cli.app import JsonFlag, StudyFile, app, emit, remark
from alframe.cli.outputs import Force, TableOutput, table_outputs
from alframe.cli.study import Study
from alframe.errors import ArgumentError
from alframe.loop.result import Result
from alframe.report.statements import design_footing
from alframe.tables import is_npy, read_npy
from alframe.tables.writing import Style, beside, passed_on


@app.command()
def predict(
    path: StudyFile,
    rows: Annotated[Path, typer.Argument(help="A CSV, .xlsx, Parquet or .npy file of points.")],
    output: TableOutput = None,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Give each row its label, and say whether that is answered, proven or only predicted.

    The table keeps its columns, and gains these. `verdict` is the label where it is proven, and
    otherwise "undecided". `predicted` is the row's own answer, or else the classifier's label, and
    `source` says which. `probability` is the classifier's, of yes or of each class, if it has one.
    `nearest_limit` is the limit that the row keeps least well, where measurements are learned.

    If the table leaves out a random input or a corner, or a part has a tolerance, its rows are
    designs. `predicted` then says whether each is allowed, by its `failure_probability`.
    """
    study = Study(path)
    outputs = table_outputs(study, "predict", output, force, rows)
    result = study.result()
    cells: Iterable[Iterable[Any]]
    design = None
    points: Any
    if is_npy(rows):
        points = read_npy(rows)
        header, cells = ["index"], ([index] for index in range(len(points)))
        style = Style.of(study.decimal)
    else:
        table = study.points.table(rows)
        header, cells, style = passed_on(table, output)
        given = list(filter(table.has, study.points.names))
        if result.roles.has_designs and not result._is_plain(given):
            design = result._allowed(None, given)
        points = table if design else study.points.read(table)
    added = _designs(study, design, points) if design else _predictions(study, result, points)
    if output or not as_json:
        marked = ([*row, *more] for row, *more in zip(cells, *added.values(), strict=True))
        outputs.write_table(output, [*header, *beside(header, added)], marked, style)
    words = [*map(str, study.answers.classes or ("yes", "no")), "undecided"]
    counts = dict.fromkeys(words, 0) | collections.Counter(added["verdict"])
    text = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    if counts["undecided"] == len(added["verdict"]) > 0:
        text = f"{_tally(added['predicted'])}; {_tally(added['source'])}. Nothing is proven here"
    if design:
        text = f"{_tally(added['predicted'])}. {design_footing(design).rstrip('.')}"
    if as_json or output:
        emit(as_json, {"status": str(result.status), "counts": counts, **added}, f"{text}.")
    else:
        remark(f"{text}.")


def _tally(words: list[Any]) -> str:
    counts = collections.Counter(words).most_common()
    return ", ".join(f"{count:,} {word}" for word, count in counts)


def _designs(study: Study, design: DesignSpace, settings: Any) -> dict[str, list[Any]]:
    labels, sources = design.predict(settings)
    return {
        "verdict": ["undecided"] * len(labels),
        "predicted": list(map(study.answers.word, labels.tolist())),
        "failure_probability": design.failure_probability(settings).tolist(),
        "source": sources.tolist(),
    }


def _predictions(study: Study, result: Result, points: Any) -> dict[str, list[Any]]:
    classifier, classes = result.classifier, study.answers.classes
    labels, sources = result.predict(points)
    columns = {
        "verdict": result.verdicts(points).tolist(),
        "predicted": list(map(study.answers.word, labels.tolist())),
    }
    if hasattr(classifier, "predict_proba"):
        chances = np.asarray(classifier.predict_proba(points)).T.tolist()
        by_label = dict(zip(classifier.classes_.tolist(), chances, strict=True))
        named = {f"probability[{name}]": by_label[name] for name in classes}
        columns |= named or {"probability": by_label[True]}
    if result.findings.rule.chance:
        columns["pass_rate"] = classifier.pass_rate(points).tolist()
    columns["source"] = sources.tolist()
    if study.answers.spec:
        with contextlib.suppress(ArgumentError):  # only some version spaces learn the numbers
            columns["nearest_limit"] = result.nearest_limit(points).tolist()
    return columns
