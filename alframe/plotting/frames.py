"""Sets up one side of a plot for a parameter."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from alframe.geometry import Array
from alframe.options import printable
from alframe.report.extents import MARGIN, Extent

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def frame(extent: Extent, ax: Axes, side: str, count: int) -> Array:
    """Label one side of the axes, set it unless the caller has, and give values across it."""
    getattr(ax, f"set_{side}label")(printable(extent.label), parse_math=False)
    if getattr(ax, f"get_autoscale{side}_on")():
        _set(extent, ax, side)
    is_log = getattr(ax, f"get_{side}scale")() == "log"
    spaced = np.geomspace if is_log else np.linspace
    start, stop = getattr(ax, f"get_{side}lim")()
    return np.asarray(spaced(start, stop, count))


def _set(extent: Extent, ax: Axes, side: str) -> None:
    line, shown = getattr(ax, f"{side}axis"), extent.shown
    if shown.log:
        ax.set(**{f"{side}scale": "log"})
        if shown.high < 1000 * shown.low:  # powers of ten alone would be too few
            line.get_major_locator().set_params(subs=(1, 2, 5))
            line.set_major_formatter("{x:g}")
            line.set_minor_formatter("")
    if steps := extent.steps:
        line.set_ticks(list(steps), list(map(printable, steps.values())), parse_math=False)
        line.set_ticks([], minor=True)
    elif extent.axis.count and not shown.log:
        whole = not (extent.axis.value_at(np.arange(2)) % 1).any()
        ax.locator_params(axis="x" if side == "x" else "y", integer=whole)
    ax.set(**{f"{side}lim": extent.padded(MARGIN).shown.ends})
