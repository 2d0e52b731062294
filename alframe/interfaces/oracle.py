"""The black box, and the question put to it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import attrs

from alframe.geometry import Array
from alframe.interfaces.manifold import Manifold
from alframe.interfaces.spec import Limit


@attrs.frozen(eq=False)
class Query:
    """One question: is the answer yes at `point`?"""

    id: int
    point: Array
    manifold: Manifold = attrs.field(repr=False)
    factor: int | None = attrs.field(default=None, repr=False)
    """With `per_factor=True`, the one factor whose label is wanted."""
    classes: tuple[Any, ...] = attrs.field(default=(), repr=False)
    """With `classes`, the names of which the answer must be one."""
    spec: tuple[Limit, ...] = attrs.field(default=(), repr=False)
    """With a `spec`, its limits. The answer is then a mapping of numbers by name, or False."""

    @property
    def index(self) -> int | None:
        """The point's position among the rows of a finite manifold."""
        return self.manifold.index(self.point)

    @property
    def values(self) -> dict[str, Any]:
        """The point by name."""
        return self.manifold.values(self.point)


class Oracle(ABC):
    """Answers yes or no at a point. A failure is an exception, never an answer."""

    per_factor: ClassVar[bool] = False
    """Whether `answer` honours `query.factor`."""

    parallel: ClassVar[bool] = True
    """Whether several threads may ask at once."""

    @abstractmethod
    def __call__(self, point: Array) -> Any:
        """The label of a point, or its measurements."""

    def answer(self, query: Query) -> Any:
        """What `learn` calls. Override it to read more of the query than its point."""
        return self(query.manifold.row_of(query.point))

    def cancel(self) -> None:  # noqa: B027
        """Give up the answers in progress. On Ctrl-C, another thread may call this repeatedly."""
