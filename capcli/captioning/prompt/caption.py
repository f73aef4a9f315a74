"""Build the personalized prompt: the profile figures with their captions, then the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from capcli.captioning.options import PromptSettings
from capcli.captioning.prompt.hints import length_hint, looks_alike, wanted_words
from capcli.checking.rating_prompt import QUALITY_START, level_tokens
from capcli.errors import UsageError
from capcli.models.layout import Layout, Part, Prompt, PromptLayout
from capcli.records import Figure
from capcli.text.budget import Field, fill_fields
from capcli.text.fields import context_fields, has_words, in_order, inner_text
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences
from capcli.text.words import capitalized, one_line

INSTRUCTION = "Write the caption of this figure."
CAPTION_START = "Caption:"
# Asked for a caption, an untrained model tends to repeat the prompt. Asked this, it describes the figure.
QUESTION = "In one or two sentences, what does this figure show?"
ANSWER_START = "The figure shows"
PROFILE_HEADING = "Another figure by the same authors:"
CAPTIONS_HEADING = "Captions of the paper's other figures:"
ALIKE_MARK = "(Of a figure much like this one) "
TARGET_HEADING = "The figure to describe:"

# Below this budget, a profile figure brings only its caption: the rest would crowd out the target's own text.
MIN_TOKENS_FOR_WHOLE_PROFILES = 1024
CAPTION_SHARE = 0.14
ALIKE_CAPTION_SHARE = 0.3
# What a paper says of a profile figure matters far less than what it says of the target.
PROFILE_CONTEXT_WEIGHT = 0.15


@dataclass(frozen=True)
class _Section:
    figure: Figure
    image: bytes | None
    context: dict[str, Field]
    caption: Field | None = None
    mark: str = ""

    def parts(self, heading: str) -> list[Part]:
        shown = [self.context[letter] for letter in "POM" if letter in self.context]
        lines = [f"\n{each.heading}: {each.text}" for each in (*shown, self.caption) if each and each.kept]
        return [self.mark + heading, *([self.image] if self.image else []), "".join(lines) + "\n\n"]


def prompt_budget(layout: PromptLayout, options: PromptSettings) -> int:
    return options.prompt_tokens or layout.prompt_tokens


def build_prompt(
    target: Figure, profiles: Sequence[Figure], layout: PromptLayout, options: PromptSettings, words: int | None = None
) -> Prompt:
    """`profiles` come the most useful first. The prompt never has more tokens than the budget.

    `words` is the length to ask for, if not the one that the options and the profiles suggest.
    """
    budget = prompt_budget(layout, options)
    guard = CaptionGuard(target.original_caption)
    inputs = options.inputs
    if not layout.follows_instructions:
        return _plain_prompt(target, guard, inputs, layout, budget)
    request, alike = INSTRUCTION if options.trained else QUESTION, []
    if options.hints:
        name = one_line(target.name) if target.label and set(inputs) & set("PM") else "this figure"
        request = f"Write the caption of {name} in {length_hint(words or wanted_words(target, profiles, options))}."
        alike = [each for each in profiles if looks_alike(target, each, inputs)]
    sees_figure = "F" in inputs
    is_roomy = budget >= MIN_TOKENS_FOR_WHOLE_PROFILES
    if not is_roomy:
        target = replace(target, ocr=tuple(filter(has_words, guard.scrub(target.ocr))))
    own = _Section(target, target.png if sees_figure else None, context_fields(target, guard, inputs, 1))
    examples = [
        _Section(
            figure,
            figure.png if sees_figure and is_roomy else None,
            context_fields(figure, guard, inputs, PROFILE_CONTEXT_WEIGHT) if is_roomy else {},
            in_order(
                "Caption",
                sentences(" ".join(guard.scrub([figure.original_caption or ""]))),
                ALIKE_CAPTION_SHARE if figure in alike[:1] else CAPTION_SHARE,
            ),
            ALIKE_MARK if figure in alike else "",
        )
        for figure in sorted(profiles, key=lambda each: each not in alike)
    ]

    captions = [example.caption for example in examples if example.caption]
    own_fields = list(own.context.values())
    fields = [*own_fields[:1], *captions[:1], *own_fields[1:2], *captions[1:], *own_fields[2:]]
    fields += [each for example in examples for each in example.context.values()]
    frame = len(_assemble(own, examples, request, layout, options).tokens)
    admitted = fill_fields(fields, budget - frame, lambda text: len(layout.encode_text(text)))
    while True:
        shown = [example for example in examples if example.caption and example.caption.kept]
        prompt = _assemble(own, shown, request, layout, options)
        # Pieces were counted one by one, and can come to a token more when joined.
        if len(prompt.tokens) <= budget or not admitted:
            return prompt
        last_field, index = admitted.pop()
        del last_field.kept[index]


def quality_tokens(level: int, layout: PromptLayout) -> list[int]:
    """What a quality-aware model writes before its caption."""
    return level_tokens(level, layout) + layout.encode_text(f"\n{CAPTION_START}")


def answer_tokens(caption: str, level: int | None, layout: Layout) -> list[int]:
    """What a model should write after its prompt, up to and with the stop token."""
    lead = " " if layout.follows_instructions else ""
    opening = quality_tokens(level, layout) if level else []
    return [*opening, *layout.encode_text(lead + one_line(caption)), layout.end_token]


def caption_from_answer(answer: str) -> str:
    """What follows `ANSWER_START`, as a sentence of its own."""
    return capitalized(answer.lstrip(" ,:").removeprefix("that ") or answer)


def _plain_prompt(target: Figure, guard: CaptionGuard, inputs: str, layout: PromptLayout, budget: int) -> Prompt:
    if "F" not in inputs or target.png is None:
        raise UsageError("this model cannot write without the figure: its inputs must include F")
    parts: tuple[Part, ...] = (target.png,)
    if "O" in inputs:
        inner = inner_text(guard.scrub(target.ocr), 1)
        fill_fields([inner], budget - len(layout.encode_prompt(parts)), lambda text: len(layout.encode_text(text)))
        parts += (inner.text,)
    return Prompt(parts, tuple(layout.encode_prompt(parts)), ())


def _assemble(
    own: _Section, examples: Sequence[_Section], request: str, layout: PromptLayout, options: PromptSettings
) -> Prompt:
    parts: list[Part] = []
    if prompt_budget(layout, options) >= MIN_TOKENS_FOR_WHOLE_PROFILES:
        parts += [part for example in reversed(examples) for part in example.parts(PROFILE_HEADING)]
    elif examples:
        captions = [f"\n- {example.mark}{example.caption.text}" for example in reversed(examples) if example.caption]
        parts += [f"{CAPTIONS_HEADING}{''.join(captions)}\n\n"]
    parts += [*own.parts(TARGET_HEADING), request]
    start = QUALITY_START if options.quality else CAPTION_START if options.trained else ANSWER_START
    tokens = layout.encode_prompt(parts, start)
    return Prompt(tuple(parts), tuple(tokens), tuple(example.figure.id for example in examples))
