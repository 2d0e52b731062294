"""`Result.check`: a limit on the error from a sample of a fixed size, outside the run."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from alframe.errors import OracleError, Quit, Skip, Undo
from alframe.files.classifiers import Parts
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Limit, Query
from alframe.interfaces.question import point_key
from alframe.loop.answers import AnswerReader
from alframe.loop.asking import Workers, as_oracle, ask_oracle, cleaning_up
from alframe.options import require_number, require_whole


@attrs.frozen
class SampleCheck:
    """With probability `confidence`, the classifier and the oracle differ on at most `limit`."""

    limit: float
    confidence: float
    n: int
    mistakes: int
    """Points where they differed. A point left unanswered counts as one."""
    pairs: list[tuple[Array, Any]] = attrs.field(repr=False, eq=False)
    """The answers that were paid for."""


def binomial_limit(mistakes: int, n: int, confidence: float) -> float:
    """The exact one-sided upper limit of Clopper and Pearson."""
    from scipy.special import betaincinv

    return 1.0 if mistakes == n else float(betaincinv(mistakes + 1, n - mistakes, confidence))


def check_sample(
    parts: Parts,
    density: Density,
    spec: tuple[Limit, ...],
    is_noisy: bool,
    oracle: Any,
    n: int,
    confidence: float,
    seed: int | None,
    workers: int,
    callback: Callable[[Array, Any], object] | None,
) -> SampleCheck:
    require_whole("n", n, 1)
    require_number("confidence", confidence, 1e-6, 1)
    oracle, manifold = as_oracle(oracle, workers), parts.manifold
    reader = AnswerReader(parts.classes, spec)
    points = np.asarray(density.sample(manifold, n, np.random.default_rng(seed)), dtype=float)
    # One noisy answer cannot stand for several draws of its point.
    keys: list[Any] = list(range(n)) if is_noisy else [point_key(point) for point in points]
    ids = {key: id for id, key in enumerate(dict.fromkeys(keys))}
    distinct = enumerate(dict(zip(keys, points, strict=True)).values())
    todo = [Query(id, point, manifold, None, parts.classes, spec) for id, point in distinct][::-1]
    done: dict[Query, tuple[int, Any] | None] = {}

    def pairs() -> list[tuple[Array, Any]]:
        in_order = sorted(done.items(), key=lambda item: item[0].id)
        return [(query.point, given[1]) for query, given in in_order if given]

    def take(query: Query, answer: Callable[[], Any]) -> None:
        try:
            label, measurements = reader.read(answer())
        except Skip:
            done[query] = None
        except Undo:
            todo.extend([query, *([done.popitem()[0]] if done else [])])
        else:
            done[query] = label, (shown := reader.shown(label, measurements))
            if callback:
                callback(query.point, shown)

    pool = Workers(oracle, workers)
    try:
        with cleaning_up(oracle):
            while workers == 1 and todo:
                take(query := todo.pop(), functools.partial(ask_oracle, oracle, query))
            pool.run(lambda: [todo.pop() for _ in todo[: workers - len(pool.running)]], take)
    except Quit:
        pass
    except (OracleError, KeyboardInterrupt) as error:
        vars(error)["pairs"] = pairs()
        raise
    labels = {query.id: given[0] for query, given in done.items() if given}
    predicted = by_blocks(functools.partial(parts.rule.labels, manifold), points).tolist()
    mistakes = sum(labels.get(ids[key]) != y for key, y in zip(keys, predicted, strict=True))
    return SampleCheck(binomial_limit(mistakes, n, confidence), confidence, n, mistakes, pairs())
