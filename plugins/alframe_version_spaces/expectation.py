"""The step of expectation propagation that replaces a label by a Gaussian factor: its site."""

import math

import numpy as np

from alframe.geometry import Array

BLUR = 1e-12  # the variance of the boundary's edge; a sharper belief would not fit in float64


def sites(
    means: Array, variances: Array, floor: Array | float, rise: Array | float, least: float = 0.0
) -> tuple[Array, Array, Array]:
    """For labels on Gaussian margins: each site's precision and shift, and the label's chance.

    A label has the likelihood `floor` where its margin is negative, and `floor + rise` elsewhere.
    A shift is the precision times a mean. A site removes the share `least` of a variance or more.
    """
    from scipy.special import ndtr

    deviations = np.sqrt(variances + BLUR)
    scores = means / deviations
    evidence = floor + rise * ndtr(scores)
    pull = rise * np.exp(-(scores**2) / 2) / (math.sqrt(math.tau) * evidence)
    # A surprise may move the belief but not widen it, which keeps the covariance positive.
    narrowing = np.maximum(pull * (scores + pull), least)
    precisions = narrowing / (variances * (1 - narrowing) + BLUR)
    shifts = pull / deviations * (1 + precisions * variances) + precisions * means
    return precisions, shifts, evidence
