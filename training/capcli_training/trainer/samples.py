"""Turn figures into prompts and answers, with the code that prompts the model at inference, and those into batches."""

import io
import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from torch.nn.utils.rnn import pad_sequence

from capcli.captioning.options import PREDICTED, PromptSettings
from capcli.captioning.prompt.alt_text import build_alt_prompt
from capcli.captioning.prompt.caption import answer_tokens, build_prompt, prompt_budget
from capcli.checking.rating_prompt import build_rating_prompt, rating_tokens
from capcli.errors import InputError, UsageError
from capcli.models.card import Task
from capcli.models.layout import SpatialLayout
from capcli_training.data.dataset import Dataset, Example
from capcli_training.data.entries import nearest_level
from capcli_training.learners.learner import NO_LABEL, Learner
from capcli_training.progress import counted
from capcli_training.recipes.recipe import Recipe, VlmRecipe
from capcli_training.trainer.features import FeatureCache

# Whether profiles stay, and which inputs: a draft without captions, a figure that no text cites, and lone images.
REDUCED_INPUTS = ((False, "FPMO"), (True, "F"), (False, "FO"), (False, "F"))

logger = logging.getLogger("capcli")


@dataclass(frozen=True)
class Sample:
    prompt: Sequence[int]
    answer: Sequence[int]
    crops: Sequence[Path]
    """The prompt's images, in its order."""
    rating: float | None = None
    """What an evaluator should give. The answer is the nearest level."""

    def __len__(self) -> int:
        return len(self.prompt) + len(self.answer)


def build_samples(
    dataset: Dataset, examples: Sequence[Example], learner: Learner, recipe: Recipe, dropout: float = 0
) -> list[Sample]:
    """A caption that is cut gets no end token, so that the model does not learn to stop in mid-sentence."""
    caption_tokens, chance, samples = recipe.caption_tokens, random.Random(recipe.seed), []
    for example in counted(examples, "prompts"):
        inputs = learner.card.inputs
        if chance.random() < dropout:
            keeps_profiles, kept = chance.choice(REDUCED_INPUTS)
            example = example if keeps_profiles else replace(example, profiles=())
            inputs = "".join(letter for letter in inputs if letter in kept) or inputs
        samples.append(_sample(dataset, example, learner, inputs, caption_tokens))
    cut = sum(each.answer[-1] != learner.layout.end_token for each in samples)
    if cut and learner.card.task is not Task.EVALUATOR:
        logger.info("%d of %d captions are cut to caption_tokens = %d.", cut, len(samples), caption_tokens)
    most = learner.layout.shape.max_tokens
    if any(len(each) > most for each in samples):
        raise UsageError(f"the model holds {most} tokens: lower prompt_tokens or caption_tokens")
    return samples


def build_alt_samples(
    dataset: Dataset, examples: Sequence[Example], learner: Learner, recipe: VlmRecipe
) -> list[Sample]:
    """Input dropout takes the author's caption away, which a draft or a lone image lacks."""
    chance, samples = random.Random(recipe.seed), []
    options = PromptSettings(learner.card.inputs, prompt_tokens=learner.card.prompt_tokens)
    for example in examples:
        figure = dataset.with_crop(example.figure)
        if chance.random() < recipe.input_dropout:
            figure = replace(figure, original_caption=None)
        prompt = build_alt_prompt(figure, learner.layout, options)
        answer = answer_tokens(example.alt_text or "", None, learner.layout)[: recipe.caption_tokens]
        samples.append(Sample(prompt.tokens, answer, [dataset.folder / str(figure.image) for _ in prompt.images]))
    return samples


def _sample(dataset: Dataset, example: Example, learner: Learner, inputs: str, caption_tokens: int) -> Sample:
    card, layout = learner.card, learner.layout
    target = dataset.load(Example(example.figure, example.profiles[: card.profiles]))
    crops = {each.png: dataset.folder / each.image for each in (target.figure, *target.profiles) if each.image}
    for png, path in crops.items():
        _check_image(png or b"", path)
    options = PromptSettings(inputs, card.profiles, card.prompt_tokens, hints=card.hints)
    caption = target.figure.original_caption or ""
    level = nearest_level(target.figure.original_rating or 0)
    rating = target.figure.original_rating if card.task is Task.EVALUATOR else None
    if rating:
        prompt = build_rating_prompt(target.figure, caption, layout, inputs, prompt_budget(layout, options))
        answer = [rating_tokens(layout)[level - 1]]
    else:
        if card.task is Task.QUALITY_AWARE:
            options = replace(options, quality=PREDICTED)
        prompt = build_prompt(target.figure, target.profiles, layout, options, len(caption.split()))
        answer = answer_tokens(caption, level if options.quality else None, layout)[:caption_tokens]
    return Sample(prompt.tokens, answer, [crops[png] for png in prompt.images], rating)


def _check_image(png: bytes, path: Path) -> None:
    """Better now than hours into the run."""
    try:
        with Image.open(io.BytesIO(png)) as image:
            image.verify()
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(str(path), "the crop is damaged, or is not an image") from error


@dataclass(frozen=True)
class Collator:
    """Makes the arguments of `Learner.forward`."""

    learner: Learner
    cache: FeatureCache | None

    def __call__(self, samples: Sequence[Sample]) -> dict[str, Any]:
        layout = self.learner.layout
        tokens, positions, labels, images = [], [], [], []
        for sample in samples:
            seen, pngs = [*sample.prompt, *sample.answer[:-1]], [crop.read_bytes() for crop in sample.crops]
            tokens.append(torch.tensor(seen))
            labels.append(torch.tensor([NO_LABEL] * (len(sample.prompt) - 1) + [*sample.answer]))
            places = layout.positions(seen, pngs) if isinstance(layout, SpatialLayout) else range(len(seen))
            positions.append(torch.tensor(places))
            images += pngs
        batch: dict[str, Any] = {
            "tokens": pad_sequence(tokens, batch_first=True, padding_value=layout.end_token),
            "positions": pad_sequence(positions, batch_first=True),
            "labels": pad_sequence(labels, batch_first=True, padding_value=NO_LABEL),
        }
        if samples[0].rating:
            batch["ratings"] = torch.tensor([sample.rating for sample in samples])
        if self.cache:
            return batch | {"features": [self.cache.read(png) for png in images]}
        return batch | {"pixels": [self.learner.pixels(png) for png in images]}
