import json
import shlex
from pathlib import Path
from statistics import fmean
from xml.etree import ElementTree

import pytest
from nltk.translate.bleu_score import sentence_bleu
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU

from capcli.records import Figure
from tests.datasets import write_dataset
from tests.helpers import read_jsonl, run_cli
from tests.scored import make_scored
from tests.training.parts import squares

ROUGES = ["rouge1", "rouge2", "rouge3", "rouge4", "rougeL"]


@pytest.fixture
def scored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_scored(tmp_path)


def evaluate(*flags, predictions="predictions.jsonl"):
    return run_cli("eval", "data", "--predictions", predictions, "--format", "json", *flags)


def values(result):
    return {name: each["value"] for name, each in json.loads(result.out)["systems"][0]["metrics"].items()}


def mean_rouges(truths, captions):
    scores = list(map(RougeScorer(ROUGES, use_stemmer=True).score, truths, captions))
    return {name: fmean(each[name].fmeasure for each in scores) for name in ROUGES}


def test_metrics_equal_the_reference_libraries(scored):
    truths, captions = [each.original_caption for each in scored[0]], list(scored[1].values())
    bleus = {f"bleu{n}": BLEU(max_ngram_order=n).corpus_score(captions, [truths]).score / 100 for n in range(1, 5)}
    assert values(evaluate()) == pytest.approx(bleus | mean_rouges(truths, captions), abs=1e-6)


def test_the_scicap_protocol_keeps_labels_and_averages_per_caption(scored):
    truths = [f"Figure {each.label}: {each.original_caption}".lower() for each in scored[0]]
    captions = [each.lower() for each in scored[1].values()]
    pairs = [([truth.split()], caption.split()) for truth, caption in zip(truths, captions, strict=True)]
    bleus = {f"bleu{n}": fmean(sentence_bleu(*pair, (1 / n,) * n) for pair in pairs) for n in range(1, 5)}
    assert values(evaluate("--protocol", "scicap")) == pytest.approx(bleus | mean_rouges(truths, captions), abs=1e-6)


def test_copying_baselines_and_intervals_stand_beside_a_system(scored):
    systems = json.loads(evaluate().out)["systems"]
    assert [each["system"] for each in systems] == ["predictions.jsonl", "first mention", "nearest caption"]
    mentions = mean_rouges([each.original_caption for each in scored[0]], [each.mentions[0] for each in scored[0]])
    assert systems[1]["metrics"]["rougeL"]["value"] == pytest.approx(mentions["rougeL"])
    rouge = systems[0]["metrics"]["rougeL"]
    assert rouge["low"] < rouge["value"] < rouge["high"]


@pytest.mark.parametrize(
    ("head", "row", "between", "tail"),
    [
        ("\ufeffResults\r\n\r\nID;Caption\r\n", "{0}.0;Figure 9: {1}", "\r\n", "\r\n;\r\n"),
        ("caption\tid\n", "{1}\t{0}", "\n\n", ""),
        ("[", '{{"image_id": {0}, "caption": "{1}"}}', ",", "]"),
    ],
)
def test_predictions_as_people_save_them(scored, head, row, between, tail):
    Path("saved.txt").write_bytes(
        (head + between.join(row.format(*each) for each in scored[1].items()) + tail).encode()
    )
    assert values(evaluate(predictions="saved.txt")) == values(evaluate())


def test_a_missing_prediction_counts_as_empty(scored):
    Path("one.jsonl").write_text(json.dumps({"id": scored[0][0].id, "caption": scored[0][0].original_caption}))
    result = evaluate(predictions="one.jsonl")
    assert values(result)["rougeL"] == pytest.approx(1 / 13)
    assert "missing for 12 of 13" in result.err


@pytest.mark.parametrize(("above", "code"), [(0, 0), (1e-7, 1)])
def test_the_gate_flips_at_the_true_value(scored, above, code):
    truth = mean_rouges([each.original_caption for each in scored[0]], scored[1].values())["rougeL"]
    assert evaluate("--min", f"rougeL={truth + above!r}", "--out", "out").code == code
    assert len(ElementTree.parse("out/junit.xml").findall(".//failure")) == code
    assert ("FAILED" in Path("out/summary.md").read_text()) == bool(code)
    assert json.loads(Path("out/scores.json").read_text())["passed"] != bool(code)


