"""Tables for the terminal, Markdown, LaTeX and CSV. Whatever a cell holds stays text in each."""

import csv
import io
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from capcli.report.escapes import markdown_text, spreadsheet_cell
from capcli.report.latex import latex_text
from capcli.report.terminal import printable
from capcli_training.evaluation.bootstrap import Estimate
from capcli_training.evaluation.options import ReportFormat

# In a log or a pipe nothing needs to wrap.
PIPE_WIDTH = 200


@dataclass(frozen=True)
class Grid:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """The columns after these hold numbers."""
    note: str = ""


def with_interval(estimate: Estimate, style: str) -> str:
    value = format(estimate.value, style)
    return value if estimate.low is None else f"{value} ({estimate.low:{style}}, {estimate.high:{style}})"


def estimate_cells(name: str, estimate: Estimate | None) -> dict[str, float | None]:
    values = (estimate.value, estimate.low, estimate.high) if estimate else (None, None, None)
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))


def render(grids: Sequence[Grid], kind: ReportFormat) -> str:
    draw = {ReportFormat.MARKDOWN: _markdown, ReportFormat.LATEX: _latex}.get(kind, _terminal)
    return "\n".join(map(draw, grids))


def to_csv(rows: Sequence[Mapping[str, object]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: spreadsheet_cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def _terminal(grid: Grid) -> str:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0 if len(grid.header) > 8 else 1))
    for place, name in enumerate(grid.header):
        # Text, unlike a string, is never read as Rich markup.
        table.add_column(
            Text(printable(name)), justify="left" if place < grid.text_columns else "right", overflow="fold"
        )
    for row in grid.rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else PIPE_WIDTH)
    with console.capture() as drawn:
        console.print(Text(printable(grid.title), "bold"))
        console.print(table)
        if grid.note:
            console.print(Text(printable(grid.note), "dim"))
    return drawn.get()


def _markdown(grid: Grid) -> str:
    rule = ["---" if place < grid.text_columns else "--:" for place in range(len(grid.header))]
    lines = [f"| {' | '.join(map(markdown_text, row))} |" for row in (grid.header, *grid.rows)]
    note = ["", markdown_text(grid.note)] if grid.note else []
    return "\n".join([f"### {markdown_text(grid.title)}", "", lines[0], f"|{'|'.join(rule)}|", *lines[1:], *note, ""])


def _latex(grid: Grid) -> str:
    columns = "l" * grid.text_columns + "r" * (len(grid.header) - grid.text_columns)
    header, *rows = [" & ".join(map(latex_text, row)) + r" \\" for row in (grid.header, *grid.rows)]
    caption = latex_text(f"{grid.title}. {grid.note}".strip())
    body = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"]
    return "\n".join([r"\begin{table}", r"\centering", rf"\caption{{{caption}}}", *body, r"\end{table}", ""])
