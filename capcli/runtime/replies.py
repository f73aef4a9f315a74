"""What a chat model has answered, apart from its reasoning, and what that cost."""

import re
from dataclasses import astuple, dataclass
from operator import add, sub
from typing import Self

_THOUGHT = "think|thinking|thought|reasoning"
# A chat template may open the reasoning itself, so that only its end is in the reply.
_ENDED_REASONING = re.compile(rf"\A.*[<\[◁]/(?:{_THOUGHT})[>\]▷]", re.DOTALL | re.IGNORECASE)
_OPEN_REASONING = re.compile(rf"\A\s*[<\[◁](?:{_THOUGHT})[>\]▷].*", re.DOTALL | re.IGNORECASE)
_ANSWER_MARK = re.compile(r"</?answer>|<\|(?:begin|end)_of_box\|>")


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    written_tokens: int = 0
    """Reasoning counts too, as it does on the bill."""

    def __add__(self, other: Self) -> "Usage":
        return Usage(*map(add, astuple(self), astuple(other)))

    def __sub__(self, other: Self) -> "Usage":
        return Usage(*map(sub, astuple(self), astuple(other)))

    def __str__(self) -> str:
        requests = f"{self.requests:,} request{'s' * (self.requests != 1)}"
        if not (self.prompt_tokens or self.written_tokens):
            return f"{requests}; the server does not count tokens"
        return f"{self.prompt_tokens:,} tokens in and {self.written_tokens:,} out, in {requests}"


@dataclass(frozen=True)
class Reply:
    text: str
    is_whole: bool
    """If not, the token limit has cut it."""
    has_reasoned: bool = False
    refusal: str | None = None
    """Why the model or its service gave no answer."""
    usage: Usage = Usage(1)


def without_reasoning(text: str) -> str:
    return _ANSWER_MARK.sub("", _OPEN_REASONING.sub("", _ENDED_REASONING.sub("", text)))


def shows_reasoning(text: str) -> bool:
    return bool(_ENDED_REASONING.match(text) or _OPEN_REASONING.match(text))
