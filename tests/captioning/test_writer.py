"""The writer, on a model that has the same answer to every prompt."""

import numpy as np
import pytest

from capcli.captioning.options import PromptSettings
from capcli.captioning.writer import LoadedModel, Target, Writer
from capcli.models.families import load_layout
from capcli.records import Figure
from capcli.runtime.backend import Backend
from capcli.runtime.batch import Request
from capcli.runtime.lanes import Lanes

ANSWER = " the error. It falls. It ends low."


class Reciter(Backend):
    """Would stop after each sentence of `ANSWER`, and goes on with it if it may not."""

    def __init__(self, layout):
        self.layout, self.shape, self.tokens = layout, layout.shape, layout.encode_text(ANSWER)

    def zeros(self, size):
        return np.zeros(size, int)

    def embed(self, tokens):
        return np.zeros((*tokens.shape, 1), np.float32)

    def encode_image(self, pixels, positions):
        raise AssertionError("the figures have no images")

    def decode(self, embeddings, positions, slots, length):
        logits = np.zeros((len(embeddings), self.shape.vocabulary), np.float32)
        places = slots.cache[0, :, 0, 0, 0]
        places[:] = 0 if embeddings.shape[1] > 1 else places + 1
        for place, row in zip(places, logits, strict=True):
            row[self.tokens[place % len(self.tokens)]] = 1
            row[self.layout.end_token] = 2 * self.layout.decode(self.tokens[:place]).endswith(".")
        return logits

    def to_numpy(self, array):
        return array


def captions(model_folder, papers, batch_size=2, **options):
    layout = load_layout(model_folder)
    model = LoadedModel("reciter", "none", layout, Reciter(layout), batch_size)
    groups = [
        (paper, [Target(Figure(id=f"{paper}-{place}", document=paper, source=paper)) for place in range(figures)])
        for paper, figures in papers.items()
    ]
    written = Writer(model, PromptSettings(**options)).write(groups)
    return {paper: [each.caption for each, _ in records] for paper, records in written}


@pytest.mark.parametrize("batch_size", [1, 2, 8])
def test_figures_of_one_paper_get_captions_that_differ(tiny_model, batch_size):
    assert captions(tiny_model, {"a": 3, "b": 1}, batch_size, trained=False) == {
        "a": ["The error.", "The error. It falls.", "The error. It falls. It ends low."],
        "b": ["The error."],
    }


def test_the_token_limit_ends_the_search_for_another_caption(tiny_model):
    limit = len(load_layout(tiny_model).encode_text(" the error.")) + 1
    assert captions(tiny_model, {"a": 2}, trained=False, max_tokens=limit) == {"a": ["The error."] * 2}


def test_a_trained_model_stops_where_it_wants(tiny_model):
    assert captions(tiny_model, {"a": 2}, trained=True) == {"a": ["the error."] * 2}


class Listener(Reciter):
    """Keeps the length of each prompt that it starts on."""

    def __init__(self, layout):
        super().__init__(layout)
        self.started = []

    def decode(self, embeddings, positions, slots, length):
        self.started += [length] * (embeddings.shape[1] > 1)
        return super().decode(embeddings, positions, slots, length)


def test_a_second_try_goes_before_a_later_papers_first_drafts(tiny_model):
    layout, counted = load_layout(tiny_model), []
    backend = Listener(layout)
    old = [Target(Figure(id=f"a-{place}", document="a", source="a")) for place in range(2)]
    new = [Target(Figure(id=f"b-{place}", document="b", source="b", mentions=("It falls.",))) for place in range(4)]
    writer = Writer(LoadedModel("reciter", "none", layout, backend, 3), PromptSettings(trained=False, max_tokens=20))
    assert [paper for paper, _ in writer.write([("a", old), ("b", new)], lambda: counted.append(1))] == ["a", "b"]
    assert "".join("a" if each == backend.started[0] else "b" for each in backend.started).startswith("aababbb")
    assert len(counted) == 6


def test_lanes_start_the_lowest_rank_first(tiny_model):
    layout = load_layout(tiny_model)
    lanes = Lanes([LoadedModel("reciter", "none", layout, Reciter(layout), 1).new_engine(8)], 1)
    for rank in (1, 2, 0):
        lanes.add([Request([5, 6], [], 1, rank=rank)])
    assert [row.request.rank for _ in range(3) for row in lanes.step()] == [0, 1, 2]
