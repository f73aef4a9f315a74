"""The end of a prompt: what to write, as the options have it."""

from collections.abc import Iterable

from capcli.captioning.chat import wording
from capcli.captioning.options import PREDICTED, PromptSettings
from capcli.captioning.prompt.hints import ASKED_WORDS, TOKENS_PER_WORD

# In a smaller prompt, the full advice would crowd out what the paper says.
MIN_TOKENS_FOR_ADVICE = 1500


def caption_task(
    options: PromptSettings, budget: int, language: str | None, *, has_profiles: bool, candidate: int = 0
) -> str:
    rules = [*wording.CAPTION_GUIDE, wording.STYLE * has_profiles] if budget >= MIN_TOKENS_FOR_ADVICE else []
    if options.quality == PREDICTED:
        levels = ". ".join(f"{level}: {text}" for level, text in wording.LEVELS.items())
        rules.append(wording.OWN_LEVEL.format(levels=levels))
    elif options.quality:
        rules.append(wording.LEVEL.format(level=wording.LEVELS[options.quality]))
    if options.length:
        rules.append(wording.EXACT_LENGTH.format(words=ASKED_WORDS[options.length]))
    elif not (has_profiles or options.quality):
        rules.append(wording.USUAL_LENGTH)
    if options.is_limited:
        rules.append(wording.MOST_WORDS.format(words=max(int(options.max_tokens / TOKENS_PER_WORD), 1)))
    return _task(wording.CAPTION_TASK, [*rules, wording.EMPHASES[candidate]], wording.CAPTION_FORM, options, language)


def alt_text_task(options: PromptSettings, budget: int, language: str | None) -> str:
    rules = wording.ALT_GUIDE if budget >= MIN_TOKENS_FOR_ADVICE else wording.ALT_GUIDE[:1]
    return _task(wording.ALT_TASK, rules, wording.ALT_FORM, options, language)


def _task(task: str, rules: Iterable[str], form: str, options: PromptSettings, language: str | None) -> str:
    """Told in English, a weaker model answers in English unless the language is named."""
    writing = wording.LANGUAGE.format(code=f" (ISO code {language})" if language not in (None, "en") else "")
    listed = [f"- {rule}" for rule in (*rules, wording.GROUNDED * options.grounding, writing) if rule]
    own = [wording.INSTRUCTIONS.format(text=options.instructions)] if options.instructions else []
    return "\n".join([wording.TASK_HEADING, task, *listed, *own, f"{form} {wording.LABELS_STAY}"])
