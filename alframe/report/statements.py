"""All that a result says. A proof, a bound with a confidence and an estimate never read alike."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from alframe.analysis.design.best import most_reliable, why_none_is_allowed
from alframe.analysis.design.space import DesignSpace
from alframe.analysis.failure import FailureProbability, find_failure
from alframe.analysis.findings import Findings
from alframe.analysis.window import why_no_window
from alframe.bounds.bound import Bound, Verification
from alframe.errors import ArgumentError
from alframe.interfaces import Manifold, random_columns
from alframe.interfaces.roles import Roles
from alframe.report.outcome import Outcome
from alframe.statistics import binomial
from alframe.wording import (
    Kind,
    Statement,
    answer_text,
    counted,
    in_sample,
    percent,
    rough_percent,
    rounded_up,
    shortened,
    tally,
    unit_scope,
    values_text,
    word,
)

At = Mapping[str, Any] | None
"""A design that the user asks about."""

MOST_ANSWERS = 4
MOST_DOUBTED = 5
MOST_LIMITS = 12
KNOWN = {
    "answered": "It was tested",
    "proven": "It is proven under the assumption",
    "predicted": "It is only predicted, so test it",
}
ONE_PERCENT = "0.01 takes at least 299 random points"  # at a confidence of 0.95


def summary(result: Outcome, at: At = None) -> Iterator[Statement]:
    findings = result.findings
    yield Statement("status", f"{_status(result)}: {result.reason}")
    yield Statement("labels", _labels(result))
    if result.notes:
        yield Statement("note", "; ".join(result.notes))
    if findings.advises:
        if at and not result.roles.is_plain:
            yield Statement("design", shortened(values_text(at), 400))
        else:
            yield from _advice(result, _design)
        yield from _findings(result, at)
    elif findings.informed:
        yield Statement("bound", "none, and nothing is proven")
        yield from _conflict(result)


def claims(result: Outcome, checks: Sequence[Verification], at: At = None) -> Iterator[Statement]:
    """The summary, and all else that a page shows as words."""
    yield from summary(result, at)
    yield from (check.statement for check in checks)
    yield from _advice(result, _predicted, _window)


def report(result: Outcome, checks: Sequence[Verification], at: At = None) -> Iterator[Statement]:
    yield from claims(result, checks, at)
    yield from _advice(result, *(functools.partial(view, at=at) for view in (_limits, _tolerances)))
    yield from _advice(result, _importance, _safest, _doubted)


def _advice(
    result: Outcome, *views: Callable[[Outcome], Iterator[Statement]]
) -> Iterator[Statement]:
    for view in views if result.findings.advises else ():
        with contextlib.suppress(ArgumentError):  # the view makes no sense for this run
            yield from view(result)


def footing(result: Outcome, is_proven: bool) -> str:
    """What some labels rest on."""
    if is_proven:
        return f"The proof assumes: {'; '.join(result.assumptions)}."
    refuted = " The study is refuted." * result.findings.is_refuted
    chance = result.findings.rule.chance
    scatter = f" Yes means that at least {100 * chance:g}% of runs pass." if chance else ""
    return f"These are predictions, and none is proven.{refuted}{scatter}"


def design_footing(design: DesignSpace) -> str:
    return f"Yes means that a setting is predicted to {design.condition}. Nothing is proven."


def _design(result: Outcome) -> Iterator[Statement]:
    findings, goal = result.findings, result.goal
    if best := result.stated_best:
        yield from best.statements
    elif goal and goal.objective:
        result._best(goal)  # which raises if the objective is not known yet
        yield Statement(
            "best", f"none: {why_none_is_allowed(findings, goal.risk(result.settings))}"
        )
    elif (goal or result.roles.has_designs) and "failure_below" not in result.settings:
        yield (allowed := result._allowed()).statement
        if not allowed.share and findings.once(most_reliable)[1] > allowed.failure_below:
            yield Statement("allowed", why_none_is_allowed(findings, allowed.failure_below))


def failure_at(result: Outcome, at: At) -> FailureProbability | None:
    """The one that is stated unasked, or that of the design which the user names."""
    if not (at and result.findings.advises and not result.roles.is_plain):
        return result.stated_failure
    return result.findings.once(_failure_at, result._error, tuple(at.items()))


def _failure_at(findings: Findings, error: float | None, values: Any) -> FailureProbability:
    return find_failure(findings, error, dict(values))


def tolerances_at(result: Outcome, at: At) -> tuple[str, dict[str, FailureProbability]]:
    """Those of the user's design, or else of the best or the safest, and which design that is."""
    if not (at and result.roles.scattering) and result.roles.has_designs:
        design = result.stated_best or result.safest
        at = design.values if design else None
    return values_text(at or {}), result._tolerances(at or {}) if at else {}


