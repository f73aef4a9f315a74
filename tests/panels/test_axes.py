"""Titles, factors, scales and names that are easy to miss or to mistake."""

import numpy as np
import pytest

from capcli.documents.pdf.sheet.encodings import garbled_fonts
from capcli.panels.axes.numbers import offset_in
from capcli.panels.axes.slips import unrounded
from tests.panels.paper import drawn, panels_in, write_paper
from tests.pixels.drawings import HOURS, blank, chart_of, saved


def read(tmp_path, draw, **options):
    [panels] = panels_in(write_paper(tmp_path / "paper.pdf", [drawn(draw, **options)]))
    return panels


@pytest.mark.parametrize(
    ("labels", "meant"),
    [
        ("0 1 2 2 2 3", [0.5, 1, 1.5, 2, 2.5, 3]),
        ("6e+05 6e+05 5e+05 4e+05 4e+05 4e+05 3e+05", [6e5, 5.5e5, 5e5, 4.5e5, 4e5, 3.5e5, 3e5]),
        ("1 1 5 9 9", [1, 1, 5, 9, 9]),
        ("1 2 3 4 5", [1, 2, 3, 4, 5]),
    ],
)
def test_labels_that_repeat_through_rounding_get_their_digits_back(labels, meant):
    values = list(map(float, labels.split()))
    np.testing.assert_allclose(unrounded(labels.split(), values, [20.0 * at for at in range(len(meant))]), meant)


@pytest.mark.parametrize(("text", "factor"), [("le6", 1e6), ("×10-3", 1e-3), ("x104", 1e4), ("x100", None)])
def test_a_factor_is_known_despite_slips_of_ocr(text, factor):
    assert offset_in(text) == (factor and (factor, 0))


def test_a_font_that_numbers_its_letters_is_left_to_ocr():
    for text, garbled in (('$#"&,&&"&\'"&(*!+', {"Subset"}), ("Cost ($) of R&D, #1", set())):
        assert garbled_fonts(list(map(ord, text)), ["Subset"] * len(text)) == garbled


def test_a_factor_counts_in_the_corner_of_the_frame(tmp_path):
    def draw(axes):
        axes.plot([0, 1, 2], [1, 2, 3])
        axes.set_ylim(0, 4)
        axes.text(0.01, 0.98, r"$\times10^{-8}$", transform=axes.transAxes, va="top")

    [panel] = read(tmp_path, draw)
    assert panel["y"]["range"] == pytest.approx([0, 4e-8], abs=1e-10)


def test_a_title_under_an_axis_without_labels_is_no_row_of_names(tmp_path):
    def draw(axes):
        axes.plot([0, 1, 2], [1, 4, 3])
        axes.set(xticks=[], xlabel="Relative mass density")

    [panel] = read(tmp_path, draw)
    assert panel["x"]["title"] == "Relative mass density" and not panel["x"]["categories"]


@pytest.mark.parametrize(
    ("title", "rotation", "text"),
    [(r"$|y^{exp}_T - y_T|$", 90, "|y^exp_T−y_T|"), (r"$|V|^2_F$", 0, "|V|^2_F")],
)
def test_a_formula_is_a_title(tmp_path, title, rotation, text):
    def draw(axes):
        axes.plot([0, 1, 2], [1, 4, 3])
        axes.set_ylabel(title, rotation=rotation, ha="center" if rotation else "right")

    [panel] = read(tmp_path, draw)
    assert sorted(panel["y"]["title"].replace(" ", "")) == sorted(text)


def test_each_stack_of_plots_in_a_column_keeps_its_title(tmp_path):
    def draw(axes):
        figure = axes.figure
        axes.remove()
        for bottom, title in ((0.56, "Upper error"), (0.08, "Lower error")):
            for rise in (0, 0.2):
                plot = figure.add_axes((0.2, bottom + rise, 0.7, 0.17), yticks=[1, 2, 3])
                plot.plot([0, 1, 2], [1, 3, 2])
                plot.tick_params(labelbottom=not rise)
            figure.text(0.1, bottom + 0.185, title, rotation=90, va="center")

    panels = read(tmp_path, draw, size=(4.6, 6))
    assert [panel["y"]["title"] for panel in panels] == ["Upper error"] * 2 + ["Lower error"] * 2


@pytest.mark.slow
def test_a_bitmap_gives_a_short_title_its_factor_and_an_exponent(tmp_path):
    figure, axes = blank(r"Flow (mL min$^{-1}$)", "g(r)")
    axes.plot(HOURS, 2.5e5 * HOURS)
    axes.set_ylim(0, 3e6)
    axes.yaxis.labelpad = 0
    panel = chart_of(saved(figure, tmp_path / "chart.png"))
    assert panel["y"]["title"] == "g(r)" and panel["y"]["range"] == pytest.approx([0, 3e6], abs=6e4)
    assert panel["x"]["title"].replace("−", "-") == "Flow (mL min^-1)"
