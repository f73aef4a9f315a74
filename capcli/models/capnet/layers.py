"""The transformer layer that the ViT and all the decoders are stacks of."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn
from torch.nn import functional

from capcli.models.capnet.config import LayerConfig
from capcli.models.graphs import join_heads, split_heads

# By the names in transformers' configs.
ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_new": partial(functional.gelu, approximate="tanh"),
}


class Sublayer(nn.Module):
    """A residual connection with its norm."""

    def __init__(self, config: LayerConfig, inner_size: int, dropout: float) -> None:
        super().__init__()
        self.config = config
        self.norm = nn.LayerNorm(config.width, config.epsilon)
        self.out = nn.Linear(inner_size, config.width)
        self.dropout = nn.Dropout(dropout)

    def enter(self, states: Tensor) -> Tensor:
        return self.norm.forward(states) if self.config.norm_first else states

    def leave(self, states: Tensor, inner: Tensor) -> Tensor:
        states = states + self.dropout(self.out(inner))
        return states if self.config.norm_first else self.norm.forward(states)


class FeedForward(Sublayer):
    def __init__(self, config: LayerConfig, dropout: float) -> None:
        super().__init__(config, config.inner_size, dropout)
        self.up = nn.Linear(config.width, config.inner_size)
        self.activation = ACTIVATIONS[config.activation]

    def forward(self, states: Tensor) -> Tensor:
        return self.leave(states, self.activation(self.up(self.enter(states))))


class MultiHead(Sublayer):
    def __init__(self, config: LayerConfig, dropout: float) -> None:
        super().__init__(config, config.width, dropout)
        self.query, self.key, self.value = (nn.Linear(config.width, config.width) for _ in range(3))

    def forward(self, states: Tensor, *, causal: bool) -> Tensor:
        """Self-attention over whole sequences."""
        entered = self.enter(states)
        return self.leave(states, self._mix(entered, *self.keys_and_values(entered), causal))

    def across(self, states: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        """Cross-attention to what `keys_and_values` made of an image."""
        return self.leave(states, self._mix(self.enter(states), keys, values, causal=False))

    def keys_and_values(self, source: Tensor) -> tuple[Tensor, Tensor]:
        return self._heads(self.key(source)), self._heads(self.value(source))

    def _mix(self, entered: Tensor, keys: Tensor, values: Tensor, causal: bool) -> Tensor:
        query, dropout = self._heads(self.query(entered)), self.dropout.p if self.training else 0.0
        return join_heads(functional.scaled_dot_product_attention(query, keys, values, None, dropout, causal))

    def _heads(self, states: Tensor) -> Tensor:
        return split_heads(states, self.config.width // self.config.heads)
