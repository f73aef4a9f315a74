"""report.html: one page to review, edit and approve a run's texts, with no server."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files
from typing import Any

from capcli.report.authorship import TEXT_FIELDS, author_of, drafts_of
from capcli.report.documents import contradictions
from capcli.report.fingerprint import ALIKE, IDENTICAL
from capcli.report.latex import TRANSLATIONS
from capcli.report.matching import SAME_BOX
from capcli.report.values import value_tables
from capcli.text.labels import is_placeholder

# One script in this order, since a browser loads no modules from the disk.
SCRIPTS = ("run.js", "text.js", "matching.js", "storage.js", "edits.js", "files.js", "card.js", "list.js", "page.js")


@dataclass(frozen=True)
class About:
    name: str = "run"
    """A browser keeps the edits under it, so that they never show up in another run's page."""
    command: str = "caption"
    failed: Sequence[Mapping[str, Any]] = ()
    unused: Sequence[str] = ()
    first_figures: Sequence[Mapping[str, Any]] = ()
    """Those that the run had when the first release wrote its page."""


def review_page(records: Iterable[Mapping[str, Any]], about: About | None = None) -> Iterator[bytes]:
    """In pieces, so that a large run is never in memory."""
    page, style, *scripts = (
        files(__package__).joinpath("page", name).read_text("utf-8") for name in ("index.html", "style.css", *SCRIPTS)
    )
    before, after = page.replace("/* style */", style).replace("/* script */", "\n".join(scripts)).split("/* data */")
    yield f'{before}{{"records": ['.encode()
    for place, record in enumerate(records):
        yield f"{',' if place else ''}\n{_json(_shown(record))}".encode()
    about = about or About()
    # The first release kept a page's edits under the hash of its ids.
    first_name = hashlib.sha256("".join(each["id"] for each in about.first_figures).encode()).hexdigest()[:16]
    limits = {"identical": IDENTICAL, "alike": ALIKE, "sameBox": SAME_BOX}
    rest = asdict(about) | {"first_name": first_name, "limits": limits, "latex": TRANSLATIONS}
    yield f"], {_json(rest).removeprefix('{')}{after}".encode()


def _shown(record: Mapping[str, Any]) -> dict[str, Any]:
    drafts = drafts_of(record)
    texts = {name: record[name] for name in TEXT_FIELDS if record.get(name)}
    authors = {
        name: record.get("written_by") or (drafts and author_of(text, name, drafts)) for name, text in texts.items()
    }
    return {name: value for name, value in record.items() if name != "panels"} | {
        "drafts": drafts,
        "authors": authors,
        "has_caption": not is_placeholder(record["original_caption"]),
        "contradictions": contradictions(record),
        "values": value_tables(record),
    }


def _json(value: object) -> str:
    """With no "<", nothing in it can end the script element."""
    return json.dumps(value).replace("<", "\\u003c")
