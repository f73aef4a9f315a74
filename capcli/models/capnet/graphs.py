"""A CapNet as the three graphs that the runtimes step.

The image's features come as the first tokens of the prompt. Their places in the KV cache hold the keys and values of
cross-attention, and the places after them those of self-attention, so the decoding loop needs no second cache.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.models.capnet.config import CapNetConfig
from capcli.models.capnet.network import CapNet, DecoderLayer, TextDecoder
from capcli.models.graphs import Attention, Graphs
from capcli.models.weights import assign, read_weights


class Vision(nn.Module):
    def __init__(self, network: CapNet) -> None:
        super().__init__()
        self.encoder, self.projection = network.encoder, network.projection

    def forward(self, pixels: Tensor, positions: Tensor) -> Tensor:
        features: Tensor = self.projection(self.encoder(pixels[None]))[0]
        return features


class Embedding(nn.Module):
    """Holds a table of its own: the runtimes keep this graph on the CPU, and move the decoder."""

    def __init__(self, decoder: TextDecoder) -> None:
        super().__init__()
        self.table = nn.Embedding.from_pretrained(decoder.embed(torch.arange(decoder.config.vocabulary)))

    def forward(self, tokens: Tensor) -> Tensor:
        # The image token is one past the vocabulary. Its embedding is overwritten.
        return functional.embedding(tokens.clamp(max=self.table.num_embeddings - 1), self.table.weight)


class Decoder(nn.Module):
    def __init__(self, network: CapNet, attention: Attention) -> None:
        super().__init__()
        self.text, self.attention, self.features = network.decoder, attention, network.config.encoder.features

    def forward(self, embeddings: Tensor, positions: Tensor, caches: list[Tensor]) -> tuple[Tensor, ...]:
        count, memory = self.features, None
        if embeddings.shape[1] > count:
            memory, embeddings, positions = embeddings[:, :count], embeddings[:, count:], positions[:, count:]
        states = self.text.begin(embeddings, positions - count)
        step = self.attention.prepare(positions - count, caches[0].shape[2] - count)
        for layer, keys, values in zip(self.text.layers, caches[::2], caches[1::2], strict=True):
            assert isinstance(layer, DecoderLayer)
            if memory is not None:
                keys[:, :, :count], values[:, :, :count] = layer.cross.keys_and_values(memory)
            own, entered = layer.attention, layer.attention.enter(states)
            mixed, _, _ = self.attention.over_cache(
                own.query(entered), own.key(entered), own.value(entered), keys[:, :, count:], values[:, :, count:], step
            )
            states = layer.feed(layer.cross.across(own.leave(states, mixed), keys[:, :, :count], values[:, :, :count]))
        return self.text.logits(states[:, -1]), *caches


def load_graphs(folder: Path, attention: Attention) -> Graphs:
    with torch.device("meta"):
        network = CapNet(CapNetConfig.read(folder))
    assign(network, read_weights(folder))
    return Graphs(Vision(network), Embedding(network.decoder), Decoder(network, attention))
