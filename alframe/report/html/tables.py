"""The report's tables: the runs, and what a reviewer needs to repeat them."""

from __future__ import annotations

import itertools
import platform
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from alframe import registry
from alframe.geometry import Array
from alframe.interfaces import Axis, Limit, Reach, names_of, random_columns
from alframe.report.outcome import Outcome
from alframe.report.provenance import component_text
from alframe.wording import counted, shortened

MOST_COLUMNS = 24  # of parameters, and again of measurements
MOST_CELLS = 150_000
MOST_PARAMETERS = 200


class Runs(NamedTuple):
    header: list[str]
    rows: list[tuple[int, list[str]]]
    """Each with its label, as a whole number."""
    note: str


def limit_text(result: Outcome, limit: Limit) -> str:
    unit = result.provenance.units.get(limit.name, "")
    return f"{limit.name} {'≥' if limit.side == 'min' else '≤'} {limit.value:.12g} {unit}".rstrip()


def units(result: Outcome) -> dict[str, str]:
    """Of the parameters that have one."""
    manifold = result.findings.manifold
    axes = zip(names_of(manifold), manifold.box_axes or (), strict=False)
    return {name: unit for name, axis in axes if (unit := axis.unit)}


def runs(result: Outcome) -> Runs | None:
    past, findings = result.history, result.findings
    if not (pairs := past.pairs):
        return None
    manifold, given = findings.manifold, len(past.examples)
    numbers = [a if isinstance(a, Mapping) else None for _, a in past.examples]
    numbers += past.measurements
    limited = (limit.name for limit in findings.spec)
    measured = list(dict.fromkeys(itertools.chain(limited, *(each or () for each in numbers))))
    names, is_listed = list(manifold.values(pairs[0][0])), manifold.index(pairs[0][0]) is not None
    hidden = sum(len(each[MOST_COLUMNS:]) for each in (names, measured))
    names, measured = names[:MOST_COLUMNS], measured[:MOST_COLUMNS]
    header = ["run", "purpose", "answer", *["row"] * is_listed]
    for some, known in ((names, units(result)), (measured, result.provenance.units)):
        header += [f"{name} ({known[name]})" if name in known else name for name in some]
    ids, rows = [""] * given + [str(id) for id in past.ids], []
    roles = ["example"] * given + [{"cut": "learn"}.get(role, role) for role in past.roles]
    labels = findings.labels_of(answer for _, answer in past.examples).tolist()
    labels += findings.labels_of(past.labels.tolist()).tolist()
    for row, (point, _) in enumerate(pairs[: MOST_CELLS // len(header)]):
        values, own = manifold.values(point), numbers[row] or {}
        cells = [ids[row], roles[row], findings.words[labels[row]]]
        cells += [str(manifold.index(point))] * is_listed
        cells += [_cell(values.get(name, "")) for name in names]
        cells += [_measurement(own[name]) if name in own else "" for name in measured]
        rows.append((labels[row], cells))
    left_out = [counted(len(pairs) - len(rows), "later run")] * (len(rows) < len(pairs))
    left_out += [counted(hidden, "further column")] * bool(hidden)
    note = f"The table leaves out {' and '.join(left_out)}. The history has all."
    return Runs(header, rows, note * bool(left_out))


def _cell(value: Any) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return text if len(text) <= 120 else f"{text[:119]}…"


def _measurement(given: Any) -> str:
    values: Array = np.ravel(given)
    if len(values) > 1:
        return f"{values.min():.5g} to {values.max():.5g}"
    return f"{values[0]:.6g}" if len(values) else ""


def parameters(result: Outcome) -> Iterator[tuple[str, str, str]]:
    """Each one's name, values and unit."""
    manifold = result.findings.manifold
    if not manifold.box_axes:
        return
    axes = dict(zip(names_of(manifold), manifold.box_axes, strict=True))
    values = manifold.values(manifold.sample(1, np.random.default_rng(0))[0])
    random = [names_of(manifold)[column] for column in random_columns(manifold)]
    for name, value in itertools.islice(values.items(), MOST_PARAMETERS):
        if name not in axes:
            yield name, f"fixed at {value}", ""
        else:
            text = f"random: {axes[name]}" if name in random else _span(axes[name])
            yield name, text, axes[name].unit or ""


def _span(axis: Axis) -> str:
    if axis.choices:
        return ", ".join(axis.choices)
    if 0 < axis.count <= 12:
        return ", ".join(f"{x:.15g}" for x in axis.value_at(np.arange(axis.count)))
    low, high = axis.ends
    steps = f", {axis.count:,} values" * bool(axis.count)
    return f"{low:.15g} to {high:.15g}{steps}{', on a log scale' * axis.log}"


def record(result: Outcome) -> Iterator[tuple[str, str]]:
    """All else that decides a study."""
    findings, origin = result.findings, result.provenance
    manifold = findings.manifold
    space = f"{registry.name_of(manifold)}, in {counted(manifold.point_size, 'dimension')}"
    if manifold.reach is not Reach.FINITE:
        space = component_text(manifold, but=("parameters", "constraints"))
    elif listed := manifold.listed_points():
        space = f"{registry.name_of(manifold)} of {counted(len(listed[0]), 'distinct row')}"
    yield "Space", space
    for row, limit in zip(*manifold.inequalities, strict=True):
        terms = (
            f"{x:+.12g} × {name}" for x, name in zip(row, names_of(manifold), strict=True) if x
        )
        yield "Constraint", f"{' '.join(terms).removeprefix('+')} ≤ {limit + 0.0:.12g}"
    if findings.spec:
        yield "Limits", "; ".join(limit_text(result, limit) for limit in findings.spec)
    if findings.classes:
        yield "Classes", shortened(", ".join(findings.words), 2000)
    measure = result.density.is_own_measure and manifold.measure
    yield "Density", measure or component_text(result.density)
    yield "Method", origin.version_space
    yield "Rule", shortened(result.classifier.rule, 2000)
    yield "Oracle", origin.oracle or "not recorded: the answers were told"
    if origin.fingerprint:
        yield "Its fingerprint", origin.fingerprint
    settings = {name: value for name, value in result.settings.items() if name != "seed"}
    yield "Settings", ", ".join(f"{name} = {value}" for name, value in settings.items())
    yield "Seed", str(result.settings["seed"])
    if origin.period:
        yield "Answers given", " to ".join(dict.fromkeys(map(_date, origin.period)))
    yield "Report written", _date(datetime.now(UTC))
    versions = (f"{name} {metadata.version(name)}" for name in ("alframe", "numpy", "scipy"))
    yield "Versions", f"{', '.join(versions)}, Python {platform.python_version()}"


def _date(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
