"""What a run returns."""

from __future__ import annotations

import enum
import functools
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.classifier import Classifier
from alframe.errors import ArgumentError
from alframe.files.atomic import write_atomically
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Oracle, random_columns
from alframe.interfaces.rule import UNDECIDED
from alframe.results import html, text
from alframe.results.edges import Edges, find_edges
from alframe.results.failure import FailureProbability, failure_of
from alframe.results.findings import Findings, Prediction
from alframe.results.history import History
from alframe.results.importance import find_importance
from alframe.results.modes import FailureMode, find_modes
from alframe.results.plain_data import as_dict
from alframe.results.provenance import Provenance
from alframe.results.safest import Safest, find_safest
from alframe.results.shares import Shares
from alframe.results.verification import Request, Settings, Verification
from alframe.results.window import Window, find_window


class Status(enum.StrEnum):
    """How a run stands. Each is also its name as text."""

    RUNNING = "running"
    """There are more questions to ask."""
    CERTIFIED = "certified"
    """The goal is reached."""
    EXCEEDED = "exceeded"
    """The probability of failure is shown to be above `failure_below`."""
    BUDGET = "budget"
    """`max_labels` is spent. Any bound still holds."""
    PRECISION = "precision"
    """No further question can help. Any bound still holds."""
    REFUTED = "refuted"
    """The answers contradict what was assumed or claimed. There is no bound."""


class Suspect(NamedTuple):
    """An answer that is worth asking again."""

    id: int | None
    """Of its query, as `Learner.undo` takes it. An example has none."""
    point: Array
    """Where it was given."""
    label: Any
    """What was answered."""


