"""Made-up captions for an evaluator to learn from, since papers print hardly any bad ones."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from capcli.records import RECORD_VERSION, Figure
from capcli.text.terms import likeness, terms
from capcli_training.data.dataset import Example
from capcli_training.data.entries import LOWEST_RATING

NEGATIVES_FILE = "negatives.jsonl"
NUMBER = re.compile(r"(?<![\w.])\d[\d.]*\d(?![\w.]\w)")
# A neighbour's caption that is more alike than this may be nearly right.
MAX_NEIGHBOUR_LIKENESS = 0.2
# A start of this many words says nothing. A longer one is a fragment, which the rubric rates 2.
EMPTY_WORDS, FRAGMENT_WORDS, FRAGMENT_RATING = 4, 8, 2
ATTEMPTS_PER_NEGATIVE = 20


class Origin(StrEnum):
    OTHER_PAPER = "from another paper"
    OTHER_FIGURE = "from another figure"
    CUT_SHORT = "cut short"
    WRONG_NUMBERS = "with wrong numbers"
    BETTER = "the better of a pair"
    WORSE = "the worse of a pair"


# The last two are hard to see, and more of them would make the evaluator doubt every real caption.
SHARES = {Origin.OTHER_PAPER: 0.64, Origin.CUT_SHORT: 0.24, Origin.OTHER_FIGURE: 0.06, Origin.WRONG_NUMBERS: 0.06}


@dataclass(frozen=True)
class MadeUp:
    example: Example
    origin: Origin

    def to_json(self) -> str:
        figure = self.example.figure
        values = {"id": figure.id, "made_up": self.origin, "caption": figure.original_caption}
        return json.dumps({"version": RECORD_VERSION, **values, "rating": figure.original_rating})


def make_negatives(examples: Sequence[Example], per_example: float, seed: int) -> list[MadeUp]:
    """Fewer than asked for, if the captions do not lend themselves to a fault."""
    maker = _Maker([each.figure for each in examples], random.Random(seed))
    return [
        each
        for origin, share in SHARES.items()
        for each in maker.make(origin, round(share * per_example * len(examples)))
    ]


def from_pairs(examples: Sequence[Example]) -> list[MadeUp]:
    """Both captions of each rated pair. Without the better ones, it would learn their writer's style."""
    made = []
    for figure, pair in ((each.figure, each.rated_pair) for each in examples if each.rated_pair):
        sides = (Origin.BETTER, pair.better, pair.better_rating), (Origin.WORSE, pair.worse, pair.worse_rating)
        for side, caption, rating in sides:
            made.append(MadeUp(Example(replace(figure, original_caption=caption, original_rating=rating)), side))
    return made


def count_negatives(negatives: Sequence[MadeUp]) -> str:
    return ", ".join(f"{count} {origin}" for origin, count in Counter(each.origin for each in negatives).items())


class _Maker:
    def __init__(self, figures: Sequence[Figure], chance: random.Random) -> None:
        self._figures, self._chance = figures, chance
        self._papers = defaultdict(list)
        for figure in figures:
            self._papers[figure.document].append(figure)

    def make(self, origin: Origin, count: int) -> list[MadeUp]:
        spoil = {
            Origin.OTHER_PAPER: self._from_other_paper,
            Origin.OTHER_FIGURE: self._from_other_figure,
            Origin.CUT_SHORT: self._cut_short,
            Origin.WRONG_NUMBERS: self._with_wrong_numbers,
        }[origin]
        made: list[MadeUp] = []
        for _ in range(count * ATTEMPTS_PER_NEGATIVE):
            figure = self._chance.choice(self._figures)
            caption, rating = spoil(figure, figure.original_caption or "")
            if caption and caption != figure.original_caption:
                rating = max(min(rating, figure.original_rating or rating), LOWEST_RATING)
                made.append(MadeUp(Example(replace(figure, original_caption=caption, original_rating=rating)), origin))
                if len(made) == count:
                    break
        return made

    def _from_other_paper(self, figure: Figure, caption: str) -> tuple[str | None, float]:
        other = self._chance.choice(self._figures)
        return other.original_caption if other.document != figure.document else None, LOWEST_RATING

    def _from_other_figure(self, figure: Figure, caption: str) -> tuple[str | None, float]:
        other = self._chance.choice(self._papers[figure.document]).original_caption or ""
        return other if likeness(terms([other]), terms([caption])) < MAX_NEIGHBOUR_LIKENESS else None, LOWEST_RATING

    def _cut_short(self, figure: Figure, caption: str) -> tuple[str | None, float]:
        count, words = self._chance.randint(1, FRAGMENT_WORDS), caption.split()
        rating = LOWEST_RATING if count <= EMPTY_WORDS else FRAGMENT_RATING
        return " ".join(words[:count]) if len(words) > count else None, rating

    def _with_wrong_numbers(self, figure: Figure, caption: str) -> tuple[str | None, float]:
        """Only numbers that the paper gives too: of the others, nobody could tell."""
        known = set(NUMBER.findall(" ".join((*figure.mentions, *figure.paragraphs, *figure.ocr))))

        def other_digit(digit: re.Match[str]) -> str:
            return self._chance.choice("123456789".replace(digit[0], ""))

        wrong = NUMBER.sub(lambda each: re.sub("[1-9]", other_digit, each[0]) if each[0] in known else each[0], caption)
        return wrong, (figure.original_rating or 0) - 1
