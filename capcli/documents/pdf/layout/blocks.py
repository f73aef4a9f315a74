"""Join lines into blocks, and measure the document's body text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from capcli.documents.pdf.layout.lines import LABEL_GAP, WORD, is_bold, is_text, joined, runs_leftwards, starts_float
from capcli.documents.pdf.page.parts import Block, Line, Page, same_size
from capcli.geometry import hull
from capcli.text.labels import parse_label
from capcli.text.scripts import is_unspaced

SINGLE_SPACING = 1.55  # ems from baseline to baseline, at most, in single-spaced text
SPACING_SLACK = 1.17  # times the body's spacing: more than tall symbols add, less than a float's gap


@dataclass(frozen=True)
class Style:
    """The body text, against which everything else is measured."""

    size: float
    font: str
    spacing: float
    """From baseline to baseline, in ems."""
    width: float
    """Of a full line."""

    def is_body(self, line: Line) -> bool:
        return same_size(line.size, self.size) and (line.font == self.font or line.font.startswith("#"))


def measure_style(pages: Sequence[Page]) -> Style:
    """Find the body text: the size and font in which most running text is set."""
    lines = [line for page in pages for line in page.lines if line.turn == 0]
    lines = [line for line in lines if is_text(line)] or lines
    if not lines:
        return Style(size=max(pages[0].box.width / 60, 0.1), font="", spacing=1.2, width=pages[0].box.width)
    weights: Counter[tuple[float, str]] = Counter()
    for line in lines:
        weights[line.size, line.font] += len(line.text)
    size, font = max(weights, key=weights.__getitem__)
    body = [line for line in lines if same_size(line.size, size)]
    steps = []
    for index, line in enumerate(body):
        below = (other for other in body[index + 1 : index + 4] if other.box.x_overlap(line.box) > 0)
        steps += [(other.baseline - line.baseline) / size for other in below][:1]
    steps = sorted(step for step in steps if 0.9 < step < 3.2)
    return Style(size, font, steps[len(steps) // 3] if steps else 1.2, median(line.box.width for line in body))


def group_blocks(page: Page, style: Style) -> list[Block]:
    """The page's blocks. A caption always starts one; a body line that begins with a label does not."""
    blocks: list[Block] = []
    for turn in sorted({line.turn for line in page.lines}):
        lines = [line.turned(turn) for line in page.lines if line.turn == turn]
        if runs_leftwards(lines):
            mirrored = _stacks([line.mirrored() for line in lines], style, page.scanned)
            stacks = [[line.mirrored() for line in stack] for stack in mirrored]
        else:
            stacks = _stacks(lines, style, page.scanned)
        blocks += [Block(tuple(line.turned(-turn) for line in stack)) for stack in stacks]
    return blocks


def _stacks(lines: list[Line], style: Style, scanned: bool) -> list[list[Line]]:
    stacks: list[list[Line]] = []
    recent: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: (line.baseline, line.box.x0)):
        recent = [stack for stack in recent if line.baseline - stack[-1].baseline < 3.5 * stack[-1].size]
        above = [stack for stack in recent if stack[-1].box.x_overlap(line.box) > 0]
        # Limits and fractions hang between the lines of a paragraph, so the lowest block may not be the one.
        above.sort(key=lambda stack: -stack[-1].baseline)
        fitting = [stack for stack in above[:4] if _follows(stack, line, style, scanned)]
        stack = max(fitting, key=lambda each: _claim(each, line), default=None)
        if stack is None or any(other[-1].baseline > stack[-1].baseline and starts_float(other[0]) for other in above):
            stacks.append([line])
            recent.append(stacks[-1])
        else:
            stack.append(line)
    return _mended(stacks)


def _claim(stack: list[Line], line: Line) -> tuple[bool, float]:
    return len(stack) > 1 or starts_float(stack[0]), stack[-1].box.x_overlap(line.box)


def _mended(stacks: list[list[Line]]) -> list[list[Line]]:
    """Give back to paragraphs and captions the parts of their lines that a formula or a wide space cut off."""
    hosts = [
        (hull(line.box for line in stack), stack)
        for stack in stacks
        if len(stack) > 1 and (is_text(_widest(stack)) or starts_float(stack[0]))
    ]
    kept = []
    for stack in stacks:
        first = stack[0]
        near = (each for each in hosts if each[0].y0 - first.size <= first.box.y1 <= each[0].y1 + first.size)
        # In a narrow justified caption, the wide spaces of several lines may fall under each other.
        possible = (each for each in near if each[1] is not stack and (len(stack) == 1 or starts_float(each[1][0])))
        around = (host for box, host in possible if all(p.box.share_in(box.padded(p.size)) == 1 for p in stack))
        if not any(_takes_back(host, stack) for host in around):
            kept.append(stack)
    return kept


