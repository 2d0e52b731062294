"""A result's regions, in slices where a point has more than two numbers."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from alframe.analysis.design.space import DesignSpace
from alframe.errors import ArgumentError
from alframe.interfaces import Reach, with_planes
from alframe.loop.result import Result
from alframe.options import printable
from alframe.plotting.panel import Panel
from alframe.plotting.style import keep_as_text
from alframe.report.slices import MOST_SLICES, Slice, choose_slices, design_slices

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_CLASSES = 20
FINE, SMALL = 400, 160  # points along each side of one slice, and of each of several


def plot_boundary(
    result: Result | DesignSpace,
    ax: Axes | None = None,
    *,
    at: Mapping[str, Any] | None = None,
    along: Sequence[str] | str | None = None,
) -> Axes:
    """Draw the predicted regions, what is undecided, the answers, and those that refuted the run.

    Beyond two parameters it draws slices: one on `ax`, or else up to six on a new figure. What `at`
    and `along` leave open is chosen so as to cut the boundary.

    Parameters
    ----------
    result : Result or DesignSpace
        The run to draw. Random inputs and corners that are neither drawn nor given in `at` are
        left to vary, and the plot is then a map of the probability of failure.
    ax : matplotlib.axes.Axes, optional
        Where to draw. Limits that are already set on it are kept, so set them first to look closely
        at a narrow band.
    at : dict, optional
        Values at which to hold parameters, by name.
    along : str or list of str, optional
        The one or two parameters to draw.

    Returns
    -------
    matplotlib.axes.Axes
        Of several slices, the first.

    Raises
    ------
    ArgumentError
        With more than 100 parameters or 20 classes, or for a pool whose rows are not one or two
        plain numbers.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
    >>> from matplotlib.figure import Figure
    >>> from alframe.plotting import plot_boundary
    >>> plot_boundary(result, Figure().add_subplot()).get_xlabel()
    'a'
    """
    most = MOST_SLICES if ax is None else 1
    if isinstance(result, DesignSpace):
        slices = design_slices(result, at, along, most)
    else:
        slices = slices_of(result, at, along, most)
    if ax is not None:
        return _draw_one(slices[0], ax)
    from matplotlib import pyplot

    return draw_slices(slices, pyplot.figure(layout="constrained"))


def slices_of(
    result: Result,
    at: Mapping[str, Any] | None,
    along: Sequence[str] | str | None = None,
    most: int = MOST_SLICES,
    of_settings: bool = False,
) -> list[Slice]:
    _require_drawable(result)
    return choose_slices(result, at, along, most, of_settings)


def draw_slices(slices: Sequence[Slice], figure: Figure) -> Axes:
    """Fills a figure of ours, with the legend below, where it hides nothing."""
    if len(slices) == 1:
        figure.set_size_inches(6.4, 5.6)
        below = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.13), "ncols": 4}
        return _draw_one(slices[0], figure.add_subplot(), 76, frameon=False, **below)
    across = 2 if len(slices) == 4 else min(len(slices), 3)
    down = math.ceil(len(slices) / across)
    figure.set_size_inches(3.9 * across, 3.5 * down + 0.9)
    panels = [figure.add_subplot(down, across, k + 1) for k in range(len(slices))]
    entries: dict[str, Any] = {}
    for cut, panel in zip(slices, panels, strict=True):
        entries |= Panel(cut, panel, SMALL).draw()
    below = {"loc": "outside lower center", "ncols": 2 * across + 1, "frameon": False}
    _add_legend(figure, entries, _caption(slices[0], 48 * across), **below)
    return panels[0]


def _draw_one(cut: Slice, ax: Axes, width: int = 44, **place: Any) -> Axes:
    _add_legend(ax, Panel(cut, ax, FINE).draw(), _caption(cut, width), **place)
    return ax


def _require_drawable(result: Result) -> None:
    manifold = result.classifier.manifold
    if manifold.reach is Reach.FINITE and (manifold.point_size > 2 or not with_planes(manifold)):
        raise ArgumentError("a pool can be drawn where its rows are one or two plain numbers")
    if len(result.classifier.classes_) > MOST_CLASSES:
        raise ArgumentError(f"at most {MOST_CLASSES} classes can be drawn")


def _caption(cut: Slice, width: int) -> str:
    if design := cut.view.design:
        caption = f"Blue settings are predicted to {design.condition}."
        return textwrap.fill(printable(caption), width)
    caption = "No point is proven."
    if proof := cut.findings.proof:
        caption = f"All but the undecided is proven, if the answers hold and {proof.premise}."
    if any(not cut.extents[column].axis.choices for column in cut.held):
        caption += " Faint answers lie near the slice, not on it."
    return textwrap.fill(printable(caption), width)


def _add_legend(owner: Axes | Figure, entries: dict[str, Any], title: str, **place: Any) -> None:
    # Regions, then lines, then marks, whichever slice had them first.
    names = sorted(entries, key=lambda name: entries[name].get_zorder())
    place |= {"title": title, "title_fontsize": "small", "fontsize": "small"}
    legend = owner.legend([entries[name] for name in names], [""] * len(names), **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)  # afterwards, since matplotlib before 3.10 drops a name such as _rest
    keep_as_text(legend)
