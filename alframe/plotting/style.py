"""What all plots share."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.legend import Legend

YES, NO, UNDECIDED = "#0072b2", "#d55e00", "#f0e442"  # told apart by colour-blind readers too
EXCLUDED = "#d9d9d9"
LIMITS = ("#009e73", "#cc79a7", "#332288", "#e69f00", "#56b4e9", "#882255", "#999933", "#777777")


def given_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def keep_as_text(legend: Legend) -> None:
    for text in (*legend.get_texts(), legend.get_title()):
        text.set_parse_math(False)
