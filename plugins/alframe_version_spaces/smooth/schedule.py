"""When kernels and faces are searched afresh, and on which answers.

A search starts from nothing and depends on its answers alone. So a resumed run needs only the
last one, and comes to the same model however often the first was read.
"""

import itertools
from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar, cast

import numpy as np

import alframe
from alframe.geometry import Array

T = TypeVar("T")

GROWTH = 5  # a search follows whenever the answers have grown by one part in this many
MOST_SEARCHED = 300  # answers; the others are taken in under the kernels that these give
MOST_FITTED = 2000
# From so many answers on, questions come in batches of one for each so many answers.
BATCHES_OF_NUMBERS, BATCHES_OF_LABELS = (40, 14), (100, 25)


def last_refit(count: int, growth: int) -> int:
    """Of so many answers, how many the latest refit took. One follows each rise by 1 / `growth`."""
    fitted = 0
    while (later := fitted + 1 + fitted // growth) <= count:
        fitted = later
    return fitted


def batch_starts(context: alframe.Context) -> Iterator[int]:
    """The numbers of answers at which questions are chosen, for all up to the next.

    One more answer among many changes a fit very little, and a number tells more than a label.
    """
    start, (first, growth) = 0, BATCHES_OF_NUMBERS if context.spec else BATCHES_OF_LABELS
    while True:
        yield start
        start += 1 if start < first else start // growth


def batch_of(count: int, context: alframe.Context) -> range:
    """The one that holds the question after so many answers."""
    return next(
        range(*ends) for ends in itertools.pairwise(batch_starts(context)) if count < ends[1]
    )


class Searches:
    """Keeps the latest search of each name, for as long as its arrays stay the same."""

    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[bytes, Any]] = {}

    def __call__(self, name: Hashable, search: Callable[[], T], *arrays: Array) -> T:
        key = b"".join(array.tobytes() for array in arrays)
        if name not in self._latest or self._latest[name][0] != key:
            self._latest[name] = key, search()
        return cast(T, self._latest[name][1])


def searched(own: Array, *kinds: Array) -> Array:
    """The positions of the answers for the latest search.

    `own` marks those to questions chosen for learning, which tell the most. Each of `kinds` marks
    answers that may be rare, and brings a search of its own whenever their number doubles.
    """
    count = last_refit(len(own), GROWTH)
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
