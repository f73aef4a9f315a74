"""An evaluator learns from ratings and made-up captions, and `eval` measures it and uses it."""

import json
from dataclasses import replace

import pytest
from PIL import Image

from capcli.checking.rater import Rater
from capcli_training.data.dataset import Example
from capcli_training.trainer.negatives import SHARES, make_negatives
from tests.datasets import write_dataset
from tests.helpers import read_jsonl, run_cli
from tests.training.parts import squares, train

ON_TORCH = ["--runtime", "torch", "--threads", 1]


@pytest.mark.slow
def test_an_evaluator_learns_what_only_the_image_tells_and_beats_the_length(tiny_qwen, tmp_path):
    splits = {"train": [0, 2, 4, 6], "test": [3, 5]}
    figures = {split: squares(variants, original_caption="A square.") for split, variants in splits.items()}
    data, model, out = write_dataset(tmp_path / "data", figures).folder, tmp_path / "model", tmp_path / "out"
    keys = {"batch_size": 3, "learning_rate": 5e-3, "max_steps": 150, "negatives": 0, "layers": 1}
    assert train("evaluator", data, model, base=tiny_qwen, **keys).code == 0
    done = run_cli("eval", data, "--model", model, *ON_TORCH, "--min", "Spearman=0.9", "--out", out)
    assert done.code == 0 and "Confusion matrix" in done.out, done.out + done.err
    learned, length = json.loads((out / "scores.json").read_text())["systems"]
    assert list(learned["ratings"].values()) == pytest.approx([3, 4.5, 6] * 2, abs=0.4)
    assert learned["metrics"]["qwk"]["value"] > 0.8 and length["metrics"]["qwk"]["value"] == 0
    assert Image.open(out / "agreement.png").width > 500


def test_agreement_has_the_values_worked_out_by_hand(tiny_evaluator, tmp_path, monkeypatch):
    given = {"a b c d": 1.2, "a b c d e": 3.4, "a b c d e f": 2.4, "a b c d e f g": 4.0}
    figures = [
        replace(figure, original_caption=caption, original_rating=level)
        for figure, caption, level in zip(squares([0, 1]), given, (1, 2, 3, 4), strict=False)
    ]
    monkeypatch.setattr(Rater, "rate", lambda _, figure, captions: [given.get(each, 2.4) for each in captions])
    data = write_dataset(tmp_path / "data", {"test": figures}).folder
    done = run_cli("eval", data, "--model", tiny_evaluator, *ON_TORCH, "--format", "json", "--min", "qwk=0.81")
    evaluator, length = json.loads(done.out)["systems"]
    values = {name: each["value"] for name, each in evaluator["metrics"].items()}
    # One swap of neighbours: 1 - 6 * 2 / (4 * 15), and 1 - 0.5 / 2.5. A tie with the first words is no win.
    assert (values["spearman"], values["qwk"], values["over_start"]) == pytest.approx((0.8, 0.8, 0.5))
    assert [row.index(1) for row in evaluator["confusion"][:4]] == [0, 2, 1, 3]
    assert length["metrics"]["spearman"]["value"] == pytest.approx(1) and done.code == 1


def test_captions_get_a_mean_quality_and_a_histogram(tiny_evaluator, tiny_model, tmp_path, monkeypatch):
    data = write_dataset(tmp_path / "data", {"test": squares([0])}).folder
    (tmp_path / "own.csv").write_text("id,caption\nred-0,Good.\ngreen-0,Fair.\n")
    given = {"Good.": 5.5, "Fair.": 2.5, "": 1}
    monkeypatch.setattr(Rater, "rate", lambda _, figure, captions: [given.get(each, 4) for each in captions])
    command = ["eval", data, "--predictions", tmp_path / "own.csv", "--model", tiny_model, "--max-tokens", 4, *ON_TORCH]
    command += ["--evaluator", tiny_evaluator]
    scores = json.loads(run_cli(*command, "--format", "json").out)
    quality = next(each["quality"] for each in scores["systems"] if "own" in each["system"])
    assert quality["mean"]["value"] == 3 and quality["histogram"] == [1, 0, 1, 0, 0, 1]
    assert scores["author_quality"]["histogram"] == [0, 0, 0, 3, 0, 0]
    assert "| the authors | 0 | 0 | 0 | 3 | 0 | 0 | 4.00" in run_cli(*command, "--format", "md", "--by", "rating").out
    assert "Quality" not in run_cli(*command, "--no-rating").out


def test_an_evaluator_needs_ratings_to_be_compared_with(tiny_evaluator, tmp_path):
    data = write_dataset(tmp_path / "data", {"test": squares([0], original_rating=None)}).folder
    for flags, cause in [([], "dataset label"), (["--ablate"], "--min"), (["--min", "rougeL=0.1"], "spearman")]:
        done = run_cli("eval", data, "--model", tiny_evaluator, *flags)
        assert done.code == 2 and cause in done.err


def test_made_up_captions_are_worse_than_the_real_ones_and_are_marked(tiny_model, tmp_path):
    figures = [
        replace(
            figure,
            document=f"paper-{place // 2}",
            original_caption=" ".join(f"{word}{place}" for word in "abcdefghij") + f" reaches {place + 20} percent.",
            mentions=(f"It reaches {place + 20} percent.",),
        )
        for place, figure in enumerate(squares([0, 1, 2, 3]))
    ]
    real = {each.id: each for each in figures}
    negatives = make_negatives(list(map(Example, figures)), 2, seed=0)
    assert {each.origin for each in negatives} == set(SHARES)
    for made_up in (each.example.figure for each in negatives):
        assert made_up.original_caption != real[made_up.id].original_caption
        assert made_up.original_rating < real[made_up.id].original_rating
    data = write_dataset(tmp_path / "data", {"train": figures}).folder
    assert train("evaluator", data, tmp_path / "out", base=tiny_model, negatives=2, max_steps=1).code == 0
    assert [each["made_up"] for each in read_jsonl(tmp_path / "out" / "negatives.jsonl")] == [
        each.origin for each in negatives
    ]


def test_rated_pairs_are_stored_learned_from_and_scored(tiny_model, tiny_evaluator, tmp_path, monkeypatch):
    figures = {"train": squares([0]), "test": squares([1])}
    data, table = write_dataset(tmp_path / "data", figures).folder, tmp_path / "pairs.csv"
    worse = ["Padding.", "Padding.", "A long padding.", "Padding."]
    rows = [f"{figure.id};Says much.;5;{text};2" for figure, text in zip(figures["test"], worse, strict=False)]
    header = f"ID;Better;Better rating;Worse;Worse rating\n{figures['train'][0].id};Says much.;5;Padding.;"
    table.write_text("\n".join([f"{header}6", *rows]))
    assert "must be higher" in run_cli("dataset", "label", data, "--pairs-from", table).err
    table.write_text("\n".join([f"{header}2", *rows]))
    assert "Stored 4 pairs" in run_cli("dataset", "label", data, "--pairs-from", table).err
    assert train("evaluator", data, tmp_path / "out", base=tiny_model, max_steps=1).code == 0
    learned = [(each["caption"], each["rating"]) for each in read_jsonl(tmp_path / "out" / "negatives.jsonl")]
    assert learned == [("Says much.", 5), ("Padding.", 2)]
    monkeypatch.setattr(Rater, "rate", lambda _, figure, captions: [1 + len(each.split()) for each in captions])
    done = run_cli("eval", data, "--model", tiny_evaluator, *ON_TORCH, "--format", "json")
    assert json.loads(done.out)["systems"][0]["metrics"]["over_worse"]["value"] == pytest.approx(2 / 3, abs=0.001)
