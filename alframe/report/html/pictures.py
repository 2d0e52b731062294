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

from alframe.analysis.window import Window
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Axis, Reach
from alframe.report.colours import BANDS, EXCLUDED, NO, NO_ANSWER, OTHERS, YES
from alframe.report.extents import Extent
from alframe.report.outcome import Outcome
from alframe.report.slices import NEAR, UNANSWERED, Marks, Slice, choose_slices
from alframe.wording import values_text

CLASSES = (NO, YES, *OTHERS[:7])
PREDICTED, PROVEN = 0.2, 0.5  # the strength of a colour
BLOCKS, BLOCK = 40, 8  # along each side of a slice, and the pixels along each side of one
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


def legend(cut: Slice) -> Iterator[tuple[str, str]]:
    """A colour and its meaning."""
    if cut.levels:
        yield from zip(BANDS, cut.band_names, strict=False)
        return
    findings = cut.findings
    kinds = {"predicted": PREDICTED} | ({"proven": PROVEN} if findings.proof else {})
    for word, colour in zip(findings.words, CLASSES, strict=False):
        for kind, strength in kinds.items():
            yield f"#{bytes(_tint(colour, strength)).hex()}", f"{kind} {word}"
    if len(findings.missed):
        yield f"#{bytes(_tint(NO_ANSWER, PROVEN)).hex()}", "predicted to get no answer"


class Gallery(NamedTuple):
    pictures: list[Picture]
    legend: list[tuple[str, str]]
    condition: str | None
    """Of a design space, what its settings are predicted to do."""


def slices(result: Outcome, window: Window | None, at: dict[str, object] | None) -> Gallery:
    findings = result.findings
    findings.require_answers()
    if findings.manifold.reach is Reach.FINITE:
        raise ArgumentError("this space has no slices to draw")
    if len(findings.words) > len(CLASSES):
        raise ArgumentError(f"at most {len(CLASSES)} classes can be drawn")
    cuts = choose_slices(result, at, of_settings=True)
    view = cuts[0].view
    if window and len(window.middle) != len(view.extents):  # `at` holds a random input
        window = None
    if window and not (at or len(view.through)) and len({c.columns for c in cuts}) == len(cuts):
        middle = zip(view.extents, window.middle, strict=True)
        anchor = np.array([extent.rounded(float(extent.share(x))) for extent, x in middle])
        anchor = anchor if window.holds(anchor) else window.middle
        moved = (attrs.evolve(cut, anchor=anchor) for cut in cuts)
        cuts = [cut.sharpened() if cut.held else cut for cut in moved]
    pictures = [_picture(cut, window) for cut in cuts]
    return Gallery(pictures, list(legend(cuts[0])), view.design.condition if view.design else None)


def _picture(cut: Slice, window: Window | None) -> Picture:
    shown = [side.padded() for side in cut.sides]

    def drawn(marks: Marks, is_conflict: bool = False) -> Iterator[Mark]:
        shares = [each.share(x) for each, x in zip(shown, marks.places.T, strict=True)]
        places = np.column_stack([*shares, np.full(len(marks.labels), 0.5)])[:, :2]
        is_shown = (np.abs(places - 0.5) <= 0.5).all(axis=1)
        is_shown &= is_conflict | (marks.distances <= NEAR)
        for row in np.flatnonzero(is_shown)[-MOST_MARKS:]:
            (x, y), label = places[row], marks.labels[row]
            colour = NO_ANSWER if label == UNANSWERED else CLASSES[label]
            yield Mark(x, y, colour, label > 0, is_conflict)

    marks = [*drawn(cut.marks(cut.view.pairs)), *drawn(cut.missed)]
    marks += drawn(cut.marks(cut.view.conflict), is_conflict=True)
    chosen = cut.recommended
    marks += drawn(Marks(chosen, np.ones(len(chosen), int), np.zeros(len(chosen))), True)
    up = _side(shown[1]) if len(shown) > 1 else None
    outline = list(_outline(cut, shown, window)) if window else []
    held = values_text(cut.held_values)
    return Picture(_side(shown[0]), up, _image(cut, shown), marks, outline, held)


def _outline(
    cut: Slice, shown: list[Extent], window: Window
) -> Iterator[tuple[float, float, float, float]]:
    inside = window.middle
    inside[cut.held] = cut.anchor[cut.held]
    if not window.holds(inside):
        return
    stretches = [[(0.0, 1.0)], [(0.0, 1.0)]]
    for side, extent in enumerate(shown):
        if limits := window.limits.get(extent.name):
            choices = extent.axis.choices
            pairs = [[choices.index(x)] * 2 for x in limits] if choices else [limits]
            steps = extent.axis.count
            spare = np.array([-0.5, 0.5]) / steps if steps else 0
            ends = np.clip(extent.share(np.array(pairs, dtype=float)) + spare, 0, 1)
            stretches[side] = [(low, high) for low, high in ends.tolist()]
    yield from ((*across, *up) for across in stretches[0] for up in stretches[1])


def _image(cut: Slice, shown: list[Extent]) -> str:
    findings, count = cut.findings, len(cut.findings.words)
    stride = BLOCK // 2 if findings.proof or findings.is_costly else BLOCK
    shares = (np.arange(BLOCKS * stride) + 0.5) / (BLOCKS * stride)
    labels, is_proven = cut.regions(values := [extent.at(shares) for extent in shown], stride)
    palette = [_tint(colour, x) for x in (PREDICTED, PROVEN) for colour in CLASSES[:count]]
    if cut.levels:
        palette, labels = (
            [_tint(c, 1) for c in BANDS],
            np.where(labels < 0, labels, cut.bands(values)),
        )
    palette += [_tint(NO_ANSWER, PROVEN), _tint(EXCLUDED, 1)]  # the two negative labels
    png = _png(((labels + count * is_proven) % len(palette))[::-1], np.array(palette))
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
    names = extent.steps or {x: f"{x + 0.0:.9g}" for x in _round_values(extent.shown).tolist()}
    ticks = zip(extent.share(np.array(list(names))).tolist(), names.values(), strict=True)
    return Side(extent.label, [(x, name) for x, name in ticks if -1e-9 <= x <= 1 + 1e-9])


def _round_values(axis: Axis) -> Array:
    low, high = axis.low, axis.high
    if axis.log and high > 8 * low:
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
    lowest = 10.0 ** math.floor(math.log10(least / 2))
    up = Extent("probability of a wrong prediction", Axis(lowest, 1, log=True))
    across, curves = Extent("runs", Axis(0, max(len(past), 5))), []
    for key, rows in read.items():
        if len(rows):
            rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_READINGS).astype(int))]
            x, y = across.share(rows + 1), np.minimum(up.share(series[key][rows]), 1)
            curves.append(Curve(*key, list(zip(x.tolist(), y.tolist(), strict=True))))
    return Chart(_side(across), _side(up), curves)
