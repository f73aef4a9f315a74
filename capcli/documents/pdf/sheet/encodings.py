"""The characters that fonts without a Unicode map leave at the codes of others."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

MINUS = "−"


def _table(found: str, meant: str) -> dict[str, str]:
    return dict(zip(found, meant, strict=True))


# Each TeX font as its own codes give it, as the TrueType copies do, and as macOS rewrites it.
_TEX = {
    "cmmi": _table(":;=`!\"'@?", ".,/ℓωεφ∂*")
    | _table("\x0b\x0c\x0e\x0f\x10\x11\x12\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1e\x1f", "αβδεζηθκλμνξπρστφχ")
    | _table("\r\x13\x1d ", "γιυψ")
    | _table("®¯°±²³´¸¹º»¼½¾¿Á", "αβγδεζηλμνξπρστφ")
    | _table("↵✏⇣⌘✓◆⌫⇠⇡⇢⌧", "αεζηθινξπρτ"),
    "cmsy": _table("¡£§\x00\x01\x02\x03\x06\x14\x15", f"{MINUS}×±{MINUS}·×∗±≤≥")
    | _table("kj201!>hifgr8p", "‖|∈′∞→⊤⟨⟩{}∇∀√")
    | _table("⇥⇤⇠⇡⌦✓⇢", "×∗∼≈⊗⊆⊂"),
    "cmr": _table("⇥⇤⌅⇧⌃⌥⌦¢", "ΘΛΞΠΣΥΩΔ"),
    "cmex": _table("bcdefg", "ˆˆˆ˜˜˜"),
}
# Bold faces, Latin Modern and the maths of Times and Palatino keep Computer Modern's codes.
_TEX_FONT = re.compile(
    r"(?P<cmmi>(?:cm|[tp]xb?)mi|lmmathitalic)|(?P<cmsy>(?:cm|[tp]x)b?sy|lmmathsymbols)"
    r"|(?P<cmex>(?:cm|[tp]xb?)ex|lmmathextension)|(?P<cmr>cm(?:r|bx))",
    re.IGNORECASE,
)
_SYMBOL = _table("abgdezhqiklmnxprstufcywDGLPSFYWQ-±´°", f"αβγδεζηθικλμνξπρστυφχψωΔΓΛΠΣΦΨΩΘ{MINUS}±×°")
# The numbers of Calibri's glyphs, read as characters. Office gives these for ligatures, and some writers for all.
_LIGATURES = {"Ɵ": "ti", "Ō": "ft", "Ʃ": "tt", "ƫ": "tti", "Ʀ": "tf"}
_CALIBRI_SMALL = _table("ϬϭϮϯϰϱϲϳϴϵĂďĐĚĞĨŐŚŝũŬůŵŶŽƉƋƌƐƚƵǀǁǆǇǌ", digits + ascii_lowercase)
_CALIBRI = (
    _CALIBRI_SMALL
    | _table("\x04\x11\x12\x18\x1c&',/:<>DEKWYZ^dhstyz\x7f", ascii_uppercase)
    | _table("\x03\u0355\u0357\u0358\u036c\u0372\u037e\u037f\u0439", " ,:./-()%")
)
_SHIFTED = "mwb_"  # copies of TeX's fonts that hold only the low codes, moved up to printable ones
_PRIVATE = 0xF000  # where Windows puts the Symbol font
_GLYPH_NUMBERS = {3, *range(0x13, 0x1B)}  # of the space and the digits, in most fonts
_FIRST_CODES = "!\"#$&'"  # A subset of a font may number its letters from here on.
FEWEST_SIGNS, SIGNS = 4, 0.05  # kinds of those, and their share of a font's characters; no real text has so many


def character(code: int, font: str) -> str:
    """Empty if there is no telling what it is."""
    text = chr(code)
    if family := _tex_family(font):
        if font.lower().startswith(_SHIFTED) and ord("!") <= code < 128:
            return _TEX[family].get(chr(code - ord("!")), "")
        return _TEX[family].get(text, "" if family == "cmex" else "-" if code == 2 else text)
    if _PRIVATE < code < _PRIVATE + 256 and "symbol" in font.lower():
        plain = chr(code - _PRIVATE)
        return _SYMBOL.get(plain, plain)
    if text in _LIGATURES and "calibri" in font.lower():
        return _LIGATURES[text]
    if 0x0900 <= code <= 0x1400 and "math" in font.lower():
        return ""  # Word gives the letters of its scripts the codes of Indian ones
    return "-" if code in (2, 0xAD, 0xFFFE) else unicodedata.normalize("NFKC", text) if code > 0xFFFF else text


def is_known(code: int, font: str) -> bool:
    """Whether the font's name tells what a code stands for, where the file does not."""
    family, text = _tex_family(font), chr(code)
    if not family:
        return False
    plain = {"cmr": ascii_letters + digits + "()[]+=,.:;/-", "cmmi": ascii_letters, "cmsy": ascii_uppercase}
    return text in _TEX[family] or text in plain.get(family, "")


@lru_cache
def _tex_family(font: str) -> str | None:
    found = _TEX_FONT.search(font)
    return found.lastgroup if found else None


def without_glyph_numbers(codes: list[int], fonts: list[str], owners: list[int]) -> list[int]:
    """Czech has a few of the same characters, so a text object must have many of them."""
    telling = Counter(owner for code, owner in zip(codes, owners, strict=True) if chr(code) in _CALIBRI_SMALL)
    lengths = Counter(owners)
    return [
        ord(_CALIBRI.get(chr(code), chr(code)))
        if 3 * telling[owner] > lengths[owner] and "calibri" in font.lower()
        else code
        for code, font, owner in zip(codes, fonts, owners, strict=True)
    ]


def garbled_fonts(codes: list[int], fonts: list[str]) -> set[str]:
    """Those that give the numbers of their glyphs instead of characters. OCR reads their words better."""
    named = ((code, font) for code, font in zip(codes, fonts, strict=True) if not font.startswith("#"))
    numbered = {font for code, font in named if code in _GLYPH_NUMBERS}
    signs = Counter(font for code, font in zip(codes, fonts, strict=True) if chr(code) in _FIRST_CODES)
    kinds = Counter(font for code, font in set(zip(codes, fonts, strict=True)) if chr(code) in _FIRST_CODES)
    lengths = Counter(fonts)
    renumbered = {font for font in signs if kinds[font] >= FEWEST_SIGNS and signs[font] > SIGNS * lengths[font]}
    return {font for font in numbered | renumbered if not re.match(r"(?i).*(cm|lm|math|sym|ms[ab]m)", font)}
