"""Give what a LaTeX project holds in the form that all sources share."""

import codecs
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from string import ascii_lowercase

from capcli.documents.front_matter import FrontMatter
from capcli.documents.latex.figures.layout import Layout
from capcli.documents.latex.figures.parts import Caption, Float
from capcli.documents.latex.figures.plain import PlainText, Target
from capcli.documents.latex.reading import Reading
from capcli.documents.latex.source.expansion import Preamble
from capcli.documents.latex.source.nodes import Node, contents_of, source_of
from capcli.documents.latex.source.project import Project
from capcli.documents.latex.writing.escaping import Escaper
from capcli.documents.latex.writing.patch import PatchWriter
from capcli.documents.latex.writing.slots import SlotFinder, Slots, alt_option
from capcli.documents.manuscript.document import Entry, Manuscript
from capcli.records import Figure, figure_id
from capcli.text.fillers import is_filler
from capcli.text.labels import parse_label

# These set two columns without being asked.
_TWO_COLUMNS = re.compile(r"twocolumn|sig(?:conf|plan|-alternate)|\breprint|5p|(?:IEEEtran|mnras)(?!.*onecolumn)")
_ENCODINGS = {"ansinew": "cp1252", "applemac": "mac_roman"}
UNDECLARED_ENCODING = "cp1252"  # what older editors of Western languages save


def read_latex(source: str) -> Manuscript:
    reading = Reading(Path(source))
    project, body, preamble, document = reading.project, reading.body, reading.preamble, reading.identity()
    declared = _declared_encoding(preamble)
    plain = PlainText(_targets(body.figures), declared or UNDECLARED_ENCODING, lambda *ends: _written(project, *ends))
    paragraphs = [plain.marked(nodes) for nodes in body.paragraphs]
    paragraphs += plain.footnotes
    letters = {id(each): letter for figure in body.figures for each, letter in _lettered(figure)}

    def subcaption(caption: Caption) -> str:
        letter = letters.get(id(caption))
        return f"({letter}) " * bool(letter) + plain.of(caption.text.children)

    name = preamble.document_class or ""
    has_two_columns = body.has_wide_floats or bool(_TWO_COLUMNS.search(f"{name} {preamble.packages.get(name)}"))
    layout, finder = Layout(project, subcaption, has_two_columns), SlotFinder(project, preamble, plain)
    entries, slots = [], dict[str, Slots]()
    for place, each in enumerate(body.figures, 1):
        figure = _record(
            each, Figure(id=figure_id(document, 1, place), document=document, source=source), project, plain
        )
        own = slots[figure.id] = finder.slots(each)
        label = parse_label(f"{figure.name}:")
        entries.append(
            Entry(
                figure,
                label.key if label else None,
                each.paragraph,
                partial(layout.draw, each),
                takes_alt_text=bool(own.alt_options or own.description),
                takes_caption=bool(own.caption),
            )
        )
    front_matter = FrontMatter(plain.of(body.title) or None, plain.of(body.abstract) or None)
    if preamble.document_class in (None, "subfiles"):
        project.notices.append("this is only a part of a document. Name its main file, for the graphics and numbers.")
    if plain.has_stray_bytes and not declared:
        project.notices.append("the text is not UTF-8 and names no other encoding, so it is read as Windows-1252.")
    is_utf8 = not (declared or plain.has_stray_bytes)
    writer = PatchWriter(project.texts, slots, Escaper.of(project.texts.values(), plain.spellings, is_utf8=is_utf8))
    compiled = project.folder / reading.compiled if reading.compiled else None
    return Manuscript(entries, paragraphs, front_matter, writer, compiled, project.notices)


def _record(found: Float, named: Figure, project: Project, plain: PlainText) -> Figure:
    caption = found.caption
    at = caption.command if caption else found.start
    described = (each for description in found.descriptions for each in (description.short, description.text))
    alt_texts = [*map(contents_of, described), *(alt_option(graphic) or () for graphic in found.graphics)]
    return Figure(
        id=named.id,
        document=named.document,
        source=named.source,
        label=found.number,
        label_word=caption.series.capitalize() if caption and caption.series != "figure" else None,
        original_caption=(caption and plain.of(contents_of(caption.text))) or None,
        original_alt_text=next((text for text in map(plain.of, alt_texts) if not is_filler(text)), None),
        file=at.file,
        line=project.line(at.file, at.start),
        latex_label=_name(caption.labels[0]) if caption and caption.labels else None,
    )


def _targets(figures: Sequence[Float]) -> dict[str, Target]:
    targets: dict[str, Target] = {}
    for place, figure in enumerate(figures):
        if caption := figure.caption:
            for each, letter in (*_lettered(figure), (caption, "")):
                target = Target(place, figure.number or "", letter, caption.series.capitalize())
                targets |= dict.fromkeys(map(_name, each.labels), target)
    return targets


def _lettered(figure: Float) -> list[tuple[Caption, str]]:
    return list(zip((each for each in figure.subcaptions if each.is_numbered), ascii_lowercase, strict=False))


def _name(label: Node) -> str:
    return source_of([label]).strip().encode(errors="replace").decode()


def _written(project: Project, first: Node, last: Node) -> str:
    """The source from one node to another, if it can be put elsewhere as it is."""
    is_whole = first.is_written and last.is_written and first.file == last.file and first is not last
    source = project.texts[first.file][first.start : last.end] if is_whole else ""
    return "" if re.search(r"(?<!\\)[%#]|\\(?:\\|begin|label|verb)", source) else " ".join(source.split())


def _declared_encoding(preamble: Preamble) -> str | None:
    """None for UTF-8."""
    name = preamble.packages.get("inputenc", "utf8").split(",")[-1].strip()
    try:
        return None if name.startswith("utf8") else codecs.lookup(_ENCODINGS.get(name, name)).name
    except LookupError:
        return None
