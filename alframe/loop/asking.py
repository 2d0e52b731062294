"""Putting queries to whatever the user gave as an oracle."""

from __future__ import annotations

import contextlib
import functools
import queue
import secrets
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from alframe import registry
from alframe.errors import AlframeError, ArgumentError, Failure, OracleError, Quit, Skip, Undo
from alframe.interfaces import FunctionOracle, Oracle, Query
from alframe.options import require_whole

MAX_WORKERS = 1024
MAX_FAILURES_IN_A_ROW = 8
ONE_ARRAY = (
    "A function gets each point as one array. For keywords, use "
    'alframe.oracle("function", function=..., named=True)'
)


def as_oracle(oracle: Any, workers: int = 1) -> Oracle:
    require_whole("workers", workers, 1, MAX_WORKERS)
    if callable(oracle) and not isinstance(oracle, Oracle | type):
        return FunctionOracle(oracle)
    if hasattr(oracle, "predict") and not isinstance(oracle, Oracle):
        raise ArgumentError('to ask a model, pass alframe.oracle("estimator", estimator=model)')
    resolved: Oracle = registry.resolve("oracle", oracle)
    if workers > 1 and not resolved.parallel:
        raise ArgumentError("this oracle answers one question at a time, so workers must be 1")
    return resolved


def ask_oracle(oracle: Oracle, query: Query) -> Any:
    """The oracle's answer, unchecked. Whatever goes wrong becomes an `OracleError`."""
    try:
        return oracle.answer(query)
    except (OracleError, Skip, Undo, Quit):
        raise
    except Exception as error:
        is_misread = query.id == 0 and isinstance(error, TypeError | IndexError)
        hint = f". {ONE_ARRAY}" * (is_misread and isinstance(oracle, FunctionOracle))
        raise OracleError(f"the oracle raised {type(error).__name__}: {error}{hint}") from error


def _ask_once(oracle: Oracle, query: Query, token: str) -> Any:
    """Dask reruns a question whose worker died, which would hide that run from a sample."""
    try:
        (distributed := sys.modules["distributed"]).get_worker()
    except (KeyError, ValueError):
        return ask_oracle(oracle, query)
    begun = distributed.Event(f"alframe-{token}")
    try:
        if begun.is_set():
            raise Failure("the worker that was asking it died")
        begun.set()
        return ask_oracle(oracle, query)
    finally:
        begun.clear()


class Workers:
    """Asks several queries at once. A failure or Ctrl-C costs no answer that is on its way."""

    def __init__(self, oracle: Oracle, count: int, executor: Executor | None = None) -> None:
        self.running: dict[int, Future[Any]] = {}
        self._oracle, self._count, self._executor = oracle, count, executor
        self._arrived: queue.SimpleQueue[Query] = queue.SimpleQueue()

    def run(
        self, more: Callable[[], list[Query]], take: Callable[[Query, Callable[[], Any]], None]
    ) -> None:
        """Start what `more` gives, and `take` each query as its answer arrives, until none is left.

        After an exception nothing more is started, and it is raised once the rest are in.
        """
        failure: BaseException | None = None
        executor = self._executor or ThreadPoolExecutor(self._count)
        try:
            while True:
                try:
                    # What has arrived is stored first: choosing a question may take long.
                    for query in more() if not failure and self._arrived.empty() else ():
                        self._start(executor, query)
                    if not self.running:
                        break
                    query = self._next(cancelling=isinstance(failure, KeyboardInterrupt))
                    take(query, functools.partial(_outcome, self.running.pop(query.id)))
                except KeyboardInterrupt as error:
                    if isinstance(failure, KeyboardInterrupt):
                        raise
                    failure = error
                    self._cancel_queued()
                except Exception as error:
                    failure = failure or error
        finally:
            if executor is not self._executor:
                executor.shutdown(wait=False)
        if failure:
            raise failure

    def _cancel_queued(self) -> None:
        # Dask's futures never say that they run, and cancelling one that does loses its answer.
        futures = self.running.values()
        if any(future.running() for future in futures):
            for future in futures:
                future.cancel()

    def _next(self, cancelling: bool) -> Query:
        while True:
            if cancelling:  # again and again, since a worker may only just be starting
                self._oracle.cancel()
            with contextlib.suppress(queue.Empty):
                return self._arrived.get(timeout=0.1)

    def _start(self, executor: Executor, query: Query) -> None:
        future = executor.submit(_ask_once, self._oracle, query, secrets.token_hex(16))
        future.add_done_callback(lambda _: self._arrived.put(query))
        self.running[query.id] = future


def _outcome(future: Future[Any]) -> Any:
    try:
        return future.result()
    except AlframeError:
        raise
    except Exception as error:  # the executor's own, such as a worker that died
        raise OracleError(f"the executor raised {type(error).__name__}: {error}") from error


class _Terminated(KeyboardInterrupt):
    pass


@contextlib.contextmanager
def cleaning_up(oracle: Oracle) -> Iterator[None]:
    """Before SIGTERM or SIGHUP ends the process, let an oracle that can cancel end its programs."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        raise _Terminated

    is_main = threading.current_thread() is threading.main_thread()
    wanted = ("SIGTERM", "SIGHUP") if is_main and type(oracle).cancel is not Oracle.cancel else ()
    numbers = [getattr(signal, name) for name in wanted if hasattr(signal, name)]
    numbers = [n for n in numbers if signal.getsignal(n) is signal.SIG_DFL]  # others' choices stand
    try:
        for number in numbers:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
        if received:
            oracle.cancel()
            signal.raise_signal(received[0])
