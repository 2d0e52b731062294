"""What `Result.report` adds to the summary."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from alframe.errors import ArgumentError
from alframe.results.outcome import Outcome
from alframe.results.wording import (
    Line,
    answer_text,
    in_sample,
    listed,
    percent,
    shortened,
    tally,
    word,
)

MOST_DOUBTED = 5
MOST_LIMITS = 12
KNOWN = {
    "answered": "It was tested",
    "proven": "It is proven under the assumption",
    "predicted": "It is only predicted, so test it",
}


def lines(result: Outcome) -> Iterator[Line]:
    if result.conflict or not result._findings.informed:
        return  # such a rule must not recommend anything
    for view in (_predicted, _limits, _safest, _doubted):
        with contextlib.suppress(ArgumentError):  # the view makes no sense for this run
            yield from view(result)


def _predicted(result: Outcome) -> Iterator[Line]:
    if not (result._findings.proof or result._stated_failure):  # which says it more finely
        shares = result._shares
        amounts = tally(result._findings.classes, [percent(x) for x in shares.predicted])
        yield "shares", f"{amounts}, as predicted{in_sample(shares.sampled)}. No point is proven"


def _limits(result: Outcome) -> Iterator[Line]:
    if result._findings.spec:
        failure = result._stated_failure
        failing = (failure and failure.limits) or result._shares.failing
        ranked = sorted(failing.items(), key=lambda item: -item[1])
        fails = [
            f"{shortened(limit, 200)} is predicted to fail on {percent(share)} of the points"
            for limit, share in ranked
        ]
        if len(fails) > MOST_LIMITS + 1:
            fails[MOST_LIMITS:] = [f"and {len(fails) - MOST_LIMITS:,} more, see limits"]
        yield from listed("limits", fails)


def _safest(result: Outcome) -> Iterator[Line]:
    if (safest := result.safest) is None:
        passing = word((result._findings.classes or (False, True))[1])
        yield "safest", f"none: no point was found that is predicted {passing}"
        return
    values = ", ".join(f"{name}={value!r}" for name, value in safest.values.items())
    room = percent(float(f"{safest.room:.2g}"))
    known = f"{KNOWN[safest.source]}. The predicted room is about {room} of each range"
    yield from listed("safest", [values, known])


def _doubted(result: Outcome) -> Iterator[Line]:
    doubted = (
        f"{'an example' if id is None else f'query {id}'}: "
        + answer_text(result._findings.manifold, point, label)
        for id, point, label in result.suspects[:MOST_DOUBTED]
    )
    yield from listed("doubted", doubted)
