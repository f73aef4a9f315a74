"""Ask a model behind an API, and learn from its answers what kind of model it is."""

import io
import re
import threading
from collections.abc import Sequence
from dataclasses import replace

from PIL import Image

from capcli.errors import InputError, UnavailableError, UsageError
from capcli.models.layout import Part
from capcli.runtime.connection import MAX_QUOTED, Connection
from capcli.runtime.dialects import OLLAMA_DIALECT, OPENAI_DIALECT
from capcli.runtime.estimate import least_tokens
from capcli.runtime.providers import OLLAMA, OPENAI, Address
from capcli.runtime.replies import Reply, Usage

# Reasoning counts against the same limit as the answer. Only what is used is paid for.
REASONING_TOKENS, LEAST_REASONING_TOKENS = 8000, 2000
PROBE_COLOUR, PROBE_SIDE, PROBE_TOKENS = "red", 64, 512
NEW_LIMIT_NAME = "max_completion_tokens"
_ABOUT_THE_LIMIT = re.compile(r"max_\w*tokens|context length")


class ChatClient:
    """May be used from several threads."""

    def __init__(self, address: Address) -> None:
        """Without a model's name, the server must have just one."""
        self.url, self.usage = address.url, Usage()
        self._connection = Connection(address)
        self._dialect = OLLAMA_DIALECT if address.provider == OLLAMA else OPENAI_DIALECT
        self._model = address.model or self._only_model()
        # A model that reasons gets room for it, and keeps its own temperature: it refuses another, or loops at 0.
        self._reasons = address.provider.is_hosted
        # OpenAI refuses the old name for such a model, and Ollama ignores the new one.
        self._limit_name = NEW_LIMIT_NAME if address.provider == OPENAI else "max_tokens"
        self._probes: dict[bool, Reply | InputError] = {}
        self._probing, self._counting = threading.Lock(), threading.Lock()

    def ask(self, parts: Sequence[Part], max_tokens: int) -> Reply:
        """`max_tokens` is for the answer alone. Raises InputError if this request is turned down, but not all are."""
        has_picture, had_room = any(isinstance(part, bytes) for part in parts), self._reasons
        try:
            reply = self._send_adapting(parts, max_tokens)
        except InputError:
            self.probe(has_picture)
            raise
        if not (reply.is_whole or had_room) and self._was_reasoning(reply, has_picture):
            self._reasons = True
            reply = self._send_adapting(parts, max_tokens)
        if reply.refusal:
            raise InputError(self.url, self._connection.without_key(reply.refusal)[:MAX_QUOTED])
        if 0 < reply.usage.prompt_tokens < least_tokens(parts):
            raise UnavailableError(
                f"{self.url} read only {reply.usage.prompt_tokens} tokens of a longer prompt. Give the server a longer "
                "context or lower --prompt-tokens; for Ollama, --model ollama:NAME sets the context"
            )
        return reply

    def probe(self, has_picture: bool = True) -> Reply:
        """The answer to one small request, which is made once. If that is turned down, every request will be."""
        with self._probing:
            if has_picture not in self._probes:
                try:
                    self._probes[has_picture] = self._send_adapting(_probe_parts(has_picture), PROBE_TOKENS)
                except InputError as error:
                    self._probes[has_picture] = error
        if isinstance(outcome := self._probes[has_picture], InputError):
            raise UnavailableError(
                f"{outcome.cause}. It turns down even a small request" + " with a picture" * has_picture
            )
        return outcome

    def send(self, parts: Sequence[Part], limit: int, **extra: object) -> Reply:
        """One request, as it stands."""
        sampling = {} if self._reasons else {"temperature": 0}
        body = {"model": self._model} | self._dialect.request([part for part in parts if part], limit, sampling)
        body = {self._limit_name if name == "max_tokens" else name: value for name, value in body.items()}
        completion = self._connection.call(self._dialect.path, body | extra)
        try:
            reply = self._dialect.reply(completion)
        except (AttributeError, LookupError, TypeError):
            raise self._connection.not_understood() from None
        with self._counting:
            self.usage += reply.usage
        return replace(reply, text=self._connection.without_key(reply.text))

    def _send_adapting(self, parts: Sequence[Part], max_tokens: int) -> Reply:
        """A server that refuses a parameter names it."""
        room = REASONING_TOKENS
        while True:
            reasons, limit_name = self._reasons, self._limit_name
            try:
                return self.send(parts, max_tokens + room * reasons)
            except InputError as error:
                if "temperature" in error.cause and not reasons:
                    self._reasons = True
                elif NEW_LIMIT_NAME in error.cause and limit_name != NEW_LIMIT_NAME:
                    self._limit_name = NEW_LIMIT_NAME
                elif reasons and room and _ABOUT_THE_LIMIT.search(error.cause):
                    room = room // 2 if room > LEAST_REASONING_TOKENS else 0
                else:
                    raise

    def _was_reasoning(self, cut: Reply, has_picture: bool) -> bool:
        """Reasoning that is cut off may look like an answer. It shows when a short question is answered in full."""
        return cut.has_reasoned or not cut.text.strip() or self.probe(has_picture).has_reasoned

    def _only_model(self) -> str:
        try:
            names = [str(model["id"]) for model in self._connection.call("/models")["data"]]
        except InputError as error:
            raise UnavailableError(error.cause) from None
        except (LookupError, TypeError):
            raise self._connection.not_understood() from None
        if len(names) != 1:
            raise UsageError(f"{self.url} has {len(names)} models: name one, as in --model {self.url}#NAME")
        return names[0]


def _probe_parts(has_picture: bool) -> list[Part]:
    """Nothing of the user's is in it."""
    if not has_picture:
        return ["What colour is a ripe tomato? Answer with one word."]
    png = io.BytesIO()
    Image.new("RGB", (PROBE_SIDE, PROBE_SIDE), PROBE_COLOUR).save(png, "PNG")
    return [png.getvalue(), "What colour is this picture? Answer with one word."]
