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
    """Asks where a classifier is least sure, for any number of classes. It proves nothing.

    It is the default for a pool with categories, text or sparse rows, or with more than two
    classes. With `error`, its classifier is checked on random points.

    Parameters
    ----------
    estimator : classifier or str, optional
        A scikit-learn classifier or pipeline, or the name of one of scikit-learn's classifiers, as
        a study file needs. The default is kernel ridge regression, with a width and a ridge that
        are chosen from the labels.
    settings : dict, optional
        Passed to the estimator's `set_params`.
    encoded : bool, optional
        With False the estimator sees the rows as they were given, and with True the encoded
        numbers. By default it sees the rows if it can read them, and the numbers if it was given by
        name.

    Notes
    -----
    It looks at 4,096 random rows for each question, and a batch passes over near-copies. A class
    without a label is never predicted.

    Only clones of the estimator are fitted. They get the run's seed where `random_state` is None,
    and their `OneHotEncoder` and `OrdinalEncoder` accept unseen categories. Until the estimator can
    be fitted, the built-in classifier stands in.

    `Classifier.save` writes only the built-in classifier of dense rows, and the file holds the
    labelled rows. Store any other with ``joblib.dump``.

    Examples
    --------
    >>> import alframe
    >>> pool = alframe.manifold("pool", rows=[[kilos] for kilos in range(30)])
    >>> sizes = ["small", "medium", "large"]
    >>> settings = {"version_space": "model", "classes": sizes, "max_labels": 15, "seed": 0}
    >>> result = alframe.learn(pool, lambda x: sizes[int(x[0] // 10)], **settings)
    >>> result.classifier.predict([[3], [15], [27]]).tolist()
    ['small', 'medium', 'large']
    """

    estimator: Any = None
    settings: Mapping[str, Any] | None = None
    encoded: bool | None = None
    _own: Estimator | None = attrs.field(init=False, repr=False, default=None)

    takes_any_point: ClassVar[bool] = True
    multiclass: ClassVar[bool] = True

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
