"""A known classifier, for experiments."""

from typing import Any

import attrs
import numpy as np
from attrs.validators import optional

import alframe
from alframe.fingerprint import digest
from alframe.geometry import Array, random_directions
from alframe.options import number, whole

ALFRAME_API = 1


@attrs.frozen(eq=False)
class Simulated(alframe.Oracle):
    """Answers as the classifier with the given `normals` does, or as a random one.

    With `noise`, each answer is flipped independently with that probability. In a run the flip
    depends on the seed and the query's id alone, so one oracle gives the same run every time.

    Parameters
    ----------
    manifold : Manifold
        The space, which must have directions.
    normals : array or list of arrays, optional
        The normal of the true plane, or one for each factor. The attribute `classifier` has them.
    noise : float, default 0
        The probability of a flip, below 0.5.
    seed : int, optional
        For the random normals and the flips.

    Examples
    --------
    >>> import alframe
    >>> sphere = alframe.manifold("sphere", dim=1)
    >>> alframe.oracle("simulated", manifold=sphere, normals=[1, 0])([0.6, 0.8])
    True
    """

    per_factor = True
    manifold: alframe.Directions = attrs.field()
    normals: Any = None
    noise: float = attrs.field(default=0.0, validator=number(0, 0.5))
    seed: int | None = attrs.field(default=None, validator=optional(whole(0)))
    classifier: alframe.Classifier = attrs.field(init=False, repr=False)
    _entropy: Any = attrs.field(init=False, repr=False)
    _calls: list[int] = attrs.field(init=False, repr=False, factory=lambda: [0])

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.manifold, alframe.Directions):
            raise alframe.ArgumentError(
                f"manifold must be a manifold with directions, not {self.manifold!r}"
            )
        object.__setattr__(self, "_entropy", np.random.SeedSequence(self.seed).entropy)
        normals = self.normals
        if normals is None:
            rng = np.random.default_rng(self._entropy)
            normals = [random_directions(1, f.normal_size, rng)[0] for f in self.manifold.factors]
        elif all(np.isscalar(entry) for entry in normals):
            normals = [normals]
        rule = alframe.Normals.of(self.manifold, normals)
        object.__setattr__(self, "classifier", alframe.Classifier(self.manifold, rule))

    def __call__(self, point: Array) -> bool:
        self._calls[0] += 1
        return bool(self.classifier.predict(point)[0]) != self._flipped(0, self._calls[0])

    def answer(self, query: alframe.Query) -> bool:
        factors, normals = self.manifold.factors, self.classifier.normals
        parts = self.manifold.split(query.point[None])
        asked = range(len(factors)) if query.factor is None else [query.factor]
        label = all(factors[i].to_sphere(parts[i])[0] @ normals[i] >= 0 for i in asked)
        return label != self._flipped(1, query.id)

    def fingerprint(self) -> str:
        return digest(self.classifier.normals, self.noise)

    def _flipped(self, *key: int) -> bool:
        if not self.noise:
            return False
        seeds = np.random.SeedSequence(self._entropy, spawn_key=(99, *key))
        return np.random.default_rng(seeds).random() < self.noise


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"simulated": Simulated}
