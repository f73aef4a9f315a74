"""Follow `\\input` and its relatives."""

import posixpath
import re
from collections.abc import Callable, Sequence

from capcli.documents.latex.source.nodes import Kind, Node, Stream, source_of
from capcli.documents.latex.source.parsing import parse
from capcli.documents.latex.source.project import MissingError, NotReadError, Project

INPUTS = ("input", "include", "subfile", "import", "subimport", "inputfrom", "subinputfrom")
GRAPHICS_FOLDER = "\\@graphics folder"
"""Stands where an imported file starts or ends, with the folder that paths start from after it."""
LOOKUP_COST = 200  # finding a file takes as long as expanding this many nodes


class Inputs:
    def __init__(
        self, project: Project, expand: Callable[[Sequence[Node]], Sequence[Node]], spend: Callable[[int], None]
    ) -> None:
        self.in_body = False
        self._project, self._expand, self._spend = project, expand, spend
        self._open: list[tuple[str, str]] = []
        """The files being read, each with the folder that its own paths start from."""
        self._parsed: dict[str, list[Node]] = {}

    def follow(self, command: Node, stream: Stream) -> Sequence[Node]:
        """Put the file into the stream. One that cannot be read leaves a listing, as for anything that TeX sets."""
        stream.skip(0)
        around = folder = self._open[-1][1] if self._open else ""
        if command.command.endswith(("import", "from")):
            folder = posixpath.join(around if command.command.startswith("sub") else "", self._file_name(stream))
        name = self._file_name(stream)
        places = [posixpath.join(start, name) for start in dict.fromkeys((folder, ""))]
        self._spend(LOOKUP_COST)
        try:
            found = self._project.find(each for place in places for each in (f"{place}.tex", place))
        except NotReadError as error:
            # A preamble also takes files from TeX's own folders.
            if self.in_body or not isinstance(error, MissingError):
                place = self._project.place(command.file, command.start)
                self._project.notices.append(f"{place}: {name} {error}, and is not read.")
            return [command._replace(kind=Kind.LISTING, text="")]
        if found.endswith((".pgf", ".tikz", ".pdf_tex")):
            self._project.read(found)
            return [command._replace(kind=Kind.LISTING, text="")]
        folder = posixpath.dirname(found) if command.command == "subfile" else folder
        nodes = self.enter(found, folder)
        if self.in_body and not self._project.read(found):
            self._project.notices.append(f"{self._project.place(command.file, command.start)}: {found} is empty.")
        if folder != around:
            nodes = [_folder_mark(command, folder), *nodes, _folder_mark(command, around)]
        gap = [command._replace(kind=Kind.PARAGRAPH, text="")] * (command.command == "include")
        stream.push([*gap, *nodes, *gap])
        return []

    def look_for(self, *names: str) -> str | None:
        self._spend(LOOKUP_COST)
        try:
            return self._project.find(names)
        except NotReadError:
            return None

    def enter(self, name: str, folder: str = "") -> list[Node]:
        """The file's nodes. Whoever meets the last of them calls `leave`."""
        chain = [each for each, _ in self._open]
        if name in chain:
            raise self._project.error(f"{name} includes itself: {' -> '.join([*chain[chain.index(name) :], name])}")
        if name in self._parsed:
            self._spend(len(self._parsed[name]))
        else:
            self._parsed[name] = parse(self._project, name)
        self._open.append((name, folder))
        return [*self._parsed[name], Node(Kind.END_OF_FILE, "", name, 0, 0)]

    def leave(self) -> None:
        self._open.pop()

    def _file_name(self, stream: Stream) -> str:
        first = stream.peek()
        if not (first and first.kind is Kind.TEXT):
            return source_of(self._expand(stream.contents())).strip().replace('"', "")
        # Plain TeX's `\input name` ends at a space.
        name = ""
        for node in stream:
            word = re.match(r"\S*" if name else r"\s*\S*", node.text) if node.kind in (Kind.TEXT, Kind.MARK) else None
            name += word[0].strip() if word else ""
            if not word or word.end() < len(node.text):
                stream.push([node.part(word.end()) if word else node])
                break
        return name


def leave_file(stream: Stream) -> None:
    """Drop the rest of the file that is being read."""
    if end := next((node for node in stream if node.kind is Kind.END_OF_FILE), None):
        stream.push([end])


def skip_preamble(stream: Stream) -> None:
    """A subfile has one of its own, for when it is compiled alone."""
    for node in stream:
        if node.kind is Kind.END_OF_FILE:
            stream.push([node])
            return
        if node.command == "begin" and stream.name() == "document":
            return


def _folder_mark(at: Node, folder: str) -> Node:
    return at._replace(text=GRAPHICS_FOLDER, children=[at._replace(kind=Kind.TEXT, text=folder)])
