"""Alt text says what was measured in the figure, or else what its paper says."""

from dataclasses import replace

import numpy as np
import pytest

from capcli.captioning.alt_text import alt_text
from capcli.captioning.described import long_description
from capcli.captioning.kinds import QUESTIONS, KindReader, Look
from capcli.panel import Panel
from capcli_training.trainer.kinds import answers, fit
from tests.captioning.test_candidates import figure
from tests.checking.charts import BARS, CURVES, FLOW, LOSS, lettered, line


def described(panels, caption="TODO", inputs="FPMO", **fields):
    target = figure("own", caption, panels=tuple(panels), png=b"crop", **fields)
    return alt_text(target, inputs, lambda: Look(("medical image",), False))


@pytest.mark.parametrize(
    ("panel", "text"),
    [
        (
            CURVES,
            "Line chart of Accuracy (%) against Epoch for Dense, Random pruning and GradPrune (ours). "
            "All series rise with Epoch, then level off. GradPrune (ours) ends highest, at 93%, and Random pruning "
            "lowest, at 70%. GradPrune (ours) passes Dense between 10 and 20.",
        ),
        (
            BARS,
            "Bar chart of Latency (ms) by Device for Dense and Sparse. Dense (20 ms to 110 ms) is higher in every "
            "group. The highest is Dense for Phone (110 ms), and the lowest Sparse for Server (12 ms).",
        ),
        (
            LOSS,
            "Line chart of Training loss against Epoch. "
            "Training loss falls from 2.5 to a low of 0.6 at Epoch 20, then rises to 1.8.",
        ),
        (FLOW, "Diagram. Image and Text lead to Encoder, then Decoder, then Caption."),
    ],
)
def test_what_was_read_gives_the_kind_the_subject_and_the_message(panel, text):
    assert described([panel]) == text


def test_nobody_is_called_highest_where_a_series_is_missing_or_as_high():
    assert "highest" not in described([replace(CURVES, complete=False)])
    twin = replace(CURVES.series[2], name="Twin")
    assert "GradPrune (ours) and Twin end highest" in described([replace(CURVES, series=(*CURVES.series, twin))])


def test_many_panels_stay_within_sixty_words_and_the_long_description_has_them_all():
    panels = lettered(CURVES, BARS, LOSS, CURVES, BARS, LOSS)
    assert 20 < len(described(panels).split()) <= 60
    paragraphs = long_description(panels).splitlines()
    assert [each[:9] for each in paragraphs] == [f"Panel ({letter})" for letter in "abcdef"]
    assert "Random pruning (green, dashed)" in paragraphs[0] and "Sparse: Phone 52 ms, Laptop 30 ms" in paragraphs[1]
    assert long_description([Panel()]) is None


@pytest.mark.parametrize(
    ("caption", "fields", "text"),
    [
        ("Map of the study sites. See Table 2.", {}, "Map of the study sites."),
        ("Genes that overlap, as a Venn diagram.", {}, "Venn diagram. Genes that overlap, as a Venn diagram."),
        (
            "Two frogs.",
            {"mentions": ("Females are larger than males (Figure 1).",)},
            "Image. Two frogs. Females are larger than males.",
        ),
        ("TODO", {"mentions": ("Figure 1 shows the nest of a warbler.",)}, "Image. The nest of a warbler."),
    ],
)
def test_where_nothing_was_read_the_paper_speaks(caption, fields, text):
    assert described([Panel()], caption, **fields) == text


def test_labels_are_whole_phrases_and_only_from_the_chosen_inputs():
    panel = Panel(kind="diagram", phrases=("Heat pump", "0.5", "x_2^3", "Storage tank"))
    assert described([panel]) == "Diagram. Labels include: Heat pump; Storage tank."
    assert described([panel, CURVES], inputs="FM") == "Image."


def test_a_finding_that_the_figure_denies_is_left_out():
    assert "faster" in described([BARS], mentions=("Figure 1 shows that Sparse is faster than Dense.",))
    assert "faster" not in described([BARS], mentions=("Figure 1 shows that Dense is faster than Sparse.",))


