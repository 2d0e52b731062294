"""A person at the terminal as the oracle."""

import itertools
import re
import string
import sys
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import attrs

import alframe
from alframe.geometry import Array
from alframe.options import position_of, printable
from alframe.tables.numbers import NumberReader

ALFRAME_API = 1

MAX_SHOWN = 100  # values; an embedding has hundreds that tell a person nothing
SIGNALS = {"skip": alframe.Skip, "undo": alframe.Undo, "quit": alframe.Quit}
STEERING = "[s]kip  [u]ndo  [q]uit"


@attrs.frozen
class Prompt(alframe.Oracle):
    """Shows each query's values and reads yes, no, skip, undo or quit, or their first letters.

    With `classes` it offers a key for each. With a spec it asks for each limited number in turn:
    an array has spaces between its elements, ``n`` says that the run gave none, and ``u`` first
    takes back the previous number. It shows up to 100 values, the end of the input is a quit, and
    `workers` must be 1.

    Parameters
    ----------
    question : str, optional
        The text to show below the values.
    yes, no : str, optional
        Names for the two labels. They can be typed as answers, and a study's tables use them.

    Raises
    ------
    ArgumentError
        If a name could be taken for another reply.

    Examples
    --------
    >>> import alframe
    >>> alframe.oracle("prompt", question="Is this junk?", yes="spam", no="ham").yes
    'spam'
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
        _show("Question", {f"x{i}": float(value) for i, value in enumerate(point)})
        return self._label()

    def answer(self, query: alframe.Query) -> Any:
        row = "" if query.index is None else f", index {query.index}"
        _show(f"Question {query.id}{row}", query.values)
        if query.spec:
            return self._numbers(query.spec)
        return self._class(query.classes) if query.classes else self._label()

    def _label(self) -> bool:
        while True:
            reply = _typed(_reply(f"{self.question} [y] {self.yes}  [n] {self.no}  {STEERING}"))
            if reply in ("y", "yes", _typed(self.yes)):
                return True
            if reply in ("n", "no", _typed(self.no)):
                return False
            _steer(reply)
            _say("Type y, n, s, u or q.")

    def _class(self, classes: Sequence[Any]) -> Any:
        keys = _keys(classes)
        offers = [
            f"[{key}] {name}" if key else str(name) for key, name in zip(keys, classes, strict=True)
        ]
        for word in SIGNALS:  # a class named "s" leaves only the whole word
            is_free = position_of(word[0], classes) is None
            offers.append(f"[{word[0]}]{word[1:]}" if is_free else f"[{word}]")
        while True:
            reply = _reply(f"{self.question} {'  '.join(offers)}")
            if (position := position_of(reply, classes)) is not None:
                return classes[position]
            if reply and _typed(reply) in keys:
                return classes[keys.index(_typed(reply))]
            _steer(reply)
            _say("Type one of the keys in brackets, or a name.")

    def _numbers(self, spec: Sequence[alframe.Limit]) -> dict[str, Any] | bool:
        names = list(dict.fromkeys(limit.name for limit in spec))
        _say(f"{self.question} Type each number, or [n]o if the run gave none.  {STEERING}")
        values: list[Any] = []
        while len(values) < len(names):
            name = names[len(values)]
            limits = ", ".join(f"{s.side} {s.value:.12g}" for s in spec if s.name == name)
            reply = _typed(_reply(f"{name} ({limits})"))
            if reply in ("n", "no", "false"):
                return False
            if values and reply in ("u", "undo"):
                values.pop()
                continue
            _steer(reply)
            try:
                # A comma without a space may be a decimal mark, so it separates nothing.
                words = re.split(r",?\s+", reply.strip("[] "))
                numbers = list(map(NumberReader(".").measured, words))
                values.append(numbers if len(numbers) > 1 else numbers[0])
            except ValueError:
                _say("Type a number such as 0.5 or 5e-10, without a unit, or several with spaces.")
        return dict(zip(names, values, strict=True))


def _keys(classes: Sequence[Any]) -> list[str]:
    """A key for each class: the first free letter of its name, else any. "" once they run out."""
    names = [_typed(str(name)) for name in classes]
    taken = {*names, *(word[0] for word in SIGNALS)}
    keys = []
    for name in names:
        choices = itertools.chain(name, "1234567890", string.ascii_lowercase)
        free = (key for key in choices if key.isalnum() and key not in taken)
        keys.append(name if len(name) == 1 and names.count(name) == 1 else next(free, ""))
        taken.add(keys[-1])
    return keys


def _show(title: str, values: Mapping[str, Any]) -> None:
    shown = itertools.islice(values.items(), MAX_SHOWN)
    lines = ["", title, *(_harmless(f"  {name}: {value}") for name, value in shown)]
    if len(values) > MAX_SHOWN:
        lines.append(f"  and {len(values) - MAX_SHOWN} more")
    print(*lines, sep="\n", file=sys.stderr)  # standard output stays free for the result


def _say(text: str, end: str = "\n") -> None:
    print(_harmless(text.lstrip()), end=end, file=sys.stderr, flush=True)


def _reply(question: str) -> str:
    _say(question, end=": ")
    if not (line := sys.stdin.readline()):
        raise alframe.Quit
    return line.strip()


def _steer(reply: str) -> None:
    for word, signal in SIGNALS.items():
        if _typed(reply) in (word, word[0]):
            raise signal


def _harmless(text: str) -> str:
    """A user's text must not move the cursor or pose as a line of ours."""
    return printable("\n    ".join(text.expandtabs().splitlines()))


def _typed(text: str) -> str:
    return text.strip().casefold()


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"prompt": Prompt}
