"""How often the conformance kit misses a fault, or fails a correct component, over many seeds."""

import contextlib
import io
import sys
import time
from unittest import SkipTest

from alframe.testing import LawBroken, checks
from tests.testing import broken_regions  # noqa: F401  (it adds to BROKEN)
from tests.testing.broken import BROKEN
from tests.testing.test_built_ins import CASES

FAULT_SEEDS, BUILT_IN_SEEDS = range(1, 11), range(1, 3)


def is_broken(check):
    sys.stdin = io.StringIO("y\n" * 1000)
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # the prompt oracle's questions
            check()
    except LawBroken as error:
        return str(error)
    except SkipTest:
        pass
    return None


def main():
    caught = 0
    for law, build, settings, name in BROKEN:
        for seed in FAULT_SEEDS:
            (check,) = (each for each in checks(build(), seed=seed, **settings) if each.law == law)
            if is_broken(check):
                caught += 1
            else:
                print(f"missed: {name}, seed {seed}", flush=True)
    print(f"{len(BROKEN)} faults, caught {caught} times of {len(BROKEN) * len(FAULT_SEEDS)}")
    reports, seconds = [], []
    for component, settings in CASES:
        start = time.process_time()
        for seed in BUILT_IN_SEEDS:
            for check in checks(component, seed=seed, **settings):
                reports.append(is_broken(check))
                if reports[-1]:
                    print(f"seed {seed}: {reports[-1]}", flush=True)
        seconds.append((time.process_time() - start) / len(BUILT_IN_SEEDS))
    print(f"built-ins: {sum(map(bool, reports))} of {len(reports)} checks failed")
    print(f"CPU for a component: {min(seconds):.2f} to {max(seconds):.2f} s")


if __name__ == "__main__":
    main()
