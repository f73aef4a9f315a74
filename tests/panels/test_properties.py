"""What must not change a reading, and what must not make it large."""

import io
import random
from functools import partial

import numpy as np
import pikepdf
import pytest
from matplotlib.colors import hsv_to_rgb
from reportlab.pdfgen.canvas import Canvas

from tests.panels.paper import drawn, panels_in, points, values, write_paper

NAMES = ("Control", "Low dose", "High dose")
PLACES = {"line": [0, 2, 4, 6, 8], "scatter": [0, 2, 4, 6, 8], "bar": ["Liver", "Heart", "Lung", "Skin", "Gut"]}


def draw(axes, kind, data, colours):
    for number, (name, heights, colour) in enumerate(zip(NAMES, data, colours, strict=True)):
        if kind == "bar":
            axes.bar(np.arange(5) + 0.27 * (number - 1), heights, 0.27, color=colour, label=name)
            axes.set_xticks(range(5), PLACES[kind])
        else:
            axes.plot(PLACES[kind], heights, "-" if kind == "line" else "o", color=colour, label=name)
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)


@pytest.mark.parametrize("seed", range(3))
def test_scaling_moving_or_recolouring_gives_the_same_values(tmp_path, seed):
    chance, kind = random.Random(seed), list(PLACES)[seed]
    unit = 10 ** chance.randint(-2, 4)
    data = [[unit * chance.uniform(1, 9) for _ in range(5)] for _ in NAMES]
    charts, places = [], []
    for _ in range(3):
        hue = chance.random()
        colours = [
            hsv_to_rgb(((hue + turn / 3) % 1, chance.uniform(0.5, 1), chance.uniform(0.5, 0.9))) for turn in range(3)
        ]
        charts.append(drawn(partial(draw, kind=kind, data=data, colours=colours)))
        width = chance.uniform(150, 420)
        left, foot = chance.uniform(70, 540 - width), chance.uniform(350, 380)
        places.append((left, foot, left + width, foot + 0.7 * width))
    true = {name: points(PLACES[kind], heights) for name, heights in zip(NAMES, data, strict=True)}
    read = panels_in(write_paper(tmp_path / "paper.pdf", charts, places))
    assert [[(panel["kind"], values(panel)) for panel in panels] for panels in read] == [[(kind, true)]] * 3


def with_axes(page, x, y, side, size):
    """From 0 to 10 on both."""
    page.setFont("Helvetica", size)
    page.setLineWidth(size / 20)
    page.rect(x, y, side, side)
    for value in (0, 5, 10):
        at = side * value / 10
        page.lines([(x + at, y, x + at, y - size / 3), (x, y + at, x - size / 3, y + at)])
        page.drawCentredString(x + at, y - 1.3 * size, str(value))
        page.drawRightString(x - size / 2, y + at - size / 3, str(value))


def plot_of(operators):
    file = io.BytesIO()
    page = Canvas(file, (300, 300))
    with_axes(page, 30, 30, 250, 9)
    page.save()
    with pikepdf.open(file) as chart:
        chart.pages[0].contents_add(chart.make_stream(b"0 0 1 rg 0 0 1 RG " + operators))
        chart.save(file := io.BytesIO())
    return file


@pytest.mark.slow
def test_a_line_of_a_million_points_is_thinned_and_keeps_its_shape(tmp_path):
    x = np.linspace(0, 10, 1_000_000)
    corners = (30 + 25 * np.column_stack([x, 5 + 4 * np.sin(x)])).tolist()
    line = b"30 155 m " + b"".join(b"%.4f %.4f l\n" % (x, y) for x, y in corners) + b"S"
    ((panel,),) = panels_in(write_paper(tmp_path / "paper.pdf", [plot_of(line)]))
    x, y = np.transpose(values(panel)[None])
    assert 20 < len(x) <= 200 and y == pytest.approx(5 + 4 * np.sin(x), abs=0.03)


@pytest.mark.slow
def test_a_million_markers_give_a_sample(tmp_path):
    x, noise = np.random.default_rng(0).uniform((1, -0.5), (9, 0.5), (1_000_000, 2)).T
    corners = (29 + 25 * np.column_stack([x, x + noise])).tolist()
    markers = b"".join(b"%.2f %.2f 2 2 re f\n" % (x, y) for x, y in corners)
    ((panel,),) = panels_in(write_paper(tmp_path / "paper.pdf", [plot_of(markers)]))
    x, y = np.transpose(values(panel)[None])
    assert panel["kind"] == "scatter" and len(x) == 500 and np.ptp(x) > 7.9 and abs(y - x).max() < 0.52


def test_a_hundred_panels_are_read_in_order(tmp_path):
    file = io.BytesIO()
    page = Canvas(file, (410, 410))
    for number in range(100):
        x, y = 10 + 40 * (number % 10), 370 - 40 * (number // 10)
        page.setStrokeColor("black")
        with_axes(page, x, y, 28, 3)
        page.setStrokeColor("blue")
        line = page.beginPath()
        line.moveTo(x + 2.8, y + 2.8)
        line.lineTo(x + 14, y + 5.6 + 0.14 * number)
        line.lineTo(x + 25.2, y + 2.8)
        page.drawPath(line)
    page.save()
    (panels,) = panels_in(write_paper(tmp_path / "paper.pdf", [file]))
    assert [values(panel)[None][1][1] for panel in panels] == pytest.approx(2 + np.arange(100) / 20, abs=0.02)
