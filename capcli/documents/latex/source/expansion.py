"""Read a project from its main file on: follow its inputs, expand its macros and leave out its dead branches.

pylatexenc does none of these, and a figure may hide behind each.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from capcli.documents import limits
from capcli.documents.latex.source import macros
from capcli.documents.latex.source.conditions import Conditions
from capcli.documents.latex.source.inputs import INPUTS, Inputs, leave_file, skip_preamble
from capcli.documents.latex.source.macros import Macro
from capcli.documents.latex.source.nodes import Kind, Node, Stream, contents_of, source_of
from capcli.documents.latex.source.parsing import MAX_DEPTH, with_environments
from capcli.documents.latex.source.project import Project

# Of what macros and repeated inputs may make. A paper full of formulas makes less than one node for each byte.
FREE_NODES, NODES_PER_BYTE = 200_000, 3
NUMBERING = "\\@numbering"
"""Stands where `\\thefigure` is defined, with the definition."""
# What these mean for a figure is the same, however a style dresses them.
_KEPT = re.compile(
    r"begin|end|input|include(?:graphics)?|(?:sub)?caption(?:of|box)?|subf(?:igure|loat)|label|Description|item|title"
    r"|(?:[cC]|auto|eq|sub)?ref|cite[pt]?|chapter|(?:sub)*section|paragraph|appendix|maketitle|footnote|thanks|todo"
    r"|(?:wrap|sub)?(?:figure|table)\*?|document|abstract|(?:line|text|column)width|xspace|author|\\"
)
_DEFINING = {*macros.NEW_COMMAND, *macros.DEF, *macros.DOCUMENT_COMMAND, "DeclareMathOperator"}


@dataclass
class Preamble:
    document_class: str | None = None
    packages: dict[str, str] = field(default_factory=dict)
    """With their options. The class is among them."""
    defined: set[str] = field(default_factory=set)
    """The commands that the project defines, and `Description` if its class does."""


class Expander:
    def __init__(self, project: Project) -> None:
        self.preamble, self._project = Preamble(), project
        self._macros: dict[str, Macro | None] = {}
        self._environments: dict[str, tuple[Macro, Macro] | None] = {}
        """None for one whose contents are left out."""
        self._conditions = Conditions(self._macros, self._expand)
        self._inputs = Inputs(project, self._expand, self._spend)
        self._spent = self._depth = 0

    def read(self) -> list[Node]:
        return self._expand(self._inputs.enter(self._project.main))

    def _expand(self, nodes: Sequence[Node]) -> list[Node]:
        self._depth += 1
        limits.check_limit(self._depth, MAX_DEPTH, "nested groups")
        stream, done = Stream(nodes), list[Node]()
        for node in stream:
            if node.kind is Kind.COMMAND:
                done += self._command(node, stream)
            elif node.kind is Kind.END_OF_FILE:
                self._inputs.leave()
            else:
                self._spend(len(node.children) > 0)
                done.append(node._replace(children=self._expand(node.children)) if node.children else node)
        self._depth -= 1
        return with_environments(done)

    def _command(self, node: Node, stream: Stream) -> Sequence[Node]:
        name = node.command
        # A macro that calls itself is expanded once, which also serves `\let\old\x \def\x{\old}`.
        if (macro := self._macros.get(name)) and name not in node.macros:
            self._call(macro, name, node, stream)
        elif name in _DEFINING:
            return self._define(node, stream)
        elif name in ("begin", "end"):
            return self._environment(node, stream)
        elif name in INPUTS:
            return self._inputs.follow(node, stream)
        elif not (self._conditions.handle(name, stream) or self._declare(name, stream)):
            return [node]
        return []

    def _call(self, macro: Macro, name: str, call: Node, stream: Stream) -> None:
        nodes = macro.expand(name, call, stream)
        self._spend(macro.size + len(nodes) + len(call.macros) + 1)
        stream.push(nodes)

    def _spend(self, nodes: int) -> None:
        self._spent += nodes
        if self._spent > FREE_NODES + NODES_PER_BYTE * self._project.size:
            raise limits.PastLimitError("its macros or inputs expand without end, or to far more than a paper holds")

    def _define(self, node: Node, stream: Stream) -> Sequence[Node]:
        name, macro = macros.read_definition(node.command, stream)
        self.preamble.defined.add(name)
        if name == "thefigure":
            body = self._expand(macro.body) if macro else ()
            return [node._replace(text=NUMBERING, children=body)]
        if not (_KEPT.fullmatch(name) or (node.command == "providecommand" and name in self._macros)):
            self._macros[name] = macro
        return []

    def _declare(self, name: str, stream: Stream) -> bool:
        if name == "let":
            self._let(stream)
        elif name in ("newenvironment", "renewenvironment"):
            stream.take("*")
            new, opening, closing = stream.name(), macros.new_command(stream), Macro(stream.contents())
            if opening.is_simple and closing.is_simple and not _KEPT.fullmatch(new):
                self._environments[new] = opening, closing
        elif name == "excludecomment":
            self._environments[stream.name()] = None
        elif name in ("documentclass", "documentstyle", "usepackage", "RequirePackage"):
            self._load(name, stream)
        elif name == "IfFileExists":
            wanted, first, second = source_of(self._expand(stream.contents())), stream.contents(), stream.contents()
            stream.push(first if self._inputs.look_for(wanted, f"{wanted}.tex") else second)
        elif name == "endinput":
            leave_file(stream)
        else:
            return False
        return True

    def _let(self, stream: Stream) -> None:
        name = stream.name().removeprefix("\\")
        stream.take("=")
        if (old := stream.argument()) is None or _KEPT.fullmatch(name):
            return
        if old.command.startswith("if"):
            self._conditions.declare(name, old.command)
        elif old.command not in ("else", "fi"):
            self._macros[name] = self._macros.get(old.command, Macro([old]))

    def _load(self, command: str, stream: Stream) -> None:
        options, names = source_of(contents_of(stream.optional())), stream.name().replace(" ", "").split(",")
        stream.optional()
        if command.startswith("document"):
            if self._inputs.in_body:
                return skip_preamble(stream)
            self.preamble.document_class = posixpath.basename(names[0])
        for name in (name for name in names if posixpath.basename(name) not in self.preamble.packages):
            self.preamble.packages[posixpath.basename(name)] = options
            if command.startswith("document"):
                self.preamble.defined |= {"Description"} if self._has_description(name) else set()
            elif own := self._inputs.look_for(f"{name}.sty"):
                self._expand(self._inputs.enter(own))
        return None

    def _has_description(self, document_class: str) -> bool:
        """A project's own copy of acmart may be older than the command."""
        if own := self._inputs.look_for(f"{document_class}.cls"):
            return bool(re.search(r"(?:def|command\*?\{?)\\Description\b", self._project.read(own)))
        return document_class == "acmart"

    def _environment(self, node: Node, stream: Stream) -> Sequence[Node]:
        group = node._replace(kind=Kind.GROUP, text="", children=self._expand(stream.contents()))
        name = source_of(group.children).strip()
        if name == "document":
            self._inputs.in_body = True
            if node.command == "end":
                leave_file(stream)
                return []
        if name not in self._environments or f"{node.command} {name}" in node.macros:
            return [node, group]
        if meaning := self._environments[name]:
            self._call(meaning[node.command == "end"], f"{node.command} {name}", node, stream)
        elif node.command == "begin":
            ends = (each for each in stream if each.kind is Kind.END_OF_FILE or each.command == "end")
            last = next((each for each in ends if not each.command or stream.name() == name), None)
            stream.push([last] if last and not last.command else [])
        return []
