"""Read a page's characters and gather them into spans: text on one baseline with no gap wider than a word space."""

import ctypes
import re
import unicodedata
from collections import defaultdict
from itertools import repeat
from typing import NamedTuple

import numpy as np
import pypdfium2.raw as raw
from numpy.typing import NDArray

from capcli.documents import limits
from capcli.documents.pdf.page import native
from capcli.documents.pdf.page.graphics import Graphics
from capcli.documents.pdf.page.parts import SOFT_HYPHEN, Line
from capcli.geometry import Box, hull

SPAN_GAP = 0.9  # ems; narrower than any gutter, wider than nearly all word spaces
SCRIPT_SHIFT = 0.62  # ems by which a subscript or superscript may leave the baseline
SCRIPT_RATIO = 1.9  # letters are at most this many times the size of their scripts; a drop capital is more
BACKSTEP = 1.5  # ems by which an accent or a stacked script may start left of what came before
LETTER_HEIGHT = 0.72  # ems from the baseline to the top of a tall letter
PDFIUM_HYPHEN = 2  # the code that PDFium gives a hyphen at the end of a line

_ACCENTS = dict(zip("´`¨ˆ˜¸ˇ˘˚˝¯", "\u0301\u0300\u0308\u0302\u0303\u0327\u030c\u0306\u030a\u030b\u0304", strict=True))
_LOOSE_ACCENT = re.compile(f"([{''.join(_ACCENTS)}])([A-Za-zı])")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# Fonts without a Unicode map leave TeX's ligatures at the codes of its T1 and OT1 encodings.
_TEX_LIGATURES = {0x1B: "ff", 0x1C: "fi", 0x1D: "fl", 0x1E: "ffi", 0x1F: "ffl"}
_TEX_LIGATURES |= {0x0B: "ff", 0x0C: "fi", 0x0E: "ffi", 0x0F: "ffl"}
_TEX_LIGATURE = re.compile(r"(?<=[A-Za-z]{2})[\x0b\x0c\x0e\x0f\x1b-\x1f]|[\x0b\x0c\x0e\x0f\x1b-\x1f](?=[a-z]{2})")
_UNPRINTABLE = re.compile(
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b-\u200f\u202a-\u202e\ue000-\uf8ff\ufeff-\ufeff\ufffd-\uffff]"
)


class _Run(NamedTuple):
    """Neighbouring characters of one text object."""

    line: Line
    spaced: bool


def read_spans(text_page: raw.FPDF_TEXTPAGE, graphics: Graphics) -> tuple[list[Line], int]:
    """The spans in the order drawn, and how many of their characters are hidden."""
    count = raw.FPDFText_CountChars(text_page)
    limits.check_limit(count, limits.MAX_CHARACTERS_PER_PAGE, "characters on one page")
    runs, hidden = _runs(native.address(text_page), count, graphics)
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
    return [span for span in spans if span.text], hidden


def _continues(main: Line, right: float, line: Line) -> bool:
    em = max(main.size, line.size)
    level = line.turn == main.turn and abs(line.baseline - main.baseline) <= SCRIPT_SHIFT * em
    return level and -BACKSTEP * em <= line.box.x0 - right <= SPAN_GAP * em and line.box.x1 > main.box.x0


def _span(runs: list[_Run]) -> Line:
    """Join runs, whose boxes are each in their own upright frame, into a span in the page's frame."""
    if len(runs) == 1:
        only = runs[0].line
        return Line(clean(only.text), only.box.turned(-only.turn), *only[2:])
    main = _commonest([line for line, _ in runs])
    # In a formula, the scripts may outnumber the letters that they hang on.
    larger = (line for line, _ in runs if 1.15 * main.size < line.size < SCRIPT_RATIO * main.size)
    if bases := [line for line in larger if abs(line.baseline - main.baseline) > 0.05 * line.size]:
        main = _commonest(bases)
    text = clean("".join(" " + line.text if spaced else line.text for line, spaced in runs))
    box = hull(line.box for line, _ in runs).turned(-main.turn)
    return Line(text, box, main.size, main.baseline, main.font, runs[0].line.font, main.turn)


def _commonest(lines: list[Line]) -> Line:
    """The first run in the font and size that most of the letters have."""
    weights: defaultdict[tuple[str, float], int] = defaultdict(int)
    for line in lines:
        weights[line.font, line.size] += len(line.text)
    return max(lines, key=lambda line: weights[line.font, line.size])


def clean(text: str) -> str:
    """Plain letters for ligatures and loose accents, single spaces, and no control characters."""
    if not (text.isascii() and text.isprintable()):
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore").translate(_LIGATURES)
        text = _TEX_LIGATURE.sub(lambda match: _TEX_LIGATURES[ord(match[0])], text)
        text = _LOOSE_ACCENT.sub(lambda match: match[2].replace("ı", "i") + _ACCENTS[match[1]], text)
        broken = text.endswith((chr(PDFIUM_HYPHEN), SOFT_HYPHEN))
        text = _UNPRINTABLE.sub("", text).replace(SOFT_HYPHEN, "-").rstrip("-" if broken else "")
        text = unicodedata.normalize("NFC", text) + (SOFT_HYPHEN if broken else "")
    return " ".join(text.split())


