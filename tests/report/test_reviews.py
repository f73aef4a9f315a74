"""Reviewed text reaches its own figure, or is named."""

import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import capcli
from capcli.errors import InputError
from capcli.pipeline.alt_texts import choose_alt_texts
from capcli.pipeline.inputs import Source
from capcli.pipeline.jobs import Paper
from capcli.pipeline.options import Command, Options
from capcli.pipeline.placing import Placed, place_texts
from capcli.pipeline.resolving import resolve
from capcli.records import Caption, Figure, figure_id
from capcli.report.authorship import origin_of
from capcli.report.documents import CsvPrinter
from capcli.report.edits import read_review
from capcli.report.fingerprint import fingerprint
from capcli.report.matching import in_same_file
from capcli.report.traits import Traits
from tests.datasets import write_dataset
from tests.helpers import make_png, read_jsonl, run_cli

# Saved by the first release, which took the masthead for the page's first figure. Its crops were made smaller.
SAVED = Path(__file__).parents[1] / "data" / "reviews" / "1"
RISE, FALL = "Four bars rise with depth.", "Four bars fall with depth."
OLD, NEW = "a" * 16, "b" * 16


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def figure(document, page, place, label, seed, caption="TODO", source="paper.pdf", **more):
    box, png = (100, 200 * place, 300, 200 * place + 150), make_png(seed=seed)
    names = {"id": figure_id(document, page, place), "document": document, "source": source}
    return Figure(**names, page=page, bbox=box, label=label, original_caption=caption, png=png, **more)


def row(known, text, *fields, **more):
    whole = replace(known, fingerprint=fingerprint(known.png)).to_dict()
    return {name: whole[name] for name in ("id", *fields)} | {"alt_text": text} | more


