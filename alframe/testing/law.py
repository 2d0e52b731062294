"""What a law is, and how Hypothesis looks for the smallest example that breaks it."""

from __future__ import annotations

import textwrap
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar
from unittest import SkipTest

import attrs
import hypothesis
import numpy as np
from hypothesis import strategies as st

from alframe import registry
from alframe.errors import AlframeError
from alframe.geometry import Array
from alframe.interfaces import Directions, Manifold, Oracle, require_directions
from alframe.testing.strategies import seeds

T = TypeVar("T")
Region: TypeAlias = Callable[[Array], Any]

SHRINKS_PER_EXAMPLE = 5  # a broken law costs at most this many times what a kept one does


class LawBroken(AlframeError, AssertionError):
    """A component breaks a law. The message names the law and shows the smallest example."""


class _Violation(Exception):
    pass


class _SmallEnough(BaseException):
    """Passes through Hypothesis, which has no setting for how long it shrinks."""


def require(condition: Any, complaint: str) -> None:
    if not condition:
        raise _Violation(complaint)


@attrs.frozen(eq=False)
class Subject:
    """A component, and what it is tried with."""

    component: Any
    manifold: Manifold
    failing: tuple[Oracle, ...] = ()
    regions: tuple[Region, ...] = ()

    @property
    def planar(self) -> Directions:
        """The manifold, for laws about planes."""
        return require_directions(self.manifold)


@attrs.define
class Example:
    """Draws a law's inputs, and remembers them for the report."""

    _data: st.DataObject
    shown: dict[str, Any] = attrs.field(factory=dict)

    def draw(self, name: str, strategy: st.SearchStrategy[T]) -> T:
        self.shown[name] = value = self._data.draw(strategy)
        return value

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.draw("rng seed", seeds()))

    def show(self, **values: Any) -> None:
        self.shown.update(values)


Test: TypeAlias = Callable[[Subject, Example], None]


@attrs.frozen
class Law:
    test: Test
    applies: Callable[[Subject], bool]
    examples: int

    @property
    def name(self) -> str:
        return self.test.__name__

    @property
    def statement(self) -> str:
        return " ".join((self.test.__doc__ or "").split())


class Laws(list[Law]):
    """The laws of one interface. A function's name and docstring are the law's."""

    def add(
        self, examples: int, when: Callable[[Subject], bool] = lambda _: True
    ) -> Callable[[Test], Test]:
        def decorate(test: Test) -> Test:
            self.append(Law(test, when, examples))
            return test

        return decorate


@attrs.frozen(repr=False)
class Check:
    """One law on one component. A call raises `LawBroken`, or `SkipTest` if it cannot tell."""

    _law: Law
    _subject: Subject
    where: str
    """The manifold that a density is tried on; empty for the other kinds."""
    _seed: int
    _effort: int

    @property
    def law(self) -> str:
        """The law's name."""
        return self._law.name

    def __repr__(self) -> str:
        where = f" on {self.where}" if self.where else ""
        return f"{registry.name_of(self._subject.component)}: {self.law}{where}"

    def __call__(self) -> None:
        __tracebackhide__ = True
        if failure := self._smallest_failure():
            error, shown = failure
            raise LawBroken(self._report(error, shown)) from (
                None if isinstance(error, _Violation) else error
            )

    def _smallest_failure(self) -> tuple[Exception, dict[str, Any]] | None:
        examples = self._law.examples * self._effort
        smallest = None
        shrinks = 0

        @hypothesis.seed(self._seed)
        @hypothesis.settings(
            max_examples=examples,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
            report_multiple_bugs=False,
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(st.data())
        def search(data: st.DataObject) -> None:
            nonlocal smallest, shrinks
            shrinks += smallest is not None
            if shrinks > SHRINKS_PER_EXAMPLE * examples:
                raise _SmallEnough
            example = Example(data)
            try:
                self._law.test(self._subject, example)
            except (SkipTest, hypothesis.errors.HypothesisException):
                raise
            except Exception as error:
                smallest = error, example.shown  # once it has failed, only smaller ones are tried
                raise

        try:
            search()
        except (Exception, _SmallEnough):
            # A component that ignores its seed fails in a way that Hypothesis calls flaky.
            if smallest is None:
                raise
        return smallest

    def _report(self, error: Exception, shown: dict[str, Any]) -> str:
        found = str(error)
        if not isinstance(error, _Violation):
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{frame.name}, {Path(frame.filename).name}:{frame.lineno}"
            found = f"{type(error).__name__}: {error} (raised in {place})"
        lines = [f"law:    {self._law.statement}", f"found:  {found}"]
        if shown:
            lines.append("smallest example:")
            with np.printoptions(threshold=40, linewidth=10_000, floatmode="unique"):
                lines += [f"  {name} = {value}" for name, value in shown.items()]
        return f"{self!r} is broken\n" + textwrap.indent("\n".join(lines), "  ")
