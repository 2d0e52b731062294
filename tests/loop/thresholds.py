"""A version space that is no plane, with an error that is known exactly, and runs that abuse it."""

import contextlib
import warnings

import attrs
import numpy as np

import alframe

LINE = alframe.manifold("ranges", parameters={"x": (0, 1)})


def above_half(point):
    return bool(point[0] >= 0.5)


@attrs.frozen
class Threshold(alframe.Rule):
    edge: float

    def scores(self, manifold, points):
        return points[:, 0] - self.edge

    def data(self):
        return {"edge": self.edge}


class _Stubborn(alframe.Hypotheses):
    estimated_error = 0.0

    def __init__(self, context, off, memorises):
        super().__init__(context)
        self.off, self.memorises, self.answers = off, memorises, []

    def propose(self, turn):
        return list(self.context.manifold.sample(turn.count + 20, turn.rng))

    def observe(self, answer):
        self.answers.append(answer)

    @property
    def rule(self):
        if self.memorises:
            return Memory({answer.point[0]: answer.label for answer in self.answers})
        # Each fit is wrong on another side, so a bound on one says nothing about the next.
        return Threshold(0.5 + self.off * (-1) ** len(self.answers))


@attrs.frozen
class Memory(alframe.Rule):
    """Right at the points that it was told, and otherwise always no."""

    told: dict

    def scores(self, manifold, points):
        return np.array([self.told.get(x, False) - 0.5 for x in points[:, 0]])


@attrs.frozen
class Stubborn(alframe.VersionSpace):
    """Always wrong by `off`, and always sure that it is right."""

    off: float = 0.0
    memorises: bool = False

    takes_any_point = True

    def begin(self, manifold, context):
        return _Stubborn(context, self.off, self.memorises)


def abused_run(seed, off, journal, **settings):
    """Mistakes are answered last, skipped or undone, and the run is resumed with a new density."""
    rng, rows = np.random.default_rng(seed), None
    settings = {"version_space": Stubborn(off), "seed": seed, "journal": journal, **settings}
    while True:
        with warnings.catch_warnings(action="ignore"):
            learner = alframe.Learner(LINE, density=rows, **settings)
        with learner:
            while (queries := learner.ask_batch(4)) and not (journal and rng.random() < 0.02):
                query = max(queries, key=lambda query: abs(query.point[0] - 0.5))
                is_risky = abs(query.point[0] - 0.5) < off
                if is_risky and rng.random() < 0.3:
                    learner.skip(query)
                else:
                    learner.tell(query, above_half(query.point))
                if is_risky and rng.random() < 0.3:
                    with contextlib.suppress(alframe.ArgumentError):
                        learner.undo(query.id if rng.random() < 0.5 else None)
            if learner.done:
                return learner.result()
        if rng.random() < 0.2:
            same = alframe.density("bounded-ratio", max_ratio=1, sampler=LINE.sample)
            rows = None if rows else same