def annotated(figures, review, only_approved=False):
    if isinstance(review, list):
        Path("edits.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in review))
    asked = Options(reviewed=review if isinstance(review, Path) else Path("edits.jsonl"), approved=only_approved)
    paper = Paper(Source.named(figures[0].source), figures[0].document, tuple(figures))
    return choose_alt_texts(paper, resolve(Command.ANNOTATE, asked))


def texts(paper):
    return [each.alt_text for each in paper.records]


@pytest.fixture(scope="module")
def without_masthead():
    return capcli.extract(SAVED / "masthead.pdf", ocr="none")


@pytest.mark.parametrize("review", ["edits.jsonl", "review.csv", "tagged/results.jsonl"])
def test_the_first_releases_texts_follow_figures_that_have_moved_up(without_masthead, review):
    paper = annotated(without_masthead, SAVED / review)
    assert [(each.id[-4:], each.alt_text) for each in paper.records] == [("p1-1", RISE), ("p1-2", FALL)]
    (unused,) = paper.unused
    assert "The journal's masthead." in unused and review in unused


def test_bare_ids_of_a_page_that_has_lost_a_figure_are_not_guessed_at(without_masthead):
    paper = annotated(
        without_masthead, [{"id": each["id"], "alt": "Text."} for each in read_jsonl(SAVED / "edits.jsonl")]
    )
    assert "for certain" in paper.error.cause


def test_labels_follow_their_figures_into_a_data_set(without_masthead):
    write_dataset(Path("data"), {"train": without_masthead})
    rows = read_jsonl(SAVED / "edits.jsonl")[1:]
    for fields, ratings in ((["id"], [None, None]), (["id", "label"], [2, 5])):
        lines = (
            json.dumps({name: each[name] for name in fields} | {"rating": n})
            for each, n in zip(rows, (2, 5), strict=False)
        )
        Path("labels.jsonl").write_text("\n".join(lines))
        done = run_cli("dataset", "label", "data", "--from", "labels.jsonl")
        assert [each["original_rating"] for each in read_jsonl("data/train.jsonl")] == ratings
        assert ("may now name another figure" in done.err) == (fields == ["id"])


@given(st.lists(st.tuples(st.booleans(), st.sampled_from(["both", "then"])), max_size=6), st.booleans())
def test_no_text_lands_on_another_figure_when_some_are_no_longer_found(things, has_boxes):
    def found(places):
        return {
            Traits(figure_id(OLD, 1, place), label=str(at) if things[at][0] else "", box=box(at)): at
            for place, at in enumerate(places, 1)
        }

    def box(at):
        return Traits.of_figure(figure(OLD, 1, at, None, 0)).box if has_boxes else None

    then, now = found(range(len(things))), found(at for at, (_, when) in enumerate(things) if when == "both")
    pairs = in_same_file(list(then), list(now))
    assert all(then[each] == now[pairs[each]] for each in pairs)
    assert {now[each] for each in pairs.values()} >= {at for at in now.values() if has_boxes or things[at][0]}


@pytest.mark.parametrize(
    ("then", "now", "expected"),
    [
        ([None], ["SPM.2"], ["Text 1."]),
        (["1", None], ["1", "A1.1"], ["Text 1.", "Text 2."]),
        ([None], ["1"], []),
        ([None, None], ["SPM.2"], []),
        ([None], ["SPM.1", "SPM.2"], []),
    ],
)
def test_a_text_stays_with_a_figure_whose_label_is_newly_read_if_the_page_is_as_it_was(then, now, expected):
    rows = [row(figure(OLD, 1, n, label, n), f"Text {n}.", "label", edited=True) for n, label in enumerate(then, 1)]
    assert texts(annotated([figure(OLD, 1, n, label, n) for n, label in enumerate(now, 1)], rows)) == expected


def test_a_scheme_and_a_figure_of_one_number_keep_their_texts():
    both = [figure(OLD, 1, 1, "1", 1, label_word="Scheme"), figure(OLD, 1, 2, "1", 2)]
    assert texts(annotated(both, [row(both[1], "F.", "label"), row(both[0], "S.", "label")])) == ["S.", "F."]


def test_texts_follow_their_pictures_when_a_figure_is_put_before_them():
    then = [figure(OLD, 1, place, str(place), place) for place in (1, 2)]
    review = [row(each, f"Picture {each.label}.", "source", "label", "bbox", "fingerprint") for each in then]
    larger = io.BytesIO()
    Image.open(io.BytesIO(then[0].png)).resize((150, 100)).save(larger, "PNG")
    now = [
        figure(NEW, 1, 1, "1", 9),
        replace(figure(NEW, 2, 1, "2", 1), png=larger.getvalue()),
        figure(NEW, 2, 2, "3", 2),
    ]
    for source in ("paper.pdf", "renamed.pdf"):
        paper = annotated([replace(each, source=source) for each in now], review)
        assert texts(paper) == [None, "Picture 1.", "Picture 2."]


def test_a_redrawn_figure_keeps_its_text_but_not_its_approval():
    then, now = (figure(name, 1, 1, "1", seed, "Buds by depth.") for name, seed in ((OLD, 1), (NEW, 2)))
    review = [row(then, "Bars.", "source", "label", "original_caption", "fingerprint", approved=True)]
    assert [(each.alt_text, each.approved) for each in annotated([now], review).records] == [("Bars.", False)]
    assert texts(annotated([now], review, only_approved=True)) == [None]


def test_numbers_alone_serve_only_for_the_same_path_and_the_same_numbers():
    review = [row(figure(OLD, 1, place, str(place), 0), f"Text {place}.", "source", "label") for place in (1, 2)]
    now = [figure(NEW, page, 1, str(page), page) for page in (1, 2, 3)]
    assert texts(annotated(now[:2], review)) == ["Text 1.", "Text 2."]
    assert annotated(now, review).error
    assert annotated([replace(each, source="b/paper.pdf") for each in now[:2]], review).error


def test_numbers_alone_do_not_serve_when_the_texts_show_another_order():
    inner = ["Validation accuracy by epoch", "Energy per inference by parameters"]
    review = [row(figure(OLD, n, 1, str(n), 0), f"{text}.", "source", "label") for n, text in enumerate(inner, 1)]
    for order, is_used in ((inner, True), (inner[::-1], False)):
        now = [figure(NEW, n, 1, str(n), n, ocr=(text,)) for n, text in enumerate(order, 1)]
        assert (annotated(now, review).error is None) == is_used


def test_another_paper_with_the_same_picture_gets_no_text():
    one, other = (
        figure(name * 16, 1, 1, "1", 1, f"Growth of sample {name} in run 1.", f"{name}/p.pdf") for name in "ab"
    )
    assert annotated([other], [row(one, "Text.", "source", "label", "original_caption", "fingerprint")]).error
    without_figures = Paper(Source.named("b/p.pdf"), NEW, ())
    assert place_texts(without_figures, read_review(Path("edits.jsonl"))) == Placed()


@pytest.mark.parametrize(
    ("alt_texts", "expected"),
    [([None, None], ["One.", "Two."]), (["Bars.", None], ["Bars.", None]), (["", None], [None, None])],
)
def test_captions_stand_in_only_where_a_review_has_no_alt_text(alt_texts, expected):
    both = [figure(OLD, 1, place, str(place), place) for place in (1, 2)]
    review = [
        row(*each, caption=caption, edited=True)
        for *each, caption in zip(both, alt_texts, ["One.", "Two."], strict=False)
    ]
    assert texts(annotated(both, review)) == expected


def test_a_table_pasted_with_its_code_fence_is_read():
    one = figure(OLD, 1, 1, "1", 1)
    Path("review.csv").write_text(f"```csv\nid,alt_text\n{one.id},Bars.\n```\n")
    assert texts(annotated([one], Path("review.csv"))) == ["Bars."]


def test_a_spreadsheet_whose_only_alt_text_was_emptied_gives_no_caption_in_its_place():
    one = figure(OLD, 1, 1, "1", 1)
    for draft, expected in (("Bars.", None), (None, "A caption.")):
        printed = io.StringIO()
        CsvPrinter(printed).add(
            [Caption(**vars(one), caption="A caption.", alt_text=draft, model="m", runtime="onnx").to_dict()]
        )
        Path("review.csv").write_text(printed.getvalue().replace("Bars.", ""), "utf-8")
        assert texts(annotated([one], Path("review.csv"))) == [expected]


def test_a_spreadsheet_tells_who_wrote_what_and_what_was_approved():
    drafts = ["=Bars,  α.", "Bars.", None, "Lines.", "Dots."]
    figures = [figure(OLD, 1, place, str(place), place) for place in range(1, 6)]
    written = {"caption": "A caption.", "model": "/models/small", "runtime": "onnx", "long_description": "In full."}
    printed = io.StringIO()
    CsvPrinter(printed).add(
        [Caption(**vars(each), **written, alt_text=text).to_dict() for each, text in zip(figures, drafts, strict=False)]
    )
    rows = list(csv.DictReader(io.StringIO(printed.getvalue().removeprefix("\ufeff"))))
    mine = {"alt_text": "Mine.", "long_description": "", "approved": "x"}
    changed = [{"approved": "WAHR"}, {"alt_text": "Tall bars."}, mine, {}, {"long_description": "All of it."}]
    for each, changes in zip(rows, changed, strict=False):
        each |= changes

    def saved():
        with Path("review.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=";").writerows([rows[0], *(each.values() for each in rows)])
        return Path("review.csv")

    paper = annotated(figures, saved())
    assert [origin_of(each, True) for each in paper.records] == [
        "Machine-written (model small), and approved by a person",
        "Edited by a person, from a draft by model small",
        "Written by a person",
        "Machine-written (model small), and not changed in review",
        "Edited by a person, from a draft by model small",
    ]
    assert [each.long_description for each in paper.records] == ["In full.", "In full.", None, "In full.", "All of it."]
    assert texts(annotated(figures, saved(), only_approved=True)) == ["=Bars, α.", None, "Mine.", None, None]
    rows[1]["approved"] = "ask Kim"
    with pytest.raises(InputError, match="line 3: approved must be yes, no or empty"):
        annotated(figures, saved(), only_approved=True)
