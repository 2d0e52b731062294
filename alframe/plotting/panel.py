"""Draws one slice."""

from __future__ import annotations

import contextlib
import functools
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces import random_columns
from alframe.options import printable
from alframe.plotting.frames import frame
from alframe.report.colours import BANDS, EXCLUDED, NO, NO_ANSWER, OTHERS, UNDECIDED, YES
from alframe.report.slices import NEAR, OUTSIDE, UNANSWERED, Slice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SHADE = 0.14
HUGE = 1e100
INPUTS = 2000


class Panel:
    """Along one parameter the regions are upright bands, and each label has a height."""

    def __init__(self, cut: Slice, ax: Axes, fineness: int) -> None:
        self._findings, self._cut, self._ax = cut.findings, cut, ax
        self._words = [printable(word) for word in self._findings.words]
        self._entries: dict[str, Any] = {}
        count = fineness if len(cut.columns) == 2 else 10 * fineness
        sides = zip(cut.sides, "xy", strict=False)
        self._values = [frame(extent, ax, side, count) for extent, side in sides]
        self._regions = cut.regions(self._values)
        if len(cut.columns) == 1:
            words = [] if cut.view.design else self._words
            ax.set_yticks(range(len(words)), words, parse_math=False)
            ax.set_ylim(-0.5, len(self._words) - 0.5)
        self._grid = self._values[0], (*self._values, np.array(ax.get_ylim()))[1]

    def draw(self) -> dict[str, Any]:
        """Gives the legend's entries."""
        if self._findings.informed:
            (self._draw_classes if len(self._words) > 2 else self._draw_sides)()
        self._draw_excluded()
        if self._findings.answer_rule:
            is_unanswered = self._regions.labels == UNANSWERED
            self._shade(is_unanswered, NO_ANSWER, "no answer, estimated", alpha=0.45, zorder=1.5)
        self._draw_inputs()
        if self._cut.view.design:
            self._draw_design()
        else:
            self._draw_answers()
        self._draw_conflict()
        self._state_the_held()
        return self._entries

    def _field(self, values: Array) -> Array:
        """Values across the slice on the plot's grid, with NaN outside the space."""
        labels = self._regions.labels
        field = np.where(labels == OUTSIDE, np.nan, values.reshape(labels.shape))
        return np.resize(field, [len(each) for each in self._grid[::-1]])

    def _shade(self, mask: Array, color: Any, name: str | None = None, **style: Any) -> None:
        self._ax.contourf(*self._grid, self._field(mask), levels=[0.5, 2], colors=[color], **style)
        if name:
            (self._entries[name],) = self._ax.fill([], [], color=color, **style)

    def _draw_sides(self) -> None:
        """From the scores, whose contours are smooth."""
        ax, findings = self._ax, self._findings
        points, inside = self._cut.points(self._values), self._regions.labels.ravel() != OUTSIDE
        scores, zero = np.zeros(len(points)), -1 / HUGE  # a score of 0 is yes
        if inside.any():
            score = functools.partial(findings.rule.scores, findings.manifold)
            scores[inside] = by_blocks(score, points[inside])
        scores, levels = self._field(np.clip(scores, -HUGE, HUGE)), [-2 * HUGE, zero, 2 * HUGE]
        if self._cut.levels:
            bands = self._cut.bands(self._values)
            for band, name in enumerate(self._cut.band_names):
                self._shade(bands >= band, BANDS[band], name)
        else:
            ax.contourf(*self._grid, scores, levels=levels, colors=[NO, YES], alpha=SHADE)
        if findings.proof:
            self._shade(~self._regions.is_proven, UNDECIDED, "undecided", alpha=0.7)
        if (scores < zero).any() and (scores > zero).any():
            drawn = ax.contour(
                *self._grid, scores, levels=[zero], colors="black", linewidths=1, linestyles="-"
            )
            self._name_the_boundary()
            with contextlib.suppress(ArgumentError):  # no spec, or a rule that knows no limits
                self._colour_by_limit(drawn.allsegs[0])

    def _draw_classes(self) -> None:
        labels = self._regions.labels
        for label in (present := np.unique(labels[labels >= 0])):
            self._shade(labels == label, self._color(label), alpha=1.5 * SHADE)
            if len(present) > 1:
                own = self._field(labels == label)
                self._ax.contour(*self._grid, own, levels=[0.5], colors="black", linewidths=0.7)
                self._name_the_boundary()

    def _draw_excluded(self) -> None:
        """What lies within the limits of a box, and yet outside the space."""
        cut, manifold = self._cut, self._findings.manifold
        if not manifold.box_axes:
            return
        within = [np.clip(x, *e.shown.ends) for x, e in zip(self._values, cut.sides, strict=True)]
        if (excluded := ~manifold.contains(cut.points(within))).any():
            field = np.resize(excluded, [len(values) for values in self._grid[::-1]])
            self._ax.contourf(*self._grid, field, levels=[0.5, 2], colors=[EXCLUDED], zorder=0)
            (self._entries["outside the constraints"],) = self._ax.fill([], [], color=EXCLUDED)

    def _draw_inputs(self) -> None:
        """A sample of the density, where both of the slice's parameters have distributions."""
        manifold, columns = self._findings.manifold, self._cut.columns
        if len(columns) == 2 and set(columns) <= set(random_columns(manifold)):
            points = self._findings.density.sample(manifold, INPUTS, np.random.default_rng(0))
            style: dict[str, Any] = {"color": "0.3", "markersize": 2, "markeredgewidth": 0}
            (self._entries[f"{INPUTS:,} random inputs"],) = self._ax.plot(
                *points[:, columns].T, ".", alpha=0.5, zorder=1, scalex=False, scaley=False, **style
            )

    def _name_the_boundary(self) -> None:
        name = "boundary" if self._findings.proof else "estimate, not proven"
        (self._entries[name],) = self._ax.plot([], [], color="black", linewidth=1)

    def _colour_by_limit(self, lines: list[Array]) -> None:
        """Each piece by the limit that fails beside it. It stays black where none does."""
        from matplotlib.collections import LineCollection

        pieces = np.vstack([np.stack([line[:-1], line[1:]], axis=1) for line in lines])
        middles, around = pieces.mean(axis=1), []
        for values, middle in zip(self._values, middles.T, strict=False):
            rising = np.sort(values)
            after = np.searchsorted(rising, middle).clip(1, len(rising) - 1)
            around.append(np.transpose([rising[after - 1], rising[after]]))
        corners = np.vstack([self._cut.points(cell) for cell in zip(*around, strict=True)])
        margins = by_blocks(self._findings.margins, corners)
        least = margins.reshape(len(pieces), -1, margins.shape[1]).min(axis=1)
        binding = np.where(least.min(axis=1) < 0, least.argmin(axis=1), -1)
        for k in np.unique(binding[binding >= 0]):
            style: dict[str, Any] = {"color": OTHERS[k % len(OTHERS)], "linewidth": 2.6}
            own = LineCollection(list(pieces[binding == k]), capstyle="round", zorder=2.5, **style)
            self._ax.add_collection(own, autolim=False)
            (self._entries[printable(str(self._findings.spec[k]))],) = self._ax.plot(
                [], [], **style
            )

    def _color(self, label: int) -> Any:
        from matplotlib import colormaps

        if len(self._words) == 2:
            return (NO, YES)[label]
        return colormaps["tab20"](2 * label % 20 + label // 10)

    def _placed(self, pairs: Any) -> tuple[Array, Array, Array]:
        """Of answers: where each is drawn, its label, and its distance from the slice."""
        places, labels, distances = self._cut.marks(pairs)
        return np.column_stack([places, labels])[:, :2], labels, distances

    def _mark(self, places: Array, label: int, **style: Any) -> Any:
        marker = "x" if len(self._words) == 2 and not label else "o"
        style = {"s": 16, "color": self._color(label), "linewidths": 1, "zorder": 3} | style
        return self._ax.scatter(places[:, 0], places[:, 1], marker=marker, **style)

    def _draw_answers(self) -> None:
        places, labels, distances = self._placed(self._cut.view.pairs)
        for label in (1, 0) if len(self._words) == 2 else range(len(self._words)):
            own = labels == label
            if (near := own & (distances > 0) & (distances <= NEAR)).any():
                self._mark(places[near], label, alpha=0.4)
            self._entries[self._words[label]] = self._mark(places[own & (distances == 0)], label)

    def _draw_design(self) -> None:
        for place in self._cut.recommended.tolist():
            style: dict[str, Any] = {"color": "black", "markersize": 11, "clip_on": False}
            (self._entries["this design"],) = self._ax.plot(*[*place, 0.5][:2], "*", **style)

    def _draw_conflict(self) -> None:
        places, labels, distances = self._placed(self._cut.view.conflict)
        kinds = {"refuting, off the slice": (distances > 0, ":"), "refuting": (distances == 0, "-")}
        for layer, (name, (own, line)) in enumerate(kinds.items(), 5):
            if not own.any():
                continue
            ring = {"color": "white", "edgecolors": "black", "linestyles": line, "zorder": layer}
            self._entries[name] = self._mark(places[own], 1, s=190, clip_on=False, **ring)
            for label in np.unique(labels[own]):
                self._mark(places[own & (labels == label)], label, s=34, zorder=layer)

    def _state_the_held(self) -> None:
        stated = [
            f"{name}={value:.12g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in self._cut.held_values.items()
        ]
        if stated:
            lines = textwrap.wrap(printable(f"at {', '.join(stated)}"), 52)
            size = "small" if len(lines) <= 3 else "xx-small"
            self._ax.set_title("\n".join(lines), fontsize=size, parse_math=False)
