"""What a figure is made of."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from capcli.documents.latex.source.nodes import Node


@dataclass(frozen=True)
class Graphic:
    command: Node
    options: Node | None
    argument: Node
    name: str
    folders: tuple[str, ...]
    """Where TeX looks for it."""


@dataclass(frozen=True)
class Drawing:
    """What only TeX can set, such as TikZ."""

    name: str


@dataclass
class Caption:
    command: Node
    text: Node
    short: Node | None = None
    series: str = "figure"
    """The kind of float that it is numbered with."""
    is_numbered: bool = True
    is_continued: bool = False
    labels: list[Node] = field(default_factory=list)
    """The arguments of the `\\label`s that belong to it."""


@dataclass(frozen=True)
class Description:
    text: Node
    short: Node | None


@dataclass
class Frame:
    """A box around some of a float, such as a minipage or a subfigure."""

    parts: list["Part"] = field(default_factory=list)
    width: Sequence[Node] = ()
    is_subfigure: bool = False
    is_fitted: bool = False
    """Whether its rows never wrap. They are scaled to its width, if it has one."""
    subcaption: Caption | None = None


@dataclass(frozen=True)
class TypedLetter:
    """Loose words such as "(a) Before", which authors type under a graphic in place of a subcaption."""

    text: Node


class RowEnd:
    pass


Part = Graphic | Drawing | Caption | Description | Frame | TypedLetter | RowEnd


def all_parts(parts: Sequence[Part]) -> Iterator[Part]:
    for part in parts:
        yield part
        if isinstance(part, Frame):
            yield from all_parts(part.parts)


@dataclass
class Float:
    """One figure. An environment with two captions is two."""

    parts: list[Part]
    start: Node
    paragraph: int = 0
    number: str | None = None

    @property
    def caption(self) -> Caption | None:
        return next((part for part in all_parts(self.parts) if isinstance(part, Caption)), None)

    @property
    def graphics(self) -> list[Graphic]:
        return [part for part in all_parts(self.parts) if isinstance(part, Graphic)]

    @property
    def descriptions(self) -> list[Description]:
        return [part for part in all_parts(self.parts) if isinstance(part, Description)]

    @property
    def subcaptions(self) -> list[Caption]:
        return [part.subcaption for part in all_parts(self.parts) if isinstance(part, Frame) and part.subcaption]
