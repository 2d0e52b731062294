"""The paper's six experiments."""

from __future__ import annotations

import attrs

from alframe.simulation import Simulation, simulate

TRIALS, QUICK_TRIALS = 1000, 20
TEST_POINTS = 50_000
VON_MISES = {"name": "von-mises", "kappa": 2.0, "peaks": 2}  # the paper does not give its kappa


@attrs.frozen
class Experiment:
    manifold: str
    dim: int
    max_labels: int

    @property
    def on_torus(self) -> bool:
        return self.manifold == "torus"

    @property
    def name(self) -> str:
        return f"{'T' if self.on_torus else 'S'}{self.dim}"

    @property
    def start(self) -> int:
        """The labels that find the first simplex on every factor: one for each coordinate."""
        return 2 * self.dim if self.on_torus else self.dim + 1

    def run(self, trials: int, seed: int, workers: int | None, progress: bool) -> Simulation:
        return simulate(
            {"name": self.manifold, "dim": self.dim},
            version_space="simplex",
            density=[VON_MISES] if self.on_torus else ["uniform", "aspherical"],
            per_factor=self.on_torus,
            max_labels=self.max_labels,
            trials=trials,
            test_points=TEST_POINTS,
            seed=seed,
            workers=workers,
            progress=progress,
        )


# On a sphere, enough labels for a uniform bound below 1e-3; on a torus, for eight halvings.
EXPERIMENTS = (
    Experiment("sphere", 9, 120),
    Experiment("sphere", 29, 450),
    Experiment("sphere", 49, 800),
    Experiment("sphere", 79, 1400),
    Experiment("torus", 5, 50),
    Experiment("torus", 10, 100),
)
