import numpy as np
import pytest

from tests.pixels.drawings import (
    GROWTH,
    HOURS,
    TISSUES,
    UPTAKE,
    assert_lines,
    assert_named_values,
    bars,
    blank,
    chart_of,
    lines,
    saved,
    values_of,
)

slow = pytest.mark.slow


def test_lines_with_their_titles_and_every_entry_of_a_boxed_legend(tmp_path):
    panel = chart_of(saved(lines(), tmp_path / "lines.png"))
    assert (panel["x"]["title"], panel["y"]["title"]) == ("Time (h)", "Cell count")
    assert_lines(panel, GROWTH)


@slow
def test_a_legend_in_one_tight_row_of_a_jpeg(tmp_path):
    legend = {"loc": "upper center", "ncols": 3, "columnspacing": 0.5, "handletextpad": 0.3}
    assert_lines(chart_of(saved(lines(legend=legend), tmp_path / "row.jpg")), GROWTH)


def test_black_and_white_bars_with_error_bars(tmp_path):
    panel = chart_of(saved(bars(("black", "white"), edgecolor="black", yerr=5, capsize=4), tmp_path / "bars.png"))
    assert panel["kind"] == "bar"
    assert_named_values(panel, UPTAKE)


@slow
def test_bars_under_their_cases_and_a_bracket(tmp_path):
    figure, axes = blank("Tissue", "Uptake (%)")
    random = np.random.default_rng(0)
    axes.bar(
        TISSUES, UPTAKE["Young"], 0.6, color=["lightgrey", "salmon", "skyblue"], edgecolor="black", yerr=5, capsize=8
    )
    for place, value in enumerate(UPTAKE["Young"]):
        axes.plot(place + random.uniform(-0.2, 0.2, 7), random.normal(value, 5, 7), "ko", markersize=4)
    axes.plot([0, 0, 2, 2], [76, 79, 79, 76], "k", linewidth=1)
    axes.text(1, 79, "**", ha="center")
    axes.spines[["top", "right"]].set_visible(False)
    assert_named_values(chart_of(saved(figure, tmp_path / "cases.png")), {None: UPTAKE["Young"]})


@slow
def test_hatched_bars(tmp_path):
    figure = bars(("lightblue", "orange"), edgecolor="black", hatch="//")
    assert_named_values(chart_of(saved(figure, tmp_path / "hatched.png")), UPTAKE)


@slow
def test_horizontal_stacks_give_the_length_of_each_segment(tmp_path):
    figure, axes = blank("Uptake (%)", "Tissue")
    axes.barh(TISSUES, UPTAKE["Young"], label="Young")
    axes.barh(TISSUES, UPTAKE["Aged"], left=UPTAKE["Young"], label="Aged")
    figure.legend(loc="outside upper center", ncols=2)
    panel = chart_of(saved(figure, tmp_path / "stacks.png"))
    assert panel["stacked"]
    assert_named_values(panel, UPTAKE, axis="x")


@slow
def test_a_histogram_with_bins_of_equal_height(tmp_path):
    figure, axes = blank("Length (mm)", "Frequency")
    counts = [4, 9, 21, 21, 35, 28, 14, 14, 14, 5]
    axes.hist(np.repeat(np.arange(10) + 0.5, counts), np.arange(11))
    panel = chart_of(saved(figure, tmp_path / "bins.png"))
    assert panel["kind"] == "histogram"
    np.testing.assert_allclose(values_of(panel)[None], np.column_stack([np.arange(10) + 0.5, counts]), atol=0.4)


@pytest.mark.parametrize("filled", [True, pytest.param(False, marks=slow)])
def test_boxes_give_their_medians(tmp_path, filled):
    figure, axes = blank("Tissue", "Uptake (%)")
    cases = [value + value / 40 * np.array([-16, -9, -4, 0, 3, 7, 15]) for value in UPTAKE["Young"]]
    axes.boxplot(cases, tick_labels=TISSUES, patch_artist=filled)
    panel = chart_of(saved(figure, tmp_path / "boxes.png"))
    assert panel["kind"] == "box" and panel["complete"] and panel["tolerance"] < 0.01
    assert_named_values(panel, {None: UPTAKE["Young"]})


@slow
def test_points_with_error_bars_on_a_grid_and_a_log_axis(tmp_path):
    figure, axes = blank()
    counts = 3 * 2**HOURS
    axes.errorbar(HOURS, counts, 0.5 * counts, fmt="o", capsize=3)
    axes.set_yscale("log")
    axes.grid()
    panel = chart_of(saved(figure, tmp_path / "log.png"))
    assert (panel["kind"], panel["y"]["scale"]) == ("scatter", "log")
    across, up = np.transpose(sorted(values_of(panel)[None]))
    np.testing.assert_allclose(across, HOURS, atol=0.2)
    np.testing.assert_allclose(up, counts, rtol=0.12)


