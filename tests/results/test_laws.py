"""What holds for every result, whichever features meet in its study."""

import contextlib
import html
import json
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

import alframe
from alframe.report.html import page
from alframe.wording import probability

# Each kind of parameter, and how its value becomes a share from 0 to 1.
KINDS = {
    "range": ((2, 6), lambda x: (x - 2) / 4),
    "log": ({"low": 1, "high": 100, "log": True}, lambda x: np.log10(x) / 2),
    "steps": ({"low": 0, "high": 8, "step": 1}, lambda x: x / 8),
    "choices": ({"choices": ["p", "q", "r"]}, lambda x: x / 2),
    "normal": ({"distribution": "normal", "mean": 0, "sd": 1}, lambda x: 0.5 + x / 8),
    "lognormal": ({"distribution": "lognormal", "mean": 1, "sd": 0.2}, lambda x: ndtr(x - 1)),
}
READINGS = {
    "number": lambda y: y,
    "steps": lambda y: np.round(y, 1),
    "series": lambda y: y * np.array([0.7, 1, 0.9]),
    "clipped": lambda y: np.clip(y, 0.3, 0.75),
    "gaps": lambda y: np.nan if y > 0.8 else y,
}
METHODS = ["smooth", "smooth", "smooth", "monotone", "convex", "polytope", "posterior", "model"]
ROUNDING = 1 + 1e-9


@dataclass
class Study:
    kinds: list
    reading: str | None
    level: float
    n_limits: int
    scatter: str | None
    trouble: str | None
    method: str
    runs: int
    seed: int

    def run(self):
        names = [f"x{column}" for column in range(len(self.kinds))]
        parameters = {name: KINDS[kind][0] for name, kind in zip(names, self.kinds, strict=True)}
        limits = [("y", {"max": self.level}), ("z", {"min": 0.1, "max": self.level + 0.1})]
        self.spec, self.missed = dict(limits[: self.n_limits]), []
        self.rng = np.random.default_rng(self.seed)
        ordered = [name for name, kind in zip(names, self.kinds, strict=True) if kind != "choices"]
        options = {"hurts": ordered} if self.method == "monotone" else {}
        return alframe.learn(
            alframe.manifold("ranges", parameters=parameters),
            self.answer,
            spec=self.spec if self.reading else None,
            chance=0.8 if self.scatter == "stated" else None,
            version_space=alframe.version_space(self.method, **options),
            max_labels=self.runs,
            seed=self.seed,
        )

    def answer(self, point):
        shares = [KINDS[kind][1](x) for kind, x in zip(self.kinds, point, strict=True)]
        if self.trouble == "chance" and self.rng.random() < 0.15:
            raise alframe.Failure("busy")
        if self.trouble in ("crash", "skip") and shares[0] < 0.2:
            self.missed.append(point)
            raise (alframe.Failure if self.trouble == "crash" else alframe.Skip)("not here")
        y, z = np.mean(shares), (shares[-1] + np.mean(shares)) / 2
        y, z = np.array([y, z]) + bool(self.scatter) * self.rng.normal(0, 0.05, 2)
        if not self.reading:
            return bool(y <= self.level)
        return {"y": READINGS[self.reading](y), "z": z}


@st.composite
def studies(draw):
    method = draw(st.sampled_from(METHODS))
    scatters = [None, "stated", "unstated"] if method == "smooth" else [None, None, "unstated"]
    return Study(
        kinds=draw(st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=3)),
        reading=draw(st.sampled_from([None, *READINGS])),
        level=draw(st.sampled_from([0.4, 0.6, 0.7])),
        n_limits=draw(st.integers(1, 2)),
        scatter=draw(st.sampled_from(scatters)),
        trouble=draw(st.sampled_from([None, "crash", "skip", "chance"])),
        method=method,
        runs=draw(st.sampled_from([30, 12, 4])),
        seed=draw(st.integers(0, 1000)),
    )


def if_it_applies(view):
    with contextlib.suppress(alframe.ArgumentError):
        return view()


def advice_keeps_out(study, result):
    """Of every point that failed or got no answer, where a point always does the same."""
    past, window = result.history, if_it_applies(result.window)
    if study.scatter or study.trouble == "chance" or result.status == "refuted":
        return
    bad = np.vstack([past.points[~past.labels], *study.missed])
    if window and window.failure_probability is None:
        assert not (len(bad) and window.contains(bad).any())
    if (safest := result.safest) and not result.roles.scattering:
        assert not (bad == safest.point).all(axis=1).any()


def probabilities_are_coherent(study, result):
    failure = result.failure_probability()
    assert 0 <= failure.likely[0] <= failure.estimate <= failure.likely[1] <= 1
    assert failure.unanswered <= failure.likely[1]
    if parts := list(failure.limits.values()):
        assert max(parts) / ROUNDING <= failure.estimate <= sum(parts) * ROUNDING
    assert all(mode.probability <= 1.2 * failure.estimate for mode in result.failure_modes)
    if not study.trouble:
        assert failure.unanswered == 0


def edges_lie_in_their_ranges(study, result):
    values = result.classifier.manifold.values(result.history.points[0])
    for name, kind in zip(values, study.kinds, strict=True):
        others = {other: value for other, value in values.items() if other != name}
        for edge in () if kind == "choices" else result.edges(name, others):
            assert edge.likely[0] <= edge.estimate <= edge.likely[1]


def the_classifier_agrees_with_itself(study, result):
    classifier, past = result.classifier, result.history
    predicted = classifier.predict(past.points)
    if hasattr(classifier, "predict_proba"):
        assert (np.choose(predicted, classifier.predict_proba(past.points).T) > 0.49).all()
    if hasattr(classifier, "chance"):
        assert np.array_equal(classifier.pass_rate(past.points) >= classifier.chance, predicted)
    elif study.method == "smooth" and not study.scatter:
        doubted = {suspect.id for suspect in result.suspects}
        assert set(np.compress(predicted != past.labels, past.ids)) <= doubted
        assert len(doubted) <= 1


def views_agree(study, result):
    data = json.loads(json.dumps(result.as_dict(), allow_nan=False))
    text, markup = " ".join(result.report().split()), html.unescape(page(result, []).decode())
    assert text.startswith(f"status {data['status']}") and data["reason"] in markup
    assert f"labels {data['n_labels']}" in text and f"after {data['n_labels']} run" in markup
    if failure := data["failure_probability"]:
        for view in (text, markup):
            assert probability(failure["likely"][1]) in view
            assert not failure["unanswered"] or probability(failure["unanswered"]) in view
    if window := if_it_applies(result.window):
        assert all(span in text and span in markup for span in window.spans.values())
    if data["n_unanswered"] and data["status"] != "refuted":
        assert "no answer" in text and "no answer" in markup


LAWS = [
    advice_keeps_out,
    probabilities_are_coherent,
    edges_lie_in_their_ranges,
    the_classifier_agrees_with_itself,
    views_agree,
]


@pytest.mark.slow
@settings(max_examples=min(2 * settings.default.max_examples, 400))
@given(studies())
def test_every_result_obeys_the_laws(study):
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuntimeWarning)
        try:
            result = study.run()
        except alframe.ArgumentError as refusal:
            assert study.method != "smooth", refusal  # which takes every study
            return
        except alframe.OracleError as error:
            assert study.trouble or study.reading == "gaps"
            result = error.result
        for law in LAWS if result.n_labels else ():
            law(study, result)
