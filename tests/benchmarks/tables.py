"""Reading 200,000 rows, beside the library alone. Run: python -m tests.benchmarks.tables

Both sides end with an array for each column of numbers and Python strings for the text.
"""

import csv
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pyarrow.parquet
import python_calamine

from alframe.tables import read_file
from alframe.tables.writing import Style, table_bytes

NUMBERS = ["a", "b", "c", "d", "e"]


def written(path, count):
    rng = np.random.default_rng(0)
    columns = [*rng.normal(size=(5, count)).round(6).tolist(), rng.choice(["slow", "fast"], count)]
    rows = zip(*columns[:5], columns[5].tolist(), strict=True)
    path.write_bytes(table_bytes(path, [*NUMBERS, "corner"], rows, Style()))
    return path


def with_alframe(path):
    table = read_file(path, NUMBERS)
    return [*map(table.numbers, NUMBERS), table.words("corner")]


def with_library(path):
    if path.suffix == ".parquet":
        return [column.to_numpy() for column in pyarrow.parquet.read_table(path).columns]
    if path.suffix == ".xlsx":
        _, *rows = python_calamine.load_workbook(path).get_sheet_by_index(0).to_python()
    else:
        with path.open(encoding="utf-8-sig", newline="") as file:
            _, *rows = csv.reader(file)
    return [*(np.array([float(r[k]) for r in rows]) for k in range(5)), [r[5] for r in rows]]


def seconds(read, path):
    start = time.process_time()
    read(path)
    return time.process_time() - start


def peak(path):
    tracemalloc.start()
    with_alframe(path)
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / 1e6


def main():
    print("format    alframe  library  ratio   Python's peak MB at 50,000 and 200,000 rows")
    with tempfile.TemporaryDirectory() as folder:
        for suffix in (".csv", ".xlsx", ".parquet"):
            small, path = (written(Path(folder, f"{n}{suffix}"), n) for n in (50_000, 200_000))
            assert all(map(np.array_equal, with_alframe(small), with_library(small)))
            times = [[seconds(read, path) for read in (with_alframe, with_library)] for _ in "abc"]
            ours, theirs = np.min(times, axis=0)
            line = f"{suffix:<9}{ours:>7.3f}s{theirs:>8.3f}s{ours / theirs:>7.2f}"
            print(f"{line}{peak(small):>7.0f}{peak(path):>7.0f}")


if __name__ == "__main__":
    main()
