"""The four interfaces that plugins implement, their capabilities, and what they exchange."""

from alframe.interfaces.axis import Axis
from alframe.interfaces.context import Context, Turn
from alframe.interfaces.density import Density, DensityFunction
from alframe.interfaces.directions import Directions, PlaneBound, require_directions, with_planes
from alframe.interfaces.hypotheses import Converging, Hypotheses, Proving, Searching
from alframe.interfaces.manifold import Adaptable, Manifold, Reach, Rows, names_of, read_rows
from alframe.interfaces.oracle import FactorOracle, FunctionOracle, Oracle, Query
from alframe.interfaces.question import Answer, Question, Role, Vote
from alframe.interfaces.rule import Proof, Rule
from alframe.interfaces.scores import SCORE_SPAN, NormalScores, in_scores, random_columns
from alframe.interfaces.spec import Limit
from alframe.interfaces.version_space import VersionSpace

__all__ = [
    "SCORE_SPAN",
    "Adaptable",
    "Answer",
    "Axis",
    "Context",
    "Converging",
    "Density",
    "DensityFunction",
    "Directions",
    "FactorOracle",
    "FunctionOracle",
    "Hypotheses",
    "Limit",
    "Manifold",
    "NormalScores",
    "Oracle",
    "PlaneBound",
    "Proof",
    "Proving",
    "Query",
    "Question",
    "Reach",
    "Role",
    "Rows",
    "Rule",
    "Searching",
    "Turn",
    "VersionSpace",
    "Vote",
    "in_scores",
    "names_of",
    "random_columns",
    "read_rows",
    "require_directions",
    "with_planes",
]
