import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests import tiny_models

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
