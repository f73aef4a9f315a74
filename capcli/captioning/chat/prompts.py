"""Lay out what the paper has on a figure for a model that follows instructions, within a budget of tokens."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from capcli.captioning.chat import wording
from capcli.captioning.chat.pictures import fitted
from capcli.captioning.chat.tasks import alt_text_task, caption_task
from capcli.captioning.options import PromptSettings
from capcli.captioning.writer import Target
from capcli.checking.facts import fact_sheet
from capcli.models.layout import Part, Prompt, PromptLayout
from capcli.records import Figure
from capcli.runtime.estimate import PIXELS_PER_TOKEN
from capcli.text.budget import Field, fill_fields
from capcli.text.fields import context_fields, in_order
from capcli.text.labels import is_placeholder
from capcli.text.language import language_of
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences
from capcli.text.words import one_line

# Shares of the budget. A profile's picture only has to show what kind of figure its caption belongs to.
PICTURE_SHARE, PROFILE_PICTURE_SHARE = 0.42, 0.04
CAPTION_SHARE, FACTS_SHARE, ABSTRACT_SHARE = 0.12, 0.15, 0.1
CONTEXT_WEIGHT = 0.7
# What the paper says of one profile figure, at most: it is paid for, and its facts can stray into the caption.
PROFILE_CONTEXT_SHARE = 0.04
# Below this budget, a profile figure brings only its caption.
MIN_TOKENS_FOR_WHOLE_PROFILES = 3000


@dataclass(frozen=True)
class _Section:
    heading: str
    picture: bytes | None
    fields: Sequence[Field]

    def parts(self) -> list[Part]:
        lines = "".join(f"\n{each.heading}: {each.text}" for each in self.fields if each.kept)
        return [self.heading, *([self.picture] if self.picture else []), f"{lines}\n\n"]


class Prompter:
    def __init__(self, layout: PromptLayout, options: PromptSettings, budget: int) -> None:
        self._layout, self._options, self._budget = layout, options, budget

    def caption(self, target: Target, candidate: int = 0, *, profile_pictures: bool = True) -> Prompt:
        """Every text in it has passed the guard, so the figure's own caption is not there."""
        guard = CaptionGuard(target.figure.original_caption)
        profiles = target.profiles[: self._options.profiles]
        examples = {each.id: self._example(each, guard, profile_pictures) for each in profiles}
        captions = [example.fields[-1] for example in examples.values()]
        paper, own = self._paper(target, guard), self._own(target.figure, guard, "caption")
        task = caption_task(
            self._options, self._budget, _language(target), has_profiles=bool(examples), candidate=candidate
        )
        ranked = [*own.fields[:1], *captions, *own.fields[1:], *paper.fields]
        sections = [_opened(paper, wording.CAPTION_OPENING), *reversed(examples.values()), own]
        self._fill(ranked, sections, task)
        shown = {name: example for name, example in examples.items() if example.fields[-1].kept}
        return self._assemble([sections[0], *reversed(shown.values()), own], task, tuple(shown))

    def alt_text(self, target: Target) -> Prompt:
        """Alt text is heard with the author's caption, so this prompt has it."""
        figure, guard = target.figure, CaptionGuard(None)
        paper, own = self._paper(target, guard), self._own(figure, guard, "describe")
        caption = "" if is_placeholder(figure.original_caption) else one_line(figure.original_caption or "")
        own = replace(own, fields=[in_order("Its caption", sentences(caption), CAPTION_SHARE), *own.fields])
        sections = [_opened(paper, wording.ALT_OPENING), own]
        task = alt_text_task(self._options, self._budget, _language(target))
        self._fill([*own.fields, *paper.fields], sections, task)
        return self._assemble(sections, task)

    def _paper(self, target: Target, guard: CaptionGuard) -> _Section:
        front = target.front_matter
        texts = (
            {"The paper's title": front.title, "Its abstract": front.abstract} if "P" in self._options.inputs else {}
        )
        fields = [
            in_order(heading, sentences(" ".join(guard.scrub([text]))), ABSTRACT_SHARE)
            for heading, text in texts.items()
            if text
        ]
        return _Section(wording.MATERIAL, None, fields)

    def _own(self, figure: Figure, guard: CaptionGuard, verb: str) -> _Section:
        inputs = self._options.inputs
        # One letter at a time, so that a paragraph keeps its citing sentence and still reads as it was written.
        letters = [letter for letter in "MOP" if letter in inputs]
        fields = [context_fields(figure, guard, letter, CONTEXT_WEIGHT)[letter] for letter in letters]
        if "O" in inputs and figure.panels:
            fields.append(in_order(wording.FACTS_HEADING, guard.scrub(fact_sheet(figure.panels)), FACTS_SHARE))
        # The number tells which of the figures that a paragraph cites is meant.
        number = f" ({one_line(figure.name)})" if figure.label and set(inputs) & set("PM") else ""
        return _Section(wording.TARGET_HEADING.format(verb=verb) + number, self._picture(figure, PICTURE_SHARE), fields)

    def _example(self, figure: Figure, guard: CaptionGuard, with_picture: bool) -> _Section:
        caption = sentences(" ".join(guard.scrub([figure.original_caption or ""])))
        own = in_order("Its caption", caption, CAPTION_SHARE)
        if self._budget < MIN_TOKENS_FOR_WHOLE_PROFILES:
            return _Section(wording.PROFILE_HEADING, None, [own])
        context = list(context_fields(figure, guard, self._options.inputs, 1).values())
        fill_fields(context, round(PROFILE_CONTEXT_SHARE * self._budget), self._count)
        picture = self._picture(figure, PROFILE_PICTURE_SHARE) if with_picture else None
        return _Section(wording.PROFILE_HEADING, picture, [*context, own])

    def _picture(self, figure: Figure, share: float) -> bytes | None:
        if not (figure.png and "F" in self._options.inputs):
            return None
        return fitted(figure.png, round(share * self._budget * PIXELS_PER_TOKEN))

    def _fill(self, ranked: Sequence[Field], sections: Sequence[_Section], task: str) -> None:
        admitted = fill_fields(ranked, self._budget - len(self._assemble(sections, task).tokens), self._count)
        # Pieces were counted one by one, and can come to a token more when joined.
        while admitted and len(self._assemble(sections, task).tokens) > self._budget:
            field, index = admitted.pop()
            del field.kept[index]

    def _count(self, text: str) -> int:
        return len(self._layout.encode_text(text))

    def _assemble(self, sections: Sequence[_Section], task: str, profile: tuple[str, ...] = ()) -> Prompt:
        parts = (*(part for section in sections for part in section.parts()), task)
        return Prompt(parts, tuple(self._layout.encode_prompt(parts)), profile)


def _language(target: Target) -> str | None:
    figure = target.figure
    return language_of(
        " ".join([target.front_matter.abstract or "", *figure.paragraphs, figure.original_caption or ""])
    )


def _opened(paper: _Section, opening: str) -> _Section:
    return replace(paper, heading=f"{opening} {paper.heading}")