@slow
def test_a_solid_and_a_dashed_line_of_one_colour(tmp_path):
    figure, axes = blank()
    wanted = {name: GROWTH[name] for name in ("Treated", "Starved")}
    for (name, values), style in zip(wanted.items(), ("-", "--"), strict=True):
        axes.plot(HOURS, values, style, color="black", label=name)
    axes.legend()
    assert_lines(chart_of(saved(figure, tmp_path / "twins.png")), wanted)


@slow
def test_lines_in_bands_with_names_that_nearly_touch(tmp_path):
    figure, axes = blank("Stage", size=(4.0, 3.2))
    stages = ["Early larva", "Late larva", "Young pupa"]
    for name, values in UPTAKE.items():
        axes.plot(stages, values, label=name)
        axes.fill_between(stages, np.subtract(values, 4), np.add(values, 4), alpha=0.2)
    axes.set(xlim=(-0.9, 2.9), ylim=(0, 90))
    axes.legend(loc="upper left")
    assert_named_values(chart_of(saved(figure, tmp_path / "bands.png")), UPTAKE, stages)


@slow
def test_a_pie(tmp_path):
    figure, axes = blank("", "")
    axes.pie([50, 30, 20], labels=TISSUES)
    panel = chart_of(saved(figure, tmp_path / "pie.png"))
    assert panel["kind"] == "pie"
    assert dict(values_of(panel)[None]) == pytest.approx({"Liver": 50, "Kidney": 30, "Spleen": 20}, abs=1)


def test_a_dense_cloud_has_axes_and_no_values(tmp_path):
    figure, axes = blank()
    axes.scatter(*np.random.default_rng(0).normal(50, 10, (2, 1500)), s=14)
    panel = chart_of(saved(figure, tmp_path / "cloud.png"))
    assert panel["y"]["title"] == "Cell count" and panel["x"]["scale"] == "linear"
    assert not any(values_of(panel).values())


@slow
def test_a_bar_that_ends_under_the_legend_has_no_value(tmp_path):
    figure = bars()
    figure.axes[0].set_ylim(0, 64)
    figure.axes[0].legend(loc="upper right", framealpha=1, handlelength=5)
    young = dict(values_of(chart_of(saved(figure, tmp_path / "hidden.png")))["Young"])
    assert young == pytest.approx({"Liver": 42, "Kidney": 25}, abs=1)


@slow
def test_bars_on_a_faint_grid_without_axis_lines(tmp_path):
    figure = bars(("#f8766d", "#00bfc4"))
    [axes] = figure.axes
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0, pad=6)
    axes.grid(color="#ebebeb")
    axes.set(axisbelow=True, ylim=(-3, 64))
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    assert_named_values(chart_of(saved(figure, tmp_path / "minimal.jpg")), UPTAKE)


@slow
def test_the_drops_of_a_survival_curve_are_no_error_bars(tmp_path):
    figure, axes = blank("Days", "Survival (%)")
    days, alive = np.array([0, 4, 7, 15, 19, 31, 40]), np.array([100, 85, 70, 50, 35, 20, 20])
    axes.step(days, alive, "r", where="post")
    [points] = values_of(chart_of(saved(figure, tmp_path / "steps.png"))).values()
    np.testing.assert_allclose(np.interp(days[:-1] + 1.5, *np.transpose(points)), alive[:-1], atol=2)


@slow
def test_names_under_groups_of_narrow_bars_stay_whole(tmp_path):
    figure = bars()
    figure.axes[0].set_xlim(-1.5, 3.5)
    figure.axes[0].tick_params(axis="x", length=0)
    assert_named_values(chart_of(saved(figure, tmp_path / "groups.png")), UPTAKE)


@pytest.mark.parametrize("markers", ["os^", pytest.param("ooD", marks=slow), pytest.param("s^o", marks=slow)])
def test_black_lines_are_told_apart_by_their_markers(tmp_path, markers):
    figure, axes = blank()
    for (name, values), marker, fill in zip(GROWTH.items(), markers, "kwk", strict=True):
        axes.plot(
            HOURS,
            values + 8 * (name == "Control"),
            marker=marker,
            color="k",
            markerfacecolor=fill,
            label=name,
            linewidth=1,
        )
    axes.set_ylim(-8, 140)
    axes.legend(frameon=False, loc="upper left")
    assert_lines(chart_of(saved(figure, tmp_path / "black.png")), GROWTH | {"Control": GROWTH["Control"] + 8})
