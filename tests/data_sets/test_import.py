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


def metadata(*rows):
    """Each arXiv_id is JSON text, so that a number stays as it is written."""
    row = '{{"image_id": {0}, "caption_id": 10{0}, "caption_length": 4, "arXiv_id": {1}, "categories": "cs.CV"}}'
    return ("[" + ",\n".join(row.format(*each) for each in rows) + "]").encode()


@pytest.fixture
def import_challenge(challenge, tmp_path):
    def run(*flags, file=""):
        return run_cli("dataset", "import", "scicap-challenge", challenge / file, "--out", tmp_path / "data", *flags)

    return run


@pytest.fixture
def shared_papers(challenge):
    """One paper has figures in all splits, one in train and val, and one in train alone."""
    for name, numbers in (("val", (4, 5)), ("public-test", (6,))):
        images = [{"id": n, "file_name": f"{n}.png"} for n in numbers]
        captions = {n: {"caption": f"Figure {n}: Loss in run {n}."} if name == "val" else {} for n in numbers}
        annotations = [{"id": 100 + n, "image_id": n, **captions[n]} for n in numbers]
        write(challenge / f"{name}.json", {"images": images, "annotations": annotations})
        for n in numbers:
            write(challenge / f"images/{name}/{n}.png", make_png(seed=n))
    write(challenge / "train-metadata.json", metadata((1, "1803.045"), (2, "1901.00002"), (3, "1901.00003")))
    write(challenge / "val-metadata.json", metadata((4, "1803.045"), (5, "1901.00002")))
    write(challenge / "test-metadata.json", metadata((6, "1803.045")))


def profiles(tmp_path, split):
    examples = Dataset(tmp_path / "data").examples(split)
    return {each.figure.id: {profile.id for profile in each.profiles} for each in examples}


@pytest.mark.parametrize(
    ("written", "paper"),
    [
        ("1803.045", "1803.04500"),
        ("704.001", "0704.0010"),
        ('"1412.6980"', "1412.6980"),
        ('"cs/0101001"', "cs/0101001"),
    ],
)
def test_the_challenges_metadata_gives_papers_and_profiles(challenge, import_challenge, tmp_path, written, paper):
    write(challenge / "train-metadata.json", metadata((1, written), (2, "1901.00002"), (3, written)))
    result = import_challenge()
    assert (result.code, result.err) == (0, "")
    assert [each["document"] for each in read_jsonl(tmp_path / "data/train.jsonl")] == [paper, "1901.00002", paper]
    assert profiles(tmp_path, "train") == {"1": {"3"}, "2": set(), "3": {"1"}}


@pytest.mark.usefixtures("shared_papers")
def test_a_shared_paper_goes_to_one_split_and_its_other_figures_become_profiles(import_challenge, tmp_path):
    result = import_challenge()
    assert result.code == 0
    assert "2 papers have figures in more than one split" in result.err
    assert "2 from train, 1 from val" in result.err
    for _ in range(2):
        assert profiles(tmp_path, "test") == {"6": {"1", "4"}}
        assert profiles(tmp_path, "val") == {"5": {"2"}}
        assert profiles(tmp_path, "train") == {"3": set()}
        assert import_challenge().code == 0


@pytest.mark.usefixtures("shared_papers")
def test_the_official_splits_can_be_kept(import_challenge, tmp_path):
    assert "2 papers lie in more than one" in import_challenge("--keep-splits").err
    assert [list(profiles(tmp_path, split)) for split in ("train", "val", "test")] == [
        ["1", "2", "3"],
        ["4", "5"],
        ["6"],
    ]
    assert import_challenge("--keep-splits", "--split", "test").code == 2


@pytest.mark.usefixtures("shared_papers")
def test_a_paper_in_the_data_set_stays_in_its_split(import_challenge, tmp_path):
    assert import_challenge(file="train.json").code == 0
    assert "2 from val" in import_challenge(file="val.json").err
    assert "Left out 1 test figures" in import_challenge(file="public-test.json").err
    assert Dataset(tmp_path / "data").splits() == ["train"]
    assert profiles(tmp_path, "train") == {"1": {"4"}, "2": {"5"}, "3": set()}


@pytest.mark.parametrize(
    ("files", "unnamed"),
    [
        ({}, 3),
        ({"train-metadata.json": metadata((1, "1901.00002"), (2, "NaN"))}, 2),
        ({"hide_test-metadata.json": [{"image_id": 9, "caption_id": 109, "caption_length": 4}]}, 3),
        ({"metadata/train-metadata.json": [{"arXiv_id": 1901.00002, "target": {"image_id": 1}, "profile": []}]}, 3),
    ],
)
def test_a_figure_without_metadata_is_its_own_paper(challenge, import_challenge, tmp_path, files, unnamed):
    for name, content in files.items():
        write(challenge / name, content)
    result = import_challenge()
    assert result.code == 0
    assert f"names the papers of {unnamed} figures" in result.err
    assert profiles(tmp_path, "train") == {"1": set(), "2": set(), "3": set()}


@pytest.mark.parametrize(
    ("written", "cause"),
    [('"unknown"', "must be like"), ("[1, 2]", "must be one text or number"), ("1901.00003", "two papers")],
)
def test_a_bad_metadata_row_costs_its_figure(challenge, import_challenge, tmp_path, written, cause):
    write(challenge / "train-metadata.json", metadata(*((n, "1901.00002") for n in (1, 2, 3)), (2, written)))
    result = import_challenge()
    assert result.code == 3
    assert "train-metadata.json, line 4" in result.err
    assert cause in result.err
    assert profiles(tmp_path, "train") == {"1": {"3"}, "3": {"1"}}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (metadata((1, "1901.00002"))[:-20], "not valid JSON"),
        ([{"image_id": 1, "paper": "1901.00002"}], "no row has an arXiv_id"),
        (b"version https://git-lfs.github.com/spec/v1\nsize 7000000\n", "no row has an image_id"),
    ],
)
def test_an_unreadable_metadata_file_stops_the_import(challenge, import_challenge, tmp_path, content, cause):
    write(challenge / "train-metadata.json", content)
    result = import_challenge()
    assert result.code == 3
    assert all(words in result.err for words in ("train-metadata.json", cause, "Nothing was imported"))
    assert not (tmp_path / "data").exists()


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
