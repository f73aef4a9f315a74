"""Write captions with a model behind an API, from the prompts that a local model gets."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import groupby

from capcli.captioning.options import PromptSettings
from capcli.captioning.prompt.caption import build_prompt
from capcli.captioning.revising.candidates import tidy_caption
from capcli.captioning.writer import Key, Target, Written
from capcli.checking.support import unsupported
from capcli.errors import InputError
from capcli.models.layout import Part
from capcli.records import Caption
from capcli.runtime.chat import ChatClient
from capcli.text.words import WORD, one_line

CHARACTERS_PER_TOKEN = 4
IMAGE_TOKENS = 256
# Chat models like to head their answer, and to set its label in bold.
HEADING = re.compile(r"\A(?:[^\n]*\bcaption\b[^\n]*:\s*\n|\W*caption\s*:)", re.IGNORECASE)
# The server reads special tokens out of plain text. A space within one makes it text again.
SPECIAL_TOKEN = re.compile(r"<(?=[|/_]?[\w|/-]+>)|\[(?=/?[A-Z_]{3,}\])")


class EstimatedLayout:
    """The server's tokenizer is not known, so only the number of tokens means anything."""

    follows_instructions = True
    prompt_tokens = 2048

    def encode_text(self, text: str) -> list[int]:
        return [0] * -(-len(text) // CHARACTERS_PER_TOKEN)

    def encode_prompt(self, parts: Sequence[Part], answer_start: str = "") -> list[int]:
        images = sum(isinstance(part, bytes) for part in parts)
        return [0] * images * IMAGE_TOKENS + self.encode_text("".join(part for part in parts if isinstance(part, str)))


@dataclass(frozen=True)
class Endpoint:
    name: str
    client: ChatClient
    concurrency: int

    def writer(self, options: PromptSettings) -> "EndpointWriter":
        return EndpointWriter(self, options)


class EndpointWriter:
    def __init__(self, endpoint: Endpoint, options: PromptSettings) -> None:
        self._endpoint, self._options = endpoint, options

    def write(self, groups: Iterable[tuple[Key, Sequence[Target]]]) -> Iterator[tuple[Key, list[Written] | InputError]]:
        """As `Writer.write`. A group with a figure that the server turns down gets the error instead."""
        asked: deque[tuple[Key, list[Future[Caption]]]] = deque()
        threads = ThreadPoolExecutor(self._endpoint.concurrency)
        try:
            for key, targets in groups:
                asked.append((key, [threads.submit(self._caption, target) for target in targets]))
                # The later groups keep the threads busy while the first is waited for.
                while sum(len(futures) for _, futures in asked) - len(asked[0][1]) >= self._endpoint.concurrency:
                    yield self._collect(*asked.popleft())
            while asked:
                yield self._collect(*asked.popleft())
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _collect(self, key: Key, futures: Sequence[Future[Caption]]) -> tuple[Key, list[Written] | InputError]:
        try:
            return key, [Written(future.result()) for future in futures]
        except InputError as error:
            return key, error

    def _caption(self, target: Target) -> Caption:
        options, figure = self._options, target.figure
        prompt = build_prompt(figure, target.profiles[: options.profiles], EstimatedLayout(), options)
        reply = self._endpoint.client.ask(message_parts(prompt.parts), options.max_tokens)
        paragraph, _, rest = HEADING.sub("", reply.text.replace("**", "").strip()).strip().partition("\n\n")
        caption = tidy_caption(one_line(paragraph), is_whole=reply.is_whole or bool(rest))
        if not WORD.search(caption):
            raise InputError(figure.source, "the API's answer was empty; a model that reasons needs more --max-tokens")
        return Caption(
            **vars(figure),
            caption=caption,
            unsupported=unsupported(caption, figure),
            profile=prompt.profile,
            model=self._endpoint.name,
            runtime="endpoint",
        )


def message_parts(parts: Sequence[Part]) -> list[Part]:
    """Neighbouring texts are joined, or the server would put its own separator between them."""
    joined: list[Part] = []
    for is_text, run in groupby(parts, lambda part: isinstance(part, str)):
        pieces = list(run)
        joined += [SPECIAL_TOKEN.sub(r"\g<0> ", "".join(map(str, pieces)))] if is_text else pieces
    return joined
