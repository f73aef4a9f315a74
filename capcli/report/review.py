"""report.html: one page to review and edit a run's captions, with no server."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from importlib.resources import files
from typing import Any

from capcli.report.latex import TRANSLATIONS

# The page does not show these, and they are most of a record.
LEFT_OUT = ("paragraphs", "ocr")


def review_page(records: Iterable[Mapping[str, Any]]) -> Iterator[bytes]:
    """In pieces, so that a large run is never in memory."""
    page, style, script = (
        files(__package__).joinpath("page", name).read_text("utf-8")
        for name in ("index.html", "style.css", "script.js")
    )
    before, after = page.replace("/* style */", style).replace("/* script */", script).split("/* data */")
    yield f'{before}{{"records": ['.encode()
    # A browser keeps unsaved edits under this name, so that they never show up in another run's page.
    run = hashlib.sha256()
    for place, record in enumerate(records):
        line = _json({name: value for name, value in record.items() if name not in LEFT_OUT})
        run.update(record["id"].encode())
        yield f"{',' if place else ''}\n{line}".encode()
    yield f'], "run": "{run.hexdigest()[:16]}", "latex": {_json(TRANSLATIONS)}}}{after}'.encode()


def _json(value: object) -> str:
    """With no "<", nothing in it can end the script element."""
    return json.dumps(value).replace("<", "\\u003c")
