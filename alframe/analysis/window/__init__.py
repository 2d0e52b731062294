"""The largest box of settings in which everything passes."""

from __future__ import annotations

import collections
import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.analysis.findings import Findings
from alframe.analysis.line import any_point, held_at
from alframe.analysis.shares import Shares
from alframe.analysis.window import covered, predicted, stepwise
from alframe.analysis.window.box import Box, Covers, Scales
from alframe.analysis.within import Within
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Manifold, names_of
from alframe.interfaces.roles import Roles
from alframe.options import printable
from alframe.sampling import in_random_order
from alframe.tables import is_table
from alframe.wording import Kind, Statement, percent, probability, rough_percent, unit_scope

MOST_PARAMETERS = 100
NARROWEST = 0.5  # a proven window is preferred while its widths are this share of the predicted
WORST = 8  # points, which a check asks besides its sample


@attrs.frozen(eq=False, repr=False, kw_only=True)
class Window(Within):
    """Limits on each parameter, within which every combination passes. Print it for a summary.

    `Result.window` makes one, and ``result.check(oracle, within=window)`` tests it.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": {"low": 0, "high": 9, "step": 1}})
    >>> shape = alframe.version_space("monotone", helps=["a"])
    >>> window = alframe.learn(space, lambda x: x[0] > 3.5, version_space=shape, error=0).window()
    >>> window.limits, window.source
    ({'a': (4, 9)}, 'proven')
    """

    limits: dict[str, tuple[Any, ...]]
    """For each parameter that can be set, ``(low, high)``, both included, or its choices."""
    source: str
    """"proven" if the result's assumptions prove all of it, and otherwise "predicted"."""
    share: float
    """Its volume as a share of all settings, in each parameter's own scale."""
    predicted_share: float | None = None
    """Of a proven window, the share that a predicted one would hold, if that is much more."""
    premise: str | None = None
    """What a proven window assumes."""
    confidence: float | None = None
    """Where answers are noisy, the probability that the proof holds."""
    chance: float | None = None
    """The share of runs that each setting is predicted to pass at least, where answers scatter."""
    failure_probability: float | None = None
    """Under parameters with distributions, the model's estimate at the worst setting found."""
    n_unanswered: int = 0
    """The points that got no answer. It keeps out of where the model expects more of them."""
    _scales: Scales
    _box: Box
    _worst: Array
    _roles: Roles | None = None  # where the box holds only the settings among the parameters

    @property
    def roles(self) -> Roles:
        """Which of the parameters are settings, and which scatter or are corners."""
        return self._roles or Roles(self._scales.manifold)

    def of_units(self, roles: Roles, failure: float | None, n_unanswered: int) -> Window:
        """This box of settings, as a window of the whole space.

        :meta private:
        """
        facts: dict[str, Any] = {"failure_probability": failure, "n_unanswered": n_unanswered}
        return attrs.evolve(self, roles=roles, **facts)

    def contains(self, X: Any) -> Array:
        """Which rows lie in the window.

        Parameters
        ----------
        X : list, array or table
            Rows with a value for every parameter, or for the settings alone.

        Returns
        -------
        ndarray of bool
        """
        roles, space = self._roles, self._scales.manifold
        if roles and not is_table(X) and np.shape(X)[-1:] == (len(roles.axes),):
            return self._scales.inside(self._box, roles.manifold.points(X)[:, roles.chosen])
        return self._scales.inside(self._box, space.points(X))

    def holds(self, setting: Array) -> bool:
        """For one point of the settings alone.

        :meta private:
        """
        return bool(self._scales.inside(self._box, setting[None])[0])

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Random points of the window: even in each own scale, or by a parameter's distribution.

        Parameters
        ----------
        count : int
            How many to draw.
        rng : numpy.random.Generator
            The source of randomness.

        Returns
        -------
        ndarray
            A point a row.
        """
        scales, box = self._scales, self._box
        first, last = scales.axis.position(box.lows), scales.axis.position(box.highs)
        positions = rng.uniform(first, last, (count, len(first)))
        values = np.clip(scales.axis.nearest(positions), box.lows, box.highs)
        for place in np.flatnonzero(scales.gaps).tolist():
            low, high = (scales.rank(place, ends[place]) for ends in (box.lows, box.highs))
            ranks = rng.integers(low, high + 1, count)
            values[:, place] = scales.axes[scales.ordered[place]].value_at(ranks)
        points = np.zeros((count, len(scales.axes)))
        points[:, scales.ordered] = values
        for column, some in zip(scales.unordered, box.choices, strict=True):
            points[:, column] = rng.choice(some, count)
        return self._roles.drawn(points, rng) if self._roles else points

    def worst_points(self) -> Sequence[Array]:
        """The few points with least predicted room, most often corners. Random inputs are typical.

        Returns
        -------
        list of ndarray
        """
        if not (roles := self._roles):
            return list(self._worst)
        medians = np.zeros((len(self._worst), len(roles.scattering)))
        runs = np.vstack(list(roles.runs(roles.units(self._worst, medians))))
        return list(runs[roles.manifold.contains(runs)])

    @property
    def middle(self) -> Array:
        """The point in its middle, with the first allowed choices. It holds only settings."""
        scales, box = self._scales, self._box
        point = np.array([axis.nearest(np.zeros(1))[0] for axis in scales.axes])
        positions = scales.axis.position(np.array([box.lows, box.highs])).mean(
            axis=0, keepdims=True
        )
        point[scales.ordered] = scales.snapped(scales.axis.nearest(positions))[0]
        point[scales.unordered] = [some[0] for some in box.choices]
        return point

    def data(self) -> dict[str, Any]:
        """The window as plain data, for JSON."""
        data = attrs.asdict(self, recurse=False, filter=lambda field, _: field.name[0] != "_")
        return data | {"limits": {name: list(each) for name, each in self.limits.items()}}

    @property
    def spans(self) -> dict[str, str]:
        """Each parameter's limits in words, with its unit."""
        axes = dict(zip(names_of(self._scales.manifold), self._scales.axes, strict=True))
        spans = {}
        for name, limits in self.limits.items():
            numbers = dict.fromkeys(repr(limit).removesuffix(".0") for limit in limits)
            span = " or ".join(limits) if axes[name].choices else " to ".join(numbers)
            spans[name] = f"{span} {axes[name].unit or ''}".rstrip()
        return spans

    @property
    def caption(self) -> str:
        """Its limits in one line."""
        return ", ".join(f"{name} {span}" for name, span in self.spans.items())

    @property
    def statement(self) -> Statement:
        """What it claims, and what that rests on."""
        size = f"It holds {rough_percent(self.share)} of all settings"
        if self.n_unanswered:
            size = f"It keeps out of where runs are estimated to give no answer. {size}"
        if self.predicted_share:
            size += f". A predicted one would hold {rough_percent(self.predicted_share)}"
        if self.source == "proven":
            claim = f"Every setting in it is proven to pass if {self.premise}"
            if self.confidence:
                claim += f", with confidence {self.confidence:g}"
            kind = Kind.CONFIDENCE if self.confidence else Kind.PROOF
            return Statement("window", claim, kind, size)
        claim = "Every setting in it is predicted to pass"
        claim += f" in at least {percent(self.chance)} of runs" if self.chance else ""
        claim += " at every corner" * bool(self.roles.cornered)
        if self.failure_probability is not None:
            risk, where = probability(self.failure_probability), unit_scope(self.roles)
            often = f"with probability {risk}" if self.failure_probability else "next to never"
            claim = f"Its worst setting is predicted to fail {often}, {where}"
        basis = f"That is the model's estimate, so check it. {size}"
        return Statement("window", claim, Kind.ESTIMATE, basis)

    def __repr__(self) -> str:
        width = max(map(len, self.limits))
        lines = [f"{name:<{width}}  {span}" for name, span in self.spans.items()]
        return "\n".join(map(printable, [*lines, f"{self.statement}."]))


