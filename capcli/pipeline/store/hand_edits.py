"""Keep what a person has changed in results.jsonl, which a run writes afresh from its ledger."""

import json
import logging
import shutil
from collections.abc import Iterator
from dataclasses import fields
from itertools import chain, count, groupby
from pathlib import Path
from typing import Any

from capcli.files import whole_file
from capcli.pipeline.store.ledger import Ledger, Record
from capcli.records import Described, Suggested, document_id
from capcli.report.authorship import TEXT_FIELDS, drafts_of

PUBLISHED = "published"
"""The ledger's note of results.jsonl as it was written."""
EDITABLE = (*TEXT_FIELDS, "original_caption", "label")
_OWN_FIELDS = {"version", *(each.name for kind in (Suggested, Described) for each in fields(kind))}

logger = logging.getLogger("capcli")


def note_published(results: Path, ledger: Ledger, lines: int) -> None:
    ledger.set_note(PUBLISHED, {"digest": document_id(results), "lines": lines})


def keep_hand_edits(results: Path, ledger: Ledger) -> None:
    """Changed texts and added fields go into the ledger. The file is set aside too, so that no other change is lost.

    The file is then noted as seen: once the ledger has moved on, its old lines would pass for edits.
    """
    settings, published = ledger.settings() or {}, ledger.note(PUBLISHED) or {}
    if not results.is_file() or published.get("digest") == document_id(results):
        return
    lines, is_changed, adopted = 0, False, dict[str, list[Record]]()
    for document, group in groupby(_read(results), lambda line: str(line.get("document"))):
        stored = {record["id"]: record for record in adopted.get(document) or ledger.stored_records(document)}
        for line in group:
            lines, record = lines + 1, stored.get(str(line.get("id")))
            if record is None or line | {"source": None} != record | {"source": None}:
                is_changed = True
                # The records of `annotate` say what its copies hold.
                if record and settings["command"] != "annotate" and (changes := _changes(record, line)):
                    stored[record["id"]] = record | {"drafts": drafts_of(record)} | changes
                    adopted[document] = list(stored.values())
    kept = _set_aside(results) if is_changed or lines != published.get("lines", lines) else None
    for document, records in adopted.items():
        ledger.finish(document, records, ledger.files(document) or [])
    note_published(results, ledger, lines)
    if kept:
        taken = " The run keeps its changed texts, unless it starts again." if adopted else ""
        logger.warning("%s was changed by hand, and is kept as %s.%s", results, kept, taken)


def _read(results: Path) -> Iterator[Record]:
    """A line that is no record comes as an empty one."""
    with results.open("rb") as file:
        for line in filter(bytes.strip, file):
            try:
                record = json.loads(line)
            except ValueError:
                record = None
            yield record if isinstance(record, dict) else {}


def _changes(record: Record, line: Record) -> Record:
    def fits(name: str, value: Any) -> bool:
        if name == "approved":
            return isinstance(value, bool)
        return isinstance(value, str | None) if name in EDITABLE else name not in _OWN_FIELDS

    # An id with another box is another figure, as in a line from an earlier run.
    if line.get("bbox", record["bbox"]) != record["bbox"]:
        return {}
    return {name: value for name, value in line.items() if value != record.get(name) and fits(name, value)}


def _set_aside(results: Path) -> Path:
    names = (results.with_name(f"results.edited{number}.jsonl") for number in chain([""], map("-{}".format, count(2))))
    kept = next(path for path in names if not path.exists())
    with whole_file(kept) as partial:
        shutil.copyfile(results, partial)
    return kept
