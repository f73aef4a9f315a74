"""Read the contents of a float, and share them out among its captions."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from capcli.documents.latex.figures.parts import (
    Caption,
    Description,
    Drawing,
    Frame,
    Graphic,
    Part,
    RowEnd,
    TypedLetter,
    all_parts,
)
from capcli.documents.latex.source.nodes import Kind, Node, Stream, contents_of, key_values, source_of

GRAPHICS = (
    "includegraphics",
    "adjincludegraphics",
    "pgfimage",
    "includesvg",
    "includestandalone",
    "epsfig",
    "psfig",
    "epsfbox",
    "epsffile",
    "plotone",
)
CAPTIONS = ("caption", "captionof", "figcaption", "captionbelow", "captionabove")
DRAWINGS = re.compile(
    r"(?:tikz|pgf|ps)?picture|tikzcd|circuitikz|quantikz|forest|algorithm(?:ic)?|xymatrix|Qcircuit|tikz|chemfig|dirtree"
    r"|lstinputlisting|inputminted|feynmandiagram|fmffile|mathpar|(?:align|equation|gather|eqnarray)\*?"
)
TABULAR = re.compile(r"tabular\w?\*?|tabu|tblr")
_LETTER = re.compile(r"\s*\([a-zA-Z]\)")
_ROW_ENDS = ("\\", "newline", "linebreak", "tabularnewline", "medskip", "bigskip", "smallskip", "vfill")
_FRAMES = ("minipage", "subfigure", "subcaptionblock", "subtable", "varwidth")


class FloatReader:
    def __init__(self, series: str, folders: tuple[str, ...]) -> None:
        self._series, self._folders = series, folders
        self._last: Caption | None = None
        self._early_labels: list[Node] = []
        self._is_continued = False
        self._readers: dict[str, Callable[[Node, Stream, Frame], Sequence[Part]]] = {
            **dict.fromkeys(GRAPHICS, self._graphic),
            **dict.fromkeys((*CAPTIONS, "subcaption", "phantomsubcaption"), self._caption),
            **dict.fromkeys(("subfigure", "subfloat", "subtop", "subbottom", "subcaptionbox"), self._subfigure),
            **dict.fromkeys(("parbox", "resizebox"), self._box),
            "plottwo": lambda *at: [*self._graphic(*at), *self._graphic(*at)],
            "gridline": self._gridline,
            **dict.fromkeys(("label", "floatconts"), self._label),
            "Description": self._description,
            "captionsetup": self._setup,
        }

    def read(self, nodes: Sequence[Node]) -> list[list[Part]]:
        """The parts of each figure or table among the nodes."""
        whole = self._fill(Frame(), nodes)
        if any(isinstance(part, Caption) and part.is_numbered for part in all_parts(whole.parts)):
            _demote_unnumbered(whole)
        return [_with_typed_letters(parts) for parts in _shared_out(whole.parts)]

    def _fill(self, frame: Frame, nodes: Sequence[Node]) -> Frame:
        stream = Stream(nodes)
        for node in stream:
            if reader := self._readers.get(node.command):
                frame.parts += reader(node, stream, frame)
            elif node.kind is Kind.LISTING:
                frame.parts.append(Drawing(""))
            elif node.kind is not Kind.TEXT and DRAWINGS.fullmatch(name := node.command or node.text):
                # A graphic that is drawn over can still take the alt text.
                inner = self._fill(Frame(), node.children).parts if name.endswith("picture") else []
                frame.parts.append(Frame([Drawing(name), *inner]))
            elif node.kind is Kind.ENVIRONMENT:
                self._environment(node, frame)
            elif node.kind is Kind.PARAGRAPH or node.command in _ROW_ENDS:
                frame.parts.append(RowEnd())
            elif node.kind is Kind.GROUP:
                self._fill(frame, node.children)
            elif node.kind is Kind.TEXT and _LETTER.match(node.text):
                words = [node, *takewhile(self._is_wording, stream.ahead())]
                frame.parts.append(TypedLetter(node._replace(kind=Kind.GROUP, text="", children=words)))
            self._is_continued |= node.command == "ContinuedFloat"
        return frame

    def _is_wording(self, node: Node) -> bool:
        ends = node.kind in (Kind.PARAGRAPH, Kind.ENVIRONMENT) or node.is_mark("&") or node.command in _ROW_ENDS
        return not (ends or node.command in self._readers or (node.kind is Kind.TEXT and _LETTER.match(node.text)))

    def _environment(self, node: Node, frame: Frame) -> None:
        stream = Stream(node.children)
        if node.text in _FRAMES:
            stream.optionals()
            width, before = stream.contents(), self._last
            inner = self._fill(Frame(width=width, is_subfigure=node.text.startswith("sub")), list(stream))
            self._last = before if inner.subcaption else self._last
            frame.parts.append(inner)
        elif TABULAR.fullmatch(node.text):
            frame.parts.append(self._fill(Frame(is_fitted=True), node.children))
        elif node.text == "overpic":
            frame.parts += self._graphic(node, stream, frame)
        else:
            self._fill(frame, node.children)

    def _graphic(self, command: Node, stream: Stream, _: Frame) -> Sequence[Part]:
        stream.take("*")
        options, argument = stream.optionals(), stream.argument()
        if argument is None:
            return []
        name = source_of(contents_of(argument))
        if command.command.endswith("psfig"):
            keys = key_values(argument.children)
            options, name = [argument], source_of(keys.get("file", keys.get("figure", ())))
        name = " ".join(name.replace("\\detokenize", "").replace("\\_", "_").replace('"', "").split())
        return [Graphic(command, options[0] if options else None, argument, name, self._folders)]

    def _caption(self, command: Node, stream: Stream, frame: Frame) -> Sequence[Part]:
        is_starred = bool(stream.take("*"))
        series = stream.name() if command.command == "captionof" else self._series
        short = stream.optional()
        text = command._replace(kind=Kind.GROUP, text="") if "phantom" in command.text else stream.argument()
        if text is None:
            return []
        caption = self._new_caption(command, text, short, series, is_numbered=not is_starred)
        if frame.is_subfigure or "sub" in command.command or series == "subfigure":
            # Beside a graphic that has no box of its own, a subcaption makes one.
            if frame.subcaption or not (frame.width or frame.is_subfigure):
                last = [frame.parts.pop()] if frame.parts and isinstance(frame.parts[-1], Graphic) else []
                return [Frame([*last], subcaption=caption)]
            frame.subcaption = caption
            return []
        caption.labels[:0], self._early_labels = self._early_labels, []
        return [caption]

    def _new_caption(self, command: Node, text: Node, short: Node | None, series: str, *, is_numbered: bool) -> Caption:
        self._last = Caption(command, text, short, series, is_numbered, self._is_continued)
        self._fill(Frame(), text.children)
        return self._last

    def _subfigure(self, command: Node, stream: Stream, _: Frame) -> Sequence[Part]:
        before, frame = self._last, Frame(is_subfigure=True)
        if command.command == "subcaptionbox":
            stream.skip(0)
            text = stream.argument()
            frame.width = next((each.children for each in stream.optionals()), ())
        else:
            text = next(reversed(stream.optionals()), None)
        if text:
            frame.subcaption = self._new_caption(command, text, None, "subfigure", is_numbered=True)
        self._fill(frame, stream.contents())
        self._last = before
        return [frame]

    def _gridline(self, _: Node, stream: Stream, frame: Frame) -> Sequence[Part]:
        """AASTeX's row of `\\fig{file}{width}{letter}`."""
        row, parts = Stream(stream.contents()), list[Part]()
        for command in (node for node in row if node.command in ("fig", "leftfig", "rightfig", "boxedfig")):
            graphic, width, text = self._graphic(command, row, frame), row.contents(), row.argument()
            letter = Caption(command, text, is_numbered=False) if text and text.children else None
            parts.append(Frame([Frame([*graphic], width, is_fitted=True)], subcaption=letter))
        return [*parts, RowEnd()]

    def _box(self, command: Node, stream: Stream, _: Frame) -> Sequence[Part]:
        stream.skip(0)
        frame = Frame(width=stream.contents(), is_fitted=command.command == "resizebox")
        if frame.is_fitted:
            stream.argument()
        return [self._fill(frame, stream.contents())]

    def _label(self, _: Node, stream: Stream, __: Frame) -> Sequence[Part]:
        """JMLR's `\\floatconts` takes the label as its first argument."""
        stream.optional()
        if argument := stream.argument():
            (self._last.labels if self._last else self._early_labels).append(argument)
        return []

    def _description(self, _: Node, stream: Stream, __: Frame) -> Sequence[Part]:
        short, text = stream.optional(), stream.argument()
        return [Description(text, short)] if text else []

    def _setup(self, _: Node, stream: Stream, __: Frame) -> Sequence[Part]:
        stream.skip(0)
        self._series = source_of(key_values(stream.contents()).get("type", ())).strip() or self._series
        return []


