"""What a release has stored opens in every later one. Samples are never rewritten: a new version gets new ones."""

import json
import shutil
from pathlib import Path

import pytest

import capcli
from tests.annotate.reading import alts
from tests.helpers import read_jsonl, run_cli

REVIEWED = ["Bars of trial 1.", "Bars of trial 2."]


@pytest.fixture(autouse=True)
def among_the_samples(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "data" / "stored" / "1", tmp_path / "stored"))


def output(*arguments):
    done = run_cli(*arguments)
    assert done.code == 0, done.err
    return done


def test_records_and_a_finished_run():
    records = read_jsonl("captions.jsonl")
    assert [capcli.Caption.from_dict(each).to_dict() for each in records] == records
    stored, done = read_jsonl("run/results.jsonl"), output("extract", "paper.pdf", "--ocr", "none", "--out", "run")
    assert "1 skipped" in done.err and read_jsonl("run/results.jsonl") == stored


def test_a_data_set_and_scores():
    output("dataset", "filter", "data", "--min-rating", 4, "--out", "good")
    assert read_jsonl("good/train.jsonl")[0].items() >= read_jsonl("data/train.jsonl")[1].items()
    gated = output("eval", "data", "--split", "train", "--predictions", "edits.jsonl", "--baseline", "scores.json")
    assert "all passed" in gated.out


def test_checkpoints_a_recipe_and_an_export():
    def results(*flags):
        common = ["paper.pdf", "--ocr", "none", "--max-tokens", 6, "--threads", 1, "--format", "jsonl"]
        return output("caption", *common, *flags).records

    stored, on_torch = (
        read_jsonl("captions.jsonl"),
        results("--model", "captioner", "--evaluator", "rater", "--runtime", "torch"),
    )
    for records in (on_torch, results("--model", "export")):
        assert [(each["caption"], each["quality"]) for each in records] == [
            (each["caption"], each["quality"]) for each in stored
        ]
    assert [each["original_rating"] for each in on_torch] == pytest.approx(
        [each["original_rating"] for each in stored], abs=0.011
    )
    assert "lora_rank = 2" in output("train", "captioner/recipe.toml", "--show").out


@pytest.mark.parametrize("review", ["edits.jsonl", "review.csv"])
def test_reviews_and_an_annotated_pdf(review):
    output("annotate", "paper.pdf", "annotated.pdf", "--from", review, "--out", "out")
    assert alts("out/paper.pdf") == REVIEWED
    assert Path("out/annotated.pdf").read_bytes() == Path("annotated.pdf").read_bytes()


def test_a_study_and_its_sheet():
    systems = json.loads(output("study", "report", "study", "sheet.csv", "--format", "json").out)["systems"]
    assert {each["system"]: each["mean"]["value"] for each in systems} == {"author": 8, "edits.jsonl": 3}
