"""Each kind of axis, legend and series, drawn from known data and read by `extract --panels`."""

from datetime import date

import numpy as np
import pytest
from matplotlib.dates import DateFormatter, MonthLocator
from matplotlib.ticker import FormatStrFormatter, MultipleLocator, PercentFormatter

from tests.panels.paper import drawn, panels_in, points, values, write_paper

WEEKS, ALPHA, BETA = [1, 2, 3, 4, 5, 6], [12, 19, 25, 31, 28, 36], [8, 11, 17, 15, 22, 24]
REGIONS, EARLY, LATE = ["North", "South", "East", "West"], [14, 22, 9, 17], [10, 18, 13, 21]
SPREAD = np.array([-5, -3, -1, 0, 1, 2, 6])
SLOTS = np.arange(4)
LINES = {"Alpha": points(WEEKS, ALPHA), "Beta": points(WEEKS, BETA)}
BARS = {"Early": points(REGIONS, EARLY), "Late": points(REGIONS, LATE)}
CHARTS = {}


def chart(**layout):
    def add(draw):
        CHARTS[draw.__name__] = draw, layout
        return draw

    return add


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    charts = [drawn(draw, **layout) for draw, layout in CHARTS.values()]
    path = write_paper(tmp_path_factory.mktemp("charts") / "paper.pdf", charts)
    return dict(zip(CHARTS, panels_in(path), strict=True))


def two_lines(axes, first="C0-", second="C1-"):
    axes.plot(WEEKS, ALPHA, first, label="Alpha")
    axes.plot(WEEKS, BETA, second, label="Beta")


def two_bars(axes, early=None, late=None):
    axes.bar(SLOTS - 0.2, EARLY, 0.4, label="Early", **early or {})
    axes.bar(SLOTS + 0.2, LATE, 0.4, label="Late", **late or {})
    axes.set_xticks(SLOTS, REGIONS)
    axes.set_ylim(0, 35)
    axes.legend(ncols=2)


@chart()
def lines_with_furniture(axes):
    two_lines(axes)
    axes.fill_between(WEEKS, np.subtract(ALPHA, 3), np.add(ALPHA, 3), alpha=0.2)
    axes.errorbar(WEEKS, BETA, 2, fmt="none", color="C1", capsize=3)
    axes.axhline(20, color="grey", linestyle="--")
    axes.set(xlabel="Week", ylabel="Yield (t)", title="Harvest")
    axes.grid()
    axes.legend(loc="upper left")


def test_bands_error_bars_grids_and_reference_lines_are_no_series(read):
    (panel,) = read["lines_with_furniture"]
    assert (panel["kind"], panel["title"], panel["complete"]) == ("line", "Harvest", True)
    assert (panel["x"]["title"], panel["y"]["title"], panel["y"]["scale"]) == ("Week", "Yield (t)", "linear")
    assert values(panel) == LINES
    assert [series["colour"] for series in panel["series"]] == ["#1f77b4", "#ff7f0e"]


@chart()
def black_dashes(axes):
    two_lines(axes, "k-", "k--")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


@chart()
def black_markers(axes):
    two_lines(axes, "ko-", "k^-")
    axes.legend()


@pytest.mark.parametrize(
    ("name", "field", "looks"),
    [("black_dashes", "dashes", ["solid", "dashed"]), ("black_markers", "marker", ["circle", "triangle"])],
)
def test_series_of_one_colour_are_told_apart(read, name, field, looks):
    (panel,) = read[name]
    assert values(panel) == LINES
    assert [series[field] for series in panel["series"]] == looks


@chart()
def names_in_colour(axes):
    two_lines(axes, "k-", "r-")
    axes.text(1, 34, "Alpha")
    axes.text(1, 31.5, "Beta", color="r")


def test_names_printed_in_the_colours_of_their_lines(read):
    assert values(read["names_in_colour"][0]) == LINES


@chart()
def names_beside_lines(axes):
    two_lines(axes)
    axes.text(3.6, 31.7, "Alpha")
    axes.text(3.6, 12.5, "Beta")


def test_names_printed_beside_their_lines(read):
    assert values(read["names_beside_lines"][0]) == LINES


@chart()
def two_markers_in_legend(axes):
    two_lines(axes, "C0o", "C1s")
    axes.legend(numpoints=2, handlelength=3)


