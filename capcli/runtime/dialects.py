"""The two forms of a chat request and its reply: OpenAI's, which most servers take, and Ollama's own."""

import base64
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from capcli.models.layout import Part
from capcli.runtime.estimate import estimate_tokens
from capcli.runtime.replies import Reply, Usage, shows_reasoning, without_reasoning

Json = dict[str, Any]

# Gemini gives its own reasons, alone or after "content_filter".
_BLOCKED = re.compile(r"filter|refusal|safety|recitation|prohibited|blocklist|spii", re.IGNORECASE)
_CUT = ("length", "max_tokens", "model_length")
# Ollama loads the model again whenever the context changes, so it grows in large steps.
OLLAMA_CONTEXT_STEP = 16_384
# Some tokenizers and vision towers make this much more of a prompt than the estimate does.
ESTIMATE_MARGIN = 1.25


@dataclass(frozen=True)
class Dialect:
    path: str
    request: Callable[[Sequence[Part], int, Mapping[str, object]], Json]
    """From the prompt, the most tokens to write, and the sampling's settings."""
    reply: Callable[[Json], Reply]


def _openai_request(parts: Sequence[Part], limit: int, sampling: Mapping[str, object]) -> Json:
    content = [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{_encoded(part)}"}}
        for part in parts
    ]
    return {"messages": [{"role": "user", "content": content}], "max_tokens": limit, **sampling}


def _openai_reply(completion: Json) -> Reply:
    """A service that blocks a prompt may leave out the message, or every choice."""
    choice = (completion["choices"] or [{"finish_reason": "content_filter"}])[0]
    message, reason = choice.get("message") or {}, str(choice.get("finish_reason"))
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(chunk["text"] for chunk in text if chunk["type"] == "text")
    counts = completion.get("usage") or {}
    prompt, shown = counts.get("prompt_tokens") or 0, counts.get("completion_tokens") or 0
    # Gemini counts reasoning only in the total.
    written = max(shown, (counts.get("total_tokens") or 0) - prompt)
    reasoning = (counts.get("completion_tokens_details") or {}).get("reasoning_tokens") or written - shown
    refusal = message.get("refusal") and f"the model refused: {message['refusal']}"
    return Reply(
        without_reasoning(text),
        reason.lower() not in _CUT,
        bool(reasoning or message.get("reasoning_content") or message.get("reasoning") or shows_reasoning(text)),
        refusal or (f"the service blocked the answer ({reason})" if _BLOCKED.search(reason) else None),
        Usage(1, prompt, written),
    )


def _ollama_request(parts: Sequence[Part], limit: int, sampling: Mapping[str, object]) -> Json:
    """Only in this form can a request size Ollama's context, and forbid it to cut the prompt to fit."""
    messages: list[Json] = []
    for part in parts:
        # A message's pictures come before its text.
        if isinstance(part, bytes) or not messages:
            messages.append({"role": "user", "content": ""})
        if isinstance(part, bytes):
            messages[-1]["images"] = [_encoded(part)]
        else:
            messages[-1]["content"] += part
    steps = int((ESTIMATE_MARGIN * estimate_tokens(parts) + limit) // OLLAMA_CONTEXT_STEP) + 1
    options = {"num_predict": limit, "num_ctx": steps * OLLAMA_CONTEXT_STEP, **sampling}
    return {"messages": messages, "stream": False, "truncate": False, "options": options}


def _ollama_reply(completion: Json) -> Reply:
    message = completion["message"]
    text = message.get("content") or ""
    return Reply(
        without_reasoning(text),
        completion.get("done_reason") not in _CUT,
        bool(message.get("thinking")) or shows_reasoning(text),
        usage=Usage(1, completion.get("prompt_eval_count") or 0, completion.get("eval_count") or 0),
    )


def _encoded(png: bytes) -> str:
    return base64.b64encode(png).decode()


OPENAI_DIALECT = Dialect("/chat/completions", _openai_request, _openai_reply)
OLLAMA_DIALECT = Dialect("/api/chat", _ollama_request, _ollama_reply)
