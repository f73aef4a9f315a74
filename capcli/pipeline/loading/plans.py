"""A model with every `auto` decided. A plan is small, and can be sent to another machine to load there."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from capcli.captioning.options import DEFAULT_CAPTION_TOKENS, PromptOptions, PromptSettings
from capcli.errors import UnavailableError
from capcli.models.card import Card
from capcli.models.families import load_layout
from capcli.models.source import BUILT_IN, DEFAULT_BASE, ModelSource
from capcli.runtime.cores import available_cores
from capcli.runtime.manifest import Manifest
from capcli.runtime.options import Device, Precision, Runtime
from capcli.runtime.providers import Address

if TYPE_CHECKING:
    from capcli.captioning.endpoint import Endpoint
    from capcli.captioning.writer import LoadedModel
    from capcli.models.layout import Layout
    from capcli.runtime.backend import Backend

# Fewer papers than this cannot keep two batches full.
MIN_PAPERS_FOR_TWO_LANES = 4
# Room for the level that a quality-aware model writes before its caption.
OPENING_TOKENS = 16
# Room for the prompts that an export is checked with.
MIN_ENGINE_TOKENS = 384


@dataclass(frozen=True)
class ModelPlan:
    source: ModelSource
    card: Card
    runtime: Runtime
    device: Device
    precision: Precision
    threads: int | None
    batch_size: int
    is_export: bool = False
    lanes: int = 1
    instructed: bool = False
    """Whether it is large enough to follow instructions, and has not been trained to a prompt instead."""

    @property
    def runtime_name(self) -> str:
        return self.runtime.value

    @property
    def figures_at_once(self) -> int:
        return self.batch_size * self.lanes

    def for_papers(self, count: int) -> Self:
        """With the CPU's threads and the batch split into two lanes, where there is work for both."""
        can_split = (self.runtime, self.device) == (Runtime.ONNX, Device.CPU) and self.thread_count() % 2 == 0
        if not can_split or count < MIN_PAPERS_FOR_TWO_LANES or self.batch_size < 2:
            return self
        return replace(self, lanes=2, batch_size=self.batch_size // 2)

    def prompt_options(self, asked: PromptOptions) -> PromptSettings:
        return asked.for_model(self.card, self.source.name, instructed=self.instructed)

    def thread_count(self) -> int:
        return self.threads or available_cores()

    def folder(self) -> Path:
        """What the runtime loads."""
        if self.is_export or self.runtime is Runtime.TORCH:
            return self.source.folder()
        from capcli_export.cache import ensure_export

        if self.runtime is Runtime.ONNX:
            return ensure_export(self.source, self.precision)
        from capcli_export.engine_target import choose_target

        tokens = engine_tokens(self.source.folder(), None, DEFAULT_CAPTION_TOKENS)
        return ensure_export(self.source, self.precision, choose_target(None, self.precision, self.batch_size, tokens))

    def load(self) -> "LoadedModel":
        from capcli.captioning.kinds import KindReader
        from capcli.captioning.writer import LoadedModel

        folder = self.folder()
        layout = load_layout(folder)
        backend = self._backend(folder, layout)
        model = LoadedModel(self.source.name, self.runtime_name, layout, backend, self.batch_size, self.lanes)
        if self.card.alt_text and self.card.base == BUILT_IN[DEFAULT_BASE]:
            model = replace(model, kinds=KindReader.bundled())
        if self.runtime is Runtime.TENSORRT and (engines := Manifest.read(folder).engines):
            model = replace(model, max_tokens=engines.tokens)
        if self.device is Device.CPU:
            return model
        from capcli.runtime.cuda.batch import DeviceBatch

        return replace(model, batch_type=DeviceBatch)

    def _backend(self, folder: Path, layout: "Layout") -> "Backend":
        threads = self.thread_count() // self.lanes
        if self.runtime is Runtime.TORCH:
            from capcli.runtime.torch_backend import TorchBackend

            return TorchBackend(folder, layout.shape, self.device, threads, self.precision)
        if self.device is Device.CPU:
            from capcli.runtime.onnx_backend import OnnxBackend

            return OnnxBackend(folder, layout.shape, threads, widen=self.precision in (Precision.FP16, Precision.BF16))
        if self.runtime is Runtime.ONNX:
            import torch

            from capcli.runtime.cuda.onnx import OnnxCudaBackend

            return OnnxCudaBackend(folder, layout, self.precision, torch.device("cuda"))
        from capcli.runtime.cuda.tensorrt import TensorRtBackend
        from capcli.runtime.tensorrt_library import library_for

        manifest = Manifest.read(folder)
        if manifest.engines is None:
            raise UnavailableError(f"{folder} holds no engines")
        return TensorRtBackend(folder, layout, self.precision, manifest.engines, library_for(folder, manifest))


@dataclass(frozen=True)
class EndpointPlan:
    """A model that another program runs. The source's revision is its name there."""

    source: ModelSource
    address: Address
    batch_size: int
    card = Card()
    runtime_name = "endpoint"
    device = Device.CPU
    precision = Precision.AUTO

    @property
    def figures_at_once(self) -> int:
        return self.batch_size

    def for_papers(self, count: int) -> Self:
        return self

    def prompt_options(self, asked: PromptOptions) -> PromptSettings:
        return asked.for_model(self.card, self.source.name, instructed=True)

    def load(self) -> "Endpoint":
        from capcli.captioning.endpoint import Endpoint
        from capcli.runtime.chat import ChatClient

        return Endpoint(self.source.name, ChatClient(self.address), self.batch_size)


Plan = ModelPlan | EndpointPlan


def engine_tokens(checkpoint: Path, prompt_tokens: int | None, max_tokens: int) -> int:
    """The length of KV cache that TensorRT engines are built with."""
    layout = load_layout(checkpoint)
    prompt = prompt_tokens or Card.read(checkpoint).prompt_tokens or layout.prompt_tokens
    tokens = max(prompt + max_tokens + OPENING_TOKENS, MIN_ENGINE_TOKENS)
    # A round length keeps each slot at an address that TensorRT takes.
    return min(tokens + (layout.shape.memory_tokens - tokens) % 16, layout.shape.max_tokens)
