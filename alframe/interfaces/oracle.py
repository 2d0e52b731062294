"""The black box, and the question put to it."""

from __future__ import annotations

import functools
import hashlib
import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import attrs

from alframe.errors import ArgumentError
from alframe.fingerprint import digest
from alframe.geometry import Array
from alframe.interfaces.manifold import Manifold
from alframe.interfaces.spec import Limit
from alframe.options import as_label


@attrs.frozen(eq=False)
class Query:
    """One question: is the answer yes at `point`?"""

    id: int
    """Its number in the run, by which `Learner.query` and `Learner.undo` know it."""
    point: Array
    """The parameters that vary, as a read-only array."""
    manifold: Manifold = attrs.field(repr=False)
    """The space."""
    factor: int | None = attrs.field(default=None, repr=False)
    """With `per_factor=True`, the one factor whose label is wanted."""
    classes: tuple[Any, ...] = attrs.field(default=(), repr=False)
    """With `classes`, the names of which the answer must be one."""
    spec: tuple[Limit, ...] = attrs.field(default=(), repr=False)
    """With a `spec`, its limits. The answer is then a mapping of numbers by name, or False."""
    run_seed: int = attrs.field(default=0, repr=False)
    """That of the run or the check which asks."""

    @property
    def seed(self) -> int:
        """For an oracle's own random numbers, from 1 to 2³¹ − 2.

        It differs from query to query, and is the same when a resumed run asks this one again.
        """
        return 1 + int.from_bytes(hashlib.sha256(b"%d %d" % (self.run_seed, self.id)).digest()) % (
            2**31 - 2
        )

    @property
    def index(self) -> int | None:
        """The point's position among the rows of a finite manifold."""
        return self.manifold.index(self.point)

    @property
    def values(self) -> dict[str, Any]:
        """The point by name."""
        return self.manifold.values(self.point)


class Oracle(ABC):
    """The black box. Write `__call__`, which gives one point's label, class or measurements.

    A plain function is an oracle already. A class gives it a name and options for study files.

    A failure is an exception, never an answer, so take care with NaN, which compares as false. Any
    exception stops the run and keeps its labels. `Skip`, `Failure`, `Undo` and `Quit` steer it
    instead.
    """

    parallel: ClassVar[bool] = True
    """Whether several threads may ask at once."""
    per_factor: ClassVar[bool] = False
    """Whether `answer` can label the factor `query.factor` of a product alone, as the paper's."""

    @abstractmethod
    def __call__(self, point: Array) -> Any:
        """The label of a point, or its measurements."""

    def answer(self, query: Query) -> Any:
        """What `learn` calls. Override it to read more of the query than its point."""
        return self(query.manifold.row_of(query.point))

    def fingerprint(self) -> str:
        """A hash of all that decides the answers, by which a journal notices a changed oracle.

        By default it covers the class's code, its attributes and all else that the code reads.
        """
        return digest(self, files=True)

    def has_only_changed_itself(self) -> bool:
        """After answering, whether a new `fingerprint` comes from its own writes, as to a counter.

        That is taken to be so only for the default fingerprint, which covers such data.
        """
        return type(self).fingerprint in (Oracle.fingerprint, FunctionOracle.fingerprint)

    def assumptions(self) -> Sequence[str]:
        """What a proof about its answers must add to its own, such as that inputs are rounded."""
        return ()

    def caption(self) -> str | None:
        """What a report may say of it besides its kind, such as a program's name. No secrets."""
        return None

    def cancel(self) -> None:  # noqa: B027
        """Give up the answers in progress.

        Ctrl-C, SIGTERM and SIGHUP call it, perhaps repeatedly and from another thread.
        """


@attrs.frozen
class FunctionOracle(Oracle):
    """A Python function as the oracle. `learn` wraps a plain function in one.

    Parameters
    ----------
    function : callable
        Called with a point as a 1-D array, or with a pool's row.
    named : bool
        Call it with each parameter as a keyword instead.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
    >>> oracle = alframe.oracle("function", function=lambda a: a > 0.3, named=True)
    >>> alframe.learn(space, oracle, max_labels=10, seed=0).classifier.predict([[0.9]]).tolist()
    [True]
    """

    function: Callable[..., Any]
    named: bool = False

    def __attrs_post_init__(self) -> None:
        if not callable(self.function):
            raise ArgumentError(f"function must be callable, not {self.function!r}")

    def __call__(self, point: Array) -> bool:
        if self.named:
            raise ArgumentError("a named function needs names: call answer(query)")
        return as_label(self.function(point))

    def answer(self, query: Query) -> Any:
        if self.named:
            answer = self.function(**query.values)
        else:
            answer = self.function(query.manifold.row_of(query.point))
        return answer if query.spec or query.classes else as_label(answer)

    def fingerprint(self) -> str:
        return digest(self.function, self.named, files=True)

    def caption(self) -> str:
        function = self.function
        while isinstance(function, functools.partial):
            function = function.func
        return function.__name__ if inspect.isroutine(function) else type(function).__name__
