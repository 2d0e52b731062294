"""Shared by the benchmarks. Import it first: it holds the numerical libraries to one thread."""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"


def report(name, measured, at_most=None, at_least=None):
    """Print a figure beside its target."""
    target = ""
    if at_most is not None:
        target = f"at most {at_most:,g}: {'met' if measured <= at_most else 'MISSED'}"
    if at_least is not None:
        target = f"at least {at_least:,g}: {'met' if measured >= at_least else 'MISSED'}"
    print(f"{name:<66}{measured:>12,.5g}  {target}", flush=True)
