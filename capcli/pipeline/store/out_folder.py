"""The files that a run keeps: results.jsonl, errors.jsonl, report.html, figures/ and debug/."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from capcli.files import write_whole
from capcli.pipeline.jobs import Paper
from capcli.pipeline.store.ledger import Ledger
from capcli.records import RECORD_VERSION, Figure
from capcli.report.review import review_page

RESULTS = "results.jsonl"
ERRORS = "errors.jsonl"
REPORT = "report.html"
FIGURES = "figures"
DEBUG = "debug"
MAX_STEM_LENGTH = 40


class OutFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def save_images(self, paper: Paper) -> tuple[list[Figure], list[str]]:
        """The records with `image` set, and the files written. They are on the disk before the ledger names them."""
        records = [replace(record, image=f"{FIGURES}/{record.id}.png") for record in paper.records]
        images = {str(record.image): record.png for record in records if record.png}
        stem = re.sub(r"[^\w-]+", "_", Path(paper.source.name).stem, flags=re.ASCII)[:MAX_STEM_LENGTH]
        images |= {f"{DEBUG}/{stem}-{paper.document}/page-{page:03}.png": png for page, png in paper.debug_pages}
        for name, png in images.items():
            write_whole(self.path / name, [png])
        return records, list(images)

    def holds(self, files: Sequence[str], *, debug: bool) -> bool:
        has_pages = any(name.startswith(DEBUG) for name in files)
        return (has_pages or not debug) and all((self.path / name).exists() for name in files)

    def remove(self, files: Iterable[str]) -> None:
        for path in (self.path / name for name in files):
            if path.resolve().is_relative_to(self.path.resolve()):
                path.unlink(missing_ok=True)

    def publish(self, ledger: Ledger) -> None:
        """Write the two lists afresh from the ledger, in input order."""
        _write_lines(self.path / RESULTS, ledger.all_records())
        failed = (entry for entry in ledger.entries() if entry.error)
        errors = ({"version": RECORD_VERSION, "source": entry.source.name, "error": entry.error} for entry in failed)
        _write_lines(self.path / ERRORS, errors)

    def write_report(self, ledger: Ledger) -> None:
        write_whole(self.path / REPORT, review_page(ledger.all_records()))


def _write_lines(path: Path, records: Iterable[object]) -> None:
    write_whole(path, (f"{json.dumps(record)}\n".encode() for record in records))