def _tolerances(result: Outcome, at: At) -> Iterator[Statement]:
    where, tolerances = tolerances_at(result, at)
    for name, failure in list(tolerances.items())[:MOST_LIMITS]:
        text = f"with half the scatter of {name}, {failure.brief}"
        yield Statement("tolerance", text, Kind.ESTIMATE)
    if tolerances:
        yield Statement(
            "tolerance", f"These are probabilities of failure at {shortened(where, 200)}"
        )


def _findings(result: Outcome, at: At) -> Iterator[Statement]:
    findings, wanted = result.findings, "failure" if "failure_below" in result.settings else "error"
    if chance := findings.rule.chance:
        yield Statement("scatter", _scatter(result, chance))
    if missing := _unanswered(result):
        yield Statement("no answer", missing, Kind.ESTIMATE)
    if failure := failure_at(result, at):
        yield Statement("failure", f"probability {failure}", Kind.ESTIMATE)
    if bound := next((each for each in result.bounds if each.of == wanted), None):
        yield bound.statement
        yield from _grounds(result, bound)
    else:
        yield Statement("bound", _why_no_bound(result))
    if (
        result.estimated_error is not None
        and result.error_bound != 0
        and not (failure or result.goal)
    ):
        yield Statement("estimate", _estimate(result, result.estimated_error), Kind.ESTIMATE)
    if result.unseen is not None and not findings.proof:
        yield Statement("unseen", _unseen(findings.manifold, result.unseen), Kind.ESTIMATE)
    rule = shortened(result.classifier.rule, 260)
    if not findings.classes:
        yield Statement("yes if", rule)
    elif len(findings.classes) == 2:
        yield Statement("rule", f"{word(findings.classes[1])} if {rule}")
    else:
        yield Statement("rule", f"the class for which {rule}")


def _status(result: Outcome) -> str:
    if result.status not in ("certified", "exceeded"):
        return str(result.status)
    premise = f" if {result.premise}" if result.premise else ""
    chance = f"{',' * bool(premise)} with confidence {result.confidence}"
    return f"{result.status}{premise}{chance if result.confidence else ''}"


def _scatter(result: Outcome, chance: float) -> str:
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


def _unanswered(result: Outcome) -> str:
    """What the skips and crashes amount to, if there were any."""
    unanswered, parts = result.findings.unanswered, []
    if count := len(unanswered.points):
        parts.append(f"{counted(count, 'point')} got none")
        is_stated = result.stated_failure or not result.findings.manifold.box_axes
        with contextlib.suppress(ArgumentError):  # a density that cannot sample
            if not is_stated and (share := result.masses.unanswered) is not None:
                size = rough_percent(share)
                parts.append(f"The model estimates that {size} of all points would get none")
    if unanswered.by_chance:
        size = rough_percent(unanswered.by_chance)
        parts.append(f"{size} of the runs crashed at points that also got an answer")
    return ". ".join(parts)


def _labels(result: Outcome) -> str:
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


def _why_no_bound(result: Outcome) -> str:
    if "failure_below" in result.settings:
        return (
            "none so far on the probability of failure. More labels may give one, and a goal "
            "farther from the estimate takes fewer"
        )
    if result.stated_best:
        how = "check(within=best), or alframe check-sample --best"
        return f"none: the design is an estimate. Confirm it with {how}"
    if result.findings.rule.chance or result.goal:
        how = "check(within=...), or alframe check-sample --within"
        return f"none: the region is an estimate. Confirm a setting with {how}"
    offer = _cost(result, "The goal") or f"For one, set error or use check(); {ONE_PERCENT}"
    return f"none: the classifier is an estimate. {offer}"


def _grounds(result: Outcome, bound: Bound) -> Iterator[Statement]:
    findings, points = result.findings, counted(bound.n, "random point")
    no, yes, *more = map(word, findings.classes or (False, True))
    if result.radii:
        radii = shortened(", ".join(map(rounded_up, result.radii)), 160)
        yield Statement("angle", f"within {radii} rad of the truth")
    if bound.of == "failure":
        free = " (proven or run)" * bool(findings.proof)
        wrongly = "predicted wrongly" if bound.low else "failed unexpectedly"
        yield Statement("check", f"{points}{free}, {bound.mistakes:,} {wrongly}")
    elif bound.n:
        kinds = {"wrong yes": f"wrong {yes}", "wrong no": f"wrong {no}"}
        mistakes = dict.fromkeys(["wrong class"] if more else kinds, 0) | dict(result.mistakes)
        found = ", ".join(f"{count:,} {kinds.get(kind, kind)}" for kind, count in mistakes.items())
        yield Statement("check", f"{points}: {found}")
    yield Statement("assumes", "; ".join(bound.assumptions))
    if not findings.proof:
        return
    audit = "not audited"
    if result.n_audited:
        points = counted(result.n_audited, "proven point")
        audit = f"audited at {points}, with no disagreement, but a small island can escape"
    if bound.of == "failure":
        yield Statement("audit", audit)
        return
    aim = "the goal" if result.status == "certified" else "this bound"
    cost = _cost(result, aim) or f"use check(); {ONE_PERCENT}"
    yield Statement("audit", f"{audit}. Without the assumption, {cost}")
    with contextlib.suppress(ArgumentError):  # a density that cannot sample
        shares, names = result.masses, (f"proven {yes}", f"proven {no}", "undecided")
        parts = map("{} {}".format, map(percent, shares.proven.values()), names)
        yield Statement("shares", ", ".join(parts) + in_sample(shares.sampled))


