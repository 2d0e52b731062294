"""What `Result.report` adds to the summary."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from alframe.errors import ArgumentError
from alframe.run.outcome import Outcome
from alframe.run.summary import MOST_CLASSES, Line, answer_text, shortened, word
from alframe.run.views.findings import Findings
from alframe.run.views.safest import find_safest
from alframe.run.views.shares import find_limits, find_shares

MOST_DOUBTED = 5
KNOWN = {"answered": "tested", "proven": "proven", "predicted": "only predicted, so test it"}


def lines(result: Outcome, findings: Findings) -> Iterator[Line]:
    if result.conflict or not findings.informed:
        return  # such a rule must not recommend anything
    for view in (_shares, _limits, _safest, _doubted):
        with contextlib.suppress(ArgumentError):  # the view makes no sense for this run
            yield from view(result, findings)


def _shares(result: Outcome, findings: Findings) -> Iterator[Line]:
    shares = find_shares(findings, result.density)
    about, (no, yes) = "about " * shares.approximate, findings.words[:2]
    if findings.proof:
        parts = {yes: shares.yes, no: shares.no}
        proven = ", ".join(f"{_percent(share)} proven {name}" for name, share in parts.items())
        yield "shares", f"{about}{proven}, {_percent(shares.undecided)} undecided"
    else:
        ranked = sorted(shares.predicted.items(), key=lambda item: -item[1])[:MOST_CLASSES]
        predicted = ", ".join(f"{_percent(share)} {word(name)}" for name, share in ranked)
        yield "shares", f"predicted, and not proven: {about}{predicted}"


def _limits(result: Outcome, findings: Findings) -> Iterator[Line]:
    if findings.spec:
        ranked = sorted(find_limits(findings, result.density).items(), key=lambda item: -item[1])
        fails = "; ".join(f"{limit} on {_percent(share)}" for limit, share in ranked)
        yield "limits", shortened(f"predicted to fail, roughly: {fails}", 600)


def _safest(result: Outcome, findings: Findings) -> Iterator[Line]:
    if (safest := find_safest(findings)) is None:
        yield "safest", f"none: no point was found that is predicted {findings.words[1]}"
        return
    values = ", ".join(f"{name}={value!r}" for name, value in safest.values.items())
    known = KNOWN[safest.source] + " under the assumption" * (safest.source == "proven")
    room = f"The predicted room around it is about {_percent(float(f'{safest.room:.2g}'))}"
    yield "safest", f"{values}: {known}. {room} of a range"


def _doubted(result: Outcome, findings: Findings) -> Iterator[Line]:
    for rank, suspect in enumerate(result.suspects[:MOST_DOUBTED]):
        asked = "an example" if suspect.id is None else f"query {suspect.id}"
        answer = answer_text(findings.manifold, suspect.point, suspect.label)
        yield "" if rank else "doubted", f"{asked}: {answer}"


def _percent(share: float) -> str:
    """Never 0% or 100% by rounding."""
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}".replace(".0%", "%")
