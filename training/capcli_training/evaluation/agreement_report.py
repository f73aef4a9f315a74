"""An evaluator's agreement with its teacher, as tables and as a plot."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from capcli.files import write_whole
from capcli.report.terminal import printable
from capcli_training.data.entries import LEVELS
from capcli_training.evaluation.agreement import Agreements
from capcli_training.evaluation.grids import Grid, estimate_cells, with_interval
from capcli_training.evaluation.options import AGREEMENT_METRICS
from capcli_training.evaluation.report import PLOT, Report
from capcli_training.evaluation.systems import Kind

NAMES = dict(
    zip(
        AGREEMENT_METRICS,
        (
            "Spearman",
            "QWK",
            "Outranks its first three words",
            "Outranks another paper's caption",
            "Better of a pair wins",
        ),
        strict=True,
    )
)


@dataclass(frozen=True)
class AgreementReport(Report[Agreements]):
    def grids(self) -> list[Grid]:
        scores, systems = self.scores, self.scores.systems
        rows = [
            [title, *(with_interval(each.metrics[name], ".3f") if name in each.metrics else "" for each in systems)]
            for name, title in NAMES.items()
        ]
        title = f"{scores.dataset}, {scores.split} split: {scores.figures} rated figures of {scores.papers} papers"
        note = (
            "In brackets: 95% intervals by paper. QWK: quadratic weighted kappa of the nearest levels. "
            f"The length baseline is fitted on the {scores.length_fitted_on} split."
        )
        matrices = [
            Grid(
                f"Confusion matrix of {each.system}",
                ["Teacher", *map(str, LEVELS)],
                [[str(level), *map(str, row)] for level, row in zip(LEVELS, each.confusion, strict=True)],
                note=f"A column for each of the evaluator's levels. --out also keeps {PLOT}.",
            )
            for each in systems
            if each.kind is Kind.MODEL
        ]
        return [Grid(title, ["Metric", *(each.system for each in systems)], rows, note=note), *matrices]

    def rows(self) -> list[Mapping[str, object]]:
        return [
            {"system": each.system, "kind": each.kind.value, "figures": self.scores.figures}
            | {key: value for name in NAMES for key, value in estimate_cells(name, each.metrics.get(name)).items()}
            for each in self.scores.systems
        ]

    def write_files(self, folder: Path) -> None:
        super().write_files(folder)
        systems = self.scores.systems
        figure = Figure(figsize=(4.4 * len(systems), 4.2), layout="constrained")
        for axes, system in zip(figure.subplots(ncols=len(systems)), systems, strict=True):
            axes.imshow(system.confusion, cmap="Blues", extent=(0.5, 6.5, 6.5, 0.5))
            for (row, column), count in np.ndenumerate(system.confusion):
                colour = "white" if count > np.max(system.confusion) / 2 else "black"
                axes.text(column + 1, row + 1, count or "", ha="center", va="center", color=colour)
            values = ", ".join(f"{NAMES[name]} {system.metrics[name].value:.2f}" for name in AGREEMENT_METRICS[:2])
            axes.set_title(f"{printable(Path(system.system).name)}\n{values}", parse_math=False)
            axes.set(xlabel="Its level", ylabel="The teacher's level")
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=120)
        write_whole(folder / PLOT, [png.getvalue()])
