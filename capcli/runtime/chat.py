"""Ask a model behind an OpenAI-compatible API. The client library retries, and honours Retry-After."""

import base64
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import openai

from capcli.errors import InputError, UnavailableError, UsageError
from capcli.models.layout import Part

# Not OPENAI_API_KEY, which must not go to whatever address is given.
KEY_VARIABLE = "CAPCLI_API_KEY"
TIMEOUT_VARIABLE = "CAPCLI_API_TIMEOUT"
TIMEOUT_SECONDS = 300
RETRIES = 4
MAX_QUOTED = 300
# These are about one request. Any other failure would meet every figure.
REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)


@dataclass(frozen=True)
class Reply:
    text: str
    is_whole: bool


class ChatClient:
    """May be used from several threads."""

    def __init__(self, url: str, model: str) -> None:
        """Without a model's name, the server must have just one."""
        self._url, self._key = url, os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{KEY_VARIABLE} has a character that a key cannot have")
        self._client = openai.OpenAI(
            base_url=url,
            api_key=self._key or "none",
            timeout=_timeout(),
            max_retries=RETRIES,
            default_headers=dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit),  # type: ignore[arg-type]
        )
        self._model = model or self._only_model()

    def ask(self, parts: Sequence[Part], max_tokens: int, **extra: object) -> Reply:
        """Raises InputError if the server turns down this one request."""
        content: Any = [_content(part) for part in parts if part]
        with self._failures():
            completion = self._client.chat.completions.create(
                model=self._model,
                messages=[{"role": "user", "content": content}],
                max_completion_tokens=max_tokens,
                temperature=0,
                extra_body=extra,
            )
            answer = completion.choices[0]
            return Reply(self._without_key(answer.message.content or ""), answer.finish_reason != "length")

    def _only_model(self) -> str:
        with self._failures():
            names = [model.id for model in self._client.models.list().data]
        if len(names) != 1:
            raise UsageError(f"{self._url} has {len(names)} models: name one, as in --model {self._url}#NAME")
        return names[0]

    @contextmanager
    def _failures(self) -> Iterator[None]:
        """`from None`, since the library's errors hold the request and its key."""
        try:
            yield
        except openai.APIStatusError as error:
            said = f"{self._url} answered {error.status_code}: {self._without_key(error.message)[:MAX_QUOTED]}"
            if error.status_code in REFUSALS:
                raise InputError(self._url, said) from None
            is_locked = error.status_code in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
            raise UnavailableError(said + f"; check {KEY_VARIABLE}" * is_locked) from None
        except openai.APITimeoutError:
            raise UnavailableError(f"{self._url} did not answer in time; {TIMEOUT_VARIABLE} sets the seconds") from None
        except openai.APIConnectionError:
            raise UnavailableError(f"{self._url} cannot be reached") from None
        except (openai.OpenAIError, AttributeError, IndexError, TypeError, ValueError):
            raise UnavailableError(f"{self._url} does not answer as an OpenAI-compatible API does") from None

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text


def _timeout() -> float:
    given = os.environ.get(TIMEOUT_VARIABLE) or str(TIMEOUT_SECONDS)
    if not given.replace(".", "", 1).isdecimal() or not float(given):
        raise UsageError(f"{TIMEOUT_VARIABLE} must be a number of seconds, not {given!r}")
    return float(given)


def _content(part: Part) -> dict[str, object]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{base64.b64encode(part).decode()}"}}
