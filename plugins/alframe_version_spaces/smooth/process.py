"""A Gaussian process, given noisy values at some points."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.geometry import Array

JITTER = 1e-11  # of the prior's variance, added to all noise so that matrices factorise


def squared_distances(rows: Array, columns: Array, plus: float = 0) -> Array:
    """As one product of matrices, since each further pass over it costs as much again."""
    left, right = (
        np.ones((len(rows), rows.shape[1] + 2)),
        np.ones((rows.shape[1] + 2, len(columns))),
    )
    left[:, 2:], left[:, 0] = rows, np.einsum("ij,ij->i", rows, rows)
    right[2:], right[1] = -2 * columns.T, np.einsum("ij,ij->i", columns, columns) + plus
    squares: Array = left @ right
    return squares if plus else np.abs(squares, out=squares)


def inverse_root(covariance: Array, noise: Array) -> Array:
    """The lower triangle R for which RᵀR inverts the covariance with noise on its diagonal."""
    from scipy.linalg import lapack

    total = covariance.copy()
    total.flat[:: len(total) + 1] += noise
    factor, failed = lapack.dpotrf(total.T, lower=True, overwrite_a=True)
    if failed:  # rounding in the distances, between points that all but coincide
        return inverse_root(covariance, 10 * noise + JITTER * covariance.diagonal())
    return np.asarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0])


class Kernel(NamedTuple):
    """A constant, a linear term and a Cauchy term, with a slope and a length a coordinate."""

    lengths: Array
    slopes: Array
    height: float
    nugget: float
    """The deviation of a value from the smooth function, as at a rough or random boundary."""

    def __call__(self, rows: Array, columns: Array) -> Array:
        covariance = self.closeness(rows, columns)
        covariance *= self.height**2
        covariance += self.flat(rows, columns)
        return covariance

    def flat(self, rows: Array, columns: Array) -> Array:
        products: Array = (rows * self.slopes**2) @ columns.T
        products += 1
        return products

    def closeness(self, rows: Array, columns: Array) -> Array:
        """1 / (1 + r²), with r in lengths."""
        squares = squared_distances(rows / self.lengths, columns / self.lengths, plus=1)
        return np.reciprocal(squares, out=squares)

    def curved(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The term height² / (1 + r²), and minus its derivative by r²."""
        bend = self.closeness(rows, columns)
        curved = self.height**2 * bend
        bend *= curved
        return curved, bend

    def variances(self, rows: Array) -> Array:
        return np.asarray(1 + self.height**2 + rows**2 @ self.slopes**2)


@attrs.frozen(eq=False, slots=False)
class Process:
    kernel: Kernel
    centers: Array
    weights: Array
    noise: Array
    """The variance of the value at each center."""

    def means(self, rows: Array) -> Array:
        linear = self.kernel.slopes**2 * (self.weights @ self.centers)
        curved = self.kernel.closeness(rows, self.centers) @ (self.kernel.height**2 * self.weights)
        return np.asarray(curved + rows @ linear + self.weights.sum())

    def moments(self, rows: Array) -> tuple[Array, Array, Array]:
        """Means, variances without the nugget, and E such that the prior's covariance lost EEᵀ."""
        from scipy.linalg import blas

        cross, prior = self.kernel(rows, self.centers), self.kernel.variances(rows)
        means = cross @ self.weights
        explained = blas.dtrmm(1.0, self._root, cross.T, lower=True, overwrite_b=True).T
        left = prior - np.einsum("ij,ij->i", explained, explained)
        return means, np.maximum(left, JITTER * prior), explained

    def deviates(self, rows: Array) -> Array:
        """By how many standard deviations each value is above zero."""
        means, variances, _ = self.moments(rows)
        return np.asarray(means / np.sqrt(variances + self.kernel.nugget**2))

    def gradients(self, rows: Array) -> Array:
        pulls = self.kernel.curved(rows, self.centers)[1] * self.weights
        curved = pulls @ self.centers - pulls.sum(axis=1)[:, None] * rows
        linear = self.kernel.slopes**2 * (self.weights @ self.centers)
        return np.asarray(2 * curved / self.kernel.lengths**2 + linear)

    def covariance(self, rows: Array, explained: Array | None = None) -> Array:
        """What doubt is left. `explained` saves working out their `moments` again."""
        explained = self.moments(rows)[2] if explained is None else explained
        return np.asarray(self.kernel(rows, rows) - explained @ explained.T)

    def data(self) -> dict[str, Any]:
        kernel = dict(zip(("lengths", "slopes", "height", "blur"), self.kernel, strict=True))
        return kernel | {"centers": self.centers, "weights": self.weights, "noise": self.noise}

    @classmethod
    def constant(cls, size: int, mean: float, variance: float) -> Process:
        """The same at every row of this size."""
        kernel = Kernel(np.ones(size), np.zeros(size), 1e-9, variance**0.5)
        return cls(kernel, np.zeros((1, size)), np.array([mean]), np.array([1e-9]))

    @functools.cached_property
    def _root(self) -> Array:
        return inverse_root(self.kernel(self.centers, self.centers), self.noise)

    def __reduce__(self) -> tuple[Any, ...]:
        return Process, (self.kernel, self.centers, self.weights, self.noise)  # without the root
