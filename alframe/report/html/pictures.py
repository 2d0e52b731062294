"""The report's pictures as plain data, which the template turns into SVG."""

from __future__ import annotations

import base64
import math
import struct
import zlib
from collections.abc import Iterator
from typing import NamedTuple

import attrs
import numpy as np

from alframe.analysis.findings import Findings
from alframe.analysis.window import Window
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Reach
from alframe.interfaces.rule import UNDECIDED
from alframe.report.extents import MOST_TICKS, Extent, extents
from alframe.report.outcome import Outcome
from alframe.report.slices import MOST_SLICES, Slice, choose_slices, conflict_points
from alframe.wording import values_text

NO, YES, OUTSIDE = "#d55e00", "#0072b2", "#d9d9d9"  # told apart by colour-blind readers too
UNANSWERED = "#333333"
CLASSES = (NO, YES, "#009e73", "#cc79a7", "#332288", "#e69f00", "#56b4e9", "#882255", "#999933")
PREDICTED, PROVEN = 0.2, 0.5  # the strength of a colour
MOST_PARAMETERS = 100
BLOCKS, BLOCK = 40, 8  # along each side of a slice, and the pixels along each side of one
NEAR = 0.08  # of each range, within which an answer is shown on a slice
MOST_MARKS = 300
MOST_READINGS = 400


class Side(NamedTuple):
    label: str
    ticks: list[tuple[float, str]]
    """Each at a share of the side's length."""


class Mark(NamedTuple):
    x: float
    y: float
    colour: str
    is_round: bool
    is_conflict: bool


class Picture(NamedTuple):
    """A slice. Places are shares of its width and of its height, from the lower left."""

    across: Side
    up: Side | None
    image: str
    marks: list[Mark]
    window: list[tuple[float, float, float, float]]
    """Rectangles, as left, right, bottom and top."""
    held: str


class Curve(NamedTuple):
    name: str
    kind: str
    places: list[tuple[float, float]]


class Chart(NamedTuple):
    across: Side
    up: Side
    curves: list[Curve]


def legend(findings: Findings) -> Iterator[tuple[str, str]]:
    """A colour and its meaning."""
    kinds = {"predicted": PREDICTED} | ({"proven": PROVEN} if findings.proof else {})
    for word, colour in zip(findings.words, CLASSES, strict=False):
        for kind, strength in kinds.items():
            yield f"#{bytes(_tint(colour, strength)).hex()}", f"{kind} {word}"
    if len(findings.missed):
        yield f"#{bytes(_tint(UNANSWERED, PROVEN)).hex()}", "predicted to get no answer"


def slices(result: Outcome, window: Window | None, at: dict[str, object] | None) -> list[Picture]:
    findings, conflict = result.findings, conflict_points(result)
    manifold = findings.manifold
    findings.require_answers()
    if manifold.reach is Reach.FINITE or manifold.point_size > MOST_PARAMETERS:
        raise ArgumentError("this space has no slices to draw")
    if len(findings.words) > len(CLASSES):
        raise ArgumentError(f"at most {len(CLASSES)} classes can be drawn")
    cuts = choose_slices(findings, extents(result, conflict), at, None, conflict, MOST_SLICES)
    if window and not at and len({cut.columns for cut in cuts}) == len(cuts):
        middle = zip(cuts[0].extents, window.middle, strict=True)
        anchor = np.array([extent.rounded(float(extent.share(x))) for extent, x in middle])
        anchor = anchor if window.contains(anchor[None])[0] else window.middle
        cuts = [attrs.evolve(cut, anchor=anchor) for cut in cuts]
    return [_picture(result, cut, window) for cut in cuts]


def _padded(extent: Extent) -> Extent:
    """With room for the first and the last step."""
    steps = extent.axis.count if extent.axis else 0
    low, high = extent.at(np.array([0, 1]) + np.array([-0.5, 0.5]) / max(steps - 1, 1)).tolist()
    return attrs.evolve(extent, low=low, high=high) if steps else extent


def _picture(result: Outcome, cut: Slice, window: Window | None) -> Picture:
    findings = result.findings
    shown = [_padded(cut.extents[column]) for column in cut.columns]

    def places(points: Array) -> Array:
        shares = [each.share(points[:, k]) for each, k in zip(shown, cut.columns, strict=True)]
        return np.column_stack([*shares, np.full(len(points), 0.5)])[:, :2]

    pairs = [*result.history.pairs, *result.conflict]
    points, labels = np.array([x for x, _ in pairs]), findings.labels_of(y for _, y in pairs)
    given, shares = len(pairs) - len(result.conflict), places(points)
    is_shown = (cut.distances(points) <= NEAR) | (np.arange(len(pairs)) >= given)
    rows = np.flatnonzero(is_shown & (np.abs(shares - 0.5) <= 0.5).all(axis=1))[-MOST_MARKS:]
    marks = [
        Mark(shares[k, 0], shares[k, 1], CLASSES[labels[k]], labels[k] != 0, k >= given)
        for k in rows
    ]
    missed = places(findings.missed[cut.distances(findings.missed) <= NEAR])
    missed = missed[(np.abs(missed - 0.5) <= 0.5).all(axis=1)][-MOST_MARKS:]
    marks += [Mark(x, y, UNANSWERED, False, False) for x, y in missed]
    values, manifold = findings.manifold.values(cut.anchor), findings.manifold
    if not manifold.box_axes:
        values = {cut.extents[column].name: float(cut.anchor[column]) for column in cut.held}
    held = {name: x for name, x in values.items() if all(name != each.name for each in shown)}
    across, up = [*map(_side, shown), None][:2]
    assert across
    outline = list(_outline(cut, shown, window)) if window else []
    return Picture(across, up, _image(findings, cut, shown), marks, outline, values_text(held))


