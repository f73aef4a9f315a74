"""Annotate every PDF in a folder, and have Poppler and qpdf check the copies.

python -m benchmarks.annotation FOLDER

It takes a recent Poppler, such as conda-forge's: the pdfinfo of version 22 prints no alt text.
"""

import json
import re
import subprocess
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

# Of the letters and digits on the pages, the share that a screen reader must find in the tags.
MIN_TAGGED_TEXT = 0.98


def output(*command: object) -> bytes:
    return subprocess.run(list(map(str, command)), capture_output=True, check=False).stdout


def structure(pdf: Path) -> str:
    return output("pdfinfo", "-struct-text", pdf).decode(errors="replace")


def faults(original: Path, copy: Path, texts: Sequence[str]) -> Iterator[str]:
    tags = structure(copy)
    yield from (f"Poppler does not find the alt text {each!r}" for each in texts if each not in tags)
    if output("pdftoppm", "-r", 50, original) != output("pdftoppm", "-r", 50, copy):
        yield "the pixels differ"
    text = output("pdftotext", original, "-")
    if text != output("pdftotext", copy, "-"):
        yield "the text differs"
    if new := _complaints(copy) - _complaints(original):
        yield f"qpdf finds {min(new)}"
    before = structure(original)
    wanted = _letters(_tagged_text(before) if before else text.decode(errors="replace"))
    if texts and (lost := (wanted - _letters(_tagged_text(tags))).total()) > (1 - MIN_TAGGED_TEXT) * wanted.total():
        yield f"the tags lack {lost} of {wanted.total()} letters"


def _tagged_text(tags: str) -> str:
    return "".join(re.findall(r'^ *"(.*?)"$', tags, re.MULTILINE | re.DOTALL))


def _letters(text: str) -> Counter[str]:
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKD", text)))


def _complaints(pdf: Path) -> set[str]:
    said = subprocess.run(
        ["qpdf", "--check", pdf], capture_output=True, text=True, errors="replace", check=False
    ).stderr
    return {re.sub(r"\d+", "N", line.replace(str(pdf), "")) for line in said.splitlines()}


def _capcli(*arguments: object) -> list[dict[str, str]]:
    command = [sys.executable, "-m", "capcli", *map(str, arguments), "--format", "jsonl"]
    return list(map(json.loads, subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout.splitlines()))


def main(folder: Path) -> None:
    """The texts are made up, so that no model is needed."""
    with TemporaryDirectory() as work:
        texts, once, twice = (Path(work, name) for name in ("texts.jsonl", "once", "twice"))
        figures = _capcli("extract", folder)
        texts.write_text(
            "".join(json.dumps({"id": each["id"], "alt": f"Plot α of {each['id']}."}) + "\n" for each in figures)
        )
        records = _capcli("annotate", folder, "--from", texts, "--out", once)
        _capcli("annotate", once, "--from", texts, "--out", twice)
        found, copies = [], sorted(each.relative_to(once) for each in once.rglob("*.pdf"))
        for name in copies:
            own = [each["alt_text"] or "none" for each in records if Path(each["source"]) == folder / name]
            found += [f"{name}: {fault}" for fault in faults(folder / name, once / name, own)]
            if not (twice / name).exists() or (twice / name).read_bytes() != (once / name).read_bytes():
                found.append(f"{name}: annotating the copy does not give the same bytes")
        refused = [json.loads(line) for line in (once / "errors.jsonl").read_text().splitlines()]
    readable = {each["source"] for each in figures}
    found += [
        f"{each['source']}: {each['error']}"
        for each in refused
        if each["source"] in readable and not re.search("signed|forbid", each["error"])
    ]
    print(
        *found, f"{len(records)} figures in {len(copies)} copies; {len(refused)} refused; {len(found)} faults", sep="\n"
    )
    raise typer.Exit(bool(found) or not records)


if __name__ == "__main__":
    typer.run(main)
