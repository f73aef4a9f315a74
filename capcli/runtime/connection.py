"""Exchange JSON with an API, and name its failures. The client library retries, and honours Retry-After."""

import os
import time
from http import HTTPStatus
from typing import Any

import openai

from capcli.errors import InputError, UnavailableError, UsageError
from capcli.runtime.providers import OLLAMA, OPENAI, Address

TIMEOUT_VARIABLE = "CAPCLI_API_TIMEOUT"
TIMEOUT_SECONDS = 300
RETRIES = 4
# The library's retries are over within seconds, and most rate limits count by the minute.
RATE_LIMIT_PAUSES = (20, 45)
MAX_QUOTED = 300
# These may be about one request. Any other failure would meet every figure.
REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
LOCKED = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)


class Connection:
    """May be used from several threads."""

    def __init__(self, address: Address) -> None:
        self._url, self._provider, self._key = address.url, address.provider, address.provider.key()
        headers: dict[str, Any] = {} if self._provider == OPENAI else dict.fromkeys(_openai_headers(), openai.omit)
        self._client = openai.OpenAI(
            base_url=self._url,
            api_key=self._key or "none",
            timeout=_timeout(),
            max_retries=RETRIES,
            default_headers=headers | {"Authorization": f"Bearer {self._key or 'none'}"},
        )

    def call(self, path: str, body: object = None) -> Any:
        """Raises InputError if the server turns down the request. `from None`: the library's errors hold the key."""
        pauses = iter(RATE_LIMIT_PAUSES)
        while True:
            try:
                if body is None:
                    return self._client.get(path, cast_to=object)
                return self._client.post(path, body=body, cast_to=object)
            except openai.APIStatusError as error:
                is_busy = error.status_code == HTTPStatus.TOO_MANY_REQUESTS and error.code != "insufficient_quota"
                if not (is_busy and (pause := next(pauses, None))):
                    raise self._failure(error) from None
                time.sleep(pause)
            except openai.APITimeoutError:
                cause = f"did not answer in time; {TIMEOUT_VARIABLE} sets the seconds"
                raise UnavailableError(f"{self._url} {cause}") from None
            except openai.APIConnectionError:
                hint = "; start it with `ollama serve`" * (self._provider == OLLAMA)
                raise UnavailableError(f"{self._url} cannot be reached{hint}") from None
            except (openai.OpenAIError, ValueError):
                raise self.not_understood() from None

    def not_understood(self) -> UnavailableError:
        kind = "Ollama" if self._provider == OLLAMA else "an OpenAI-compatible API"
        return UnavailableError(f"{self._url} does not answer as {kind} does")

    def without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]") if self._key else text

    def _failure(self, error: openai.APIStatusError) -> InputError | UnavailableError:
        status, message = error.status_code, self.without_key(_message(error.body))[:MAX_QUOTED]
        said = f"{self._url} answered {status}: {message.rstrip('.')}"
        # Gemini answers a wrong key with 400.
        if status in LOCKED or (status in REFUSALS and "api key" in message.lower()):
            return UnavailableError(f"{said}; check {self._provider.key_variables[0]}")
        if status in REFUSALS:
            return InputError(self._url, said + "; a lower --prompt-tokens may fit" * ("context" in message))
        if status == HTTPStatus.NOT_FOUND and self._provider == OLLAMA:
            said += "; `ollama pull NAME` fetches a model"
        if status == HTTPStatus.TOO_MANY_REQUESTS and error.code != "insufficient_quota":
            said += "; a lower --batch-size asks less often"
        return UnavailableError(said)


def _message(body: object) -> str:
    """Servers wrap it in objects, and Gemini in a list too."""
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        return _message(inner)
    return " ".join(str(body or "no reason given").split())


def _openai_headers() -> list[str]:
    """The library fills these from the environment, wherever it connects to. They may hold keys."""
    lines = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    custom = [line.partition(":")[0].strip() for line in lines if ":" in line]
    return ["OpenAI-Organization", "OpenAI-Project", *(name for name in custom if name.lower() != "authorization")]


def _timeout() -> float:
    given = os.environ.get(TIMEOUT_VARIABLE) or str(TIMEOUT_SECONDS)
    if not given.replace(".", "", 1).isdecimal() or not float(given):
        raise UsageError(f"{TIMEOUT_VARIABLE} must be a number of seconds, not {given!r}")
    return float(given)
