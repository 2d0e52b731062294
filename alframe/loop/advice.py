"""What to tell a user whose run has not ended well."""

from __future__ import annotations

from alframe.loop.run import Run
from alframe.loop.setup import ASSUMES_NOTHING

SCATTERS = (
    "the oracle answered differently at one point, so its answers scatter and prove nothing. A "
    "proof can allow for rare flips with noise, or for doubt near the boundary with tolerance"
)


def after_refutation(run: Run) -> str:
    assert run.evidence.prover
    cause, scatter = run.evidence.prover.why_refuted().rstrip("."), "If runs scatter, add"
    if len(answers := run.evidence.refutation) == 2 and len({a.question.key for a in answers}) == 1:
        cause, scatter = SCATTERS, "Add"
    chance = f" {scatter} chance=0.9 for the region where nine runs in ten pass."
    return f"{cause}.{stepping_down(run)}{chance * bool(run.setup.try_instead('chance'))}"


def stepping_down(run: Run) -> str:
    name = ASSUMES_NOTHING
    keep = "the same journal" if run.setup.settings.journal else "examples=result.history.pairs"
    return (
        f' To go on with these answers and no assumption, set version_space="{name}" with {keep}; '
        f'in a study file, name = "{name}" under [version_space].'
    )


def without_numbers(run: Run) -> str:
    lacking = " or ".join(map(repr, sorted(run.evidence.counts.lacking))) or "its measurements"
    return (
        f"none of the {run.evidence.counts.labels} runs gave a number for {lacking}, so the set-up "
        "is probably broken. Mend it and run again, which asks those questions anew. If nearly "
        "all runs really fail, give one that works in examples."
    )


def while_answers_are_alike(run: Run) -> str:
    """What a reader must know whatever the status."""
    evidence, names = run.evidence, run.setup.classes or ("no", "yes")
    if len(evidence.labels_seen) != 1 or evidence.is_searching or run.lacks_numbers:
        return ""
    (label,) = evidence.labels_seen
    other = names[1 - label] if len(names) == 2 else "another class"
    return (
        f" So far every answer was {names[label]}, so no boundary was found, and a small region "
        f"may have been missed. If you know a point that gives {other}, give it in examples."
    )
