"""`Result.check`: a limit from a sample of a fixed size, after the run."""

from __future__ import annotations

import contextlib
import functools
import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.errors import ArgumentError, Quit, Skip, Undo
from alframe.files.events import Event
from alframe.files.journal import Journal
from alframe.files.samples import SampleFile
from alframe.fingerprint import digest
from alframe.geometry import Array
from alframe.interfaces import Oracle, Query, Question, Role
from alframe.interfaces.question import point_key
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.answers import AnswerReader
from alframe.loop.asking import Workers, as_oracle, ask_oracle, cleaning_up
from alframe.loop.claims import Claim, Passes, SmallError, sample_seed
from alframe.loop.setup import Setup
from alframe.options import require_number, require_whole
from alframe.results.result import Result, Status
from alframe.results.verification import OneSetting, Request, Settings, Verification
from alframe.results.wording import answer_text, counted
from alframe.statistics import binomial

CONTRADICTS = 0.99  # the confidence with which a sample must go against a bound to withdraw it
LIMITS = binomial.lower_limit, binomial.upper_limit


class Withdrawal(NamedTuple):
    """A sample that contradicts a result. The run takes its answers as examples."""

    data: dict[str, Any]
    examples: list[Event]


def stored_withdrawals(journal: Journal, setup: Setup) -> list[Withdrawal]:
    with SampleFile(journal.path) as file:
        found = (
            data for data in file.samples() if "reason" in data and data["terms"] == setup.terms
        )
        return [_withdrawal(data, file.answers(data["key"]).values()) for data in found]


def _withdrawal(data: dict[str, Any], answers: Any) -> Withdrawal:
    given = (a for a in answers if a[1] is not None)
    return Withdrawal(
        data, [Event("example", -1, Question(x, Role.EXAMPLE), None, *rest) for x, *rest in given]
    )


@attrs.frozen(eq=False)
class Verifier:
    """What a result needs of its run to be checked. It can be pickled."""

    terms: str
    seen: int
    """A digest of the points that the rule has seen."""
    noise: float
    answers_are_final: bool
    journal: Path | None
    withdrawals: list[Withdrawal]
    """The learner reads them."""

    def __call__(self, result: Result, request: Request) -> Verification:
        require_whole("n", request.n, 1, 10**7)
        require_number("confidence", request.confidence, 1e-6, 1)
        oracle, findings = as_oracle(request.oracle, request.workers), result.findings
        parts, within = (findings.rule, findings.manifold, result.density, 0.0), request.within
        claim: Claim = SmallError(*parts)
        corners: Sequence[Array] = ()
        if within is not None:
            if len(findings.classes) > 2:
                raise ArgumentError("with more than two classes, none is the one that passes")
            if not isinstance(within, Settings):
                within = OneSetting.at(findings.manifold, within)
            claim, corners = Passes(*parts, within.sample), within.worst_points()
        with SampleFile(self.journal) as file:
            data = self._sample_data(file, oracle, claim, request)
            reuse = self.answers_are_final and within is None
            sample = _Sample(result, claim, corners, data, file, reuse)
            try:
                sample.ask(oracle, request.workers, request.callback)
            except BaseException as error:
                vars(error)["pairs"] = sample.pairs
                raise
            finally:
                reason = self._conclude(result, sample, file)
        limit = binomial.upper_limit(sample.n_mistakes, request.n, request.confidence)
        counts, beside = (request.n, sample.n_mistakes), sample.labels[request.n :]
        failed = [findings.manifold.values(x) for x in sample.points[request.n :][beside != 1]]
        return Verification(limit, request.confidence, *counts, failed, reason, sample.pairs)

    def _sample_data(
        self, file: SampleFile, oracle: Oracle, claim: Claim, request: Request
    ) -> dict[str, Any]:
        """Without a seed it is that of a sample that was cut short, or else a new one."""
        subject = f"{self.terms} {self.seen} {oracle.fingerprint() if self.journal else ''}"
        if request.within is not None:
            subject += f" {digest(claim.drawn(0, 0)[0])}"
        seed = request.seed
        if seed is None:
            unfinished = (
                s for s in file.samples() if s["subject"] == subject and not s["finished"]
            )
            seed = next((sample["seed"] for sample in unfinished), secrets.randbits(63))
        require_whole("seed", seed, 0)
        return {
            "key": f"{sample_seed(f'{subject} {seed}', ()):x}",
            "subject": subject,
            "terms": self.terms,
            "seed": int(seed),
            "points": sample_seed(f"{self.seen} {seed}", ()),
            "n": request.n,
            "within": request.within is not None,
            "finished": False,
        }

    def _conclude(self, result: Result, sample: _Sample, file: SampleFile) -> str | None:
        """Record how the sample stands, and withdraw a bound that it contradicts."""
        data: dict[str, Any] = sample.data | {
            "finished": sample.is_complete,
            "mistakes": sample.n_mistakes,
        }
        if found := self._contradiction(result, sample):
            way_on = "Run the study again: it learns from these answers, and earns a new bound."
            if found[1]:
                way_on = "Run the study again with a version space that assumes less."
            data |= {"reason": f"a check has contradicted the bound: {found[0]}. {way_on}"}
            data |= {"of_proof": found[1]}
            self.withdrawals.append(_withdrawal(data, sample.answers.values()))
            result.withdraw(Status.REFUTED, data["reason"])
        file.describe(data)
        return data.get("reason")

    def _contradiction(self, result: Result, sample: _Sample) -> tuple[str, bool] | None:
        """What goes against the result, and whether it does against a proof's assumption."""
        findings, labels = result.findings, sample.labels
        answered = labels != UNDECIDED
        if findings.proof and not self.noise:
            for row in np.flatnonzero(answered & (findings.proven(sample.points) == 1 - labels)):
                shown = AnswerReader(findings.classes, ()).shown(labels[row])
                text = answer_text(findings.manifold, sample.points[row], shown)
                return f"the oracle gave {text}, against the proof", True
        if result.confidence is None or sample.data["within"]:
            return None
        n_failed, (low, high) = int(np.sum(labels == 0)), result.failure_bounds
        least, most = (f(n_failed, int(answered.sum()), CONTRADICTS) for f in LIMITS)
        if not self.noise and (least > high or most < low):
            return f"{n_failed:,} of {counted(int(answered.sum()), 'random point')} failed", False
        if result.error_bound is None:
            return None
        wrong, n = int(np.sum(answered & (labels != sample.expected))), int(answered.sum())
        flips = self.noise if findings.proof else 0  # an estimate's bound counts them already
        if binomial.lower_limit(wrong, n, CONTRADICTS) <= result.error_bound + flips:
            return None
        text = f"{wrong:,} of {counted(n, 'random point')} were predicted wrongly"
        return f"{text}, where {result.error_bound:.3g} was claimed", bool(flips)


