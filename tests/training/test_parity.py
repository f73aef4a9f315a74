"""A CapNet starts as the published models that it is made of, and a checkpoint runs as the model that was trained."""

import io

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

from capcli.checking.rating_prompt import rating_tokens
from capcli.models.families import load_layout
from capcli.pipeline.loading import plan_model
from capcli.runtime.choice import Chooser, Rules
from capcli.runtime.engine import forced_logits
from capcli.runtime.options import Precision, RunOptions, Runtime
from capcli_training.learners.learner import NO_LABEL
from capcli_training.recipes.recipe import Recipe
from capcli_training.trainer.samples import Collator, build_samples
from tests.datasets import write_dataset
from tests.helpers import make_png
from tests.tiny_models import learner_for
from tests.training.parts import squares

pytestmark = pytest.mark.usefixtures("without_gradients")


@pytest.fixture
def without_gradients():
    with torch.no_grad():
        yield


def picture(png):
    return Image.open(io.BytesIO(png))


@pytest.mark.parametrize("size", [32, 64])
def test_the_vit_is_transformers_own_also_with_interpolated_positions(size, tiny, parts):
    learner, png = learner_for("vit-gpt2", **tiny["vit-gpt2"] | {"image_size": size}), make_png()
    pixels = transformers.ViTImageProcessorPil(size=size)(picture(png), return_tensors="pt")
    wanted = transformers.ViTModel.from_pretrained(parts / "vit")(**pixels, interpolate_pos_encoding=True)
    torch.testing.assert_close(learner.encode([learner.pixels(png)])[0], wanted.last_hidden_state[0], atol=1e-4, rtol=0)


def test_the_resnet_is_transformers_own_on_imagenets_crop(tiny, parts):
    from torchvision import transforms

    learner = learner_for("capnet-baseline", **tiny["capnet-baseline"] | {"image_size": 224})
    png = make_png(640, 320)
    normalize = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    usual = transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), transforms.ToTensor(), normalize])
    pixels = learner.pixels(png)
    image = pixels[0].reshape(3, 224, 224)
    torch.testing.assert_close(image, usual(picture(png)), atol=0.02, rtol=0)  # One grey level is 0.018.
    wanted = transformers.ResNetModel.from_pretrained(parts / "resnet")(image[None]).last_hidden_state
    torch.testing.assert_close(learner.encode([pixels])[0], wanted[0].flatten(1).T)


@pytest.mark.parametrize("name", ["gpt2", "bert", "roberta"])
def test_the_decoder_is_transformers_own_with_cross_attention(name, tiny, parts):
    decoder = learner_for(f"vit-{name}", **tiny[f"vit-{name}"]).network.decoder
    causal = {} if name == "gpt2" else {"is_decoder": True}
    theirs = transformers.AutoModelForCausalLM.from_pretrained(parts / name, add_cross_attention=True, **causal)
    for weight_name, weight in theirs.named_parameters():
        if "crossattention" in weight_name and "LayerNorm" not in weight_name:
            weight.zero_()
    tokens, memory = torch.tensor([[2, 4, 7, 5, 9, 10]]), torch.randn(1, 5, 32)
    wanted = theirs(tokens, encoder_hidden_states=memory).logits
    torch.testing.assert_close(decoder.logits(decoder(tokens, memory)), wanted, atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("name", "base", "method"),
    [
        ("capnet-baseline", None, None),
        ("vit-bert", None, None),
        ("vit-gpt2-ocr", None, None),
        ("quality-aware", "tiny_model", "lora"),
        ("quality-aware", "tiny_qwen", "lora"),
        ("evaluator", "tiny_model", "full"),
        ("personalized", "tiny_qwen", "full"),
    ],
)
def test_a_checkpoint_gives_the_logits_of_the_model_that_was_trained(name, base, method, tiny, tmp_path, request):
    keys = {"base": request.getfixturevalue(base), "method": method, "prompt_tokens": 1024} if base else {}
    learner = learner_for(name, **tiny[name] | keys)
    for weight in learner.trainable().values():
        weight += 0.05 * torch.randn_like(weight)
    learner.save(tmp_path)
    learner.card.write(tmp_path)
    # One paper, so that prompts have profiles, and rows of a batch differ in their images and lengths.
    figures = [
        squares([0], document="paper", png=make_png(60 + 50 * row, 70, row), ocr=("red",) * row)[row]
        for row in range(3)
    ]
    dataset = write_dataset(tmp_path / "data", {"train": figures})
    samples = build_samples(dataset, dataset.examples("train"), learner, Recipe())
    batch = Collator(learner, None)(samples)
    states = learner.states(batch["tokens"], batch["positions"], learner.encode(batch["pixels"]))
    trained = learner.logits(states[batch["labels"] != NO_LABEL])

    model = plan_model(str(tmp_path), RunOptions(Runtime.TORCH, precision=Precision.FP32, threads=1)).load()
    images = [[crop.read_bytes() for crop in each.crops] for each in samples]
    rows = zip(samples, images, strict=True)
    run = forced_logits(model.backend, model.layout, [(row.prompt, pngs, row.answer) for row, pngs in rows])
    np.testing.assert_allclose(run, trained, atol=2e-4)
    answers = torch.tensor([token for each in samples for token in each.answer])
    loss = torch.nn.functional.cross_entropy(torch.from_numpy(run), answers)
    if name == "evaluator":
        chances = torch.from_numpy(run[:, rating_tokens(model.layout)]).softmax(dim=1)
        at_most = torch.tensor([[min(max(level + 1 - each.rating, 0), 1) for level in range(1, 6)] for each in samples])
        loss = 5 * torch.nn.functional.binary_cross_entropy(chances.cumsum(dim=1)[:, :5], at_most.float())
    assert learner(**batch)["loss"].item() == pytest.approx(loss.item(), abs=1e-4)


def test_the_baseline_takes_its_best_known_word_over_the_unknown_one(tiny_resnet):
    layout = load_layout(tiny_resnet)
    unknown, square = layout.encode_text("zebra square")
    logits = np.zeros(layout.image_token, np.float32)
    logits[[unknown, square]] = 2, 1
    assert layout.decode([Chooser(layout)(logits, [], Rules(is_caption=True))]) == "square"
