"""When kernels and faces are searched afresh, and on which answers.

A search starts from nothing and depends on its answers alone. So a resumed run needs only the
last one, and comes to the same model however often the first was read.
"""

import numpy as np

from alframe.geometry import Array

GROWTH = 5  # a search follows whenever the answers have grown by one part in this many
MOST_SEARCHED = 300  # answers; the others are taken in under the kernels that these give
MOST_FITTED = 2000


def searched(own: Array, *kinds: Array) -> Array:
    """The positions of the answers for the latest search.

    `own` marks those to questions chosen for learning, which tell the most. Each of `kinds` marks
    answers that may be rare, and brings a search of its own whenever their number doubles.
    """
    count = 0
    while (later := count + 1 + count // GROWTH) <= len(own):
        count = later
    for kind in kinds:
        if len(places := np.flatnonzero(kind)):
            count = max(count, places[2 ** (len(places).bit_length() - 1) - 1] + 1)
    if count <= MOST_SEARCHED:
        return np.arange(count)
    chosen = np.zeros(count, dtype=bool)
    for kind in kinds:
        chosen[_spaced(kind[:count], MOST_SEARCHED // 8)] = True
    for preferred in (own[:count], True):
        chosen[_spaced(preferred & ~chosen, MOST_SEARCHED - int(chosen.sum()))] = True
    return np.flatnonzero(chosen)


def least_certain(known: Array, certainty: Array, most: int) -> Array:
    """The sorted positions of the `known` answers, and of the least sure others up to `most`."""
    certainty = certainty.copy()
    certainty[known] = -np.inf
    order = np.argsort(certainty, kind="stable")[:most]
    return np.sort(order[certainty[order] < np.inf])


def _spaced(mask: Array, most: int) -> Array:
    places = np.flatnonzero(mask)
    return np.take(places, np.linspace(0, len(places) - 1, min(most, len(places)), dtype=int))
