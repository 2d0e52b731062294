"""Linear classifiers as text."""

from collections.abc import Sequence

from alframe.geometry import Array


def linear_rule(coef: Array, intercept: float, names: Sequence[str] | None = None) -> str:
    """The condition coef·x + intercept >= 0."""
    names = names or [f"x{i}" for i in range(len(coef))]
    if len(coef) == 1 and coef[0]:
        return f"{names[0]} {'>=' if coef[0] > 0 else '<='} {-intercept / coef[0] + 0.0:.9g}"
    terms = " + ".join(f"{weight:.6g}*{name}" for weight, name in zip(coef, names, strict=True))
    return f"{terms.replace('+ -', '- ')} >= {-intercept + 0.0:.6g}"
