"""Which legend names a plot's series, and marks that only look like series."""

import numpy as np
import pytest

from tests.panels.paper import drawn, panels_in, points, values, write_paper

WEEKS, ALPHA, BETA, GAMMA = [1, 2, 3, 4, 5], [12, 19, 25, 31, 28], [8, 11, 17, 15, 22], [3, 5, 4, 9, 7]
CHARTS = {}


def chart(**layout):
    def add(draw):
        CHARTS[draw.__name__] = draw, layout
        return draw

    return add


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    charts = [drawn(draw, **layout) for draw, layout in CHARTS.values()]
    path = write_paper(tmp_path_factory.mktemp("legends") / "paper.pdf", charts)
    return dict(zip(CHARTS, panels_in(path), strict=True))


@chart(size=(9, 6), grid={"nrows": 2, "ncols": 3})
def legend_for_each_row(grid):
    for row, names in zip(grid, (["Base", "Drug"], ["Base", "Sham", "Drug"]), strict=True):
        for axes in row:
            for name, heights in zip(names, (ALPHA, BETA, GAMMA), strict=False):
                axes.plot(WEEKS, heights, label=name)
            axes.set_ylim(0, 70)
    grid[0, 2].legend(loc="upper right")
    grid[1, 0].legend(loc="upper left")


def test_a_row_takes_its_own_legend_and_not_the_nearest(read):
    names = [list(values(panel)) for panel in read["legend_for_each_row"]]
    assert names == 3 * [["Base", "Drug"]] + 3 * [["Base", "Sham", "Drug"]]


@chart(size=(8, 3.2), grid={"ncols": 2, "gridspec_kw": {"wspace": 0.5}})
def palette_used_again(grid):
    for offset, name in zip((-0.2, 0.2), ("Young", "Aged"), strict=True):
        grid[0].bar(np.arange(3) + offset, np.add(ALPHA[:3], 10 * offset), 0.4, label=name)
    grid[0].set(xticks=range(3), xticklabels=["Liver", "Lung", "Skin"])
    grid[0].legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    grid[1].barh(["North", "South", "East"], BETA[:3])


def test_another_kind_of_chart_does_not_take_a_legend_for_one_colour(read):
    assert [list(values(panel)) for panel in read["palette_used_again"]] == [["Young", "Aged"], [None]]


@chart()
def coloured_names(axes):
    axes.plot(WEEKS, ALPHA, color="C0")
    axes.set_ylim(0, 60)
    for y, text, colour in ((55, "Groups", "black"), (50, "Control", "C0"), (45, "Treated", "C3")):
        axes.text(1.2, y, text, color=colour)


def test_a_list_of_coloured_names_is_a_legend(read):
    (panel,) = read["coloured_names"]
    assert values(panel) == {"Control": points(WEEKS, ALPHA), "Treated": []}


@chart(size=(5.6, 3.6))
def repeated_names(axes):
    for style, shift in (("-", 0), ("o", 4)):
        for name, colour, heights in (("Cold", "C0", ALPHA), ("Warm", "C1", GAMMA)):
            axes.plot(WEEKS, np.add(heights, shift), style, color=colour, label=name)
    axes.set_ylim(0, 70)
    axes.legend(loc="upper left", bbox_to_anchor=(0, 0.92), ncols=2, frameon=False)
    for x, text in ((0.1, "Theory"), (0.4, "Trial")):
        axes.text(x, 0.9, text, transform=axes.transAxes)


def test_columns_that_repeat_their_names_add_their_heads(read):
    (panel,) = read["repeated_names"]
    assert list(values(panel)) == ["Theory, Cold", "Theory, Warm", "Trial, Cold", "Trial, Warm"]
    assert values(panel)["Trial, Warm"] == points(WEEKS, np.add(GAMMA, 4))


@chart()
def symbols_on_twin_axes(axes):
    right = axes.twinx()
    lines = axes.plot(WEEKS, ALPHA, "C0", label="E") + right.plot(WEEKS, GAMMA, "C1", label="P")
    axes.set(ylabel="E (kJ)", ylim=(0, 50))
    right.set(ylabel="P (bar)", ylim=(0, 20))
    axes.set(zorder=1, facecolor="none")  # so the right one is painted first
    axes.legend(handles=lines, loc="upper left")


def test_a_symbol_names_its_axis(read):
    (panel,) = read["symbols_on_twin_axes"]
    assert values(panel) == {"E": points(WEEKS, ALPHA), "P": points(WEEKS, GAMMA)}


@chart()
def curved_arrow(axes):
    axes.plot(WEEKS, ALPHA)
    style = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.4", "color": "C3"}
    axes.annotate("", (3, 24), (4, 16), arrowprops=style)


def test_an_arrow_is_no_series(read):
    (panel,) = read["curved_arrow"]
    assert [each["points"] for each in panel["series"]] == [points(WEEKS, ALPHA)]


@chart()
def noisy_contours(axes):
    x, y = np.meshgrid(*2 * [np.linspace(-2, 2, 45)])
    axes.contourf(x, y, np.exp(-(x**2) - y**2) + np.random.default_rng(0).normal(0, 0.06, x.shape), 6)


def test_the_islands_of_contours_are_no_markers(read):
    assert not any(each["points"] for panel in read["noisy_contours"] for each in panel["series"])


@chart()
def named_band(axes):
    axes.plot(WEEKS, ALPHA, label="Mean")
    axes.fill_between(WEEKS, np.subtract(ALPHA, 3), np.add(ALPHA, 3), alpha=0.2, label="Spread")
    axes.legend(loc="upper left")


def test_the_name_of_a_band_is_kept_as_a_phrase(read):
    (panel,) = read["named_band"]
    assert list(values(panel)) == ["Mean"] and panel["phrases"] == ["Spread"]
