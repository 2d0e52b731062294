"""Handing a question to a program: in its arguments, and in a file filled from a template."""

import contextlib
import functools
import itertools
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import alframe
from alframe.options import unknown

IN_ARGUMENT = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
IN_TEMPLATE = re.compile(r"\$\$\{|\$\{([^{}\r\n]{0,200})(\}?)")
PLAIN_TEXT = re.compile(r"[\w .+-]*")
SCRIPT_OPTION = re.compile(r"-[a-z]*[ce]")
INTERPRETER = re.compile(r"(?:ba|da|z|k)?sh|python\d*|perl|ruby|node|Rscript")
FORMAT = re.compile(r"(?:.?[<>^=])?[-+ ]?#?0?(\d{0,3})(?:\.\d{1,3})?[deEfFgGs]?")
MAX_TEMPLATE_BYTES = 2**28
WIDEST = 20  # characters of a number. Many solvers read no more, and drop the rest in silence


def filled_arguments(arguments: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    """One pass, so that braces in a value stay as they are."""
    used = []

    def replacement(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        used.append(_value(match[1], values, str, "For a literal brace, write it twice"))
        return used[-1]

    filled = [IN_ARGUMENT.sub(replacement, argument) for argument in arguments]
    if sys.platform == "win32" and filled[0].rstrip(". ").lower().endswith((".bat", ".cmd")):
        for text in used:
            if not PLAIN_TEXT.fullmatch(text):
                raise alframe.OracleError(
                    f"Windows runs {filled[0]!r} through a shell, which could take the value "
                    f"{text!r:.80} for a command. Start the program itself, or use a template"
                )
    return filled


def refuse_text_as_code(arguments: Sequence[str], cells: Mapping[str, Any]) -> None:
    """A table's text must not become part of a script, as after `sh -c`."""
    scripts = [
        script
        for position, script in enumerate(arguments[2:], 2)
        if SCRIPT_OPTION.fullmatch(arguments[position - 1])
        and INTERPRETER.fullmatch(Path(arguments[position - 2]).stem)
    ]
    for name in names_of(fields_in(scripts)) & cells.keys():
        if not PLAIN_TEXT.fullmatch(text := str(cells[name])):
            raise alframe.OracleError(
                f"{{{name}}} is inside a script, where the text {text!r:.80} could run as code. "
                "Pass it as a further argument, and read it there as $0 or sys.argv[1]"
            )


def starred(arguments: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    """With a star for each placeholder that has no value."""
    return filled_arguments(arguments, dict.fromkeys(fields_in(arguments), "*") | dict(values))


def fields_in(arguments: Sequence[str]) -> set[str]:
    """Each is a name, perhaps with a colon and a format."""
    return {name for argument in arguments for name in IN_ARGUMENT.findall(argument) if name}


def names_of(fields: Collection[str]) -> set[str]:
    return {*fields, *(field.rpartition(":")[0] for field in fields)}


def _value(field: str, values: Mapping[str, Any], place: Callable[[], str], hint: str) -> str:
    if field in values:
        return _spelt(values[field])
    name, _, form = field.rpartition(":")
    if name not in values:
        fault = unknown("placeholder", name or field, values)
        raise alframe.OracleError(f"{place()}{fault!s:.600}. {hint}")
    text = None
    with contextlib.suppress(ValueError, TypeError):
        text = format(values[name], form) if (match := FORMAT.fullmatch(form)) else None
    if not (match and text):
        raise alframe.OracleError(
            f"{place()}{form!r:.40} is no format for {name} = {values[name]!r:.40}. Write one such "
            "as .6e or 8.3f"
        )
    if len(text) > int(match[1] or len(text)):
        raise alframe.OracleError(f"{place()}{name} = {text:.80} is wider than its format {form}")
    return text


def _spelt(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    texts = (f"{value:.{digits}e}" for digits in range(15, 0, -1))
    return next(text for text in itertools.chain([str(value)], texts) if len(text) <= WIDEST)


class Template:
    """An input file with placeholders `${name}`, read once. Its other bytes pass as they are."""

    def __init__(self, name: str) -> None:
        self.path = Path(name).absolute()
        if not self.path.is_file():
            raise alframe.ArgumentError(f"there is no template file {self.path}")
        if self.path.stat().st_size > MAX_TEMPLATE_BYTES:
            raise alframe.ArgumentError(
                f"the template {name} is over {MAX_TEMPLATE_BYTES >> 20} MiB"
            )
        self.text = self.path.read_bytes().decode("utf-8", "surrogateescape")
        self.fields = set()
        for match in IN_TEMPLATE.finditer(self.text):
            if match[2] == "":
                raise alframe.ArgumentError(
                    f"{self._place(match)}{match[0]!r:.40} has no closing }}"
                )
            if match[2]:
                self.fields.add(match[1])
        if not self.fields:
            raise alframe.ArgumentError(
                f"the template {name} has no placeholder. Write ${{volts}} where the value of "
                "volts belongs, and save it as UTF-8"
            )

    def filled(self, values: Mapping[str, Any]) -> str:
        def replacement(match: re.Match[str]) -> str:
            if match[1] is None:
                return "${"
            place = functools.partial(self._place, match)
            return _value(match[1], values, place, "For a literal ${, write $${")

        return IN_TEMPLATE.sub(replacement, self.text)

    def starred(self, values: Mapping[str, Any]) -> str:
        return self.filled(dict.fromkeys(self.fields, "*") | dict(values))

    def _place(self, match: re.Match[str]) -> str:
        line = self.text.count("\n", 0, match.start()) + 1
        return f"{self.path.name}, line {line}: "
