"""A chat model's tokenizer, with its special tokens kept apart from text."""

import json
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        description = json.loads((folder / "tokenizer.json").read_bytes())
        self.special: dict[str, int] = {token["content"]: token["id"] for token in description["added_tokens"]}
        self._special_ids = frozenset(self.special.values())
        # A tokenizer that has never heard of the special tokens cannot be talked into writing one.
        plain: dict[str, object] = {"added_tokens": [], "post_processor": None, "truncation": None, "padding": None}
        self._tokenizer = Tokenizer.from_str(json.dumps(description | plain))

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode([token for token in tokens if token not in self._special_ids]))
