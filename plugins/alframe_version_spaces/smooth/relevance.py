"""Among many inputs, finding the few that matter, by a greedy choice of linear and square terms."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Prior
from alframe_version_spaces.smooth.process import ENDLESS, inverse_root

MANY = 16  # coordinates
MOST_BENT = 8  # coordinates without a square term, along which the function may still bend
GRADINGS = 20
EXACT = 1e-8  # of the values' variance, below which nothing is left to explain


def narrowed(prior: Prior, rows: Array, values: Array) -> Prior | None:
    """With a slope for each input, as large as it seems to matter. None if none stands out."""
    rows, values = rows[np.isfinite(values)], values[np.isfinite(values)]
    count, size = rows.shape
    if count < 8 or not values.std():
        return None
    terms = np.hstack([rows, rows**2])
    terms = terms - terms.mean(axis=0)
    if not (chosen := _chosen(terms, values := values - values.mean())):
        return None
    weights = np.linalg.lstsq(terms[:, chosen], values)[0]
    left = np.sum((values - terms[:, chosen] @ weights) ** 2) / (count - len(chosen) - 1)
    rest = (left + EXACT * values.var()) / rows.var(axis=0).sum()
    effects = np.zeros(2 * size)
    effects[chosen] = weights**2
    linear, square = effects.reshape(2, size)
    used = [*range(size), *(term for term in chosen if term >= size)]
    variances = _graded(terms[:, used], values, effects[used] + rest, rest)[:size]
    bent = square > 0
    bent[np.argsort(-linear)[: min(MOST_BENT, np.count_nonzero(linear))]] = True
    radius = math.sqrt(rows[:, bent].var(axis=0).sum())
    slopes = np.sqrt(variances + square * rows.var(axis=0))
    return prior._replace(lengths=np.where(bent, radius, 1e3 * ENDLESS), slopes=slopes)


def _graded(terms: Array, values: Array, variances: Array, usual: float) -> Array:
    """Each weight's variance under a Cauchy prior, by variational Bayes from these."""
    least, noise = usual / 10, np.full(len(values), EXACT * values.var())
    for _ in range(GRADINGS):
        root = inverse_root((terms * variances) @ terms.T, noise)
        whitened = root @ terms
        means = variances * (root @ values @ whitened)
        left = np.maximum(variances - variances**2 * np.einsum("ij,ij->j", whitened, whitened), 0)
        variances = (usual + means**2 + left) / 2
        usual = max(1 / float(np.mean(1 / variances)), least)
    return variances


def _chosen(terms: Array, values: Array) -> list[int]:
    """Forward selection with pruning, judged by the extended Bayesian information criterion."""
    count, price = len(values), math.log(len(values)) + 2 * math.log(terms.shape[1])
    floor, sizes = EXACT * values @ values, np.einsum("ij,ij->j", terms, terms)

    def criterion(left: Any, size: int) -> float:
        return (count - size) * math.log((left + floor) / (count - size - 1)) + size * price

    chosen, best, least = list[int](), list[int](), criterion(values @ values, 0)
    free, residuals = terms.copy(), values.copy()
    while len(chosen) < min(count // 3, 60) and residuals @ residuals > floor:
        lengths = np.einsum("ij,ij->j", free, free)
        gains = (residuals @ free) ** 2 / (lengths + 1e-300) * (lengths > 1e-8 * sizes)
        if not gains.any():
            break
        chosen.append(term := int(gains.argmax()))
        along = free[:, term] / math.sqrt(lengths[term])
        residuals -= along * (along @ residuals)
        free -= np.outer(along, along @ free)
        if (score := criterion(residuals @ residuals, len(chosen))) < least:
            best, least = chosen[:], score
    while best:  # an early choice may be of no use beside the later ones
        inverse = np.linalg.pinv(terms[:, best].T @ terms[:, best], hermitian=True)
        weights = inverse @ (values @ terms[:, best])
        losses = weights**2 / inverse.diagonal()
        left = float(np.sum((values - terms[:, best] @ weights) ** 2))
        if criterion(left + losses.min(), len(best) - 1) > criterion(left, len(best)):
            break
        del best[int(losses.argmin())]
    return best
