"""A limit on a probability, with all that it rests on."""

from __future__ import annotations

from typing import Any, Literal

import attrs

from alframe.geometry import Array
from alframe.wording import Kind, Statement, rounded_down, rounded_up, values_text

WINDOW = "evenly from the window "
REPEATABLE = "a point always gets the same answer"


@attrs.frozen(kw_only=True)
class Bound:
    """A probability lies from `low` to `high`."""

    of: Literal["error", "failure"]
    """Which: that of a wrong prediction, or that of a no."""
    scope: str
    """Over which points it is taken, in words."""
    low: float = 0.0
    """The least that it can be."""
    high: float = 1.0
    """The most that it can be."""
    confidence: float | None = None
    """The probability that the bound holds; None where it always does, given the assumptions."""
    premise: str | None = None
    """What follows "certified if": a shape, or that answers repeat, where a sample reused some."""
    assumptions: tuple[str, ...] = ()
    """All that it rests on."""
    n: int = 0
    """How many random points it rests on, asked or not."""
    mistakes: int = 0
    """Those of them that went against the claim. One left unanswered counts."""

    @property
    def statement(self) -> Statement:
        """The bound in words."""
        text = f"{rounded_up(self.high)} on the probability of a wrong prediction"
        if self.of == "failure":
            least, most = rounded_down(self.low), rounded_up(self.high)
            text = "the probability of failure is "
            text += f"at least {least}" if self.low else f"at most {most}"
        kind, basis = Kind.PROOF, "It always holds"
        if self.confidence:
            kind, basis = Kind.CONFIDENCE, f"It holds with confidence {self.confidence}"
        basis += f" if {self.premise}" if self.premise else ", whatever the region's shape"
        return Statement("bound", f"{text}, {self.scope}", kind, basis)


@attrs.frozen(kw_only=True)
class Verification(Bound):
    """What `Result.check` found. Its `n` and `mistakes` include those of earlier checks alike."""

    n_checks: int = 1
    """How many checks the `n` points come from."""
    failed_corners: list[dict[str, Any]] = attrs.field(factory=list)
    """Of a window's worst corners, which are asked besides the sample, those that failed."""
    of_units: bool = False
    """Whether `n` counts units, each of which was run at all corners and fails with any."""
    of_another_oracle: bool = False
    """Whether the oracle that was checked has another fingerprint than the study's."""
    contradiction: str | None = None
    """How the sample contradicts the result, whose bound is then withdrawn; or None."""
    pairs: list[tuple[Array, Any]] = attrs.field(factory=list, repr=False, eq=False)
    """This check's answers, ready to be the `examples` of another run."""

    @property
    def limit(self) -> float:
        """With the `confidence`, the classifier and the oracle differ on at most this share.

        With `within`, it is the most that the share of failing runs can be there. For a window
        that is the average over it, and its worst setting may fail more often.
        """
        return self.high

    @property
    def statement(self) -> Statement:
        """The limit in words."""
        limit, count = rounded_up(self.high), f"{self.mistakes:,} of {self.n:,}"
        text = f"the error is at most {limit}: {count} random points were predicted wrongly or"
        if self.of == "failure":
            what = "units" if self.of_units else "runs"
            text = f"at most {limit} of the {what} there fail: {count} failed or were"
        premise = f"if {self.premise}, " * bool(self.premise)
        text = f"With confidence {self.confidence:g}, {premise}{text} left unanswered"
        basis = [f"The points were drawn {self.scope}"] * (self.of == "failure")
        basis += ["Its worst setting may fail more often"] * self.scope.startswith(WINDOW)
        basis += [f"That counts all {self.n_checks:,} such checks"] * (self.n_checks > 1)
        basis += ["The oracle was another than the study's"] * self.of_another_oracle
        basis += [f"A corner failed, at {values_text(x)}" for x in self.failed_corners]
        return Statement("checked", text, Kind.CONFIDENCE, ". ".join(basis))

    def data(self) -> dict[str, Any]:
        """All but the `pairs`, as plain data for JSON."""
        return attrs.asdict(self, filter=attrs.filters.exclude("pairs", "assumptions"))
