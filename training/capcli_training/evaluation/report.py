"""A run's scores and verdicts, for people, programs and CI servers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar
from xml.etree import ElementTree

from capcli.files import write_text
from capcli.report.terminal import printable
from capcli_training.evaluation.gates import SCORES_VERSION, Verdict
from capcli_training.evaluation.grids import Grid, render, to_csv
from capcli_training.evaluation.options import ReportFormat

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

SCORES, SUMMARY, JUNIT, PLOT = OUTPUTS = ("scores.json", "summary.md", "junit.xml", "agreement.png")

Measured = TypeVar("Measured", bound="DataclassInstance")


@dataclass(frozen=True)
class Report(ABC, Generic[Measured]):
    scores: Measured
    verdicts: Sequence[Verdict]

    @abstractmethod
    def grids(self) -> list[Grid]: ...

    @abstractmethod
    def rows(self) -> list[Mapping[str, object]]:
        """For CSV."""

    @property
    def failures(self) -> list[Verdict]:
        return [each for each in self.verdicts if not each.passed]

    def text(self, kind: ReportFormat) -> str:
        if kind is ReportFormat.JSON:
            gates = {"gates": list(map(asdict, self.verdicts)), "passed": not self.failures}
            return json.dumps({"version": SCORES_VERSION} | asdict(self.scores) | gates, indent=2) + "\n"
        if kind is ReportFormat.CSV:
            return to_csv([{"version": SCORES_VERSION, **row} for row in self.rows()])
        return render([*self.grids(), self._gates()] if self.verdicts else self.grids(), kind)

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
