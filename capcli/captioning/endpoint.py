"""Put a conversation's questions to a model behind an API."""

import logging
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from queue import SimpleQueue

from capcli.captioning.chat.conversation import Question
from capcli.captioning.chat.writer import ChatWriter
from capcli.captioning.options import PromptSettings
from capcli.captioning.prompt.caption import prompt_budget
from capcli.errors import InputError
from capcli.models.layout import Part, PromptLayout
from capcli.runtime.chat import ChatClient
from capcli.runtime.estimate import estimate_tokens
from capcli.runtime.replies import Reply, Usage

# The server reads special tokens out of plain text. A space within one makes it text again.
SPECIAL_TOKEN = re.compile(r"<(?=[|/_]?[\w|/-]+>)|\[(?=/?[A-Z_]{3,}\]|img-\d)")

logger = logging.getLogger("capcli")


class EstimatedLayout:
    """The server's tokenizer is not known, so only the number of tokens means anything."""

    follows_instructions = True
    # With its answer, a prompt fits a context of 8,192 tokens. Most need about half of it.
    prompt_tokens = 7000

    def encode_text(self, text: str) -> list[int]:
        return self.encode_prompt([text])

    def encode_prompt(self, parts: Sequence[Part], answer_start: str = "") -> list[int]:
        return [0] * estimate_tokens(parts)


@dataclass(frozen=True)
class Endpoint:
    name: str
    client: ChatClient
    concurrency: int

    def writer(self, options: PromptSettings) -> ChatWriter:
        logger.info("Sending figures and what their papers say of them to %s.", self.client.url)
        return ChatWriter(_EndpointChat(self, options), options)


class _EndpointChat:
    runtime = "endpoint"

    def __init__(self, endpoint: Endpoint, options: PromptSettings) -> None:
        self.name, self.size, self._client = endpoint.name, endpoint.concurrency, endpoint.client
        self.layout: PromptLayout = EstimatedLayout()
        self.prompt_tokens = prompt_budget(self.layout, options)
        self._before = self._client.usage
        self._replies: SimpleQueue[tuple[Question, Reply | Exception]] = SimpleQueue()

    @property
    def usage(self) -> Usage:
        return self._client.usage - self._before

    def send(self, question: Question) -> None:
        # Unlike a pool's thread, a daemon does not keep an interrupted run waiting for the server.
        threading.Thread(target=self._ask, args=(question,), daemon=True).start()

    def receive(self) -> tuple[Question, Reply | InputError]:
        question, reply = self._replies.get()
        if not isinstance(reply, Reply | InputError):
            raise reply
        return question, reply

    def _ask(self, question: Question) -> None:
        try:
            self._replies.put((question, self._client.ask(message_parts(question.parts), question.max_tokens)))
        except Exception as error:  # Raised again in the thread that waits for it.
            self._replies.put((question, error))


def message_parts(parts: Sequence[Part]) -> list[Part]:
    """Neighbouring texts are joined, or the server would put its own separator between them."""
    joined: list[Part] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        pieces = list(run)
        joined += [SPECIAL_TOKEN.sub(r"\g<0> ", "".join(map(str, pieces)))] if is_text else pieces
    return joined