def test_a_legends_markers_are_no_values(read):
    assert values(read["two_markers_in_legend"][0]) == LINES


@chart()
def crossing_axes(axes):
    axes.plot(np.subtract(WEEKS, 3.5), np.subtract(ALPHA, 22), "o")
    axes.spines[["left", "bottom"]].set_position("zero")
    axes.spines[["right", "top"]].set_visible(False)


def test_axes_that_cross_at_zero(read):
    assert values(read["crossing_axes"][0]) == {None: points(np.subtract(WEEKS, 3.5), np.subtract(ALPHA, 22))}


@chart()
def numbers_in_legend(axes):
    for factor in (1, 2, 3, 4):
        axes.plot(WEEKS, np.multiply(BETA, factor), label=str(10 * factor))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def test_numbers_in_a_legend_are_no_axis(read):
    (panel,) = read["numbers_in_legend"]
    assert panel["y2"] is None
    assert values(panel) == {str(10 * factor): points(WEEKS, np.multiply(BETA, factor)) for factor in (1, 2, 3, 4)}


@chart()
def powers_of_ten(axes):
    axes.loglog([1, 10, 100, 1000], [0.5, 0.02, 0.003, 0.0001], "o-")


def test_log_axes(read):
    (panel,) = read["powers_of_ten"]
    assert panel["x"]["scale"] == panel["y"]["scale"] == "log"
    assert values(panel) == {None: points([1, 10, 100, 1000], [0.5, 0.02, 0.003, 0.0001])}


@chart()
def offset_and_percent(axes):
    axes.plot(np.multiply(WEEKS, 1e6), np.subtract(ALPHA, 20))
    axes.yaxis.set_major_formatter(PercentFormatter())


def test_offsets_percents_and_minus_signs(read):
    (panel,) = read["offset_and_percent"]
    assert panel["y"]["unit"] == "%"
    assert values(panel) == {None: points(np.multiply(WEEKS, 1e6), np.subtract(ALPHA, 20))}


@chart()
def rounded_labels(axes):
    axes.plot(WEEKS, 0.7 + np.divide(ALPHA, 140))
    axes.yaxis.set(major_locator=MultipleLocator(0.025), major_formatter=FormatStrFormatter("%.2f"))


def test_labels_with_too_few_decimals(read):
    assert values(read["rounded_labels"][0]) == {None: points(WEEKS, 0.7 + np.divide(ALPHA, 140))}


