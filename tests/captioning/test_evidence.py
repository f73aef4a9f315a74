"""A caption is held to what the paper says, and filled up with the paper's own sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from capcli.captioning.options import PromptSettings
from capcli.captioning.revising.evidence import Evidence
from capcli.captioning.revising.quotes import Role, quotes
from capcli.models.families import load_layout
from tests.captioning.test_candidates import figure, write

MENTION = "Figure 2 shows the test loss of three optimizers."
BANDS = "Shaded bands span five seeds."
INVENTED = "A brown dog that sleeps in the sun."
CITED = figure("own", mentions=(MENTION,), paragraphs=(f"{MENTION} {BANDS} Table 1 lists costs. Memory is cheap now.",))


@pytest.fixture(scope="module")
def layout(tiny_model):
    return load_layout(tiny_model)


def grounded(layout, answer, target=CITED, profiles=(), **options):
    return write(layout, [answer] * 3, target, profiles, **{"grounding": True, "length": "short"} | options)[0].caption


@pytest.mark.parametrize(
    ("mention", "text", "role"),
    [
        (MENTION, "The test loss of three optimizers.", Role.SUBJECT),
        ("To see why, Fig.3(b) plots mRNA counts by day.", "(b) mRNA counts by day.", Role.FINDING),
        ("In Figure S2 (left), we show the yield by farm.", "Left: The yield by farm.", Role.FINDING),
        ("Figure 3 shows μθ over all epochs.", "μθ over all epochs.", Role.SUBJECT),
        ("The layout of the rig is depicted in Fig. 1.", "The layout of the rig.", Role.SUBJECT),
        ("However, Figure 4 shows that Adam (Kingma and Ba, 2015) wins by far.", "Adam wins by far.", Role.FINDING),
        ("As can be seen in Figure 4, the error grows fast.", "The error grows fast.", Role.FINDING),
        ("A wall divides the rooms (see Figure 2).", "A wall divides the rooms.", Role.FINDING),
    ],
)
def test_a_mention_is_restated_without_its_reference(mention, text, role):
    assert [(each.text, each.role) for each in quotes([mention], [])] == [(text, role)]


@pytest.mark.parametrize(
    "mention",
    [
        "Figures 1 and 2 show the rewards of each agent.",
        "Figure 4 shows the loss of Adam, while Figure 5 shows its speed.",
        "Figure 2 shows the accuracy of this network.",
        "The results are shown in Figure 2.",
        "Figure 2 shows f(x) = 2x + 3 / (4 - 7x) for x < 0.25.",
        "Figure 2 shows the loss (in nats of each model.",
        "Figure 2 shows the loss of each of the",
    ],
)
def test_what_cannot_stand_alone_is_not_quoted(mention):
    assert quotes([mention], []) == []


def test_an_invented_sentence_gives_way_to_the_papers(layout):
    answer = "Test loss of three optimizers. The red line is Adam."
    assert grounded(layout, answer) == f"Test loss of three optimizers. {BANDS}"
    assert grounded(layout, answer, grounding=False) == answer


def test_a_wrong_subject_gives_way_to_the_one_that_the_paper_names(layout):
    neighbour = figure("alike", "Memory of two compilers on arrays.")
    caption = grounded(layout, "Memory of two compilers on lists.", profiles=[neighbour])
    assert caption == f"The test loss of three optimizers. {BANDS}"


@pytest.mark.parametrize(("width", "is_kept"), [(100, True), (300, False)])
def test_only_a_figure_that_looks_alike_lends_its_legend(layout, width, is_kept):
    profiles = [figure("other", "Training speed. Dots are single runs.", width=width)]
    assert (
        "Dots" in grounded(layout, "Test loss of three optimizers. Dots are single runs.", CITED, profiles)
    ) == is_kept


def test_a_copy_keeps_what_holds_for_this_figure_and_gains_a_quote(layout):
    copy = "Cumulative regret for different horizons."
    target = figure(
        "own", mentions=("As shown in Figure 2, the cumulative regret grows fast with the number of arms.",)
    )
    caption = grounded(layout, copy, target, [figure("alike", copy)], length=None)
    assert caption == "Cumulative regret. The cumulative regret grows fast with the number of arms."


def test_each_panel_is_checked_by_itself(layout):
    answer = "Test loss of three optimizers. (a) On cats. (b) On dogs."
    assert grounded(layout, answer) == f"Test loss of three optimizers. {BANDS}"


def test_a_sentence_is_not_said_twice(layout):
    assert grounded(layout, "Test loss of optimizers. The optimizers’ test loss.").count("loss") == 1


def test_quotes_fill_a_caption_only_up_to_its_length(layout):
    more = ["Adam needs the fewest steps.", "Momentum stalls near saddle points.", "Plain descent never converges."]
    target = figure("own", mentions=(MENTION,), paragraphs=(" ".join([MENTION, BANDS, *more]),))
    short, long = (grounded(layout, "Test loss of three optimizers", target, length=each) for each in ("short", "long"))
    assert long.endswith(" ".join(["loss of three optimizers.", BANDS, *more]))
    assert short == " ".join(["Test loss of three optimizers.", BANDS, more[0]])


def test_only_the_chosen_inputs_are_quoted(layout):
    assert grounded(layout, INVENTED, inputs="F") == INVENTED
    assert grounded(layout, INVENTED, inputs="FM") == "The test loss of three optimizers."


def test_the_authors_caption_is_not_taken_from_a_paragraph_that_repeats_it(layout):
    target = figure("own", "The test loss of three optimizers.", mentions=CITED.mentions, paragraphs=CITED.paragraphs)
    assert grounded(layout, INVENTED, target) == INVENTED


@given(caption=st.text(min_size=1, max_size=80), said=st.text(max_size=80), wanted=st.integers(1, 60))
def test_any_text_leaves_a_caption_of_one_line(caption, said, wanted):
    mention = f"Figure 1 shows {said}."
    target = figure("own", mentions=(mention,), paragraphs=(f"{mention} {said}",))
    assert len(Evidence(target, [], PromptSettings()).grounded(f"A {caption}", wanted).splitlines()) == 1
