"""Charts with few numbers, crowded legends and titles in unusual places, and drawings that only look like them."""

import numpy as np
import pytest
from matplotlib.patches import Circle

from tests.panels.paper import drawn, panels_in, points, values, write_paper

WEEKS, ALPHA, BETA = [1, 2, 3, 4, 5, 6], [12, 19, 25, 31, 28, 36], [8, 11, 17, 15, 22, 24]
REGIONS, LOW, HIGH = ["North", "South", "East", "West"], [38.5, 40.5, 39.8, 37.2], [40.0, 42.9, 42.2, 41.3]
CHARTS = {}


def chart(**layout):
    def add(draw):
        CHARTS[draw.__name__] = draw, layout
        return draw

    return add


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    charts = [drawn(draw, **layout) for draw, layout in CHARTS.values()]
    path = write_paper(tmp_path_factory.mktemp("unusual") / "paper.pdf", charts)
    return dict(zip(CHARTS, panels_in(path), strict=True))


@chart()
def slanted_numbers(axes):
    axes.plot([0.8, 0.85, 0.9, 0.95], [0.7, 0.775, 0.75, 0.875])
    axes.set(xticks=np.arange(0.8, 0.96, 0.025), yticks=np.arange(0.7, 0.88, 0.025))
    axes.tick_params("x", labelrotation=45, labelfontfamily="cmr10")


def test_slanted_numbers_stay_whole(read):
    (panel,) = read["slanted_numbers"]
    assert values(panel) == {None: points([0.8, 0.85, 0.9, 0.95], [0.7, 0.775, 0.75, 0.875])}


@chart()
def legend_over_bands(axes):
    for name, heights in (("Alpha", ALPHA), ("Beta", BETA)):
        (line,) = axes.plot(WEEKS, heights, label=name)
        axes.fill_between(WEEKS, np.subtract(heights, 3), np.add(heights, 3), color=line.get_color(), alpha=0.2)
    axes.set_xlim(-0.2, 6)
    axes.legend(loc="upper left", handlelength=1.2)


def test_a_band_around_a_legends_names_does_not_hide_them(read):
    (panel,) = read["legend_over_bands"]
    assert values(panel) == {"Alpha": points(WEEKS, ALPHA), "Beta": points(WEEKS, BETA)}


@chart(size=(7, 2.6), grid={"ncols": 3})
def legend_of_one(row):
    row[0].plot(WEEKS, ALPHA, label="Alpha")
    row[0].plot(WEEKS, BETA, label="Beta")
    row[1].plot(WEEKS, ALPHA, "C2", label="Loss")
    row[2].plot(WEEKS, BETA, "C2")
    row[0].legend(fontsize=7)
    row[1].legend(fontsize=7)


def test_a_legend_of_one_entry_is_shared_where_its_colour_is_its_own(read):
    assert values(read["legend_of_one"][2]) == {"Loss": points(WEEKS, BETA)}


@chart()
def key_like_formula(axes):
    axes.plot(WEEKS, ALPHA, "ko")
    axes.plot([4, 4.5], [15, 15], "k")
    axes.text(4.6, 15, "/2", va="center")


def test_a_piece_of_a_formula_names_no_series(read):
    (panel,) = read["key_like_formula"]
    assert values(panel) == {None: points(WEEKS, ALPHA)}


@chart()
def stacks_on_cut_axis(axes):
    axes.bar(REGIONS, LOW, label="Plain")
    axes.bar(REGIONS, np.subtract(HIGH, LOW), bottom=LOW, label="Tuned")
    axes.set_ylim(35, 47)
    axes.legend(ncols=2)


def test_the_lowest_bar_of_a_stack_counts_from_zero(read):
    (panel,) = read["stacks_on_cut_axis"]
    assert panel["stacked"]
    assert values(panel) == {"Plain": points(REGIONS, LOW), "Tuned": points(REGIONS, np.subtract(HIGH, LOW))}


@chart()
def overlaid_bars(axes):
    stacks_on_cut_axis(axes)
    for region, low, high in zip(REGIONS, LOW, HIGH, strict=True):
        axes.text(region, low - 0.2, low, ha="center", va="top")
        axes.text(region, high + 0.1, high, ha="center", va="bottom")


def test_bars_that_print_the_values_at_their_ends_are_overlaid(read):
    (panel,) = read["overlaid_bars"]
    assert not panel["stacked"]
    assert values(panel) == {"Plain": points(REGIONS, LOW), "Tuned": points(REGIONS, HIGH)}


@chart()
def narrow_level_boxes(axes):
    cases = [np.array([-9, -2, -1, 0, 1, 2, 9, 30, 40]) + 50 + shift / 2 for shift in range(8)]
    axes.boxplot(cases, orientation="horizontal", tick_labels=list("ABCDEFGH"), widths=0.5)


def test_medians_nearly_in_line_are_no_dashed_line(read):
    (panel,) = read["narrow_level_boxes"]
    assert panel["kind"] == "box"
    assert values(panel) == {None: points([51 + shift / 2 for shift in range(8)], "ABCDEFGH")[::-1]}


@chart()
def embedding(axes):
    random = np.random.default_rng(0)
    for name, centre in (("Birds", 0), ("Fungi", 3), ("Cars", 6)):
        axes.scatter(*random.normal(centre, 1.5, (2, 60)), s=6, label=name)
    axes.set(xticks=[], yticks=[], title="Features")
    axes.legend(loc="upper right", markerscale=2)


def test_a_crowd_of_markers_without_axes_gives_its_title_and_names(read):
    (panel,) = read["embedding"]
    assert (panel["kind"], panel["title"], panel["x"], panel["complete"]) == ("scatter", "Features", None, False)
    assert values(panel) == {"Birds": [], "Fungi": [], "Cars": []}


