"""The tree of a LaTeX source. Each node knows where it is written, so that a patch can change it there."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

LONGEST_OPTION = 1_000  # nodes; a bracket that is not closed by then is text


class Kind(Enum):
    TEXT = auto()
    COMMAND = auto()
    MARK = auto()
    """One of `[ ] $ & ~ ^ _`."""
    PARAMETER = auto()
    PARAGRAPH = auto()
    VERBATIM = auto()
    LISTING = auto()
    END_OF_FILE = auto()
    GROUP = auto()
    ENVIRONMENT = auto()


class Node(NamedTuple):
    kind: Kind
    text: str
    """A command's has its backslash, and an environment's is its name."""
    file: str
    start: int
    end: int
    children: Sequence["Node"] = ()
    macros: frozenset[str] = frozenset()
    """Those whose expansion has made the node. Its place is then that of the call."""

    @property
    def is_written(self) -> bool:
        """Whether the node stands at its place as it is."""
        return not self.macros

    @property
    def is_space(self) -> bool:
        return self.kind is Kind.TEXT and not self.text.strip()

    @property
    def command(self) -> str:
        """Its name, or nothing if it is no command."""
        return self.text[1:] if self.kind is Kind.COMMAND else ""

    def is_mark(self, mark: str) -> bool:
        return self.kind is Kind.MARK and self.text == mark

    def part(self, start: int, end: int | None = None) -> "Node":
        """Some of a text's characters."""
        text = self.text[start:end]
        if not self.is_written:
            return self._replace(text=text)
        return self._replace(text=text, start=self.start + start, end=self.start + start + len(text))


class Stream:
    """Nodes to take one by one, or as the arguments of a command."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        self._stack = list(reversed(nodes))

    def __iter__(self) -> Iterator[Node]:
        while self._stack:
            yield self._stack.pop()

    def push(self, nodes: Sequence[Node]) -> None:
        self._stack.extend(reversed(nodes))

    def ahead(self) -> Iterator[Node]:
        return reversed(self._stack)

    def peek(self) -> Node | None:
        """The next node that is not a space."""
        return next((node for node in self.ahead() if not node.is_space), None)

    def take(self, character: str) -> Node | None:
        """The character, if it comes next."""
        node = self.peek()
        return self.argument() if node and node.kind is Kind.TEXT and node.text.lstrip()[0] == character else None

    def argument(self) -> Node | None:
        """A group, a command or one character."""
        node = self.peek()
        if node is None or node.kind in (Kind.PARAGRAPH, Kind.END_OF_FILE):
            return None
        while self._stack.pop() is not node:
            pass
        if node.kind is not Kind.TEXT:
            return node
        first = len(node.text) - len(node.text.lstrip())
        if node.text[first + 1 :]:
            self._stack.append(node.part(first + 1))
        return node.part(first, first + 1)

    def contents(self) -> Sequence[Node]:
        """What the next argument holds."""
        return contents_of(self.argument())

    def name(self) -> str:
        """The next argument, as the name of a file, a label or an environment."""
        return " ".join(source_of(self.contents()).split())

    def optional(self) -> Node | None:
        """An argument in square brackets, as a group."""
        opening = self.peek()
        if not (opening and opening.is_mark("[")):
            return None
        taken = []
        for node in islice(self.ahead(), LONGEST_OPTION):
            if node.kind in (Kind.PARAGRAPH, Kind.END_OF_FILE):
                break
            taken.append(node)
            if node.is_mark("]"):
                del self._stack[-len(taken) :]
                inside, macros = taken[taken.index(opening) + 1 : -1], opening.macros | node.macros
                return Node(Kind.GROUP, "", opening.file, opening.start, node.end, inside, macros)
        return None

    def optionals(self) -> list[Node]:
        return list(iter(self.optional, None))

    def skip(self, arguments: int) -> None:
        """So many arguments, with a star and any optional ones before each."""
        self.take("*")
        self.optionals()
        for place in range(arguments):
            if place:
                self.optionals()
            self.argument()


def contents_of(node: Node | None) -> Sequence[Node]:
    return () if node is None else node.children if node.kind is Kind.GROUP else (node,)


def source_of(nodes: Iterable[Node]) -> str:
    """The nodes spelled out, without their braces."""
    return "".join(source_of(node.children) if node.kind is Kind.GROUP else node.text for node in nodes)


def all_nodes(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        if node.children:
            yield from all_nodes(node.children)


def key_values(nodes: Sequence[Node]) -> dict[str, list[Node]]:
    """The options in `width=3cm, clip`."""
    items: list[list[Node]] = [[]]
    for node in nodes:
        start = 0
        for comma in re.finditer(",", node.text) if node.kind is Kind.TEXT else ():
            items[-1].append(node.part(start, comma.start()))
            items.append([])
            start = comma.end()
        items[-1].append(node.part(start) if start else node)
    found = {}
    for first, *rest in filter(None, ([node for node in item if not node.is_space] for item in items)):
        key = first.text.partition("=")[0]
        found[key.strip()] = [node for node in (first.part(len(key) + 1), *rest) if not node.is_space]
    return found
