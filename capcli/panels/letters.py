"""The letters and subcaptions of panels, and the order in which panels are read."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box
from capcli.panel import Panel
from capcli.panels.axes.categories import joined
from capcli.panels.shapes import holds

_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_MARKED = re.compile(rf"(?:\(\s?([A-Za-z]|{'|'.join(_ROMAN)})\s?\)|([A-Za-z])(?:\)|[.:](?= |$)))\s*(.*)")
_BARE = re.compile(r"([A-Za-z])()(?:\s+([A-Z].*))?")
_INNER = re.compile(r"(?<= )\(([A-Za-z])\) (?=\w)")
# In ems.
CORNER = 3.0  # from a bare letter to the top left of its panel
REACH = 2.5  # from any letter to its panel
WORD_GAP, JUSTIFIED_GAP = 1.3, 3.0
HANGING_INDENT = 2.5


@dataclass(frozen=True)
class Letter:
    label: str
    text: str
    words: tuple[Word, ...]
    box: Box


def find_letters(sheet: Sheet, taken: Collection[Word], charts: Sequence[Box]) -> list[Letter]:
    words = [word for word in sheet.words if not word.angle and word not in taken]
    letters = _in_sequence(_apart(_matching(_MARKED, words)), least=1)
    if not letters:
        bare = [each for each in _matching(_BARE, words) if _is_at_corner(each.words[0], sheet, charts)]
        letters = _in_sequence(bare, least=2)
        starts = [sheet.box, *charts]
        if letters and not any(_corner_gap(letters[0].words[0], box) < CORNER for box in starts):
            return []
    loose = [word for word in words if not any(word in letter.words for letter in letters)]
    return [_with_its_text(letter, loose, letters) for letter in letters]


def _matching(pattern: re.Pattern[str], words: Sequence[Word]) -> list[Letter]:
    found = ((pattern.fullmatch(word.text), word) for word in words)
    return [Letter(match[1] or match[2], match[3] or "", (word,), word.box) for match, word in found if match]


def _apart(found: Sequence[Letter]) -> list[Letter]:
    """Subcaptions that fill their columns run into each other, as in "(d) Input (e) Output"."""
    letters, labels = list(found), {each.label for each in found}
    for place, letter in enumerate(letters):
        inner = _INNER.search(letter.text)
        if inner and inner[1] not in labels and letter.label == chr(ord(inner[1]) - 1):
            share = (len(letter.text) - inner.start()) / (len(letter.text) + len("(a) "))
            border = letter.box.x1 - share * letter.box.width
            before = letter.box._replace(x1=border - letter.words[0].size / 3)
            letters[place] = replace(letter, text=letter.text[: inner.start()].strip(), box=before)
            letters.append(Letter(inner[1], letter.text[inner.end() :], letter.words, letter.box._replace(x0=border)))
    return letters


def _corner_gap(word: Word, box: Box) -> float:
    return max(word.box.x0 - box.x0 - 0.12 * box.width, word.box.y0 - box.y0, word.box.gap(box)) / word.size


def _is_at_corner(word: Word, sheet: Sheet, charts: Sequence[Box]) -> bool:
    """Single letters are also the names of nodes and of points, and marks of significance."""
    if any(_corner_gap(word, box) < CORNER for box in charts):
        return True
    around = word.box.padded(1.5 * word.size)
    if any(holds(box, word.box) for box in charts) or not (
        word.bold or word.size >= max(w.size for w in sheet.words) * 0.9
    ):
        return False
    return not any(
        mark.closed and mark.stroke and holds(mark.box, word.box) and mark.box.share_in(around) > 0.6
        for mark in sheet.marks
    )


def _in_sequence(found: Sequence[Letter], least: int) -> list[Letter]:
    """The longest run of the alphabet, in one case. Of two equal letters, the larger is the panel's."""
    best: list[Letter] = []
    for alphabet in ("abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", _ROMAN):
        ranked = sorted(found, key=lambda each: (each.words[0].bold, round(each.words[0].size, 1), -each.box.y0))
        by_label, run, missing = {each.label: each for each in ranked}, list[Letter](), 0
        for label in alphabet:
            if label in by_label:
                run, missing = [*run, by_label[label]], 0
            elif (missing := missing + 1) > (least == 1) and (run or least > 1):
                break
        if len(run) > 1 or (run and run[0].label in "aA"):
            best = max(best, run, key=len)
    return best if len(best) >= least else []


