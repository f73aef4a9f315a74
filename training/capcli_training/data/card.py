"""The README.md from which Hugging Face `datasets` learns a data set's splits and types.

Without it the types are guessed from the first lines, and a rating that only later lines have fails the load.
"""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from capcli.files import write_whole

CARD = "README.md"
_MARK = "# capcli writes this header, and keeps the text below it."
_HEADER = re.compile(rf"---\r?\n{re.escape(_MARK)}.*?\n---\r?\n".encode(), re.DOTALL)
_BODY = b"\n# Figures and their captions\n\nOne record per figure. `image` is a path from this folder.\n"
_VALUES = {
    **dict.fromkeys(("version", "page"), "int64"),
    **dict.fromkeys(("id", "document", "source", "label", "original_caption", "image"), "string"),
    **dict.fromkeys(("figure_type", "printed_label", "rated_by", "label_word"), "string"),
    "original_rating": "float64",
}
_LISTS = {"bbox": "float64", **dict.fromkeys(("mentions", "paragraphs", "ocr", "profile"), "string")}
_HUB_SPLITS = {"val": "validation"}


def write_card(folder: Path, splits: Sequence[str], *, typed: bool) -> None:
    """A README of the user's own is left alone. Not `typed` is for records with fields whose types are unknown."""
    path, body = folder / CARD, _BODY
    if path.exists():
        earlier = path.read_bytes()
        if not (header := _HEADER.match(earlier)):
            return
        body = earlier[header.end() :]
    lines = ["---", _MARK, "configs:", "- config_name: default", "  data_files:"]
    lines += [f"  - {json.dumps({'split': _HUB_SPLITS.get(each, each), 'path': f'{each}.jsonl'})}" for each in splits]
    if typed:
        lines += ["dataset_info:", "  features:"]
        lines += [f"  - {json.dumps({'name': name, 'dtype': kind})}" for name, kind in _VALUES.items()]
        lines += [f"  - {json.dumps({'name': name, 'list': kind})}" for name, kind in _LISTS.items()]
    write_whole(path, ["\n".join([*lines, "---", ""]).encode(), body])