@attrs.frozen(eq=False, repr=False, kw_only=True, slots=False)
class Result:
    """What a run has learned. Print it for a summary.

    It is data: `report`, `as_dict` and `save_report` are views of it, and the other methods work
    out what follows from its rule. Rows `X` may be a list, an array or a table.
    """

    status: Status
    """How the run stands."""
    reason: str
    """Why the run ended, and what to do about it."""
    error_bound: float | None
    """The most that the probability of a wrong prediction can be; None without a guarantee."""
    failure_bounds: tuple[float, float]
    """With `failure_below`, the least and the most that the probability of failure can be."""
    confidence: float | None
    """The probability that the bound holds; None where it always does, given the assumptions."""
    premise: str | None
    """What follows "certified if": a shape, or that answers repeat, where a check reused some."""
    assumptions: tuple[str, ...]
    """All that a bound rests on."""
    estimated_error: float | None
    """The model's own guess, which is no bound; None where there is none."""
    unseen: float | None
    """How large a wrongly predicted part could well have gone unseen. It is no bound.

    Where parameters have distributions, it counts only parts that reach into the tails.
    """
    n_labels: int
    """How many answers were taken. Examples and skips do not count."""
    n_audited: int
    """How many proven labels the audit has tested."""
    n_checked: int
    """How many random points the bound rests on, asked or not."""
    mistakes: Mapping[str, int]
    """Among those, by kind: "wrong yes", "wrong no", "wrong class" and "unanswered"."""
    n_failed: int
    """Questions at which the oracle failed. The next run asks those again that have no answer."""
    notes: tuple[str, ...]
    """What changed since the journal was last written, and what is set aside."""
    classifier: Classifier
    """What predicts. A bound on the error is about this one."""
    density: Density
    """Under which errors and probabilities are measured."""
    history: History
    """Every answer, in order."""
    conflict: tuple[tuple[Array, Any], ...]
    """When refuted, the (point, label) pairs that showed it."""
    suspects: tuple[Suspect, ...]
    """The answers that are most likely wrong, the worst first.

    For a refuted plane they are those without which the rest fit a plane, or above 128 dimensions
    just the `conflict`.
    """
    settings: Mapping[str, Any]
    """The run's goals, its seed and its other numeric settings."""
    provenance: Provenance
    """The method, the oracle, the dates and the units, for a report."""
    findings: Findings
    """The rule, the proof and the answers, from which the methods below work."""
    _verifier: Callable[[Result, Request], Verification]

    @property
    def radii(self) -> tuple[float, ...] | None:
        """For proven planes, the most that each factor's normal can be off, in radians."""
        proof = self.findings.proof
        return proof.attributes().get("radii") if proof else None

    @functools.cached_property
    def masses(self) -> Shares:
        """How the density divides among labels, verdicts and limits."""
        return Shares.under(self.density, self.findings)

    @functools.cached_property
    def _failure(self) -> FailureProbability:
        failure, (low, high) = failure_of(self), self.failure_bounds
        if (low, high) == (0, 1):
            return failure
        return attrs.evolve(failure, low=low, high=high, confidence=self.confidence)

    @property
    def stated_failure(self) -> FailureProbability | None:
        """The failure probability where summaries show it unasked, as for random inputs."""
        findings = self.findings
        is_known = findings.informed and self.status != "refuted" and len(findings.classes) <= 2
        is_wanted = random_columns(findings.manifold) or "failure_below" in self.settings
        return self._failure if is_known and is_wanted else None

    @functools.cached_property
    def safest(self) -> Safest | None:
        """The passing point with most room around it, or None if none is predicted to pass."""
        return find_safest(self.findings)

    def predict(self, X: Any) -> Prediction:
        """Each row's own answer where it has one, and else the classifier's label.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        Prediction
            The `labels`, and as `sources` how each is known.

        Raises
        ------
        ArgumentError
            If the rows do not fit the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
        >>> labels, sources = result.predict([[0.123], [0.876]])
        >>> labels.tolist(), sources.tolist()
        ([False, True], ['proven', 'proven'])
        """
        findings, points = self.findings.read(X)
        return findings.prediction(points)

    def certain(self, X: Any) -> Array:
        """Which rows have a proven label. That rests on `assumptions`, but on no density.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        array of bool
            It is False outside the space, and everywhere if the run has no proof.

        Raises
        ------
        ArgumentError
            If the rows do not fit the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
        >>> result.certain([[0.8], [1.5]]).tolist()
        [True, False]
        """
        findings, points = self.findings.read(X)
        return np.asarray(findings.proven(points) != UNDECIDED)

    def verdicts(self, X: Any) -> Array:
        """Each row's proven label, as text.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        array of str
            It has "yes", "no" or a class where that is proven, and else "undecided".

        Raises
        ------
        ArgumentError
            If the rows do not fit the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
        >>> result.verdicts([[0.1], [0.3], [0.8]]).tolist()
        ['no', 'undecided', 'yes']
        """
        findings, points = self.findings.read(X)
        return np.asarray(np.array([*findings.words, "undecided"])[findings.proven(points)])

    def edges(self, name: str, at: Mapping[str, Any] | None = None) -> Edges:
        """Where the label changes along one parameter. It costs no run.

        Parameters
        ----------
        name : str
            The parameter to vary.
        at : dict, optional
            The values of the other parameters, by name.

        Returns
        -------
        Edges
            A list with an `Edge` for each crossing, from low to high. It is empty where one label
            is predicted all along, and its `doubted` and `unexplored` say how far to trust that.

        Raises
        ------
        ArgumentError
            For an unknown name, or a value that is missing or outside the space.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
        >>> (edge,) = result.edges("a")
        >>> edge.no <= 0.3 < edge.yes, round(edge.estimate, 1)
        (True, 0.3)
        """
        return find_edges(self.findings, name, at)

    @property
    def shares(self) -> dict[str, float]:
        """About how much of the density is proven "yes", proven "no" and "undecided"."""
        return dict(self.masses.proven)

    @property
    def limits(self) -> dict[str, float]:
        """With a spec, about how much of the density is predicted to fail on each limit."""
        failure = self.stated_failure
        return dict((failure and failure.limits) or self.masses.failing)

    def failure_probability(
        self, at: Mapping[str, Any] | None = None, limit: str | None = None
    ) -> FailureProbability:
        """The probability that a point from the density fails. It costs no run.

        Parameters
        ----------
        at : dict, optional
            Values at which to hold some parameters. Correlated ones follow their distribution
            given these. Under a density other than the manifold's own, the rest stay as drawn.
        limit : str, optional
            Count only the failures on a measurement's limits, by its name, or on one limit, as
            `limits` writes it.

        Returns
        -------
        FailureProbability
            The model's `estimate` and `likely` range, the `reliability_index`, the estimate for
            each of the `limits`, and any bound as `low`, `high` and `confidence`.

        Raises
        ------
        ArgumentError
            Before the first answer, with more than two classes, or for an unknown name.

        Examples
        --------
        >>> import alframe
        >>> load = {"distribution": "normal", "mean": 10, "sd": 1}
        >>> space = alframe.manifold("ranges", parameters={"load": load})
        >>> settings = {"spec": {"stress": {"max": 28}}, "max_labels": 12, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"stress": 2 * x[0]}, **settings)
        >>> round(result.failure_probability().reliability_index, 1)
        4.0
        """
        return self._failure if at is None and limit is None else failure_of(self, at, limit)

    def window(
        self,
        including: Mapping[str, Any] | None = None,
        *,
        proven: bool | None = None,
        failure_below: float | None = None,
    ) -> Window | None:
        """The largest box of settings in which everything passes. It costs no run.

        It keeps to steps, choices and constraints, and its limits are rounded inward. Unless it is
        proven, it keeps back from the boundary by two of the model's standard deviations. It also
        keeps out of where the oracle is predicted to give no answer.

        Parameters
        ----------
        including : dict, optional
            For some parameters, by name, a value or a list of values that the window must hold.
        proven : bool, optional
            True gives only a proven window, and False the predicted one. By default a proven one
            is given unless its widths are under half of the predicted one's.
        failure_below : float, optional
            Parameters with distributions stay random, and each setting in the window may fail
            under them with this probability. By default it is the run's `failure_below`, or
            ``1 - chance``, or else 0.001.

        Returns
        -------
        Window or None
            None if no box is found, or if the run is refuted. `report` then says why.

        Raises
        ------
        ArgumentError
            Before the first answer, with more than two classes or 100 parameters, or if the space
            has no parameter with a range.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
        >>> settings = {"spec": {"total": {"max": 1}}, "max_labels": 20, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"total": sum(x)}, **settings)
        >>> low, high = result.window(including={"a": 0.8}).limits["b"]
        >>> low, round(high, 1)
        (0.0, 0.2)
        """
        if including is None and proven is None and failure_below is None:
            return self._window
        return find_window(self, including, proven, failure_below)

    @functools.cached_property
    def _window(self) -> Window | None:
        return find_window(self)

    @functools.cached_property
    def importance(self) -> dict[str, float]:
        """Each parameter's share in what decides pass or fail, largest first, as the model sees it.

        The shares add up to 1. They are measured where the density meets the boundary, so for
        random inputs they are FORM's importance factors. Without a boundary the dict is empty.

        Raises
        ------
        ArgumentError
            Before the first answer, with more than two classes or 200 parameters, or if the space
            has no parameters with ranges or distributions.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
        >>> settings = {"spec": {"y": {"max": 1.5}}, "max_labels": 20, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"y": x @ [1, 2]}, **settings)
        >>> {name: round(share, 1) for name, share in result.importance.items()}
        {'b': 0.8, 'a': 0.2}
        """
        return find_importance(self.findings, self.density)

    @functools.cached_property
    def failure_modes(self) -> list[FailureMode]:
        """Each distinct way to fail, most probable first: by limit, and by separate region.

        They are the model's estimate. One with under 0.0001 of the first's probability is left
        out. `FailureMode` has an example.

        Raises
        ------
        ArgumentError
            As `importance` does.
        """
        return find_modes(self.findings, self.density)

    def nearest_limit(self, X: Any) -> Array:
        """With a spec, the limit that each row is predicted to keep least well.

        Parameters
        ----------
        X : list, array or table
            The rows. Where the space has names, columns are matched by name.

        Returns
        -------
        array of str
            The limits, as `limits` writes them.

        Raises
        ------
        ArgumentError
            If the rows do not fit the space, or the run has learned no measurements.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> spec = {"y": {"min": 0.2, "max": 0.8}}
        >>> result = alframe.learn(space, lambda x: {"y": x[0]}, spec=spec, max_labels=10, seed=0)
        >>> result.nearest_limit([[0.1], [0.9]]).tolist()
        ['y >= 0.2', 'y <= 0.8']
        """
        findings, points = self.findings.read(X)
        nearest = by_blocks(lambda block: findings.margins(block).argmin(axis=1), points)
        return np.asarray(np.array([str(limit) for limit in self.findings.spec])[nearest])

    def check(
        self,
        oracle: Oracle | Callable[[Array], Any] | str,
        n: int = 300,
        *,
        within: Mapping[str, Any] | Settings | None = None,
        confidence: float = 0.95,
        seed: int | None = None,
        workers: int = 1,
        callback: Callable[[Array, Any], object] | None = None,
    ) -> Verification:
        """Ask at `n` random points, for a limit on the error that assumes nothing.

        The limit is the exact binomial one. If the run has a journal, the answers are kept there,
        and a check that was cut short resumes. A check that contradicts this result's bound or
        proof withdraws it, here and in the journal.

        Parameters
        ----------
        oracle : callable, Oracle or str
            As for `learn`.
        n : int
            How many points to draw. One that is left unanswered counts as a mistake.
        within : mapping or Window, optional
            Limit how often runs fail there, in place of the error. A mapping gives a value to each
            parameter, and that setting is repeated; parameters with a distribution may be left
            out, and stay random. A window is sampled, and asked at its worst corners too.
        confidence : float
            The probability with which the limit holds.
        seed : int, optional
            Repeats a sample. The points also depend on all that the classifier has seen, so it is
            never checked on its own examples.
        workers : int
            How many points are asked at once.
        callback : callable, optional
            Called with each point and its answer.

        Returns
        -------
        Verification

        Raises
        ------
        OracleError
            If the oracle raises. The answers so far are in the error's ``pairs``.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, max_labels=20, seed=0)
        >>> result.check(lambda x: x[0] > 0.3, n=100, seed=0).limit < 0.05
        True
        """
        return self._verifier(self, Request(oracle, n, within, confidence, seed, workers, callback))

    def withdraw(self, status: Status, reason: str) -> None:
        """Give up every bound and proof, in place, so that no one goes on reading "certified".

        Parameters
        ----------
        status : Status
            How the run stands from now on.
        reason : str
            Why, for its user.
        """
        kept = {field.name: vars(self)[field.name] for field in attrs.fields(Result)}
        kept |= {"status": status, "reason": reason, "error_bound": None, "confidence": None}
        kept |= {
            "failure_bounds": (0.0, 1.0),
            "premise": None,
            "assumptions": (),
            "findings": attrs.evolve(self.findings, proof=None),
        }
        vars(self).clear()
        vars(self).update(kept)

    def report(self) -> str:
        """The summary, with the limits that bind, the window, the safest point and more.

        Returns
        -------
        str

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
        >>> "certified" in result.report()
        True
        """
        return text.report(self)

    def as_dict(self) -> dict[str, Any]:
        """The summary as plain data, which the commands print with ``--json``.

        Returns
        -------
        dict
            It holds only what JSON can.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, **settings)
        >>> result.as_dict()["status"]
        'certified'
        """
        return as_dict(self)

    def save_report(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the study as one HTML file, which needs no network. A notebook shows the same.

        It gives the answer and what that rests on, the window, importance, failure modes, slices
        through the region, every run, and what is needed to repeat the study. What does not apply
        is left out, and so are the oracle's arguments.

        Parameters
        ----------
        path : str or path
            The file. One that exists is replaced.
        title : str, optional
            The page's heading.

        Raises
        ------
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import alframe, pathlib, tempfile
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, max_labels=20, seed=0)
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     result.save_report(path := pathlib.Path(folder, "report.html"), title="Bench 3")
        ...     "<h1>Bench 3</h1>" in path.read_text("utf-8")
        True
        """
        if not isinstance(path, str | os.PathLike):
            raise ArgumentError(f"path must be the name of a file, not {path!r:.80}")
        write_atomically({Path(path): html.page(self, title)})

    def _repr_html_(self) -> str:
        return html.framed(self)

    def __repr__(self) -> str:
        return text.summary(self)