@pytest.mark.parametrize(
    ("logits", "name"),
    [
        ({"box plot": 2, "chart": 4}, "Box plot"),
        ({"box plot": -1, "chart": 4, "several": 1}, "Charts"),
        ({"box plot": 2, "picture": 3, "several": 1}, "Picture and box plot panels"),
        ({"box plot": 2, "picture": 3}, "Picture"),
    ],
)
def test_a_kind_is_named_only_when_it_is_likely(logits, name):
    reader = KindReader({each: np.array([0, 0, logits.get(each, -5)]) for each in QUESTIONS})
    assert reader.look(np.ones((4, 1))).name == name


def test_a_fitted_reader_knows_the_kinds_again():
    chance, kinds = np.random.default_rng(0), QUESTIONS[:11]
    centres = chance.normal(7, 3, (len(kinds), 64))
    places = list(range(len(kinds))) * 20
    features = [centres[each] + chance.normal(size=(8, 64)) for each in places]
    reader = fit(features, [answers({"kinds": [kinds[each]], "several": each < 5}) for each in places])
    looks = [reader.look(each + chance.normal(size=(8, 64))) for each in centres]
    assert looks == [Look((kind,), place < 5) for place, kind in enumerate(kinds)]


def diagram(*edges, **fields):
    pairs = tuple(tuple(each.split(">")) for each in edges)
    return Panel(kind="diagram", nodes=tuple(dict.fromkeys(name for e in pairs for name in e)), edges=pairs, **fields)


@pytest.mark.parametrize(
    ("panel", "text"),
    [
        (diagram("A>B", "B>C", "B>D"), "A leads to B, which leads to C and D."),
        (diagram("A>B", "B>A", "C>A"), "C leads to A. Arrows run both ways between A and B."),
        (diagram("A>B", "B>C", "C>A"), "A leads to B, then C, then back to A."),
        (diagram("X>Y", "A>B", "B>Done?"), "A leads to B, then Done? X leads to Y."),
        (diagram(links=(("A", "B"), ("C", "B"), ("D", "E"))), "Lines join B to A and C. A line joins D to E."),
        (
            diagram("Screened>Excluded (n = 9): Declined (n = 4); Too young (n = 5)", phrases=("Intake", "Review")),
            "Screened leads to Excluded (n = 9). Other labels include: Intake; Review.",
        ),
    ],
)
def test_forks_cycles_and_plain_lines_do_not_sound_like_one_chain(panel, text):
    assert described([panel]) == f"Diagram. {text}"


def test_diagrams_without_letters_go_by_their_side():
    panels = [diagram("Z>X", bbox=(0, 0, 40, 40)), diagram("X>Z", bbox=(60, 0, 100, 40))]
    assert described(panels) == "Diagrams. Left: Z leads to X. Right: X leads to Z."


def test_pictures_are_counted_only_by_their_letters():
    pictures = [Panel(kind="picture", title=title) for title in ("T1", "Mask", None)]
    assert described(pictures) == "Images. Labels include: T1; Mask."
    assert long_description(pictures) == "Images. Titles: T1; Mask."
    assert described(lettered(*pictures[:2])) == "Two images. Panels: (a) T1; (b) Mask."


def test_a_histogram_with_two_hills_has_both_and_white_boxes_are_no_series():
    counts = line(None, "#1f77b4", (5, 60, 8, 2, 70, 6))
    assert "peaks near 10 and 40." in described([replace(CURVES, kind="histogram", series=(counts,))])
    boxes = replace(BARS, kind="box", complete=False, series=(replace(BARS.series[0], name=None, colour="#ffffff"),))
    assert "Medians: Phone 110 ms" in described([boxes])


def test_on_an_axis_that_runs_backwards_each_value_has_its_place():
    backwards = replace(CURVES, x=replace(CURVES.x, range=(50, 0)))
    for text in (described([backwards]), described(lettered(backwards, backwards))):
        assert "Dense rises from 40% at Epoch 0 to 85% at 50" in text
        assert " end" not in text


def test_a_bar_that_only_its_legend_names_is_named_once():
    series = tuple(replace(each, points=((each.name, each.points[0][1]),)) for each in BARS.series)
    assert "The highest is Dense (110 ms)" in described([replace(BARS, x=None, series=series)])


def test_charts_of_two_kinds_name_what_both_plot():
    text = described(lettered(LOSS, replace(LOSS, kind="scatter")))
    assert text.startswith("One line chart and one scatter plot of Training loss against Epoch.")
