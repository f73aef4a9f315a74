import gc

import pytest

from tests.datasets import write_dataset
from tests.training.parts import RATINGS, square, squares


@pytest.fixture(autouse=True)
def quick_collections():
    """The Trainer collects garbage at each start, which takes longer than a tiny run if it visits all of torch."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    splits = {"train": squares([0, 2, 4, 6]), "val": squares([1]), "test": squares([3])}
    return write_dataset(tmp_path_factory.mktemp("squares"), splits).folder


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    """An image of each colour that is in no split."""
    folder = tmp_path_factory.mktemp("unseen")
    for colour in RATINGS:
        (folder / f"{colour}.png").write_bytes(square(colour, 5))
    return folder


@pytest.fixture(scope="session")
def tiny(parts, tiny_model, tiny_qwen):
    """For each recipe, the keys that make it tiny."""
    capnet = {"warmup_steps": 0, "batch_size": 6, "learning_rate": 5e-3, "max_steps": 60, "eval_steps": 30}
    vit = capnet | {"encoder": parts / "vit", "image_size": 32, "decoder": parts / "gpt2"}
    words = {"encoder": parts / "resnet", "image_size": 32, "width": 32, "layers": 1, "heads": 2, "feed_forward": 64}
    vlm = {"base": tiny_qwen, "batch_size": 3, "learning_rate": 5e-3, "max_steps": 60, "eval_steps": 60}
    return {
        "capnet-baseline": capnet | words,
        "vit-gpt2": vit,
        "vit-bert": vit | {"decoder": parts / "bert"},
        "vit-roberta": vit | {"decoder": parts / "roberta"},
        "vit-gpt2-384": capnet | {"encoder": parts / "vit-384", "decoder": parts / "gpt2"},
        "vit-gpt2-ocr": vit | {"image_size": 48},
        "personalized": vlm,
        "quality-aware": vlm,
        "evaluator": vlm | {"negatives": 0},
    }
