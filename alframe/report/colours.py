"""The colours of plots and of the page. Colour-blind readers can tell them apart too."""

YES, NO, UNDECIDED = "#0072b2", "#d55e00", "#f0e442"
EXCLUDED, NO_ANSWER = "#d9d9d9", "#333333"
OTHERS = ("#009e73", "#cc79a7", "#332288", "#e69f00", "#56b4e9", "#882255", "#999933", "#777777")
"""For limits, and for further classes."""
BANDS = ("#7fb8d8", "#cce3f0", "#f7dfcc", "#eeb68c", "#e28e4d")
"""Of a map of the probability of failure. The first two are allowed."""