@chart()
def sketch(axes):
    times = np.linspace(0, 3, 40)
    axes.plot(times, np.exp(-times), label="Training")
    axes.plot(times, np.exp(-times) + times**2 / 9, label="Test")
    axes.set(xticks=[], yticks=[], xlabel="Capacity", ylabel="Error")
    axes.legend()


def test_curves_on_titled_axes_without_numbers_give_their_names(read):
    (panel,) = read["sketch"]
    assert (panel["kind"], panel["x"]["title"], panel["y"]["title"]) == ("line", "Capacity", "Error")
    assert values(panel) == {"Training": [], "Test": []}


@chart()
def sketch_with_arrows(axes):
    times = np.linspace(0.1, 0.9, 40)
    axes.plot(times, 0.9 - times**2)
    axes.plot([1], [0], "k>", [0], [1], "k^", clip_on=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(0, 1))
    axes.text(1, -0.09, "Current", ha="center")
    axes.text(-0.03, 0.97, "Potential", ha="right")
    axes.text(0.5, -0.09, "at rest", ha="center")


def test_titles_stand_at_the_arrowheads_of_a_sketch(read):
    (panel,) = read["sketch_with_arrows"]
    assert (panel["kind"], panel["x"]["title"], panel["y"]["title"]) == ("line", "Current", "Potential")


@chart()
def framed_network(axes):
    nodes = np.random.default_rng(1).random((80, 2))
    for one, other in zip(nodes, np.roll(nodes, 1, axis=0), strict=True):
        axes.plot(*np.transpose([one, other]), "grey", linewidth=0.4)
        axes.add_patch(Circle(one, 0.012))
    axes.set(xticks=[], yticks=[], title="Contacts", aspect="equal")


@chart()
def framed_lattice(axes):
    axes.scatter(*np.mgrid[:10, :10], s=12)
    axes.set(xticks=[], yticks=[], title="Sensors")


@pytest.mark.parametrize("name", ["framed_network", "framed_lattice"])
def test_dots_that_are_joined_or_in_rows_are_no_chart(read, name):
    assert {panel["kind"] for panel in read[name]} <= {"diagram", "other"}


@chart()
def title_over_axis_end(axes):
    axes.plot(WEEKS, ALPHA)
    axes.text(0.99, 0.02, "Step", ha="right", va="bottom", size=9, transform=axes.transAxes)


def test_a_title_just_over_the_end_of_x(read):
    (panel,) = read["title_over_axis_end"]
    assert panel["x"]["title"] == "Step"


@chart(size=(6, 3), grid={"ncols": 2})
def table_under_charts(row):
    for axes, name in zip(row, ("Plain", "Tuned"), strict=True):
        axes.plot(WEEKS, ALPHA)
        axes.text(0.5, -0.24, name, ha="center", transform=axes.transAxes)
    row[0].plot([-0.2, 2.3], [-0.15, -0.15], "k", transform=row[0].transAxes, clip_on=False)


def test_the_head_of_a_table_is_no_title(read):
    assert [panel["x"]["title"] for panel in read["table_under_charts"] if panel["x"]] == [None, None]


@chart()
def clock_times(axes):
    axes.scatter([0.5, 1.4, 2.1, 2.6], [3, 8, 5, 9])
    axes.set_xticks(range(4), ["00:00:00", "00:00:43", "00:01:26", "00:02:10"])


def test_markers_between_unread_labels_give_no_values(read):
    (panel,) = read["clock_times"]
    assert (panel["kind"], panel["series"]) == ("scatter", [])


@chart()
def axes_that_overshoot(axes):
    axes.axis("off")
    axes.plot([0, 0.6, 0.6, 0.8, 1], [1, 1, 0.3, 0.3, 0.5], "C0")
    for xs, ys in (([-0.06, 1.1], [0, 0]), ([0, 0], [-0.05, 1.2])):
        axes.plot(xs, ys, "k")
    axes.plot([1.08, 1.1, 1.08], [-0.02, 0, 0.02], "k", [-0.015, 0, 0.015], [1.17, 1.2, 1.17], "k")
    for place in (0.5, 1):
        axes.plot([place, place], [-0.015, 0.015], "k", [-0.01, 0.01], [place, place], "k")
        axes.text(place, -0.04, place, ha="center", va="top")
        axes.text(-0.03, place, place, ha="right", va="center")
    axes.text(1.12, -0.04, "Time", va="center")
    axes.text(-0.03, 1.18, "Rate", ha="right", va="center")


def test_axes_that_run_past_their_corner_to_open_arrowheads(read):
    (panel,) = read["axes_that_overshoot"]
    assert (panel["x"]["title"], panel["y"]["title"]) == ("Time", "Rate")
    assert values(panel) == {None: points([0, 0.6, 0.6, 0.8, 1], [1, 1, 0.3, 0.3, 0.5])}


@chart()
def filled_peaks(axes):
    x = np.linspace(0, 100, 600)
    axes.fill_between(x, sum(3 * np.exp(-(((x - at) / 0.4) ** 2)) for at in range(5, 100, 6)) + 0.05, linewidth=0)
    axes.set(xlabel="Age (Ma)", ylabel="Density", ylim=(0, 4))


def test_narrow_filled_peaks_are_not_given_at_half_their_height(read):
    (panel,) = read["filled_peaks"]
    assert all(max(y for _, y in each) == pytest.approx(3, abs=0.2) for each in values(panel).values() if each)
    assert panel["y"]["title"] == "Density"
