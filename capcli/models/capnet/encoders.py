"""The two image encoders. Each turns a batch of `View.pixels` into (images, features, width)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from capcli.models.capnet.config import LayerConfig, ResNetConfig, VitConfig
from capcli.models.capnet.layers import FeedForward, MultiHead
from capcli.models.graphs import Attention

# A bottleneck works at a quarter of its width.
BOTTLENECK_REDUCTION = 4


class VitLayer(nn.Module):
    def __init__(self, config: LayerConfig) -> None:
        super().__init__()
        self.attention, self.feed = MultiHead(config, 0), FeedForward(config, 0)

    def forward(self, states: Tensor, attention: Attention) -> Tensor:
        own, entered = self.attention, self.attention.enter(states)
        mixed = attention.over_image(own.query(entered), own.key(entered), own.value(entered), own.config.heads)
        return self.feed.forward(own.leave(states, mixed))


class Vit(nn.Module):
    def __init__(self, config: VitConfig) -> None:
        super().__init__()
        self.patch = nn.Linear(3 * config.patch_size**2, config.width)
        self.first = nn.Parameter(torch.zeros(1, config.width))
        self.positions = nn.Parameter(torch.zeros(config.features, config.width))
        self.layers = nn.ModuleList(VitLayer(config.layer) for _ in range(config.layers))
        self.norm = nn.LayerNorm(config.width, config.layer.epsilon)

    def forward(self, pixels: Tensor, attention: Attention) -> Tensor:
        states = torch.cat([self.first.expand(len(pixels), 1, -1), self.patch(pixels)], dim=1) + self.positions
        for layer in self.layers:
            states = layer(states, attention)
        return self.norm.forward(states)


class Convolution(nn.Module):
    def __init__(self, inputs: int, outputs: int, size: int, stride: int = 1) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(inputs, outputs, size, stride, padding=size // 2, bias=False)
        self.normalization = nn.BatchNorm2d(outputs)

    def forward(self, states: Tensor) -> Tensor:
        return self.normalization.forward(self.convolution(states))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        inner = outputs // BOTTLENECK_REDUCTION
        self.shortcut = nn.Identity() if (inputs, stride) == (outputs, 1) else Convolution(inputs, outputs, 1, stride)
        self.layer = nn.ModuleList(
            [Convolution(inputs, inner, 1), Convolution(inner, inner, 3, stride), Convolution(inner, outputs, 1)]
        )

    def forward(self, states: Tensor) -> Tensor:
        narrow, mix, widen = self.layer
        return functional.relu(self.shortcut(states) + widen(mix(narrow(states).relu()).relu()))


class ResNet(nn.Module):
    """Without its pooling and classifier, so that each cell of the last grid is a feature."""

    def __init__(self, config: ResNetConfig) -> None:
        super().__init__()
        self.image_size = config.image_size
        self.stem = Convolution(3, config.stem_width, 7, 2)
        self.stages = nn.Sequential()
        inputs, stride = config.stem_width, 1
        for width, depth in zip(config.widths, config.depths, strict=True):
            rest = (Bottleneck(width, width, 1) for _ in range(depth - 1))
            self.stages.append(nn.Sequential(Bottleneck(inputs, width, stride), *rest))
            inputs, stride = width, 2

    def forward(self, pixels: Tensor, attention: Attention) -> Tensor:
        """The whole image comes as one patch."""
        pixels = pixels.reshape(-1, 3, self.image_size, self.image_size)
        grid: Tensor = self.stages(functional.max_pool2d(self.stem(pixels).relu(), 3, 2, 1))
        return grid.flatten(2).transpose(1, 2)
