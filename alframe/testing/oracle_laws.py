"""The laws of an oracle. They put real questions to it."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from unittest import SkipTest

import numpy as np
from hypothesis import strategies as st

from alframe import registry
from alframe.errors import AnswerError, Quit, Skip, Undo
from alframe.geometry import Array
from alframe.interfaces import Manifold, Oracle, Query
from alframe.interfaces.directions import factors_of
from alframe.options import as_label
from alframe.testing import strategies
from alframe.testing.common_laws import common_laws
from alframe.testing.law import Example, Laws, Subject, require

QUESTIONS = 8

laws = Laws()


def behaviour(subject: Subject, seed: int) -> list[Array]:
    queries = _queries(subject.manifold, np.random.default_rng(seed))
    return [np.array([_ask(subject.component, query) for query in queries])]


def _query(id: int, point: Array, manifold: Manifold, factor: int | None = None) -> Query:
    point = np.array(point, dtype=float)
    point.flags.writeable = False  # as the learner's are
    return Query(id, point, manifold, factor)


def _queries(manifold: Manifold, rng: np.random.Generator) -> list[Query]:
    return [_query(id, x, manifold) for id, x in enumerate(manifold.sample(QUESTIONS, rng))]


def _ask(oracle: Oracle, query: Query) -> float:
    """1 for yes, 0 for no, and NaN where the oracle declines."""
    try:
        return as_label(oracle.answer(query))
    except (Skip, Undo):
        return math.nan
    except Quit:
        raise SkipTest("the oracle quit") from None


@laws.add(examples=20)
def answers_are_labels(subject: Subject, example: Example) -> None:
    """At a point of the manifold it answers True, False, 1 or 0, and leaves the point alone."""
    (point,) = example.draw("point", strategies.points(subject.manifold, 1))
    _ask(subject.component, _query(0, point, subject.manifold))


@laws.add(examples=5)
def failures_are_not_answers(subject: Subject, example: Example) -> None:
    """An oracle that cannot find out raises an exception. It never says yes or no."""
    if not subject.failing:
        raise SkipTest("give `failing`: the same oracle, set up so that it cannot answer")
    (point,) = example.draw("point", strategies.points(subject.manifold, 1))
    for oracle in subject.failing:
        example.show(oracle=repr(oracle))
        try:
            answer = oracle.answer(_query(0, point, subject.manifold))
        except Exception:
            continue
        try:
            as_label(answer)
        except AnswerError:  # the learner refuses it too
            continue
        require(False, f"it answered {answer!r}")


@laws.add(examples=2, when=lambda subject: subject.component.parallel)
def answers_alike_in_threads(subject: Subject, example: Example) -> None:
    """With `parallel`, questions asked at once get the answers that they get one by one."""
    queries = _queries(subject.manifold, example.rng())
    alone = [_ask(subject.component, query) for query in queries]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda query: _ask(subject.component, query), queries))
    require(np.array_equal(alone, together, equal_nan=True), f"{alone} became {together}")


def _variants(oracle: Oracle) -> Iterator[tuple[str, Oracle]]:
    """Copies in which one option is another number or truth value, where that is allowed."""
    options = registry.options_of(oracle)
    for name, value in options.items():
        others: list[Any] = []
        if isinstance(value, bool):
            others = [not value]
        elif isinstance(value, int | float):
            others = [2 * value + 1, type(value)(value / 2)]
        for other in others:
            with contextlib.suppress(Exception):  # the oracle's own checks may refuse it
                yield f"{name}={other!r}", type(oracle)(**options | {name: other})


@laws.add(examples=1)
def fingerprint_follows_the_options(subject: Subject, example: Example) -> None:
    """If another value of a numeric option changes the answers, it changes the `fingerprint`.
    Otherwise a journal would keep the old oracle's answers, and their bound."""
    oracle, rng = subject.component, example.rng()
    for change, variant in _variants(oracle):
        if variant.fingerprint() == oracle.fingerprint():
            queries = [query for _ in range(3) for query in _queries(subject.manifold, rng)]
            same = all(_ask(oracle, query) + _ask(variant, query) != 1 for query in queries)
            require(same, f"with {change} it answers otherwise, and has the same fingerprint")


def _labels_factors(subject: Subject) -> bool:
    return subject.component.per_factor and len(factors_of(subject.manifold)) > 1


@laws.add(examples=40, when=_labels_factors)
def answers_for_one_factor(subject: Subject, example: Example) -> None:
    """With `per_factor`, the answer for `query.factor` depends on that factor's part alone."""
    manifold = subject.planar
    factor = example.draw("factor", st.integers(0, len(manifold.factors) - 1))
    points = np.array(manifold.sample(2, example.rng()), dtype=float)
    part = manifold.split(points)[factor]
    part[1] = part[0]
    example.show(points=points.tolist())
    first, second = (_ask(subject.component, _query(0, x, manifold, factor)) for x in points)
    require(first + second != 1, "the answer changed with another factor's part")


laws += common_laws(behaviour)
