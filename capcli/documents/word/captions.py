"""Tell the captions among the paragraphs: by their style, their SEQ field or their plain label."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from capcli.documents.word.paragraphs import Paragraph
from capcli.text.labels import Label, parse_label, reads_on, starts_other_float

_CAPTION_STYLE = re.compile(r"caption|legend|fig\w* ?(?:title|heading|desc)|beschriftung|légende")
_LIST_STYLE = re.compile(r"table of figures|\btoc ?\d|index")
_GAP = re.compile(r"\s{2,}|[\t\n]")
_OTHER_FLOAT = re.compile(r"(?i)tab|equation|formel|listing|algorithm")


@dataclass(frozen=True)
class Caption:
    paragraph: Paragraph
    """The one with its words."""
    start: int
    """Where they start in its text."""
    label: Label | None
    bookmarks: Sequence[str]
    is_figure: bool = True
    is_marked: bool = False
    """Whether a style or a field says that it is a caption, and not only its wording."""
    label_start: int = 0
    end: int | None = None
    """Where the next caption starts, if they share the paragraph."""
    is_alone: bool = True

    @property
    def text(self) -> str:
        return " ".join(self.paragraph.text[self.start : self.end].split())


def is_list_entry(paragraph: Paragraph) -> bool:
    """Of the contents or the list of figures."""
    return bool(_LIST_STYLE.search(paragraph.styles)) or any(
        each.kind == "PAGEREF" and not paragraph.text[each.end :].strip() for each in paragraph.fields
    )


def _label(text: str) -> Label | None:
    """In Word, panels often are figures of their own, as in "Figure 1a - The circuit"."""
    return parse_label(re.sub(r"^(\D{1,20}[\d.]+[a-z])\s+[-–—]\s", r"\1: ", text))


def _after_running_text(paragraph: Paragraph) -> Caption | None:
    """With line breaks in place of new paragraphs, a picture and its caption end the text before them."""
    text = paragraph.text.rstrip()
    for _, at in () if is_list_entry(paragraph) else paragraph.drawings:
        words = text[at:].lstrip()
        if "\n" in text[max(0, at - 1) : len(text) - len(words)] and (label := _label(words)) and label.separator:
            start = len(text) - len(label.rest)
            return Caption(paragraph, start, label, paragraph.bookmarks, label_start=len(text) - len(words))
    return None


class CaptionReader:
    """Takes the paragraphs in their order, to count the numbers that the file does not spell out."""

    def __init__(self) -> None:
        self._counts = Counter[str]()

    def read(self, paragraph: Paragraph) -> list[Caption]:
        """One paragraph may hold several pictures, and the captions of all."""
        captions = list(filter(None, [self._first(paragraph) or _after_running_text(paragraph)]))
        text = paragraph.text.rstrip()
        gaps = {gap.end() for gap in _GAP.finditer(text)} | {at for _, at in paragraph.drawings} if captions else ()
        for at in sorted(gaps):
            if at > captions[-1].start and (label := _label(text[at:])) and label.separator:
                captions[-1] = replace(captions[-1], end=at, is_alone=False)
                start = len(text) - len(label.rest)
                captions.append(Caption(paragraph, start, label, (), label_start=at, is_alone=False))
        return captions

    def _first(self, paragraph: Paragraph) -> Caption | None:
        text, is_styled = paragraph.text.rstrip(), bool(_CAPTION_STYLE.search(paragraph.styles))
        field = next((each for each in paragraph.fields if each.kind == "SEQ"), None)
        if is_list_entry(paragraph) or not (text or field or (is_styled and not paragraph.drawings)):
            return None
        caption = Caption(paragraph, 0, None, paragraph.bookmarks, is_marked=is_styled or bool(field))
        caption = replace(caption, label_start=len(text) - len(text.lstrip()))
        if starts_other_float(text.lstrip()) or _OTHER_FLOAT.match(field.name if field else ""):
            return replace(caption, is_figure=False)
        if field:
            self._counts[field.name] += 1
            number = text[field.start : field.end].strip() or str(self._counts[field.name])
            label = _label(f"{text[: field.start]}{number}{text[field.end :]}")
            if label is None and (named := parse_label(f"Figure {number}: {text[field.end :].lstrip(' .:–—-')}")):
                label = named if 0 < len(text[: field.start].split()) <= 2 else None
            return label and replace(caption, start=max(field.end, len(text) - len(label.rest)), label=label)
        if label := _label(text):
            cites = any(each.kind == "REF" and each.start < len(text) - len(label.rest) for each in paragraph.fields)
            is_caption = is_styled or not (cites or (not label.separator and reads_on(label.rest)))
            return replace(caption, start=len(text) - len(label.rest), label=label) if is_caption else None
        if not is_styled or not (text or paragraph.is_numbered):
            return None
        if _OTHER_FLOAT.match(paragraph.styles):
            return replace(caption, is_figure=False)
        self._counts["list"] += paragraph.is_numbered
        return replace(caption, label=parse_label(f"Figure {self._counts['list']}.") if paragraph.is_numbered else None)
