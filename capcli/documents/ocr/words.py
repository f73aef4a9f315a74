"""Read the words of a figure one by one, each with a box that is tight on its ink."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from capcli.documents.ocr.engines import LEAST_CONFIDENCE, SURE_CONFIDENCE, Engine
from capcli.documents.ocr.ink import blots_of, erase, print_mask, within
from capcli.documents.ocr.rows import rows_in
from capcli.documents.ocr.runs import Run, runs_in
from capcli.documents.ocr.scripts import with_exponents
from capcli.documents.ocr.strips import Pixels, Strip
from capcli.documents.sheet import Colour
from capcli.geometry import Box

SLANT = 12  # degrees; the detector's boxes around level words are off by less
NUMBER_GAP = 0.62  # of a digit's height; two ones stand nearer than this
MOST_STRAYS = 60  # more than the lone digits of a figure's axes
MOST_STRAY_WORDS = 10
MOST_PIECES = 120
CUT = 0.25  # of a line's height, at most, lies between two letters of a word
SURE_UPRIGHT = 0.85
ON_ITS_SIDE = 0.7  # of its confidence is left to a word that is higher than it is long
X_HEIGHT, DESCENT, WIDEST_LETTER = 0.72, 0.29, 1.9  # in heights of a digit
COLOURED = 60  # levels between the channels of an ink
LARGE = 1.6  # times the usual print
_IDEOGRAPHS = re.compile(r"[\u3000-\u9fff]")
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)*%?")
_POWER = re.compile(r"(.*?(?:10|^2|^e))\^?\s?-?\s?(\d{1,2})")
_MARKERS = re.compile(r"[\W_]*|[\W_oOxX口一十二三米丨工王]{2,}|[^\x00-\u03ff]")
"""What markers, dashes and error bars are read as."""
_DASHED_KEY = re.compile(r"[-—]+(?: ?[×x*+o] ?[-—]+)?(?= [^\W\d]|[A-Z])")
_SLIPS = [
    (re.compile(read), meant)
    for read, meant in (
        ("ı", "i"),
        (r"\bl(?=o?[A-Z])", "I"),
        (r"^\|(?=[a-z][^|]*$)", "l"),
        (r"(?<=\d)o\b", "0"),
        (r"(?<=\d)[-—_]$", ""),
    )
]
"""What the recognizer takes a letter, a digit or a tick after a number for."""
_TICK_AT_END = re.compile(r"(?<=[^\W\d])[\"'*]$"), ""


class Print(NamedTuple):
    text: str
    strip: Strip
    digit_height: float
    confidence: float
    colour: Colour


def read_words(pixels: Pixels, engine: Engine, scale: float, digit_height: float, known: Sequence[Box]) -> list[Print]:
    """All but those in the boxes `known`. Lines are looked for at `scale` times the size."""
    mask = print_mask(pixels, 2 * digit_height)
    _clear(mask, known)
    upright = _upright_lines(pixels, mask, engine, digit_height)
    whole, pixels = pixels, _without(upright, pixels)
    taken = [*known, *(word.strip.box for word in upright)]
    words: list[Print] = []
    for strip in _joined(engine.find(pixels, scale)):
        if sum(strip.box.share_in(box.padded(0.6 * min(box.width, box.height))) for box in known) < 0.6:
            words += _best_way_round(strip, pixels, engine, digit_height)
    words = _each_once(_rejoined(_without_drawings(words), pixels, engine), taken)
    _clear(mask, (word.strip.box for word in words if word.strip.angle))
    unturned = mask.copy()
    taken += [word.strip.box for word in words]
    _clear(mask, taken)
    missed = _stray_words(pixels, mask, engine, digit_height) if words else []
    if numbers := [word for word in words if _NUMBER.fullmatch(word.text)]:
        size = median(word.digit_height for word in numbers)
        strays = numbers_at(_stray_digits(mask, size, taken), pixels, engine)
        lying = [word.strip.box for word in (*numbers, *strays) if word.strip.angle == 90 or _is_on_its_side(word)]
        turned = numbers_at(_upright_digits(unturned, lying), pixels, engine)
        upright += turned
        places = [word.strip.box for word in turned]
        taken += places
        missed += [word for word in strays if not _is_on_its_side(word)]
        words = [word._replace(text="0") if _is_zero(word, numbers) else word for word in words]
        words = [word for word in words if all(word.strip.box.share_in(box) < 0.5 for box in places)]
    words += _each_once([*missed, *_stray_capitals(words, mask, pixels, engine)], taken)
    return _rejoined([*upright, *_with_small_c(words)], whole, engine)


def _rejoined(words: list[Print], pixels: Pixels, engine: Engine) -> list[Print]:
    """Two readings of one line that touch or overlap have cut a word, and are read again as one."""
    pieces = [word for word in words if word.strip.angle % 90 == 0 and re.search(r"[^\W\d]{2}", word.text)]
    left = list(words)
    for one, other in combinations(pieces[:MOST_PIECES], 2):
        strip, both = one.strip, one.strip.box.joined(other.strip.box)
        line = Strip.of(both).turned(round(strip.angle / 90))
        lengths = strip.length, other.strip.length
        is_cut = strip.angle == other.strip.angle and max(lengths) + 2 < line.length < sum(lengths) + CUT * line.height
        if is_cut and line.height < 1.15 * max(strip.height, other.strip.height) and one in left and other in left:
            runs = runs_in(line.padded(0.15 * line.height, 0.15 * line.height), pixels)
            read = [word for run in runs for word in read_run(run, engine)]
            if len(read) == 1 and read[0].confidence >= SURE_UPRIGHT and read[0].strip.length > 0.95 * line.length:
                left = [*(word for word in left if word not in (one, other)), *read]
    return left


def _with_small_c(words: list[Print]) -> list[Print]:
    """Alone, it looks like a capital. The letters of the panels before it tell which it is."""
    texts = {word.text for word in words}
    return [
        word._replace(text=word.text.lower())
        if re.fullmatch(r"\(?C[.)]?", word.text) and {word.text.replace("C", letter) for letter in "ab"} <= texts
        else word
        for word in words
    ]


def _clear(mask: Pixels, boxes: Iterable[Box]) -> None:
    for box in boxes:
        within(mask, box.padded(2))[:] = False


def _upright_lines(pixels: Pixels, mask: Pixels, engine: Engine, size: float) -> list[Print]:
    """They are read first, since the detector would join their letters to the tick labels beside them."""
    columns = (Box(y0, x0, y1, x1) for x0, y0, x1, y1 in rows_in(cv2.transpose(mask.view(np.uint8)), size))
    lines = []
    for box in columns:
        strip = Strip.of(box).turned(1).padded(0.6 * box.width, 0.15 * box.width)
        words = [word for run in runs_in(strip, pixels) for word in read_run(run, engine)]
        # Upside down, a title is still read as several letters.
        if any(len(word.text) > 3 and word.confidence < SURE_CONFIDENCE for word in words):
            other = [word for run in runs_in(strip.turned(2), pixels) for word in read_run(run, engine)]
            words = max(words, other, key=_confidence)
        lines += [word for word in words if word.confidence >= SURE_UPRIGHT and _is_wording(word.text)]
    return _each_once([word for word in lines if not _is_sparse(word)], ())


def _is_sparse(word: Print) -> bool:
    return word.strip.length > WIDEST_LETTER * word.digit_height * len(word.text)


def _is_wording(text: str) -> bool:
    """A row of markers or dots is read as one sign, again and again."""
    letters = re.findall(r"\w", text)
    is_varied = len(set(letters) - set("oO0xXlI1i")) > 1 and len(letters) > 0.4 * len(text.replace(" ", ""))
    return is_varied and not _IDEOGRAPHS.search(text)


def _without(words: Sequence[Print], pixels: Pixels) -> Pixels:
    pixels = pixels.copy()
    for word in words:
        erase(word.strip.box, pixels)
    return pixels


def _without_drawings(words: list[Print]) -> list[Print]:
    """Curves and rows of boxes are read too: as a few huge letters, or as ideographs in a figure that has no others."""
    usual = median(word.digit_height for word in words) if words else 0
    has_ideographs = sum(bool(_IDEOGRAPHS.search(word.text)) for word in words) > 0.3 * len(words)

    def is_drawing(word: Print) -> bool:
        if _IDEOGRAPHS.search(word.text):
            return not has_ideographs and (len(word.text) < 6 or word.confidence < SURE_CONFIDENCE)
        if len(word.text) <= 3 and (word.strip.angle or np.ptp(word.colour) > COLOURED):
            return word.confidence < (SURE_CONFIDENCE if len(word.text) == 1 else 0.8)  # markers
        is_large = word.digit_height > LARGE * usual and (
            word.confidence < SURE_CONFIDENCE or word.digit_height > 3 * LARGE * usual
        )
        return is_large or _is_sparse(word)

    return [word for word in words if not is_drawing(word)]


def _joined(strips: list[Strip]) -> list[Strip]:
    """The detector breaks turned lines into words, and parts exponents from their base."""
    slanted = [strip for strip in strips if _is_slanted(strip)]
    boxes = [_level(strip).box for strip in strips if not _is_slanted(strip)]
    joined: list[Box] = []
    for box in sorted(boxes, key=lambda each: -max(each.width, each.height)):
        while other := next((each for each in joined if _goes_on(each, box) or _goes_on(box, each)), None):
            joined.remove(other)
            box = box.joined(other)
        joined.append(box)
    return [*map(Strip.of, joined), *slanted]


def _goes_on(line: Box, other: Box) -> bool:
    if line.height > 2 * line.width:
        is_in_line = line.x_overlap(other) > 0.6 * max(line.width, other.width)
        return is_in_line and -line.y_overlap(other) < 0.6 * line.width
    is_raised = 0.15 * line.height < line.y1 - other.y1 < 0.7 * line.height and other.height < line.height
    return is_raised and line.centre_x < other.x0 < line.x1 and line.width < 3 * line.height


def _is_slanted(strip: Strip) -> bool:
    long, short = max(strip.length, strip.height), min(strip.length, strip.height)
    return long > 1.3 * short and abs(strip.angle) > (SLANT if long > 3 * short else 2 * SLANT)


def _level(strip: Strip) -> Strip:
    return strip._replace(angle=0.0)


def _best_way_round(strip: Strip, pixels: Pixels, engine: Engine, size: float) -> list[Print]:
    runs = cache(lambda way: runs_in(way, pixels))
    best: list[Print] = []
    best_score = 0.0
    for way in _ways(strip, runs, size):
        words = [word for run in runs(way) for word in read_run(run, engine)]
        # On its side, almost anything is one sure letter.
        words = [word for word in words if not way.angle or len(word.text) > 1 or word.strip.length < word.strip.height]
        score = _confidence(words) * (ON_ITS_SIDE if any(map(_is_on_its_side, words)) else 1)
        if score > best_score + 0.05:
            best, best_score = words, score
        if score >= SURE_CONFIDENCE:
            break
    return [word for word in best if word.confidence >= LEAST_CONFIDENCE]


def _is_on_its_side(word: Print) -> bool:
    """The recognizer reads a short upright number without turning it, but then loses its sign and its point."""
    return len(word.text) > 1 and word.strip.height > 1.25 * word.strip.length


def _confidence(words: Sequence[Print]) -> float:
    return sum(word.confidence * len(word.text) for word in words) / max(sum(len(word.text) for word in words), 1)


def _ways(strip: Strip, runs_of: Callable[[Strip], list[Run]], size: float) -> list[Strip]:
    """The directions that it may be read in, the likeliest first."""
    if strip.angle:
        return [strip if strip.length > strip.height else strip.turned(1 if strip.angle < 0 else -1)]
    if strip.length > 1.5 * strip.height:
        return [strip]
    if strip.height > 2.5 * strip.length:
        return [strip.turned(1), strip.turned(-1), strip]
    runs = runs_of(strip)
    stacked = [run for run in runs if run.box.height > max(1.15 * run.box.width, 1.3 * size)]
    if any(len(run.blots) > 1 or run.box.height > 2 * size for run in stacked):
        return [strip.turned(1), strip]
    is_lying = len(runs) == 1 and runs[0].box.width > 1.2 * runs[0].box.height
    return [strip, strip.turned(1)] if is_lying or stacked else [strip]


def read_run(run: Run, engine: Engine) -> Iterator[Print]:
    raw, confidence = engine.read(run.picture())
    text = unicodedata.normalize("NFKC", raw).replace("−", "-").replace("–", "-")
    if _is_marker(text, run):
        return
    if rest := _without_dashes(text, run):
        yield from read_run(rest, engine)
        return
    exponent = run.exponent()
    if places := _before_factor(text, run, exponent) if exponent else _gaps_between_numbers(text, run):
        for part in run.split(places):
            yield from read_run(part, engine)
        return
    if exponent and re.match(r"(?:-?[\d.]*\s?[x×]\s?)?10|[2e]-?\d+$", text) and not text.endswith("%"):
        text, confidence = _power(text, confidence, exponent, engine)
    elif re.fullmatch(r"-?\s?[\dO.,]+%?", text) and text != "O":
        is_negative = run.is_dash(run.blots[0]) or (text[0] == "-" and run.starts_with_minus()) or run.follows_minus()
        text = "-" * is_negative + text.lstrip("- ").replace("O", "0")
    elif raw == text or not text.isascii():
        text = raw
    text = with_exponents(text, run)
    for pattern, meant in _SLIPS if run.strip.angle % 90 == 0 else (*_SLIPS, _TICK_AT_END):
        text = pattern.sub(meant, text)
    yield Print(text, run.strip, _digit_height(text, run), confidence, run.colour())


def _is_marker(text: str, run: Run) -> bool:
    """Unlike a zero, a ring is as wide as it is high. A cross is a marker if it has a colour."""
    are_round = np.mean([0.9 < blot.box.width / blot.box.height < 1.15 for blot in run.blots]) > 0.6
    if re.fullmatch(r"[oO0°Q○8 ]+", text) and are_round and (len(run.blots) > 1 or len(text) == 1):
        return True
    if re.fullmatch(r"[\dOo]{1,4}", text) and run.strip.angle % 90 and np.ptp(run.colour()) > COLOURED:
        return True  # points along a slope
    if re.fullmatch(r"[xXvVAΔ△ ]{1,3}", text) and np.ptp(run.colour()) > COLOURED:
        return True
    if re.fullmatch(r"[TIHO]{1,3}", text) and (run.strip.angle or np.ptp(run.colour()) > COLOURED):
        return True  # an error bar
    is_stroke = len(text) == len(run.blots) == 1 and run.blots[0].area > 0.85 * run.box.area
    return is_stroke or bool(_MARKERS.fullmatch(text))


def _without_dashes(text: str, run: Run) -> Run | None:
    """The rest of it, if it starts with a legend's dashed line or ends with a tick."""
    if (key := _DASHED_KEY.match(text)) and run.is_dash(run.blots[0]):
        dashes = [place for place, blot in enumerate(run.blots[:-1][: len(key[0]) + 1]) if run.is_dash(blot)]
        return run.split(dashes[-1:])[1] if dashes else None
    if re.fullmatch(r"-?[\d.,]+%? ?[-—_.·]?", text) and len(run.blots) > 1 and run.ends_with_tick():
        return run.split([len(run.blots) - 2])[0]
    return None