def _outline(
    cut: Slice, shown: list[Extent], window: Window
) -> Iterator[tuple[float, float, float, float]]:
    inside = window.middle
    inside[cut.held] = cut.anchor[cut.held]
    if not window.contains(inside[None])[0]:
        return
    stretches = [[(0.0, 1.0)], [(0.0, 1.0)]]
    for side, extent in enumerate(shown):
        if limits := window.limits.get(extent.name):
            pairs = [[extent.choices.index(x)] * 2 for x in limits] if extent.choices else [limits]
            steps = extent.axis.count if extent.axis else 0
            spare = np.array([-0.5, 0.5]) / steps if steps else 0
            ends = np.clip(extent.share(np.array(pairs, dtype=float)) + spare, 0, 1)
            stretches[side] = [(low, high) for low, high in ends.tolist()]
    yield from ((*across, *up) for across in stretches[0] for up in stretches[1])


def _image(findings: Findings, cut: Slice, shown: list[Extent]) -> str:
    """Only the blocks that a boundary touches are worked out pixel by pixel."""
    from scipy.ndimage import maximum_filter, minimum_filter

    count = len(findings.words)

    def kinds(points: Array) -> Array:
        found = findings.predicted(points) + count * (findings.proven(points) != UNDECIDED)
        found = np.where(findings.is_answerable(points), found, 2 * count + 1)
        return np.where(findings.manifold.contains(points), found, 2 * count)

    def grid(size: int) -> Array:
        return cut.points([extent.at((np.arange(size) + 0.5) / size) for extent in shown])

    block = BLOCK // 2 if findings.proof or findings.is_costly else BLOCK
    coarse = kinds(grid(BLOCKS)).reshape((BLOCKS,) * len(shown))
    mixed = (maximum_filter(coarse, 3) != minimum_filter(coarse, 3)) | (len(shown) == 1)
    pixels, mixed = (np.kron(x, np.ones((block,) * len(shown), dtype=int)) for x in (coarse, mixed))
    if mixed.any():
        pixels[mixed > 0] = kinds(grid(BLOCKS * block)[mixed.ravel() > 0])
    palette = [_tint(colour, x) for x in (PREDICTED, PROVEN) for colour in CLASSES[:count]]
    palette += [_tint(OUTSIDE, 1), _tint(UNANSWERED, PROVEN)]
    png = _png(np.atleast_2d(pixels)[::-1], np.array(palette))
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _tint(colour: str, strength: float) -> Array:
    full = np.array(list(bytes.fromhex(colour[1:])))
    return np.asarray(255 - strength * (255 - full), dtype=np.uint8)


def _png(pixels: Array, palette: Array) -> bytes:
    """With a palette, and no filter on any row."""
    header = struct.pack(">IIBBBBB", *pixels.shape[::-1], 8, 3, 0, 0, 0)
    rows = zlib.compress(np.pad(pixels, ((0, 0), (1, 0))).astype(np.uint8).tobytes())
    chunks = b"IHDR" + header, b"PLTE" + palette.tobytes(), b"IDAT" + rows, b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def _side(extent: Extent) -> Side:
    axis = extent.axis
    if axis and 0 < axis.count <= MOST_TICKS:
        values = axis.value_at(np.arange(axis.count))
    elif axis and extent.choices:
        values = np.arange(0.0, axis.count, math.ceil(axis.count / MOST_TICKS))
    else:
        values = _round_values(extent)
    shares = extent.share(values).tolist()
    names = [extent.choices[int(x)] if extent.choices else f"{x + 0.0:.9g}" for x in values]
    ticks = [(x, name) for x, name in zip(shares, names, strict=True) if -1e-9 <= x <= 1 + 1e-9]
    return Side(extent.label, ticks)


def _round_values(extent: Extent) -> Array:
    low, high = extent.low, extent.high
    if extent.log and high > 8 * low:
        powers = np.arange(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1.0)
        if high < 100 * low:
            return np.outer(10**powers, [1, 2, 5]).ravel()
        return np.asarray(10 ** powers[:: math.ceil(len(powers) / 7)])
    unit = 10.0 ** math.floor(math.log10((high - low) / 5))
    unit *= next(factor for factor in (1, 2, 5, 10) if (high - low) / (unit * factor) <= 5.5)
    return np.arange(math.floor(low / unit), math.ceil(high / unit) + 1) * unit


def history(result: Outcome) -> Chart | None:
    """The bound and the estimate by the number of runs, where either was read."""
    past = result.history
    series = {
        ("proven bound", "proof")
        if result.findings.proof
        else ("bound", "confidence"): past.bounds,
        ("the model's estimate", "estimate"): np.maximum(past.estimates, 1e-4),
    }
    if result.findings.proof and result.confidence:
        series = {("bound", "confidence") if k[1] == "proof" else k: v for k, v in series.items()}
    read = {key: np.flatnonzero(values > 0) for key, values in series.items()}
    if sum(map(len, read.values())) < 2:
        return None
    least = min(series[key][rows].min() for key, rows in read.items() if len(rows))
    up = Extent(
        "probability of a wrong prediction", 10.0 ** math.floor(math.log10(least / 2)), 1, True
    )
    across, curves = Extent("runs", 0, max(len(past), 5), False), []
    for key, rows in read.items():
        if len(rows):
            rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_READINGS).astype(int))]
            x, y = across.share(rows + 1), np.minimum(up.share(series[key][rows]), 1)
            curves.append(Curve(*key, list(zip(x.tolist(), y.tolist(), strict=True))))
    return Chart(_side(across), _side(up), curves)
