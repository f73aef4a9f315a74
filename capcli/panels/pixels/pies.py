"""Trace the slices of pies and rings."""

import math
from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from capcli.documents.ocr.strips import Pixels
from capcli.documents.sheet import Mark
from capcli.panels.pixels.canvas import as_colour, extremes, morphed, odd, polygon, stretches

SMALLEST = 5  # ems across
ROUND, ON_RIM = 0.025, 0.75  # of the radius, by which this share of the outline is off a circle at most
STEPS = 720  # around the rim
RINGS = (0.72, 0.78, 0.84, 0.9, 0.95)  # of the radius, where a ring has its colour too
FLAT, SAME = 12, 24  # levels within one slice, and between two
THINNEST = 4  # steps


def slices_in(pixels: Pixels, em: float) -> Iterator[Mark]:
    marked = morphed(extremes(pixels)[0] < 238, cv2.MORPH_CLOSE, odd(0.3 * em), odd(0.3 * em))
    solid = morphed(marked, cv2.MORPH_OPEN, odd(0.6 * em), odd(0.6 * em))
    for outline in cv2.findContours(solid.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        if cv2.contourArea(outline) > math.pi * (SMALLEST * em / 2) ** 2 and (circle := _circle(outline[:, 0])):
            yield from _slices(pixels, *circle)


def _circle(outline: Pixels) -> tuple[float, float, float] | None:
    """Its centre and radius. JPEG's specks and the lines to labels cling to the rim, and are left out."""
    points, kept = outline.astype(np.float64), np.ones(len(outline), bool)
    for share in (3 * ROUND, ROUND, ROUND):
        terms = np.column_stack([2 * points[kept], np.ones(kept.sum())])
        x, y, _ = np.linalg.lstsq(terms, (points[kept] ** 2).sum(axis=1), rcond=None)[0].tolist()
        distances = np.hypot(*(points - (x, y)).T)
        radius = float(np.median(distances))
        kept = abs(distances - radius) < share * radius
        if kept.mean() < ON_RIM:
            return None
    return x, y, radius


def _slices(pixels: Pixels, x: float, y: float, radius: float) -> list[Mark]:
    """None unless the colour is flat along each ray and changes in steps, as it does in no photograph."""
    turns = np.arange(STEPS) * math.tau / STEPS
    columns, rows = (centre + radius * np.outer(RINGS, wave(turns)) for centre, wave in ((x, np.cos), (y, np.sin)))
    rings = cv2.remap(pixels, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR).astype(int)
    rim = np.median(rings, axis=0)
    changes = abs(np.roll(rim, 1, axis=0) - np.roll(rim, -1, axis=0)).max(axis=1)
    first = int(changes.argmax())
    is_flat = (changes < FLAT) & (np.sort(abs(rings - rim).max(axis=2), axis=0)[-2] < FLAT)
    rim, is_flat = np.roll(rim, -first, axis=0), np.roll(is_flat, -first)
    runs: list[tuple[int, int]] = []
    for start, end in (run for run in stretches(is_flat) if run[1] - run[0] >= THINNEST):
        if runs and abs(rim[start + 1] - rim[runs[-1][1] - 2]).max() < FLAT:
            start = runs.pop()[0]
        runs.append((start, end))
    colours = [np.median(rim[start:end], axis=0) for start, end in runs]
    are_even = all(
        np.percentile(abs(rim[a:b] - c).max(axis=1), 80) < FLAT for (a, b), c in zip(runs, colours, strict=True)
    )
    are_apart = all(abs(one - other).max() > SAME for one, other in pairwise(colours))
    if len(runs) < 2 or sum(end - start for start, end in runs) < 0.88 * STEPS or not (are_even and are_apart):
        return []
    bounds = [(before[1] + after[0] - 1) / 2 for before, after in pairwise([(0, runs[-1][1] - STEPS), *runs])]
    marks = []
    for (low, high), colour in zip(pairwise([*bounds, bounds[0] + STEPS]), colours, strict=True):
        arc = (first + np.linspace(low, high, round((high - low) / 10) + 3)) * math.tau / STEPS
        points = np.vstack([(0, 0), np.column_stack([np.cos(arc), np.sin(arc)])]) * radius + (x + 0.5, y + 0.5)
        marks.append(polygon(points, as_colour(colour), curved=True))
    return marks
