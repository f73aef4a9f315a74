"""Put a CapNet together from its pretrained parts."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from capcli.errors import UnavailableError, UsageError
from capcli.models.capnet.config import CapNetConfig, DecoderConfig, LayerConfig
from capcli.models.capnet.layout import CapNetLayout, read_tokenizer
from capcli.models.capnet.network import CapNet, DecoderLayer
from capcli.models.card import Card
from capcli.models.graphs import Attention
from capcli.models.source import ModelSource
from capcli.records import Figure
from capcli_training.learners import words
from capcli_training.learners.learner import Learner, Pixels
from capcli_training.learners.pretrained import Pretrained, read_decoder, read_resnet, read_vit
from capcli_training.recipes.recipe import CapNetRecipe, ResNetRecipe, VitRecipe

# Sinusoids have no last position. This only bounds the cache.
WORD_POSITIONS = 2048
# What transformers draws the new layers of GPT-2 and BERT from.
NEW_WEIGHT_DEVIATION = 0.02


class CapNetLearner(Learner):
    def __init__(
        self, recipe: CapNetRecipe, encoder: Pretrained[Any], decoder: DecoderConfig, tokenizer: Tokenizer
    ) -> None:
        super().__init__()
        if recipe.ocr_tokens + 1 + recipe.caption_tokens > decoder.positions:
            raise UsageError(f"the decoder has {decoder.positions} positions: lower caption_tokens or ocr_tokens")
        config = CapNetConfig(encoder=encoder.config, decoder=decoder, prefix_tokens=recipe.ocr_tokens)
        self.network = CapNet(config, recipe.dropout)
        self.layout, self._tokenizer = CapNetLayout(config, tokenizer), tokenizer
        self.card = Card(inputs="FO" if recipe.ocr_tokens else "F", profiles=0)
        _copy_weights(self.network.encoder, encoder)
        self.network.encoder.requires_grad_(not recipe.freeze_encoder)

    def train(self, mode: bool = True) -> Self:
        """A ResNet's batch norms keep their pretrained statistics, even while it learns."""
        super().train(mode)
        self.network.encoder.eval()
        return self

    def encode(self, images: Sequence[Pixels]) -> list[Tensor]:
        return list(self.network.encoder(torch.stack([pixels for pixels, _ in images]), Attention()))

    def states(self, tokens: Tensor, positions: Tensor, features: Sequence[Tensor]) -> Tensor:
        count = self.network.config.encoder.features
        memory = self.network.projection(torch.stack(list(features)))
        return functional.pad(self.network.decoder(tokens[:, count:], memory), (0, 0, count, 0))

    def logits(self, states: Tensor) -> Tensor:
        return self.network.decoder.logits(states)

    def save(self, folder: Path) -> None:
        save_file(self.network.state_dict(), folder / "model.safetensors")
        self._tokenizer.save(str(folder / "tokenizer.json"))
        self.network.config.write(folder)


def build_vit(recipe: VitRecipe, sources: Mapping[str, ModelSource]) -> CapNetLearner:
    source = sources["decoder"]
    try:
        tokenizer = read_tokenizer(source.folder())
    except (OSError, ValueError) as error:
        raise UnavailableError(f"{source.name} has no tokenizer.json that can be read ({error})") from error
    special = {token.content: index for index, token in tokenizer.get_added_tokens_decoder().items()}
    decoder = read_decoder(source, special)
    learner = CapNetLearner(recipe, read_vit(sources["encoder"], recipe.image_size), decoder.config, tokenizer)
    _copy_weights(learner.network.decoder, decoder, new=".cross.")
    for layer in learner.network.decoder.layers:
        assert isinstance(layer, DecoderLayer)
        for linear in (layer.cross.query, layer.cross.key, layer.cross.value, layer.cross.out):
            nn.init.normal_(linear.weight, std=NEW_WEIGHT_DEVIATION)
            nn.init.zeros_(linear.bias)
        # Cross-attention adds nothing at first, so that it does not drown what the decoder knows of language.
        nn.init.zeros_(layer.cross.out.weight)
    return learner


def build_baseline(
    recipe: ResNetRecipe, sources: Mapping[str, ModelSource], figures: Sequence[Figure]
) -> CapNetLearner:
    """The vocabulary comes from `figures`."""
    texts = [each.original_caption or "" for each in figures]
    texts += [line for each in figures for line in each.ocr if recipe.ocr_tokens]
    vocabulary = words.build_words(texts, recipe.min_word_count, Path(recipe.glove) if recipe.glove else None)
    layer = LayerConfig(
        width=recipe.width,
        inner_size=recipe.feed_forward,
        heads=recipe.heads,
        activation="relu",
        norm_first=False,
        epsilon=1e-5,
    )
    decoder = DecoderConfig(
        style="words",
        layers=recipe.layers,
        layer=layer,
        vocabulary=len(vocabulary.vectors),
        embedding_size=vocabulary.vectors.shape[1],
        positions=WORD_POSITIONS,
        start_token=words.START,
        end_token=words.END,
    )
    learner = CapNetLearner(recipe, read_resnet(sources["encoder"], recipe.image_size), decoder, vocabulary.tokenizer)
    learner.network.decoder.tokens.weight = nn.Parameter(vocabulary.vectors, requires_grad=not recipe.glove)
    return learner


def _copy_weights(module: nn.Module, pretrained: Pretrained[Any], new: str | None = None) -> None:
    """Every weight must be there, but for those with `new` in their names."""
    for name, weight in module.state_dict().items():
        if not (new and new in name):
            if name not in pretrained.weights or pretrained.weights[name].shape != weight.shape:
                raise UnavailableError(f"the weights of {pretrained.name} lack {name}, or have it in another shape")
            weight.copy_(pretrained.weights[name])