def _digit_height(text: str, run: Run) -> float:
    """What it would be in the run's font, whichever letters the run has."""
    above = X_HEIGHT if re.fullmatch(r"[acegmnopqrsuvwxyz ,.-]+", text) else 1
    below = DESCENT if re.search(r"[gjpqy()\[\]{}|μρβγη]", text) else 0
    return min(run.box.height / (above + below), max(blot.box.height for blot in run.blots) / above)


def _gaps_between_numbers(text: str, run: Run) -> list[int]:
    """Crowded tick labels are found as one line."""
    if not re.fullmatch(r"[-\d.,% ]{2,}", text) or re.fullmatch(r"\d{1,3}( 000)+", text):
        return []
    gaps = np.array(run.gaps) / run.digit_height
    is_after_sign = [run.is_dash(blot) for blot in run.blots[:-1]]
    gaps[is_after_sign] = 0
    spaces = len(re.findall(r"[\d%] [-\d]", text))
    widest = np.argsort(-gaps)[:spaces]
    return sorted({*np.flatnonzero(gaps > NUMBER_GAP).tolist(), *widest[gaps[widest] > NUMBER_GAP / 2].tolist()})


def _before_factor(text: str, run: Run, raised: Run) -> list[int]:
    """An axis's factor stands just above and after its top label, and is found with it."""
    is_both = re.fullmatch(r"-?[\d.]+ ?[1l]e-?\d\d?", text) and len(raised.blots) > 1
    return [len(run.blots) - len(raised.blots) - 1] if is_both else []


