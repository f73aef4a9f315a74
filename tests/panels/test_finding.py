"""Plots whose frames are partly drawn or not at all, and colour bars that serve only some plots."""

import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from capcli.documents.sheet import Picture, Sheet, Word
from capcli.geometry import Box
from capcli.panels.axes.frames import frames_without_lines
from capcli.panels.pixels.need import may_hide_print
from capcli.panels.pixels.pies import slices_in
from tests.panels.paper import drawn, panels_in, points, values, write_paper
from tests.pixels.drawings import GROWTH, HOURS, assert_lines, blank, chart_of, record_of, saved

RANDOM = np.random.default_rng(0)


def read(tmp_path, draw, size=(6, 4), **grid):
    [panels] = panels_in(write_paper(tmp_path / "paper.pdf", [drawn(draw, size, grid)]))
    return panels


def test_a_colour_bar_serves_the_plots_that_show_its_colours(tmp_path):
    def draw(axes):
        axes[0].plot(HOURS, GROWTH["Control"], "r")
        axes[1].imshow(RANDOM.random((20, 20)), vmin=0, vmax=1, aspect="auto")
        axes[2].figure.colorbar(axes[2].imshow(RANDOM.random((20, 20)), vmin=0, vmax=1, aspect="auto"), label="Heat")
        axes[0].figure.subplots_adjust(0.08, 0.2, 0.9, 0.8, wspace=0.4)

    scales = [panel["colour_scale"] for panel in read(tmp_path, draw, (8, 3), ncols=3)]
    assert [scale and scale["title"] for scale in scales] == [None, "Heat", "Heat"]


def test_a_band_of_colours_under_a_plot_is_neither_a_colour_bar_nor_data(tmp_path):
    def draw(axes):
        axes.plot(HOURS, GROWTH["Control"])
        axes.set(xlim=(0, 12), ylim=(0, 100), xlabel="Age")
        axes.bar([0, 3, 6, 9], 2.5, 3, -2.5, align="edge", color=["C1", "C2", "C3", "C4"], ec="k", clip_on=False)
        axes.tick_params("x", pad=8)

    [panel] = read(tmp_path, draw)
    assert (panel["kind"], panel["colour_scale"], panel["x"]["title"]) == ("line", None, "Age")


def test_bars_on_two_base_lines_with_printed_values_are_two_charts(tmp_path):
    years, heights = ["2016", "2017", "2018"], ([61, 44, 38], [57, 23, 31])

    def draw(row):
        for axes, own in zip(row, heights, strict=True):
            axes.bar_label(axes.bar(years, own))
            axes.set(yticks=[], ylim=(0, 70))
            axes.spines[["left", "right", "top"]].set_visible(False)

    assert [values(each) for each in read(tmp_path, draw, ncols=2)] == [{None: points(years, own)} for own in heights]


def test_small_scatter_plots_with_one_axis_are_found(tmp_path):
    def draw(column):
        for axes in column:
            axes.scatter(*RANDOM.random((2, 150)), s=6)
            axes.set(yticks=[])
        column[0].figure.subplots_adjust(hspace=0.6)

    assert [panel["kind"] for panel in read(tmp_path, draw, nrows=3)] == ["scatter"] * 3


def test_a_heat_map_may_name_its_rows_on_the_right(tmp_path):
    rows = ["Alder", "Birch", "Cedar", "Elm", "Fir"]

    def draw(axes):
        axes.imshow(RANDOM.random((5, 3)), aspect="auto")
        axes.set(xticks=range(3), xticklabels=["North", "East", "South"], yticks=range(5), yticklabels=rows)
        axes.yaxis.tick_right()

    [panel] = read(tmp_path, draw)
    assert (panel["kind"], panel["y"]["categories"]) == ("heatmap", rows)


def word(text, x, y):
    return Word(text, Box(x - 5, y - 4, x + 5, y + 4), 10)


def test_a_corner_of_numbers_is_a_frame_unless_it_holds_a_table():
    labels = [word(str(3 - at), 20, 20 + 30 * at) for at in range(3)] + [
        word(str(at), 50 + 30 * at, 100) for at in range(3)
    ]
    cells = [word("x", 50 + 30 * across, 20 + 30 * down) for across, down in np.ndindex(3, 3)]
    sheet = Box(0, 0, 200, 200)
    assert [len(list(frames_without_lines(words, sheet))) for words in (labels, labels + cells)] == [1, 0]


@pytest.mark.parametrize(("widths", "is_read"), [((8, 12, 12, 20, 30, 60), True), ((8,) * 6, False)])
def test_small_pictures_of_many_widths_may_be_words(widths, is_read):
    pictures = tuple(Picture(Box(0, 20 * at, width, 20 * at + 7), 4) for at, width in enumerate(widths))
    assert may_hide_print(Sheet(Box(0, 0, 400, 300), None, pictures=pictures)) == is_read


def test_specks_on_its_rim_do_not_hide_a_pie():
    figure, file = Figure((3, 3)), io.BytesIO()
    figure.add_axes((0, 0, 1, 1), frame_on=False).pie([50, 30, 20])
    figure.savefig(file, dpi=100)
    pixels = np.array(Image.open(file).convert("RGB"))
    pixels[140:160, 268:285] = 230
    assert len(list(slices_in(pixels, 14))) == 3


def facets(rows, columns, **spacing):
    figure = Figure((6, 4.5))
    grid = figure.subplots(rows, columns, sharex=True, sharey=True, squeeze=False, gridspec_kw=spacing)
    for index, axes in enumerate(grid.flat):
        axes.plot(HOURS, 0.3 * GROWTH["Treated"] + 13 * index)
        axes.set(ylim=(-8, 72), yticks=[0, 20, 40, 60])
    return figure, grid


def assert_facets(figure, path, count):
    panels = record_of(saved(figure, path))["panels"]
    assert len(panels) == count
    for index, panel in enumerate(panels):
        assert_lines(panel, {None: 0.3 * GROWTH["Treated"] + 13 * index})


@pytest.mark.slow
def test_facets_with_axis_lines_only_at_the_rim_of_their_grid(tmp_path):
    figure, grid = facets(2, 2)
    for (row, column), axes in np.ndenumerate(grid):
        axes.spines[["top", "right", *["left"] * column, *["bottom"] * (1 - row)]].set_visible(False)
        axes.tick_params(left=not column, bottom=bool(row))
    assert_facets(figure, tmp_path / "facets.png", 4)


@pytest.mark.slow
def test_plots_that_stand_on_each_other(tmp_path):
    assert_facets(facets(3, 1, hspace=0)[0], tmp_path / "stack.png", 3)


@pytest.mark.slow
def test_a_chart_without_any_axis_line(tmp_path):
    figure, axes = blank()
    axes.plot(HOURS, GROWTH["Treated"])
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    assert_lines(chart_of(saved(figure, tmp_path / "bare.png")), {None: GROWTH["Treated"]})
