"""The same data as R, plotly, Vega-Lite and LibreOffice draw them, one chart to a page."""

from pathlib import Path

import numpy as np
import pytest

from tests.panels.paper import panels_in, points, values
from tests.panels.test_charts import ALPHA, BETA, EARLY, LATE, REGIONS, WEEKS

PAPER = Path(__file__).parents[1] / "data" / "charts" / "tools.pdf"
PAGES = PAPER.with_suffix(".txt").read_text(encoding="utf-8").splitlines()
BARS = {"Alpha": dict(points(REGIONS, EARLY)), "Beta": dict(points(REGIONS, LATE))}


@pytest.fixture(scope="module")
def read():
    return dict(zip(PAGES, panels_in(PAPER), strict=True))


def pages(*kinds):
    return pytest.mark.parametrize("page", [page for page in PAGES if page.split()[-1] in kinds])


@pages("line")
def test_lines(read, page):
    (panel,) = read[page]
    assert (panel["kind"], panel["x"]["title"], panel["y"]["title"]) == ("line", "Week", "Yield")
    heights = {name: np.interp(WEEKS, *np.transpose(line)).tolist() for name, line in values(panel).items()}
    assert heights == {"Alpha": pytest.approx(ALPHA, abs=0.4), "Beta": pytest.approx(BETA, abs=0.4)}


@pages("scatter")
def test_scatters(read, page):
    (panel,) = read[page]
    assert panel["kind"] == "scatter"
    assert values(panel) == {"Alpha": points(WEEKS, ALPHA), "Beta": points(WEEKS, BETA)}


@pages("bar")
def test_bars(read, page):
    (panel,) = read[page]
    order = -1 if panel["y"]["scale"] == "category" else 1
    assert (panel["kind"], panel["stacked"]) == ("bar", "stacked" in page)
    assert {name: dict(pair[::order] for pair in bars) for name, bars in values(panel).items()} == BARS


@pages("box")
def test_boxes(read, page):
    (panel,) = read[page]
    assert panel["kind"] == "box" and dict(values(panel)[None]) == BARS["Alpha"]


@pages("histogram")
def test_histograms(read, page):
    (panel,) = read[page]
    assert panel["kind"] == "histogram" and values(panel) == {None: points(np.subtract(WEEKS, 0.5), ALPHA)}
