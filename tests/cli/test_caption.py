"""`capcli caption` as a user runs it."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from matplotlib.figure import Figure
from PIL import Image

import capcli
from capcli.models.cache import cache_folder
from capcli.runtime.gpu import has_nvidia_gpu
from tests.helpers import CAPCLI, REAL_MODEL, make_paper, make_png, read_jsonl, run_cli, run_process

FIGURE_FIELDS = [
    *("version", "id", "document", "source", "page", "bbox", "label", "original_caption"),
    *("mentions", "paragraphs", "ocr", "image", "original_rating"),
]
CAPTION_FIELDS = ["caption", "alt_text", "rating", "profile", "quality", "unsupported", "model", "runtime"]


@pytest.fixture
def caption(tiny_model):
    return lambda *args: run_cli("caption", "--model", tiny_model, "--max-tokens", 8, "--format", "jsonl", *args)


def imported_by(*args):
    """The packages that a command imports, in all of its processes that report on standard error."""
    done = run_process(*args, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.code == 0, done.err[-500:]
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.err.splitlines()}


def word_pairs(*texts):
    return set(pairwise(re.findall(r"\w+", " ".join(texts).lower())))


@pytest.mark.slow
def test_the_example_is_captioned_on_real_weights(example_pdf):
    flags = ["--model", REAL_MODEL, "--precision", "fp32", "--format", "json", "--max-tokens", 48]
    result = run_cli("caption", example_pdf, *flags)
    assert result.code == 0
    captions = [record["caption"] for record in result.records]
    assert [record["runtime"] for record in result.records] == ["onnx"] * 3
    assert len(set(captions)) == 3
    contexts = [word_pairs(*record["paragraphs"], *record["ocr"]) for record in result.records]
    for text, own in zip(captions, contexts, strict=True):
        shared = [len(word_pairs(text) & other) for other in contexts if other is not own]
        assert len(word_pairs(text) & own) > max(shared), text


@pytest.mark.slow
def test_the_readmes_first_command_captions_and_rates(as_installed, monkeypatch):
    root = Path(__file__).parents[2]
    command = re.search(r"^uv run capcli (.*?) +#", (root / "README.md").read_text(), re.MULTILINE)[1]
    monkeypatch.chdir(root)
    monkeypatch.setenv("COLUMNS", "400")
    done = run_process(*command.split())
    assert done.code == 0, done.err
    assert len(re.findall(r"\b[1-6]\.\d\b.*\b[1-6]\.\d\b", done.out)) >= 3, done.out
    exports = {each.name.split("-")[0] for each in cache_folder().glob("exports/*-int8-*")}
    assert {"small", "evaluator"} <= exports


@pytest.mark.slow
def test_the_default_model_names_each_figures_own_subject_and_kind(as_installed, example_pdf, tmp_path):
    bars = Figure(figsize=(4, 3))
    bars.subplots().bar(["Euler", "Verlet", "RK4"], [2, 3, 8])
    bars.savefig(tmp_path / "bars.png")
    records = run_cli(
        "caption", example_pdf, tmp_path / "bars.png", "--alt-text", "--no-rating", "--format", "json"
    ).records
    figures = records[:3]
    # int8's wording differs from one CPU to the next, so either axis may name the second.
    subjects = ["orbit", "error after|error against|step size", "energy"]
    for record, own in zip(figures, subjects, strict=True):
        assert [each for each in subjects if re.search(each, record["caption"].lower())] == [own]
        assert not any(record["caption"].startswith(each["original_caption"][:25]) for each in figures)
    assert all("Verlet" in record["alt_text"] for record in records)
    # The first figure's closed curves are as near to a scatter plot as to a line chart.
    assert [record["alt_text"].split()[0] for record in records[1:]] == ["Line", "Line", "Bar"]


def test_records_and_crops_are_kept(caption, example_pdf, tmp_path):
    before = example_pdf.read_bytes()
    result = caption(example_pdf, "--out", tmp_path)
    assert result.code == 0
    assert result.records == read_jsonl(tmp_path / "results.jsonl")
    assert [record["label"] for record in result.records] == ["1", "2", "3"]
    ids = {record["id"] for record in result.records}
    for record in result.records:
        assert [name for name in record if name in FIGURE_FIELDS + CAPTION_FIELDS] == FIGURE_FIELDS + CAPTION_FIELDS
        assert record["panels"] and "long_description" not in record
        assert record["caption"]
        assert set(record["profile"]) == ids - {record["id"]}
        assert Image.open(tmp_path / record["image"]).mode == "RGB"
    assert example_pdf.read_bytes() == before


def test_extract_writes_the_figures_fields_only(example_pdf):
    first = run_cli("extract", example_pdf, "--format", "json").records[0]
    assert list(first) == FIGURE_FIELDS
    assert first["original_caption"].startswith("Phase portrait of the pendulum.")
    assert first["mentions"][0].startswith("Figure 1 shows the orbits")
    assert "Angle (rad)" in first["ocr"]


def test_the_api_gives_what_the_commands_give(caption, tiny_model, example_pdf):
    captions = capcli.Captioner(tiny_model, max_tokens=8).caption(example_pdf)
    assert [each.to_dict() for each in captions] == caption(example_pdf).records
    figures = capcli.extract(example_pdf)
    assert [each.to_dict() for each in figures] == run_cli("extract", example_pdf, "--format", "jsonl").records
    assert all(each.png.startswith(b"\x89PNG") for each in figures)
    assert [capcli.Caption.from_dict(json.loads(each.to_json())) for each in captions] == captions


def test_the_api_raises_for_a_bad_file_unless_it_is_given_a_handler(example_pdf, tmp_path):
    with pytest.raises(capcli.InputError, match=r"missing\.pdf"):
        capcli.extract([example_pdf, tmp_path / "missing.pdf"])
    errors = []
    assert len(capcli.extract([tmp_path / "missing.pdf", example_pdf], on_error=errors.append)) == 3
    assert [Path(error.source).name for error in errors] == ["missing.pdf"]


def test_a_chosen_figure_keeps_its_caption_and_profiles(caption, example_pdf):
    everything = caption(example_pdf).records
    assert caption(example_pdf, "--figures", "2").records == everything[1:2]
    assert caption(example_pdf, "--pages", "2-").records == everything[2:]


@pytest.mark.parametrize("count", [0, 1, 3])
def test_profiles_sets_how_many_examples_are_used(caption, tmp_path, count):
    records = caption(make_paper(tmp_path / "a.pdf", 1, figures=5), "--profiles", count).records
    assert [len(record["profile"]) for record in records] == [count] * 5


def test_style_comes_from_other_papers_when_asked(caption, example_pdf, tmp_path):
    earlier = make_paper(tmp_path / "earlier.pdf", 1)
    ids = {figure.id for figure in capcli.extract(earlier)}
    assert [set(record["profile"]) for record in caption(example_pdf, "--style-from", earlier).records] == [ids] * 3
    refused = caption(example_pdf, "--style-from", make_paper(tmp_path / "bare.pdf", 2, figures=0))
    assert (refused.code, refused.out) == (2, "")
    assert "no captioned figure" in refused.err


def test_an_image_is_one_figure_with_its_context(caption, tmp_path):
    (tmp_path / "plot.png").write_bytes(make_png())
    (record,) = caption(tmp_path / "plot.png", "--context", "Rainfall by month.", "--ocr", "none").records
    assert record["label"] is None
    assert "Rainfall by month." in record["mentions"] + record["paragraphs"]


def test_qwen_runs_through_the_same_command(tiny_qwen, example_pdf):
    result = run_cli(
        "caption", example_pdf, "--model", tiny_qwen, "--runtime", "torch", "--max-tokens", 6, "--format", "json"
    )
    assert [(record["runtime"], len(record["profile"])) for record in result.records] == [("torch", 2)] * 3


def test_the_table_shows_both_captions_and_no_markup(tiny_model, tmp_path):
    paper = make_paper(tmp_path / "[red]a\x1b[2J.pdf", 1, figures=1, caption="Loss [bold]rises[/bold] [/x].")
    result = run_cli("caption", paper, "--model", tiny_model, "--max-tokens", 4)
    assert result.code == 0
    for text in ("Author's caption", "New caption", "[bold]rises[/bold]", "[red]a\\x1b[2J.pdf"):
        assert text in result.out
    assert "\x1b" not in result.out


def test_a_paper_without_figures_says_so(caption, tmp_path):
    result = caption(make_paper(tmp_path / "bare.pdf", 1, figures=0), "--format", "json")
    assert (result.code, result.records) == (0, [])
    assert "no figures" in result.err


@pytest.mark.parametrize(
    ("args", "code", "cause"),
    [
        (["--inputs", "FX"], 2, "inputs must be"),
        (["--profiles", "4"], 2, "from 0 to 3"),
        (["--pages", "0"], 2, "--pages"),
        (["--pages", "3-1"], 2, "--pages"),
        (["--workers", "0"], 2, "more than 0"),
        (["--quality", "6"], 2, "not trained with quality"),
        (["--prompt-tokens", "9000"], 2, "holds 4096 tokens"),
        (["--runtime", "onnx", "--precision", "int4", "--device", "cuda"], 2, "only on the CPU"),
        (["--model", "http://user:key@127.0.0.1:1/v1"], 2, "CAPCLI_API_KEY"),
        (["--model", "http://127.0.0.1:1/v1", "--precision", "int8"], 2, "do not apply"),
        (["--ray", "ray://head"], 2, "HOST:PORT"),
        (["--model", "nonsense"], 4, "built-in name"),
    ],
)
def test_wrong_options_get_one_line(caption, example_pdf, args, code, cause):
    result = caption(example_pdf, *args)
    assert (result.code, result.out) == (code, "")
    assert cause in result.err
    assert result.err.count("\n") == 1


@pytest.mark.skipif(has_nvidia_gpu(), reason="needs a machine without a GPU")
@pytest.mark.parametrize(("flag", "named"), [("--device=cuda", "GPU"), ("--runtime=tensorrt", "TensorRT")])
def test_a_missing_gpu_is_not_replaced_silently(caption, example_pdf, flag, named):
    result = caption(example_pdf, flag)
    assert (result.code, result.out) == (4, "")
    assert named in result.err


@pytest.mark.parametrize("name", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_model_is_named(tiny_model, example_pdf, tmp_path, name):
    model = shutil.copytree(tiny_model, tmp_path / "model")
    (model / name).write_bytes((model / name).read_bytes()[:100])
    result = run_cli("caption", example_pdf, "--model", model, "--runtime", "torch")
    assert result.code == 4
    assert str(model) in result.err


@pytest.mark.slow
def test_first_use_without_a_network_says_how_to_pass_a_folder(example_pdf, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{deaf.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hub")}
        result = run_process("caption", example_pdf, env=os.environ | hub | {"CAPCLI_CACHE": str(tmp_path)})
    assert result.code == 4
    assert "--model FOLDER" in result.err
    assert result.err.count("\n") == 1


@pytest.mark.slow
def test_two_first_runs_share_one_export(tiny_model, example_pdf, tmp_path):
    command = [*CAPCLI, "caption", example_pdf, "--model", tiny_model, "--max-tokens", "4", "--format", "jsonl"]
    settings = {"env": os.environ | {"CAPCLI_CACHE": str(tmp_path)}, "text": True}
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **settings) for _ in range(2)]
    (first, first_log), (second, second_log) = (run.communicate(timeout=600) for run in runs)
    assert first == second != ""
    assert (first_log + second_log).count("Exporting") == 1
    assert len([each for each in (tmp_path / "exports").iterdir() if each.is_dir()]) == 1


def test_light_commands_import_no_heavy_packages(caption, tiny_model, example_pdf):
    assert not imported_by("--help") & {"torch", "transformers", "onnxruntime"}
    caption(example_pdf)
    warm = imported_by("caption", example_pdf, "--model", tiny_model, "--max-tokens", 2)
    assert "onnxruntime" in warm
    assert not warm & {"torch", "transformers"}


def test_reading_imports_no_torch(example_pdf):
    program = (
        "import sys; from capcli.pipeline import inputs, jobs, reading\n"
        "paper = reading.read_paper(inputs.Source.named(sys.argv[1]), jobs.Reading())\n"
        "print(len(paper.records), {'torch', 'transformers'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, example_pdf], text=True) == "3 set()\n"


def test_version_and_completion():
    assert run_cli("--version").out == f"capcli {capcli.__version__}\n"
    words = {"_CAPCLI_COMPLETE": "complete_bash", "COMP_WORDS": "capcli cap", "COMP_CWORD": "1"}
    assert run_process(env=os.environ | words).out.split() == ["caption"]


def test_doctor_names_what_is_missing_and_how_to_get_it(monkeypatch):
    for module in ("ray", "easyocr", "rapidocr"):
        monkeypatch.setitem(sys.modules, module, None)
    result = run_cli("doctor", "--format", "json")
    findings = {each["part"]: each for each in result.records}
    assert result.code == 4
    assert findings["onnxruntime"]["usable"]
    assert not findings["rapidocr"]["usable"]
    assert "capcli[ray]" in findings["ray"]["details"]
