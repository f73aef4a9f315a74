"""Write the new texts as a patch. Every byte outside their slots stays."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from capcli.documents.annotation import AltText, Changes, Task
from capcli.documents.latex.writing.escaping import Escaper
from capcli.documents.latex.writing.slots import Slot, Slots
from capcli.documents.manuscript.document import other_part
from capcli.documents.options import ReadOptions

Edit = tuple[Slot, str]


@dataclass(frozen=True)
class PatchWriter:
    texts: Mapping[str, str]
    slots: Mapping[str, Slots]
    escaper: Escaper

    def write(self, changes: Changes, options: ReadOptions, target: Path) -> tuple[Task, ...]:
        by_file = defaultdict(list)
        for slot, text in self._edits(changes):
            by_file[slot.file].append((slot, text))
        diffs = (_diff(name, self.texts[name], _edited(self.texts[name], by_file[name])) for name in sorted(by_file))
        target.write_bytes("".join(diffs).encode(errors="surrogateescape"))
        return ()

    def _edits(self, changes: Changes) -> Iterator[Edit]:
        for name, caption in changes.captions.items():
            yield from ((slot, self.escaper.caption(caption)) for slot in self.slots[name].caption)
        for name, alt in changes.alt_texts.items():
            yield from self._alt_edits(self.slots[name], alt)

    def _alt_edits(self, slots: Slots, alt: AltText) -> Iterator[Edit]:
        text = self.escaper.alt_text(alt.text)
        for place, slot in enumerate(slots.alt_options):
            yield slot, self.escaper.alt_text(other_part(alt.label)) if place else text
        if slots.description and slots.takes_long_description and alt.long_description:
            yield slots.description, f"[{{{text}}}]{{{self.escaper.alt_text(alt.long_description)}}}"
        elif slots.description:
            yield slots.description, f"{{{text}}}"


def _edited(source: str, edits: Sequence[Edit]) -> str:
    """A file that is included twice has each slot twice, and takes the first text."""
    pieces, done, seen = [], 0, set()
    for slot, text in sorted(edits, key=lambda edit: edit[0].start):
        if slot.start >= done and slot not in seen:
            pieces += [source[done : slot.start], slot.before, text, slot.after]
            done = slot.end
        seen.add(slot)
    return "".join(pieces) + source[done:]


def _diff(name: str, old: str, new: str) -> str:
    """It has no `diff --git` line: with one, git takes the paths from the repository's root, and skips the files."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    lines = difflib.unified_diff(before, after, f"a/{name}\t", f"b/{name}\t")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