def _power(text: str, confidence: float, exponent: Run, engine: Engine) -> tuple[str, float]:
    """The sign is too small for the recognizer to be trusted with."""
    is_negative = exponent.starts_with_minus() or "-" in text
    if not (match := _POWER.fullmatch(text)):
        digits, confidence = engine.read(exponent.picture())
        if not (match := _POWER.fullmatch(text[: text.find("10") + 2] + digits.replace("O", "0"))):
            return text, 0.0
    return f"{match[1]}^{'-' * is_negative}{match[2]}", confidence


def _each_once(words: list[Print], known: Sequence[Box]) -> list[Print]:
    """The strips of neighbouring lines overlap."""
    kept: list[Print] = []
    taken = list(known)
    for word in sorted(words, key=lambda each: -len(each.text)):
        box = word.strip.box
        if word.strip.angle % 90:
            kept.append(word)
        elif not any(box.share_in(other) > 0.5 for other in taken):
            kept.append(word)
            taken.append(box)
    return kept


def _stray_words(pixels: Pixels, mask: Pixels, engine: Engine, size: float) -> list[Print]:
    strips = (Strip.of(box.padded(0.15 * box.height)) for box in rows_in(mask, size)[:MOST_STRAY_WORDS])
    words = (word for strip in strips for run in runs_in(strip, pixels) for word in read_run(run, engine))
    return [
        word for word in words if word.confidence >= SURE_CONFIDENCE and _is_wording(word.text) and not _is_sparse(word)
    ]


