"""Handing a question to a program: in its arguments, and in a file filled from a template."""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import alframe
from alframe.options import unknown

IN_ARGUMENT = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")
IN_TEMPLATE = re.compile(r"\$\$\{|\$\{([^{}\r\n]{0,200})(\}?)")
INCLUDE = re.compile(r"""(?im)^([ \t]*\.(?:include|inc|lib)[ \t]+)("[^"\n]+"|'[^'\n]+'|\S+)""")
OPTION = re.compile(r"(?s)(-[\w-]+=|)(.*)")
SAFE_IN_BATCH = re.compile(r"[\w .+-]*")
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
            if not SAFE_IN_BATCH.fullmatch(text):
                raise alframe.OracleError(
                    f"Windows runs {filled[0]!r} through a shell, which could take the value "
                    f"{text!r:.80} for a command. Start the program itself, or use a template"
                )
    return filled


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
        self._text = self.path.read_bytes().decode("utf-8", "surrogateescape")
        self.names = set()
        for match in IN_TEMPLATE.finditer(self._text):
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

    def write(self, folder: Path, values: Mapping[str, Any]) -> None:
        def replacement(match: re.Match[str]) -> str:
            if match[1] is None:
                return "${"
            place = "" if match[1] in values else self._place(match)
            return _value(match[1], values, place, "For a literal ${, write $${")

        text = INCLUDE.sub(self._included, IN_TEMPLATE.sub(replacement, self._text))
        (folder / self.path.name).write_bytes(text.encode("utf-8", "surrogateescape"))

    def seen_from(self, folder: Path, given: Sequence[str], filled: Sequence[str]) -> list[str]:
        """The arguments, with paths that lead to the same files from the question's folder."""
        arguments = []
        for position, (pattern, argument) in enumerate(zip(given, filled, strict=True)):
            option, name = OPTION.findall(argument)[0]
            # A bare word is a file only if the user wrote it, and as the program it is on PATH.
            if "/" in name or os.sep in name or (position and pattern == argument):
                name = self._found(name, folder)
            arguments.append(option + name)
        return arguments

    def _found(self, name: str, folder: Path) -> str:
        # os.path, because Path raises on text that is too long for a name.
        if os.path.realpath(name) == os.path.realpath(self.path):
            return str(folder / self.path.name)
        is_folder = "/" in name.replace(os.sep, "/") and os.path.isdir(name)  # noqa: PTH112
        if name != self.path.name and (is_folder or os.path.isfile(name)):  # noqa: PTH113
            return os.path.join(Path.cwd(), name)  # noqa: PTH118
        return name

    def _included(self, match: re.Match[str]) -> str:
        """A netlist's include, found where SPICE would look from the current folder."""
        for folder in (Path.cwd(), self.path.parent):
            if os.path.isfile(path := folder / match[2].strip("\"'")):  # noqa: PTH113
                return f'{match[1]}"{path}"'
        return match[0]

    def _place(self, match: re.Match[str]) -> str:
        line = self._text.count("\n", 0, match.start()) + 1
        return f"{self.path.name}, line {line}: "