def _demote_unnumbered(frame: Frame) -> None:
    """Beside a numbered caption, a starred one names a panel or a source."""
    notes = [part for part in frame.parts if isinstance(part, Caption) and not part.is_numbered]
    frame.parts = [part for part in frame.parts if not isinstance(part, Caption) or part.is_numbered]
    frame.subcaption = frame.subcaption or next(iter(notes), None)
    for part in frame.parts:
        if isinstance(part, Frame):
            _demote_unnumbered(part)


def _with_typed_letters(parts: list[Part]) -> list[Part]:
    """If there is one for each graphic, they are its subcaptions, wherever they stand."""
    letters = [part.text for part in all_parts(parts) if isinstance(part, TypedLetter)]
    if len(letters) != sum(isinstance(part, Graphic) for part in all_parts(parts)):
        return parts

    def lettered(part: Part) -> Part:
        if isinstance(part, Graphic):
            return Frame([part], subcaption=Caption(part.command, letters.pop(0), is_numbered=False))
        return replace(part, parts=list(map(lettered, part.parts))) if isinstance(part, Frame) else part

    return list(map(lettered, parts))


def _shared_out(parts: list[Part]) -> list[list[Part]]:
    if _captions(parts) < 2:
        return [parts]
    groups: list[list[Part]] = []
    loose: list[Part] = []
    for part in parts:
        if isinstance(part, Frame) and _captions(part.parts) and _has_contents(part.parts):
            groups += _by_order(loose) + [[replace(part, parts=each)] for each in _shared_out(part.parts)]
            loose = []
        else:
            loose += part.parts if isinstance(part, Frame) and _captions(part.parts) else [part]
    return groups + _by_order(loose)


def _by_order(parts: list[Part]) -> list[list[Part]]:
    """Captions follow their graphics or precede them, singly or as a row of their own."""
    captions = [part for part in parts if isinstance(part, Caption)]
    contents = [part for part in parts if _has_contents([part])]
    if not captions:
        return []
    if len(captions) == len(contents):
        descriptions = [part for part in parts if isinstance(part, Description)]
        return [[*pair, *descriptions[at : at + 1]] for at, pair in enumerate(zip(contents, captions, strict=True))]
    places = [at for at, part in enumerate(parts) if isinstance(part, Caption)]
    if not _has_contents(parts[: places[0]]):
        return [parts[start:end] for start, end in zip(places, [*places[1:], len(parts)], strict=True)]
    groups: list[list[Part]] = [[]]
    for part in parts:
        if _captions(groups[-1]) and (isinstance(part, Caption) or _has_contents([part])):
            groups.append([])
        groups[-1].append(part)
    return groups


def _captions(parts: Sequence[Part]) -> int:
    return sum(isinstance(part, Caption) for part in all_parts(parts))


def _has_contents(parts: Sequence[Part]) -> bool:
    return any(isinstance(part, Graphic | Drawing) for part in all_parts(parts))
