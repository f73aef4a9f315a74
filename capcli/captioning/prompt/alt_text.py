"""Ask for what a reader cannot see."""

from dataclasses import replace

from capcli.captioning.options import PromptSettings
from capcli.captioning.prompt.caption import prompt_budget
from capcli.models.layout import Part, Prompt, PromptLayout
from capcli.records import Figure
from capcli.text.budget import fill_fields
from capcli.text.fields import context_fields, has_words, in_order
from capcli.text.labels import is_placeholder
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences
from capcli.text.words import one_line

INSTRUCTION = "Describe what this figure looks like, for a reader who cannot see it."
ALT_TEXT_START = "Alt text:"
# The picture matters here, and the paper's text less than for a caption.
BUDGET_SHARE = 0.6
FIELD_SHARE = 0.45


def build_alt_prompt(figure: Figure, layout: PromptLayout, options: PromptSettings) -> Prompt:
    """Unlike a caption's prompt, it has the author's caption, which alt text goes with. Mentions stand in for that."""
    inputs, budget = options.inputs, prompt_budget(layout, options)
    worded = replace(figure, ocr=tuple(filter(has_words, figure.ocr)))
    context = context_fields(worded, CaptionGuard(None), inputs, 1)
    caption = one_line(figure.original_caption or "")
    subject = context.get("M") if is_placeholder(caption) else in_order("Caption", sentences(caption), 1)
    fields = [replace(each, share=FIELD_SHARE) for each in (subject, context.get("O")) if each]
    image: list[Part] = [figure.png] if figure.png and "F" in inputs else []

    def assemble() -> Prompt:
        lines = "".join(f"\n{each.heading}: {each.text}" for each in fields if each.kept)
        parts = (*image, f"{lines}\n\n{INSTRUCTION}")
        return Prompt(parts, tuple(layout.encode_prompt(parts, ALT_TEXT_START)), ())

    room = round(BUDGET_SHARE * budget) - len(assemble().tokens)
    fill_fields(fields, room, lambda text: len(layout.encode_text(text)))
    return assemble()
