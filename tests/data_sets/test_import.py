"""Each format is written here to its published schema."""

import json

import pytest

from capcli_training.data.dataset import Dataset
from tests.helpers import make_png, read_jsonl, run_cli


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())


def test_scicap(tmp_path):
    for seed, (split, folder) in enumerate([("Train", "No"), ("Test", "Yes")]):
        name = f"150{seed}.01230v1-Figure2-1"
        write(tmp_path / f"in/SciCap-{folder}-Subfig-Img/{split}/{name}.png", make_png(seed=seed))
        record = {"paper-ID": f"150{seed}.01230v1", "figure-ID": f"{name}.png", "figure-type": "Graph Plot"}
        record |= {"contains-subfigure": bool(seed), "Img-text": ["SNR"], "0-originally-extracted": "Fig. 2. Gain."}
        write(tmp_path / f"in/SciCap-Caption-All/{split}/{name}.json", record)
    assert run_cli("dataset", "import", "scicap", tmp_path / "in", "--out", tmp_path / "data").code == 0
    (record,) = read_jsonl(tmp_path / "data/test.jsonl")
    assert record["document"] == "1501.01230v1"
    assert (record["label"], record["original_caption"], record["ocr"]) == ("2", "Gain.", ["SNR"])
    assert len(read_jsonl(tmp_path / "data/train.jsonl")) == 1


@pytest.fixture
def challenge(tmp_path):
    images = [{"id": n, "file_name": f"{n}.png", "figure_type": "Bar Chart", "ocr": [""]} for n in range(1, 4)]
    annotations = [
        {
            "id": 100 + n,
            "image_id": n,
            "caption": f"Figure {n}: 3D view number {n}.",
            "caption_no_index": "D view",
            "paragraph": ["A paragraph."],
            "mention": [["One mention.", "Another."]],
        }
        for n in range(1, 4)
    ]
    write(tmp_path / "in/train.json", {"images": images, "annotations": annotations})
    for n in range(1, 4):
        write(tmp_path / f"in/images/train/{n}.png", make_png(seed=n))
    return tmp_path / "in"


def test_the_challenge(challenge, tmp_path):
    assert run_cli("dataset", "import", "scicap-challenge", challenge, "--out", tmp_path / "data").code == 0
    record = read_jsonl(tmp_path / "data/train.jsonl")[0]
    assert (record["id"], record["original_caption"], record["ocr"]) == ("1", "3D view number 1.", [])
    assert (record["mentions"], record["figure_type"]) == (["One mention.", "Another."], "Bar Chart")


def test_lamp_cap_keeps_its_targets_profiles_and_zeros(challenge, tmp_path):
    pointers = [json.dumps({"image_id": n, "caption_id": 100 + n}) for n in range(1, 4)]
    paper = '[{{"arXiv_id": 1803.04500, "categories": "cs.CV", "target": {1}, "profile": [{2}, {0}]}}]'
    write(challenge / "metadata/test-metadata.json", paper.format(*pointers).encode())
    assert run_cli("dataset", "import", "lamp-cap", challenge, "--out", tmp_path / "data").code == 0
    (example,) = Dataset(tmp_path / "data").examples("test")
    assert (example.figure.id, example.figure.document) == ("2", "1803.04500")
    assert [each.id for each in example.profiles] == ["3", "1"]


@pytest.fixture
def import_table(tmp_path):
    def run(table, *flags):
        write(tmp_path / "in/a.png", make_png(seed=1))
        write(tmp_path / "in/plots/b.png", make_png(seed=2))
        write(tmp_path / "in/table.csv", table)
        out = ("--out", tmp_path / "data", "--split", "train")
        return run_cli("dataset", "import", "table", tmp_path / "in/table.csv", *out, *flags)

    return run


@pytest.mark.parametrize(
    "table",
    [
        'image,caption\na.png,"Größe, by age."\nplots/b.png,Figure 2: Loss.\n'.encode(),
        "\ufeffMy figures\r\n\r\nImage Path;CAPTION\r\na.png;Größe, by age.\r\n;\r\nplots\\b.png;Loss.\r\n".encode(),
        "caption\tfile\rGröße, by age.\ta.png\rLoss.\tplots/b.png".encode(),
        '{"image": "a.png", "caption": "Größe, by age."}\n\n{"image": "plots/b.png", "caption": "Loss."}'.encode(),
    ],
)
def test_a_table_as_people_save_it(import_table, tmp_path, table):
    assert import_table(table).code == 0
    assert [each["original_caption"] for each in read_jsonl(tmp_path / "data/train.jsonl")] == [
        "Größe, by age.",
        "Loss.",
    ]


def test_a_bad_row_names_its_line_and_the_rest_is_kept(import_table, tmp_path):
    result = import_table(b"image,caption\na.png,Size by age.\nlost.png,Loss by step.\n")
    assert result.code == 3
    assert "table.csv, line 3" in result.err
    assert len(read_jsonl(tmp_path / "data/train.jsonl")) == 1


def test_an_unknown_column_can_be_named(import_table):
    table = b"image,Beschreibung\na.png,Size by age.\n"
    assert "--column" in import_table(table).err
    assert import_table(table, "--column", "caption=Beschreibung").code == 0
