"""A result in words. A proof, a bound with a confidence and an estimate never read alike."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError
from alframe.interfaces import Manifold, random_columns
from alframe.results.findings import Findings
from alframe.results.wording import (
    Line,
    answer_text,
    counted,
    in_sample,
    layout,
    listed,
    percent,
    rounded_down,
    rounded_up,
    scope,
    shortened,
    tally,
    word,
)
from alframe.statistics import binomial

if TYPE_CHECKING:
    from alframe.results.result import Result

MOST_ANSWERS = 4
MOST_DOUBTED = 5
MOST_LIMITS = 12
KNOWN = {
    "answered": "It was tested",
    "proven": "It is proven under the assumption",
    "predicted": "It is only predicted, so test it",
}
ONE_PERCENT = "0.01 takes at least 299 random points"  # at a confidence of 0.95


def summary(result: Result) -> str:
    return layout(_summary(result))


def report(result: Result) -> str:
    return layout([*_summary(result), *_details(result)])


def _summary(result: Result) -> Iterator[Line]:
    findings = result.findings
    yield "status", f"{_status(result)}: {result.reason}"
    yield "labels", _labels(result)
    if result.notes:
        yield "note", "; ".join(result.notes)
    if not findings.informed:
        return
    if result.status == "refuted":
        yield "bound", "none, and nothing is proven"
        yield from _conflict(result)
        return
    if chance := findings.rule.chance:
        yield "scatter", _scatter(result, chance)
    if missing := unanswered_text(result):
        yield "no answer", missing
    if failure := result.stated_failure:
        yield "failure", f"probability {failure}"
    if "failure_below" in result.settings:
        yield from _failure_bound(result)
    elif result.error_bound is None and chance:
        how = "check(within=...), or alframe check-sample --within"
        yield "bound", f"none: the region is an estimate. Confirm a setting with {how}"
    elif result.error_bound is None:
        offer = _cost(result, "The goal") or f"For one, set error or use check(); {ONE_PERCENT}"
        yield "bound", f"none: the classifier is an estimate. {offer}"
    else:
        yield "bound", _bound(result, result.error_bound)
        yield from _grounds(result)
    if result.estimated_error is not None and result.error_bound != 0 and not failure:
        yield "estimate", _estimate(result, result.estimated_error)
    if result.unseen is not None and not findings.proof:
        yield "unseen", unseen_text(findings.manifold, result.unseen)
    rule = shortened(result.classifier.rule, 260)
    if not findings.classes:
        yield "yes if", rule
    elif len(findings.classes) == 2:
        yield "rule", f"{word(findings.classes[1])} if {rule}"
    else:
        yield "rule", f"the class for which {rule}"


def _status(result: Result) -> str:
    if result.status not in ("certified", "exceeded"):
        return str(result.status)
    premise = f" if {result.premise}" if result.premise else ""
    chance = f"{',' * bool(premise)} with confidence {result.confidence}"
    return f"{result.status}{premise}{chance if result.confidence else ''}"


def _scatter(result: Result, chance: float) -> str:
    text = f"the region is where at least {100 * chance:g}% of runs pass"
    if "chance" not in result.settings:
        text = (
            "one point got different answers, so the region shown is where half of the runs pass. "
            "For nine runs in ten, set chance=0.9, which costs no run"
        )
    rates = result.findings.rule.attributes(result.findings.manifold)
    if guesses := rates.get("guess_rate"):
        text += f". About {guesses:.0%} of runs pass by luck anywhere"
    if lapses := rates.get("lapse_rate"):
        text += f". About {lapses:.0%} of runs fail anywhere"
    return text


def unanswered_text(result: Result) -> str:
    """What the skips and crashes amount to, if there were any."""
    unanswered, parts = result.findings.unanswered, []
    if unanswered and (count := len(unanswered.points)):
        parts.append(f"{counted(count, 'point')} got none")
        is_stated = result.stated_failure or not result.findings.manifold.box_axes
        with contextlib.suppress(ArgumentError):  # a density that cannot sample
            if not is_stated and (share := result.masses.unanswered) is not None:
                size = percent(float(f"{share:.2g}"))
                parts.append(f"The model estimates that {size} of all points would get none")
    if unanswered and unanswered.by_chance:
        share = float(f"{unanswered.by_chance:.2g}")
        parts.append(f"{percent(share)} of the runs crashed at points that also got an answer")
    return ". ".join(parts)


def _labels(result: Result) -> str:
    history, findings = result.history, result.findings
    text = f"{result.n_labels:,}{_by_label(findings, history.labels.tolist())}"
    if checked := history.roles.count("check"):
        text += f", {checked:,} of them for the check"
    if examples := [answer for _, answer in history.examples]:
        text += f", and {counted(len(examples), 'example')}{_by_label(findings, examples)}"
    if result.n_failed:
        text += f". The oracle failed at {counted(result.n_failed, 'question')}"
    return text


def _by_label(findings: Findings, answers: Sequence[Any]) -> str:
    counts = np.bincount(findings.labels_of(answers), minlength=len(findings.words))
    return f" ({tally(findings.classes, [f'{count:,}' for count in counts])})" if answers else ""


def _bound(result: Result, bound: float) -> str:
    manifold, density, proof = result.findings.manifold, result.density, result.findings.proof
    text = (
        f"{rounded_up(bound)} on the probability of a wrong prediction, for points from the "
        f"{registry.name_of(density)!r} density on {registry.name_of(manifold)!r}"
    )
    if density.is_own_measure and manifold.measure:
        text += f", which is {manifold.measure}"
    holds = f"holds with confidence {result.confidence}" if result.confidence else "always holds"
    if not proof:
        return f"{text}. It {holds}, whatever the region's shape"
    said = result.status == "certified"  # by the status line
    return f"{text}. It {holds} {'under the assumption' if said else f'if {proof.premise}'}"


def _failure_bound(result: Result) -> Iterator[Line]:
    low, high = result.failure_bounds
    if (low, high) == (0, 1):
        yield (
            "bound",
            (
                "none so far on the probability of failure. More labels may give one, and a goal "
                "farther from the estimate takes fewer"
            ),
        )
        return
    side = f"at least {rounded_down(low)}" if low else f"at most {rounded_up(high)}"
    under = "under the assumption" if result.premise else "whatever the region's shape"
    holds = f"It holds with confidence {result.confidence}, {under}"
    where = scope(result.findings.manifold, result.density)
    yield "bound", f"the probability of failure is {side}, {where}. {holds}"
    yield from _grounds(result)


def _grounds(result: Result) -> Iterator[Line]:
    findings = result.findings
    no, yes, *more = map(word, findings.classes or (False, True))
    if result.radii:
        radii = shortened(", ".join(map(rounded_up, result.radii)), 160)
        yield "angle", f"within {radii} rad of the truth"
    if result.n_checked and "failure_below" in result.settings:
        against, free = sum(result.mistakes.values()), " (proven or run)" * bool(findings.proof)
        wrongly = "predicted wrongly" if result.failure_bounds[0] else "failed unexpectedly"
        yield "check", f"{counted(result.n_checked, 'random point')}{free}, {against:,} {wrongly}"
    elif result.n_checked:
        kinds = {"wrong yes": f"wrong {yes}", "wrong no": f"wrong {no}"}
        mistakes = dict.fromkeys(["wrong class"] if more else kinds, 0) | dict(result.mistakes)
        found = ", ".join(f"{count:,} {kinds.get(kind, kind)}" for kind, count in mistakes.items())
        yield "check", f"{counted(result.n_checked, 'random point')}: {found}"
    yield "assumes", "; ".join(result.assumptions)
    if not findings.proof:
        return
    yield "audit", _audit(result)
    if "failure_below" in result.settings:
        return
    with contextlib.suppress(ArgumentError):  # a density that cannot sample
        shares, names = result.masses, (f"proven {yes}", f"proven {no}", "undecided")
        parts = map("{} {}".format, map(percent, shares.proven.values()), names)
        yield "shares", ", ".join(parts) + in_sample(shares.sampled)


def _audit(result: Result) -> str:
    audit = "not audited"
    if result.n_audited:
        points = counted(result.n_audited, "proven point")
        audit = f"audited at {points}, with no disagreement, but a small island can escape"
    if "failure_below" in result.settings:
        return audit
    aim = "the goal" if result.status == "certified" else "this bound"
    cost = _cost(result, aim) or f"use check(); {ONE_PERCENT}"
    return f"{audit}. Without the assumption, {cost}"


def _cost(result: Result, aim: str) -> str:
    bound = max(result.error_bound or 0, result.settings.get("error", 0))
    points = 1e-300 < bound < 1 and binomial.fewest_trials(bound, result.settings["confidence"])
    return f"{aim} takes a check of at least {counted(points, 'random point')}" if points else ""


def _conflict(result: Result) -> Iterator[Line]:
    manifold, conflict = result.findings.manifold, result.conflict
    shown = [answer_text(manifold, *answer) for answer in conflict[:MOST_ANSWERS]]
    if len(conflict) == 1:
        shown[0] += ", against the other answers"
    elif len(shown) < len(conflict):
        shown.append(f"{len(conflict):,} in all, see conflict")
    yield from listed("conflict", shown)
    if ids := [str(s.id) for s in result.suspects if s.id is not None][:MOST_ANSWERS]:
        yield "recheck", f"if an answer may be wrong, undo query {' or '.join(ids)} and ask again"


def _estimate(result: Result, estimate: float) -> str:
    text = f"{_guess(estimate)} is the model's own guess at its error, and no bound"
    if len(set(result.findings.answered.values())) == 1:
        return f"{text}. It means little while all answers are alike"
    estimates = result.history.estimates
    read = np.flatnonzero(~np.isnan(estimates)) + 1  # after so many labels
    earlier = {
        read[read <= read.max(initial=0) * part].max(initial=0) for part in (0.25, 0.5, 0.75)
    }
    past = [f"{_guess(estimates[n - 1])} after {n:,}" for n in sorted(earlier) if n > 1]
    return f"{text}. It was {past[0]} labels{''.join(f', {x}' for x in past[1:])}" if past else text


def unseen_text(manifold: Manifold, mass: float) -> str:
    size = percent(float(f"{mass:.2g}"))
    if random_columns(manifold):  # the questions then go to the tails
        return (
            f"a further failure in the tails could well have a probability of {size}. Few runs "
            "test the usual inputs, so a failing island among those could be far likelier"
        )
    return f"a part as large as {size} of the space could well hold no answer, and be wrong"


def _guess(estimate: float) -> str:
    """It comes from a few thousand points, so it cannot tell a tiny error from none."""
    return f"{estimate:.2g}" if estimate >= 1e-4 else "under 0.0001"


def _details(result: Result) -> Iterator[Line]:
    if result.status == "refuted" or not result.findings.informed:
        return  # such a rule must not recommend anything
    for view in (_predicted, _limits, _window, _importance, _safest, _doubted):
        with contextlib.suppress(ArgumentError):  # the view makes no sense for this run
            yield from view(result)


def _predicted(result: Result) -> Iterator[Line]:
    if not (result.findings.proof or result.stated_failure):  # which says it more finely
        shares = result.masses
        amounts = tally(result.findings.classes, [percent(x) for x in shares.predicted])
        yield "predicted", f"{amounts}{in_sample(shares.sampled)}. No point is proven"


def _limits(result: Result) -> Iterator[Line]:
    if result.findings.spec:
        ranked = sorted(result.limits.items(), key=lambda item: -item[1])
        fails = [
            f"{shortened(limit, 200)} is predicted to fail on {percent(share)} of the points"
            for limit, share in ranked
        ]
        if len(fails) > MOST_LIMITS + 1:
            fails[MOST_LIMITS:] = [f"and {len(fails) - MOST_LIMITS:,} more, see limits"]
        yield from listed("limits", fails)


def _window(result: Result) -> Iterator[Line]:
    if (window := result.window()) is None:
        yield "window", f"none: {why_no_window(result)}"
        return
    spans = ", ".join(f"{name} {span}" for name, span in window.spans.items())
    yield from listed("window", [spans, window.footing.rstrip(".")])


def why_no_window(result: Result, including: bool = False, proven: bool | None = None) -> str:
    if result.status == "refuted":
        return "the study is refuted, so it recommends nothing"
    around = " around these values" * including
    if proven:
        return f"no box{around} is proven to pass"
    if len(result.findings.missed):
        around += " that also keeps out of where runs give no answer"
    if random_columns(result.findings.manifold):
        return (
            f"no setting{around} is confidently predicted to fail seldom enough. Allow more with "
            "the window's failure_below, or run the study further"
        )
    if not result.masses.predicted[1]:
        return "next to no setting is predicted to pass. If you know one, give it in examples"
    return f"the model is confident of no box{around}. If some settings pass, more runs will help"


def _importance(result: Result) -> Iterator[Line]:
    if len(result.importance) > 1:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in result.importance.items())
        yield "matters", f"{shortened(shares, 400)}, by the model's own estimate"


def _safest(result: Result) -> Iterator[Line]:
    if (safest := result.safest) is None:
        passing = word((result.findings.classes or (False, True))[1])
        yield "safest", f"none: no point was found that is predicted {passing}"
        return
    values = ", ".join(f"{name}={value!r}" for name, value in safest.values.items())
    room = percent(float(f"{safest.room:.2g}"))
    known = f"{KNOWN[safest.source]}. The predicted room is about {room} of each range"
    yield from listed("safest", [values, known])


def _doubted(result: Result) -> Iterator[Line]:
    doubted = (
        f"{'an example' if id is None else f'query {id}'}: "
        + answer_text(result.findings.manifold, point, label)
        for id, point, label in result.suspects[:MOST_DOUBTED]
    )
    yield from listed("doubted", doubted)
