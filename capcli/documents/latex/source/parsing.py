"""Cut a file into nodes as TeX does, and nest them by their braces and environments."""

import re
from collections.abc import Sequence

from capcli.documents import limits
from capcli.documents.latex.source.nodes import Kind, Node, Stream
from capcli.documents.latex.source.project import Project

MAX_DEPTH = 100  # TeX stops at 255 groups, and documents have about ten
_LINE_END = r"(?>\r\n|\r|\n)"
_LINE_GOES_ON = rf"{_LINE_END}(?![ \t]*{_LINE_END})"
_LISTINGS = r"[vV]erbatim\*?|[BL]Verbatim|lstlisting|minted|alltt|comment|filecontents\*?|CCSXML"
_TOKEN = re.compile(
    rf"(?P<TEXT>(?:[^\\{{}}\[\]$&~^_#%\r\n\ufeff]++|{_LINE_GOES_ON})++)"
    rf"|(?P<PARAGRAPH>{_LINE_END}(?:[ \t]*{_LINE_END})++|\\par\b)"
    rf"|%[^\r\n]*(?:{_LINE_GOES_ON}[ \t]*)?|\ufeff"
    rf"|(?P<LISTING>\\begin *\{{(?P<listing>{_LISTINGS})\}}(?s:.*?)(?:\\end *\{{(?P=listing)\}}|\Z))"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^a-zA-Z\s*\[{}])(?P<VERBATIM>[^\r\n]{0,500}?)(?P=fence)"
    r"|\\(?:url|(?P<link>href))\{(?P<address>[^{}\r\n]*)\}"
    rf"|(?P<COMMAND>\\[a-zA-Z@]+)[ \t]*(?:{_LINE_GOES_ON}[ \t]*)?|(?P<symbol>\\[^\r\n]?)"
    r"|(?P<PARAMETER>#+[1-9]?)|(?P<MARK>[\[\]$&~^_])|(?P<open>\{)|(?P<close>\})"
)
_KINDS = {**Kind.__members__, "address": Kind.VERBATIM, "symbol": Kind.COMMAND}
_UNPRINTED = ("comment", "filecontents", "CCSXML")


def parse(project: Project, name: str) -> list[Node]:
    """A file's nodes, without its comments."""
    text, nodes = project.read(name), list[Node]()
    outer: list[tuple[int, list[Node]]] = []
    for token in _TOKEN.finditer(text):
        found = token.lastgroup
        if found == "open":
            outer.append((token.start(), nodes))
            limits.check_limit(len(outer), MAX_DEPTH, "nested groups")
            nodes = []
        elif found == "close" and outer:
            start, around = outer.pop()
            around.append(Node(Kind.GROUP, "", name, start, token.end(), nodes))
            nodes = around
        elif found in _KINDS and not (token["link"] or (token["listing"] or "").startswith(_UNPRINTED)):
            nodes.append(Node(_KINDS[found], token[found], name, *token.span(found)))
    # A brace that is never closed holds nothing, so the rest of the file is read as usual.
    for start, around in reversed(outer):
        if not name.endswith(".sty"):
            project.notices.append(f"{project.place(name, start)}: a brace opens here and is never closed.")
        nodes = around + nodes
    return nodes


def with_environments(nodes: Sequence[Node]) -> list[Node]:
    """Each `\\begin` and its `\\end` as one node. One that is not ended ends with what is around it."""
    stream, done = Stream(nodes), list[Node]()
    outer: list[tuple[Node, list[Node]]] = []

    def close(down_to: int) -> list[Node]:
        inner = done
        while len(outer) > down_to:
            opening, around = outer.pop()
            around.append(opening._replace(children=inner))
            inner = around
        return inner

    for node in stream:
        if node.command == "begin":
            outer.append((node._replace(kind=Kind.ENVIRONMENT, text=stream.name()), done))
            limits.check_limit(len(outer), MAX_DEPTH, "nested environments")
            done = []
        elif node.command == "end":
            name = stream.name()
            done = close(max((at for at, (each, _) in enumerate(outer) if each.text == name), default=len(outer)))
        else:
            done.append(node)
    return close(0)
