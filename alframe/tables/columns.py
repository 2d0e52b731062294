"""Tables as solvers write them: split by spaces, with a header behind `#`, or padded quotes."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from alframe.tables.file_table import fit

HEADER_WITHIN = 200  # lines
PADDED_QUOTE = re.compile(r'" +(?:[,;\t]|$)')


def tidied(content: bytes, expected: Sequence[str], to_beat: int) -> bytes | None:
    """As a plain CSV file with the same lines, if its header then has more `expected` names."""
    start = content[: 2**20].decode(errors="replace").splitlines()[:HEADER_WITHIN]
    headers = list(_headers(start, expected))
    count, line, delimiter = max(headers, key=lambda header: header[0], default=(0, 0, ""))
    if not count or count + bool(PADDED_QUOTE.search(start[line])) <= to_beat:
        return None
    writer = csv.writer(file := io.StringIO(), delimiter=delimiter.replace(" ", "\t"))
    for number, text in enumerate(content.decode().splitlines()):
        is_kept = number == line or (number > line and not _is_comment(text))
        writer.writerow(_cells(text, delimiter) if is_kept else [])
    return file.getvalue().encode()


def _headers(lines: list[str], expected: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """For each line that is as wide as the next data, its fit, its number and its delimiter."""
    below: dict[str, int] = {}
    for number, line in reversed(list(enumerate(lines))):
        for delimiter in ",;\t " if line.strip() else "":
            cells = _cells(line, delimiter)
            is_joined = delimiter == " " and re.search("[,;=]", re.sub('"[^"]*"', "", line))
            if below.get(delimiter) == len(cells) and not is_joined:
                yield fit(cells, expected), number, delimiter
            if not _is_comment(line) and any(re.match(r"[-+.]*\d", cell) for cell in cells):
                below[delimiter] = len(cells)


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith("#") or not line.strip("-=_ \t")


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.lstrip(" #")
    line = line.replace("\t", " ").strip() if delimiter == " " else line
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [cell.strip() for cell in cells]
