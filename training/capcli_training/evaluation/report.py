"""A run's scores and verdicts, for people, programs and CI servers."""

import json
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from xml.etree import ElementTree

from capcli.errors import UsageError
from capcli.files import write_text
from capcli.records import document_id
from capcli.report.terminal import printable
from capcli_training.evaluation.gates import SCORES_VERSION, Verdict
from capcli_training.evaluation.grids import Grid, render, to_csv
from capcli_training.evaluation.options import ReportFormat

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

SCORES, SUMMARY, JUNIT, PLOT = OUTPUTS = ("scores.json", "summary.md", "junit.xml", "agreement.png")
# The digests of the outputs as they were written, to tell them from a person's files of the same names.
WRITTEN = ".written.json"
WRITING_SECONDS = 10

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
        (folder / WRITTEN).unlink(missing_ok=True)
        self.write_files(folder)
        write_text(folder / WRITTEN, json.dumps({"version": SCORES_VERSION, "files": _digests(folder)}))

    def write_files(self, folder: Path) -> None:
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


def refuse_foreign_files(folder: Path) -> None:
    """Only what `eval` wrote, and nobody has changed since, may be written over."""
    written = _json_object(folder / WRITTEN).get("files")
    for name, digest in _digests(folder).items():
        if not (digest == written.get(name) if written else _came_with_the_scores(folder / name)):
            advice = "move it, or use another --out"
            raise UsageError(f"{folder / name} is not as capcli wrote it, and would be lost: {advice}")


def _came_with_the_scores(path: Path) -> bool:
    """For the folders of the first release, which noted no digests."""
    scores = path.with_name(SCORES)
    is_evals = {"version", "systems", "gates"} <= _json_object(scores).keys()
    return is_evals and abs(path.stat().st_mtime - scores.stat().st_mtime) < WRITING_SECONDS


def _digests(folder: Path) -> dict[str, str]:
    return {name: document_id(folder / name) for name in OUTPUTS if (folder / name).is_file()}


def _json_object(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError):
        if isinstance(found := json.loads(path.read_bytes()), dict):
            return found
    return {}
