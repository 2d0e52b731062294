"""Random regions that are exactly monotone or convex, with many points on their boundaries."""

import zlib
from fractions import Fraction

import numpy as np

import alframe

KINDS = [(0, 1), (-3e6, -3e6 + 8), {"low": 0, "high": 1, "step": 0.125}]
KINDS += [{"low": 0, "high": 1, "step": 0.1}, {"values": [0, 1]}, {"values": [0, 0.25, 0.3, 1]}]
LOG = {"low": 1, "high": 256, "log": True}  # for which there is no `exact`


class Region:
    """A formula in each parameter's share of its range, for floats and for fractions alike.

    Whole coefficients put the boundary through many points of a grid.
    """

    def __init__(self, shape, size, rng, kinds=KINDS, choices=False):
        self.shape, self.size = shape, size
        parameters = {f"x{i}": kinds[rng.integers(len(kinds))] for i in range(size)}
        self.lows = [kind[0] if isinstance(kind, tuple) else 0 for kind in parameters.values()]
        self.widths = [8 if low else 1 for low in self.lows]
        self.logs = [kind is LOG for kind in parameters.values()]
        names = np.array(list(parameters))
        if choices:
            parameters["corner"] = {"choices": ["slow", "fast"]}
        self.space = alframe.manifold("ranges", parameters=parameters)
        self.signs, self.side = rng.choice([-1, 1], size), str(rng.choice(["yes", "no"]))
        self.parts = [self._part(rng) for _ in range(1 + choices)]
        self.claim = alframe.version_space("convex", side=self.side)
        if shape == "monotone":
            helps, hurts = names[self.signs > 0], names[self.signs < 0]
            self.claim = alframe.version_space("monotone", helps=helps, hurts=hurts)

    def _part(self, rng):
        count = rng.integers(1, 5)
        if self.shape == "monotone":
            weights = rng.integers(0, 4, (count, self.size)) * self.signs
            levels = np.sum(weights * rng.integers(2, 7, weights.shape), axis=1)
        else:
            weights = rng.integers(-3, 4, (count, self.size))
            levels = weights @ rng.integers(3, 6, self.size) - rng.integers(0, 9, count)
        return weights, levels, rng.integers(2, 7, self.size), int(rng.integers(8, 50))

    def _formula(self, shares, part):
        weights, levels, center, radius = (np.asarray(each).astype(shares.dtype) for each in part)
        if self.shape == "monotone":
            above = (
                8 * shares * abs(shares) if radius % 3 == 0 else 8 * shares
            ) @ weights.T >= levels
            return above[:, ::2].all(axis=1) | above[:, 1:2].any(axis=1)
        inside = (8 * shares @ weights.T >= levels).all(axis=1)
        inside &= ((8 * shares - center) ** 2).sum(axis=1) <= radius
        return inside == (self.side == "yes")

    def _labels(self, shares, points):
        which = points[:, -1].astype(int) if len(self.parts) > 1 else 0
        return np.choose(which, [self._formula(shares, part) for part in self.parts])

    def exact(self, points):
        fractions = np.frompyfunc(Fraction, 1, 1)(points[:, : self.size])
        return self._labels((fractions - self.lows) / self.widths, points)

    def rounded(self, points, tolerance=0.0):
        """In float64, and as at a corner of the tolerance that each point picks for itself."""
        shares = (points[:, : self.size] - self.lows) / self.widths
        shares[:, self.logs] = np.log2(shares[:, self.logs]) / 8
        if tolerance:
            codes = np.array([zlib.crc32(point.tobytes()) for point in points], dtype=int)
            shares = shares + tolerance * (2 * (codes[:, None] >> np.arange(self.size) & 1) - 1)
        return self._labels(shares, points)
