"""What a version space hands out: a rule that predicts, and perhaps a proof."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces.density import Density
from alframe.interfaces.manifold import Manifold

UNDECIDED = -1


class Rule(ABC):
    """Predicts labels. Later answers do not change it, and it can be pickled.

    It holds no manifold: each call brings one, with a block of points that fits in memory.
    """

    is_calibrated: ClassVar[bool] = True
    """Whether a probability of 97.5% means just that. If not, as with votes, a window keeps back
    by a share of the rule's usual certainty."""

    @abstractmethod
    def scores(self, manifold: Manifold, points: Array) -> Array:
        """A number a row, at least 0 for yes. With more than two classes, a column for each."""

    def labels(self, manifold: Manifold, points: Array) -> Array:
        """A bool a row, or the position of the class with the highest score."""
        scores = self.scores(manifold, points)
        return scores >= 0 if scores.ndim == 1 else np.asarray(scores.argmax(axis=1))

    def probabilities(self, manifold: Manifold, points: Array) -> Array:
        """A column for each class, with no before yes. Optional."""
        raise NotImplementedError

    @property
    def has_probabilities(self) -> bool:
        """Whether `probabilities` is written. They give `predict_proba` and `estimated_error`."""
        return type(self).probabilities is not Rule.probabilities

    def margins(self, manifold: Manifold, points: Array) -> Array | None:
        """With a spec, a column for each limit: the room that its worst element is predicted to
        leave, negative where it fails, in units that can be compared between limits. Optional."""
        return None

    def margin(self, manifold: Manifold, points: Array, limit: int) -> Array:
        """One column of the `margins`. Write it where that is quicker."""
        return np.asarray(self.margins(manifold, points))[:, limit]

    def roughened(self) -> Rule:
        """One whose failing mass is like the truth's, where a mean leaves small effects out."""
        return self

    def lowered(self, manifold: Manifold, points: Array, deviations: float) -> Array:
        """The scores of two classes, less so many of their standard deviations.

        Where a score is the least of several smooth parts, a column for each helps a search. By
        default there is one, whose deviation follows from the `probabilities`.
        """
        scores = np.clip(np.nan_to_num(self.scores(manifold, points), nan=-1e30), -1e30, 1e30)
        if deviations and self.has_probabilities:
            from scipy.special import ndtri

            deviates = -ndtri(np.maximum(self.probabilities(manifold, points).min(axis=1), 1e-300))
            scores = scores - deviations * np.abs(scores) / np.maximum(deviates, 1e-6)
        return np.asarray(scores[:, None])

    def fail_rates(self, manifold: Manifold, points: Array, deviations: float = 0) -> Array | None:
        """Where answers scatter, the share of runs that is predicted to fail. Optional.

        With `deviations`, the share if the model is too hopeful by so many of them.
        """
        return None

    def limit_rates(self, manifold: Manifold, points: Array, deviations: float = 0) -> Array | None:
        """As `fail_rates`, with a column for each limit. A run may break several. Optional."""
        return None

    @property
    def chance(self) -> float | None:
        """With `fail_rates`, the share of runs that must pass for a yes."""
        return None

    def text(self, manifold: Manifold) -> str:
        """The condition for yes, or what kind of model this is, for a person."""
        return f"a {type(self).__name__} says so"

    def attributes(self, manifold: Manifold) -> dict[str, Any]:
        """Each entry becomes an attribute of the classifier."""
        return {}

    def data(self) -> Any:
        """Lists, dicts, numbers and arrays from which `load_rule` rebuilds it."""
        raise ArgumentError(f"a {type(self).__name__} cannot be saved")


class Proof(ABC):
    """The labels that follow from the answers, if an assumption holds. The rule agrees with it."""

    @property
    def is_yes_convex(self) -> bool:
        """Whether the premise makes the yes side convex in the positions on the axes."""
        return False

    @property
    @abstractmethod
    def premise(self) -> str:
        """The assumption, to follow "certified if", such as "the boundary is a plane"."""

    @property
    def assumptions(self) -> tuple[str, ...]:
        """All that the proof rests on, in full. The learner adds what `noise` means."""
        return (self.premise,)

    @abstractmethod
    def verdicts(self, points: Array) -> Array:
        """For each row of a block, 1 where yes is proven, 0 where no is, and otherwise -1.

        It must allow for rounding and for the context's `tolerance`.
        """

    def covers(self, lows: Array, highs: Array) -> Array:
        """A mask of the boxes in which yes is proven at every point of the space. Optional.

        Each box is a row of `lows` and of `highs`, which agree in any choice. Only an argument
        about the whole box may mark it: `Result.window` calls such a box proven.
        """
        return np.zeros(len(lows), dtype=bool)

    def bound(self, manifold: Manifold, density: Density) -> float:
        """The most that the rule's error can be, always and not with a confidence.

        By default it is the mass of the undecided points, where the density can list its points.

        An area is a mass only if ``density.is_own_measure``. If you cannot tell, keep this default:
        a check on random points then gives the bound, and proven points cost it no question.
        """
        if (support := density.listed_points(manifold)) is None:
            return 1.0
        points, masses = support
        undecided = masses[by_blocks(self.verdicts, points) == UNDECIDED]
        return float(undecided.sum() / masses.sum()) * (1 + 1e-12)  # for the rounding of the sums

    def attributes(self) -> dict[str, Any]:
        """What else it proves, such as the `radii` of planes."""
        return {}

    def frozen(self) -> Proof:
        """A copy that later answers leave alone. Override it if they change this one."""
        return self


@attrs.frozen(eq=False)
class Overruled(Rule):
    """A rule that gives way to a proof."""

    rule: Rule
    proof: Proof

    def scores(self, manifold: Manifold, points: Array) -> Array:
        scores, verdicts = self.rule.scores(manifold, points), self.proof.verdicts(points)
        agrees = (verdicts == UNDECIDED) | (verdicts == (scores >= 0))
        return np.where(agrees, scores, 2.0 * verdicts - 1)

    def text(self, manifold: Manifold) -> str:
        return f"that is proven, or else {self.rule.text(manifold)}"

    def data(self) -> Any:
        raise ArgumentError(
            "a rule that a sample has tested can be saved only if its hypotheses override `amended`"
        )
