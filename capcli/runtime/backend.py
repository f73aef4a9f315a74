"""What the decoding loop asks of a runtime."""

from typing import Protocol

from capcli.models.layout import Floats, Integers, Patches


class Backend(Protocol):
    """Runs a model's three graphs, and owns a KV cache with one slot per row of the batch."""

    def encode_image(self, patches: Patches) -> Floats:
        """One embedding per image token."""

    def embed(self, tokens: Integers) -> Floats:
        """One embedding per token."""

    def allocate(self, slots: int, capacity: int) -> None:
        """Make the cache, with room for `capacity` tokens in each slot."""

    def decode(self, embeddings: Floats, positions: Integers, first_slot: int) -> Floats:
        """Append (rows, tokens) to the slots from `first_slot` on, and return each row's next logits."""

    def move(self, source: int, target: int, length: int) -> None:
        """Copy the first `length` tokens of one slot to another."""
