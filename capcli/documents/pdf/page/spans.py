"""Read a page's characters and gather them into spans: text on one baseline with no gap wider than a word space."""

import ctypes
from collections import defaultdict
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

from capcli.documents import limits
from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.graphics import Graphics
from capcli.documents.pdf.page.legibility import is_garbled
from capcli.documents.pdf.page.letters import clean
from capcli.documents.pdf.page.parts import Line
from capcli.documents.pdf.page.right_to_left import BLANKS, in_reading_order, in_shown_order
from capcli.geometry import Box, hull

SPAN_GAP = 0.9  # ems; narrower than any gutter, wider than nearly all word spaces
SCRIPT_SHIFT = 0.62  # ems by which a subscript or superscript may leave the baseline
SCRIPT_RATIO = 1.9  # letters are at most this many times the size of their scripts; a drop capital is more
BACKSTEP = 1.5  # ems by which an accent or a stacked script may start left of what came before
LETTER_HEIGHT = 0.72  # ems from the baseline to the top of a tall letter


class Run(NamedTuple):
    """Neighbouring characters of one text object."""

    line: Line
    """Its box is in its own upright frame."""
    spaced: bool
    owner: int
    slant: int
    """Degrees off the nearest side of the page."""


class Text(NamedTuple):
    spans: list[Line]
    """In the order drawn."""
    runs: list[Run]
    is_hidden: bool
    is_garbled: bool


def read_spans(text_page: raw.FPDF_TEXTPAGE, graphics: Graphics) -> Text:
    count = raw.FPDFText_CountChars(text_page)
    limits.check_limit(count, limits.MAX_CHARACTERS_PER_PAGE, "characters on one page")
    page = native.address(text_page)
    runs = _runs(page, count, graphics)
    spans, group = [], runs[:1]
    main, right = (runs[0].line, runs[0].line.box.x1) if runs else (None, 0.0)
    for run in runs[1:]:
        line = run.line
        if main and _continues(main, right, line):
            group.append(run)
            main, right = (line if line.size > 1.1 * main.size else main), max(right, line.box.x1)
        else:
            spans.append(_span(group))
            group, main, right = [run], line, line.box.x1
    if group:
        spans.append(_span(group))
    hidden = sum(len(run.line.text) for run in runs if run.owner in graphics.hidden_text)
    garbled = is_garbled(page, count, spans)
    spans = [Line(text, *span[1:]) for span in spans if (text := clean(in_reading_order(span.text)))]
    return Text(spans, runs, hidden > sum(len(span.text) for span in spans) / 2, garbled)


def _continues(main: Line, right: float, line: Line) -> bool:
    em = max(main.size, line.size)
    level = line.turn == main.turn and abs(line.baseline - main.baseline) <= SCRIPT_SHIFT * em
    return level and -BACKSTEP * em <= line.box.x0 - right <= SPAN_GAP * em and line.box.x1 > main.box.x0


def _span(runs: list[Run]) -> Line:
    """Join runs, whose boxes are each in their own upright frame, into a span in the page's frame."""
    if len(runs) == 1:
        only = runs[0].line
        return Line(only.text, only.box.turned(-only.turn), *only[2:]) if only.turn else only
    lines = [run.line for run in runs]
    main = _commonest(lines)
    # In a formula, the scripts may outnumber the letters that they hang on.
    larger = (line for line in lines if 1.15 * main.size < line.size < SCRIPT_RATIO * main.size)
    if bases := [line for line in larger if abs(line.baseline - main.baseline) > 0.05 * line.size]:
        main = _commonest(bases)
    text = "".join(" " + run.line.text if run.spaced else run.line.text for run in runs)
    box = hull(line.box for line in lines).turned(-main.turn)
    return Line(text, box, main.size, main.baseline, main.font, runs[0].line.font, main.turn)


def _commonest(lines: list[Line]) -> Line:
    """The first run in the font and size that most of the letters have."""
    weights: defaultdict[tuple[str, float], int] = defaultdict(int)
    for line in lines:
        weights[line.font, line.size] += len(line.text)
    return max(lines, key=lambda line: weights[line.font, line.size])


