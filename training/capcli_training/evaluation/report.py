"""A run's scores and verdicts, for people, programs and CI servers."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from xml.etree import ElementTree

from capcli.report.terminal import printable
from capcli_training.data.files import write_text
from capcli_training.evaluation.gates import SCORES_VERSION, Verdict
from capcli_training.evaluation.grids import Grid, estimate_cells, render, to_csv, with_interval
from capcli_training.evaluation.options import HEADLINE, METRICS, ReportFormat
from capcli_training.evaluation.scores import Score, Scores

SCORES, SUMMARY, JUNIT = OUTPUTS = ("scores.json", "summary.md", "junit.xml")
TITLES = {
    "inputs": "By the model's inputs: figure (F), paragraphs (P), mentions (M), inner text (O)",
    "profiles": "By the number of profile figures",
    "rating": "By the rating of the author's caption",
}
NAMES = {name: f"{name[:-1].upper()}-{name[-1]}" for name in METRICS}


@dataclass(frozen=True)
class Report:
    scores: Scores
    verdicts: Sequence[Verdict]

    @property
    def failures(self) -> list[Verdict]:
        return [each for each in self.verdicts if not each.passed]

    def text(self, kind: ReportFormat) -> str:
        if kind is ReportFormat.JSON:
            gates = {"gates": list(map(asdict, self.verdicts)), "passed": not self.failures}
            return json.dumps({"version": SCORES_VERSION} | asdict(self.scores) | gates, indent=2) + "\n"
        if kind is ReportFormat.CSV:
            tables = {"all": self.scores.systems, **self.scores.tables}
            return to_csv([_flat(table, score) for table, scores in tables.items() for score in scores])
        grids = [_overall(self.scores), *(_grouped(*table) for table in self.scores.tables.items())]
        return render([*grids, self._gates()] if self.verdicts else grids, kind)

    def keep(self, folder: Path) -> None:
        write_text(folder / SCORES, self.text(ReportFormat.JSON))
        write_text(folder / SUMMARY, self.text(ReportFormat.MARKDOWN))
        write_text(folder / JUNIT, self._junit())

    def _gates(self) -> Grid:
        rows = [["passed" if each.passed else "FAILED", each.system, each.message] for each in self.verdicts]
        title = f"Gates: {len(self.failures)} of {len(rows)} failed" if self.failures else "Gates: all passed"
        return Grid(title, ["Result", "System", "Check"], rows, text_columns=3)

    def _junit(self) -> str:
        counts = {"tests": str(len(self.verdicts)), "failures": str(len(self.failures)), "errors": "0"}
        root = ElementTree.Element("testsuites", counts)
        suite = ElementTree.SubElement(root, "testsuite", counts, name="capcli eval")
        properties = ElementTree.SubElement(suite, "properties")
        ElementTree.SubElement(properties, "property", name="version", value=str(SCORES_VERSION))
        for each in self.verdicts:
            name = f"{each.gate} {each.metric}"
            case = ElementTree.SubElement(suite, "testcase", classname=printable(each.system), name=name)
            if not each.passed:
                ElementTree.SubElement(case, "failure", message=each.message)
            ElementTree.SubElement(case, "system-out").text = each.message
        ElementTree.indent(root)
        return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _overall(scores: Scores) -> Grid:
    systems = scores.systems
    rows = [[NAMES[name], *(with_interval(each.metrics[name], ".3f") for each in systems)] for name in METRICS]
    rows += [
        ["Gain", *(with_interval(each.gain, "+.3f") if each.gain else "" for each in systems)],
        ["Words", *(f"{each.words:.1f}" for each in systems)],
        ["Missing", *(str(each.missing) for each in systems)],
    ]
    size = f"{scores.figures} figures of {scores.papers} papers"
    intervals = "In brackets: 95% intervals by paper." if scores.papers > 1 else "One paper gives no intervals."
    note = (
        f"{intervals} Gain: {NAMES[HEADLINE]} over the better copying baseline. "
        f"The authors' captions average {scores.author_words:.1f} words."
    )
    title = f"{scores.dataset}, {scores.split} split: {size}, {scores.protocol} protocol"
    return Grid(title, ["Metric", *(each.system for each in systems)], rows, note=note)


def _grouped(table: str, scores: Sequence[Score]) -> Grid:
    others = [name for name in METRICS if name != HEADLINE]
    header = [table.capitalize(), "System", "N", *(f"{name[0].upper()}-{name[-1]}" for name in others), NAMES[HEADLINE]]
    rows = [
        [
            *(each.group or "", each.system, str(each.figures)),
            *(f"{each.metrics[name].value:.3f}".removeprefix("0") for name in others),
            with_interval(each.metrics[HEADLINE], ".3f").replace("0.", "."),
        ]
        for each in scores
    ]
    return Grid(TITLES[table], header, rows, text_columns=2, note="N: figures. B: BLEU. R: ROUGE.")


def _flat(table: str, score: Score) -> dict[str, object]:
    row: dict[str, object] = {"version": SCORES_VERSION, "table": table, "group": score.group, "system": score.system}
    row |= {"kind": score.kind.value, "figures": score.figures, "missing": score.missing, "words": score.words}
    for name, estimate in score.metrics.items():
        row |= estimate_cells(name, estimate)
    return row
