"""The author's simple macros: those that put their arguments into a fixed text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from capcli.documents.latex.source.nodes import Kind, Node, Stream, all_nodes, contents_of, source_of

# A body with one of these is a program, and reading it as text would give nonsense.
_PROGRAMMING = re.compile(r".*@.*|csname|expandafter|futurelet|catcode|noexpand|afterassignment|advance|setbox")
MAX_ARGUMENTS = 9
NEW_COMMAND = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand", "newrobustcmd")
DEF = ("def", "gdef", "edef", "xdef")
DOCUMENT_COMMAND = tuple(f"{verb}DocumentCommand" for verb in ("New", "Renew", "Provide", "Declare"))


@dataclass(frozen=True)
class Macro:
    body: Sequence[Node]
    defaults: tuple[Sequence[Node] | None, ...] = ()
    """For each argument: what stands in for an optional one, or None."""
    tail: str = ""
    """What every call goes on with. Authors get a digit into a name so: `\\def\\co2{...}`."""

    @cached_property
    def size(self) -> int:
        return sum(1 for _ in all_nodes(self.body))

    @cached_property
    def is_simple(self) -> bool:
        return not any(_PROGRAMMING.fullmatch(node.command) for node in all_nodes(self.body) if node.text != "\\@")

    @cached_property
    def uses(self) -> Counter[str]:
        return Counter(node.text for node in all_nodes(self.body) if node.kind is Kind.PARAMETER)

    @cached_property
    def is_whole_figure(self) -> bool:
        """Some authors keep each figure in a macro of its own."""
        return not self.defaults and any(node.command in ("caption", "captionof") for node in all_nodes(self.body))

    def expand(self, name: str, call: Node, stream: Stream) -> list[Node]:
        """The body, with the arguments that it takes from the stream."""
        macros = call.macros | {name}

        def made(node: Node, children: Sequence[Node] = ()) -> Node:
            return Node(node.kind, node.text, call.file, call.start, call.end, children, macros)

        def filled(nodes: Sequence[Node]) -> list[Node]:
            done: list[Node] = []
            for node in nodes:
                if node.kind is Kind.PARAMETER:
                    inner = made(node._replace(text=node.text[1:]))
                    done += contents_of(given.get(node.text, inner if node.text.startswith("##") else None))
                elif whole := self._whole_argument(node, given):
                    done.append(whole)
                else:
                    done.append(made(node, filled(node.children)))
            return done

        for character in self.tail:
            stream.take(character)
        given: dict[str, Node | None] = {}
        for number, default in enumerate(self.defaults, 1):
            argument = stream.argument() if default is None else stream.optional()
            given[f"#{number}"] = argument or made(call._replace(kind=Kind.GROUP, text=""), filled(default or ()))
        # A whole figure keeps its own place, as if it were a file, so that its texts are changed there.
        return list(self.body) if self.is_whole_figure else filled(self.body)

    def _whole_argument(self, node: Node, given: dict[str, Node | None]) -> Node | None:
        """For `{#1}`, the author's own group, so that a caption can be changed where the macro is called."""
        if len(node.children) != 1 or self.uses[node.children[0].text] != 1:
            return None
        argument = given.get(node.children[0].text)
        return argument if argument and argument.kind is Kind.GROUP else None


def read_definition(command: str, stream: Stream) -> tuple[str, Macro | None]:
    """The name that one of the defining commands gives a meaning, and that meaning if it is simple."""
    stream.take("*")
    name = stream.name().removeprefix("\\")
    if command in DEF:
        macro = _def(stream)
    elif command in DOCUMENT_COMMAND:
        macro = _document_command(stream)
    elif command == "DeclareMathOperator":
        macro = Macro(stream.contents())
    else:
        macro = new_command(stream)
    return name, macro if macro and macro.is_simple else None


def new_command(stream: Stream) -> Macro:
    count, default = source_of(contents_of(stream.optional())).strip(), stream.optional()
    defaults: list[Sequence[Node] | None] = [None] * (int(count) if re.fullmatch("[1-9]", count) else 0)
    if default and defaults:
        defaults[0] = default.children
    return Macro(stream.contents(), tuple(defaults))


def _def(stream: Stream) -> Macro | None:
    pattern: list[Node] = []
    for node in stream:
        if node.kind is Kind.GROUP:
            tail = pattern.pop(0).text.strip() if pattern and pattern[0].kind is Kind.TEXT else ""
            is_plain = all(each.kind is Kind.PARAMETER for each in pattern)
            return Macro(node.children, (None,) * len(pattern), tail) if is_plain else None
        if node.kind is Kind.END_OF_FILE:
            stream.push([node])
            break
        pattern += [] if node.is_space else [node]
    return None


def _document_command(stream: Stream) -> Macro | None:
    letters, body = Stream(stream.contents()), stream.contents()
    defaults: list[Sequence[Node] | None] = []
    while letter := letters.argument():
        if letter.text not in ("m", "O", "+") or len(defaults) == MAX_ARGUMENTS:
            return None
        if letter.text != "+":
            defaults.append(letters.contents() if letter.text == "O" else None)
    return Macro(body, tuple(defaults))