def find_window(
    findings: Findings,
    including: Mapping[str, Any] | None = None,
    is_proven: bool | None = None,
    *,
    margin: float = 0.0,
    start: Window | None = None,
) -> Window | None:
    """Among parameters that can all be set. It keeps back by the `margin`, in the rule's scores."""
    settings, scales = findings.settings, _scales(findings, including)
    if not findings.advises:
        return None
    trusting = not (findings.rule.chance or settings.get("noise") or settings.get("tolerance"))
    search = predicted.Search(findings, scales, margin, trusting)
    if not search.has_slopes:
        box = stepwise.best(search, findings, scales)
    else:
        box = (start and search.finished(start._box)) or search.best()
    facts = dict[str, Any](source="predicted", chance=findings.rule.chance)
    if (proof := findings.proof) and is_proven is not False:
        sample = search.sample()
        points = sample[np.argsort(findings.answers(sample) != 1, kind="stable")[:1024]]
        covers = _within(scales, box, proof.covers) if len(findings.missed) else proof.covers
        proven = covered.Search(covers, scales).best(points, box)
        lost = (scales.log_volume(proven) - scales.log_volume(box)) / len(scales.axes)
        if proven and (is_proven or lost >= math.log(NARROWEST)):
            confidence = settings["confidence"] if settings.get("noise") else None
            facts = {"source": "proven", "premise": proof.premise, "confidence": confidence}
            if scales.log_volume(box) > scales.log_volume(proven) + math.log(1.2):
                facts["predicted_share"] = math.exp(scales.log_volume(box))
            box = proven
    if box is None or (is_proven and facts["source"] != "proven"):
        return None
    return Window(
        limits=_limits(scales, box),
        share=math.exp(scales.log_volume(box)),
        n_unanswered=len(findings.missed),
        scales=scales,
        box=box,
        worst=_worst_settings(scales, search, box),
        **facts,
    )


