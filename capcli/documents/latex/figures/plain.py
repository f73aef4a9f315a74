"""Nodes as plain text. pylatexenc knows the symbols and accents."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from pylatexenc.latex2text import LatexNodes2Text

from capcli.documents.latex.source.nodes import Kind, Node, Stream, source_of
from capcli.documents.manuscript.context import reference_mark, unmarked

_UNPRINTED = {
    1: "label vspace hspace color pagecolor index glossary nocite todo thanks thanksref tnoteref phantom hphantom "
    "thispagestyle Description captionsetup includegraphics textcolor colorbox raisebox scalebox rotatebox parbox "
    "pagestyle linespread hyperlink hypertarget foreignlanguage selectlanguage enlargethispage deleted sout vphantom",
    2: "setlength addtolength setcounter addtocounter fontsize resizebox rule fcolorbox",
    3: "definecolor addcontentsline",
}
_DROPPED = {name: count for count, names in _UNPRINTED.items() for name in names.split()}
"""Commands, and how many of their arguments print nothing."""
_ACCENTS = frozenset([*"`'^\"~=.Hbcdkruv", "hat", "tilde", "bar", "dot", "ddot", "vec", "check", "breve"])
_SYMBOLS = {
    **dict.fromkeys(
        ["\\", " ", "\xa0", "\t", "", ",", ";", ":", "quad", "qquad", "newline", "hfill", "space", "enspace"], " "
    ),
    **dict.fromkeys(["!", "-", "/", "@", "left", "right", "today", "maketitle"], ""),
    **{"ldots": "…", "dots": "…", "LaTeX": "LaTeX", "TeX": "TeX", "textasciitilde": "~", "textasciicircum": "^"},
    **{"to": "→", "lvert": "|", "rvert": "|", "|": "‖", "ne": "≠", "Pr": "Pr", "bmod": " mod ", "slash": "/"},
    **{"eg": "e.g. ", "ie": "i.e. ", "etal": "et al. ", "figurename": "Figure", "degree": "°", "celsius": "°C"},
    **dict(zip(["kilo", "mega", "giga", "milli", "micro", "nano", "centi", "per"], "kMGmµnc/", strict=True)),
    **dict(zip(["meter", "metre", "second", "gram", "percent", "volt", "watt", "kelvin"], "mmsg%VWK", strict=True)),
    **{"hertz": "Hz", "Re": "ℜ", "Im": "ℑ", "top": "⊤", "mid": "|", "gets": "←", "checkmark": "✓", "%": "%"},
}
_OPERATORS = frozenset("≤≥≠≈∼±×·∈→←⊂⊆∪∩∝≡≪≫")
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘"}
_LIGATURE = re.compile("|".join(_LIGATURES))
_REFERENCE = re.compile(
    r"(?i)(?:sub|eq|page|name|label|auto|fig(?:ure)?|v|c|sec(?:tion)?|tab(?:le)?|z|full)?c?ref(?:range)?"
)
_CITATION = re.compile(r"(?i)(?:paren|text|auto|foot|online|short|new)?cite\w*")
_SPACE_IF_NEEDED = "\ue000"
_CONTROLS = re.compile(r"\x1b\[[\d;]*m|[\0-\x08\x0e-\x1f\x7f]")
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")


class Target(NamedTuple):
    """What a label stands for."""

    place: int
    number: str
    letter: str = ""
    word: str = "Figure"


class PlainText:
    def __init__(self, targets: Mapping[str, Target], encoding: str, written: Callable[[Node, Node], str]) -> None:
        self.spellings: dict[str, str] = {}
        """How the author has written each formula, citation and reference, by its plain text."""
        self.footnotes: list[str] = []
        self.has_stray_bytes = False
        self._targets, self._encoding, self._written = targets, encoding, written
        self._in_formula = False

    def of(self, nodes: Sequence[Node]) -> str:
        return unmarked(self.marked(nodes))

    def marked(self, nodes: Sequence[Node]) -> str:
        """With a `reference_mark` at each reference to a figure."""
        return self._tidy(self._text(nodes))

    def _tidy(self, text: str) -> str:
        text = re.sub(rf"{_SPACE_IF_NEEDED}(?=[\w(\[])", " ", text).replace(_SPACE_IF_NEEDED, "")
        self.has_stray_bytes |= bool(_STRAY_BYTES.search(text))
        text = _STRAY_BYTES.sub(lambda run: self._decoded(run[0]), _CONTROLS.sub("", text))
        return " ".join(unicodedata.normalize("NFC", text.replace("^∘", "°")).split())

    def _decoded(self, run: str) -> str:
        return codecs.decode(run.encode(errors="surrogateescape"), self._encoding, "replace")

    def _text(self, nodes: Sequence[Node]) -> str:
        stream, texts = Stream(nodes), list[str]()
        for node in stream:
            if node.is_mark("$") or node.text in ("\\(", "\\["):
                texts.append(self._formula(node, stream))
            elif node.kind is Kind.COMMAND:
                texts.append(self._command(node, stream, "".join(texts[-2:])))
            else:
                texts.append(self._plain_node(node))
        return "".join(texts)

    def _plain_node(self, node: Node) -> str:
        if node.kind is Kind.TEXT:
            return node.text if self._in_formula else _LIGATURE.sub(lambda found: _LIGATURES[found[0]], node.text)
        if node.kind is Kind.GROUP:
            return self._text(node.children)
        if node.kind is Kind.ENVIRONMENT:
            return " " if "picture" in node.text else f" {self._text(node.children)} "
        return node.text if node.kind in (Kind.MARK, Kind.VERBATIM) and node.text not in "~&" else " "

    def _formula(self, opening: Node, stream: Stream) -> str:
        nodes, last = [], opening
        for last in stream:
            if last.is_mark("$") or last.text in ("\\)", "\\]"):
                break
            nodes.append(last)
        before, self._in_formula = self._in_formula, True
        text, self._in_formula = self._text(nodes), before
        if opening.text != "\\[" and re.search(r"[_^=<>]|[^\0-\x7f]", text):
            self._remember(text, self._written(opening, last))
        return text

    def _command(self, node: Node, stream: Stream, before: str) -> str:
        name = node.command
        if _REFERENCE.fullmatch(name) or _CITATION.fullmatch(name) or name == "hyperref":
            return self._reference(node, stream, before)
        if name in _DROPPED or name == "\\":
            stream.skip(_DROPPED.get(name, 0))
        elif name in _ACCENTS:
            letter = self._text(stream.contents()).replace("ı", "i")
            return letter[:1] + _accent(name) + letter[1:] if letter else name * (len(name) == 1)
        elif name in ("frac", "dfrac", "tfrac", "nicefrac", "sfrac"):
            return "/".join(_bracketed(self._text(stream.contents())) for _ in range(2))
        elif name == "sqrt":
            return f"√{_bracketed(self._text(stream.contents()))}"
        elif name in ("SI", "qty", "texorpdfstring"):
            stream.skip(0)
            first, second = self._text(stream.contents()), self._text(stream.contents())
            return first if name == "texorpdfstring" else f"{first} {second}"
        elif name == "footnote":
            stream.skip(0)
            self.footnotes.append(self.marked(stream.contents()))
        elif name in ("vskip", "hskip", "kern") and (amount := stream.peek()) and amount.kind is Kind.TEXT:
            next(each for each in stream if each is amount)
            return re.sub(r"^\s*-?[\d.]+\s*(?:[a-z]{2})?", " ", amount.text)
        symbol = _SPACE_IF_NEEDED if name == "xspace" else _symbol(name)
        # The space after a command is lost, so an operator gets one where it has one before it.
        return f"{symbol} " if symbol in _OPERATORS and before.endswith(" ") else symbol

    def _reference(self, command: Node, stream: Stream, before: str) -> str:
        """A figure goes by its number. Anything else goes by its key, since only TeX knows its number."""
        name = command.command
        stream.take("*")
        optional = stream.optionals()
        if name == "hyperref":
            target = self._targets.get(source_of(optional))
            return self._text(stream.contents()) + (reference_mark(target.place) if target else "")
        arguments = [each for each in (stream.argument() for _ in range(1 + name.endswith("range"))) if each]
        keys = [key.strip() for each in arguments for key in source_of([each]).split(",")]
        targets = [self._targets[key] for key in keys if key in self._targets and "page" not in name]
        source = self._written(command, arguments[-1]) if arguments else ""
        if len(targets) < len(keys) or not targets:
            self._remember(text := f"[{', '.join(keys)}]", source)
            return text + "".join(reference_mark(each.place) for each in targets)
        text = _listed(name, targets)
        if text[0].isalpha() and name.lower() not in ("ref", "subref", "vref"):
            self._remember(text, source)
        elif word := re.search(r"(?i)\b(?:fig\w*|scheme)\.?(?=\s*$)", before):
            self._remember(f"{word[0]} {text}", source and f"{word[0]}~{source}")
        return text

    def _remember(self, text: str, source: str) -> None:
        if source:
            self.spellings.setdefault(unmarked(self._tidy(text)), source)


def _listed(command: str, targets: Sequence[Target]) -> str:
    if command == "subref":
        return f"({targets[0].letter}){reference_mark(targets[0].place)}"
    *first, last = (f"{each.number}{each.letter}{reference_mark(each.place)}" for each in targets)
    numbers = f"{', '.join(first)} {'to' if command.endswith('range') else 'and'} {last}" if first else last
    return numbers if command in ("ref", "vref", "labelcref") else f"{targets[0].word}{'s' * bool(first)} {numbers}"


def _bracketed(text: str) -> str:
    return text if re.fullmatch(r"[\w.]*", text.strip()) else f"({text})"


@lru_cache(maxsize=1)
def _converter() -> LatexNodes2Text:
    return LatexNodes2Text()


@lru_cache(maxsize=4096)
def _symbol(name: str) -> str:
    """Nothing for a command that only formats its arguments, or that is not known."""
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    symbol = getattr(_converter().latex_context.get_macro_spec(name), "simplify_repl", None)
    if not isinstance(symbol, str) or "%" in symbol or "\n" in symbol:
        return ""
    return f"{symbol} " if symbol == name and name.isalpha() else symbol


@lru_cache(maxsize=64)
def _accent(name: str) -> str:
    return unicodedata.normalize("NFD", _converter().latex_to_text(f"\\{name}{{q}}"))[1:]
