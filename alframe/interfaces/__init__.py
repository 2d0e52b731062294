"""The four interfaces that plugins implement, and what they exchange."""

from alframe.interfaces.axis import Axis
from alframe.interfaces.context import Context, Turn
from alframe.interfaces.density import Density
from alframe.interfaces.domain import Reach
from alframe.interfaces.hypotheses import Hypotheses, Strategy
from alframe.interfaces.manifold import Manifold
from alframe.interfaces.oracle import Oracle, Query
from alframe.interfaces.question import Answer, Question, Role, Vote
from alframe.interfaces.rule import Proof, Rule
from alframe.interfaces.scores import SCORE_SPAN, NormalScores, in_scores, random_columns
from alframe.interfaces.spec import Limit

__all__ = [
    "SCORE_SPAN",
    "Answer",
    "Axis",
    "Context",
    "Density",
    "Hypotheses",
    "Limit",
    "Manifold",
    "NormalScores",
    "Oracle",
    "Proof",
    "Query",
    "Question",
    "Reach",
    "Role",
    "Rule",
    "Strategy",
    "Turn",
    "Vote",
    "in_scores",
    "random_columns",
]
