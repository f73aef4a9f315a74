"""A whole CapNet. Training runs it over whole captions, and `graphs.py` a token at a time."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.models.capnet.config import CapNetConfig, DecoderConfig, LayerConfig, VitConfig
from capcli.models.capnet.encoders import ResNet, Vit
from capcli.models.capnet.layers import ACTIVATIONS, FeedForward, MultiHead

SINUSOID_PERIOD = 10_000


class DecoderLayer(nn.Module):
    def __init__(self, config: LayerConfig, dropout: float) -> None:
        super().__init__()
        self.attention, self.cross = MultiHead(config, dropout), MultiHead(config, dropout)
        self.feed = FeedForward(config, dropout)

    def forward(self, states: Tensor, memory: Tensor) -> Tensor:
        return self.feed.forward(self.cross(self.attention(states), memory))


class TextDecoder(nn.Module):
    """GPT-2, BERT and the word decoder differ only in their layers' settings and in how they begin and end."""

    def __init__(self, config: DecoderConfig, dropout: float) -> None:
        super().__init__()
        width, style = config.layer.width, config.style
        self.config = config
        self.tokens = nn.Embedding(config.vocabulary, config.embedding_size)
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(DecoderLayer(config.layer, dropout) for _ in range(config.layers))
        if style == "words":
            self.widen = nn.Linear(config.embedding_size, width)
            self.head = nn.Linear(width, config.vocabulary)
        else:
            self.positions = nn.Embedding(config.positions, width)
            self.norm = nn.LayerNorm(width, config.layer.epsilon)
        if style == "bert":
            self.first_norm = nn.LayerNorm(width, config.layer.epsilon)
            self.transform = nn.Linear(width, width)
            self.bias = nn.Parameter(torch.zeros(config.vocabulary))

    def forward(self, tokens: Tensor, memory: Tensor) -> Tensor:
        states = self.begin(self.embed(tokens), torch.arange(tokens.shape[1], device=tokens.device))
        for layer in self.layers:
            states = layer(states, memory)
        return states

    def embed(self, tokens: Tensor) -> Tensor:
        vectors: Tensor = self.tokens(tokens)
        return self.widen.forward(vectors) if self.config.style == "words" else vectors

    def begin(self, embeddings: Tensor, positions: Tensor) -> Tensor:
        if self.config.style == "words":
            return self.dropout.forward(embeddings + sinusoids(positions, self.config.layer.width).to(embeddings.dtype))
        states = embeddings + self.positions(positions)
        return self.dropout.forward(self.first_norm(states) if self.config.style == "bert" else states)

    def finish(self, states: Tensor) -> Tensor:
        if self.config.style == "bert":
            states = ACTIVATIONS[self.config.layer.activation](self.transform(states))
        return states if self.config.style == "words" else self.norm.forward(states)

    def head_weights(self) -> tuple[Tensor, Tensor | None]:
        if self.config.style == "words":
            return self.head.weight, self.head.bias
        return self.tokens.weight, self.bias if self.config.style == "bert" else None

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(self.finish(states), *self.head_weights())


class CapNet(nn.Module):
    def __init__(self, config: CapNetConfig, dropout: float = 0) -> None:
        super().__init__()
        encoder, width = config.encoder, config.decoder.layer.width
        self.config = config
        self.encoder = Vit(encoder) if isinstance(encoder, VitConfig) else ResNet(encoder)
        self.projection = nn.Identity() if encoder.width == width else nn.Linear(encoder.width, width)
        self.decoder = TextDecoder(config.decoder, dropout)


def sinusoids(positions: Tensor, width: int) -> Tensor:
    rates = SINUSOID_PERIOD ** (-torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions.unsqueeze(-1).float() * rates
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(-2)[..., :width]
