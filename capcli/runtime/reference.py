"""transformers' own `generate` on SmolVLM: what capcli's loop must agree with, and beat."""

import io
import time
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, Idefics3ImageProcessorPil
from transformers.utils import logging

from capcli.models.families import load_layout
from capcli.runtime.options import Device


class Reference:
    def __init__(self, folder: Path, dtype: str, device: Device, threads: int) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        torch.set_num_threads(threads)
        self._end_token = load_layout(folder).end_token
        self._model: Any = AutoModelForImageTextToText.from_pretrained(folder, dtype=dtype, use_safetensors=True)
        self._model.to(device.value).eval()
        size = {"longest_edge": self._model.config.vision_config.image_size}
        self._processor: Any = Idefics3ImageProcessorPil(do_resize=False, do_image_splitting=False, max_image_size=size)
        self.seconds: dict[str, float] = defaultdict(float)
        self._mark = 0.0
        self._model.model.connector.register_forward_hook(lambda *_: self._lap("vision"))
        self._model.lm_head.register_forward_hook(lambda *_: self._lap_decoder())
        self._steps = 0

    def generate(
        self, tokens: Sequence[int], images: Sequence[bytes], limit: int, *, exactly: bool = False
    ) -> list[int]:
        """Greedy tokens. With `exactly`, the end token is held back until the limit."""
        self._mark, self._steps = time.perf_counter(), 0
        prompt = torch.tensor([tokens], device=self._model.device)
        inputs = {"input_ids": prompt, "attention_mask": torch.ones_like(prompt)}
        if images:
            pictures = [Image.open(io.BytesIO(png)).convert("RGB") for png in images]
            pixels = self._processor([pictures], return_tensors="pt")["pixel_values"]
            inputs["pixel_values"] = pixels.to(self._model.device, self._model.dtype)
        output = self._model.generate(
            **inputs,
            do_sample=False,
            max_new_tokens=limit,
            min_new_tokens=limit if exactly else 0,
            eos_token_id=self._end_token,
        )
        written: list[int] = output[0, len(tokens) :].tolist()
        return written

    def _lap_decoder(self) -> None:
        self._lap("decode" if self._steps else "prefill")
        self._steps += 1

    def _lap(self, stage: str) -> None:
        if self._model.device.type == "cuda":
            torch.cuda.synchronize()
        now = time.perf_counter()
        self.seconds[stage] += now - self._mark
        self._mark = now