def _cost(result: Outcome, aim: str) -> str:
    bound = max(result.error_bound or 0, result.settings.get("error", 0))
    points = 1e-300 < bound < 1 and binomial.fewest_trials(bound, result.settings["confidence"])
    return f"{aim} takes a check of at least {counted(points, 'random point')}" if points else ""


def _conflict(result: Outcome) -> Iterator[Statement]:
    manifold, conflict = result.findings.manifold, result.conflict
    shown = [answer_text(manifold, *answer) for answer in conflict[:MOST_ANSWERS]]
    if len(conflict) == 1:
        shown[0] += ", against the other answers"
    elif len(shown) < len(conflict):
        shown.append(f"{len(conflict):,} in all, see conflict")
    yield from (Statement("conflict", text) for text in shown)
    if ids := [str(s.id) for s in result.suspects if s.id is not None][:MOST_ANSWERS]:
        how = f"undo query {' or '.join(ids)} and ask again"
        yield Statement("recheck", f"if an answer may be wrong, {how}")


def _estimate(result: Outcome, estimate: float) -> str:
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


def _unseen(manifold: Manifold, mass: float) -> str:
    size = rough_percent(mass)
    if random_columns(manifold):  # the questions then go to the tails
        size += ", on average over all settings" * bool(Roles(manifold).chosen)
        return (
            f"a further failure in the tails could well have a probability of {size}. Few runs "
            "test the usual inputs, so a failing island among those could be far likelier"
        )
    return f"a part as large as {size} of the space could well hold no answer, and be wrong"


def _guess(estimate: float) -> str:
    """It comes from a few thousand points, so it cannot tell a tiny error from none."""
    return f"{estimate:.2g}" if estimate >= 1e-4 else "under 0.0001"


def _predicted(result: Outcome) -> Iterator[Statement]:
    # Each of these says it more finely.
    if not (result.findings.proof or result.stated_failure or result.roles.cornered):
        shares = result.masses
        amounts = tally(result.findings.classes, [percent(x) for x in shares.predicted])
        text = f"{amounts}{in_sample(shares.sampled)}"
        yield Statement("predicted", text, Kind.ESTIMATE, "No point is proven")


def _window(result: Outcome) -> Iterator[Statement]:
    if window := result._window():
        yield from (Statement("window", window.caption), window.statement)
    else:
        yield Statement("window", f"none: {why_no_window(result.findings)}")


def limits_at(result: Outcome, at: At) -> dict[str, float]:
    failure = failure_at(result, at)
    return dict((failure and failure.limits) or result.limits) if result.findings.spec else {}


def _limits(result: Outcome, at: At) -> Iterator[Statement]:
    ranked, roles = sorted(limits_at(result, at).items(), key=lambda x: -x[1]), result.roles
    what = (
        "those units"
        if failure_at(result, at) and (roles.chosen or roles.cornered)
        else "the points"
    )
    for limit, share in ranked[:MOST_LIMITS]:
        text = f"{shortened(limit, 200)} is predicted to fail on {percent(share)} of {what}"
        yield Statement("limits", text, Kind.ESTIMATE)
    if others := ranked[MOST_LIMITS:]:
        yield Statement("limits", f"and {len(others):,} more, see limits")


def _importance(result: Outcome) -> Iterator[Statement]:
    if len(result.importance) > 1:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in result.importance.items())
        text = f"{shortened(shares, 400)}, by the model's own estimate"
        yield Statement("matters", text, Kind.ESTIMATE)


def _safest(result: Outcome) -> Iterator[Statement]:
    if not (result.roles.is_plain or result.roles.chosen):
        return
    if (safest := result.safest) is None:
        passing = word((result.findings.classes or (False, True))[1])
        yield Statement("safest", f"none: no point was found that is predicted {passing}")
        return
    if (best := result.stated_best) and best.values == safest.values:
        return
    yield Statement("safest", ", ".join(f"{name}={x!r}" for name, x in safest.values.items()))
    if result.roles.scattering and (failure := failure_at(result, safest.values)):
        text = f"It fails least. The probability {unit_scope(result.roles)} is {failure.brief}"
        yield Statement("safest", text, Kind.ESTIMATE)
        return
    room = f"The predicted room is about {rough_percent(safest.room)} of each range"
    yield Statement("safest", KNOWN[safest.source], Kind.ESTIMATE, room)


def _doubted(result: Outcome) -> Iterator[Statement]:
    for id, point, label in result.suspects[:MOST_DOUBTED]:
        answer = answer_text(result.findings.manifold, point, label)
        yield Statement("doubted", f"{'an example' if id is None else f'query {id}'}: {answer}")
