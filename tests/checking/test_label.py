"""`dataset label` with a teacher."""

from dataclasses import replace

import pytest

from capcli_training.data.teachers import read_rating
from tests.chat_server import KEY, completion, text_of
from tests.datasets import write_dataset
from tests.helpers import read_jsonl, run_cli
from tests.training.parts import squares


@pytest.fixture
def data(tmp_path):
    splits = {"train": squares([0], original_rating=None), "test": squares([1], original_rating=None)}
    return write_dataset(tmp_path / "data", splits).folder


def ratings(data, split="train", key="original_rating"):
    return [each.get(key) for each in read_jsonl(data / f"{split}.jsonl")]


def by_colour(**answers):
    return lambda body: next(
        (answer for colour, answer in answers.items() if f"A {colour} square" in text_of(body)), completion("Red.")
    )


def test_an_evaluator_rates_what_has_no_rating_and_is_recorded(tmp_path, tiny_evaluator):
    red, green, blue = squares([0], original_rating=None)
    figures = [replace(red, original_rating=2), green, replace(blue, original_caption=None)]
    data = write_dataset(tmp_path / "data", {"train": figures}).folder
    command = ["dataset", "label", data, "--teacher", tiny_evaluator, "--runtime", "torch", "--threads", 1]
    done = run_cli(*command)
    assert done.code == 0 and "Stored 1 ratings" in done.err and "--overwrite" in done.err
    kept, new, missing = ratings(data)
    assert kept == 2 and 1 < new < 6 and missing is None
    assert [bool(each and tiny_evaluator.name in each) for each in ratings(data, key="rated_by")] == [
        False,
        True,
        False,
    ]
    assert "Stored 1 ratings" in run_cli(*command, "--overwrite").err
    assert ratings(data)[0] != 2 and ratings(data)[1] == new
    assert "Stored 0 ratings" in run_cli(*command, "--overwrite").err


def test_an_api_gets_the_rubric_and_an_unusable_reply_is_tried_again(data, server):
    server.answer = by_colour(red=completion("Rating: 2"), green=completion("3 or 4"), blue=completion("6", "length"))
    command = ["dataset", "label", data, "--teacher", server.url, "--split", "Train"]
    done = run_cli(*command)
    assert done.code == 3 and ratings(data) == [2, None, None] and ratings(data, "test") == [None] * 3
    assert "green-0 was not rated" in done.err and "'3 or 4'" in done.err and "cut off" in done.err
    body = server.seen[0][0]
    assert "Length earns nothing" in text_of(body) and any(
        "image_url" in each for each in body["messages"][0]["content"]
    )
    server.seen.clear()
    server.answer = lambda _: completion("5")
    assert run_cli(*command).code == 0 and ratings(data) == [2, 5, 5] and len(server.seen) == 2
    assert ratings(data, key="rated_by") == [server.url] * 3 and KEY not in (data / "train.jsonl").read_text()


def test_ratings_are_kept_when_the_api_stops_answering(data, server):
    server.answer = by_colour(red=completion("4"), green=(401, {}, {}), blue=completion("4"))
    done = run_cli("dataset", "label", data, "--teacher", server.url, "--batch-size", 1)
    assert done.code == 4 and ratings(data) == [4, None, None]


@pytest.mark.parametrize(
    ("reply", "rating"),
    [
        *[(text, 4) for text in ("4", " 4.\r\n", "**Rating:** 4/6", "RATING = 4 out of 6", '{"rating": 4}')],
        *[(text, 4) for text in ("It has 3 panels.\n\nRating: 4", "4\n\nIt names 2 axes.", "Rating: 4 - no takeaway")],
        ("<think>Rating: 2? No.\n3\n</think>\nRating: 4", 4),
        ("Rating: 4,5", 4.5),
        *[(text, None) for text in ("", "7", "0", "-3", "Rating: 8/10", "Rating: 4/10", "Rating: 4.5/10")],
        *[(text, None) for text in ("Rating: 3-4", "Rating: 3 or 4", "Rating: 2\nRating: 5", "Rating: N")],
        ("I cannot see figure 3.", None),
        ("1. Subject: given\n2. Key: missing", None),
    ],
)
def test_only_a_reply_with_one_rating_on_the_scale_counts(reply, rating):
    assert read_rating(reply) == rating
