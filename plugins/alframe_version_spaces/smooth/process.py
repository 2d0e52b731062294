"""A Gaussian process, given noisy values at some points."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.geometry import Array

JITTER = 1e-11  # of the prior's variance, added to all noise so that matrices factorise
MANY_CENTERS = 150
LEFT_OUT = 2e-3  # of a center's noise: the variance of the prior that a shorter basis may miss
ENDLESS = 1e4  # a length from which on a coordinate has no part in the Cauchy term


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
        products: Array = rows @ (columns * self.slopes**2).T
        products += 1
        return products

    def closeness(self, rows: Array, columns: Array) -> Array:
        """1 / (1 + r²), with r in lengths."""
        bent = np.s_[:] if self.lengths.max() < ENDLESS else self.lengths < ENDLESS
        lengths = self.lengths[bent]
        squares = squared_distances(rows[:, bent] / lengths, columns[:, bent] / lengths, plus=1)
        return np.reciprocal(squares, out=squares)

    def curved(self, rows: Array, columns: Array) -> tuple[Array, Array]:
        """The term height² / (1 + r²), and minus its derivative by r²."""
        bend = self.closeness(rows, columns)
        curved = self.height**2 * bend
        bend *= curved
        return curved, bend

    def variances(self, rows: Array) -> Array:
        return np.asarray(1 + self.height**2 + (rows * rows) @ self.slopes**2)


@attrs.frozen(eq=False, slots=False)
class Process:
    kernel: Kernel
    centers: Array
    weights: Array
    noise: Array
    """The variance of the value at each center."""

    def means(self, rows: Array) -> Array:
        centers, weights, slopes, constant = self._for_means
        return np.asarray(self.kernel.closeness(rows, centers) @ weights + rows @ slopes + constant)

    def moments(self, rows: Array) -> tuple[Array, Array, Array]:
        """Means, variances without the nugget, and E such that the prior's covariance lost EEᵀ."""
        from scipy.linalg import blas

        centers, weights, root = self._basis
        cross, prior = self.kernel(rows, centers), self.kernel.variances(rows)
        means = cross @ weights
        explained = blas.dtrmm(1.0, root, cross.T, lower=True, overwrite_b=True).T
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

    def roughened(self) -> Process:
        """With the slopes along straight coordinates drawn from the posterior, and not at its mean.

        Many small slopes each have a mean near zero, and yet together they widen the scatter.
        """
        kernel, centers = self.kernel, self.centers
        if not (straight := kernel.lengths >= ENDLESS).any():
            return self
        drawn = straight * np.random.default_rng(0).standard_normal(len(straight)) / kernel.slopes
        root = inverse_root(kernel(centers, centers), self.noise)
        weights = self.weights - root @ (centers @ (kernel.slopes**2 * drawn)) @ root
        # Two opposite centers that tell nothing add just these slopes to the mean.
        centers, noise = np.vstack([centers, drawn, -drawn]), np.r_[self.noise, 1e12, 1e12]
        return Process(kernel, centers, np.r_[weights, 0.5, -0.5], noise)

    def data(self) -> dict[str, Any]:
        kernel = dict(zip(("lengths", "slopes", "height", "blur"), self.kernel, strict=True))
        return kernel | {"centers": self.centers, "weights": self.weights, "noise": self.noise}

    @classmethod
    def constant(cls, size: int, mean: float, variance: float) -> Process:
        """The same at every row of this size."""
        kernel = Kernel(np.ones(size), np.zeros(size), 1e-9, variance**0.5)
        return cls(kernel, np.zeros((1, size)), np.array([mean]), np.array([1e-9]))

    @functools.cached_property
    def _for_means(self) -> tuple[Array, Array, Array, float]:
        is_few = len(self.centers) <= MANY_CENTERS
        centers, weights = (self.centers, self.weights) if is_few else self._basis[:2]
        slopes = self.kernel.slopes**2 * (weights @ centers)
        return centers, self.kernel.height**2 * weights, slopes, float(weights.sum())

    @functools.cached_property
    def _basis(self) -> tuple[Array, Array, Array]:
        """Centers, their weights, and the lower triangle that gives what they explain."""
        covariance = self.kernel(self.centers, self.centers)
        if len(covariance) > MANY_CENTERS and (shorter := self._shorter_basis(covariance)):
            return shorter
        return self.centers, self.weights, inverse_root(covariance, self.noise)

    def _shorter_basis(self, covariance: Array) -> tuple[Array, Array, Array] | None:
        """Among many noisy centers a few may span the rest, as a pivoted Cholesky factor shows."""
        from scipy.linalg import lapack, solve_triangular

        sizes = np.sqrt(self.noise)
        scaled = covariance / sizes / sizes[:, None]
        factor, order, rank, _ = lapack.dpstrf(scaled, tol=LEFT_OUT, lower=True)
        if not 0 < rank < 0.7 * len(sizes):
            return None
        features, order = np.tril(factor[:, :rank]), order - 1
        targets = (covariance @ self.weights / sizes + sizes * self.weights)[order]
        left = np.linalg.inv(np.eye(rank) + features.T @ features)
        whiten = solve_triangular(features[:rank], np.diag(1 / sizes[order[:rank]]), lower=True)
        # The transpose of the factor of a flipped matrix is lower too, once flipped back.
        told = np.flip(np.linalg.cholesky(np.flip(np.eye(rank) * (1 + 1e-9) - left)).T)
        weights = left @ (targets @ features) @ whiten
        return self.centers[order[:rank]], weights, np.asfortranarray(told @ whiten)

    def __reduce__(self) -> tuple[Any, ...]:
        return Process, (self.kernel, self.centers, self.weights, self.noise)  # without the root
