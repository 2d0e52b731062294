"""A result as one page of HTML, which loads nothing and runs no script."""

from __future__ import annotations

import functools
import html
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from alframe import wording
from alframe.analysis.window import Window
from alframe.bounds.bound import Verification
from alframe.errors import ArgumentError
from alframe.interfaces import names_of
from alframe.options import printable
from alframe.report import statements
from alframe.report.html import pictures, tables
from alframe.report.outcome import Outcome
from alframe.wording import Kind, Statement

if TYPE_CHECKING:
    import jinja2

T = TypeVar("T")

MOST_LISTED = 20  # of parameters by importance, of modes and of answers in conflict
ENDINGS = {
    "running": "Unfinished",
    "certified": "Bound certified",
    "exceeded": "Fails too often",
    "budget": "Budget spent",
    "precision": "No question can help further",
    "refuted": "Refuted",
}
HEADLINES = (
    "best",
    "allowed",
    "window",
    "failure",
    "predicted",
    "bound",
)  # the first of these topics leads
GROUNDS = ("best", "allowed", "bound", "scatter", "angle", "check", "assumes", "audit", "shares")


def page(
    result: Outcome,
    checks: Sequence[Verification],
    title: str | None = None,
    at: Mapping[str, Any] | None = None,
) -> bytes:
    findings, manifold = result.findings, result.findings.manifold

    def advice(view: Callable[[], T]) -> T | None:
        return _if_it_applies(view) if findings.advises else None

    said = list(statements.claims(result, checks, at))
    claims = sorted(filter(lambda s: s.kind, said), key=lambda s: [*Kind, None].index(s.kind))
    window = advice(lambda: result._window())
    draw = functools.partial(pictures.slices, result, window, dict(at or {}))
    limits = {str(limit): tables.limit_text(result, limit) for limit in findings.spec}
    is_conditional = result.premise and result.status in ("certified", "exceeded")
    text = _template().render(
        title=title or "Study report",
        result=result,
        ending=ENDINGS[result.status] + ", under an assumption," * bool(is_conditional),
        headline=_headline(result, claims),
        claims=claims,
        grounds=[each for each in said if not each.kind and each.topic in GROUNDS],
        window=window,
        bars=_bars(result, window) if window else {},
        no_window=next((each for each in said if each.topic == "window" and not window), None),
        failure=statements.failure_at(result, at),
        tolerances=advice(lambda: statements.tolerances_at(result, at)),
        failing=advice(lambda: statements.limits_at(result, at)) if limits else None,
        limits=limits,
        importance=advice(lambda: result.importance),
        modes=advice(lambda: result.failure_modes),
        units=tables.units(result),
        conflict=[wording.answer_text(manifold, *each) for each in result.conflict[:MOST_LISTED]],
        doubted=[
            (id, wording.answer_text(manifold, *answer)) for id, *answer in result.suspects[:5]
        ],
        slices=draw() if at else _if_it_applies(draw),
        colours=pictures.CLASSES,
        chart=pictures.history(result),
        runs=tables.runs(result),
        parameters=list(tables.parameters(result)),
        record=list(tables.record(result)),
        most=MOST_LISTED,
    )
    return text.encode("utf-8", "backslashreplace")


def _headline(result: Outcome, claims: Sequence[Statement]) -> Statement | None:
    topics = ("bound",) * ("failure_below" in result.settings) + HEADLINES
    return next((claim for topic in topics for claim in claims if claim.topic == topic), None)


def framed(result: Outcome, checks: Sequence[Verification]) -> str:
    """For a notebook. In a frame, the page's styles and the notebook's leave each other alone."""
    content = html.escape(page(result, checks).decode())
    style = "width:100%;height:44em;border:1px solid #ccc;resize:vertical"
    return f'<iframe sandbox title="Study report" style="{style}" srcdoc="{content}"></iframe>'


def _if_it_applies(view: Callable[[], T]) -> T | None:
    try:
        return view()
    except ArgumentError:
        return None


def _bars(result: Outcome, window: Window) -> dict[str, tuple[float, float]]:
    """Where each ordered parameter's limits lie in its range, as shares."""
    manifold = result.findings.manifold
    return {
        name: tuple((axis.setting.position(np.array(window.limits[name], dtype=float)) + 1) / 2)
        for name, axis in zip(names_of(manifold), manifold.box_axes or (), strict=True)
        if name in window.limits and not axis.choices
    }


@functools.cache
def _template() -> jinja2.Template:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        # Control characters are spelled out. Markup is a subclass, which must stay as it is.
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    for function in (wording.percent, wording.probability, wording.counted, wording.values_text):
        environment.filters[function.__name__] = function
    return environment.get_template("report.html")
