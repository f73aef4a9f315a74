"""Which branch of a conditional is read. Where that cannot be known without TeX, it is the first."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence

from capcli.documents.latex.source.macros import Macro
from capcli.documents.latex.source.nodes import Kind, Node, Stream, source_of

_RELATIONS = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
_COMPARISON = re.compile(r"\s*(-?\d{1,9})\s*([<=>])\s*(-?\d{1,9})\s?")
COMPARISON_NODES = 5  # enough for two macros, a sign and the spaces between
_SETTERS = {"toggletrue": True, "booltrue": True, "togglefalse": False, "boolfalse": False}
_SETTERS_WITH_VALUE = ("setboolean", "setbool", "settoggle")


class Conditions:
    def __init__(self, macros: Mapping[str, Macro | None], expand: Callable[[Sequence[Node]], Sequence[Node]]) -> None:
        self._macros, self._expand = macros, expand
        self._flags = {"true": True, "false": False, "pdf": True, "pdftex": True, "CLASSINFOpdf": True}

    def handle(self, name: str, stream: Stream) -> bool:
        """Whether the command has to do with conditionals. The stream is then left at the branch to read."""
        if name in ("ifthenelse", "iftoggle", "ifbool"):
            holds = self._test(stream.contents()) if name == "ifthenelse" else self._flags.get(stream.name(), False)
            first, second = stream.contents(), stream.contents()
            stream.push(first if holds else second)
        elif self._opens(name, stream):
            if not self._holds(name, stream):
                self._skip(stream, ("else", "fi"))
        elif name == "else":
            self._skip(stream, ("fi",))
        elif name != "fi":
            return self._sets(name, stream)
        return True

    def declare(self, name: str, like: str = "iffalse") -> None:
        self._flags[name.removeprefix("if")] = self._flags.get(like.removeprefix("if"), False)

    def _sets(self, name: str, stream: Stream) -> bool:
        if name == "newif":
            self.declare(stream.name().removeprefix("\\"))
        elif name in _SETTERS or name in _SETTERS_WITH_VALUE:
            flag = stream.name()
            self._flags[flag] = _SETTERS[name] if name in _SETTERS else stream.name() == "true"
        elif (flag := name.removesuffix("true").removesuffix("false")) != name and flag in self._flags:
            self._flags[flag] = name.endswith("true")
        else:
            return False
        return True

    def _opens(self, name: str, stream: Stream) -> bool:
        """Commands such as `\\ifdefempty{...}` take their branches as arguments, and have no `\\fi`."""
        if not name.startswith("if") or name == "iff" or name in self._macros:
            return False
        following = stream.peek()
        return name[2:] in self._flags or not (following and following.kind is Kind.GROUP)

    def _holds(self, name: str, stream: Stream) -> bool:
        if name == "ifdefined":
            return stream.name().removeprefix("\\") in self._macros
        if name == "ifx":
            return self._meaning(stream.argument()) == self._meaning(stream.argument())
        if name == "if":
            return self._value(stream.contents())[:1] == self._value(stream.contents())[:1]
        if name == "ifnum":
            return self._compare(stream)
        return self._flags.get(name[2:], name in ("ifdim", "ifcase", "ifodd", "ifhmode"))

    def _compare(self, stream: Stream) -> bool:
        text = ""
        for _ in range(COMPARISON_NODES):
            node = stream.peek()
            if not node or not (node.kind is Kind.TEXT or self._macros.get(node.command)):
                break
            taken = next(each for each in stream if each is node)
            text += self._value([taken])
            if found := _COMPARISON.match(text):
                if rest := text[found.end() :]:
                    stream.push([taken._replace(kind=Kind.TEXT, text=rest)])
                return bool(_RELATIONS[found[2]](int(found[1]), int(found[3])))
        return True

    def _test(self, nodes: Sequence[Node]) -> bool:
        stream = Stream(nodes)
        first = stream.argument()
        if first and first.command == "boolean":
            return self._flags.get(stream.name(), False)
        if first and first.command == "equal":
            return self._value(stream.contents()) == self._value(stream.contents())
        return not self._test(list(stream)) if first and first.command in ("not", "NOT") else True

    def _value(self, nodes: Sequence[Node]) -> str:
        return source_of(self._expand(nodes))

    def _meaning(self, node: Node | None) -> str | None:
        """None for a command that the project does not define."""
        if node is None or not node.command:
            return node and node.text
        if node.command == "pdfoutput":
            return node.text
        macro = self._macros.get(node.command)
        return source_of(macro.body) if macro else node.text if node.command in self._macros else None

    def _skip(self, stream: Stream, stops: Sequence[str]) -> None:
        depth = 0
        for node in stream:
            if node.kind is Kind.END_OF_FILE:
                stream.push([node])
                return
            if not depth and node.command in stops:
                return
            if node.command == "newif":
                stream.argument()
            depth += self._opens(node.command, stream) - (node.command == "fi")
