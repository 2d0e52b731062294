"""The polytope's search under noise: a cloud of normals, drawn from the exact posterior.

A Gaussian belief will not do. After a wrong answer it grows sure of a wrong place, and stays.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

import alframe
from alframe.geometry import Array, length, random_directions, unit
from alframe_version_spaces.polytope.interior import as_if_answered

LEAST_NORMALS = 96
NEAREST_PER_COORDINATE = 10  # answers that a move heeds, if none were wrong
MOVES = 2  # after each answer
SURE = -11.0  # the logarithm of the odds that an answer is wrong after its vote
CORE = 0.9  # the share of the cloud that gives its shape; the rest is far off
DISSENT = 0.04  # the share of the cloud that may disagree with a face
CLEARANCE = 2.2  # of a face from the center, in standard deviations
OFFERS = 4
LOOSE = 1.25  # a polytope's proven radius, over its true one


class Cloud(alframe.Cell):
    """Each answer thins out the normals that it contradicts, and the rest spread out again."""

    def __init__(
        self,
        size: int,
        noise: float,
        rng: np.random.Generator,
        proven: Callable[[], tuple[Array, Array]],
    ) -> None:
        """`proven()` gives the polytope's center, and a root of its spread."""
        self._rng, self._proven, self._log_odds = rng, proven, math.log(noise / (1 - noise))
        self._normals = random_directions(LEAST_NORMALS + 2 * size, size, rng)
        self._rows = np.zeros((0, size))  # each turned so that its label is yes
        self._penalties = np.zeros(0)  # the logarithm of the odds that each is wrong
        self._slack = 0.0
        self._heeded = round(NEAREST_PER_COORDINATE * (size + 4) / (1 - 2 * noise) ** 2)

    @functools.cached_property
    def _shape(self) -> tuple[Array, Array]:
        """The center, and a root of the covariance across it."""
        normals = self._normals
        distances = np.linalg.norm(normals - unit(np.median(normals, axis=0)), axis=1)
        core = normals[np.argsort(distances)[: int(CORE * len(normals))]]
        center = unit(core.mean(axis=0))
        across = core - np.outer(core @ center, center)
        _, scales, axes = np.linalg.svd(across / math.sqrt(len(core)), full_matrices=False)
        return center, axes[:-1].T * scales[:-1]

    @property
    def center(self) -> Array:
        return self._shape[0]

    @property
    def _looseness(self) -> float:
        """How many standard deviations the polytope of the faces reaches."""
        return CLEARANCE * math.sqrt(len(self.center) - 1)

    @property
    def radius(self) -> float:
        return min(LOOSE * self._looseness * length(self._shape[1].ravel()) + self._slack, math.pi)

    def decide(self, directions: Array, margin: float) -> Array:
        center, root = self._shape
        spreads = np.linalg.norm(directions @ root, axis=1)
        return np.asarray(np.abs(directions @ center) > self._looseness * spreads + margin)

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        self.observe(direction, label, slack, sure=True)

    def observe(self, direction: Array, label: bool, slack: float, sure: bool) -> None:
        row, penalty = direction if label else -direction, SURE if sure else self._log_odds
        self._rows = np.vstack([self._rows, row])
        self._penalties, self._slack = np.append(self._penalties, penalty), slack
        (center, root), before, rng = self._shape, self._normals, self._rng
        spreads = np.linalg.norm(self._rows @ root, axis=1) + 1e-100
        nearest = np.argsort(np.abs(self._rows @ center) / spreads, kind="stable")
        nearest = nearest[: self._heeded]
        weights = np.cumsum(np.exp(penalty * (before @ row < 0)))
        places = (np.arange(len(before)) + rng.random()) * weights[-1] / len(before)
        normals = before[np.searchsorted(weights[:-1], places)]
        for _ in range(MOVES):
            # The cloud's own chords have its shape at every scale.
            shuffled = rng.permutation(before)
            chords = shuffled - np.roll(shuffled, 1, axis=0)
            normals = _moved(normals, chords, self._rows[nearest], self._penalties[nearest], rng)
        self._normals = normals
        del self._shape

    def _dissent(self, directions: Array) -> Array:
        """For each row, the share of the cloud that puts it on the other side than the center."""
        sides = directions @ self._normals.T >= 0
        return np.asarray((sides != (directions @ self.center >= 0)[:, None]).mean(axis=1))

    def propose(self, request: alframe.Request) -> list[Array]:
        """Directions that halve the cloud where it is widest."""
        center, root = self._shape
        for direction in request.pending:
            root = as_if_answered(root, direction)
        for attempt in range(OFFERS):
            normal = request.rng.choice(self._normals) if attempt or request.skipped else center
            offered = request.offer(normal, root @ root.T)
            dissent, spreads = self._dissent(offered), np.linalg.norm(offered @ root, axis=1)
            useful = (dissent > DISSENT) & (spreads > self._slack + 1e-14)
            if useful.any():
                merits = np.log(spreads[useful]) - 30 * (dissent[useful] - 0.5) ** 2
                return [offered[useful][merits.argmax()]]
        return []

    def faces(self, request: alframe.Request) -> list[Array]:
        """Of the directions that just clear the cloud, the one that cuts most off the polytope."""
        (center, root), (middle, reach) = self._shape, self._proven()
        for direction in request.pending:
            reach = as_if_answered(reach, direction)
        shifts = self._looseness * random_directions(OFFERS, root.shape[1], request.rng) @ root.T
        normals = unit(center + np.vstack([shifts, -shifts]))
        offered = np.vstack([request.offer(normal, reach @ reach.T) for normal in normals])
        margins, dissent = offered @ center, self._dissent(offered)
        clearances = np.abs(margins) / (np.linalg.norm(offered @ root, axis=1) + 1e-100)
        depths = np.linalg.norm(offered @ reach, axis=1) - np.sign(margins) * (offered @ middle)
        clear = (dissent <= DISSENT) | (clearances >= 0.8 * CLEARANCE)
        if not (useful := np.flatnonzero(clear & (depths > 2 * self._slack))).size:
            return []
        waste = np.maximum(clearances[useful] / CLEARANCE, 1.2)
        return [offered[useful[np.argmax(np.log(depths[useful]) - 4 * np.log(waste))]]]


def _moved(
    normals: Array, chords: Array, rows: Array, penalties: Array, rng: np.random.Generator
) -> Array:
    """Draw each normal afresh on the half circle along its chord.

    Each answer changes sides there once, so the posterior is constant between those angles.
    """
    tangents = unit(chords - normals * np.einsum("ij,ij->i", chords, normals)[:, None])
    heights, slopes = normals @ rows.T, tangents @ rows.T + 1e-300
    crossings = -np.arctan(heights / slopes)
    order, each = np.argsort(crossings, axis=1), np.arange(len(normals))
    edges = np.full((len(normals), len(rows) + 2), math.pi / 2)
    edges[:, 0], edges[:, 1:-1] = -math.pi / 2, crossings[each[:, None], order]
    levels = np.zeros((len(normals), len(rows) + 1))
    levels[:, 1:] = np.cumsum((-np.sign(slopes) * penalties)[each[:, None], order], axis=1)
    masses = np.cumsum(np.exp(levels - levels.max(axis=1, keepdims=True)) * np.diff(edges), axis=1)
    pieces = (masses < rng.random((len(normals), 1)) * masses[:, -1:]).sum(axis=1)
    angles = rng.uniform(edges[each, pieces], edges[each, pieces + 1])[:, None]
    return unit(np.cos(angles) * normals + np.sin(angles) * tangents)
