"""What a run returns."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from alframe.analysis.design.best import Best, why_none_is_allowed
from alframe.analysis.design.goal import Goal, read_goal
from alframe.analysis.design.space import DesignSpace
from alframe.analysis.edges import Edges, find_edges
from alframe.analysis.failure import FailureProbability, find_failure
from alframe.analysis.findings import Prediction
from alframe.analysis.line import held_at
from alframe.analysis.window import Window
from alframe.analysis.within import Within
from alframe.bounds.bound import Verification
from alframe.errors import ArgumentError
from alframe.files.atomic import write_atomically
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Oracle, names_of
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.archive import Archive
from alframe.loop.asking import as_oracle
from alframe.loop.checking import Check
from alframe.loop.past_checks import shown_checks
from alframe.options import require_number, require_whole
from alframe.report import html, statements
from alframe.report.outcome import Outcome
from alframe.report.plain_data import as_dict
from alframe.tables.memory import named_table
from alframe.wording import layout


@attrs.frozen(eq=False, repr=False, kw_only=True, slots=False)
class Result(Outcome):
    """What a run has learned. Print it for a summary.

    It is data, which only `withdraw` changes. `report`, `as_dict` and `save_report` are views of
    it and of the study's `checks`, and the other methods work out what follows from its rule. Rows
    `X` may be a list, an array or a table.
    """

    _archive: Archive

    @property
    def checks(self) -> list[Verification]:
        """The latest limit from `check` on this classifier, and on each setting or window."""
        return shown_checks(self, self._archive)

    def predict(self, X: Any) -> Prediction:
        """Each row's own answer where it has one, and else the classifier's label.

        Named rows are designs if they leave out a random input or a corner, or if a part has a
        tolerance. `design_space` then says whether each is allowed. Rows without names, and all
        that `classifier` gets, are plain values.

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
        if self.roles.has_designs:
            X = list(X) if isinstance(X, Iterator) else X
            names = names_of(self.findings.manifold)
            if (table := named_table(X, names)) and not self._is_plain(filter(table.has, names)):
                return self._allowed(None, filter(table.has, names)).predict(table)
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
            The values of the other parameters, by name. If it leaves out a random input or a
            corner, or a part has a tolerance, the edges are those of `design_space`.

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
        return find_edges(self._along(name, at), name, at)

    def failure_probability(
        self, at: Mapping[str, Any] | None = None, limit: str | None = None
    ) -> FailureProbability:
        """The probability that a point from the density fails. It costs no run.

        Parameters
        ----------
        at : dict, optional
            Values at which to hold some parameters. Correlated ones follow their distribution
            given these. For a part with a tolerance the value is its mean, and a unit fails if it
            does at any corner that has no value. Under a density other than the manifold's own, the
            rest stay as drawn.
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
        return (
            self._failure
            if at is None and limit is None
            else find_failure(self.findings, self._error, at, limit)
        )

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
            under them with this probability. The window is then that of `design_space`.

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
        return self._window(including, proven, failure_below)

    def design_space(self, *, failure_below: float | None = None) -> DesignSpace:
        """All settings whose units fail seldom enough, at any corner. It costs no run.

        Parameters
        ----------
        failure_below : float, optional
            How often a unit may fail. By default it is that of the run's `design`, or the run's
            own `failure_below`, or ``1 - chance``, or else 0.001.

        Returns
        -------
        DesignSpace

        Raises
        ------
        ArgumentError
            Before the first answer, if the run is refuted, or if the space has no setting.

        Examples
        --------
        >>> import alframe
        >>> part = {"distribution": "normal", "mean": (1, 9), "sd": 0.5}
        >>> space = alframe.manifold("ranges", parameters={"a": part})
        >>> settings = {"spec": {"y": {"min": 4}}, "max_labels": 12, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"y": x[0]}, **settings)
        >>> result.design_space().failure_probability({"a": [4.5]}).round(2).tolist()
        [0.16]
        """
        if self.findings.is_refuted:
            raise ArgumentError("the study is refuted, so it recommends nothing")
        return self._allowed(failure_below)

    def best(
        self,
        *,
        minimize: str | None = None,
        maximize: str | None = None,
        failure_below: float | None = None,
    ) -> Best | None:
        """The best design that the model knows. It costs no run, and is an estimate.

        What is left out comes from the run's `design`. Without any objective it is the highest
        yield. It keeps to steps, choices and constraints, and leaves room for the model's doubt.

        Parameters
        ----------
        minimize, maximize : str, optional
            The name of a measurement or of a setting, or to minimise "failure_probability".
        failure_below : float, optional
            How often a unit may fail, by default as for `design_space`.

        Returns
        -------
        Best or None
            None if no setting is allowed. A warning then gives the least failure that was found.

        Raises
        ------
        ArgumentError
            Before the first answer, if there is no setting, or if the objective is not measured.

        Examples
        --------
        >>> import alframe
        >>> part = {"distribution": "normal", "mean": (1, 9), "sd": 0.5}
        >>> space = alframe.manifold("ranges", parameters={"a": part})
        >>> settings = {"spec": {"y": {"min": 4}}, "max_labels": 12, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"y": x[0], "cost": 2 * x[0]}, **settings)
        >>> round(result.best(minimize="cost", failure_below=0.023).objective)
        10
        """
        wanted = {"minimize": minimize, "maximize": maximize, "failure_below": failure_below}
        if not (best := self._best(goal := read_goal(wanted))):
            risk = goal.or_else(self.goal).risk(self.settings)
            warnings.warn(why_none_is_allowed(self.findings, risk), stacklevel=2)
        return best

    def tolerances(self, at: Mapping[str, Any] | None = None) -> dict[str, FailureProbability]:
        """For each parameter that scatters, the probability of failure with that scatter halved.

        It costs no run. The tolerance that is most worth tightening comes first. Counts and
        choices are left out.

        Parameters
        ----------
        at : dict, optional
            A value for each setting. By default it is those of `best`.

        Returns
        -------
        dict
            It maps each name to a `FailureProbability`, and is empty if the run is refuted.

        Raises
        ------
        ArgumentError
            If nothing scatters, or a setting has no value.

        Examples
        --------
        >>> import alframe
        >>> part = {"distribution": "normal", "mean": (1, 9), "sd": 0.5}
        >>> space = alframe.manifold("ranges", parameters={"a": part})
        >>> settings = {"spec": {"y": {"min": 4}}, "max_labels": 12, "seed": 0}
        >>> result = alframe.learn(space, lambda x: {"y": x[0]}, **settings)
        >>> round(result.tolerances(at={"a": 4.5})["a"].estimate, 2)
        0.02
        """
        if at is None and self.roles.chosen and (best := self._best(Goal())):
            at = best.values
        held_at(self.findings.manifold, at)
        return self._tolerances(at or {})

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
        within: Mapping[str, Any] | Within | None = None,
        confidence: float = 0.95,
        seed: int | None = None,
        workers: int = 1,
        callback: Callable[[Array, Any], object] | None = None,
    ) -> Verification:
        """Ask at `n` random points, for a limit on the error that assumes nothing.

        The first check has the exact binomial limit. A further one of the same classifier, setting
        or window adds its points to the earlier ones, and its limit holds however often you check.
        If the run has a journal, the answers are kept there, and a check that was cut short
        resumes. A check that contradicts this result's bound or proof withdraws it, here and in
        the journal. So does a check of a design at which far more runs fail than the model expects.

        Parameters
        ----------
        oracle : callable, Oracle or str
            As for `learn`.
        n : int
            How many points to draw. One that is left unanswered, or at which the oracle raises,
            counts as a mistake.
        within : mapping, Best or Window, optional
            Limit how often runs fail there, in place of the error. A mapping gives a value to each
            parameter, and that setting is repeated; parameters with a distribution may be left
            out, and stay random. `best` gives such a setting. Each unit is run at all
            corners that have no value. A window is sampled, and asked at its worst points too.
        confidence : float
            The probability with which the limit holds.
        seed : int, optional
            With the same `n` and oracle, it repeats a check at no cost. The first check's seed
            chooses the points, together with all that the classifier has seen.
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
            If the oracle raises, or fails eight times in a row. The answers so far are in the
            error's ``pairs``.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> result = alframe.learn(space, lambda x: x[0] > 0.3, max_labels=20, seed=0)
        >>> result.check(lambda x: x[0] > 0.3, n=100, seed=0).limit < 0.05
        True
        """
        require_whole("n", n, 1, 10**7)
        require_number("confidence", confidence, 1e-6, 1)
        if seed is not None:
            require_whole("seed", seed, 0)
            seed = int(seed)
        check = Check(self, self._archive, within)
        return check.run(as_oracle(oracle, workers), int(n), confidence, seed, workers, callback)

    def report(self, at: Mapping[str, Any] | None = None) -> str:
        """The summary, with the limits that bind, the window, the safest point and more.

        Parameters
        ----------
        at : dict, optional
            A design, whose probability of failure and tolerances it then gives.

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
        return layout(statements.report(self, self.checks, at))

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
        return as_dict(self, self.checks)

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
        write_atomically({Path(path): html.page(self, self.checks, title)})

    def _repr_html_(self) -> str:
        return html.framed(self, self.checks)

    def __repr__(self) -> str:
        return layout(statements.summary(self))
