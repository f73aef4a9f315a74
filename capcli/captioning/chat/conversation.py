"""What a model is asked about one figure, and what becomes of its answers.

A conversation yields each question and is sent the reply, so that one loop can hold many of them at once.
"""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from capcli.captioning.chat import wording
from capcli.captioning.chat.answers import Answer, NoAnswerError, read_alt_text, read_caption
from capcli.captioning.chat.prompts import Prompter
from capcli.captioning.options import PREDICTED, PromptSettings
from capcli.captioning.revising.candidates import Candidate, best_candidate
from capcli.captioning.writer import Target
from capcli.checking.contradictions import find_contradictions
from capcli.checking.support import unsupported
from capcli.errors import InputError
from capcli.models.layout import Part, Prompt
from capcli.records import Caption, Figure
from capcli.runtime.estimate import estimate_tokens
from capcli.runtime.replies import Reply
from capcli.text.leaks import CaptionGuard
from capcli.text.sentences import sentences

# Without --max-tokens. Captions of many panels run to 300 words.
CAPTION_TOKENS = 512
DESCRIPTION_TOKENS = 1024
# For the answer's labels, which are no part of the caption.
LABEL_TOKENS = 8
MAX_PROBLEMS = 5


@dataclass(frozen=True, eq=False)
class Question:
    parts: Sequence[Part]
    max_tokens: int


Result = TypeVar("Result")
Talk = Generator[Question, Reply | InputError, Result]


def caption_tokens(options: PromptSettings) -> int:
    return LABEL_TOKENS + (options.max_tokens if options.is_limited else CAPTION_TOKENS)


def description_tokens(options: PromptSettings) -> int:
    return max(DESCRIPTION_TOKENS, caption_tokens(options))


class Conversation:
    def __init__(self, target: Target, prompter: Prompter, options: PromptSettings) -> None:
        self._target, self._figure, self._prompter, self._options = target, target.figure, prompter, options

    def hold(self, model: str, runtime: str) -> Talk[Caption]:
        """The record says why, if a text is missing."""
        record = Caption(**vars(self._figure), caption="", model=model, runtime=runtime)
        if not self._options.only_alt_text:
            try:
                record = yield from self._with_caption(record)
            except NoAnswerError as error:
                record = replace(record, error=f"no caption: {error}")
        if self._options.alt_text:
            try:
                record = yield from self._with_alt_text(record)
            except NoAnswerError as error:
                record = replace(record, error=record.error or f"no alt text: {error}")
        return record

    def _with_caption(self, record: Caption) -> Talk[Caption]:
        options, drafts = self._options, []
        for candidate in range(options.candidates):
            try:
                drafts.append((yield from self._draft(candidate)))
            except NoAnswerError:
                if not drafts:
                    raise
        prompt, answer = self._best(drafts)
        guard = CaptionGuard(self._figure.original_caption)
        answer = yield from self._corrected(
            Question(prompt.parts, caption_tokens(options)), answer, read_caption, guard
        )
        text = _within(answer.text, options.max_tokens) if options.is_limited else answer.text
        level = answer.level if options.quality == PREDICTED else int(options.quality) if options.quality else None
        return replace(
            record, caption=text, unsupported=unsupported(text, self._known()), profile=prompt.profile, quality=level
        )

    def _draft(self, candidate: int) -> Talk[tuple[Prompt, Answer]]:
        """What is refused may be a profile figure, a second picture or the length, so it asks again with less."""
        target, prompt = self._target, self._prompter.caption(self._target, candidate)
        plainer = (
            self._prompter.caption(each, candidate, profile_pictures=False)
            for each in (target, replace(target, profiles=()))
        )
        while isinstance(reply := (yield Question(prompt.parts, caption_tokens(self._options))), InputError):
            refused = prompt
            if (prompt := next((each for each in plainer if each.parts != refused.parts), refused)) is refused:
                raise NoAnswerError(reply.cause)
        return prompt, read_caption(reply)

    def _best(self, drafts: list[tuple[Prompt, Answer]]) -> tuple[Prompt, Answer]:
        counts = [len(self._problems(answer)) for _, answer in drafts]
        drafts = [draft for draft, count in zip(drafts, counts, strict=True) if count == min(counts)]
        candidates = [Candidate(answer.text, True) for _, answer in drafts]
        return drafts[best_candidate(candidates, self._known(), self._target.profiles)]

    def _with_alt_text(self, record: Caption) -> Talk[Caption]:
        question = Question(self._prompter.alt_text(self._target).parts, description_tokens(self._options))
        if isinstance(reply := (yield question), InputError):
            raise NoAnswerError(reply.cause)
        answer = yield from self._corrected(question, read_alt_text(reply), read_alt_text, CaptionGuard(None))
        return replace(record, alt_text=answer.text, long_description=answer.long_description)

    def _corrected(
        self, question: Question, draft: Answer, read: Callable[[Reply], Answer], guard: CaptionGuard
    ) -> Talk[Answer]:
        """Asks once more if the figure's measurements contradict the draft, which stays if nothing better comes."""
        if not (problems := self._problems(draft)):
            return draft
        shown = "\n".join(filter(None, (draft.text, draft.long_description)))
        listed = "\n".join(f"- {each}" for each in guard.scrub(problems[:MAX_PROBLEMS]))
        correction = wording.CORRECTION.format(draft=shown, problems=listed)
        reply = yield replace(question, parts=(*question.parts, correction))
        try:
            answer = draft if isinstance(reply, InputError) else read(reply)
        except NoAnswerError:
            return draft
        is_worse = len(self._problems(answer)) > len(problems)
        return draft if is_worse else replace(answer, level=answer.level or draft.level)

    def _problems(self, answer: Answer) -> tuple[str, ...]:
        panels = self._figure.panels if "O" in self._options.inputs else None
        return find_contradictions(answer.whole, panels) if panels and self._options.grounding else ()

    def _known(self) -> Figure:
        """The figure with all that its prompt had of the paper."""
        front = self._target.front_matter
        return replace(self._figure, paragraphs=(*self._figure.paragraphs, front.title or "", front.abstract or ""))


def _within(caption: str, max_tokens: int) -> str:
    """A model that was given room to reason can use it for its answer. The first sentence always stays."""
    kept = sentences(caption)
    while len(kept) > 1 and estimate_tokens([" ".join(kept)]) > max_tokens:
        kept.pop()
    return " ".join(kept)