@chart()
def dates(axes):
    axes.plot([date(2020 + month // 12, 1 + month % 12, 1) for month in range(0, 18, 3)], ALPHA)
    axes.xaxis.set(major_locator=MonthLocator((1, 7)), major_formatter=DateFormatter("%b %Y"))


def test_dates_are_years(read):
    (panel,) = read["dates"]
    years, heights = zip(*values(panel)[None], strict=True)
    assert panel["x"]["dated"]
    assert years == pytest.approx(2020 + np.arange(6) / 4, abs=0.01) and heights == pytest.approx(ALPHA, abs=0.1)


@chart()
def greek(axes):
    axes.plot(WEEKS, ALPHA)
    axes.set(xlabel=r"$\lambda$", ylabel=r"Width $\sigma$ in $\mu$m", title=r"CO$_2$ per m$^2$")


def test_greek_letters_that_are_drawn_and_scripts(read):
    (panel,) = read["greek"]
    assert (panel["x"]["title"], panel["y"]["title"], panel["title"]) == ("λ", "Width σ in μm", "CO_2 per m^2")


@chart()
def corner_to_corner(axes):
    axes.plot([0, 0.1, 0.3, 0.6, 1], [0, 0.5, 0.8, 0.95, 1])
    axes.plot([0, 1], [0, 1], "k--")
    axes.set(xlim=(0, 1), ylim=(0, 1))


def test_a_curve_from_corner_to_corner_is_read_and_the_diagonal_is_not(read):
    assert values(read["corner_to_corner"][0]) == {None: points([0, 0.1, 0.3, 0.6, 1], [0, 0.5, 0.8, 0.95, 1])}


@chart()
def steps(axes):
    axes.step([0, 2, 5, 8], [1, 0.8, 0.5, 0.3], where="post")


def test_steps_keep_their_corners(read):
    assert values(read["steps"][0]) == {None: points([0, 2, 2, 5, 5, 8, 8], [1, 1, 0.8, 0.8, 0.5, 0.5, 0.3])}


@chart()
def twin_axes(axes):
    axes.plot(WEEKS, ALPHA, label="Alpha")
    right = axes.twinx()
    right.plot(WEEKS, np.multiply(BETA[::-1], 100), "C1", label="Beta")
    axes.set_ylabel("Yield")
    right.set_ylabel("Rain")
    right.legend(handles=[*axes.lines, *right.lines], loc="lower center")


def test_each_series_is_read_on_its_own_axis(read):
    (panel,) = read["twin_axes"]
    assert (panel["y"]["title"], panel["y2"]["title"]) == ("Yield", "Rain")
    assert [series["axis"] for series in panel["series"]] == ["y", "y2"]
    assert values(panel) == {"Alpha": LINES["Alpha"], "Beta": points(WEEKS, np.multiply(BETA[::-1], 100))}


@chart(size=(6.5, 5), grid={"nrows": 2, "ncols": 2, "sharex": True, "sharey": True, "gridspec_kw": {"hspace": 0.3}})
def shared(grid):
    for axes, letter, name in zip(grid.flat, "abcd", REGIONS, strict=True):
        two_lines(axes)
        axes.set_title(f"({letter}) {name}")
    grid[1, 0].set(xlabel="Week", ylabel="Yield")
    grid[1, 1].set(xlabel="Week")
    grid[0, 0].set(ylabel="Yield")
    grid[0, 1].legend(loc="center left", bbox_to_anchor=(1, -0.15))


def test_shared_axes_titles_and_legends_go_to_every_panel(read):
    panels = read["shared"]
    assert [(panel["label"], panel["title"]) for panel in panels] == list(zip("abcd", REGIONS, strict=True))
    assert all(values(panel) == LINES for panel in panels)
    assert {(panel["x"]["title"], panel["y"]["title"]) for panel in panels} == {("Week", "Yield")}


@chart()
def bars_with_bracket(axes):
    two_bars(axes, {"yerr": 1, "capsize": 3}, {"yerr": 1, "capsize": 3})
    axes.plot([0.8, 0.8, 1.2, 1.2], [24, 25, 25, 24], "k")
    axes.text(1, 25, "**", ha="center")
    axes.plot(np.full(7, -0.2), EARLY[0] + SPREAD / 2, "k.")


@chart()
def hatched_bars(axes):
    two_bars(axes, *({"hatch": hatch, "color": "w", "edgecolor": "k"} for hatch in ("///", "\\\\\\")))


@pytest.mark.parametrize("name", ["bars_with_bracket", "hatched_bars"])
def test_grouped_bars(read, name):
    (panel,) = read[name]
    assert (panel["kind"], panel["x"]["categories"], panel["stacked"]) == ("bar", REGIONS, False)
    assert values(panel) == BARS


@chart()
def stacked_bars(axes):
    axes.bar(REGIONS, EARLY, label="Early")
    axes.bar(REGIONS, LATE, bottom=EARLY, label="Late")
    axes.tick_params("x", rotation=40)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def test_a_stacked_bar_gives_its_own_length(read):
    (panel,) = read["stacked_bars"]
    assert panel["stacked"] and values(panel) == BARS


@chart()
def horizontal_bars(axes):
    axes.barh(REGIONS, np.subtract(EARLY, 12))


@chart()
def hanging_bars(axes):
    axes.bar(REGIONS, np.subtract(EARLY, 100))
    axes.set_ylim(-100, -70)


def test_bars_that_lie_or_hang(read):
    assert values(read["horizontal_bars"][0]) == {None: points(np.subtract(EARLY, 12)[::-1], REGIONS[::-1])}
    assert values(read["hanging_bars"][0]) == {None: points(REGIONS, np.subtract(EARLY, 100))}


@chart()
def bars_without_axis(axes):
    axes.bar_label(axes.bar(REGIONS, EARLY))
    axes.set_yticks([])


def test_values_printed_on_bars_stand_in_for_an_axis(read):
    assert values(read["bars_without_axis"][0]) == {None: BARS["Early"]}


@chart()
def names_in_groups(axes):
    axes.bar([0, 1, 2.5, 3.5], np.multiply(EARLY, 100), tick_label=["WT", "KO"] * 2)
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.0f}".replace(",", "."))
    for place, day in ((0.5, "Day 1"), (3, "Day 7")):
        axes.text(place, -450, day, ha="center")


def test_repeated_names_take_their_groups_and_a_point_may_set_off_thousands(read):
    names = ["Day 1, WT", "Day 1, KO", "Day 7, WT", "Day 7, KO"]
    assert values(read["names_in_groups"][0]) == {None: points(names, np.multiply(EARLY, 100))}


@chart()
def cut_off_bar(axes):
    axes.bar(REGIONS, EARLY)
    axes.set_ylim(0, 20)


def test_a_bar_that_runs_past_its_axis_is_left_out(read):
    (panel,) = read["cut_off_bar"]
    assert values(panel) == {None: points(["North", "East", "West"], [14, 9, 17])} and not panel["complete"]


@chart()
def scatter_with_fit(axes):
    two_lines(axes, "C0o", "C1s")
    axes.plot([1, 6], [14, 36], "C0")
    axes.legend()


def test_a_fit_through_a_scatter_is_no_series(read):
    (panel,) = read["scatter_with_fit"]
    assert panel["kind"] == "scatter" and values(panel) == LINES


@chart()
def dot_plot(axes):
    for slot, middle in enumerate(EARLY):
        axes.plot(slot + np.linspace(-0.2, 0.2, 7), middle + SPREAD, "o")
        axes.hlines(middle, slot - 0.3, slot + 0.3, "k")
    axes.set_xticks(SLOTS, REGIONS)


def test_dots_belong_to_their_categories(read):
    assert values(read["dot_plot"][0]) == {None: points(np.repeat(REGIONS, 7), np.add.outer(EARLY, SPREAD).ravel())}


@chart()
def boxes(axes):
    parts = axes.boxplot([middle + SPREAD for middle in EARLY], tick_labels=REGIONS, patch_artist=True)
    for number, box in enumerate(parts["boxes"]):
        box.set_facecolor(f"C{number + 2}")
    axes.legend(parts["boxes"], REGIONS, loc="upper left", bbox_to_anchor=(1, 1))


def test_a_box_gives_its_median_and_a_legend_that_repeats_the_categories_adds_nothing(read):
    (panel,) = read["boxes"]
    assert panel["kind"] == "box" and values(panel) == {None: BARS["Early"]}


@chart()
def histogram(axes):
    axes.hist(np.repeat(np.subtract(WEEKS, 0.5), ALPHA), range(7))


def test_a_histogram_gives_the_centres_of_its_bins(read):
    (panel,) = read["histogram"]
    assert panel["kind"] == "histogram" and values(panel) == {None: points(np.subtract(WEEKS, 0.5), ALPHA)}


@chart()
def pie(axes):
    axes.pie(EARLY, labels=REGIONS)


def test_a_pie_gives_percents(read):
    (panel,) = read["pie"]
    assert panel["kind"] == "pie"
    assert dict(values(panel)[None]) == pytest.approx(dict(zip(REGIONS, np.divide(EARLY, 0.62), strict=True)), abs=0.2)


@chart()
def heat_map(axes):
    cells = axes.imshow(np.outer(EARLY, ALPHA), vmin=0, vmax=800, aspect="auto")
    axes.set_yticks(SLOTS, REGIONS)
    axes.set_xlabel("Week")
    axes.figure.colorbar(cells, label="Yield")


def test_a_heat_map_gives_its_axes_and_colour_scale(read):
    (panel,) = read["heat_map"]
    assert (panel["kind"], panel["x"]["title"], panel["y"]["categories"]) == ("heatmap", "Week", REGIONS)
    assert panel["colour_scale"]["title"] == "Yield" and panel["colour_scale"]["range"] == pytest.approx(
        [0, 800], abs=5
    )
    assert panel["series"] == []


@chart()
def painted_over(axes):
    two_lines(axes)
    axes.legend(loc="upper left").set_zorder(9)
    axes.fill_between([0.8, *WEEKS, 6.2], 7, np.add([8, *BETA, 24], 2), color="w", zorder=5)


def test_a_line_that_does_not_show_gives_no_values(read):
    (panel,) = read["painted_over"]
    assert values(panel) == {"Alpha": LINES["Alpha"], "Beta": []} and not panel["complete"]
