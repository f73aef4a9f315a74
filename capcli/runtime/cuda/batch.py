"""A batch that lives on the GPU. The CPU queues work, and looks at the tokens only every few steps."""

import math
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache, partial

import torch
from torch import Tensor

from capcli.models.layout import Layout, SpatialLayout
from capcli.runtime.backend import Capture
from capcli.runtime.batch import REMEMBERED_IMAGES, Batch, Request, Row
from capcli.runtime.cores import available_cores
from capcli.runtime.cuda.choose import DeviceChooser
from capcli.runtime.cuda.patchify import Unpacked, pack, patchify, unpack
from capcli.runtime.cuda.replay import Replayed
from capcli.runtime.tensors import TensorBackend

# A finished row idles for half of this on average, and each look leaves the GPU without work for a moment.
STEPS_PER_LOOK = 4
# Attention reads the cache up to a multiple of this, so that few graphs are needed.
LENGTH_STEP = 128
# Of the free memory. The rest is for a prefill's activations, the graphs and an evaluator.
CACHE_SHARE = 0.6


def free_bytes(device: torch.device) -> float:
    if device.type != "cuda":
        return math.inf
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


class DeviceBatch(Batch):
    """Every step has the same shapes and addresses, so it replays as a CUDA graph: free rows are computed too.

    On CPU tensors, which is how tests run it, there are no streams or graphs and Triton must be interpreted.
    """

    backend: TensorBackend
    memory_errors = (torch.OutOfMemoryError,)

    def __init__(self, backend: TensorBackend, layout: Layout, size: int, capacity: int) -> None:
        row_bytes = math.prod(layout.shape.cache(1, capacity)) * backend.dtype.itemsize
        size = max(1, int(min(size, CACHE_SHARE * free_bytes(backend.device) / row_bytes - 1)))
        super().__init__(backend, layout, size, capacity)
        self.lookahead, device = size, backend.device
        # Prompts are prefilled into a slot of their own and copied, so that prefill has fixed addresses too.
        slots = backend.allocate(size + 1, capacity)
        self._all, self._slots, self._spare = slots, slots[:size], slots[size:]
        self._chooser = DeviceChooser(layout, size, capacity, device)
        axes = layout.positions([layout.end_token], []).shape[1:] if isinstance(layout, SpatialLayout) else ()
        self._prompt_ends = torch.zeros(size, 1, *axes, dtype=torch.int64, device=device)
        self._rows: dict[int, Row] = {}
        self._features: dict[bytes, Tensor] = {}
        threads = ThreadPoolExecutor(available_cores())
        self._unpacking = lru_cache(2 * size + REMEMBERED_IMAGES)(lambda png: threads.submit(unpack, layout.view(png)))

        self._work = self._uploads = None
        self._encode: Callable[..., Tensor] = backend.encode_image
        # Bound methods would make a cycle, and keep the cache and the graphs until some later collection.
        self._prefill: Callable[..., Tensor] = partial(DeviceBatch._prefill_spare, weakref.proxy(self))
        self._step: Callable[..., None] = partial(DeviceBatch._decode_all, weakref.proxy(self))
        if device.type == "cuda":
            torch.cuda.synchronize()
            self._work, self._uploads = torch.cuda.Stream(), torch.cuda.Stream()
            if backend.capture is not Capture.NONE:
                self._step = Replayed(self._step, backend.may_record)
            if backend.capture is Capture.ALL:
                self._encode = Replayed(self._encode, backend.may_record)
                self._prefill = Replayed(self._prefill, backend.may_record)

    def __len__(self) -> int:
        return len(self._rows)

    def start(self, requests: Sequence[Request], upcoming: Sequence[Request]) -> list[Row]:
        wanted = dict.fromkeys(png for request in requests for png in request.images)
        unpacking = [self._unpacking(png) for png in wanted if png not in self._features]
        for png in (png for request in upcoming for png in request.images if png not in self._features):
            self._unpacking(png)
        with torch.cuda.stream(self._work):
            self._encode_images(unpacking)
            for request, slot in zip(requests, sorted(set(range(self.size)) - set(self._rows)), strict=False):
                row, embeddings = self.prepare(request, [self._features[png] for png in request.images], self._spare)
                self._rows[slot] = row
                positions = self.backend.upload(row.positions[None])
                logits = self._prefill(embeddings, positions)
                self._all.move(self.size, slot, len(row.positions))
                self._prompt_ends[slot] = positions[0, -1]
                self._chooser.begin(slot, request)
                self._chooser.choose(logits, slot)
        self._features = dict(list(self._features.items())[-REMEMBERED_IMAGES:])
        return []

    def advance(self) -> list[Row]:
        longest = max(len(row.positions) + row.request.max_new_tokens for row in self._rows.values())
        with torch.cuda.stream(self._work):
            for _ in range(STEPS_PER_LOOK):
                self._step(-(-longest // LENGTH_STEP) * LENGTH_STEP)
            stopped = self._chooser.finished()
        finished = {slot: self._rows.pop(slot) for slot in stopped if slot in self._rows}
        for slot, row in finished.items():
            row.written = stopped[slot]
        return list(finished.values())

    def _encode_images(self, unpacking: Sequence[Future[Unpacked]]) -> None:
        if not unpacking:
            return
        images = [each.result() for each in unpacking]
        # On a stream of their own, the copies run beside the work that is still queued.
        with torch.cuda.stream(self._uploads):
            packed = pack(images, self.backend.device)
        if self._work and self._uploads:
            self._work.wait_stream(self._uploads)
            for tensor in packed.tensors:
                tensor.record_stream(self._work)
        for image, pixels in zip(images, patchify(packed), strict=True):
            self._features[image.view.png] = self._encode(pixels, self.backend.upload(image.view.positions))

    def _prefill_spare(self, embeddings: Tensor, positions: Tensor) -> Tensor:
        logits: Tensor = self.backend.decode(embeddings, positions, self._spare, positions.shape[1])
        return logits

    def _decode_all(self, length: int) -> None:
        chooser, per_row = self._chooser, (-1, *[1] * (self._prompt_ends.ndim - 1))
        # A row that is not running writes to the first place of its slot, which nothing reads again.
        positions = (self._prompt_ends + chooser.counts.view(per_row)) * chooser.running.view(per_row)
        chooser.choose(self.backend.decode(self.backend.embed(chooser.last[:, None]), positions, self._slots, length))
