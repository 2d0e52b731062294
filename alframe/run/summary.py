"""A result in words. A proof, a bound with a confidence and an estimate never read alike."""

from __future__ import annotations

import collections
import textwrap
from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np

from alframe import registry
from alframe.geometry import Array
from alframe.interfaces import Manifold
from alframe.options import printable
from alframe.run.outcome import Outcome, Status
from alframe.run.views.findings import Findings

Line: TypeAlias = tuple[str, str]  # a heading and its text

MOST_ANSWERS = 4
MOST_CLASSES = 12
ONE_PERCENT = "299 random points with no mistake show 0.01"  # at a confidence of 0.95


def layout(lines: Iterable[Line]) -> str:
    wrapper = textwrap.TextWrapper(96, subsequent_indent=" " * 10, break_on_hyphens=False)
    return "\n".join(wrapper.fill(f"{name:<10}{printable(text)}") for name, text in lines)


def lines(result: Outcome, findings: Findings, unassuming_cost: int | None) -> Iterator[Line]:
    yield "status", f"{_status(result, findings)}: {result.reason}"
    yield "labels", _labels(result)
    if result.notes:
        yield "note", "; ".join(result.notes)
    if not findings.informed:
        return
    if result.conflict:
        yield "bound", "none, and nothing is proven"
        yield from _conflict(result)
        return
    if result.error_bound is None:
        cost = f"The goal takes a check of at least {unassuming_cost or 0:,} random points"
        offer = cost if unassuming_cost else f"error= or check() gives one: {ONE_PERCENT}"
        yield "bound", f"none: the classifier is an estimate. {offer}"
    else:
        yield "bound", _bound(result, result.error_bound, findings)
        yield from _grounds(result, findings, unassuming_cost)
    if result.estimated_error is not None:
        yield "estimate", _estimate(result, result.estimated_error, findings)
    rule = shortened(result.classifier.rule, 260)
    if len(findings.classes) == 2:
        rule = f"{findings.words[1]} if {rule}"
    yield "rule" if findings.classes else "yes if", rule


def _status(result: Outcome, findings: Findings) -> str:
    if result.status is not Status.CERTIFIED:
        return str(result.status)
    premise = f" if {findings.proof.premise}" if findings.proof else ""
    chance = f"{',' * bool(premise)} with confidence {result.confidence}"
    return f"certified{premise}{chance if result.confidence else ''}"


def _labels(result: Outcome) -> str:
    history, names = result.history, result.classifier.classes_.tolist()
    counts = collections.Counter(history.labels.tolist())
    shown = names[::-1] if names[0] is False else names[:MOST_CLASSES]
    kinds = [f"{counts[name]:,} {word(name)}" for name in shown]
    if others := len(names) - len(shown):
        kinds.append(f"and {counted(others, 'more class', 'more classes')}")
    text = f"{result.n_labels:,} ({', '.join(kinds)})"
    if checked := history.roles.count("check"):
        text += f", {checked:,} of them for the check"
    if history.examples:
        text += f", and {counted(len(history.examples), 'example', 'examples')}"
    if result.n_failed:
        text += f". The oracle failed at {counted(result.n_failed, 'question', 'questions')}"
    return text


def _bound(result: Outcome, bound: float, findings: Findings) -> str:
    manifold, density = findings.manifold, result.density
    text = (
        f"{rounded_up(bound)} on the probability of a wrong prediction, for points from the "
        f"{registry.name_of(density)!r} density on {registry.name_of(manifold)!r}"
    )
    if density.default and manifold.measure:
        text += f", which is {manifold.measure}"
    holds = f"holds with confidence {result.confidence}" if result.confidence else "always holds"
    premise = f" if {findings.proof.premise}" if findings.proof else ", whatever the region's shape"
    return f"{text}. It {holds}{premise}"


def _grounds(result: Outcome, findings: Findings, unassuming_cost: int | None) -> Iterator[Line]:
    if findings.radii:
        radii = shortened(", ".join(map(rounded_up, findings.radii)), 160)
        yield "angle", f"within {radii} rad of the truth"
    if result.n_checked:
        kinds = ["wrong class"] if len(findings.words) > 2 else ["wrong yes", "wrong no"]
        mistakes = dict.fromkeys(kinds, 0) | dict(result.mistakes)
        found = ", ".join(f"{count:,} {_kind(kind, findings)}" for kind, count in mistakes.items())
        yield "check", f"{counted(result.n_checked, 'random point', 'random points')}: {found}"
    yield "assumes", "; ".join(result.assumptions)
    if findings.proof:
        audit = "not audited"
        if result.n_audited:
            points = counted(result.n_audited, "proven point", "proven points")
            audit = f"audited at {points}, with no disagreement, but a small island can escape"
        aim = "the goal" if result.status is Status.CERTIFIED else "this bound"
        cost = f"{aim} takes a check of at least {unassuming_cost or 0:,} random points"
        cost = cost if unassuming_cost else f"use check(): {ONE_PERCENT}"
        yield "audit", f"{audit}. Without the assumption, {cost}"


def _kind(kind: str, findings: Findings) -> str:
    no, yes = findings.words[:2]
    return {"wrong yes": f"wrong {yes}", "wrong no": f"wrong {no}"}.get(kind, kind)


def _conflict(result: Outcome) -> Iterator[Line]:
    manifold, conflict = result.classifier.manifold, result.conflict
    shown = [answer_text(manifold, *answer) for answer in conflict[:MOST_ANSWERS]]
    more = [f"{len(conflict):,} in all, see conflict"] * (len(shown) < len(conflict))
    yield "conflict", "; ".join(shown + more) + ", against the other answers" * (len(conflict) == 1)
    if ids := [str(s.id) for s in result.suspects if s.id is not None][:MOST_ANSWERS]:
        yield "recheck", f"if an answer may be wrong, undo query {' or '.join(ids)} and ask again"


def _estimate(result: Outcome, estimate: float, findings: Findings) -> str:
    text = f"{estimate:.2g} is the model's own guess at its error, and no bound"
    if len(set(findings.answered.values())) == 1:
        return f"{text}. It means little while all answers are alike"
    estimates = result.history.estimates
    read = np.flatnonzero(~np.isnan(estimates)) + 1  # after so many labels
    earlier = {
        read[read <= read.max(initial=0) * part].max(initial=0) for part in (0.25, 0.5, 0.75)
    }
    past = [f"{estimates[n - 1]:.2g} after {n:,}" for n in sorted(earlier) if n > 1]
    return f"{text}. It was {', '.join(past)} labels" if past else text


def answer_text(manifold: Manifold, point: Array, label: Any) -> str:
    values = ", ".join(
        f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in manifold.values(point).items()
    )
    return f"{word(label)} at {shortened(values, 120)}"


def word(label: Any) -> str:
    return ("no", "yes")[label] if isinstance(label, bool) else str(label)


def counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def shortened(text: str, width: int) -> str:
    return textwrap.shorten(printable(text), width, placeholder=" ...")


def rounded_up(bound: float) -> str:
    """Three digits that are still a bound."""
    text = f"{bound:.3g}"
    if float(text) < bound:
        text = f"{float(text) + 10 ** (np.floor(np.log10(bound)) - 2):.3g}"
    return text
