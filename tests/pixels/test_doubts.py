"""Charts whose ink or labels invite a wrong reading."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from capcli.panels.axes.slips import restored
from tests.pixels.drawings import (
    GROWTH,
    HOURS,
    TISSUES,
    TOLERANCE,
    UPTAKE,
    assert_lines,
    assert_named_values,
    blank,
    chart_of,
    lines,
    record_of,
    saved,
    values_of,
)

slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("labels", "meant"),
    [
        ("0.5 10 15 2.0 2.5", [0.5, 1, 1.5, 2, 2.5]),
        ("2 01 00 -0.1 -0.2", [0.2, 0.1, 0, -0.1, -0.2]),
        ("-400 500 -600 -700", [-400, -500, -600, -700]),
        ("10^-5 10^4 10^-3 10^-2", [1e-5, 1e-4, 1e-3, 1e-2]),
        ("10^-5 10^4 10^-3 10^2", [1e-5, 1e4, 1e-3, 1e2]),  # These could as well all be positive.
        ("0.1 1 10 100", [0.1, 1, 10, 100]),
        ("0.5 1 5 10 50", [0.5, 1, 5, 10, 50]),
        ("01 02 03 04", [1, 2, 3, 4]),
    ],
)
def test_a_lost_sign_or_point_is_restored_only_where_the_other_labels_demand_it(labels, meant):
    np.testing.assert_allclose(restored(labels.split(), [50.0 * at for at in range(len(meant))], 3), meant)


def assert_points(panel, series, wanted):
    spans = [np.ptp(panel[axis]["range"]) for axis in "xy"]
    assert len(series["points"]) == len(wanted)
    assert (abs(np.array(sorted(series["points"])) - wanted) / spans).max() < TOLERANCE


@slow
def test_open_and_full_markers_are_two_series_and_their_fit_is_none(tmp_path):
    figure, axes = blank()
    full = np.column_stack([np.arange(1, 9), [22, 12, 31, 44, 30, 61, 48, 75]])
    hollow = np.column_stack([np.arange(1.5, 7), [40, 8, 58, 17, 72, 25]])
    axes.plot(*full.T, "ko", markersize=5)
    axes.plot(*hollow.T, "ko", markersize=5, markerfacecolor="white", markeredgewidth=0.7)
    axes.plot([1, 8], [15, 65], "k", linewidth=0.8)
    panel = chart_of(saved(figure, tmp_path / "fit.png"))
    assert panel["kind"] == "scatter"
    for series, wanted in zip(sorted(panel["series"], key=lambda s: len(s["points"])), (hollow, full), strict=True):
        assert_points(panel, series, wanted)


@slow
def test_white_finely_hatched_and_black_bars(tmp_path):
    figure, axes = blank("Tissue", "Uptake (%)")
    wanted = UPTAKE | {"Newborn": [20.0, 35.0, 50.0]}
    styles = ({"color": "white"}, {"color": "white", "hatch": "////////"}, {"color": "black"})
    for offset, (name, values), style in zip((-0.27, 0, 0.27), wanted.items(), styles, strict=True):
        axes.bar(np.arange(3) + offset, values, 0.27, label=name, edgecolor="black", hatch_linewidth=0.4, **style)
    axes.set(xticks=range(3), xticklabels=TISSUES, ylim=(0, 100))
    axes.legend(loc="upper left", handleheight=1.2).get_patches()[1].set_hatch_linewidth(0.4)  # as the bars have it
    assert_named_values(chart_of(saved(figure, tmp_path / "hatched.png", 170)), wanted)


@slow
def test_bars_whose_labels_hide_their_ends_give_no_lower_values(tmp_path):
    figure, axes = blank("Tissue", "Uptake (%)")
    axes.bar(TISSUES, UPTAKE["Young"], 0.2)
    for place, value in enumerate(UPTAKE["Young"]):
        axes.text(place, value, f"{value:.2f}", ha="center", va="center", bbox={"color": "white", "pad": 5})
    axes.set(xlim=(-0.5, 2.5), ylim=(0, 70))
    panel = chart_of(saved(figure, tmp_path / "labels.png"))
    assert panel["y"]["title"] == "Uptake (%)" and not any(values_of(panel).values())


@slow
def test_axes_that_run_backwards_and_labels_that_run_upwards(tmp_path):
    figure = lines()
    figure.axes[0].set_xlim(13, -1)
    panel = chart_of(saved(figure, tmp_path / "backwards.png"))
    panel["series"] = [each | {"points": sorted(each["points"])} for each in panel["series"]]
    assert_lines(panel, GROWTH)
    figure, axes = blank()
    axes.plot(HOURS, HOURS / 25 - 0.25)
    axes.set_ylim(0.35, -0.35)
    axes.tick_params("y", labelrotation=90, labelsize=7)
    for label in axes.get_yticklabels():
        label.set_verticalalignment("center")
    np.testing.assert_allclose(chart_of(saved(figure, tmp_path / "up.png"))["y"]["range"], (0.35, -0.35), atol=0.02)


@slow
def test_legends_over_plots_side_by_side_are_each_plots_own(tmp_path):
    figure = Figure((6.4, 2.8), layout="constrained")
    for axes, colours in zip(figure.subplots(1, 2), (("C0", "C1"), ("C1", "C0")), strict=True):
        for name, colour in zip(("Control", "Treated"), colours, strict=True):
            axes.plot(HOURS, GROWTH[name], color=colour, label=name)
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    panels = record_of(saved(figure, tmp_path / "pair.png"))["panels"]
    assert len(panels) == 2
    for panel in panels:
        assert_lines(panel, {name: GROWTH[name] for name in ("Control", "Treated")})


@slow
def test_the_stripes_of_a_gradient_are_no_lines(tmp_path):
    figure, axes = blank("Position (mm)", "Height (mm)")
    x, y = np.meshgrid(np.linspace(0, 10, 300), np.linspace(0, 4, 200))
    top = 0.9 * np.exp(-(((x - 5) / 4) ** 6))
    axes.imshow(np.where(y < top, y / top, np.nan), "jet", origin="lower", extent=(0, 10, 0, 4), aspect="auto")
    panel = chart_of(saved(figure, tmp_path / "gradient.png"))
    assert panel["y"]["title"] == "Height (mm)" and not any(values_of(panel).values())


@slow
def test_bins_of_a_pixel_give_no_values_from_their_few_level_stretches(tmp_path):
    figure, axes = blank("Length", "Frequency")
    lengths = np.random.default_rng(0).lognormal(3.3, 0.6, 7000).round()
    axes.hist(lengths, bins=np.arange(500), color="red", rwidth=0.8)
    panel = chart_of(saved(figure, tmp_path / "lengths.png", dpi=250))
    assert panel["x"]["title"] == "Length" and not panel["series"]