def _with_its_text(letter: Letter, loose: Sequence[Word], letters: Sequence[Letter]) -> Letter:
    """The words after a letter on its line, and the lines under those."""
    words, em, last, box = list[Word](), letter.words[0].size, letter.box, letter.box
    others = [other.box for other in letters if other is not letter]
    limit = min(
        (box.x0 for box in others if box.x0 > letter.box.x1 and box.y_overlap(letter.box) > 0), default=float("inf")
    )
    for word in sorted(loose, key=lambda each: (round((each.box.centre_y - letter.box.centre_y) / em), each.box.x0)):
        goes_on = bool(letter.text or words) and abs(word.size / em - 1) < 0.08
        widest = JUSTIFIED_GAP if goes_on and word.text.islower() else WORD_GAP
        is_after = word.box.y_overlap(last) > 0.3 * em and -0.2 * em < word.box.x0 - last.x1 < widest * em
        is_flush = box.width > 6 * em and -0.5 * em < word.box.x0 - box.x0 < HANGING_INDENT * em
        is_in_line = is_flush or abs(word.box.centre_x - box.centre_x) < 0.5 * em
        is_under = goes_on and is_in_line and -0.1 * em < word.box.y0 - box.y1 < 0.7 * em
        if word.box.x1 <= limit and (is_after or is_under):
            words, last, box = [*words, word], word.box, box.joined(word.box)
    text = joined([replace(letter.words[0], text=letter.text, box=letter.box), *words]).strip()
    return Letter(letter.label, text, (*letter.words, *words), box)


def lettered(panels: Sequence[Panel], letters: Sequence[Letter]) -> list[Panel]:
    """In reading order. Several panels may have one letter. One that takes in several letters has none."""
    boxes = [Box(*panel.bbox or (0, 0, 0, 0)) for panel in panels]
    order = _reading_order(boxes)
    if not letters or not panels:
        return [panels[index] for index in order]
    are_under = min(each.box.centre_y for each in letters) > min(box.y0 + 0.6 * box.height for box in boxes)
    spanned = [
        [] if panel.x or panel.y else [each for each in letters if _stands_at(each, box, are_under=are_under)]
        for panel, box in zip(panels, boxes, strict=True)
    ]
    # Letters inside frames name only those, and a frame without one may have one that was not read.
    frames = [Box(*panel.frame) for panel in panels if panel.frame]
    are_inside = all(any(each.box.share_in(frame) > 0.9 for frame in frames) for each in letters)
    near = [[each for each in letters if not are_inside or holds(box, each.box)] for box in boxes]
    owners = [
        None if len(own) > 1 else _letter_of(box, possible, are_under=are_under)
        for box, own, possible in zip(boxes, spanned, near, strict=True)
    ]
    result = []
    for index in sorted(order, key=lambda at: letters.index(owners[at] or letters[0]) if all(owners) else 0):
        panel, letter = panels[index], owners[index]
        if letter:
            is_title = not are_under and not panel.title and owners.count(letter) == 1
            bbox = boxes[index].joined(letter.box) if owners.count(letter) == 1 else boxes[index]
            title, subcaption = (letter.text or None, None) if is_title else (panel.title, letter.text or None)
            panel = replace(panel, label=letter.label, title=title, subcaption=subcaption, bbox=bbox)
        else:
            texts = (f"({each.label}) {each.text}" for each in spanned[index] if each.text)
            panel = replace(panel, phrases=(*texts, *panel.phrases))
        result.append(panel)
    return result


def _stands_at(letter: Letter, box: Box, *, are_under: bool) -> bool:
    em, x, y = letter.words[0].size, letter.box.centre_x, letter.box.centre_y
    if are_under:
        return box.x0 < x < box.x1 and box.y0 + em < y and letter.box.y0 < box.y1 + REACH * em
    return box.x0 - em < x < box.x1 - em and box.y0 - REACH * em < letter.box.y1 and y < box.y1 - em


def _letter_of(box: Box, letters: Sequence[Letter], *, are_under: bool) -> Letter | None:
    def cost(letter: Letter) -> float:
        aside = max(0, -box.x_overlap(letter.box))
        if are_under:
            return max(0, letter.box.y0 - box.y1) + aside + 0.1 * abs(letter.box.centre_x - box.centre_x)
        return 2 * abs(letter.box.y0 - box.y0) + aside + 0.3 * abs(letter.box.x0 - box.x0)

    if are_under:
        return min((each for each in letters if each.box.centre_y > box.centre_y), key=cost, default=None)
    before = (each for each in letters if each.box.centre_y < box.centre_y and each.box.x0 < box.x1 - 0.3 * box.width)
    inside = (each for each in letters if holds(box, each.box))
    return min(before, key=cost, default=None) or next(inside, None)


def _reading_order(boxes: Sequence[Box]) -> list[int]:
    rows: list[list[int]] = []
    for index in sorted(range(len(boxes)), key=lambda at: boxes[at].y0):
        box, first = boxes[index], boxes[rows[-1][0]] if rows else None
        if first and box.y_overlap(first) > 0.5 * min(box.height, first.height):
            rows[-1].append(index)
        else:
            rows.append([index])
    return [
        index
        for row in rows
        for index in sorted(
            row, key=lambda at: (round(3 * boxes[at].centre_x / max(boxes[row[0]].width, 1e-6)), boxes[at].y0)
        )
    ]
