"""Panels with known values, as the figure reader gives them."""

from dataclasses import replace

from capcli.panel import Axis, Panel, Series


def axis(title, low, high, scale="linear"):
    return Axis(title=title, scale=scale, range=(low, high))


def line(name, colour, values, step=10, **fields):
    return Series(name=name, colour=colour, points=tuple((step * at, each) for at, each in enumerate(values)), **fields)


CURVES = Panel(
    kind="line",
    x=axis("Epoch", 0, 50),
    y=axis("Accuracy (%)", 0, 100),
    complete=True,
    tolerance=0.003,
    series=(
        line("Dense", "#1f77b4", (40, 70, 80, 84, 85, 85), dashes="solid"),
        line("Random pruning", "#2ca02c", (30, 50, 62, 68, 70, 70), dashes="dashed"),
        line("GradPrune (ours)", "#d62728", (25, 60, 86, 91, 93, 93), dashes="solid"),
    ),
)
DEVICES = ("Phone", "Laptop", "Server")
BARS = Panel(
    kind="bar",
    x=Axis(title="Device", scale="category", categories=DEVICES),
    y=axis("Latency (ms)", 0, 120),
    complete=True,
    tolerance=0.003,
    series=(
        Series(name="Dense", colour="#1f77b4", points=tuple(zip(DEVICES, (110, 48, 20), strict=True))),
        Series(name="Sparse", colour="#ff7f0e", points=tuple(zip(DEVICES, (52, 30, 12), strict=True))),
    ),
)
LOSS = Panel(
    kind="line",
    x=axis("Epoch", 0, 50),
    y=axis("Training loss", 0, 3),
    complete=True,
    tolerance=0.003,
    series=(line(None, "#000000", (2.5, 1.2, 0.6, 0.9, 1.4, 1.8)),),
)
FLOW = Panel(
    kind="diagram",
    nodes=("Image", "Text", "Encoder", "Decoder", "Caption"),
    edges=(("Image", "Encoder"), ("Text", "Encoder"), ("Encoder", "Decoder"), ("Decoder", "Caption")),
)


def lettered(*panels):
    boxes = ((100 * place, 0, 100 * place + 90, 80) for place in range(len(panels)))
    return [replace(each, label=letter, bbox=box) for each, letter, box in zip(panels, "abcdef", boxes, strict=False)]
