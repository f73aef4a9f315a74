"""Write paper.pdf: a short two-column paper whose plots and numbers are computed here."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pikepdf
from matplotlib import rc_context
from matplotlib.figure import Figure
from numpy.typing import NDArray
from reportlab.lib.enums import TA_CENTER, TA_JUSTIFY
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Flowable, Frame, KeepTogether, NextPageTemplate, PageTemplate, Paragraph

State = NDArray[np.float64]
Method = Callable[[State, float], State]
START = np.array([1.0, 0.0])
COLUMN, PLOT_HEIGHT = 234, 165


def slope(state: State) -> State:
    return np.array([state[1], -np.sin(state[0])])


def euler(state: State, step: float) -> State:
    return state + step * slope(state)


def verlet(state: State, step: float) -> State:
    halfway = state[1] - step / 2 * np.sin(state[0])
    angle = state[0] + step * halfway
    return np.array([angle, halfway - step / 2 * np.sin(angle)])


def runge_kutta(state: State, step: float) -> State:
    first = slope(state)
    second = slope(state + step / 2 * first)
    third = slope(state + step / 2 * second)
    return state + step / 6 * (first + 2 * second + 2 * third + slope(state + step * third))


METHODS = {"Euler": euler, "Verlet": verlet, "RK4": runge_kutta}


def orbit(method: Method, step: float, seconds: float) -> State:
    states = [START]
    for _ in range(round(seconds / step)):
        states.append(method(states[-1], step))
    return np.array(states)


def energy_error(states: State) -> State:
    energy = states[:, 1] ** 2 / 2 + 1 - np.cos(states[:, 0])
    return np.abs(energy / energy[0] - 1)


def plot_orbits(axes: Any) -> None:
    for name in ("Euler", "Verlet"):
        axes.plot(*orbit(METHODS[name], 0.05, 30).T, label=name, linewidth=1)
    axes.set(xlabel="Angle (rad)", ylabel="Angular velocity (rad/s)")


def plot_convergence(axes: Any) -> None:
    exact, steps = orbit(runge_kutta, 0.0005, 4)[-1], [0.4, 0.2, 0.1, 0.05, 0.025, 0.0125]
    for name, method in METHODS.items():
        axes.loglog(steps, [np.linalg.norm(orbit(method, step, 4)[-1] - exact) for step in steps], "o-", label=name)
    axes.set(xlabel="Step size (s)", ylabel="Error after 4 s")
    axes.set_xticks(steps, map(str, steps))
    axes.minorticks_off()


def plot_drift(axes: Any) -> None:
    for name, colour in (("Verlet", "C1"), ("RK4", "C2")):
        worst = np.maximum.accumulate(energy_error(orbit(METHODS[name], 0.4, 2000)))
        axes.plot(np.arange(len(worst))[::25] * 0.4, 100 * worst[::25], colour, label=name)
    axes.set(xlabel="Time (s)", ylabel="Largest energy error so far (%)")


class Plot(Flowable):
    """Keeps room in the text, and remembers where the plot has to be laid."""

    def __init__(self, paint: Callable[[Any], None]) -> None:
        super().__init__()
        self.width, self.height, self.spaceBefore = COLUMN, PLOT_HEIGHT, 10
        figure, drawing = Figure((COLUMN / 72, PLOT_HEIGHT / 72), layout="constrained"), io.BytesIO()
        with rc_context({"font.size": 7, "pdf.fonttype": 42, "lines.markersize": 3}):
            paint(axes := figure.subplots())
            axes.legend()
            figure.savefig(drawing, format="pdf", transparent=True)
        self.drawing = pikepdf.open(drawing)

    def draw(self) -> None:
        x, y = self.canv.absolutePosition(0, 0)
        self.page, self.box = self.canv.getPageNumber(), pikepdf.Rectangle(x, y, x + COLUMN, y + PLOT_HEIGHT)


def write_story(plots: list[Plot]) -> list[Any]:
    body = ParagraphStyle("body", fontName="Times-Roman", fontSize=10, leading=12, alignment=TA_JUSTIFY, spaceAfter=6)
    heading = ParagraphStyle("heading", body, fontName="Times-Bold", fontSize=12, spaceBefore=10, keepWithNext=True)
    small = ParagraphStyle("caption", body, fontSize=9, leading=11, spaceBefore=6, spaceAfter=14)
    title = ParagraphStyle("title", heading, fontSize=17, leading=22, alignment=TA_CENTER, keepWithNext=False)
    numbers = {
        "gain": 100 * energy_error(orbit(euler, 0.05, 30))[-1],
        "bound": 100 * energy_error(orbit(verlet, 0.4, 2000)).max(),
        "loss": 100 * energy_error(orbit(runge_kutta, 0.4, 2000))[-1],
    }
    first, *blocks = Path(__file__).with_name("paper.txt").read_text(encoding="utf-8").format(**numbers).split("\n\n")
    story: list[Any] = [NextPageTemplate("rest"), Paragraph(first, title)]
    waiting = iter(plots)
    for block in blocks:
        if block.startswith("Caption "):
            story.append(KeepTogether([next(waiting), Paragraph("Figure" + block.removeprefix("Caption"), small)]))
        else:
            story.append(Paragraph(block.removeprefix("# "), heading if block.startswith("# ") else body))
    return story


def frame(x: float, y: float, width: float, height: float) -> Frame:
    return Frame(x, y, width, height, leftPadding=0, rightPadding=0)


def main() -> None:
    plots, text = [Plot(plot_orbits), Plot(plot_convergence), Plot(plot_drift)], io.BytesIO()
    pages = [
        PageTemplate("first", [frame(63, 690, 486, 45), frame(63, 66, COLUMN, 620), frame(315, 66, COLUMN, 620)]),
        PageTemplate("rest", [frame(63, 66, COLUMN, 660), frame(315, 66, COLUMN, 660)]),
    ]
    BaseDocTemplate(text, pagesize=(612, 792), pageTemplates=pages, invariant=True).build(write_story(plots))
    with pikepdf.open(text) as paper:
        for plot in plots:
            paper.pages[plot.page - 1].add_overlay(plot.drawing.pages[0], plot.box)
        del paper.docinfo
        paper.save(Path(__file__).with_name("paper.pdf"), deterministic_id=True)


if __name__ == "__main__":
    main()
