"""What `Result.check` is asked for, and what it finds."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import attrs

from alframe.geometry import Array


class Request(NamedTuple):
    oracle: Any
    n: int
    confidence: float
    seed: int | None
    workers: int
    callback: Callable[[Array, Any], object] | None


@attrs.frozen
class Verification:
    """What `Result.check` found at random points."""

    limit: float
    """With probability `confidence`, the classifier and the oracle differ on at most this share."""
    confidence: float
    n: int
    """How many points were drawn."""
    mistakes: int
    """The points where they differed. A point left unanswered counts as one."""
    contradiction: str | None
    """How the sample contradicts the result, whose bound is then withdrawn; or None."""
    pairs: list[tuple[Array, Any]] = attrs.field(repr=False, eq=False)
    """The answers that were paid for, ready to be the `examples` of another run."""
