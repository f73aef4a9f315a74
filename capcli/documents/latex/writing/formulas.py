"""Let a formula in a new text through, if it is sure to compile and to do nothing but print."""

import re
from collections.abc import Iterable, Iterator

from capcli.text.latex import TRANSLATIONS

# Between dollars that touch it, so that "$5 and $10" are prices.
FORMULA = r"\$(?=\S)[^$]{1,300}(?<=\S)\$(?!\d)|\\\(.{1,300}?\\\)"
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|\S")
_PLAIN = re.compile(r"[a-zA-Z0-9+\-=<>()\[\]|/*.,;:!?~']|\\[%,;! {}|&#_]")
_NAMES = """le ge ne to epsilon vartheta phi ell log ln exp sin cos tan tanh max min arg lim sup inf det Pr ldots cdots
    dots prime quad setminus hbar"""
_SYMBOLS = {f"\\{name}" for name in _NAMES.split()} | {
    text[1:-1] for text in TRANSLATIONS.values() if re.fullmatch(r"\$\\[a-zA-Z]+\$", text)
}
_LETTERS = {"\\circ", "\\infty", "\\top", "\\prime", "\\ell", "\\epsilon", "\\phi"} | _SYMBOLS & {
    TRANSLATIONS.get(chr(code), "")[1:-1] for code in range(ord("Α"), ord("ω") + 1)
}
_WRAPPING = """mathrm mathbf mathit mathsf mathtt mathcal sqrt hat bar tilde vec dot ddot overline widehat widetilde"""
_ARGUMENTS = {f"\\{name}": 1 for name in _WRAPPING.split()} | {"\\frac": 2}
_FROM_PACKAGES = ("\\mathbb", "\\boldsymbol", "\\bm", "\\operatorname", "\\mathfrak")


class _UnsafeError(Exception):
    pass


def checked_formula(formula: str, authors_own: Iterable[str]) -> str | None:
    """The formula between dollars, or None. What needs a package passes if the author has used it."""
    own = list(authors_own)
    if formula in own:
        return formula
    inside = formula[1:-1] if formula.startswith("$") else formula[2:-2]
    inside = re.sub(r"[^\0-\x7f]", lambda found: _as_command(found[0]), re.sub(r"(?<!\\)%", r"\\%", inside))
    inside = re.sub(
        r"\\text(?:rm)?\{([\w .,-]*)\}", lambda found: f"\\mathrm{{{'~'.join(found[1].split(' '))}}}", inside
    )
    arguments = _ARGUMENTS | {name: 1 for name in _FROM_PACKAGES if any(f"{name}{{" in each for each in own)}
    try:
        _check_list(iter([*_TOKEN.findall(inside), ""]), "", arguments)
    except _UnsafeError:
        return None
    return f"${inside}$" if inside.strip() else None


def _as_command(character: str) -> str:
    text = TRANSLATIONS.get(character, character)
    return f"{text[1:-1]} " if text.startswith("$") else character


def _check_list(tokens: Iterator[str], end: str, arguments: dict[str, int]) -> None:
    scripts = ""
    while (token := next(tokens, None)) != end:
        if token in ("^", "_") and token not in scripts:
            scripts += token
            _check_atom(next(tokens, None), tokens, arguments, is_argument=True)
        elif token == "'" and "^" in scripts:
            raise _UnsafeError
        else:
            scripts = f"{scripts}^" if token == "'" else ""
            _check_atom(token, tokens, arguments, is_argument=False)


def _check_atom(token: str | None, tokens: Iterator[str], arguments: dict[str, int], *, is_argument: bool) -> None:
    """Without braces, only a letter or a digit is sure to serve as an argument."""
    if not token:
        raise _UnsafeError
    if token == "{":
        _check_list(tokens, "}", arguments)
    elif token in arguments and (not is_argument or token.startswith("\\math")):
        for _ in range(arguments[token]):
            _check_atom(next(tokens, None), tokens, arguments, is_argument=True)
    elif is_argument:
        if not (re.fullmatch(r"[a-zA-Z0-9+*-]", token) or token in _LETTERS):
            raise _UnsafeError
    elif not (token in _SYMBOLS or _PLAIN.fullmatch(token)):
        raise _UnsafeError
