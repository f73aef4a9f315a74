"""Make a figure's labels read well, and leave out what cannot be read."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

UNREAD = "\ufffd"
"""Stands for characters that are printed, but not known."""
MOST_SCRIPTS = 2
LONGEST_SYMBOL = 12  # characters; it may have any number of scripts
BULLET = re.compile(r"^(?:[•◦▪■□●○◆♦➢➤►✓·\uf000-\uf8ff]\s*|[-–*] )")
UNFINISHED = re.compile(r"(?:[-,&/+]|\b(?:an?|and|as|at|by|for|from|in|of|on|or|the|to|with))$")
_SENTENCE = re.compile(r"[A-Z][a-z-]+ [a-z]{2}")
_UNMAPPED = re.compile(r"""[_^][!"#$%&)]|[#$&!"]\(|_(\w)\1\1|[_^](?:\s|$)|[↵⇠-⇧✏\u2303-\u2328\u232b\ufffd]""")
_STYLED = re.compile("[\U0001d400-\U0001d7ffℎ]+")


def joined(lines: Sequence[str], *, are_blocks: bool = False) -> str:
    """Lines as one text: broken words are made whole, and the items of a list are set apart."""
    text, items = "", 0
    for last, line in pairwise(["", *lines]):
        if BULLET.match(line):
            glue = " " if text.endswith((":", ";", ",", ".")) else "; " if items else ": "
            text, items = (text and text + glue) + BULLET.sub("", line), items + 1
        elif re.search(r"\w[-‐/]$", text):
            # The hyphen may belong to the word, and it is read aloud the same either way.
            text += line
        else:
            are_entries = are_blocks and min(text.count(" "), line.count(" ")) > 1 and text[-1] not in ",;:."
            are_entries = (are_entries and line[0].isupper()) or _are_sentences(last, line)
            text += ("; " if are_entries else " ") + line
    return tidy(text)


def _are_sentences(last: str, line: str) -> bool:
    """Where only first words have capitals, a capital at a line's start begins a new entry."""
    return (
        bool(_SENTENCE.match(last) and _SENTENCE.match(line)) and not UNFINISHED.search(last) and last[-1] not in ":;."
    )


def spoken(text: str) -> str:
    """A long formula does not survive being read as one line, nor does text in a font that hides its characters.

    Only the words before them are kept.
    """
    is_simple = len(re.findall(r"[_^]", text)) <= MOST_SCRIPTS or len(text) <= LONGEST_SYMBOL
    if is_simple and not _UNMAPPED.search(text):
        text = text if "{" in text else text.replace("}", "")
        return text.lstrip(",;:) ").rstrip(",;:( ")
    lead = re.match(r"(?:[A-Za-z][A-Za-z-]+,?(?: |$))*", text)
    return lead[0].strip(" ,") if lead and len(lead[0]) > 4 else ""


def readable(texts: Iterable[str]) -> tuple[str, ...]:
    """Each text once, without the stray signs, ticks, single letters and ends of words that say nothing."""
    kept = dict.fromkeys(filter(_is_wordy, map(spoken, texts)))
    endings = {word[cut:] for text in kept for word in text.split() for cut in range(1, 4)}
    return tuple(text for text in kept if not (text.islower() and text in endings))


def _is_wordy(text: str) -> bool:
    words = re.findall(r"[^\W\d_]{2,}", text)
    # OCR reads rows of markers and hatching as one letter over and over.
    return any(len(set(word.lower()) - set("oil" if len(word) > 3 else "")) > (len(word) < 4) for word in words)


def tidy(text: str) -> str:
    """Formula editors have an alphabet for each style."""
    text = _STYLED.sub(lambda found: unicodedata.normalize("NFKC", _once(found[0])), text)
    shown = (each for each in unicodedata.normalize("NFC", text) if each.isprintable())
    return " ".join(word for word in "".join(shown).split() if not all(map(unicodedata.combining, word)))


def is_doubled(text: str) -> bool:
    """Some formula editors give each letter twice, and then often lose one or give it for its neighbours too."""
    return any(_once(letters) != letters for letters in _STYLED.findall(text))


def _once(letters: str) -> str:
    return letters[::2] if letters[::2] == letters[1::2] else letters
