"""What a result claims, each with what it rests on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from alframe.results.text import unseen_text
from alframe.results.window import Window
from alframe.results.wording import (
    counted,
    percent,
    probability,
    rounded_down,
    rounded_up,
    scope,
    tally,
    word,
)

if TYPE_CHECKING:
    from alframe.results.result import Result

ENDINGS = {
    "running": "Unfinished",
    "certified": "Bound certified",
    "exceeded": "Fails too often",
    "budget": "Budget spent",
    "precision": "No question can help further",
    "refuted": "Refuted",
}


class Claim(NamedTuple):
    kind: str
    """"proof", "confidence" or "estimate"; empty where nothing is claimed."""
    text: str
    basis: str = ""


def ending(result: Result) -> str:
    is_conditional = result.premise and result.status in ("certified", "exceeded")
    return ENDINGS[result.status] + ", under an assumption," * bool(is_conditional)


def headline(result: Result, window: Window | None) -> Claim:
    """The answer in one sentence."""
    findings, goal = result.findings, result.settings.get("failure_below")
    where = scope(findings.manifold, result.density)
    if result.status == "refuted":
        return Claim("", "The answers contradict what was assumed, so nothing is claimed.")
    if not findings.informed:
        return Claim("", "There are no answers yet.")
    if goal and result.status in ("certified", "exceeded"):
        side = "below" if result.status == "certified" else "above"
        text = f"The probability of failure is {side} the goal of {goal:g}, {where}."
        text += f" That holds if {result.premise}." * bool(result.premise)
        return Claim("confidence" if result.confidence else "proof", text)
    if window and window.failure_probability is not None:
        risk = probability(window.failure_probability)
        text = f"The worst setting in this window is predicted to fail with probability {risk}."
        return Claim("estimate", text)
    if window:
        often = f" in at least {percent(window.chance)} of runs" if window.chance else ""
        text = f"Every setting in this window is {window.source} to pass{often}"
        premise = ", under the assumptions below" if window.premise else ""
        return Claim(next(_of_window(window)).kind, f"{text}{premise}.")
    if failure := result.stated_failure:
        text = f"The probability of failure is estimated at {probability(failure.estimate)}."
        return Claim("estimate", text)
    if result.error_bound == 0 and not result.confidence:
        return Claim("proof", "Every prediction is proven, under the assumptions below.")
    return Claim("estimate", f"The predicted labels are {_labels(result)}.")


def _labels(result: Result) -> str:
    return tally(result.findings.classes, [percent(x) for x in result.masses.predicted])


def claims(result: Result, window: Window | None) -> Iterator[Claim]:
    """The strongest first."""
    if result.status == "refuted" or not result.findings.informed:
        return
    order = ["proof", "confidence", "estimate"]
    every = [*_of_window(window), *_bounds(result), *_estimates(result)]
    yield from sorted(every, key=lambda claim: order.index(claim.kind))


def _of_window(window: Window | None) -> Iterator[Claim]:
    if window and window.source == "proven":
        sure = f" with confidence {window.confidence:g}" if window.confidence else ""
        kind = "confidence" if sure else "proof"
        yield Claim(kind, "The whole window passes.", f"It holds{sure} if {window.premise}.")
    elif window:
        basis = "It keeps back from the boundary as far as the model is in doubt."
        yield Claim(
            "estimate", "The window is predicted.", f"{basis} Check it before relying on it."
        )


def _bounds(result: Result) -> Iterator[Claim]:
    proof, (low, high) = result.findings.proof, result.failure_bounds
    kind = "confidence" if result.confidence else "proof"
    basis = f"It holds with confidence {result.confidence:g}" if result.confidence else "It holds"
    basis += f" if {result.premise}." if result.premise else ", whatever the region's shape."
    if result.n_checked:
        basis += f" It was tested at {counted(result.n_checked, 'random point')}"
        basis += ", of which those that the assumption proves were not run." if proof else "."
    if (low, high) != (0, 1):
        side = f"at least {rounded_down(low)}" if low else f"at most {rounded_up(high)}"
        where = scope(result.findings.manifold, result.density)
        yield Claim(kind, f"The probability of failure is {side}, {where}.", basis)
    if (bound := result.error_bound) is not None and bound < 1:
        text = f"A prediction is wrong with probability at most {rounded_up(bound)}."
        yield Claim(kind, text, basis)


def _estimates(result: Result) -> Iterator[Claim]:
    findings = result.findings
    if failure := result.stated_failure:
        low, high = map(probability, failure.likely)
        text = f"The probability of failure is about {probability(failure.estimate)}."
        remarks = ". ".join(failure.remarks) or "It is no bound"
        basis = f"The model's 95% range is {low} to {high}. {remarks}."
        yield Claim("estimate", text, basis)
        return
    if len(findings.classes) <= 2 and result.error_bound != 0 and not findings.spec:
        share, passing = result.masses.predicted[1], word((findings.classes or (0, True))[1])
        text = f"About {percent(float(f'{share:.2g}'))} of all points are predicted {passing}."
        yield Claim("estimate", text, "Points count as the study's density weighs them.")
    if (error := result.estimated_error) is not None and result.error_bound != 0:
        guess = f"about {error:.2g}" if error >= 1e-4 else "under 0.0001"
        basis = "This is the model's own guess, and no bound."
        if result.unseen is not None and not findings.proof:
            basis += f" Besides, {unseen_text(result.findings.manifold, result.unseen)}."
        yield Claim("estimate", f"A prediction is wrong with probability {guess}.", basis)