def _runs(page: int, count: int, graphics: Graphics) -> tuple[list[_Run], int]:
    handle = native.reference(page)
    codes = np.fromiter(map(native.char_code, repeat(handle), range(count)), np.uint32, max(count, 0))
    codes[codes > 0x10FFFF] = 0
    inked = np.flatnonzero(~np.isin(codes, (9, 10, 13, 32, 0xA0)))
    if not len(inked):
        return [], 0
    indices = inked.tolist()
    text = codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
    owners = np.array([owner or 0 for owner in map(native.char_object, repeat(handle), indices)], np.uint64)
    left, right, bottom, top = native.per_character(native.char_box, page, indices, 4).T
    boxes = np.stack([left, -top, right, -bottom], axis=1)

    changes = np.r_[True, owners[1:] != owners[:-1]]
    firsts, owner_of = inked[changes].tolist(), np.cumsum(changes) - 1
    fonts = _font_names(owners[changes].tolist())
    turns, sizes, baselines = _placements(page, firsts)
    for turn in set(turns.tolist()) - {0}:
        chosen = turns[owner_of] == turn
        for _ in range(turn):
            boxes[chosen] = boxes[chosen][:, [3, 0, 1, 2]] * (-1, 1, -1, 1)
    sizes = _true_sizes(sizes, fonts, np.maximum.reduceat(baselines[owner_of] - boxes[:, 1], np.flatnonzero(changes)))

    wide = np.r_[True, boxes[1:, 0] - boxes[:-1, 2] > SPAN_GAP * sizes[owner_of][1:]]
    starts = np.flatnonzero(changes | wide)
    hulls = np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
    ends = inked[np.r_[starts[1:], len(inked)] - 1] + 1
    styles = list(zip(sizes.tolist(), baselines.tolist(), fonts, fonts, turns.tolist(), strict=True))
    columns = (inked[starts], ends, hulls, owners[starts], owner_of[starts])
    runs, hidden = [], 0
    for start, end, corners, owner, style in zip(*(column.tolist() for column in columns), strict=True):
        line = Line(text[start:end], Box(*corners), *styles[style])
        if _shows(line, graphics.text_clips.get(owner)):
            runs.append(_Run(line, start > 0 and text[start - 1] in " \t\xa0"))
            hidden += (end - start) * (owner in graphics.hidden_text)
    return runs, hidden


def _shows(line: Line, clip: Box | None) -> bool:
    if clip is None:
        return False
    x0, y0, x1, y1 = line.box.turned(-line.turn) if line.turn else line.box
    return clip.x0 <= (x0 + x1) / 2 <= clip.x1 and clip.y0 <= (y0 + y1) / 2 <= clip.y1


def _placements(page: int, firsts: list[int]) -> tuple[NDArray[np.int64], NDArray[np.float64], NDArray[np.float64]]:
    """The turn, size and upright baseline of each text object, from its first character."""
    a, b, c, d, _, _ = native.per_character(native.char_matrix, page, firsts, 6, as_struct=True).T
    nominal = np.nan_to_num(np.fromiter(map(native.char_size, repeat(page), firsts), np.float64, len(firsts)))
    sign = np.where(nominal < 0, -1, 1)
    # Slanted tick labels count as upright up to 60 degrees, so that none sits on the border at 45.
    turns = np.where(abs(b) > 1.7 * abs(a), np.where(b * sign > 0, 1, 3), np.where(a * sign < 0, 2, 0))
    x, y = native.per_character(native.char_origin, page, firsts, 2).T
    return turns, abs(nominal) * np.hypot(c, d), np.choose(turns, [-y, x, y, -x])


def _true_sizes(sizes: NDArray[np.float64], fonts: list[str], rises: NDArray[np.float64]) -> NDArray[np.float64]:
    """Bitmap fonts state sizes in units of their own. Measure those from their letters."""
    names = np.array(fonts)
    for font in set(fonts):
        chosen = (names == font) & (sizes > 0)
        if chosen.any() and not 0.2 < (ratio := np.median(rises[chosen] / sizes[chosen])) < 2 and ratio > 0:
            tall = np.percentile(rises[chosen] / sizes[chosen], 75)
            if ratio >= 2 or font.startswith("#"):
                sizes[chosen] *= tall / LETTER_HEIGHT
    return np.maximum(sizes.round(1), 0.1)


def _font_names(objects: list[int]) -> list[str]:
    handles = list(map(native.text_font, objects))
    buffer = ctypes.create_string_buffer(256)
    names: dict[int, str] = {}
    for handle in dict.fromkeys(handles):
        buffer.value = b""
        native.font_name(handle, buffer, len(buffer))
        # Without its subset prefix, a font has one name on every page.
        names[handle] = buffer.value.decode("latin-1").rpartition("+")[2] or f"#{len(names)}"
    return [names[handle] for handle in handles]
