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
from alframe.loop.result import Result
from alframe.options import printable
from alframe.plotting.frames import frame
from alframe.plotting.style import EXCLUDED, LIMITS, NO, UNDECIDED, YES
from alframe.report.slices import Slice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NEAR = 0.1  # of each held parameter's range, within which an answer is shown on a slice
SHADE = 0.14
HUGE = 1e100
INPUTS = 2000


class Panel:
    """Along one parameter the regions are upright bands, and each label has a height."""

    def __init__(self, result: Result, cut: Slice, ax: Axes, fineness: int) -> None:
        self._result, self._findings, self._cut, self._ax = result, result.findings, cut, ax
        self._words = [printable(word) for word in self._findings.words]
        self._entries: dict[str, Any] = {}
        count = fineness if len(cut.columns) == 2 else 10 * fineness
        sides = zip(cut.columns, "xy", strict=False)
        self._values = [frame(cut.extents[column], ax, side, count) for column, side in sides]
        if len(cut.columns) == 1:
            ax.set_yticks(range(len(self._words)), self._words, parse_math=False)
            ax.set_ylim(-0.5, len(self._words) - 0.5)
        self._grid = self._values[0], (*self._values, np.array(ax.get_ylim()))[1]

    def draw(self) -> dict[str, Any]:
        """Gives the legend's entries."""
        if self._findings.informed:
            (self._draw_classes if len(self._words) > 2 else self._draw_sides)()
        self._draw_excluded()
        self._draw_unanswered()
        self._draw_inputs()
        self._draw_answers()
        self._draw_conflict()
        self._state_the_held()
        return self._entries

    def _field(self, function: Any) -> Array:
        """A function of points across the slice, and NaN outside the space. Row by row."""
        manifold, (first, *others) = self._findings.manifold, self._values
        blocks = [[x] for x in np.array_split(others[0], 16)] if others else [[]]
        rows = []
        for block in blocks:
            points = self._cut.points([first, *block])
            inside, values = manifold.contains(points), np.full(len(points), np.nan)
            if inside.any():
                values[inside] = by_blocks(function, points[inside])
            rows.append(values.reshape(-1, len(first)))
        return np.vstack(rows if others else rows * 2)

    def _draw_sides(self) -> None:
        ax, findings = self._ax, self._findings
        scores = self._field(functools.partial(findings.rule.scores, findings.manifold))
        scores, zero = np.clip(scores, -HUGE, HUGE), -1 / HUGE  # a score of 0 is yes
        levels = [-2 * HUGE, zero, 2 * HUGE]
        ax.contourf(*self._grid, scores, levels=levels, colors=[NO, YES], alpha=SHADE)
        if findings.proof:
            undecided = self._field(lambda points: findings.proven(points) < 0)
            ax.contourf(*self._grid, undecided, levels=[0.5, 2], colors=[UNDECIDED], alpha=0.7)
            (self._entries["undecided"],) = ax.fill([], [], color=UNDECIDED, alpha=0.7)
        if (scores < zero).any() and (scores > zero).any():
            drawn = ax.contour(
                *self._grid, scores, levels=[zero], colors="black", linewidths=1, linestyles="-"
            )
            self._name_the_boundary()
            with contextlib.suppress(ArgumentError):  # no spec, or a rule that knows no limits
                self._colour_by_limit(drawn.allsegs[0])

    def _draw_classes(self) -> None:
        labels = self._field(self._findings.predicted)
        for label in (present := np.unique(labels[~np.isnan(labels)]).astype(int)):
            own = np.where(np.isnan(labels), np.nan, labels == label)
            colors = [self._color(label)]
            self._ax.contourf(*self._grid, own, levels=[0.5, 2], colors=colors, alpha=1.5 * SHADE)
            if len(present) > 1:
                self._ax.contour(*self._grid, own, levels=[0.5], colors="black", linewidths=0.7)
                self._name_the_boundary()

    def _draw_excluded(self) -> None:
        """What lies within the limits of a box, and yet outside the space."""
        cut, manifold = self._cut, self._findings.manifold
        if not manifold.box_axes:
            return
        limits = [(cut.extents[column].low, cut.extents[column].high) for column in cut.columns]
        within = [np.clip(x, *ends) for x, ends in zip(self._values, limits, strict=True)]
        if (excluded := ~manifold.contains(cut.points(within))).any():
            field = np.resize(excluded, [len(values) for values in self._grid[::-1]])
            self._ax.contourf(*self._grid, field, levels=[0.5, 2], colors=[EXCLUDED], zorder=0)
            (self._entries["outside the constraints"],) = self._ax.fill([], [], color=EXCLUDED)

    def _draw_unanswered(self) -> None:
        findings = self._findings
        if findings.answer_rule:
            field = self._field(lambda points: ~findings.is_answerable(points))
            style: dict[str, Any] = {"alpha": 0.45, "zorder": 1.5}
            self._ax.contourf(*self._grid, field, levels=[0.5, 2], colors=["0.2"], **style)
            (self._entries["no answer, estimated"],) = self._ax.fill([], [], color="0.2", **style)

    def _draw_inputs(self) -> None:
        """A sample of the density, where both of the slice's parameters have distributions."""
        manifold, columns = self._findings.manifold, self._cut.columns
        if len(columns) == 2 and set(columns) <= set(random_columns(manifold)):
            points = self._result.density.sample(manifold, INPUTS, np.random.default_rng(0))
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
            style: dict[str, Any] = {"color": LIMITS[k % len(LIMITS)], "linewidth": 2.6}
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
        points = np.reshape([point for point, _ in pairs], (-1, len(self._cut.anchor)))
        labels = self._findings.labels_of(answer for _, answer in pairs)
        places = np.column_stack([points[:, self._cut.columns], labels])[:, :2]
        return places, labels, self._cut.distances(points)

    def _mark(self, places: Array, label: int, **style: Any) -> Any:
        marker = "x" if len(self._words) == 2 and not label else "o"
        style = {"s": 16, "color": self._color(label), "linewidths": 1, "zorder": 3} | style
        return self._ax.scatter(places[:, 0], places[:, 1], marker=marker, **style)

    def _draw_answers(self) -> None:
        places, labels, distances = self._placed(self._result.history.pairs)
        for label in (1, 0) if len(self._words) == 2 else range(len(self._words)):
            own = labels == label
            if (near := own & (distances > 0) & (distances <= NEAR)).any():
                self._mark(places[near], label, alpha=0.4)
            self._entries[self._words[label]] = self._mark(places[own & (distances == 0)], label)

    def _draw_conflict(self) -> None:
        places, labels, distances = self._placed(self._result.conflict)
        kinds = {"refuting, off the slice": (distances > 0, ":"), "refuting": (distances == 0, "-")}
        for layer, (name, (own, line)) in enumerate(kinds.items(), 5):
            if not own.any():
                continue
            ring = {"color": "white", "edgecolors": "black", "linestyles": line, "zorder": layer}
            self._entries[name] = self._mark(places[own], 1, s=190, clip_on=False, **ring)
            for label in np.unique(labels[own]):
                self._mark(places[own & (labels == label)], label, s=34, zorder=layer)

    def _state_the_held(self) -> None:
        cut, manifold = self._cut, self._findings.manifold
        drawn = [cut.extents[column].name for column in cut.columns]
        if manifold.box_axes:  # with the fixed values, and choices by name
            values = manifold.values(cut.anchor)
        else:
            values = {cut.extents[column].name: cut.anchor[column] for column in cut.held}
        stated = [
            f"{name}={value:.12g}" if isinstance(value, float) else f"{name}={value}"
            for name, value in values.items()
            if name not in drawn
        ]
        if stated:
            lines = textwrap.wrap(printable(f"at {', '.join(stated)}"), 52)
            size = "small" if len(lines) <= 3 else "xx-small"
            self._ax.set_title("\n".join(lines), fontsize=size, parse_math=False)
