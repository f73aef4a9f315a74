"""Hold the conversations about many figures at once, across their papers."""

import logging
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Generic, Protocol

from capcli.captioning.chat.conversation import Conversation, Question, Talk
from capcli.captioning.chat.prompts import Prompter
from capcli.captioning.options import PromptSettings
from capcli.captioning.writer import Groups, Key, Target, Written
from capcli.errors import InputError, UnavailableError
from capcli.models.layout import PromptLayout
from capcli.records import Caption
from capcli.runtime.replies import Reply, Usage

# When so many papers have failed and no figure has had an answer, the fault is not the figures'.
MAX_FAILED_AT_START = 3

logger = logging.getLogger("capcli")


class Chat(Protocol):
    """A model that works on several questions at once."""

    name: str
    runtime: str
    layout: PromptLayout
    prompt_tokens: int
    size: int
    """How many questions it takes at once."""

    @property
    def usage(self) -> Usage: ...

    def send(self, question: Question) -> None: ...

    def receive(self) -> tuple[Question, Reply | InputError]:
        """Waits for any question's reply."""


@dataclass(eq=False)
class _Group(Generic[Key]):
    key: Key
    size: int
    records: dict[int, Caption] = field(default_factory=dict)


@dataclass(frozen=True)
class _Turn(Generic[Key]):
    group: _Group[Key]
    place: int
    talk: Talk[Caption]


class ChatWriter:
    def __init__(self, chat: Chat, options: PromptSettings) -> None:
        self._chat, self._options, self._prompter = chat, options, Prompter(chat.layout, options, chat.prompt_tokens)
        self._has_written, self._failed = False, 0

    def write(
        self, groups: Groups[Key], count: Callable[[], None] = lambda: None
    ) -> Iterator[tuple[Key, list[Written] | InputError]]:
        """As `Writer.write`. A figure without an answer says why, and a group without any gets the error instead."""
        try:
            for group in self._finished(groups, count):
                yield group.key, self._outcome([group.records[place] for place in range(group.size)])
        finally:
            if self._chat.usage.requests:
                logger.info("%s used %s.", self._chat.name, self._chat.usage)

    def _finished(self, groups: Groups[Key], count: Callable[[], None]) -> Iterator[_Group[Key]]:
        """The next group is asked for only when the model has room for it."""
        chat = self._chat
        waiting: deque[_Turn[Key]] = deque()
        asked: dict[Question, _Turn[Key]] = {}
        for following in chain(groups, [None]):
            if following:
                group = _Group(following[0], len(following[1]))
                waiting += (_Turn(group, place, self._talk(target)) for place, target in enumerate(following[1]))
                yield from () if group.size else [group]
            while waiting or len(asked) >= (chat.size if following else 1):
                if waiting and len(asked) < chat.size:
                    turn = waiting.popleft()
                    question = next(turn.talk)
                else:
                    question, reply = chat.receive()
                    turn = asked.pop(question)
                    try:
                        question = turn.talk.send(reply)
                    except StopIteration as end:
                        turn.group.records[turn.place] = end.value
                        self._has_written |= bool(end.value.caption or end.value.alt_text)
                        count()
                        yield from [turn.group] if len(turn.group.records) == turn.group.size else ()
                        continue
                asked[question] = turn
                chat.send(question)

    def _talk(self, target: Target) -> Talk[Caption]:
        return Conversation(target, self._prompter, self._options).hold(self._chat.name, self._chat.runtime)

    def _outcome(self, records: Sequence[Caption]) -> list[Written] | InputError:
        if records and not any(each.caption or each.alt_text for each in records):
            self._failed += 1
            if self._failed >= MAX_FAILED_AT_START and not self._has_written:
                raise UnavailableError(
                    f"{self._chat.name} has answered for no figure of {self._failed} inputs: {records[0].error}"
                )
            return InputError(records[0].source, records[0].error or "")
        for each in (each for each in records if each.error):
            logger.warning("%s, page %d: %s has %s", each.source, each.page, each.name, each.error)
        return [Written(each) for each in records]
