"""A person at the terminal as the oracle."""

import itertools
import re
import sys
from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

import alframe
from alframe.geometry import Array

ALFRAME_API = 1

MAX_SHOWN = 100  # values; an embedding has hundreds that tell a person nothing
SIGNALS = {"skip": alframe.Skip, "undo": alframe.Undo, "quit": alframe.Quit}


@attrs.frozen
class Prompt(alframe.Oracle):
    """Shows each query's values and reads yes, no, skip, undo or quit, or their first letters.

    `yes` and `no` name the two classes. A name can be typed as the answer too.
    """

    question: str = ""
    yes: str = "yes"
    no: str = "no"

    parallel: ClassVar[bool] = False

    def __attrs_post_init__(self) -> None:
        for name, text in attrs.asdict(self).items():
            if not isinstance(text, str):
                raise alframe.ArgumentError(f"{name} must be text, not {text!r}")
        yes, no = _typed(self.yes), _typed(self.no)
        keys = {"", *SIGNALS, *(word[0] for word in SIGNALS)}
        if yes in {*keys, no, "no", "n"} or no in {*keys, "yes", "y"}:
            raise alframe.ArgumentError(
                f"the class names {self.yes!r} and {self.no!r} must differ from each other and "
                "from the other replies: yes, no, skip, undo, quit and their first letters"
            )

    def __call__(self, point: Array) -> bool:
        return self._ask("Question", {f"x{i}": float(value) for i, value in enumerate(point)})

    def answer(self, query: alframe.Query) -> bool:
        row = "" if query.index is None else f", index {query.index}"
        return self._ask(f"Question {query.id}{row}", query.values)

    def _ask(self, title: str, values: Mapping[str, Any]) -> bool:
        shown = itertools.islice(values.items(), MAX_SHOWN)
        lines = ["", title, *(_printable(f"  {name}: {value}") for name, value in shown)]
        if len(values) > MAX_SHOWN:
            lines.append(f"  and {len(values) - MAX_SHOWN} more")
        # Standard output stays free for the result.
        print(*lines, sep="\n", file=sys.stderr)
        choices = f"{self.question} [y] {self.yes}  [n] {self.no}  [s]kip  [u]ndo  [q]uit: "
        while True:
            print(choices.lstrip(), end="", file=sys.stderr, flush=True)
            reply = _typed(sys.stdin.readline() or "quit")  # the input has ended
            if reply in ("y", "yes", _typed(self.yes)):
                return True
            if reply in ("n", "no", _typed(self.no)):
                return False
            for word, signal in SIGNALS.items():
                if reply in (word, word[0]):
                    raise signal
            print("Type y, n, s, u or q.", file=sys.stderr)


def _printable(text: str) -> str:
    """A table's text must not move the cursor or pose as a line of ours."""
    text = "\n    ".join(text.expandtabs().splitlines())
    return re.sub(r"(?!\n)[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


def _typed(text: str) -> str:
    return text.strip().casefold()


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"prompt": Prompt}