class _Sample:
    """The points of one check, and their answers as they come."""

    def __init__(
        self,
        result: Result,
        claim: Claim,
        corners: Sequence[Array],
        data: dict[str, Any],
        file: SampleFile,
        reuse: bool,
    ) -> None:
        findings, n = result.findings, data["n"]
        self.data, self._file, self._findings = data, file, findings
        self._reader = AnswerReader(findings.classes, findings.spec)
        blocks = [claim.drawn(data["points"], first) for first in range(0, n, claim.block)]
        self.points, self.expected = (
            np.concatenate(part)[:n] for part in zip(*blocks, strict=True)
        )
        self.points = np.vstack([self.points, *corners])
        # Where answers are final, the first draw of a point stands for the later ones.
        firsts: dict[bytes, int] = {}
        self._asked_as = [
            firsts.setdefault(point_key(point), draw) if reuse else draw
            for draw, point in enumerate(self.points)
        ]
        self.answers = {
            draw: stored
            for draw, stored in file.answers(data["key"]).items()
            if draw < len(self.points) and np.allclose(stored[0], self.points[draw], 1e-9, 0)
        }
        file.describe(data)

    @property
    def is_complete(self) -> bool:
        return self.answers.keys() >= set(self._asked_as)

    @property
    def labels(self) -> Array:
        """UNDECIDED where there is no answer."""
        given = {draw: label for draw, (_, label, _) in self.answers.items() if label is not None}
        return np.array([given.get(draw, UNDECIDED) for draw in self._asked_as], dtype=int)

    @property
    def n_mistakes(self) -> int:
        return int(np.count_nonzero(self.labels[: len(self.expected)] != self.expected))

    @property
    def pairs(self) -> list[tuple[Array, Any]]:
        in_order = (self.answers[draw] for draw in sorted(self.answers))
        return [(x, self._reader.shown(y, numbers)) for x, y, numbers in in_order if y is not None]

    def ask(
        self, oracle: Oracle, workers: int, callback: Callable[[Array, Any], object] | None
    ) -> None:
        todo = sorted(set(self._asked_as) - self.answers.keys(), reverse=True)

        def queries(count: int) -> Iterator[Query]:
            findings = self._findings
            for draw in [todo.pop() for _ in todo[:count]]:
                point = self.points[draw]
                yield Query(draw, point, findings.manifold, None, findings.classes, findings.spec)

        def take(query: Query, answer: Callable[[], Any]) -> None:
            try:
                label, numbers = self._reader.read(answer())
            except Skip:
                self.answers[query.id] = query.point, None, None  # a resumed check asks again
            except Undo:
                todo.extend([query.id, *([self.answers.popitem()[0]] if self.answers else [])])
            else:
                self.answers[query.id] = query.point, label, numbers
                self._file.add(self.data["key"], query.id, query.point, label, numbers)
                if callback:
                    callback(query.point, self._reader.shown(label, numbers))

        pool = Workers(oracle, workers)
        with contextlib.suppress(Quit), cleaning_up(oracle):
            while workers == 1 and todo:
                take(query := next(queries(1)), functools.partial(ask_oracle, oracle, query))
            pool.run(lambda: list(queries(workers - len(pool.running))), take)
