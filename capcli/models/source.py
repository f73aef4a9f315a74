"""Where a model's files are, and which version they are. Naming a model loads nothing."""

import hashlib
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from capcli.errors import UnavailableError
from capcli.models import bundled
from capcli.models.card import CARD_FILE, Card

DEFAULT_MODEL = "small"
DEFAULT_EVALUATOR = "evaluator"
BUNDLED = (DEFAULT_MODEL, DEFAULT_EVALUATOR)
DEFAULT_BASE = "small-base"
# A hub id, and after an @ the commit that it is pinned to.
BUILT_IN = {
    DEFAULT_BASE: "HuggingFaceTB/SmolVLM-500M-Instruct@753c1752602b5e739af7a7fa6947a635051897a3",
    "qwen": "Qwen/Qwen2.5-VL-7B-Instruct",
}
HUB_ID = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>\S+))?")
COMMIT = re.compile(r"[0-9a-f]{40}")
MODEL_FILES = ["config.json", "tokenizer.json", CARD_FILE, "adapter_config.json", "*.index.json", "*.safetensors"]


@dataclass(frozen=True)
class ModelSource:
    name: str
    """As the user gave it."""
    location: str
    """A hub id, or a folder's absolute path."""
    revision: str
    """The hub's commit, or a fingerprint of the folder's files."""
    is_local: bool

    @property
    def reference(self) -> str:
        """A name that finds the same files again."""
        return self.location if self.is_local else self.identity

    @property
    def identity(self) -> str:
        """Changes with the files."""
        return f"{self.location}@{self.revision}"

    def description(self) -> Path:
        """A folder with the model's config and card. Its weights need not be there."""
        if self.is_local:
            return Path(self.location)
        from huggingface_hub import hf_hub_download

        folder = _fetch_config(self.location, self.revision).parent
        # Most models have no card. The hub's cache remembers that, and does not ask again.
        with suppress(UnavailableError), _hub(self.location):
            hf_hub_download(self.location, CARD_FILE, revision=self.revision)
        return folder

    def folder(self) -> Path:
        """The model's files, downloaded if need be."""
        if self.is_local:
            return Path(self.location)
        from huggingface_hub import snapshot_download

        with _hub(self.location):
            return Path(snapshot_download(self.location, revision=self.revision, allow_patterns=MODEL_FILES))


class BundledSource(ModelSource):
    """An adapter that comes with capcli. Its location is its name, and its revision a hash of its files."""

    @property
    def reference(self) -> str:
        return self.location

    @property
    def card(self) -> Card:
        return Card.read(bundled.BUNDLED / self.location)

    def description(self) -> Path:
        return self.folder()

    def folder(self) -> Path:
        folder = bundled.checkpoint_folder(self.location, self.revision)
        if not folder.is_dir():
            bundled.assemble(self.location, find_model(self.card.base or "").folder(), folder)
        return folder


def find_model(name: str) -> ModelSource:
    """A built-in name, a folder, or a hub id with an optional `@revision`."""
    if name in BUNDLED:
        return BundledSource(name, name, bundled.adapter_revision(name), is_local=False)
    folder = Path(name).expanduser()
    if name not in BUILT_IN and folder.is_dir():
        if not (folder / "config.json").is_file():
            raise UnavailableError(f"{name} is not a model folder: it has no config.json")
        return ModelSource(name, str(folder.resolve()), _fingerprint(folder), is_local=True)
    hub_id = HUB_ID.fullmatch(BUILT_IN.get(name, name))
    if hub_id is None:
        known = ", ".join([*BUNDLED, *BUILT_IN])
        raise UnavailableError(
            f"model {name} is not a folder, a hub id (owner/name) or a built-in name ({known}); "
            "a model behind an API is a URL, or ollama:NAME, openai:NAME, gemini:NAME or anthropic:NAME"
        )
    repository, revision = hub_id["repository"], hub_id["revision"] or "main"
    if not COMMIT.fullmatch(revision):
        # The hub's cache keeps each file in a folder named after its commit, and answers when offline.
        revision = _fetch_config(repository, revision).parent.name
    return ModelSource(name, repository, revision, is_local=False)


def _fetch_config(repository: str, revision: str) -> Path:
    from huggingface_hub import hf_hub_download

    with _hub(repository):
        return Path(hf_hub_download(repository, "config.json", revision=revision))


def _fingerprint(folder: Path) -> str:
    """From sizes and times: reading gigabytes of weights on every run would be slow."""
    files = [(file.name, file.stat()) for file in sorted(folder.iterdir()) if file.suffix in (".json", ".safetensors")]
    listing = [(name, status.st_size, status.st_mtime_ns) for name, status in files]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()[:16]


@contextmanager
def _hub(repository: str) -> Iterator[None]:
    from huggingface_hub import logging
    from huggingface_hub.utils.tqdm import disable_progress_bars

    with ExitStack() as stack:
        # The hub's client logs every retry. If they all fail, one line says so.
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if not sys.stderr.isatty():
            stack.enter_context(disable_progress_bars())
        try:
            yield
        except Exception as error:  # The hub's errors, its HTTP client's and the disk's share no base class.
            reason = (str(error).strip() or type(error).__name__).splitlines()[0]
            raise UnavailableError(
                f"{repository} is not a local folder, and could not be downloaded ({reason}). Without a network, "
                f"run `hf download {repository} --local-dir FOLDER` elsewhere and pass --model FOLDER"
            ) from error
