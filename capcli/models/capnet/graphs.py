"""A CapNet as the graphs that the runtimes step."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.models.capnet.config import CapNetConfig
from capcli.models.capnet.network import CapNet, DecoderLayer
from capcli.models.graphs import Attention, Graphs
from capcli.models.weights import assign, read_weights


class Vision(nn.Module):
    """An image's features are the keys and values of each layer's cross-attention, which never change."""

    def __init__(self, network: CapNet, attention: Attention) -> None:
        super().__init__()
        self.encoder, self.projection, self.attention = network.encoder, network.projection, attention
        crosses = (layer.cross for layer in network.decoder.layers if isinstance(layer, DecoderLayer))
        self.readers = nn.ModuleList(reader for cross in crosses for reader in (cross.key, cross.value))

    def forward(self, pixels: Tensor, positions: Tensor) -> Tensor:
        features = self.projection(self.encoder(pixels[None], self.attention))[0]
        return torch.cat([reader(features) for reader in self.readers], dim=-1)


class Decoder(nn.Module):
    def __init__(self, network: CapNet, attention: Attention) -> None:
        super().__init__()
        self.text, self.attention = network.decoder, attention
        # A layer of its own, so that it is quantized like the others.
        weight, bias = self.text.head_weights()
        self.head = nn.Linear(weight.shape[1], len(weight), bias is not None, device="meta")
        self.head.weight = nn.Parameter(weight, requires_grad=False)
        if bias is not None:
            self.head.bias = nn.Parameter(bias, requires_grad=False)

    def forward(
        self, embeddings: Tensor, positions: Tensor, caches: list[Tensor], memory: list[Tensor]
    ) -> tuple[Tensor, ...]:
        states, written = self.text.begin(embeddings, positions), []
        step = self.attention.prepare(positions, caches[0].shape[2])
        for index, layer in enumerate(self.text.layers):
            assert isinstance(layer, DecoderLayer)
            own, cross, pair = layer.attention, layer.cross, slice(2 * index, 2 * index + 2)
            entered = own.enter(states)
            new = own.query(entered), own.key(entered), own.value(entered)
            mixed, keys, values = self.attention.over_cache(*new, caches[pair][0], caches[pair][1], step)
            states = own.leave(states, mixed)
            seen = self.attention.attend(cross.query(cross.enter(states)), *memory[pair])
            states = layer.feed(cross.leave(states, seen))
            written += [keys, values]
        return self.head(self.text.finish(states[:, -1])), *written


def load_graphs(folder: Path, attention: Attention) -> Graphs:
    config = CapNetConfig.read(folder)
    with torch.device("meta"):
        network = CapNet(config)
    assign(network, read_weights(folder))
    # The image token is one past the vocabulary.
    embeddings = functional.pad(network.decoder.embed(torch.arange(config.decoder.vocabulary)), (0, 0, 0, 1))
    return Graphs(Vision(network, attention), embeddings, Decoder(network, attention))
