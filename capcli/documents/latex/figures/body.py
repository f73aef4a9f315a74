"""Walk through a document, and sort it into figures and paragraphs."""

import posixpath
import re
from collections.abc import Sequence
from itertools import islice

from capcli.documents import limits
from capcli.documents.latex.figures.floats import CAPTIONS, DRAWINGS, GRAPHICS, TABULAR, FloatReader
from capcli.documents.latex.figures.numbering import Numbering
from capcli.documents.latex.figures.parts import Float, Graphic
from capcli.documents.latex.source.inputs import GRAPHICS_FOLDER
from capcli.documents.latex.source.nodes import Kind, Node, Stream, all_nodes, contents_of, source_of

MAX_FIGURES = 10_000
OWN_SERIES = ("scheme", "plate", "chart")
_FIGURE = re.compile(rf"(?i)(?!sub)\w*figure\w*\*?|(?:{'|'.join(OWN_SERIES)})\*?")
_OTHER_FLOAT = re.compile(r"(?i)\w*table\*?|algorithm\*?|listing\*?")
_NO_PROSE = re.compile(r"thebibliography|(?:IEEE)?biography\w*|keywords?|IEEEkeywords|titlepage")
_FORMULA = re.compile(r"(?:equation|align|alignat|gather|multline|eqnarray|displaymath|subequations|flalign)\*?")
_HEADINGS = re.compile(r"part|chapter|(?:sub)*(?:section|paragraph)")
_ASIDES = re.compile(
    r"author|affiliation|address|thanks|date|institute|keywords|email|todo|marginpar|markboth|[lcr](?:head|foot)"
    r"|fancy(?:head|foot)|bibliography(?:style)?|ccsdesc|icmlauthor|logo"
)
_TITLES = re.compile(r"(?:icml|aistats|mlsys)?title|Title")
_TEXT_SIZED = re.compile(r"\d\s*e[mx]\b|baselineskip|fontcharht")
LOOK_AHEAD = 200  # nodes from a graphic to its caption, outside a float


