"""Handing a question to a program: in its arguments, and in a file filled from a template."""

import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import alframe
from alframe.options import unknown

IN_ARGUMENT = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
IN_TEMPLATE = re.compile(r"\$\$\{|\$\{([^{}\r\n]{0,200})(\}?)")
PLAIN_TEXT = re.compile(r"[\w .+-]*")
SCRIPT_OPTION = re.compile(r"-[a-z]*[ce]")
INTERPRETER = re.compile(r"(?:ba|da|z|k)?sh|python\d*|perl|ruby|node|Rscript")
MAX_TEMPLATE_BYTES = 2**28


def filled_arguments(arguments: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    """One pass, so that braces in a value stay as they are."""
    used = []

    def replacement(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        used.append(_value(match[1], values, "", "For a literal brace, write it twice"))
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
    for name in names_in(scripts) & cells.keys():
        if not PLAIN_TEXT.fullmatch(text := str(cells[name])):
            raise alframe.OracleError(
                f"{{{name}}} is inside a script, where the text {text!r:.80} could run as code. "
                "Pass it as a further argument, and read it there as $0 or sys.argv[1]"
            )


def starred(arguments: Sequence[str], values: Mapping[str, Any]) -> list[str]:
    """With a star for each placeholder that has no value."""
    return filled_arguments(arguments, dict.fromkeys(names_in(arguments), "*") | dict(values))


def names_in(arguments: Sequence[str]) -> set[str]:
    return {name for argument in arguments for name in IN_ARGUMENT.findall(argument)}


def _value(name: str, values: Mapping[str, Any], place: str, hint: str) -> str:
    if name not in values:
        raise alframe.OracleError(f"{place}{unknown('placeholder', name, values)!s:.600}. {hint}")
    return str(values[name])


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
        self.names = set()
        for match in IN_TEMPLATE.finditer(self.text):
            if match[2] == "":
                raise alframe.ArgumentError(
                    f"{self._place(match)}{match[0]!r:.40} has no closing }}"
                )
            if match[2]:
                self.names.add(match[1])
        if not self.names:
            raise alframe.ArgumentError(
                f"the template {name} has no placeholder. Write ${{volts}} where the value of "
                "volts belongs, and save it as UTF-8"
            )

    def filled(self, values: Mapping[str, Any]) -> str:
        def replacement(match: re.Match[str]) -> str:
            if match[1] is None:
                return "${"
            place = "" if match[1] in values else self._place(match)
            return _value(match[1], values, place, "For a literal ${, write $${")

        return IN_TEMPLATE.sub(replacement, self.text)

    def starred(self, values: Mapping[str, Any]) -> str:
        return self.filled(dict.fromkeys(self.names, "*") | dict(values))

    def _place(self, match: re.Match[str]) -> str:
        line = self.text.count("\n", 0, match.start()) + 1
        return f"{self.path.name}, line {line}: "
