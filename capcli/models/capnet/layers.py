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

    def forward(self, states: Tensor, memory: Tensor | None = None) -> Tensor:
        """Over whole captions: each token sees those before it, or else all of an image's features."""
        entered = self.enter(states)
        source, size = entered if memory is None else memory, self.config.width // self.config.heads
        query, key, value = (
            split_heads(each, size) for each in (self.query(entered), self.key(source), self.value(source))
        )
        dropout = self.dropout.p if self.training else 0.0
        mixed = functional.scaled_dot_product_attention(query, key, value, None, dropout, is_causal=memory is None)
        return self.leave(states, join_heads(mixed))
