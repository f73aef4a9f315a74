import os
import sys
from functools import partial
from pathlib import Path

import pytest
from hypothesis import settings

from capcli.models.cache import cache_folder
from capcli.runtime.gpu import has_nvidia_gpu
from tests import tiny_models
from tests.chat_server import KEY, serve
from tests.readers import reusing_readers
from tests.sharing import made_once, shared_folder
from tests.training.parts import save_parts

# Container images often set this, and then each of the tests' many processes compiles its imports anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Idle threads would spin on the cores that the other test processes need.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
USERS_CACHE = cache_folder()
# Tests that rate name an evaluator of their own.
os.environ["CAPCLI_EVALUATOR"] = "none"
# No test may reach a model that its user has chosen.
os.environ.pop("CAPCLI_MODEL", None)
# What a command prints must not depend on how busy the machine is.
os.environ["CAPCLI_PROGRESS_SECONDS"] = "3600"
if not has_nvidia_gpu():
    os.environ["TRITON_INTERPRET"] = "1"

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def export_cache():
    """Keeps the tests' exports out of the user's cache."""
    os.environ["CAPCLI_CACHE"] = str(shared_folder() / "cache")
    return shared_folder() / "cache"


@pytest.fixture(scope="session", autouse=True)
def readers():
    yield from reusing_readers()


@pytest.fixture
def as_installed(monkeypatch):
    """The bundled models, from the cache that the README's first command fills."""
    monkeypatch.setenv("CAPCLI_CACHE", str(USERS_CACHE))
    monkeypatch.delenv("CAPCLI_EVALUATOR")


@pytest.fixture(scope="session")
def example_pdf():
    return Path(__file__).parents[1] / "examples" / "paper.pdf"


@pytest.fixture(scope="session")
def tiny_model():
    return made_once("tiny-smolvlm", tiny_models.save_smolvlm)


@pytest.fixture(scope="session")
def tiny_qwen():
    return made_once("tiny-qwen", tiny_models.save_qwen)


@pytest.fixture(scope="session")
def parts():
    return made_once("parts", save_parts)


@pytest.fixture(scope="session")
def tiny_capnet(parts):
    keys = {"encoder": parts / "vit", "decoder": parts / "gpt2", "image_size": 32}
    return made_once("tiny-capnet", partial(tiny_models.save_random, recipe="vit-gpt2-ocr", **keys))


@pytest.fixture(scope="session")
def tiny_resnet(parts):
    keys = {"encoder": parts / "resnet", "width": 32, "layers": 1, "heads": 2, "feed_forward": 64, "image_size": 32}
    return made_once("tiny-resnet", partial(tiny_models.save_random, recipe="capnet-baseline", **keys))


@pytest.fixture(scope="session")
def tiny_evaluator(tiny_model):
    return made_once("tiny-evaluator", partial(tiny_models.save_random, recipe="evaluator", base=tiny_model, layers=1))


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("CAPCLI_API_KEY", KEY)
    with serve() as api:
        yield api
