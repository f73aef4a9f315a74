"""transformers' own `generate`: what capcli's loop must agree with, and beat."""

import io
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from torch.nn.utils.rnn import pad_sequence

from capcli.errors import UnavailableError
from capcli.models.capnet.config import CapNetConfig, VitConfig
from capcli.models.families import family_of, load_layout
from capcli.models.weights import adapter_base
from capcli.runtime.batch import Request
from capcli.runtime.options import Device


class Reference:
    """A chat model. Of a LoRA checkpoint, its base is run, which takes as long as the merged model."""

    def __init__(self, folder: Path, dtype: str, device: Device) -> None:
        self._layout = load_layout(folder)
        self._model = self._load(folder, dtype).to(device.value).eval()
        self.seconds: dict[str, float] = defaultdict(float)
        self._mark, self._steps = 0.0, 0
        # On a GPU, each reading of the clock would have to wait for it.
        if device is Device.CPU:
            self._vision().register_forward_hook(lambda *_: self._lap("vision"))
            self._model.get_output_embeddings().register_forward_hook(lambda *_: self._lap_decoder())

    def generate(self, requests: Sequence[Request], *, exactly: bool = False) -> list[list[int]]:
        """Greedy tokens, in one batch. With `exactly`, the end token is held back until the limit."""
        self._mark, self._steps = time.perf_counter(), 0
        end, limit = self._layout.end_token, max(each.max_new_tokens for each in requests)
        prompts = [torch.tensor(self._tokens(each.tokens)) for each in requests]
        tokens = pad_sequence(prompts, batch_first=True, padding_value=end, padding_side="left")
        mask = pad_sequence(list(map(torch.ones_like, prompts)), batch_first=True, padding_side="left")
        pictures = [[Image.open(io.BytesIO(png)).convert("RGB") for png in each.images] for each in requests]
        inputs = transformers.BatchFeature(self._inputs(tokens, mask, pictures))
        output = self._model.generate(
            **inputs.to(self._model.device, self._model.dtype),
            do_sample=False,
            max_new_tokens=limit,
            min_new_tokens=limit if exactly else 0,
            eos_token_id=end,
            pad_token_id=end,
        )
        written: list[list[int]] = output[:, tokens.shape[1] :].tolist()
        return written

    def _load(self, folder: Path, dtype: str) -> Any:
        while base := adapter_base(folder):
            folder = base
        return transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype, use_safetensors=True)

    def _vision(self) -> Any:
        return self._model.model.connector

    def _tokens(self, tokens: Sequence[int]) -> Sequence[int]:
        """transformers' SmolVLM takes only squares."""
        config, image = self._model.config, self._layout.image_token
        square = (config.vision_config.image_size // config.vision_config.patch_size // config.scale_factor) ** 2
        return [each for token, run in groupby(tokens) for each in ([image] * square if token == image else run)]

    def _inputs(self, tokens: torch.Tensor, mask: torch.Tensor, pictures: list[list[Image.Image]]) -> dict[str, Any]:
        inputs = {"input_ids": tokens, "attention_mask": mask}
        if any(pictures):
            size = {"longest_edge": self._model.config.vision_config.image_size}
            processor: Any = transformers.Idefics3ImageProcessorPil
            one_view = processor(do_resize=False, do_image_splitting=False, max_image_size=size)
            inputs["pixel_values"] = one_view(pictures, return_tensors="pt")["pixel_values"]
        return inputs

    def _lap_decoder(self) -> None:
        self._lap("decode" if self._steps else "prefill")
        self._steps += 1

    def _lap(self, stage: str) -> None:
        now = time.perf_counter()
        self.seconds[stage] += now - self._mark
        self._mark = now


class QwenReference(Reference):
    def _vision(self) -> Any:
        return self._model.model.visual

    def _tokens(self, tokens: Sequence[int]) -> Sequence[int]:
        return tokens

    def _inputs(self, tokens: torch.Tensor, mask: torch.Tensor, pictures: list[list[Image.Image]]) -> dict[str, Any]:
        inputs = {"input_ids": tokens, "attention_mask": mask}
        if any(pictures):
            counts, area = self._layout.patch_counts, self._model.config.vision_config.patch_size**2
            processor: Any = transformers.Qwen2VLImageProcessorPil
            sized = processor(size={"shortest_edge": counts[0] * area, "longest_edge": counts[-1] * area})
            inputs |= sized([picture for row in pictures for picture in row], return_tensors="pt")
            inputs["mm_token_type_ids"] = (tokens == self._layout.image_token).int()
        return inputs


class CapNetReference(Reference):
    """transformers' encoder-decoder of the same sizes. Its weights are random, which does not change its speed."""

    def _load(self, folder: Path, dtype: str) -> Any:
        config = CapNetConfig.read(folder)
        vit, text = config.encoder, config.decoder
        if not isinstance(vit, VitConfig) or text.style == "words":
            raise UnavailableError("transformers has no model like the ResNet baseline to compare it with")
        seeing, writing = (
            {"hidden_size": each.layer.width, "num_hidden_layers": each.layers, "num_attention_heads": each.layer.heads}
            for each in (vit, text)
        )
        seeing |= {
            "intermediate_size": vit.layer.inner_size,
            "image_size": vit.image_size,
            "patch_size": vit.patch_size,
        }
        writing |= {"vocab_size": text.vocabulary, "max_position_embeddings": text.positions}
        writing["n_inner" if text.style == "gpt2" else "intermediate_size"] = text.layer.inner_size
        encoder, decoder = (
            transformers.AutoConfig.for_model(kind, **sizes) for kind, sizes in (("vit", seeing), (text.style, writing))
        )
        pair = transformers.VisionEncoderDecoderConfig.from_encoder_decoder_configs(encoder, decoder)
        model: Any = transformers.VisionEncoderDecoderModel(pair)
        model.generation_config.decoder_start_token_id = text.start_token
        return model.to(getattr(torch, dtype))

    def _vision(self) -> Any:
        return self._model.encoder

    def _tokens(self, tokens: Sequence[int]) -> Sequence[int]:
        return tokens[self._layout.shape.memory_tokens :]

    def _inputs(self, tokens: torch.Tensor, mask: torch.Tensor, pictures: list[list[Image.Image]]) -> dict[str, Any]:
        processor: Any = transformers.ViTImageProcessorPil
        pixels = processor(size=self._model.config.encoder.image_size)(
            [row[0] for row in pictures], return_tensors="pt"
        )
        return {"decoder_input_ids": tokens, "decoder_attention_mask": mask, **pixels}


def load_reference(folder: Path, dtype: str, device: Device, threads: int) -> Reference:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(threads)
    kind = {"smolvlm": Reference, "qwen": QwenReference, "capnet": CapNetReference}[family_of(folder).package]
    return kind(folder, dtype, device)