def _stray_digits(mask: Pixels, size: float, taken: Sequence[Box]) -> list[Strip]:
    """The short numbers that the detector overlooks, as it often does a lone 0 or 1."""
    labels, blots = blots_of(mask)
    is_digit = np.zeros(len(blots) + 1, np.uint8)
    for label, box, area in blots:
        is_open = area < 0.7 * box.area or box.width < 0.35 * box.height
        is_digit[label] = 0.7 * size < box.height < 1.6 * size and box.width < 0.85 * box.height and is_open
    joined = cv2.morphologyEx(is_digit[labels], cv2.MORPH_CLOSE, np.ones((1, round(0.4 * size) * 2 + 1), np.uint8))
    found = []
    for _, box, _ in blots_of(joined)[1]:
        # A tick label stands clear, and in a row or a column with others.
        above = Box(box.x0, box.y0 - 0.25 * size, box.x1, box.y1 + 0.25 * size)
        is_clear = within(mask, above).sum() <= 1.1 * within(mask, box).sum()
        if is_clear and any(_is_in_line(box, other) for other in taken):
            found.append(Strip.of(box.padded(0.3 * size)))
    return found


def _stray_capitals(words: Sequence[Print], mask: Pixels, pixels: Pixels, engine: Engine) -> Iterator[Print]:
    """In a row of single capitals, a ring is an O and no marker."""
    capitals = [word for word in words if re.fullmatch("[A-Z]", word.text) and not word.strip.angle]
    for _, box, _ in blots_of(mask)[1] if len(capitals) > 1 else ():
        row = [word for word in capitals if abs(word.strip.y - box.centre_y) < 0.15 * box.height]
        row = [word for word in row if _is_in_line(box, word.strip.box)]
        is_lone = len(row) > 1 and within(mask, box.padded(0.5 * box.height)).sum() == within(mask, box).sum()
        if is_lone and engine.read(Strip.of(box.padded(0.35 * box.height)).cut(pixels))[0] in ("O", "0", "o"):
            yield row[0]._replace(text="O", strip=Strip.of(box))


