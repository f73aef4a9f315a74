import os
from pathlib import Path

import pytest
from hypothesis import settings

from capcli.runtime.gpu import has_nvidia_gpu
from tests import tiny_models
from tests.chat_server import KEY, serve
from tests.training.parts import save_parts

# Idle threads would spin on the cores that the other test processes need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
# Tests that rate name an evaluator of their own.
os.environ["CAPCLI_EVALUATOR"] = "none"
if not has_nvidia_gpu():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def export_cache(tmp_path_factory):
    """Keeps the tests' exports out of the user's cache."""
    folder = tmp_path_factory.mktemp("cache")
    os.environ["CAPCLI_CACHE"] = str(folder)
    return folder


@pytest.fixture(scope="session")
def example_pdf():
    return Path(__file__).parents[1] / "examples" / "paper.pdf"


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    return tiny_models.save_smolvlm(tmp_path_factory.mktemp("tiny-smolvlm"))


@pytest.fixture(scope="session")
def tiny_qwen(tmp_path_factory):
    return tiny_models.save_qwen(tmp_path_factory.mktemp("tiny-qwen"))


@pytest.fixture(scope="session")
def parts(tmp_path_factory):
    return save_parts(tmp_path_factory.mktemp("parts"))


@pytest.fixture(scope="session")
def tiny_capnet(tmp_path_factory, parts):
    keys = {"encoder": parts / "vit", "decoder": parts / "gpt2"}
    return tiny_models.save_random(tmp_path_factory.mktemp("tiny-capnet"), "vit-gpt2-ocr", image_size=32, **keys)


@pytest.fixture(scope="session")
def tiny_resnet(tmp_path_factory, parts):
    keys = {"encoder": parts / "resnet", "width": 32, "layers": 1, "heads": 2, "feed_forward": 64}
    return tiny_models.save_random(tmp_path_factory.mktemp("tiny-resnet"), "capnet-baseline", image_size=32, **keys)


@pytest.fixture(scope="session")
def tiny_evaluator(tmp_path_factory, tiny_model):
    return tiny_models.save_random(tmp_path_factory.mktemp("tiny-evaluator"), "evaluator", base=tiny_model, layers=1)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CAPCLI_API_KEY", KEY)
    with serve() as api:
        yield api
