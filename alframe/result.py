"""What a run returns."""

from __future__ import annotations

import enum
import functools
import textwrap
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from alframe import registry
from alframe.certificate import Certificate
from alframe.classifier import Classifier
from alframe.geometry import Array
from alframe.interfaces import Density, Manifold, Oracle
from alframe.sample_check import SampleCheck, check_sample


class Status(enum.StrEnum):
    RUNNING = "running"
    CERTIFIED = "certified"
    BUDGET = "budget"
    PRECISION = "precision"
    REFUTED = "refuted"


@attrs.frozen(eq=False, slots=False)
class History:
    """One entry per label, in order."""

    _points: list[Array] = attrs.field(repr=False)
    _point_size: int = attrs.field(repr=False)
    labels: Array
    roles: tuple[str, ...]
    """Why each was asked: "cut", "search" or "audit"."""
    bounds: Array
    """The latest bound read by then, on the classifier of that moment. NaN without a guarantee."""
    examples: tuple[tuple[Array, bool], ...] = attrs.field(repr=False)

    @functools.cached_property
    def points(self) -> Array:
        return np.array(self._points).reshape(-1, self._point_size)

    @property
    def pairs(self) -> list[tuple[Array, bool]]:
        """The examples and every answer, ready to be the `examples` of another run."""
        return [*self.examples, *zip(self._points, self.labels.tolist(), strict=True)]

    def __len__(self) -> int:
        return len(self.labels)


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Result:
    status: Status
    reason: str
    """Why the run ended, and what to do about it."""
    error_bound: float | None
    """The most that the probability of a wrong prediction can be; None without a guarantee."""
    assumptions: tuple[str, ...]
    n_labels: int
    n_audited: int
    """How many proven labels the audit has tested."""
    classifier: Classifier
    density: Density
    history: History
    conflict: tuple[tuple[Array, bool], ...]
    """When refuted, the (point, label) pairs that showed it."""
    _certificate: Certificate | None

    @property
    def radii(self) -> tuple[float, ...] | None:
        """For each factor, the most that its normal can be off, in radians."""
        return self._certificate.radii if self._certificate else None

    def certain(self, X: Any) -> Array:
        """A mask of the rows whose predicted label is proven."""
        points = self.classifier.manifold.points(X)
        if self._certificate is None:
            return np.zeros(len(points), dtype=bool)
        return self._certificate.certain(points)

    def verdicts(self, X: Any) -> Array:
        """For each row, "yes" or "no" where that is proven, and otherwise "undecided"."""
        predicted = np.where(self.classifier.predict(X), "yes", "no")
        return np.where(self.certain(X), predicted, "undecided")

    def check(
        self,
        oracle: Oracle | Callable[[Array], Any] | str,
        n: int = 300,
        *,
        confidence: float = 0.95,
        seed: int | None = None,
    ) -> SampleCheck:
        """Label `n` random points for a limit on the error that assumes nothing of the boundary."""
        return check_sample(self.classifier, self.density, oracle, n, confidence, seed)

    def __repr__(self) -> str:
        manifold, yes = self.classifier.manifold, int(self.history.labels.sum())
        lines = {
            "status": f"{self.status}: {self.reason}",
            "labels": f"{self.n_labels:,} ({yes:,} yes, {self.n_labels - yes:,} no)",
        }
        if self.error_bound is None or self.radii is None:
            lines["bound"] = "none: the classifier is an estimate. check() measures its error."
        else:
            lines["bound"] = (
                f"{_rounded_up(self.error_bound)} on the probability of a wrong prediction, for "
                f"points from the {registry.name_of(self.density)!r} density on "
                f"{registry.name_of(manifold)!r}"
            )
            if self.density.default and manifold.measure:
                lines["bound"] += f", which is {manifold.measure}"
            lines["angle"] = f"within {', '.join(map(_rounded_up, self.radii))} rad of the truth"
            lines["assumes"] = "; ".join(self.assumptions)
            audited = f"audited at {self.n_audited} proven points, with no disagreement"
            lines["audit"] = audited if self.n_audited else "not audited"
        if self.conflict:
            shown = [_answer_text(manifold, *answer) for answer in self.conflict[:4]]
            more = f"; {len(self.conflict)} in all, see conflict" if self.conflict[4:] else ""
            lines["conflict"] = "; ".join(shown) + more
        lines["yes if"] = textwrap.shorten(self.classifier.rule, 260, placeholder=" ...")
        return "\n".join(
            textwrap.fill(text, 96, initial_indent=f"{name:<10}", subsequent_indent=" " * 10)
            for name, text in lines.items()
        )


def _answer_text(manifold: Manifold, point: Array, label: bool) -> str:
    values = ", ".join(
        f"{name}={value:.6g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, value in manifold.values(point).items()
    )
    return f"{'yes' if label else 'no'} at {textwrap.shorten(values, 120, placeholder=' ...')}"


def _rounded_up(bound: float) -> str:
    """Three digits that are still a bound."""
    text = f"{bound:.3g}"
    if float(text) < bound:
        text = f"{float(text) + 10 ** (np.floor(np.log10(bound)) - 2):.3g}"
    return text
