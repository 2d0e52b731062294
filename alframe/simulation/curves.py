"""Learning curves, summed up over trials."""

from __future__ import annotations

import collections
import csv
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.simulation.trials import Trial


@attrs.frozen(eq=False)
class Curve:
    """One quantity over the trials, at each number of labels. NaN where a trial had no value."""

    mean: Array
    """The mean."""
    std: Array
    """The sample standard deviation."""
    min: Array
    """The least value."""
    max: Array
    """The greatest value."""


@attrs.frozen(eq=False, repr=False)
class Simulation:
    """What `simulate` returns. Print it for the values after the last label."""

    labels: Array
    """The numbers of labels at which the curves were read."""
    curves: Mapping[str, Curve]
    """A `Curve` for each of these names.

    - ``diameter`` bounds the angle between two possible normals. For ``"simplex"`` it is the
      longest edge.
    - ``radius`` is the proven angle between the learned normal and the true one.
    - ``angle`` is the real angle between them.
    - ``bound:DENSITY`` is the proven error.
    - ``error:DENSITY`` is the share of the test points that are predicted wrongly.

    Angles are in radians, and on a product the largest over the factors. A second density of one
    kind is named like ``von-mises-2``. A run that ends early keeps its last values. Where any trial
    has no guarantee, the diameter, the radius and the bounds are NaN.
    """
    statuses: Mapping[str, int]
    """How many trials ended with each status."""
    escapes: int
    """In how many trials a true normal was ever outside its certified radius."""
    seed: int
    """It repeats the simulation."""

    @property
    def trials(self) -> int:
        """How many trials there were."""
        return sum(self.statuses.values())

    def __repr__(self) -> str:
        ended = ", ".join(f"{count:,} {status}" for status, count in self.statuses.items())
        lines = [f"{self.trials:,} trials with seed {self.seed}, ended as: {ended}"]
        if self.escapes:
            lines.append(f"the truth left the certified radius in {self.escapes:,} of them")
        width = max(20, *map(len, self.curves))
        heading = f"after {self.labels[-1]:,} labels".ljust(width)
        lines.append(heading + "".join(f"{name:>11}" for name in attrs.fields_dict(Curve)))
        for name, curve in self.curves.items():
            last = (values[-1] for values in attrs.astuple(curve))
            cells = ("none" if np.isnan(value) else f"{value:.3g}" for value in last)
            lines.append(name.ljust(width) + "".join(cell.rjust(11) for cell in cells))
        return "\n".join(lines)

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Write to `path` a row for each number of labels, with columns such as `radius:mean`."""
        columns = {"labels": self.labels} | {
            f"{name}:{statistic}": values
            for name, curve in self.curves.items()
            for statistic, values in attrs.asdict(curve).items()
        }
        with Path(path).open("w", newline="", encoding="utf-8") as file:
            rows = zip(*(values.tolist() for values in columns.values()), strict=True)
            csv.writer(file).writerows([list(columns), *rows])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write everything to `path`, as NumPy's .npz."""
        with Path(path).open("wb") as file:
            np.savez_compressed(
                file,
                labels=self.labels,
                names=list(self.curves),
                curves=[attrs.astuple(curve) for curve in self.curves.values()],
                statuses=list(self.statuses),
                counts=list(self.statuses.values()),
                escapes=self.escapes,
                seed=str(self.seed),  # it may not fit 64 bits
            )

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Simulation:
        """Read what `save` wrote to `path`. Any other file raises `ArgumentError`."""
        try:
            with Path(path).open("rb") as file, np.load(file, allow_pickle=False) as data:
                curves = (Curve(*rows) for rows in data["curves"])
                return Simulation(
                    data["labels"],
                    dict(zip(data["names"].tolist(), curves, strict=True)),
                    dict(zip(data["statuses"].tolist(), data["counts"].tolist(), strict=True)),
                    int(data["escapes"]),
                    int(data["seed"].item()),
                )
        except OSError as error:
            raise ArgumentError(f"cannot load a simulation: {error}") from None
        except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile):
            raise ArgumentError(f"{path} is not a simulation that alframe saved") from None


def summarise(
    trials: Iterable[Trial], names: Sequence[str], labels: Array, seed: int
) -> Simulation:
    """Welford's running moments, in the trials' order, so that no trial has to be kept."""
    mean, squares = np.zeros((2, len(names), len(labels)))
    least, greatest = np.full_like(mean, np.inf), np.full_like(mean, -np.inf)
    statuses: collections.Counter[str] = collections.Counter()
    escapes = 0
    for trial in trials:
        statuses[trial.status] += 1
        escapes += trial.escaped
        step = trial.curves - mean
        mean += step / statuses.total()
        squares += step * (trial.curves - mean)
        least, greatest = np.minimum(least, trial.curves), np.maximum(greatest, trial.curves)
    std = np.sqrt(squares / max(statuses.total() - 1, 1))
    curves = dict(zip(names, map(Curve, mean, std, least, greatest), strict=True))
    return Simulation(labels, curves, dict(statuses), escapes, seed)
