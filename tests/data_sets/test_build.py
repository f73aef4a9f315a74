import shutil

import pytest

from tests.helpers import make_paper, read_jsonl, run_cli

SPLITS = ("train", "val", "test")


def splits(folder):
    return {name: read_jsonl(folder / f"{name}.jsonl") for name in SPLITS if (folder / f"{name}.jsonl").exists()}


def build(*args):
    result = run_cli("dataset", "build", *args, "--ocr", "none", "--workers", 1)
    assert result.code == 0, result.err
    return result


@pytest.fixture(scope="module")
def papers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    for seed in range(10):
        make_paper(folder / f"{seed}.pdf", seed)
    make_paper(folder / "draft.pdf", 10, caption="TODO")
    return folder


@pytest.fixture(scope="module")
def built(papers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("built") / "data"
    build(papers, "--out", folder)
    return folder


@pytest.fixture
def data(built, tmp_path):
    return shutil.copytree(built, tmp_path / "data")


def test_papers_are_split_whole_and_placeholders_left_out(built):
    parts = splits(built)
    assert {name: len(records) for name, records in parts.items()} == {"train": 16, "val": 2, "test": 2}
    assert sum(len({each["document"] for each in records}) for records in parts.values()) == 10
    assert all((built / each["image"]).is_file() for records in parts.values() for each in records)


def test_the_seed_decides_the_split(papers, built, tmp_path):
    build(papers, "--out", tmp_path / "same")
    build(papers, "--out", tmp_path / "other", "--seed", 1)
    assert splits(tmp_path / "same") == splits(built) != splits(tmp_path / "other")


def test_adding_keeps_papers_and_pictures_in_one_split(data, tmp_path):
    before = splits(data)
    source = before["train"][0]["source"]
    seed = int(source.removesuffix(".pdf")[-1])
    reworded = make_paper(tmp_path / "reworded.pdf", seed, caption="A later version of plot {number}.")
    result = build(source, reworded, make_paper(tmp_path / "new.pdf", 77), "--out", data, "--split", "test")
    after = splits(data)
    assert after["train"] == before["train"]
    assert [each["source"] for each in after["test"] if each not in before["test"]] == [str(tmp_path / "new.pdf")] * 2
    assert "reworded.pdf" in result.err


def test_hugging_face_datasets_loads_it(built, tmp_path, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    loaded = datasets.load_dataset(str(built), cache_dir=str(tmp_path))
    assert sorted(map(len, loaded.values())) == [2, 2, 16]
    assert loaded["test"]["original_caption"][0] == splits(built)["test"][0]["original_caption"]


@pytest.mark.parametrize(
    "table",
    [
        "id,rating\n{0},4.5\n{1},2\n",
        "\ufeffRatings of May\r\n\r\nID;Rating (1-6)\r\n{0};4,5\r\n;\r\n{1};2\r\n",
        '{{"id": "{0}", "rating": 4.5}}\n\n{{"id": "{1}", "rating": "2"}}\n',
    ],
)
def test_ratings_are_stored_and_filtered_by(data, tmp_path, table):
    ids = [each["id"] for each in splits(data)["train"]]
    (tmp_path / "ratings.txt").write_bytes(table.format(*ids).encode())
    assert run_cli("dataset", "label", data, "--from", tmp_path / "ratings.txt").code == 0
    assert [each["original_rating"] for each in splits(data)["train"][:3]] == [4.5, 2, None]
    assert run_cli("dataset", "filter", data, "--out", tmp_path / "good", "--min-rating", 3).code == 0
    assert [each["id"] for each in splits(tmp_path / "good")["train"]] == ids[:1]


def test_one_bad_rating_stores_none(data, tmp_path):
    before = splits(data)
    (tmp_path / "ratings.csv").write_text(
        "id,rating\n{id},5\n".format(**before["train"][0]) + "{id},7\n".format(**before["train"][1])
    )
    result = run_cli("dataset", "label", data, "--from", tmp_path / "ratings.csv")
    assert result.code == 3
    assert "ratings.csv, line 3" in result.err
    assert splits(data) == before


def test_samples_are_seeded_and_lengths_filter(built, tmp_path):
    def kept(name, *flags):
        assert run_cli("dataset", "filter", built, "--out", tmp_path / name, *flags).code == 0
        return splits(tmp_path / name)

    sample = kept("a", "--sample", "train=5")
    assert (len(sample["train"]), len(sample["test"])) == (5, 2)
    assert sample == kept("b", "--sample", "train=5") != kept("c", "--sample", "train=5", "--seed", 1)
    assert len(kept("d", "--min-words", 9, "--max-words", 9)["train"]) == 16
    assert not kept("e", "--min-words", 10, "--split", "train").get("train")