class Body:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self.figures: list[Float] = []
        self.paragraphs: list[list[Node]] = [[]]
        self.title: Sequence[Node] = ()
        self.abstract: Sequence[Node] = ()
        self.has_wide_floats = False
        self._numbering, self._search_path, self._folder = Numbering(), list[str](), ""
        self._in_figures: set[int] = set()
        self._is_printed = not any(node.kind is Kind.ENVIRONMENT and node.text == "document" for node in nodes)
        self._walk(nodes)

    def _walk(self, nodes: Sequence[Node]) -> None:
        stream = Stream(nodes)
        for node in stream:
            if self._is_printed and id(node) not in self._in_figures and _starts_loose_figure(node):
                self._loose_figure(node, stream)
            if node.kind is Kind.ENVIRONMENT:
                self._environment(node)
            elif node.kind is Kind.PARAGRAPH:
                self._end_paragraph()
            elif node.kind is Kind.GROUP and any(map(_is_block, all_nodes(node.children))):
                self._walk(node.children)
            elif not (node.command and self._command(node, stream)) and self._is_printed:
                self.paragraphs[-1].append(node)

    def _command(self, node: Node, stream: Stream) -> bool:
        """Whether it is taken out of the text."""
        name = node.command
        self._numbering.note(node, stream)
        if _HEADINGS.fullmatch(name):
            self._end_paragraph()
            stream.skip(1)
        elif _ASIDES.fullmatch(name) or name in GRAPHICS or name in CAPTIONS:
            stream.skip(1 + (name == "captionof"))
        elif _TITLES.fullmatch(name) and not self.title:
            stream.skip(0)
            self.title = stream.contents()
        elif name == "graphicspath":
            self._search_path = [source_of([each]).strip() for each in stream.contents() if not each.is_space]
        elif node.text == GRAPHICS_FOLDER:
            self._folder = source_of(node.children)
        elif name == "item":
            self._end_paragraph()
        elif name == "teaser":
            self._float(node, stream.contents(), "figure")
        else:
            return False
        return True

    def _environment(self, node: Node) -> None:
        name = node.text
        self.has_wide_floats |= name in ("figure*", "table*")
        if _FIGURE.fullmatch(name):
            self._float(node, node.children, name.rstrip("*") if name.rstrip("*") in OWN_SERIES else "figure")
        elif _OTHER_FLOAT.fullmatch(name):
            self._float(node, node.children, "table")
        elif _FORMULA.fullmatch(name):
            self.paragraphs[-1].append(node)
        elif not (_NO_PROSE.fullmatch(name) or _is_drawn(node) or id(node) in self._in_figures):
            self._is_printed |= name == "document"
            self.abstract = node.children if name == "abstract" and not self.abstract else self.abstract
            if name in ("appendices", "appendix"):
                self._numbering.start_appendix()
            stream = Stream(node.children)
            stream.skip(name in ("minipage", "multicols", "spacing"))
            self._end_paragraph()
            self._walk(list(stream))
            self._end_paragraph()

    def _loose_figure(self, first: Node, stream: Stream) -> None:
        """Outside a float, a figure goes on to the end of its paragraph, and over that to its caption."""
        nodes, has_caption = [first], first.command in CAPTIONS
        ahead = [node for node in islice(stream.ahead(), LOOK_AHEAD) if not node.is_space]
        for node, following in zip(ahead, [*ahead[1:], first], strict=False):
            is_pending = following.command in (("captionsetup", *CAPTIONS) if not has_caption else ())
            if (node.kind is Kind.PARAGRAPH and not is_pending) or (
                node.kind is Kind.ENVIRONMENT and not _is_drawn(node)
            ):
                break
            nodes.append(node)
            has_caption |= node.command in CAPTIONS
        if has_caption or first.command in GRAPHICS:
            self._in_figures.update(id(node) for node in all_nodes(nodes))
            self._float(first, nodes, "figure")

    def _float(self, start: Node, nodes: Sequence[Node], series: str) -> None:
        stream = Stream(nodes)
        for node in stream:
            self._numbering.note(node, stream)
        starts = dict.fromkeys((self._folder, ""))
        folders = tuple(posixpath.join(start, each) for each in ("", *self._search_path) for start in starts)
        for parts in FloatReader(series, folders).read(nodes):
            figure = Float(parts, start, len(self.paragraphs) - 1 - (not self._has_text()))
            caption = figure.caption
            if caption and caption.series in ("figure", *OWN_SERIES) and (series != "figure" or _may_show(figure)):
                if caption.is_numbered:
                    figure.number = self._numbering.next(caption.series, is_continued=caption.is_continued)
                self.figures.append(figure)
            elif not caption and series != "table" and not all(map(_is_text_sized, figure.graphics)):
                self.figures.append(figure)
        limits.check_limit(len(self.figures), MAX_FIGURES, "figures")

    def _has_text(self) -> bool:
        return not all(node.is_space for node in self.paragraphs[-1])

    def _end_paragraph(self) -> None:
        if self._has_text():
            self.paragraphs.append([])


def _may_show(figure: Float) -> bool:
    """A lone `\\caption` outside a float is that of an environment that is not known, such as a long table."""
    return figure.start.command != "caption" or bool(figure.graphics)


def _is_drawn(node: Node) -> bool:
    return node.kind is Kind.ENVIRONMENT and bool(DRAWINGS.fullmatch(node.text) or TABULAR.fullmatch(node.text))


def _starts_loose_figure(node: Node) -> bool:
    if node.kind is Kind.ENVIRONMENT:
        return _is_drawn(node) and not _FORMULA.fullmatch(node.text)
    return node.command in GRAPHICS or node.command in CAPTIONS


def _is_block(node: Node) -> bool:
    if node.kind is Kind.ENVIRONMENT:
        return not node.text.endswith(("matrix", "array", "cases", "aligned"))
    return node.kind is Kind.PARAGRAPH or _starts_loose_figure(node) or node.command in ("setcounter", "@numbering")


def _is_text_sized(graphic: Graphic) -> bool:
    """Such as an icon in a sentence."""
    return bool(_TEXT_SIZED.search(source_of(contents_of(graphic.options))))
