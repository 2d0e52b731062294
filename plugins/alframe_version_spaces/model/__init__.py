"""Learns with a classifier, the built-in one or the user's own, for any number of classes."""

from collections.abc import Mapping
from typing import Any, ClassVar

import attrs

import alframe
from alframe_version_spaces.model.estimators import Estimator, named, require_classifier
from alframe_version_spaces.model.kernel import KernelRule
from alframe_version_spaces.model.labelling import Labelling

ALFRAME_API = 1


@attrs.frozen(eq=False)
class Model(alframe.VersionSpace):
    """Asks where a classifier is least sure. It proves nothing.

    `estimator` is a scikit-learn classifier or pipeline, or the name of one of scikit-learn's
    own; by default it is kernel ridge regression. `settings` are passed to its `set_params`.
    With `encoded` it sees the manifold's coordinates in place of the rows as they were given,
    which is the default for a name, and for an estimator that cannot read those rows.
    """

    estimator: Any = None
    settings: Mapping[str, Any] | None = None
    encoded: bool | None = None
    _own: Estimator | None = attrs.field(init=False, repr=False, default=None)

    guaranteed: ClassVar[bool] = False
    takes_any_point: ClassVar[bool] = True
    multiclass: ClassVar[bool] = True
    default_for: ClassVar[alframe.Reach | None] = alframe.Reach.FINITE

    def __attrs_post_init__(self) -> None:
        if not isinstance(self.encoded, bool | None):
            raise alframe.ArgumentError(f"encoded must be True or False, not {self.encoded!r}")
        if self.estimator is None:
            if self.settings is not None or self.encoded is False:
                raise alframe.ArgumentError("settings and encoded=False need an estimator")
            return
        by_name = isinstance(self.estimator, str)
        template = named(self.estimator) if by_name else self.estimator
        template = require_classifier(template, {} if self.settings is None else self.settings)
        encoded = by_name if self.encoded is None else self.encoded
        object.__setattr__(self, "_own", Estimator(template, encoded))

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        return None

    def begin(self, manifold: alframe.Manifold, context: alframe.Context) -> alframe.Hypotheses:
        own = self._own
        if (
            own
            and self.encoded is None
            and not own.encoded
            and _may_hold_more_than_numbers(manifold)
        ):
            own = own.suited_to(context)
        return Labelling(context, own)

    @classmethod
    def load_rule(cls, manifold: alframe.Manifold, data: Any) -> alframe.Rule:
        return KernelRule.load(manifold, data)


def _may_hold_more_than_numbers(manifold: alframe.Manifold) -> bool:
    return manifold.reach is alframe.Reach.FINITE and not alframe.with_planes(manifold)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"model": Model}
