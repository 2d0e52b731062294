"""`learn`: the learner, driven by an oracle."""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import attrs

from alframe.asking import as_oracle, ask_oracle
from alframe.errors import ArgumentError, Quit, Skip, Undo
from alframe.geometry import Array
from alframe.interfaces import Manifold, Oracle, Query
from alframe.learner import Learner
from alframe.options import require_whole
from alframe.result import Result, Status

MAX_WORKERS = 1024


def learn(
    space: Manifold | str,
    oracle: Oracle | Callable[[Array], Any] | str,
    *,
    progress: bool = False,
    callback: Callable[[Learner], object] | None = None,
    workers: int = 1,
    **settings: Any,
) -> Result:
    """Ask the oracle until the run is done. The settings are those of `Learner`.

    `callback(learner)` runs after every answer, and `workers` threads ask at once. If the oracle
    fails or Ctrl-C is pressed, the exception carries the work so far as `result` and `learner`.
    """
    require_whole("workers", workers, 1, MAX_WORKERS)
    oracle = as_oracle(oracle)
    if workers > 1 and not oracle.parallel:
        raise ArgumentError("this oracle answers one question at a time, so workers must be 1")
    if settings.get("per_factor") and not oracle.per_factor:
        raise ArgumentError("per_factor needs an oracle that can answer for a single factor")
    if not (callback is None or callable(callback)):
        raise ArgumentError(f"callback must be a function, not {callback!r}")
    with Learner(space, **settings) as learner, _progress(progress) as show:
        # A skip is no label, but the call was paid for.
        calls = math.inf if settings.get("max_labels") is None else settings["max_labels"]

        def take(query: Query, answer: Callable[[], bool]) -> None:
            nonlocal calls
            try:
                learner.tell(query, answer())
            except Skip:
                learner.skip(query)
                calls -= 1
            except Undo:
                with contextlib.suppress(ArgumentError):  # nothing to undo yet
                    learner.undo()
            show(learner)
            if callback:
                callback(learner)

        try:
            while not learner.done:
                if (left := calls - learner.n_labels) <= 0:
                    reason = "max_labels is spent, some of it on skipped questions."
                    return attrs.evolve(learner.result(), status=Status.BUDGET, reason=reason)
                if workers == 1:
                    query = learner.ask()
                    take(query, functools.partial(ask_oracle, oracle, query))
                else:
                    _in_parallel(oracle, learner.ask_batch(int(min(workers, left))), take)
        except Quit:
            pass
        except BaseException as error:
            vars(error).update(learner=learner, result=learner.result())
            error.add_note(f"The {learner.n_labels} labels so far are in this error's .result")
            raise
        return learner.result()


def _in_parallel(
    oracle: Oracle, queries: list[Query], take: Callable[[Query, Callable[[], bool]], None]
) -> None:
    """Ask all at once. Answers are taken in the order asked, so that a seed gives one run."""
    from concurrent.futures import ThreadPoolExecutor

    failure: BaseException | None = None
    with ThreadPoolExecutor(len(queries)) as pool:
        futures = [pool.submit(ask_oracle, oracle, query) for query in queries]
        for query, future in zip(queries, futures, strict=True):
            # One failure must not cost the other answers, which are paid for already.
            try:
                future.exception()
            except KeyboardInterrupt as error:
                if isinstance(failure, KeyboardInterrupt):
                    raise
                failure = error
                oracle.cancel()
            try:
                take(query, future.result)
            except (Exception, KeyboardInterrupt) as error:
                failure = failure or error
    if failure:
        raise failure


@contextlib.contextmanager
def _progress(wanted: bool) -> Iterator[Callable[[Learner], None]]:
    if not wanted:
        yield lambda _: None
        return
    from rich.console import Console

    console = Console(stderr=True)
    with console.status("starting") as status:

        def show(learner: Learner) -> None:
            bound = "" if learner.error_bound is None else f", bound {learner.error_bound:.3g}"
            status.update(text := f"{learner.n_labels} labels{bound}")
            if not console.is_terminal and learner.n_labels % 50 == 0:
                console.print(text, highlight=False)

        yield show
