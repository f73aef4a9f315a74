"""Charts with known values, saved as pictures and read as a user would read them."""

import numpy as np
from matplotlib.figure import Figure

from tests.helpers import run_cli

HOURS = np.arange(0, 13, 2.0)
GROWTH = {"Control": 10 + 6.5 * HOURS, "Treated": 70 - 0.35 * HOURS**2, "Starved": 4 + 0.8 * HOURS}
TISSUES = ["Liver", "Kidney", "Spleen"]
UPTAKE = {"Young": [42.0, 25.0, 61.0], "Aged": [30.0, 48.0, 17.0]}
TOLERANCE = 0.025  # of an axis


def blank(x="Time (h)", y="Cell count", size=(4.6, 3.2)):
    figure = Figure(size, layout="constrained")
    return figure, figure.add_subplot(xlabel=x, ylabel=y)


def lines(colours=("C0", "C1", "C2"), legend=None):
    figure, axes = blank()
    for (name, values), colour, marker in zip(GROWTH.items(), colours, "osD", strict=True):
        axes.plot(HOURS, values, marker=marker, color=colour, label=name)
    axes.set_ylim(0, 130)
    axes.legend(**(legend or {"loc": "upper left"}))
    return figure


def bars(colours=("C0", "C1"), **style):
    figure, axes = blank("Tissue", "Uptake (%)")
    for offset, (name, values), colour in zip((-0.19, 0.19), UPTAKE.items(), colours, strict=True):
        axes.bar(np.arange(3) + offset, values, 0.38, color=colour, label=name, **style)
    axes.set(xticks=range(3), xticklabels=TISSUES, ylim=(0, 90))
    axes.legend(loc="upper left")
    return figure


def saved(figure, path, dpi=130):
    figure.savefig(path, dpi=dpi)
    return path


def record_of(path, *flags):
    done = run_cli("extract", path, "--panels", "--format", "jsonl", *flags)
    assert done.code == 0, done.err
    [record] = done.records
    return record


def chart_of(path):
    [panel] = record_of(path)["panels"]
    return panel


def values_of(panel):
    return {each["name"]: each["points"] for each in panel["series"]}


def assert_lines(panel, wanted, x=HOURS):
    """Each line has its name, runs from the first value to the last, and passes through all."""
    found, (low, high) = values_of(panel), panel["y"]["range"]
    assert panel["kind"] == "line" and found.keys() == wanted.keys()
    for name, values in wanted.items():
        across, up = np.transpose(found[name])
        np.testing.assert_allclose(across[[0, -1]], x[[0, -1]], atol=TOLERANCE * np.ptp(x), err_msg=name)
        np.testing.assert_allclose(np.interp(x, across, up), values, atol=TOLERANCE * (high - low), err_msg=name)


def assert_named_values(panel, wanted, names=TISSUES, axis="y"):
    found, (low, high) = values_of(panel), panel[axis]["range"]
    assert found.keys() == wanted.keys()
    for name, values in wanted.items():
        read = dict(point if axis == "y" else point[::-1] for point in found[name])
        assert read.keys() == set(names), name
        np.testing.assert_allclose([read[each] for each in names], values, atol=TOLERANCE * (high - low))
