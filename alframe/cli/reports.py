"""The commands that read a study's result: report, predict and check-sample."""

import importlib.util
import io
import itertools
import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any, TextIO

import numpy as np
import typer

from alframe.cli.app import JsonFlag, app, emit, result_data
from alframe.cli.gathering import StudyFile, asking, summary_text
from alframe.cli.study_file import LABEL, Study
from alframe.cli.tables import beside, is_npy, read_npy, write_table
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.run.result import Result

REPORT = ("summary.txt", "history.csv", "classifier.json", "history.png", "boundary.png")


@app.command()
def report(
    path: StudyFile,
    output: Annotated[
        Path | None, typer.Option(help="The folder to write to.  [default: STUDY-report]")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print the rule and the bound, and write the history, the classifier and plots."""
    study = Study(path)
    result = study.result()
    folder = output or path.with_name(f"{path.stem}-report")
    summary, history, classifier, *plots = files = [folder / name for name in REPORT]
    for file in files:
        study.require_not_input(file)
    folder.mkdir(parents=True, exist_ok=True)
    summary.write_text(f"{result}\n", encoding="utf-8")
    past = result.history
    roles = ["example"] * len(past.examples) + list(past.roles)
    bounds = [None] * len(past.examples) + past.bounds.tolist()
    with _csv_file(history) as table:
        _write_answers(table, study, past.pairs, role=roles, bound=bounds)
    result.classifier.save(classifier)
    notes = list(_plot(result, plots))
    written = [str(file) for file in files if file.exists()]
    data = {**result_data(result), "files": written, "notes": notes}
    emit(
        as_json,
        data,
        "\n".join([summary_text(result), "", *(f"Wrote {f}" for f in written), *notes]),
    )


def _plot(result: Result, files: list[Path]) -> Iterator[str]:
    """Draw the plots, and say why any is missing."""
    for file in files:
        file.unlink(missing_ok=True)  # an old plot must not pass for this result's
    if importlib.util.find_spec("matplotlib") is None:
        yield "No plots: they need matplotlib; install alframe's extra [plot]."
        return
    from matplotlib.figure import Figure

    from alframe.plotting import plot_boundary, plot_history

    for file, draw in zip(files, (plot_history, plot_boundary), strict=True):
        figure = Figure(layout="constrained")
        try:
            draw(result, ax=figure.add_subplot())
        except ArgumentError as error:
            yield f"No {file.name}: {error}"
        else:
            figure.savefig(file, dpi=120)


def _csv_file(path: Path, mode: str = "w") -> TextIO:
    # Without the byte-order mark, Excel does not take the file for UTF-8.
    return io.TextIOWrapper(path.open(f"{mode}b"), encoding="utf-8-sig", newline="")


def _write_answers(
    file: TextIO, study: Study, pairs: list[tuple[Array, bool]], **more: Iterable[Any]
) -> None:
    """A table that another study can take as its `examples`."""
    manifold, names = study.manifold, study.names
    values = [
        manifold.values(point) if manifold.contains(point[None])[0] else {} for point, _ in pairs
    ]
    indices = [manifold.index(point) for point, _ in pairs]
    if any(index is not None for index in indices):
        more["index"] = indices
    shown = [name for name in dict.fromkeys(itertools.chain(*values)) if name not in names]
    rows = (
        [*point.tolist(), study.classes[label], *rest, *map(value.get, shown)]
        for (point, label), value, *rest in zip(pairs, values, *more.values(), strict=True)
    )
    write_table(file, beside(names, [LABEL, *more, *shown]), rows, *_style(study.decimal))


def _style(decimal: str | None) -> tuple[str, str]:
    return (";", ",") if decimal == "," else (",", ".")


@app.command()
def predict(
    path: StudyFile,
    rows: Annotated[Path, typer.Argument(help="A CSV or .npy file of points.")],
    output: Annotated[
        Path | None, typer.Option(help="The CSV file to write.  [default: standard output]")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Mark each row yes or no where that is proven, and otherwise undecided."""
    study = Study(path)
    if output:
        study.require_not_input(output, rows)
    result = study.result()
    cells: Iterable[list[Any]]
    if is_npy(rows):
        points = read_npy(rows)
        header, cells = ["index"], ([index] for index in range(len(points)))
        style = _style(study.decimal)
    else:
        points = study.points(table := study.table(rows))
        header, cells = table.header, (row for _, row in table.rows())
        style = table.delimiter, table.decimal or "."
    added = _predictions(study, result, points)
    marked = ([*row, *more] for row, *more in zip(cells, *added.values(), strict=True))
    counts = {word: added["verdict"].count(word) for word in ("yes", "no", "undecided")}
    if output:
        with _csv_file(output) as file:
            write_table(file, beside(header, added), marked, *style)
    elif not as_json:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        write_table(sys.stdout, beside(header, added), marked, *style)
    text = ", ".join(f"{count:,} {word}" for word, count in counts.items())
    if result.error_bound is None:
        text += ". This study proves nothing; the column 'predicted' holds its estimate"
    if as_json:
        emit(as_json, {"status": str(result.status), "counts": counts, **added}, text)
    else:
        typer.echo(f"{text}.", err=not output)


def _predictions(study: Study, result: Result, points: Array) -> dict[str, list[Any]]:
    classifier, classes = result.classifier, study.classes
    columns = {
        "verdict": result.verdicts(points).tolist(),
        "predicted": [classes[label] for label in classifier.predict(points).tolist()],
    }
    if hasattr(classifier, "predict_proba"):
        columns["probability"] = np.asarray(classifier.predict_proba(points))[:, 1].tolist()
    return columns


@app.command()
def check_sample(
    path: StudyFile,
    n: Annotated[int, typer.Option(min=1, max=10**6, help="How many random points to ask.")] = 300,
    confidence: Annotated[float, typer.Option(help="How sure the limit is.")] = 0.95,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats a sample.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Ask the oracle at random points, for a limit on the error that assumes no boundary shape."""
    study = Study(path)
    result, oracle = study.result(), study.oracle()
    names = (path.with_name(f"{path.stem}-sample-{number}.csv") for number in itertools.count(1))
    output = next(name for name in names if not name.exists())
    pairs: list[tuple[Array, bool]] = []
    # Opened first: answers must not be paid for when they cannot be kept.
    file = _csv_file(output, "x")
    try:
        with asking(study):
            check = result.check(oracle, n, confidence=confidence, seed=seed)
        pairs = check.pairs
    except BaseException as error:
        pairs = getattr(error, "pairs", [])
        raise
    finally:
        with file:
            _write_answers(file, study, pairs)
        if pairs:
            typer.echo(f"The sample's {len(pairs)} answers are in {output}.", err=True)
        else:
            output.unlink()
    data = {"limit": check.limit, "confidence": confidence, "n": n, "mistakes": check.mistakes}
    text = (
        f"{check.mistakes} of {n} random points were predicted wrongly or left unanswered. With "
        f"confidence {confidence:g}, the error is at most {math.ceil(check.limit * 1e5) / 1e5:g}."
    )
    emit(as_json, {**data, "answers": str(output) if pairs else None}, text)
