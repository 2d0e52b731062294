"""`alframe report`."""

import contextlib
import importlib.util
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from alframe.cli import arguments
from alframe.cli.app import At, JsonFlag, StudyFile, app, emit, summary_text
from alframe.cli.outputs import Force, Outputs
from alframe.cli.study import Study
from alframe.errors import ArgumentError
from alframe.files import classifiers
from alframe.files.logbook import Row
from alframe.loop.result import Result
from alframe.report import html, statements
from alframe.report.history import History

REPORT = (
    "report.html",
    "summary.txt",
    "history.csv",
    "classifier.json",
    "history.png",
    "boundary.png",
)

Contents = dict[Path, bytes]


@app.command()
def report(
    path: StudyFile,
    output: Annotated[
        Path | None,
        typer.Option(help="The folder to write to, or an .html file.  [default: STUDY-report]"),
    ] = None,
    at: At = None,
    force: Force = False,
    as_json: JsonFlag = False,
) -> None:
    """Sum the study up, and write report.html with the history, the classifier and plots.

    report.html is the whole study in one page, to hand over. `--output NAME.html` writes it alone.

    history.csv has each answer with its point, `label`, `role`, the `bound` and `estimate` read by
    then, the question's `id` and all measurements. It can be another study's examples. In a refuted
    run, its bounds are those that were withdrawn. The plots need the extra `plot`, and --at says
    where to slice the region. With random inputs or corners, the probability of failure and the
    tolerances are then those of that design.
    """
    study = Study(path)
    held = study.points.named(arguments.given(study.points, at))
    result = study.result()
    outputs, text = Outputs(study, "report", force), result.report(held)
    if output and output.suffix.lower() in (".html", ".htm") and not output.is_dir():
        outputs.require_free(output)
        outputs.write(contents := {output: html.page(result, result.checks, study.name, held)})
        missing: list[str] = []
    else:
        folder = output or path.with_name(f"{study.name}-report")
        contents, missing = _write_folder(study, result, held, folder, outputs)
    written = list(map(str, contents))
    data = result.as_dict() | {
        "mistakes": dict(result.mistakes),
        "failure_probability": (failure := statements.failure_at(result, held)) and failure.data(),
        **_views(result),
        "suspects": _suspects(study, result),
        "files": written,
        "notes": [*result.notes, *missing],
    }
    lines = [summary_text(text), "", *(f"Wrote {file}" for file in written), *missing]
    emit(as_json, data, "\n".join(lines))


def _write_folder(
    study: Study, result: Result, at: dict[str, Any], folder: Path, outputs: Outputs
) -> tuple[Contents, list[str]]:
    """What was written, and why any file is missing."""
    outputs.require_free(*(folder / name for name in REPORT))
    page, summary, history, *optional = (folder / name for name in REPORT)
    contents: Contents = {
        page: html.page(result, result.checks, study.name, at),
        summary: f"{result.report(at)}\n".encode(),
        history: study.logbook.content(history, list(_history(study, result.history))),
    }
    missing = [*_save(result, optional[0], contents), *_plot(result, at, optional[1:], contents)]
    folder.mkdir(parents=True, exist_ok=True)
    outputs.write(contents)
    outputs.remove(*set(optional) - set(contents))  # an old one must not pass for this result's
    return contents, missing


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
    views: dict[str, Callable[[], Any]] = {
        "shares": lambda: result.shares,
        "unanswered": lambda: result.masses.unanswered,
        "limits": lambda: result.limits,
        "safest": lambda: (s := result.safest) and s._asdict() | {"point": s.point.tolist()},
        "window": lambda: (window := result.window()) and window.data(),
        "importance": lambda: result.importance,
        "failure_modes": lambda: [mode.data() for mode in result.failure_modes],
    }
    found = dict.fromkeys(views)
    for name in views if result.findings.advises else ():
        with contextlib.suppress(ArgumentError):
            found[name] = views[name]()
    return found


def _suspects(study: Study, result: Result) -> list[dict[str, Any]]:
    manifold = study.manifold
    return [
        {"id": id, "index": manifold.index(point), "values": manifold.values(point), "label": label}
        for id, point, label in result.suspects
    ]


def _save(result: Result, file: Path, contents: Contents) -> Iterator[str]:
    """Add the classifier, or say why not."""
    try:
        contents[file] = classifiers.as_bytes(result.classifier._parts)
    except ArgumentError as error:
        yield f"No {file.name}: {error}"


def _plot(
    result: Result, at: dict[str, Any], files: list[Path], contents: Contents
) -> Iterator[str]:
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
    contents[history] = _png(figure)
    figure = Figure(layout="constrained")
    try:
        draw_slices(slices_of(result, at, of_settings=True), figure)
    except ArgumentError as error:
        if at:
            raise
        yield f"No {boundary.name}: {error}"
    else:
        contents[boundary] = _png(figure)


def _png(figure: Any) -> bytes:
    figure.savefig(content := io.BytesIO(), format="png", dpi=120)
    return content.getvalue()
