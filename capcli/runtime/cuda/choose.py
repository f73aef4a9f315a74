"""`runtime.choice` as one kernel, with all that it keeps on the device: the CPU need not see each token."""

from collections.abc import Hashable
from functools import lru_cache
from typing import cast

import numpy as np
import torch
import triton
import triton.language as tl
from torch import Tensor

from capcli.models.layout import Layout
from capcli.runtime import choice
from capcli.runtime.batch import Request
from capcli.runtime.tensors import upload

# The most places in an opening, and the most tokens that one may allow.
OPENING_PLACES, OPENING_CHOICES = 16, 8
VOCABULARY_BLOCK = 4096
# A row of the state begins with these. The tokens of its opening follow, and then those written.
RUNNING, COUNT, LAST, LIMIT, MIN_TOKENS, IS_CAPTION, OPENING_LENGTH, OPENING = map(tl.constexpr, range(8))
WRITTEN = tl.constexpr(OPENING.value + OPENING_PLACES * OPENING_CHOICES)
CHOICES = tl.constexpr(OPENING_CHOICES)
LOOP_TOKENS, MAX_EMPTY_TOKENS = tl.constexpr(choice.LOOP_TOKENS), tl.constexpr(choice.MAX_EMPTY_TOKENS)
WORD, LINE_BREAK, UNREADABLE = (tl.constexpr(kind.value) for kind in choice.Kind)


class DeviceChooser:
    def __init__(self, layout: Layout, rows: int, capacity: int, device: torch.device) -> None:
        self._end, self._history = layout.end_token, triton.next_power_of_2(capacity)
        self._kinds = _token_kinds(cast(Hashable, layout)).to(device)
        self._state = torch.zeros(rows, WRITTEN.value + self._history, dtype=torch.int32, device=device)
        self.running, self.counts, self.last = (self._state[:, field.value] for field in (RUNNING, COUNT, LAST))

    def begin(self, row: int, request: Request) -> None:
        rules, head = request.rules, np.zeros(WRITTEN.value, np.int32)
        if len(rules.opening) > OPENING_PLACES or any(len(each) > OPENING_CHOICES for each in rules.opening):
            raise ValueError("the opening is too large for the kernel")
        head[: OPENING.value] = 1, 0, 0, request.max_new_tokens, rules.min_tokens, rules.is_caption, len(rules.opening)
        for place, allowed in zip(head[OPENING.value :].reshape(-1, OPENING_CHOICES), rules.opening, strict=False):
            place[:] = np.resize(allowed, OPENING_CHOICES)
        self._state[row, : len(head)] = upload(head, self._state.device)

    def choose(self, logits: Tensor, first_row: int = 0) -> None:
        """Write a token in each row that is still running. `logits` is written over."""
        state, logits = self._state[first_row:], logits.float().contiguous()
        sizes = state.stride(0), logits.shape[1], self._history, VOCABULARY_BLOCK
        choose_kernel[(len(logits),)](logits, state, self._kinds, self._end, *sizes)

    def finished(self) -> dict[int, list[int]]:
        """The tokens of each row that is not running. This waits for the GPU."""
        state = self._state.cpu().numpy()
        stopped = np.flatnonzero(state[:, RUNNING.value] == 0).tolist()
        return {row: state[row, WRITTEN.value :][: state[row, COUNT.value]].tolist() for row in stopped}


@lru_cache(2)
def _token_kinds(layout: Layout) -> Tensor:
    return torch.tensor([choice.token_kind(layout, each) for each in range(layout.shape.vocabulary)], dtype=torch.int8)


@triton.jit
def _best(logits: tl.tensor, kinds: tl.tensor, banned: tl.tensor, size: tl.constexpr, block: tl.constexpr) -> tl.tensor:
    best, best_token = -float("inf"), 0
    for start in range(0, size, block):
        tokens = start + tl.arange(0, block)
        allowed = (tl.load(kinds + tokens, mask=tokens < size, other=0) & banned) == 0
        values = tl.load(logits + tokens, mask=(tokens < size) & allowed, other=-float("inf"))
        value = tl.max(values, 0)
        best_token = tl.where(value > best, start + tl.argmax(values, 0), best_token)
        best = tl.maximum(best, value)
    return best_token


@triton.jit
def choose_kernel(
    all_logits: tl.tensor,
    state: tl.tensor,
    kinds: tl.tensor,
    end: tl.constexpr,
    row_size: tl.constexpr,
    vocabulary: tl.constexpr,
    history: tl.constexpr,
    block: tl.constexpr,
) -> None:
    logits, row = all_logits + tl.program_id(0) * vocabulary, state + tl.program_id(0) * row_size
    if tl.load(row + RUNNING) != 0:
        count, opening, written = tl.load(row + COUNT), tl.load(row + OPENING_LENGTH), row + WRITTEN
        if count < opening:
            allowed = row + OPENING + count * CHOICES
            token = tl.load(allowed + tl.argmax(tl.load(logits + tl.load(allowed + tl.arange(0, CHOICES))), 0))
        else:
            is_caption = tl.load(row + IS_CAPTION) != 0
            places = tl.arange(0, history)
            in_caption = (places >= opening) & (places < count)
            tokens = tl.load(written + places, mask=in_caption, other=0)
            loops = in_caption & (places >= opening + LOOP_TOKENS - 1)
            for back in tl.static_range(1, LOOP_TOKENS):
                recent = tl.load(written + count - back, mask=count >= back, other=0)
                loops &= tl.load(written + places - back, mask=loops, other=0) == recent
            if is_caption:
                tl.store(logits + tokens, -float("inf"), mask=loops)

            has_word = tl.max(tl.load(kinds + tokens, mask=in_caption, other=0) & WORD, 0) != 0
            is_empty = is_caption & (count - opening < MAX_EMPTY_TOKENS) & ~has_word
            goes_on = is_empty | (count < tl.load(row + MIN_TOKENS))
            tl.store(logits + end, -float("inf"), mask=goes_on)
            tl.debug_barrier()
            after_break = (tl.load(kinds + tl.load(row + LAST)) & LINE_BREAK) != 0
            best = _best(logits, kinds, tl.load(row + IS_CAPTION) * UNREADABLE, vocabulary, block)
            token = tl.where(is_caption & after_break & ~goes_on, end, best)
        # Every thread must have read the row before one writes it.
        tl.debug_barrier()
        tl.store(written + count, token)
        tl.store(row + COUNT, count + 1)
        tl.store(row + LAST, token)
        tl.store(row + RUNNING, ((token != end) & (count + 1 < tl.load(row + LIMIT))).to(tl.int32))
