"""`alframe report`."""

import contextlib
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.cli.app import At, JsonFlag, StudyFile, app, emit, result_data, summary_text
from alframe.cli.logbook import Row
from alframe.cli.study import Study
from alframe.errors import ArgumentError
from alframe.results.history import History
from alframe.results.result import Result

REPORT = ("summary.txt", "history.csv", "classifier.json", "history.png", "boundary.png")


@app.command()
def report(
    path: StudyFile,
    output: Annotated[
        Path | None, typer.Option(help="The folder to write to.  [default: STUDY-report]")
    ] = None,
    at: At = None,
    as_json: JsonFlag = False,
) -> None:
    """Sum the study up, and write its history, its classifier and plots."""
    study = Study(path)
    held = study.points.named(study.points.given(at or ()))
    result = study.result()
    folder = output or path.with_name(f"{path.stem}-report")
    summary, history, classifier, *plots = files = [folder / name for name in REPORT]
    for file in files:
        study.require_not_input(file)
    folder.mkdir(parents=True, exist_ok=True)
    for file in (classifier, *plots):
        file.unlink(missing_ok=True)  # an old one must not pass for this result's
    text = result.report()
    summary.write_text(f"{text}\n", encoding="utf-8")
    study.logbook.write(history, list(_history(study, result.history)))
    missing = [*_save(result, classifier), *_plot(result, held, plots)]
    written = [str(file) for file in files if file.exists()]
    data = result_data(result) | {
        "mistakes": dict(result.mistakes),
        **_views(result),
        "suspects": _suspects(study, result),
        "files": written,
        "notes": [*result.notes, *missing],
    }
    lines = [summary_text(text), "", *(f"Wrote {file}" for file in written), *missing]
    emit(as_json, data, "\n".join(lines))


def _history(study: Study, past: History) -> Iterator[Row]:
    for point, answer in past.examples:
        yield study.logbook.row(point, answer, role="example", bound=None, estimate=None, id=None)
    for n, (point, label) in enumerate(zip(past.points, past.labels.tolist(), strict=True)):
        read = {"bound": float(past.bounds[n]), "estimate": float(past.estimates[n])}
        yield study.logbook.row(
            point, label, past.measurements[n], role=past.roles[n], **read, id=past.ids[n]
        )


def _views(result: Result) -> dict[str, Any]:
    """Each is None where it makes no sense for this run."""
    views = dict.fromkeys(("shares", "limits", "safest"))
    for name in () if result.conflict else views:
        with contextlib.suppress(ArgumentError):
            views[name] = getattr(result, name)
    if safest := views["safest"]:
        views["safest"] = safest._asdict() | {"point": safest.point.tolist()}
    return views


def _suspects(study: Study, result: Result) -> list[dict[str, Any]]:
    manifold = study.manifold
    return [
        {"id": id, "index": manifold.index(point), "values": manifold.values(point), "label": label}
        for id, point, label in result.suspects
    ]


def _save(result: Result, file: Path) -> Iterator[str]:
    """Save the classifier, or say why not."""
    try:
        result.classifier.save(file)
    except ArgumentError as error:
        yield f"No {file.name}: {error}"


def _plot(result: Result, at: dict[str, Any], files: list[Path]) -> Iterator[str]:
    """Draw the plots, and say why any is missing."""
    if importlib.util.find_spec("matplotlib") is None:
        yield "No plots: they need matplotlib; install alframe's extra [plot]."
        return
    from matplotlib.figure import Figure

    from alframe.plotting.boundary import draw_slices, slices_of
    from alframe.plotting.curves import plot_history

    history, boundary = files
    figure = Figure(layout="constrained")
    plot_history(result, figure.add_subplot())
    figure.savefig(history, dpi=120)
    figure = Figure(layout="constrained")
    try:
        draw_slices(result, slices_of(result, at), figure)
    except ArgumentError as error:
        if at:
            raise
        yield f"No {boundary.name}: {error}"
    else:
        figure.savefig(boundary, dpi=120)
