"""Putting a query to whatever the user gave as an oracle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs

from alframe import registry
from alframe.errors import ArgumentError, OracleError, Quit, Skip, Undo
from alframe.geometry import Array
from alframe.interfaces import Oracle, Query
from alframe.options import as_label


@attrs.frozen
class _Callable(Oracle):
    function: Callable[[Array], Any]

    def __call__(self, point: Array) -> bool:
        return as_label(self.function(point))


def as_oracle(oracle: Any) -> Oracle:
    if callable(oracle) and not isinstance(oracle, Oracle | type):
        return _Callable(oracle)
    if hasattr(oracle, "predict") and not isinstance(oracle, Oracle):
        raise ArgumentError('to ask a model, pass alframe.oracle("estimator", estimator=model)')
    resolved: Oracle = registry.resolve("oracle", oracle)
    return resolved


def ask_oracle(oracle: Oracle, query: Query) -> bool:
    """The oracle's answer. Whatever goes wrong becomes an `OracleError`."""
    try:
        return as_label(oracle.answer(query))
    except (OracleError, Skip, Undo, Quit):
        raise
    except Exception as error:
        raise OracleError(f"the oracle raised {type(error).__name__}: {error}") from error
