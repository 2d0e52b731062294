"""A result in words. A proof, a bound with a confidence and an estimate never read alike."""

from __future__ import annotations

import collections
import textwrap
from typing import Any

import numpy as np

from alframe import registry
from alframe.geometry import Array
from alframe.interfaces import Manifold
from alframe.options import printable

MOST_SHOWN = 4  # answers


def summary(result: Any) -> str:
    manifold, proof, history = result.classifier.manifold, result._proof, result.history
    status = str(result.status)
    if status == "certified":
        status += f" if {proof.premise}" if proof else f" with confidence {result.confidence:g}"
    lines = {"status": f"{status}: {result.reason}", "labels": _labels(result)}
    if result.notes:
        lines["note"] = "; ".join(result.notes)
    if result.error_bound is None:
        lines["bound"] = "none: the classifier is an estimate. check() measures its error."
    else:
        lines |= _bound(result)
    if result.estimated_error is not None:
        lines["estimate"] = _estimate(result)
    if result.conflict:
        shown = [_answer_text(manifold, *answer) for answer in result.conflict[:MOST_SHOWN]]
        more = f"; {len(result.conflict)} in all, see conflict" * (
            len(shown) < len(result.conflict)
        )
        lines["conflict"] = "; ".join(shown) + more
        if ids := [str(s.id) for s in result.suspects if s.id is not None][:MOST_SHOWN]:
            lines["recheck"] = f"if an answer may be wrong, undo and ask again: {', '.join(ids)}"
    if len(history) or history.examples:
        title = "rule" if result._parts.classes else "yes if"
        lines[title] = textwrap.shorten(printable(result.classifier.rule), 260, placeholder=" ...")
    return "\n".join(
        textwrap.fill(printable(text), 96, initial_indent=f"{name:<10}", subsequent_indent=" " * 10)
        for name, text in lines.items()
    )


def _labels(result: Any) -> str:
    counts = collections.Counter(result.history.labels.tolist())
    names = result._parts.classes or (True, False)
    text = f"{result.n_labels:,} ({', '.join(f'{counts[n]:,} {_word(n)}' for n in names)})"
    if checked := result.history.roles.count("check"):
        text += f", of which {checked:,} for checks"
    if examples := len(result.history.examples):
        text += f", and {examples:,} example{'s' * (examples > 1)}"
    if result.n_failed:
        text += f". The oracle failed at {result.n_failed:,} more"
    return text


def _bound(result: Any) -> dict[str, str]:
    manifold, density, proof = result.classifier.manifold, result.density, result._proof
    bound = (
        f"{_rounded_up(result.error_bound)} on the probability of a wrong prediction, for points "
        f"from the {registry.name_of(density)!r} density on {registry.name_of(manifold)!r}"
    )
    if density.default and manifold.measure:
        bound += f", which is {manifold.measure}"
    holds = "always holds" if result.confidence is None else "holds"
    chance = "" if result.confidence is None else f" with probability {result.confidence:g}"
    lines = {"bound": f"{bound}. It {holds}{chance}{' under these assumptions' * bool(proof)}"}
    if result.radii:
        lines["angle"] = f"within {', '.join(map(_rounded_up, result.radii))} rad of the truth"
    if result.n_checked:
        found = ", ".join(f"{count} {kind}" for kind, count in result.mistakes.items())
        lines["check"] = f"{result.n_checked:,} random points, with {found or 'no mistake'}"
    lines["assumes"] = "; ".join(result.assumptions)
    if proof:
        audited = f"audited at {result.n_audited} proven points, with no disagreement"
        lines["audit"] = audited if result.n_audited else "not audited"
        lines["audit"] += ". An audit can miss a small island"
        if cost := result._unassuming_cost:
            lines["audit"] += f": without the assumption, this bound takes {cost:,} or more labels"
    return lines


def _estimate(result: Any) -> str:
    text = f"{result.estimated_error:.2g} is the model's own guess at its error, and no bound"
    estimates = result.history.estimates
    earlier = np.flatnonzero(~np.isnan(estimates))
    if (earlier := earlier[earlier < earlier.max(initial=0) / 2 + 1]).size > 1:
        text += f". It was {estimates[earlier[-1]]:.2g} after {earlier[-1] + 1:,} labels"
    return text


def _word(label: Any) -> str:
    return {True: "yes", False: "no"}[label] if isinstance(label, bool) else str(label)


def _answer_text(manifold: Manifold, point: Array, label: Any) -> str:
    values = ", ".join(
        f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in manifold.values(point).items()
    )
    return f"{_word(label)} at {textwrap.shorten(values, 120, placeholder=' ...')}"


def _rounded_up(bound: float) -> str:
    """Three digits that are still a bound."""
    text = f"{bound:.3g}"
    if float(text) < bound:
        text = f"{float(text) + 10 ** (np.floor(np.log10(bound)) - 2):.3g}"
    return text
