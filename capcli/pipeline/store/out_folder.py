"""The files that a run keeps: results.jsonl, errors.jsonl, report.html, figures/, values/ and debug/."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from capcli.files import write_whole
from capcli.pipeline.jobs import Paper
from capcli.pipeline.store.hand_edits import keep_hand_edits, note_published
from capcli.pipeline.store.ledger import Entry, Ledger, Record
from capcli.pipeline.store.own_files import DEBUG, ERRORS, FIGURES, FIRST_RELEASE, REPORT
from capcli.pipeline.store.own_files import RESULTS as RESULTS
from capcli.records import RECORD_VERSION, Figure
from capcli.report.fingerprint import fingerprint
from capcli.report.review import About, review_page
from capcli.report.values import value_files

MAX_STEM_LENGTH = 40
RUN_NAME = "name"


class OutFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    def save_images(self, paper: Paper) -> tuple[list[Figure], list[str]]:
        """The records with `image` set, and the files written. They are on the disk before the ledger names them."""
        records = list(map(_with_image, paper.records))
        files = {str(record.image): record.png for record in records if record.png}
        for record in records:
            files |= value_files(record)
        stem = re.sub(r"[^\w-]+", "_", Path(paper.source.name).stem, flags=re.ASCII)[:MAX_STEM_LENGTH]
        debug = {f"page-{page:03}": png for page, png in paper.debug_pages} | dict(paper.debug_figures)
        files |= {f"{DEBUG}/{stem}-{paper.document}/{name}.png": png for name, png in debug.items()}
        for name, content in files.items():
            write_whole(self.path / name, [content])
        return records, list(files)

    def holds(self, files: Sequence[str], *, debug: bool) -> bool:
        has_pages = any(name.startswith(DEBUG) for name in files)
        return (has_pages or not debug) and all((self.path / name).exists() for name in files)

    def remove(self, files: Iterable[str]) -> None:
        for path in (self.path / name for name in files):
            if path.resolve().is_relative_to(self.path.resolve()):
                path.unlink(missing_ok=True)

    def keep_hand_edits(self, ledger: Ledger) -> None:
        keep_hand_edits(self.path / RESULTS, ledger)

    def publish(self, ledger: Ledger) -> None:
        """Write the two lists afresh from the ledger, in input order."""
        self.keep_hand_edits(ledger)
        note_published(self.path / RESULTS, ledger, _write_lines(self.path / RESULTS, ledger.all_records()))
        _write_lines(self.path / ERRORS, _errors(ledger))

    def write_report(self, ledger: Ledger) -> None:
        inputs = {entry.source.path: entry for entry in ledger.entries() if not entry.error}
        copies = {known["source"]: known for known in ledger.copies() if known["source"] in inputs}
        unused = [f"{inputs[path].source.name}: {each}" for path, known in copies.items() for each in known["unused"]]
        command, first_figures = (ledger.settings() or {})["command"], self._first_figures(ledger, inputs)
        about = About(self._name(ledger), command, list(_errors(ledger)), unused, first_figures)
        write_whole(self.path / REPORT, review_page(ledger.all_records(), about))

    def _first_figures(self, ledger: Ledger, inputs: Mapping[str, Entry]) -> list[Record]:
        """The first release made no fingerprints. They are made from its crops once a paper has changed."""
        first, documents = ledger.note(FIRST_RELEASE) or {}, {entry.document for entry in inputs.values()}
        figures: list[Record] = first.get("figures", [])
        for figure in (each for each in figures if each["id"].partition("-")[0] not in documents):
            with suppress(OSError):
                figure["fingerprint"] = fingerprint((self.path / FIGURES / f"{figure['id']}.png").read_bytes())
        return figures

    def _name(self, ledger: Ledger) -> str:
        """From where the folder first lay. So a browser finds its edits after a move, and in a run made anew there."""
        if ledger.note(RUN_NAME) is None:
            ledger.set_note(RUN_NAME, hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()[:16])
        return str(ledger.note(RUN_NAME))


def _with_image(record: Figure) -> Figure:
    if record.png is None:
        return record
    return replace(record, image=f"{FIGURES}/{record.id}.png", fingerprint=fingerprint(record.png))


def _errors(ledger: Ledger) -> Iterator[Record]:
    failed = (entry for entry in ledger.entries() if entry.error)
    return ({"version": RECORD_VERSION, "source": entry.source.name, "error": entry.error} for entry in failed)


def _write_lines(path: Path, records: Iterable[object]) -> int:
    """Counts them too."""
    lines = 0

    def encoded() -> Iterator[bytes]:
        nonlocal lines
        for record in records:
            lines += 1
            yield f"{json.dumps(record)}\n".encode()

    write_whole(path, encoded())
    return lines
