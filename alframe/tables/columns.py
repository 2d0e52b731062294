"""Tables as solvers write them: split by spaces, with a header behind `#`, or padded quotes."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from alframe.errors import ArgumentError
from alframe.tables.file_table import fit

HEADER_WITHIN = 200  # lines
TROUBLE = re.compile(r"(?i)\*\*|error|fail|diverg|abort|\bnan\b")
NUMBER_START = re.compile(r"[-+.]*\d")
PADDED_QUOTE = re.compile(r'" +(?:[,;\t]|$)')


def tidied(content: bytes, expected: Sequence[str], to_beat: int) -> bytes | None:
    """As a plain CSV file with the same lines, if its header then has more `expected` names."""
    start = content[: 2**20].decode(errors="replace").splitlines()[:HEADER_WITHIN]
    headers = list(_headers(start, expected))[::-1]
    count, line, delimiter = max(headers, key=lambda header: header[0], default=(0, 0, ""))
    if not count or count + bool(PADDED_QUOTE.search(start[line])) <= to_beat:
        return None
    writer = csv.writer(file := io.StringIO(), delimiter=delimiter.replace(" ", "\t"))
    width = len(_cells(start[line], delimiter))
    for number, text in enumerate(content.decode().splitlines()):
        cells = _cells(text, delimiter) if number >= line else []
        is_prose = cells and len(cells) != width and not NUMBER_START.match(cells[0])
        if _is_comment(text) or (is_prose and delimiter == " " and not TROUBLE.search(text)):
            # One that may be another header stays, for the reader to refuse.
            cells = cells if len(cells) == width and fit(cells, expected) else []
        elif delimiter == " " and len(cells) not in (0, width) and not is_prose:
            raise ArgumentError(f"line {number + 1} has {len(cells)} cells, and the header {width}")
        writer.writerow(cells)
    return file.getvalue().encode()


def _headers(lines: list[str], expected: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """For each line that is as wide as the next data, its fit, its number and its delimiter."""
    below: dict[str, int] = {}
    for number, line in reversed(list(enumerate(lines))):
        for delimiter in ",;\t " if line.strip() else "":
            cells = _cells(line, delimiter)
            is_joined = delimiter == " " and re.search(
                "[,;=]", re.sub(r'"[^"]*"|\(.*?\)', "", line)
            )
            if below.get(delimiter) == len(cells) and not is_joined:
                yield fit(cells, expected), number, delimiter
            if not _is_comment(line) and any(map(NUMBER_START.match, cells)):
                below[delimiter] = len(cells)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") or not line.strip("-=_ \t")


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.lstrip(" #")
    if delimiter == " ":  # without units in brackets, and the parentheses around quoted names
        line = re.sub(r'\s\[[^]]*]|^\((?=")|(?<=")\)$', "", line.strip()).replace("\t", " ")
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]
