"""What alframe raises, and the signals an oracle may raise to steer a run."""

from __future__ import annotations

from typing import Any


class AlframeError(Exception):
    """The base of every error that alframe raises."""


class ArgumentError(AlframeError, ValueError):
    """A bad argument, option, answer or file. Nothing was changed."""


class OutsideError(ArgumentError):
    """A well-formed point that is not in the space. As an example it is set aside."""


class PluginError(AlframeError):
    """A plugin cannot be registered."""


class JournalError(AlframeError):
    """A journal cannot be opened or written. What it already holds is unharmed."""


class OracleError(AlframeError):
    """The oracle gave no answer. From `learn`, it carries the labels gathered so far."""

    result: Any = None
    """From `learn`, the `Result` of the answers so far."""
    learner: Any = None
    """From `learn`, the `Learner` that took them."""


class AnswerError(OracleError, ArgumentError):
    """An answer is not of the kind that the run takes. It can be told again."""


class Skip(AlframeError):
    """Raised by an oracle: this question cannot be answered, so ask another.

    It is never asked again, and windows keep out of its place. `learn` counts it against
    `max_labels`, and after 200 skips in a row a run ends as ``precision``.
    """


class Failure(Skip):
    """Raised by an oracle: it broke down at this question, and the run should go on.

    The result counts it in `n_failed`. It may be tried again after the next answer. If it keeps
    failing, windows keep out of its place, and the next run that has work to do asks it again.
    Eight failures in a row end `learn` with an `OracleError`, as any other exception does at once.
    """


class Undo(AlframeError):
    """Raised by an oracle: withdraw the previous answer, and ask its question again."""


class Quit(AlframeError):
    """Raised by an oracle: stop asking and return the result so far. A journal can resume it."""
