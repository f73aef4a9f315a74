"""Give a prompt to the decoder."""

from collections.abc import Sequence

import numpy as np

from capcli.models.layout import Layout, SpatialLayout
from capcli.models.pixels import Floats, Integers
from capcli.runtime.backend import Array, Backend, Slots


def encode_png(backend: Backend, layout: Layout, png: bytes) -> Array:
    view = layout.view(png)
    return backend.encode_image(view.pixels(), view.positions)


def prompt_positions(layout: Layout, tokens: Sequence[int], images: Sequence[bytes]) -> Integers:
    """Of the tokens that the decoder takes as input."""
    if isinstance(layout, SpatialLayout):
        return layout.positions(tokens, images)
    return np.arange(len(tokens) - layout.shape.memory_tokens, dtype=np.int64)


def embed_prompt(
    backend: Backend, layout: Layout, prompt: Sequence[int], features: Sequence[Array], slot: Slots
) -> Array:
    """The decoder's input, with the images in it, or else in the slot's memory."""
    shape, tokens = layout.shape, np.array(prompt, np.int64)
    if shape.memory_tokens:
        heads = features[0].reshape(shape.memory_tokens, -1, shape.kv_heads, shape.head_size)
        slot.memory[:, 0] = heads.swapaxes(0, 1).swapaxes(1, 2)
        return backend.embed(tokens[shape.memory_tokens :])[None]
    embeddings, places = backend.embed(tokens), np.flatnonzero(tokens == layout.image_token)
    for image in features:
        embeddings[places[0] : places[0] + len(image)] = image
        places = places[len(image) :]
    return embeddings[None]


def next_logits(
    backend: Backend, layout: Layout, tokens: Sequence[int], images: Sequence[bytes], features: Sequence[Array]
) -> Floats:
    """After one prompt, outside of any batch."""
    slot, positions = backend.allocate(1, len(tokens)), prompt_positions(layout, tokens, images)
    embeddings = embed_prompt(backend, layout, tokens, features, slot)
    logits: Floats = backend.to_numpy(backend.decode(embeddings, positions[None], slot, len(positions)))[0]
    return logits
