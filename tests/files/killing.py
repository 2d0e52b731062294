"""Kills real processes at random moments while they write a journal."""

import subprocess
import sys
import time

import numpy as np

import alframe

WRITER = """
import os, sys, alframe
space = alframe.manifold("sphere", dim=9)
learner = alframe.Learner(space, error=1e-9, seed=0, journal=sys.argv[1])
os.write(1, b"ready\\n")
while not learner.done:
    query = learner.ask()
    learner.tell(query, query.point[0] > 0)
    os.write(1, query.point.tobytes().hex().encode() + b"\\n")
"""


def lost_answers(path, kills, seed):
    """How many acknowledged answers the journal lacked after a kill, and how many there were."""
    space, rng = alframe.manifold("sphere", dim=9), np.random.default_rng(seed)
    unbroken = alframe.learn(space, lambda x: x[0] > 0, error=1e-9, seed=0).history.points
    lost, total, acknowledged = 0, 0, set()
    while kills:
        command = [sys.executable, "-c", WRITER, path]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as writer:
            assert writer.stdout.readline() == "ready\n"
            time.sleep(rng.uniform(0, 0.1))
            writer.kill()
            lines = writer.stdout.read().split()
        kills -= writer.returncode != 0
        assert not acknowledged.intersection(lines), "a question was asked twice"
        acknowledged.update(lines)
        total += len(lines)
        with alframe.Learner(space, error=1e-9, journal=path) as learner:
            points, done = learner.result().history.points, learner.done
        lost += len(acknowledged - {point.tobytes().hex() for point in points})
        assert np.array_equal(points, unbroken[: len(points)])
        if done:
            path.unlink()
            acknowledged.clear()
    return lost, total
