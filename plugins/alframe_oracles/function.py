"""A Python function as the oracle."""

from collections.abc import Callable
from typing import Any

import attrs

import alframe
from alframe.geometry import Array
from alframe.options import as_label

ALFRAME_API = 1


@attrs.frozen
class Function(alframe.Oracle):
    """Calls `function(point)`, or with `named`, `function(**query.values)`."""

    function: Callable[..., Any]
    named: bool = False

    def __attrs_post_init__(self) -> None:
        if not callable(self.function):
            raise alframe.ArgumentError(f"function must be callable, not {self.function!r}")

    def __call__(self, point: Array) -> bool:
        if self.named:
            raise alframe.ArgumentError("a named function needs names: call answer(query)")
        return as_label(self.function(point))

    def answer(self, query: alframe.Query) -> Any:
        if self.named:
            answer = self.function(**query.values)
        else:
            answer = self.function(query.manifold.row_of(query.point))
        return answer if query.spec or query.classes else as_label(answer)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"function": Function}
