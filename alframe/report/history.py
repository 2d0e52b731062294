"""The answers of a run, for its user."""

from __future__ import annotations

import functools
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array


@attrs.frozen(eq=False, slots=False, kw_only=True)
class History:
    """One entry per label, in order.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> spec = {"y": {"min": 2, "max": 8}}
    >>> result = alframe.learn(space, lambda x: {"y": 10 * x[0]}, spec=spec, max_labels=12)
    >>> past = result.history
    >>> len(past), past.points.shape, list(past.measurements[0])
    (12, (12, 1), ['y'])
    """

    _points: list[Array] = attrs.field(repr=False)
    _point_size: int = attrs.field(repr=False)
    _answers: list[Any] = attrs.field(repr=False)
    ids: tuple[int, ...] = attrs.field(repr=False)
    """Of the queries, as `undo` takes them."""
    labels: Array
    """What each answer came to."""
    roles: tuple[str, ...]
    """Why each was asked: "cut" to learn, or "search", "repeat", "audit" or "check"."""
    bounds: Array
    """The latest bound read by then, on the classifier of that moment. NaN where there was none."""
    estimates: Array = attrs.field(repr=False)
    """The model's guess at its error, where one was read just then, and otherwise NaN."""
    measurements: tuple[dict[str, Any] | None, ...] = attrs.field(repr=False)
    """The numbers by name, limited or not. None for an answer that had none."""
    examples: tuple[tuple[Array, Any], ...] = attrs.field(repr=False)
    """The (point, answer) pairs that the run was given."""

    @functools.cached_property
    def points(self) -> Array:
        """Where each answer was given, one a row."""
        return np.array(self._points).reshape(-1, self._point_size)

    @property
    def pairs(self) -> list[tuple[Array, Any]]:
        """The examples and every answer, ready to be the `examples` of another run."""
        return [*self.examples, *zip(self._points, self._answers, strict=True)]

    def __len__(self) -> int:
        return len(self.labels)
