"""`alframe demo grid`."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import typer

import alframe
from alframe.cli.app import emit
from alframe.cli.demo.power_flow import power_flow
from alframe.geometry import Array
from alframe.interfaces.spec import read_spec

Simulator: TypeAlias = Callable[[Array], dict[str, Array]]

SITES = {"bus5": 5, "bus10": 10, "bus14": 14}
LOW, HIGH = -2, 8  # megawatts
SPEC = {"voltage": {"min": 0.95, "max": 1.05, "unit": "p.u."}, "loading": {"max": 100, "unit": "%"}}
GOAL = 0.01
TRUTH = 50_000  # settings on which the true error is measured
INSIDE = 5_000  # settings on which the window is tested
PER_MEGAWATT = 5  # columns of the map

OPENING = f"""\
How much power can a grid take? Three sites each feed {LOW} to {HIGH} MW into the CIGRE
medium-voltage benchmark grid. A setting passes if every voltage stays within 5% and
nothing is overloaded. alframe sees only what each run of the power flow measures.
"""
CLOSING = "To try your own simulator, start with `alframe init`."


def learn_the_grid(seed: int, as_json: bool) -> alframe.Result:
    if not as_json:
        typer.echo(OPENING)
    simulate = power_flow(list(SITES.values()))
    feed_in = {"low": LOW, "high": HIGH, "unit": "MW"}
    space = alframe.manifold("ranges", parameters=dict.fromkeys(SITES, feed_in))

    def run_power_flow(point: Array) -> dict[str, Array]:
        return {name: rows[0] for name, rows in simulate(point[None]).items()}

    result = alframe.learn(
        space, run_power_flow, spec=SPEC, error=GOAL, seed=seed, progress=not as_json
    )
    settings = space.sample(TRUTH, np.random.default_rng(seed))
    true_error = float(np.mean(result.classifier.predict(settings) != _passes(simulate, settings)))
    sites = {name: _capacity(result, simulate, name) for name in SITES}
    window, report = result.window(), _save_report(result)
    ending = [CLOSING, f"The whole study is in one page: {report}"]
    parts = [_verdict(result, true_error), _map(result), _table(sites)]
    parts += [_window(window, simulate), iter(ending)]
    data = result.as_dict() | {"true_error": true_error, "sites": sites}
    data |= {"window": window and window.data(), "report": str(report)}
    emit(as_json, data, "\n\n".join(map("\n".join, parts)))
    return result


def _save_report(result: alframe.Result) -> Path:
    """In a new folder, so that a demo leaves the user's own alone."""
    path = Path(tempfile.mkdtemp(prefix="alframe-demo-"), "report.html")
    result.save_report(path, title="How much power can the grid take?")
    return path


def _window(window: alframe.Window | None, simulate: Simulator) -> Iterator[str]:
    if window is None:
        yield "No window was found."
        return
    yield f"The window, in which all three sites may vary at once ({window.source}):"
    yield from (f"{name:>7}  {span}" for name, span in window.spans.items())
    failing = np.sum(~_passes(simulate, window.sample(INSIDE, np.random.default_rng(0))))
    yield f"The power flow fails at {failing:,} of {INSIDE:,} random settings in it."


def _passes(simulate: Simulator, settings: Array) -> Array:
    measured = simulate(settings)
    kept = np.hstack([limit.margins(measured) >= 0 for limit in read_spec(SPEC)])
    return np.asarray(kept.all(axis=1))


def _capacity(result: alframe.Result, simulate: Simulator, site: str) -> dict[str, Any]:
    """The most that one site can feed in while the others feed nothing."""
    line = np.outer(np.arange(0, HIGH, 0.002), [name == site for name in SITES])
    learned = line[result.classifier.predict(line)].max(axis=0, initial=0)
    true = line[_passes(simulate, line)].max()
    limit = str(result.nearest_limit(learned)[0])
    return {"learned": float(learned.max()), "true": float(true), "limit": limit}


def _verdict(result: alframe.Result, true_error: float) -> Iterator[str]:
    checked = result.history.roles.count("check")
    yield f"status      {result.status}: {result.reason}"
    yield f"runs        {result.n_labels - checked} to learn the region, and {checked} to check it"
    if result.error_bound is not None:
        bound = np.ceil(1e4 * result.error_bound) / 1e4
        yield (
            f"bound       at most {100 * bound:g}% of all settings are predicted wrongly, with "
            f"confidence {result.confidence}"
        )
    wrong = f"wrong at {true_error * TRUTH:,.0f} of {TRUTH:,} other settings"
    yield f"true error  {100 * true_error:.2g}%: {wrong}, each put to the power flow"


def _map(result: alframe.Result) -> Iterator[str]:
    first, second, third = SITES
    across = np.linspace(LOW, HIGH, (HIGH - LOW) * PER_MEGAWATT + 1)
    yield f"Predicted to pass (#) with {third} at 0 MW:"
    for up in range(HIGH, LOW - 1, -1):
        passing = result.classifier.predict([[x, up, 0] for x in across])
        yield f"{second * (up == HIGH):>7} {up:>2} {''.join(np.where(passing, '#', '.'))}"
    ticks = "".join(f"{x:>{2 * PER_MEGAWATT}}" for x in range(LOW, HIGH + 1, 2))
    yield f"  {ticks}  {first}"


def _table(sites: dict[str, dict[str, Any]]) -> Iterator[str]:
    yield "The most that a site can feed in alone:"
    yield "         estimate      true   nearest limit"
    for name, site in sites.items():
        yield f"{name:>7}{site['learned']:>7.2f} MW{site['true']:>7.2f} MW   {site['limit']}"
