"""Ask an evaluator how good a caption is."""

from bisect import bisect

from capcli.models.layout import Part, Prompt, PromptLayout
from capcli.records import Figure
from capcli.text.budget import fill_fields
from capcli.text.fields import context_fields, in_order
from capcli.text.findings import FINDING
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences
from capcli.text.terms import likeness, terms
from capcli.text.words import one_line

LEVELS = ("1", "2", "3", "4", "5", "6")
QUALITY_START = "Quality:"
INSTRUCTION = "Rate this caption from 1 to 6."
# The caption comes first: the paper's text earns it no credit.
CONTEXT_SHARE = 0.1
# Under 0.08 lie nine in ten captions from other papers, and one in fifty real ones.
LIKENESSES = (0.05, 0.08, 0.11, 0.18)
AMOUNTS = ("none", "hardly any", "few", "some", "many")
WORD_COUNTS = (9, 17, 32, 55, 90)
LENGTHS = ("tiny", "short", "medium", "long", "very long", "huge")


def build_rating_prompt(figure: Figure, caption: str, layout: PromptLayout, inputs: str, budget: int) -> Prompt:
    """The next token is one of `rating_tokens`."""

    def count(text: str) -> int:
        return len(layout.encode_text(text))

    context = list(context_fields(figure, CaptionGuard(None), inputs, 1).values())
    for each in context:
        each.share = 1
    fill_fields(context, round(CONTEXT_SHARE * budget), count)
    image: list[Part] = [figure.png] if figure.png and "F" in inputs else []
    before = "".join(f"\n{each.heading}: {each.text}" for each in context if each.kept)
    after = f"{_counts(caption)}{_shared_terms(figure, caption, inputs)}\n{INSTRUCTION}"
    own, lead = in_order("Caption", sentences(one_line(caption)), 1), level_tokens(1, layout)[:-1]
    admitted = fill_fields([own], budget - len(layout.encode_prompt([*image, before + after], QUALITY_START)), count)
    while True:
        parts = (*image, f"{before}\nCaption: {own.text}{after}")
        tokens = (*layout.encode_prompt(parts, QUALITY_START), *lead)
        if len(tokens) <= budget or len(admitted) < 2:
            return Prompt(parts, tokens, ())
        del own.kept[admitted.pop()[1]]


def rating_tokens(layout: PromptLayout) -> list[int]:
    """Of the levels from 1 to 6. Where the space before a digit is a token of its own, the prompt ends with that."""
    return [level_tokens(int(level), layout)[-1] for level in LEVELS]


def _counts(caption: str) -> str:
    """A small model counts badly, and does not see the end of a caption that the budget has cut."""
    count, findings = len(caption.split()), len(FINDING.findall(caption))
    return f"\nLength: {count} words, {LENGTHS[bisect(WORD_COUNTS, count)]}\nWords that conclude: {findings or 'none'}"


def _shared_terms(figure: Figure, caption: str, inputs: str) -> str:
    """Stands for the whole context, which would take five times as long to read."""
    texts = {"P": figure.paragraphs, "M": figure.mentions, "O": figure.ocr}
    own, known = terms([caption]), terms(text for letter in inputs for text in texts.get(letter, ()))
    # A good caption may share no word with a figure's labels, so without the paper's text nothing follows.
    is_uncited = bool(set(inputs) & set("PM")) and not (figure.paragraphs or figure.mentions)
    if is_uncited or not (own and known):
        return ""
    amount = AMOUNTS[bisect(LIKENESSES, likeness(own, known))]
    return f"\nTerms shared with the paper: {amount} ({len(own & known)} of {len(own)})"


def level_tokens(level: int, layout: PromptLayout) -> list[int]:
    return layout.encode_text(f" {level}")
