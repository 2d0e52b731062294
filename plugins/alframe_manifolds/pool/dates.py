"""Dates that a table holds as text. As categories they would have no order."""

import datetime
import warnings
from collections.abc import Iterable

import numpy as np

from alframe.geometry import Array
from alframe.tables import cells

ISO = ""
DAYS = (
    "%d.%m.%Y",
    "%Y/%m/%d",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d, %Y",
    "%d-%m-%Y",
    "%m-%d-%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%m/%d/%y",
)
FORMS = (ISO, *(day + time for day in DAYS for time in ("", " %H:%M", " %H:%M:%S")))


def form_of(name: str, words: Iterable[str]) -> str | None:
    """The one way in which all the words are dates, if there is one."""
    forms, distinct = list(FORMS), set(words) - {""}
    for word in distinct:
        if not (forms := [form for form in forms if _time(word, form)]):
            return None
    if distinct and forms[1:]:
        warnings.warn(
            f"the dates in {name!r} count as names without an order, since day and month could be "
            "either way round. Write them as 2024-05-31, or use a workbook",
            stacklevel=2,
        )
    return None if forms[1:] else forms[0]


def seconds(words: Array, form: str) -> Array:
    """NaN for what is no date."""
    known = {word: cells.number(_time(word, form) or _time(word, ISO)) for word in set(words)}
    return np.array([known[word] for word in words], dtype=float)


def _time(word: str, form: str) -> datetime.datetime | None:
    try:
        time = cells.time_in(word) if form == ISO else datetime.datetime.strptime(word, form)
    except ValueError:
        return None
    return None if isinstance(time, str) else time