@pytest.mark.parametrize(("short", "code"), [(0, 0), (1e-7, 1)])
def test_a_drop_is_measured_from_the_baseline(scored, short, code):
    before = evaluate()
    Path("before.json").write_text(before.out)
    Path("worse.json").write_text(json.dumps({name: caption[:20] for name, caption in scored[1].items()}))
    drop = values(before)["rougeL"] - values(evaluate(predictions="worse.json"))["rougeL"]
    flags = "--baseline", "before.json", "--max-drop", f"rougeL={drop - short!r}"
    assert evaluate(*flags, predictions="worse.json").code == code


def test_a_baseline_of_another_protocol_is_refused(scored):
    Path("before.json").write_text(evaluate("--protocol", "scicap").out)
    result = evaluate("--baseline", "before.json")
    assert (result.code, "--protocol scicap" in result.err) == (2, True)


@pytest.mark.parametrize(("gate", "cause"), [("rougeL=30", "from 0 to 1"), ("meteor=0.3", "not a metric")])
def test_a_wrong_gate_is_explained(scored, gate, cause):
    result = evaluate("--min", gate)
    assert (result.code, cause in result.err) == (2, True)


def test_the_three_tables_of_a_model(scored, tiny_model):
    flags = "--runtime", "torch", "--max-tokens", 4, "--ablate", "--by", "profiles", "--by", "rating"
    tables = json.loads(run_cli("eval", "data", "--model", tiny_model, "--format", "json", *flags).out)["tables"]
    sizes = {
        name: {row["group"]: row["figures"] for row in rows if row["kind"] == "model"} for name, rows in tables.items()
    }
    assert sizes == {
        "inputs": {"F": 13, "F+P": 13, "F+P+M": 13, "F+P+M+O": 13, "shuffled F": 13},
        "profiles": {"1": 2, "2": 3, "3": 8},
        "rating": {"3": 4, "4": 4, "5": 3, "6": 2},
    }


def test_the_example_workflows_command_runs(scored, tiny_model):
    workflow = (Path(__file__).parents[2] / "examples" / "caption-gate.yml").read_text()
    command = next(line for line in workflow.splitlines() if "capcli eval" in line).split("capcli", 1)[1]
    Path("model").symlink_to(tiny_model)
    Path("baseline.json").write_text(evaluate().out)
    assert run_cli(*shlex.split(command), "--runtime", "torch", "--max-tokens", 4).code == 1
    assert "FAILED" in Path("scores/summary.md").read_text()


def test_copies_and_numbers_are_counted(tmp_path):
    texts = ["Loss of 3 runs.", "Accuracy by depth.", "A map of 12 sites.", "Time per step."]
    figures = [
        Figure(id=str(place), document="a", source="a.pdf", original_caption=text, ocr=("3",))
        for place, text in enumerate(texts)
    ]
    write_dataset(tmp_path / "data", {"test": figures})
    (tmp_path / "new.csv").write_text("id,caption\n0,Accuracy by depth\n1,Of 3 in 40\n2,Of 7\n3,Of GPT-2\n")
    done = run_cli("eval", tmp_path / "data", "--predictions", tmp_path / "new.csv", "--format", "json")
    scores = json.loads(done.out)
    alike = {"supported_number": 0.25, "contradicted": None}
    assert scores["systems"][0]["habits"] == {"near_copy": 0.25, "unsupported_number": 0.5} | alike
    assert scores["author_habits"] == {"near_copy": 0, "unsupported_number": 0.25} | alike


def test_the_shuffled_row_sees_other_figures_images(tiny_model, tmp_path):
    write_dataset(tmp_path / "data", {"test": squares([0])[:2]})
    flags = "--runtime", "torch", "--max-tokens", 6, "--ablate", "--format", "json", "--out", tmp_path
    *_, whole, shuffled = json.loads(run_cli("eval", tmp_path / "data", "--model", tiny_model, *flags).out)["tables"][
        "inputs"
    ]
    own, swapped = (
        [
            each["caption"]
            for each in sorted(read_jsonl(tmp_path / row["settings"]["captions"]), key=lambda each: each["id"])
        ]
        for row in (whole, shuffled)
    )
    assert own == swapped[::-1] != swapped
