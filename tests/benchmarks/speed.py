"""The learner's own time and memory."""

from tests.benchmarks.measure import report  # isort: skip

import resource
import subprocess
import sys
import time

import numpy as np

import alframe
from tests.truth import plane, unit_vector

LARGE_RUN = """
import alframe
alframe.learn(alframe.manifold("sphere", dim=999), lambda x: x[0] > 0, error=1e-3).history.points
"""
MILLION_ROWS = """
import alframe, numpy, tracemalloc
result = alframe.learn(alframe.manifold("euclidean", dim=30), lambda x: x[0] > 1, error=1e-3)
rows = numpy.random.default_rng(0).standard_normal((1_000_000, 30))
tracemalloc.start()
result.certain(rows)
print(tracemalloc.get_traced_memory()[1] / 1e6)
"""


def learner_step(size, steps):
    oracle = plane(unit_vector(size, 0))
    space = alframe.manifold("sphere", dim=size - 1)
    learner = alframe.Learner(space, error=1e-9, seed=0, version_space="simplex")
    for step in range(size + steps):
        if step == size:  # the orthant's questions are cheaper, and do not count
            start = time.process_time()
        query = learner.ask()
        learner.tell(query, oracle(query.point))
    return (time.process_time() - start) / steps


def qr_step(size, steps):
    """The paper's cut, with its normal from a QR factorisation."""
    normal, rng = unit_vector(size, 0), np.random.default_rng(0)
    vertices = np.linalg.qr(rng.standard_normal((size, size)))[0]
    vertices *= np.sign(vertices @ normal)[:, None]
    cosines = vertices @ vertices.T
    start = time.process_time()
    for _ in range(steps):
        a, b = divmod(cosines.argmin(), size)
        middle = vertices[a] + vertices[b]
        middle /= np.linalg.norm(middle)
        spanning = np.vstack([np.delete(vertices, [a, b], axis=0), middle])
        cut = np.linalg.qr(spanning.T, mode="complete")[0][:, -1]
        lost = b if (cut @ normal >= 0) == (cut @ vertices[a] >= 0) else a
        vertices[lost] = middle
        cosines[lost] = cosines[:, lost] = vertices @ middle
    return (time.process_time() - start) / steps


def child_time(script):
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = spent()
    subprocess.run([sys.executable, "-c", script], check=True)
    return spent() - before


def main():
    pairs = [
        (child_time("import alframe; alframe.plugins()"), child_time("import numpy"))
        for _ in range(9)
    ]
    ours, numpy = np.min(pairs, axis=0)
    report("import and discovery, over importing NumPy", ours / numpy, at_most=3)
    child_time(LARGE_RUN)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    report("box, R^1000, 1e-3: peak MB", peak, at_most=500)
    extra = subprocess.check_output([sys.executable, "-c", MILLION_ROWS])
    report("certain() on a million rows of 30: extra MB", float(extra))
    for size, steps, qr_steps, target in [(80, 1200, 600, 4), (1000, 10_000, 10, 200)]:
        pairs = [(learner_step(size, steps), qr_step(size, qr_steps)) for _ in range(5)]
        ours, bare = np.min(pairs, axis=0)
        name = (
            f"S^{size - 1}: a QR cut ({bare * 1e6:,.0f} us) over ask and tell ({ours * 1e6:.0f} us)"
        )
        report(name, bare / ours, at_least=target)


if __name__ == "__main__":
    main()
