"""The chart in a debug picture comes from the record alone."""

import numpy as np
import pytest

from capcli.panel import Axis, Panel, Series
from capcli.panels.replot import replot


def red_pixels(panel):
    return np.argwhere((np.asarray(replot(panel, 400, 300)) == (255, 0, 0)).all(axis=2))


def test_a_wrong_scale_moves_the_points():
    def row(scale):
        axes = {"x": Axis(range=(0, 2)), "y": Axis(scale=scale, range=(1, 100))}
        return red_pixels(Panel(kind="scatter", series=(Series(colour="#ff0000", points=((1, 10),)),), **axes))[:, 0]

    assert row("log").mean() == pytest.approx(134, abs=3)
    assert row("linear").mean() == pytest.approx(238, abs=3)


def test_a_stacked_segment_starts_where_the_one_before_ends():
    series = (Series(colour="#0000ff", points=((5, "A"),)), Series(colour="#ff0000", points=((5, "A"),)))
    columns = red_pixels(Panel(kind="bar", stacked=True, x=Axis(range=(0, 10)), series=series))[:, 1]
    assert (columns.min(), columns.max()) == pytest.approx((240, 380), abs=3)
