"""A limit on the error from a random sample, which assumes nothing about the boundary."""

from __future__ import annotations

from typing import Any

import attrs
import numpy as np

from alframe.asking import as_oracle, ask_oracle
from alframe.certificate import point_key
from alframe.classifier import Classifier
from alframe.errors import OracleError, Quit, Skip, Undo
from alframe.geometry import Array
from alframe.interfaces import Density, Query
from alframe.options import require_number, require_whole


@attrs.frozen
class SampleCheck:
    """With probability `confidence`, the classifier and the oracle differ on at most `limit`."""

    limit: float
    confidence: float
    n: int
    mistakes: int
    """Points where they differed. A point left unanswered counts as one."""
    pairs: list[tuple[Array, bool]] = attrs.field(repr=False, eq=False)
    """The labels that were paid for."""


def binomial_limit(mistakes: int, n: int, confidence: float) -> float:
    """The exact one-sided upper limit of Clopper and Pearson."""
    from scipy.special import betaincinv

    return 1.0 if mistakes == n else float(betaincinv(mistakes + 1, n - mistakes, confidence))


def check_sample(
    classifier: Classifier,
    density: Density,
    oracle: Any,
    n: int,
    confidence: float,
    seed: int | None,
) -> SampleCheck:
    require_whole("n", n, 1)
    require_number("confidence", confidence, 1e-6, 1)
    oracle, manifold = as_oracle(oracle), classifier.manifold
    points = np.asarray(density.sample(manifold, n, np.random.default_rng(seed)), dtype=float)
    keys = [point_key(point) for point in points]
    distinct = list(dict(zip(keys, points, strict=True)).values())
    labels: list[bool | None] = []

    def pairs() -> list[tuple[Array, bool]]:
        return [(x, label) for x, label in zip(distinct, labels, strict=False) if label is not None]

    while len(labels) < len(distinct):
        try:
            labels.append(ask_oracle(oracle, Query(len(labels), distinct[len(labels)], manifold)))
        except Skip:
            labels.append(None)
        except Undo:
            del labels[-1:]
        except Quit:
            break
        except (OracleError, KeyboardInterrupt) as error:
            vars(error)["pairs"] = pairs()
            raise
    answers = {point_key(point): label for point, label in pairs()}
    predicted = classifier.predict(points).tolist()
    mistakes = sum(answers.get(key) != label for key, label in zip(keys, predicted, strict=True))
    return SampleCheck(binomial_limit(mistakes, n, confidence), confidence, n, mistakes, pairs())
