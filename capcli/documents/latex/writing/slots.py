"""The places in the source where a figure's caption and alt text go."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from capcli.documents.latex.figures.parts import Caption, Float, Graphic
from capcli.documents.latex.figures.plain import PlainText
from capcli.documents.latex.source.expansion import Preamble
from capcli.documents.latex.source.nodes import Kind, Node, all_nodes, contents_of, key_values, source_of
from capcli.documents.latex.source.project import LINE_END, Project
from capcli.text.labels import is_placeholder

_SIZE = re.compile(r"\s*\\(?:small|footnotesize|scriptsize|tiny|normalsize|centering)\b")
_EMPTY = re.compile(r"|label|todo|small|footnotesize|scriptsize|centering|l?dots|text\w+|emph|color|bf|it|hl| ")


class Slot(NamedTuple):
    """A new text takes the place of the source from `start` to `end`, between `before` and `after`."""

    file: str
    start: int
    end: int
    before: str = ""
    after: str = ""


@dataclass(frozen=True)
class Slots:
    caption: Sequence[Slot]
    """The short form for the list of figures is a second one, if it is a placeholder too."""
    alt_options: Sequence[Slot]
    description: Slot | None
    """For the arguments of `\\Description`."""
    takes_long_description: bool


def alt_option(graphic: Graphic) -> Sequence[Node] | None:
    return key_values(contents_of(graphic.options)).get("alt")


@dataclass(frozen=True)
class SlotFinder:
    project: Project
    preamble: Preamble
    plain: PlainText

    def slots(self, found: Float) -> Slots:
        is_acm = self.preamble.document_class == "acmart"
        has_description = "Description" in self.preamble.defined or bool(found.descriptions)
        return Slots(
            self._caption(found.caption) if found.caption else (),
            list(filter(None, map(self._alt_option, found.graphics))),
            self._description(found) if has_description else None,
            is_acm,
        )

    def _caption(self, caption: Caption) -> list[Slot]:
        text, short = caption.text, caption.short
        if not (text.kind is Kind.GROUP and text.is_written):
            return []
        # A caption that is all a formula, or a macro that is not known, reads as empty but is not.
        is_unread = any(not _EMPTY.fullmatch(node.command) or node.is_mark("$") for node in all_nodes(text.children))
        if is_unread and not re.search(r"[^\W\d]{2}", self.plain.of(text.children)):
            return []
        source = self.project.texts[text.file]
        size = _SIZE.match(source, text.start + 1)
        labels = "".join(f"\\label{{{source_of([each])}}}" for each in caption.labels if _lies_in(each, text))
        slots = [Slot(text.file, text.start + 1, text.end - 1, f"{size[0].strip()} " if size else "", labels)]
        if short and short.is_written and short.children and is_placeholder(self.plain.of(short.children)):
            slots.append(Slot(short.file, short.start + 1, short.end - 1, "{", "}"))
        return slots

    def _alt_option(self, graphic: Graphic) -> Slot | None:
        command, options = graphic.command, graphic.options
        # A project may bring its own graphicx, from before the key existed.
        if command.command != "includegraphics" or "{alt}" not in self.project.texts.get("graphicx.sty", "{alt}"):
            return None
        if options is None:
            is_free = command.is_written and graphic.argument.is_written and self._takes_keys()
            return (
                Slot(command.file, graphic.argument.start, graphic.argument.start, "[alt={", "}]") if is_free else None
            )
        if not options.is_written or re.fullmatch(r"[\d\s.,a-z]*\d[a-z]{0,2}", source_of(options.children)):
            return None
        value = alt_option(graphic)
        if value and value[0].is_written and value[-1].is_written:
            return Slot(options.file, value[0].start, value[-1].end, "{", "}")
        comma = "" if source_of(options.children).strip()[-1:] in ("", ",") else ", "
        return Slot(options.file, options.end - 1, options.end - 1, f"{comma}alt={{", "}")

    def _takes_keys(self) -> bool:
        """The older `graphics` package does not, and a redefined `\\includegraphics` may not."""
        packages = self.preamble.packages.keys()
        is_older = "graphics" in packages and not packages & {"graphicx", "epsfig"}
        return not (is_older or "includegraphics" in self.preamble.defined)

    def _description(self, found: Float) -> Slot | None:
        if found.descriptions:
            text, first = found.descriptions[0].text, found.descriptions[0].short or found.descriptions[0].text
            return Slot(text.file, first.start, text.end) if text.is_written and first.is_written else None
        if (caption := found.caption) is None or not (caption.command.is_written and caption.text.is_written):
            return None
        source, end = self.project.texts[caption.text.file], caption.text.end
        # It goes on a line of its own after the caption and its label.
        if label := re.compile(r"\s*\\label\{[^{}%\\]*\}").match(source, end):
            end = label.end()
        start = max(source.rfind(each, 0, caption.command.start) for each in "\r\n") + 1
        indent, line_end = re.match(r"[ \t]*", source[start : caption.command.start]), LINE_END.search(source, end)
        before = f"{line_end[0] if line_end else ''}{indent[0] if indent else ''}\\Description"
        return Slot(caption.text.file, end, end, before)


def _lies_in(inner: Node, outer: Node) -> bool:
    return inner.file == outer.file and outer.start < inner.start < outer.end
