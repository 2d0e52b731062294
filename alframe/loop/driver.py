"""`learn`: the learner, driven by an oracle."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from typing import Any

import attrs

from alframe.errors import ArgumentError, Failure, OracleError, Quit, Skip, Undo
from alframe.files.events import Event
from alframe.geometry import Array
from alframe.interfaces import Manifold, Oracle, Query
from alframe.loop.asking import Workers, as_oracle, ask_oracle, cleaning_up
from alframe.loop.learner import Learner
from alframe.results.result import Result, Status

MAX_FAILURES_IN_A_ROW = 8


def learn(
    space: Manifold | str,
    oracle: Oracle | Callable[[Array], Any] | str,
    *,
    progress: bool = False,
    callback: Callable[[Learner], object] | None = None,
    workers: int = 1,
    keep_busy: bool = False,
    executor: Executor | None = None,
    **settings: Any,
) -> Result:
    """Ask the oracle until the run is done. The settings are those of `Learner`.

    `callback(learner)` runs after every answer. `workers` questions are asked at once, in threads
    or on the `executor`. With `keep_busy` none waits for a slower one, and a seed no longer gives
    one run. If the oracle fails or Ctrl-C is pressed, the exception carries the work so far as
    `result` and `learner`.
    """
    oracle = as_oracle(oracle, workers)
    if settings.get("per_factor") and not oracle.per_factor:
        raise ArgumentError("per_factor needs an oracle that can answer for a single factor")
    if not (callback is None or callable(callback)):
        raise ArgumentError(f"callback must be a function, not {callback!r}")
    if not (executor is None or isinstance(executor, Executor)):
        raise ArgumentError(
            f"executor must be a concurrent.futures executor, such as a Dask client's "
            f"get_executor(), not {executor!r:.60}"
        )
    with cleaning_up(oracle), _Driven(space, **settings) as learner, _progress(progress) as show:
        learner.listeners = [show, *([callback] if callback else [])]
        try:
            learner.reopen_failures()
            if workers == 1 and executor is None:
                while learner.calls_left > 0 and not learner.done:
                    query = learner.ask()
                    learner.take(query, functools.partial(ask_oracle, oracle, query))
            else:
                learner.ask_in_parallel(Workers(oracle, workers, executor), workers, keep_busy)
        except Quit:
            pass
        except BaseException as error:
            vars(error).update(learner=learner, result=learner.result())
            error.add_note(f"The {learner.n_labels} labels so far are in this error's .result")
            raise
        result = learner.result()
        if result.status is Status.RUNNING and learner.calls_left <= 0:
            reason = "max_labels is spent, some of it on questions that got no answer."
            return attrs.evolve(result, status=Status.BUDGET, reason=reason)
        return result


class _Driven(Learner):
    """A learner that also deals with what only an oracle does: fail, or answer out of turn."""

    def __init__(self, space: Manifold | str, **settings: Any) -> None:
        super().__init__(space, **settings)
        self.listeners: list[Callable[[Learner], object]] = []
        self._unanswered = self._failures_in_a_row = 0
        self._retried: set[int] = set()

    @property
    def calls_left(self) -> float:
        """A skip is no label, but the call was paid for."""
        return self._state.labels_left - self._unanswered

    def reopen_failures(self) -> None:
        failed = [entry.id for entry in self._ledger.entries if entry.failed]
        state = self._state
        is_settled = state.reached and state.evidence.n_audits >= self._setup.audit
        if failed and state.labels_left > 0 and not (state.evidence.conflict or is_settled):
            self._retried = {id for id in failed if id is not None}
            self._record(*(Event("retry", id) for id in sorted(self._retried)))
            self._rebuild()

    def take(self, query: Query, answer: Callable[[], Any]) -> None:
        try:
            self.tell(query, answer())
            self._failures_in_a_row = 0
        except Skip as skip:
            self._unanswered += 1
            self._answer(Event("fail" if isinstance(skip, Failure) else "skip", query.id))
            # A place where the oracle always fails must not stop every later run at its start.
            self._failures_in_a_row += isinstance(skip, Failure) and query.id not in self._retried
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                raise OracleError(
                    f"the oracle failed {self._failures_in_a_row} times in a row. The next run "
                    f"asks those questions again. The last failure: {skip}"
                ) from None
        except Undo:
            with contextlib.suppress(ArgumentError):  # nothing to undo yet
                self.undo()
        for listener in self.listeners:
            listener(self)

    def ask_in_parallel(self, pool: Workers, workers: int, keep_busy: bool) -> None:
        """Each answer is stored as it arrives. Unless `keep_busy`, it counts in the order asked."""
        waiting: dict[int, Callable[[], None]] = {}

        def more() -> list[Query]:
            count = int(min(workers, self.calls_left))
            if count <= len(pool.running) or (pool.running and not keep_busy):
                return []
            queries = [query for query in self.ask_batch(count) if query.id not in pool.running]
            return queries[: count - len(pool.running)]

        def has_its_turn(id: int) -> bool:
            return keep_busy or all(id < other for other in pool.running)

        def arrive(query: Query, answer: Callable[[], Any]) -> None:
            waiting[query.id] = functools.partial(self.take, query, answer)
            if not has_its_turn(query.id):
                with contextlib.suppress(Exception):  # it is raised again in its turn
                    self._record(self._told(query, answer())._replace(kind="hold"))
            with contextlib.ExitStack() as steps:  # each runs even if one before it raises
                for id in sorted(filter(has_its_turn, waiting), reverse=True):
                    steps.callback(waiting.pop(id))

        pool.run(more, arrive)


@contextlib.contextmanager
def _progress(wanted: bool) -> Iterator[Callable[[Learner], None]]:
    if not wanted:
        yield lambda _: None
        return
    from rich.console import Console

    console = Console(stderr=True)
    with console.status("starting") as status:

        def show(learner: Learner) -> None:
            text = f"{learner.n_labels} labels"
            if (bound := learner.error_bound) is not None:
                text += f", bound {bound:.3g}"
            if (estimate := learner.estimated_error) is not None:
                text += f", the model's guess at its error {estimate:.2g}"
            status.update(text)
            if not console.is_terminal and learner.n_labels % 50 == 0:
                console.print(text, highlight=False)

        yield show
