"""Count the figures as LaTeX does."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

from capcli.documents.latex.source.expansion import NUMBERING
from capcli.documents.latex.source.nodes import Kind, Node, Stream

_NUMERALS = ((100, "C"), (90, "XC"), (50, "L"), (40, "XL"), (10, "X"), (9, "IX"), (5, "V"), (4, "IV"), (1, "I"))
_SETTING = ("setcounter", "addtocounter", "stepcounter", "refstepcounter")
_DIVISIONS = ("chapter", "section")


class Numbering:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._pattern: Sequence[Node] = ()
        self._within: str | None = "chapter"
        self._in_appendix = False

    def note(self, command: Node, stream: Stream) -> None:
        """Follow a command that changes the numbers. A heading's arguments are left in the stream."""
        name = command.command
        if command.text == NUMBERING:
            self._pattern = command.children
        elif name in _DIVISIONS and not stream.take("*"):
            self._counts[name] += 1
            self._counts["section"] *= name == "section"
            self._counts["figure"] *= name != self._within
        elif name == "appendix":
            self.start_appendix()
        elif name in _SETTING:
            counter, amount = stream.name(), stream.name() if "step" not in name else "1"
            if re.fullmatch(r"[-+]?\d{1,3}", amount):
                self._counts[counter] = int(amount) + self._counts[counter] * (name != "setcounter")
        elif name in ("numberwithin", "counterwithin", "counterwithout"):
            stream.skip(0)
            counter, within = stream.name(), stream.name()
            self._within = self._within if counter != "figure" else None if name.endswith("out") else within

    def start_appendix(self) -> None:
        self._in_appendix = True
        self._counts["chapter"] = self._counts["section"] = 0

    def next(self, series: str, *, is_continued: bool) -> str:
        self._counts[series] += not is_continued
        if series == "figure" and (number := self._spelled(self._pattern)):
            return number
        is_divided = series == "figure" and self._within and self._counts[self._within]
        return f"{self._division(self._within or '')}." * bool(is_divided) + str(self._counts[series])

    def _spelled(self, pattern: Sequence[Node]) -> str:
        stream, text = Stream(pattern), ""
        for node in stream:
            if node.command.lower() in ("arabic", "roman", "alph"):
                count = self._counts[stream.name()]
                spelled = {"arabic": str(count), "roman": _roman(count), "alph": _letter(count)}[node.command.lower()]
                text += spelled.lower() if node.command.islower() else spelled
            elif node.command.startswith("the"):
                text += self._division(node.command[3:])
            else:
                text += node.text if node.kind is Kind.TEXT else self._spelled(node.children)
        return "".join(text.split())

    def _division(self, name: str) -> str:
        count = self._counts[name]
        if name == "section" and self._counts["chapter"]:
            return f"{self._division('chapter')}.{count}"
        return _letter(count) if self._in_appendix else str(count)


def _letter(number: int) -> str:
    return ascii_uppercase[(number - 1) % len(ascii_uppercase)]


def _roman(number: int) -> str:
    text = ""
    for value, letters in _NUMERALS:
        text, number = text + letters * (number // value), number % value
    return text
