"""Whether an oracle that has changed still gives the journal's answers."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from alframe.errors import OracleError, Skip
from alframe.files.events import Event
from alframe.geometry import Array
from alframe.interfaces import Answer, Oracle, Query
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.answers import AnswerReader
from alframe.loop.asking import ask_oracle
from alframe.loop.ledger import Entry
from alframe.loop.run import Run
from alframe.statistics import binomial
from alframe.wording import answer_text

ASKED, ASKED_IF_RANDOM = 8, 16  # old points
SAME_NUMBER = 1e-3  # of a measurement's spread, within which it has not changed

NOT_COMPARED = (
    "the oracle has changed since these answers were given, so nothing is claimed. Run the study "
    "to compare the two at a few points."
)
WAY_ON = (
    "Change the oracle back, or begin anew with restart=True (alframe run --restart). The old "
    "answers then stay in the journal, but no longer count."
)


def disagreement(
    run: Run, oracle: Oracle, fingerprint: str, record: Callable[[Event], None]
) -> str | None:
    """Ask a few telling old questions again, and say how the answers differ, if they do."""
    entries, slips = _telling(run)
    if not entries:
        return None
    stored = {e.id: e for e in run.ledger.rechecks if e.data == fingerprint}
    allowed, differences, n_asked = _allowed(len(entries), slips), [], 0
    for entry in entries:
        if not (again := stored.get(entry.id or 0) or _ask_again(run, oracle, entry, fingerprint)):
            continue
        if again.id not in stored:
            record(again)
        n_asked += 1
        if difference := _difference(run, entry, again, compare_numbers=not slips):
            differences.append(difference)
        if len(differences) > allowed:
            return f"the oracle has changed, and disagrees with the journal: {difference}. {WAY_ON}"
    if 2 * n_asked < len(entries):
        raise OracleError("the oracle has changed, and fails at points that it used to answer")
    return None


def _allowed(count: int, slips: float) -> int:
    """How many answers may differ by chance alone."""
    rare = (k for k in range(count) if binomial.lower_limit(k + 1, count, 0.99) > slips)
    return next(rare, count)


def _telling(run: Run) -> tuple[list[Entry], float]:
    """Old answers at which a change would show, and how often one differs by chance."""
    manifold, evidence = run.setup.manifold, run.evidence
    told = {e.question.key: e for e in run.ledger.told() if not e.skipped}.values()
    entries = [entry for entry in told if manifold.can_ask(entry.point)]
    if not entries:
        return [], 0.0
    rule, points = evidence.hypotheses.rule, np.array([entry.point for entry in entries])
    labels, scores = np.array([int(e.label) for e in entries]), rule.scores(manifold, points)
    depths = np.abs(scores) if scores.ndim == 1 else np.diff(np.sort(scores)[:, -2:]).ravel()
    usable, slips = np.ones(len(entries), dtype=bool), evidence.context.noise
    if (rates := rule.fail_rates(manifold, points)) is not None:
        own = np.where(labels, 1 - rates, rates)
        usable = own >= min(0.85, own.max())
        slips = max(float(1 - own[usable].min()), 0.05)
    elif slips:
        usable = (rule.labels(manifold, points) == labels) & (depths >= np.median(depths))
    elif evidence.prover and evidence.context.tolerance:
        usable = evidence.prover.proof.verdicts(points) != UNDECIDED
    count, sides = ASKED_IF_RANDOM if slips else ASKED, np.unique(labels[usable])
    chosen: list[int] = []
    for label in sides[:count]:
        rows = np.flatnonzero(usable & (labels == label))
        chosen += _spread(points, rows[np.argsort(depths[rows])], max(count // len(sides), 1))
    return [entries[row] for row in chosen], slips


def _spread(points: Array, rows: Array, count: int) -> list[int]:
    """Of rows in order of their distance from the boundary: near ones far apart, and the last."""
    near = rows[: max(len(rows) // 3, count)]
    scaled = points[near] / np.maximum(np.ptp(points, axis=0), 1e-300)
    picked, gaps = [0], np.full(len(near), np.inf)
    while len(picked) < min(count - 1, len(near)):
        gaps = np.minimum(gaps, np.linalg.norm(scaled - scaled[picked[-1]], axis=1))
        picked.append(int(gaps.argmax()))
    return list(dict.fromkeys([*near[picked].tolist(), int(rows[-1])]))[:count]


def _ask_again(run: Run, oracle: Oracle, entry: Entry, fingerprint: str) -> Event | None:
    setup, id = run.setup, entry.id or 0
    parts = entry.question.part, setup.classes, setup.spec, run.evidence.context.seed
    query = Query(id, entry.point, setup.manifold, *parts)
    try:
        label, numbers = AnswerReader(setup.classes, setup.spec).read(ask_oracle(oracle, query))
    except Skip:
        return None
    return Event("recheck", id, None, None, label, numbers, data=fingerprint)


def _difference(run: Run, entry: Entry, again: Event, compare_numbers: bool) -> str | None:
    setup, shown = run.setup, AnswerReader(run.setup.classes, ()).shown
    was = answer_text(setup.manifold, entry.point, shown(entry.label))
    if again.label != entry.label:
        return f"it gave {was}, and no longer does"
    new, spec = Answer(entry.question, entry.label, True, again.measurements), setup.spec
    told = np.abs([each.margins(spec) for each in run.ledger.entries])
    for limit, sizes in zip(spec, told.T, strict=True) if compare_numbers else ():
        spread = np.median(sizes[np.isfinite(sizes)][:12].tolist() or [0.0])
        if entry.differs(new, [limit], np.array(SAME_NUMBER * spread)):
            (old,), (now,) = entry.margins([limit]), new.margins([limit])
            return f"where it gave {was}, the margin of {limit} was {old:.6g} and is now {now:.6g}"
    return None