def _takes_back(host: list[Line], parts: list[Line]) -> bool:
    places = [next((index for index, line in enumerate(host) if _is_part(part, line)), -1) for part in parts]
    if -1 in places:
        return False
    for index, part in zip(places, parts, strict=True):
        host[index] = joined(*sorted((host[index], part), key=lambda line: line.box.x0))
    return True


def _widest(stack: list[Line]) -> Line:
    return max(stack, key=lambda line: line.box.width)


def _is_part(part: Line, line: Line) -> bool:
    level = abs(part.baseline - line.baseline) < 0.25 * line.size and same_size(part.size, line.size)
    return level and -line.size < part.box.gap(line.box) < LABEL_GAP * line.size and not starts_float(part)


def _follows(stack: list[Line], line: Line, style: Style, scanned: bool) -> bool:
    last = stack[-1]
    step = (line.baseline - last.baseline) / max(last.size, line.size)
    if not 0.6 < step <= _widest_step(stack, style):
        return False
    in_caption = starts_float(stack[0])
    # Sizes are guesses in a scan, and a caption's last line may be mostly small symbols.
    tolerance = 0.35 if scanned else 0.2 if in_caption and line.size < last.size else 0.06
    if abs(line.size - last.size) > tolerance * max(line.size, last.size):
        return False
    if starts_float(line):
        return not (in_caption and is_translation(stack[0].text, line.text)) and _is_mid_sentence(last, line)
    return not in_caption or _caption_goes_on(stack, line, style)


def _widest_step(stack: list[Line], style: Style) -> float:
    if len(stack) > 1 and starts_float(stack[0]):
        own = (stack[1].baseline - stack[0].baseline) / stack[0].size
        return max(SINGLE_SPACING, own * SPACING_SLACK)
    return max(SINGLE_SPACING, style.spacing * SPACING_SLACK)


def _is_mid_sentence(last: Line, line: Line) -> bool:
    """Whether `line` starts with a label only because the sentence in `last` wrapped there."""
    if is_bold(line.first_font) and not is_bold(line.font) and not is_bold(last.font):
        return False
    aligned = -3 * line.size < line.box.x0 - last.box.x0 < 0.5 * line.size
    full = last.box.x1 > line.box.x1 - 6 * line.size
    wrapped = last.text[-1] not in ".!?。．！？؟" and not re.match(r"[(（]?[a-z][)）]", last.text)
    worded = len(WORD.findall(last.text)) > 2 or is_text(last)
    return aligned and full and wrapped and worded and not _is_list_entry(last)


def is_translation(caption: str, other: str) -> bool:
    """Whether two captions are one figure's in two languages, as "图 1" and "Fig. 1" are."""
    first, second = parse_label(caption), parse_label(other)
    if not (first and second and first.rest and second.rest):
        return False
    return first.key == second.key and not (first.word.startswith(second.word) or second.word.startswith(first.word))


def _is_list_entry(line: Line) -> bool:
    return starts_float(line) and line.text[-1].isdigit()


def _caption_goes_on(stack: list[Line], line: Line, style: Style) -> bool:
    first, last, em = stack[0], stack[-1], line.size
    if style.is_body(line) and is_text(line) and not same_size(first.size, style.size):
        return False
    label = parse_label(last.text)
    if label and not label.rest and not WORD.search(line.text):
        return False  # a panel's letter, under the number that marks a page of artwork
    centred = abs(line.box.centre_x - last.box.centre_x) < em
    left = first.box.x0 - 3 * em < line.box.x0 < last.box.x0 + (8 if len(stack) == 1 else 3) * em
    is_ragged_left = any(abs(each.box.x0 - first.box.x0) > em / 4 for each in stack[1:])
    is_ragged_left |= len(stack) == 1 and last.box.width < style.width / 3
    right = is_ragged_left and all(abs(line.box.x1 - each.box.x1) < em / 2 for each in stack)
    if not (centred or left or right):
        return False
    if not same_size(line.size, style.size) or all(is_bold(each.font) for each in stack):
        return True
    # In the body's size, only the shape tells: a caption ends at a line that left room for the next word.
    whole = hull(each.box for each in (*stack, line))
    room = whole.x1 - last.box.x1
    room *= 2 if abs(whole.centre_x - last.box.centre_x) < em else 1
    ended = room > ((2 if is_unspaced(line.text[0]) else len(line.text.split()[0])) + 4) * 0.6 * em and bool(
        label is None or label.rest
    )
    tight = line.baseline - last.baseline <= style.spacing * em * 1.05
    return not ended or (tight and not last.text.endswith((".", "。", "．")) and not centred)