def why_no_window(findings: Findings, including: bool = False, proven: bool | None = None) -> str:
    if not findings.advises:
        return "the study is refuted, so it recommends nothing"
    around = " around these values" * including
    if proven:
        return f"no box{around} is proven to pass"
    if len(findings.missed):
        around += " that also keeps out of where runs give no answer"
    if Roles(findings.manifold).scattering:
        return (
            f"no box{around} is confidently predicted to fail seldom enough. Allow more with "
            "the window's failure_below, or run the study further"
        )
    if not findings.once(Shares.under).predicted[1]:
        return "next to no setting is predicted to pass. If you know one, give it in examples"
    return f"the model is confident of no box{around}. If some settings pass, more runs will help"


def _within(scales: Scales, box: Box | None, covers: Covers) -> Covers:
    """A proof says nothing of crashes, so it is kept within the box that avoids them."""

    def is_covered(lows: Array, highs: Array) -> Array:
        if box is None:
            return np.zeros(len(lows), dtype=bool)
        return np.asarray(
            scales.inside(box, lows) & scales.inside(box, highs) & covers(lows, highs)
        )

    return is_covered


def _included(manifold: Manifold, including: Any) -> dict[int, list[float]]:
    if not (including is None or hasattr(including, "keys")):
        raise ArgumentError(f"including must map parameters to values, not {including!r:.80}")
    found = collections.defaultdict(list)
    for name, given in dict({} if including is None else including).items():
        for value in given if np.ndim(given) == 1 and len(given) else [given]:
            for column, number in held_at(manifold, {name: value}).items():
                found[column].append(number)
    return dict(found)


def _scales(findings: Findings, including: Any) -> Scales:
    manifold, axes = findings.manifold, findings.passing_axes("a window", MOST_PARAMETERS)
    scales = Scales(manifold, axes, [], _included(manifold, including))
    for column, value in ((k, x) for k, values in scales.including.items() for x in values):
        name, axis = names_of(manifold)[column], axes[column]
        if axis.snapped(np.array([value]))[0] != value:
            raise ArgumentError(
                f"{name!r} cannot be set to {value:.9g}, which is none of its steps"
            )
    return scales


def _worst_settings(scales: Scales, search: predicted.Search, box: Box) -> Array:
    points = search.points(box, search.worst(box), on_steps=True)
    points = points[np.argsort(search.room(points), kind="stable")]
    return points[np.sort(np.unique(points, axis=0, return_index=True)[1])[:WORST]]


def _limits(scales: Scales, box: Box) -> dict[str, tuple[Any, ...]]:
    manifold, corners = scales.manifold, np.tile(any_point(scales.manifold), (2, 1))
    corners[:, scales.ordered] = box.lows, box.highs
    names, (lows, highs) = names_of(manifold), map(manifold.values, corners)
    limits: dict[int, tuple[Any, ...]] = {
        column: (lows[names[column]], highs[names[column]]) for column in scales.ordered
    }
    for column, some in zip(scales.unordered, box.choices, strict=True):
        limits[column] = tuple(scales.axes[column].choices[choice] for choice in some)
    return {names[column]: limits[column] for column in sorted(limits)}
