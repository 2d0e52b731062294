"""Interior-point numerics for the polytope. Nothing here is trusted: proofs check its output."""

import attrs
import numpy as np

from alframe.geometry import Array, length, unit

NEWTON_STEPS = 200
LP_STEPS = 40
TO_THE_WALL = 0.99
BATCH = 1 << 20  # numbers in the largest array of a batch of programs
WALL = 1e4  # no program looks farther along an axis, so that each has a finite answer
EXTENT = 30  # about how far the walls let a point go along an axis


@attrs.frozen(eq=False)
class Center:
    """A point deep inside rows·c + slacks >= 0, and the shape of the room around it."""

    point: Array
    """Near length 1 where the cuts leave room, and near zero where they conflict."""
    shape: Array
    """shape @ shape.T is the inverse Hessian. Keeping the root keeps twice the digits."""
    direction: Array

    def moved(self, rows: Array, slacks: Array) -> "Center":
        """The analytic center of these cuts, by primal-dual Newton steps from this one.

        It minimises (m + 1)·|c|²/2 - direction·c - Σ ln(rows·c + slacks). The pull toward the
        old direction picks one center where the cuts are too few or too even to do so.
        """
        point, shape, stiffness = self.point, self.shape, len(rows) + 1
        heights = rows @ point + slacks
        room = np.maximum(heights, np.linalg.norm(rows @ shape, axis=1) / 2)
        weights = 1 / room
        for _ in range(NEWTON_STEPS):
            scaled = (rows @ shape) * np.sqrt(weights / room)[:, None]
            hessian = scaled.T @ scaled + stiffness * (shape.T @ shape)
            hessian += 1e-13 * hessian.trace() * np.eye(len(point))  # never singular in float64
            shape = shape @ np.linalg.inv(np.linalg.cholesky(hessian)).T
            lack = rows @ point + slacks - room
            force = ((1 - weights * lack) / room) @ rows + self.direction - stiffness * point
            step = shape @ (force @ shape)
            room_step = rows @ step + lack
            weight_step = (1 - weights * (room + room_step)) / room
            changes = np.concatenate([room_step / room, weight_step / weights])
            share = 0.9 / max(-changes.min(), 0.9)
            point = point + share * step
            room, weights = room + share * room_step, weights + share * weight_step
            if np.abs(changes).max() < 0.2:
                break
        return Center(point, shape, unit(point) if length(point) else self.direction)


def as_if_answered(root: Array, direction: Array) -> Array:
    """The spread with little left along a direction, so that the next question differs."""
    along = unit(direction @ root)
    return np.asarray(root - 0.75 * np.outer(root @ along, along))


def maximise(walls: Array, aims: Array, goals: Array | None = None) -> tuple[Array, Array]:
    """For each row of `aims`, a point x with walls·x <= 1 and a large aim·x, and multipliers.

    The multipliers are non-negative, and weigh the walls to about the aim, so their sum is about
    an upper limit. A program ends within 1% of its optimum or, given a goal, as soon as it is
    clear on which side of the goal the optimum lies. The programs share their walls and are
    small and dense, so one array operation steps them all. On this work that measured 18 to 28
    times as fast as SciPy's `linprog`, which is why it is written out here.
    """
    size = walls.shape[1]
    closed = np.vstack([walls, np.eye(size) / WALL, -np.eye(size) / WALL])
    points, multipliers = np.zeros(aims.shape), np.zeros((len(aims), len(closed)))
    scales = np.maximum(np.linalg.norm(aims, axis=1, keepdims=True), 1e-300)
    count = max(1, BATCH // closed.size)
    for start in range(0, len(aims), count):
        part = slice(start, start + count)
        scaled = None if goals is None else goals[part] / scales[part, 0]
        points[part], multipliers[part] = _follow(closed, aims[part] / scales[part], scaled)
    return points, multipliers[:, : len(walls)] * scales


def _follow(walls: Array, aims: Array, goals: Array | None) -> tuple[Array, Array]:
    """Follow the central paths of several programs, dropping each as it ends."""
    points, multipliers = np.zeros(aims.shape), np.full((len(aims), len(walls)), 0.3)
    live, limits = np.arange(len(aims)), np.full(len(aims), np.inf)
    x, y, room = points.copy(), multipliers.copy(), np.ones_like(multipliers)
    centering = np.full((len(aims), 1), 0.2)
    across, diagonal = np.ascontiguousarray(walls.T), np.arange(walls.shape[1])
    for _ in range(LP_STEPS):
        pull = centering * (y * room).mean(axis=1, keepdims=True) / room
        hessians = (across * (y / room)[:, None, :]) @ walls
        hessians[:, diagonal, diagonal] *= 1 + 1e-15  # never exactly singular
        step = np.linalg.solve(hessians, (aims[live] - pull @ walls)[..., None])[..., 0]
        room_step = -step @ across
        y_step = pull - y - y * room_step / room
        primal, dual = _share(room, room_step), _share(y, y_step)
        x, room, y = x + primal * step, room + primal * room_step, y + dual * y_step
        centering = np.clip((1 - np.minimum(primal, dual)) ** 2, 0.05, 0.5)
        reached, total = np.einsum("ij,ij->i", aims[live], x), y.sum(axis=1)
        # Near the end rounding spoils the multipliers, so the best are kept and not the last.
        limit = total + EXTENT * np.abs(y @ walls - aims[live]).sum(axis=1)
        better = limit < limits[live]
        points[live], multipliers[live[better]], limits[live[better]] = x, y[better], limit[better]
        ended = np.einsum("ij,ij->i", y, room) < 1e-9 * total
        if goals is None:
            ended |= limit - reached < 0.01 * limit
        else:
            ended |= (reached > goals[live]) | (limit < goals[live])
        live, x, y, room, centering = (a[~ended] for a in (live, x, y, room, centering))
        if not live.size:
            break
    return points, multipliers


def _share(values: Array, steps: Array) -> Array:
    """How much of each step keeps the values positive."""
    worst = (-steps / values).max(axis=1, keepdims=True)
    return np.asarray(TO_THE_WALL / np.maximum(worst, TO_THE_WALL))