def _upright_digits(mask: Pixels, lying: Sequence[Box]) -> list[Strip]:
    """Those in one column with numbers that run upwards, as the labels of a y axis may."""
    found: list[Box] = []
    for other in lying[:MOST_STRAYS]:
        size, left = other.width, max(round(other.x0 - 0.3 * other.width), 0)
        column = np.ascontiguousarray(mask[:, left : round(other.x1 + 0.3 * size)])
        joined = cv2.morphologyEx(column.view(np.uint8), cv2.MORPH_CLOSE, np.ones((round(0.8 * size) | 1, 1), np.uint8))
        for box in (blot.box.moved(left, 0) for blot in blots_of(joined)[1]):
            is_like = max(abs(box.x0 - other.x0), abs(box.x1 - other.x1)) < 0.25 * size and box.height < 6 * size
            if is_like and box.height > 0.4 * size and all(box.gap(each) > 0 for each in found):
                found.append(box)
    return [Strip.of(box.padded(0.3 * box.width)).turned(1) for box in found]


def numbers_at(strips: Sequence[Strip], pixels: Pixels, engine: Engine) -> list[Print]:
    words = (word for strip in strips[:MOST_STRAYS] for run in runs_in(strip, pixels) for word in read_run(run, engine))
    return [word for word in words if word.confidence >= 0.8 and _NUMBER.fullmatch(word.text)]


def _is_zero(word: Print, numbers: Sequence[Print]) -> bool:
    return word.text in "θΘOo" and sum(_is_in_line(word.strip.box, other.strip.box) for other in numbers) > 2


def _is_in_line(box: Box, other: Box) -> bool:
    offsets = (box.centre_y - other.centre_y, box.x1 - other.x1, box.x0 - other.x0)
    return abs(box.height - other.height) < 0.2 * box.height and min(map(abs, offsets)) < 0.3 * box.height