def _runs(page: int, count: int, graphics: Graphics) -> list[Run]:
    handle = native.reference(page)
    codes = np.fromiter(map(native.char_code, repeat(handle), range(count)), np.uint32, max(count, 0))
    codes[codes > 0x10FFFF] = 0
    codes, places = in_shown_order(page, codes)
    inked = np.flatnonzero(~np.isin(codes, BLANKS))
    if not len(inked):
        return []
    indices = places[inked].tolist()
    text = codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    owners = np.array([owner or 0 for owner in map(native.char_object, repeat(handle), indices)], np.uint64)
    left, right, bottom, top = native.per_character(native.char_box, page, indices, 4).T
    boxes = np.stack([left, -top, right, -bottom], axis=1)

    changes = np.r_[True, owners[1:] != owners[:-1]]
    firsts, owner_of = places[inked[changes]].tolist(), np.cumsum(changes) - 1
    fonts = font_names(owners[changes].tolist())
    turns, slants, sizes, baselines = _placements(page, firsts)
    for turn in set(turns.tolist()) - {0}:
        chosen = turns[owner_of] == turn
        for _ in range(turn):
            boxes[chosen] = boxes[chosen][:, [3, 0, 1, 2]] * (-1, 1, -1, 1)
    rises = np.maximum.reduceat(baselines[owner_of] - boxes[:, 1], np.flatnonzero(changes))
    sizes = true_sizes(sizes, fonts, np.where(slants == 0, rises, np.nan))  # a slanted word rises by its length

    wide = np.r_[True, boxes[1:, 0] - boxes[:-1, 2] > SPAN_GAP * sizes[owner_of][1:]]
    starts = np.flatnonzero(changes | wide)
    hulls = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    ends = inked[np.r_[starts[1:], len(inked)] - 1] + 1
    styles = list(zip(sizes.tolist(), baselines.tolist(), fonts, fonts, turns.tolist(), strict=True))
    columns = (inked[starts], ends, hulls, owners[starts], owner_of[starts], slants[owner_of[starts]])
    runs = []
    for start, end, corners, owner, style, slant in zip(*(column.tolist() for column in columns), strict=True):
        line = Line(text[start:end], Box(*corners), *styles[style])
        if _shows(line, graphics.text_clips.get(owner)):
            runs.append(Run(line, start > 0 and text[start - 1] in " \t\xa0", owner, slant))
    return runs


def _shows(line: Line, clip: Box | None) -> bool:
    if clip is None:
        return False
    x0, y0, x1, y1 = line.box.turned(-line.turn) if line.turn else line.box
    return clip.x0 <= (x0 + x1) / 2 <= clip.x1 and clip.y0 <= (y0 + y1) / 2 <= clip.y1


def _placements(page: int, firsts: list[int]) -> tuple[NDArray[Any], ...]:
    """The turn, slant, size and upright baseline of each text object, from its first character."""
    a, b, c, d, _, _ = native.per_character(native.char_matrix, page, firsts, 6, as_struct=True).T
    nominal = np.nan_to_num(np.fromiter(map(native.char_size, repeat(page), firsts), np.float64, len(firsts)))
    sign = np.where(nominal < 0, -1, 1)
    # Slanted tick labels count as upright up to 60 degrees, so that none sits on the border at 45.
    turns = np.where(abs(b) > 1.7 * abs(a), np.where(b * sign > 0, 1, 3), np.where(a * sign < 0, 2, 0))
    x, y = native.per_character(native.char_origin, page, firsts, 2).T
    slants = ((np.degrees(np.arctan2(b, a)) + 45) % 90 - 45).round().astype(np.int64)
    return turns, abs(slants), abs(nominal) * np.hypot(c, d), np.choose(turns, [-y, x, y, -x])


def true_sizes(sizes: NDArray[np.float64], fonts: list[str], rises: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bitmap fonts state sizes in units of their own. Measure those from the letters whose rise is known."""
    names = np.array(fonts)
    for font in set(fonts):
        chosen = (names == font) & (sizes > 0)
        shares = (rises[chosen] / sizes[chosen])[~np.isnan(rises[chosen])]
        if len(shares) and not 0.2 < (ratio := np.median(shares)) < 2 and ratio > 0:
            tall = np.percentile(shares, 75)
            if ratio >= 2 or font.startswith("#"):
                sizes[chosen] *= tall / LETTER_HEIGHT
    return np.maximum(sizes.round(1), 0.1)


def font_names(objects: list[int]) -> list[str]:
    handles = list(map(native.text_font, objects))
    buffer = ctypes.create_string_buffer(256)
    names: dict[int, str] = {}
    for handle in dict.fromkeys(handles):
        buffer.value = b""
        native.font_name(handle, buffer, len(buffer))
        # Without its subset prefix, a font has one name on every page.
        names[handle] = buffer.value.decode("latin-1").rpartition("+")[2] or f"#{len(names)}"
    return [names[handle] for handle in handles]
