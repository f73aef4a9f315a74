"""A model that was trained with hints: what it is asked, and which of its answers is kept."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from capcli.captioning.options import Length, PromptSettings
from capcli.captioning.prompt.alt_text import build_alt_prompt
from capcli.captioning.prompt.caption import ALIKE_MARK, build_prompt
from capcli.captioning.writer import LoadedModel, Target, Writer
from capcli.models.families import load_layout
from capcli.records import Figure
from tests.captioning.test_writer import Reciter
from tests.checking.charts import BARS

HINTED = {"inputs": "FPMO", "profiles": 3, "prompt_tokens": 900, "hints": True, "grounding": False}


@pytest.fixture(scope="module")
def layout(tiny_model):
    return load_layout(tiny_model)


def figure(name, caption="Error of the method.", width=100, **fields):
    box = (0, 0, width, 80)
    return Figure(**{"id": name, "document": "a", "source": "a.pdf", "original_caption": caption, "bbox": box} | fields)


class Scripted(Reciter):
    """Gives its answers in turn, one to each prompt."""

    def __init__(self, layout, answers):
        super().__init__(layout)
        self.answers = [[*layout.encode_text(each), layout.end_token] for each in answers]
        self.prompts = []

    def embed(self, tokens):
        return tokens[..., None].astype(np.float32)

    def decode(self, embeddings, positions, slots, length):
        states = slots.cache[0, :, 0, 0, :2]
        states[:, 1] += 1
        if embeddings.shape[1] > 1:
            states[:] = len(self.prompts), 0
            self.prompts.append(self.layout.decode(embeddings[0, :, 0].astype(int).tolist()))
        logits = np.zeros((len(embeddings), self.shape.vocabulary), np.float32)
        for (turn, place), row in zip(states, logits, strict=True):
            row[self.answers[turn][place % len(self.answers[turn])]] = 1
        return logits


def write(layout, answers, target=None, profiles=(), **options):
    backend = Scripted(layout, answers)
    writer = Writer(LoadedModel("scripted", "none", layout, backend, 1), PromptSettings(**HINTED | options))
    [(_, [(caption, _)])] = writer.write([(None, [Target(target or figure("own"), tuple(profiles))])])
    return caption, backend.prompts


def asked_words(layout, profiles=(), **options):
    prompt = build_prompt(figure("own"), profiles, layout, PromptSettings(**HINTED | options))
    return int(re.search(r"about (\d+) words", layout.decode(prompt.tokens))[1])


def test_the_length_is_the_authors_unless_another_is_asked_for(layout):
    terse = [figure(str(place), "word " * 5, width=200) for place in range(3)]
    assert asked_words(layout) == 35
    assert asked_words(layout, terse) == 10
    assert asked_words(layout, [*terse[:2], figure("alike", "word " * 50)]) == 50
    assert asked_words(layout, terse, quality="6") == asked_words(layout, terse, length=Length.LONG) == 60
    assert asked_words(layout, quality="6", length=Length.SHORT) == 10
    assert asked_words(layout, length=Length.LONG, max_tokens=30) == 20


@pytest.mark.parametrize(
    ("fields", "is_alike"),
    [
        ({"width": 102}, True),
        ({"width": 110}, False),
        ({"document": "b"}, False),
        ({"width": 300, "ocr": ("Epoch", "Perplexity", "Adam")}, True),
        ({"width": 300, "ocr": ("Dose", "Survival", "Placebo")}, False),
    ],
)
def test_a_profile_that_looks_alike_is_marked_and_comes_last(layout, fields, is_alike):
    target = figure("own", label="2", ocr=("Epoch", "Perplexity", "Adam"))
    profiles = [figure("near", "The nearest.", width=500), figure("far", "The other.", **fields)]
    text = layout.decode(build_prompt(target, profiles, layout, PromptSettings(**HINTED)).tokens)
    assert (f"- The nearest.\n- {ALIKE_MARK}The other." in text) == is_alike
    assert text.count(ALIKE_MARK) == is_alike
    assert "the caption of Figure 2 " in text


@given(caption=st.text(max_size=200), other=st.text(max_size=200))
def test_the_figures_own_caption_does_not_decide_the_hints(layout, caption, other):
    target = figure("own", caption)
    prompts = [
        build_prompt(each, [], layout, PromptSettings(**HINTED)).tokens for each in (target, figure("own", other))
    ]
    assert prompts[0] == prompts[1]


def test_a_sound_caption_is_written_once(layout):
    caption, prompts = write(layout, ["The loss falls over 20 epochs."], figure("own", ocr=("20",)), length="short")
    assert (caption.caption, len(prompts)) == ("The loss falls over 20 epochs.", 1)


def test_a_later_sentence_with_an_invented_number_is_left_out(layout):
    caption, prompts = write(layout, ["The loss falls. It ends at 0.3. Adam wins."], length="short")
    assert (caption.caption, len(prompts)) == ("The loss falls. Adam wins.", 1)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("150 simulation runs of the model.", "Several simulation runs of the model."),
        ("Test loss over 20 epochs of 7 runs.", "Test loss over 20 epochs of several runs."),
        ("Test loss of each model, with a rate of 0.3.", "Test loss of each model."),
    ],
)
def test_the_opening_loses_an_invented_count_or_detail(layout, answer, expected):
    caption, prompts = write(layout, [answer], figure("own", ocr=("20",)), length="short")
    assert (caption.caption, len(prompts)) == (expected, 1)


def test_another_invented_number_gets_two_more_tries_and_is_then_marked(layout):
    caption, _ = write(layout, ["The loss of run 7 falls.", "The loss of some runs falls."], length="short")
    assert (caption.caption, caption.unsupported) == ("The loss of some runs falls.", ())
    answers = ["Loss of run 7 and run 9.", "The loss of run 7 falls.", "Loss of run 8 and run 9."]
    caption, _ = write(layout, answers, profiles=[figure("other", "A dog.", width=300)], length="short")
    assert (caption.caption, caption.unsupported) == ("The loss of run 7 falls.", ("7",))


def test_a_copy_of_a_profile_caption_is_written_again_without_that_profile(layout):
    profiles = [figure("alike", "Loss on the first task."), figure("other", "A map of the site.", width=300)]
    caption, prompts = write(layout, ["Loss on the first task", "Loss on the second task."], profiles=profiles)
    assert (caption.caption, caption.profile) == ("Loss on the second task.", ("other",))
    assert ["first task" in each for each in prompts] == [True, False]


def test_the_last_try_has_no_profile_to_copy(layout):
    profiles = [figure("alike", "Loss on the first task."), figure("other", "A map of the site.", width=300)]
    caption, _ = write(layout, ["Loss on the first task.", "A map of the site.", "A dog."], profiles=profiles)
    assert (caption.caption, caption.profile) == ("A dog.", ())


@pytest.mark.parametrize(("mention", "is_kept"), [("See the error in a long run.", True), ("See the orbits.", False)])
def test_a_neighbours_opening_stays_only_if_the_mentions_bear_it_out(layout, mention, is_kept):
    answer, other = (
        "Error in a long run. Euler drifts away from the true orbit at once.",
        "The orbit that each method traces.",
    )
    target = figure("own", mentions=(mention,))
    caption, _ = write(layout, [answer, other], target, [figure("alike", NEIGHBOUR)], length="short")
    assert caption.caption == (answer if is_kept else other)


def test_swapping_two_names_adapts_a_caption(layout):
    form = "Cumulative regret of every agent against {}, with a fixed value of {} and a long horizon."
    caption, _ = write(layout, [form.format("n", "m")], profiles=[figure("alike", form.format("m", "n"))])
    assert caption.caption.startswith(form.format("n", "m"))


def test_a_sentence_shared_with_the_target_leaves_no_trace_in_a_profile(layout):
    shared = "Each dot is a single model."
    _, [prompt] = write(
        layout, ["A dog."], figure("own", shared + " Cats."), [figure("b", f"Loss. {shared} Red: Adam.")]
    )
    assert "Loss. Red: Adam.\n" in prompt


NEIGHBOUR = "Error in a long run. The error of Verlet is bounded, while that of RK4 keeps growing."


@pytest.mark.parametrize(
    ("answer", "is_kept"),
    [
        (NEIGHBOUR.replace("while", "whereas"), False),
        ("Error in a long run.", False),
        ("The error of Verlet is bounded.", False),
        (NEIGHBOUR.replace("RK4", "Heun"), False),
        (NEIGHBOUR.replace("RK4", "Euler"), True),
    ],
)
def test_most_of_a_profile_caption_is_a_copy_unless_it_is_adapted_to_the_figure(layout, answer, is_kept):
    target, other = figure("own", ocr=("Euler", "Verlet")), "The order of convergence of each method."
    caption, _ = write(layout, [answer, other], target, [figure("near", NEIGHBOUR, width=300)], length="short")
    assert caption.caption == (answer if is_kept else other)


@pytest.mark.parametrize(
    ("old", "new", "is_kept"), [("RK4", "Heun", True), ("a long", "1 long", True), ("while", "whereas", False)]
)
def test_the_caption_of_a_figure_that_looks_alike_needs_only_one_telling_change(layout, old, new, is_kept):
    answer, other = NEIGHBOUR.replace(old, new), "The order of convergence of each method."
    caption, _ = write(layout, [answer, other], figure("own", label="1"), [figure("alike", NEIGHBOUR)], length="short")
    assert caption.caption == (answer if is_kept else other)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("The loss falls. The best of the", "The loss falls."),
        ("The loss falls. (Best seen in colour.)", "The loss falls. (Best seen in colour.)"),
        ("The loss falls. Does it matter? The best of the", "The loss falls. Does it matter?"),
        ("The loss of each model", "The loss of each model"),
        ("The loss of each model and the", "A second try at it."),
        ("The loss falls. . . The figure to describe: (a) Loss.", "The loss falls."),
        (f"{ALIKE_MARK}The loss falls.", "The loss falls."),
    ],
)
def test_a_caption_is_whole_and_holds_nothing_of_the_prompt(layout, answer, expected):
    caption, _ = write(layout, [answer, "A second try at it."], length="short")
    assert caption.caption == expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Mean error of each model (the same as the", "Mean error of each model."),
        ("Mean error of each model (the same setting", "Mean error of each model."),
        ("Mean error of each model, as measured during", "Mean error of each model."),
        ("Both models. (a) The loss. (b) The error of the", "Both models. (a) The loss."),
        ("Steps. i) Sample. ii) Fit the model. iii) Test on the", "Steps. i) Sample. ii) Fit the model."),
    ],
)
def test_a_caption_that_no_try_finishes_is_cut_back_to_a_whole_part(layout, answer, expected):
    caption, prompts = write(layout, [answer] * 3, length="short")
    assert (caption.caption, len(prompts)) == (expected, 3)


def test_alt_text_keeps_only_the_numbers_that_its_prompt_had(layout):
    answer = "A bar chart. It has 4 bars. The highest is 0.9. All are from 1990."
    target = figure("own", "Yield of 4 farms.", ocr=("1990",))
    caption, _ = write(layout, [answer], target, alt_text=True, only_alt_text=True)
    assert caption.alt_text == "A bar chart. It has 4 bars. All are from 1990."


def test_of_several_candidates_the_one_nearest_to_the_rest_is_kept(layout):
    answers = ["A photograph of the whole test rig.", "Test loss of each model by week.", "Test loss by week."]
    answers += ["Mean test loss of each model, in nats."]
    caption, prompts = write(layout, answers, profiles=[figure("other", "A dog.")], candidates=4, length="short")
    assert (caption.caption, len(set(prompts))) == ("Test loss of each model by week.", 4)


def test_alt_text_can_be_written_without_a_caption(layout):
    caption, prompts = write(layout, ["A bar chart."], alt_text=True, only_alt_text=True)
    assert (caption.caption, caption.alt_text, len(prompts)) == ("", "A bar chart.", 1)


@pytest.mark.parametrize(("caption", "subject"), [("Yield by year.", "Yield by year."), ("TODO", "See the harvest.")])
def test_alt_text_goes_with_the_authors_caption_or_else_the_mentions(layout, caption, subject):
    target = figure("own", caption, mentions=("See the harvest.",), ocr=("Tonnes", "1990"))
    text = layout.decode(build_alt_prompt(target, layout, PromptSettings(**HINTED)).tokens)
    assert re.findall(r"\n[\w ]+: (.+)", text)[:2] == [subject, "Tonnes"]


@pytest.mark.parametrize(
    ("draft", "caption"),
    [
        ("Dense (red) against Sparse.", "Latency (ms) by Device for Dense and Sparse."),
        ("Survival of mice after treatment.", "Latency (ms) by Device for Dense and Sparse."),
        ("Latency by device. Dense is faster than Sparse.", "Latency by device."),
    ],
)
def test_a_draft_that_the_figure_denies_is_cut_or_composed_anew(layout, draft, caption):
    target = figure("own", ocr=("Latency", "Device", "Dense", "Sparse", "red", "faster than"), panels=(BARS,))
    assert write(layout, [draft], target, length="short", grounding=True)[0].caption == caption
