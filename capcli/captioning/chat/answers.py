"""Take the text that was asked for out of a chat model's answer."""

import re
from dataclasses import dataclass

from capcli.captioning.chat.wording import ALT_LABEL, CAPTION_LABEL, LEVEL_LABEL, LONG_LABEL
from capcli.captioning.revising.candidates import tidy_caption
from capcli.runtime.replies import Reply
from capcli.text.labels import strip_label
from capcli.text.sentences import sentences
from capcli.text.words import WORD

_FENCE = re.compile(r"^[ \t]*(?:```\w*|[-*_]{3,})[ \t]*$", re.MULTILINE)
# Pairs only, since a caption may explain a figure's stars: "*p < 0.05, **p < 0.01".
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,2})(?=[^\s*])(?![pP] ?[<=≤])([^*\n]*[^\s*(])\1(?![\w*])")
_LINE_MARK = re.compile(r"^[ \t]*(?:#{1,4}|>|[-•]|\*(?! ?[pP] ?[<=≤]))[ \t]+", re.MULTILINE)
_LEVEL = re.compile(rf"\A\s*{LEVEL_LABEL} ?: ?([1-6])\b\W*", re.IGNORECASE)
_PREFACE = re.compile(r"\A[^\n]*\b(?:caption|alt text)\b[^\n]*:[ \t]*\n", re.IGNORECASE)
_TITLE_LINE = re.compile(r"^(?:\*\*.*\*\*|#.*)\s*$", re.MULTILINE)
_PANEL = re.compile(r"\(?(?:[a-zA-Z]|(?i:left|right|top|bottom|middle))[):,.]")
_SIGN_OFF = re.compile(r"(?i)let me know|would you like|if you(?: would|'d|’d| want| need)|i hope|feel free")
_DECLINES = re.compile(
    r"(?i)(?:(?:i['’]m |i am )?sorry\b|i apologi[sz]e|i(?: can(?:['’]|no)t|(?:['’]m| am) (?:unable|not able)))"
)
_QUOTED = re.compile(r"[\"“]([^\"“”]*)[\"”]")
MAX_QUOTED = 200


class NoAnswerError(Exception):
    """Says why a reply holds no text to use."""


@dataclass(frozen=True)
class Answer:
    text: str
    long_description: str | None = None
    level: int | None = None

    @property
    def whole(self) -> str:
        return f"{self.text} {self.long_description or ''}".strip()


def read_caption(reply: Reply) -> Answer:
    """A later paragraph is commentary, unless it is about a panel or follows a title."""
    text = _unmarked(reply)
    level = _LEVEL.match(text)
    text = text[level.end() :] if level else text
    paragraphs = _paragraphs(strip_label(_after(CAPTION_LABEL, text)))
    has_title = any(title in line for title in paragraphs[:1] for line in _TITLE_LINE.findall(reply.text))
    kept = paragraphs[: 1 + has_title]
    for paragraph in paragraphs[len(kept) :]:
        if not _PANEL.match(paragraph):
            break
        kept.append(paragraph)
    caption = _finished(kept, reply.is_whole or len(kept) < len(paragraphs))
    return Answer(_checked(caption, reply), level=int(level[1]) if level else None)


def read_alt_text(reply: Reply) -> Answer:
    """Without the second label, the first paragraph is the alt text and the rest the long description."""
    first, *rest = _label(LONG_LABEL, anywhere=True).split(_unmarked(reply), maxsplit=1)
    paragraphs = _paragraphs(_after(ALT_LABEL, first))
    short, long = (paragraphs, _paragraphs(rest[0])) if rest else (paragraphs[:1], paragraphs[1:])
    text = _checked(_finished(short, reply.is_whole or bool(rest or long)), reply)
    return Answer(text, _finished(long, reply.is_whole) or None)


def _unmarked(reply: Reply) -> str:
    return _EMPHASIS.sub(r"\2", _LINE_MARK.sub("", _FENCE.sub("", reply.text.replace("\r\n", "\n")))).strip()


def _label(name: str, *, anywhere: bool = False) -> re.Pattern[str]:
    """At the start of a line, before a colon or as a heading."""
    name = name.replace(" ", "[ -]")
    within = rf"|\b{name}[ \t]*[:：]" * anywhere
    return re.compile(rf"^[ \t]*(?:figure )?{name}[ \t]*(?:[:：]|$){within}", re.IGNORECASE | re.MULTILINE)


def _after(label: str, text: str) -> str:
    *before, labelled = _label(label).split(text, maxsplit=1)
    return (labelled if before else _PREFACE.sub("", text)).strip()


def _paragraphs(text: str) -> list[str]:
    """Each on one line. Unlike a prompt's text, it keeps its superscripts."""
    printable = "".join(each for each in text if each.isprintable() or each.isspace())
    found = (" ".join(each.split()) for each in re.split(r"\n\s*\n", printable))
    return [each for each in found if each and not _SIGN_OFF.match(each)]


def _finished(paragraphs: list[str], is_whole: bool) -> str:
    closed = [each + "." * each[-1].isalnum() for each in paragraphs[:-1]]
    text = " ".join([*closed, *paragraphs[-1:]])
    # An answer that runs into the limit is often a loop.
    text = text if is_whole else " ".join(dict.fromkeys(sentences(text)))
    return tidy_caption(quoted[1] if (quoted := _QUOTED.fullmatch(text)) else text, is_whole=is_whole)


def _checked(text: str, reply: Reply) -> str:
    if _DECLINES.match(text):
        raise NoAnswerError(f"the model refused: {text[:MAX_QUOTED]}")
    if WORD.search(text):
        return text
    if reply.is_whole:
        raise NoAnswerError("the model's answer was empty")
    raise NoAnswerError("the model used up its tokens before it answered; --max-tokens gives it more")
