"""What a model that follows instructions is asked, and what is made of its answers."""

import io
import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from capcli.captioning.chat import pictures, wording
from capcli.captioning.chat.answers import NoAnswerError, read_alt_text, read_caption
from capcli.captioning.chat.prompts import Prompter
from capcli.captioning.endpoint import EstimatedLayout
from capcli.captioning.options import Length, PromptOptions, PromptSettings
from capcli.captioning.writer import LoadedModel, Target
from capcli.checking.contradictions import find_contradictions
from capcli.checking.facts import fact_sheet
from capcli.documents.front_matter import FrontMatter
from capcli.errors import UsageError
from capcli.models.card import Card
from capcli.models.families import load_layout
from capcli.models.pixels import image_size
from capcli.panel import Axis, Panel, Series
from capcli.pipeline.loading import plan_model
from capcli.runtime.options import RunOptions
from capcli.runtime.replies import Reply
from tests.captioning.services import TEXTS, figure, write
from tests.captioning.test_writer import Reciter
from tests.chat_server import completion, text_of
from tests.helpers import make_png

OWN = "Zebra counts in the northern valley by year."


def prompt_text(prompt):
    return "".join(part for part in prompt.parts if isinstance(part, str))


@pytest.mark.parametrize(
    ("answer", "caption"),
    [
        ("**Figure 1:** Error over time.", "Error over time."),
        ("Here is a caption for the figure:\n\nError over\ntime.\n\nLet me know if you need more.", "Error over time."),
        ("Sure!\n\n**Caption:** Figure 2. Error over time.\n\nThis caption is brief.", "Error over time."),
        ('```\r\nCaption: "Error over time."\r\n```', "Error over time."),
        ("### Caption\n**Error over time**\n\nIt falls.\n\n---\nNote: I guessed.", "Error over time. It falls."),
        ("Caption: Errors.\n\n- (a) Train.\n- (b) Test.\n\nRight: Both.", "Errors. (a) Train. (b) Test. Right: Both."),
        (
            "Caption: Flux of *E. coli* in 10⁻³ m² (*p < 0.05, **p < 0.01).",
            "Flux of E. coli in 10⁻³ m² (*p < 0.05, **p < 0.01).",
        ),
        ("Caption: Optimal x* and y* (* marks 5%, ** marks 1%).", "Optimal x* and y* (* marks 5%, ** marks 1%)."),
        ("Caption: Example captions: ours and theirs.", "Example captions: ours and theirs."),
        ("Level 2 trigger rates by year.", "Level 2 trigger rates by year."),
    ],
)
def test_a_chatty_answer_becomes_a_caption(answer, caption):
    assert read_caption(Reply(answer, True)).text == caption


def test_a_cut_answer_loses_its_loop_and_its_last_words():
    assert read_caption(Reply("Caption: Errors. It falls. It falls. It falls with", False)).text == "Errors. It falls."


@pytest.mark.parametrize(
    "form",
    [
        "Alt text: {}\n\nLong description: {}",
        "Sure.\n**Alt Text:**\n{}\n\n**Long Description**:\n\n{}\n\nLet me know if that helps.",
        "## Alt text\n{}\n## Long description\n{}",
        "Alt-text: {} Long description: {}",
        "{}\n\n{}",
    ],
)
def test_alt_text_and_its_long_description_are_told_apart(form):
    answer = read_alt_text(Reply(form.format(*TEXTS[1:]), True))
    assert (answer.text, answer.long_description) == TEXTS[1:]


@given(
    st.lists(st.sampled_from(["Caption:", "Alt text:", "Long description:", "Level: 3", *"*#-\n \x1b.a"])),
    st.booleans(),
)
def test_any_answer_gives_one_printable_line_or_a_reason(pieces, is_whole):
    for read in (read_caption, read_alt_text):
        try:
            assert read(Reply("".join(pieces), is_whole)).whole.isprintable()
        except NoAnswerError as error:
            assert str(error)


@pytest.mark.parametrize(("budget", "profiles"), [(600, 3), (1500, 0), (3000, 3), (7000, 2)])
def test_a_prompt_keeps_its_budget_and_never_has_the_figures_own_caption(budget, profiles):
    long = (f"{OWN} " + "Herds move north in spring. " * 150,)
    own = figure(original_caption=OWN, mentions=long, paragraphs=long, ocr=(OWN, "Year"))
    others = tuple(figure(f"other{n}", original_caption=f"Lions {n}. {OWN}", paragraphs=long) for n in range(profiles))
    prompt = Prompter(EstimatedLayout(), PromptSettings(), budget).caption(Target(own, others, FrontMatter(OWN, *long)))
    assert len(prompt.tokens) <= budget and "Zebra" not in prompt_text(prompt) and "Herds" in prompt_text(prompt)
    assert prompt_text(prompt).count(wording.PROFILE_HEADING) == len(prompt.profile)


def test_the_inputs_decide_what_is_sent_and_another_language_is_named(monkeypatch):
    monkeypatch.setattr("capcli.captioning.chat.prompts.language_of", lambda text: "de" if "Herden" in text else None)
    target = Target(figure(paragraphs=("Die Herden ziehen.",), ocr=("Jahr",)), (), FrontMatter("Zebras im Tal"))
    for inputs, has in {"F": [], "P": ["Herden", "Zebras"], "M": ["own error"], "O": ["Jahr"]}.items():
        prompter = Prompter(EstimatedLayout(), PromptSettings(inputs), 4000)
        for prompt in (prompter.caption(target), prompter.alt_text(target)):
            assert [each for each in ("Herden", "Zebras", "own error", "Jahr") if each in prompt_text(prompt)] == has
            assert len(prompt.images) == (inputs == "F") and "ISO code de" in prompt_text(prompt)


def test_a_picture_is_shrunk_only_as_far_as_the_services_need(monkeypatch):
    crop, noise = make_png(1600, 900), io.BytesIO()
    assert pictures.fitted(crop, 10**7) is crop
    assert image_size(pictures.fitted(make_png(3200, 20), 10**7)) == (1600, 32)
    monkeypatch.setattr(pictures, "MAX_BYTES", 50_000)
    Image.frombytes("RGB", (200, 200), random.Random(0).randbytes(120_000)).save(noise, "PNG")
    assert 25_000 < len(pictures.fitted(noise.getvalue(), 10**7)) <= 50_000


def test_candidates_come_from_different_prompts_and_the_odd_one_loses(server):
    answers = iter(["A cat on a mat.", "Error over time.", "The error over time."])
    server.answer = lambda _: completion(next(answers))
    assert write(server.url, candidates=3).caption.lower().endswith("error over time.")
    assert len({text_of(body) for body, _, _ in server.seen}) == 3


def test_a_model_names_its_own_level_and_is_held_to_max_tokens(server):
    server.answer = lambda _: completion("**Level:** 4\nCaption: Error over time. " + "It falls and falls. " * 20)
    record = write(server.url, quality="predicted", max_tokens=10)
    assert (record.quality, record.caption) == (4, "Error over time. It falls and falls.")


RISING = Panel(
    kind="line",
    x=Axis(title="Time", scale="linear", range=(0, 4)),
    y=Axis(title="Error", scale="linear", range=(0, 10)),
    series=(Series(name="Adam", points=((0, 1), (1, 3), (2, 5), (3, 7), (4, 9))),),
)
FALSE, TRUE = "The error of Adam decreases with time.", "The error of Adam increases with time."


@pytest.mark.parametrize(
    ("grounding", "second", "kept", "requests"),
    [(None, TRUE, TRUE, 4), (None, FALSE, FALSE, 4), (None, "", FALSE, 4), (False, TRUE, FALSE, 2)],
)
def test_a_contradicted_draft_is_asked_for_once_more_under_grounding(server, grounding, second, kept, requests):
    server.answer = lambda body: completion(second if f"Your draft\n{FALSE}" in text_of(body) else FALSE)
    record = write(server.url, Target(figure(panels=(RISING,))), alt_text=True, grounding=grounding)
    assert (record.caption, record.alt_text, len(server.seen)) == (kept, kept, requests)
    first, then = (text_of(body) for body, _, _ in server.seen[:2])
    assert all(fact in first for fact in fact_sheet([RISING])) and (wording.GROUNDED in first) == (grounding is None)
    assert (find_contradictions(FALSE, [RISING])[0] in then) == (grounding is None)


def test_the_measurements_belong_to_the_inner_text_and_pass_the_guard():
    target = Target(figure(original_caption=OWN, panels=(replace(RISING, title=OWN),)))
    for inputs in ("FPM", "O"):
        text = prompt_text(Prompter(EstimatedLayout(), PromptSettings(inputs), 4000).caption(target))
        assert ("Adam" in text) == (inputs == "O") and "Zebra" not in text


class Scripted(Reciter):
    """Gives one answer of several lines, and then ends."""

    def __init__(self, layout):
        super().__init__(layout)
        self.tokens = layout.encode_text("Alt text: Bars.\n\nLong description: Five bars")
        self.tokens.append(layout.end_token)

    def decode(self, *arguments):
        logits = super().decode(*arguments)
        logits[:, self.layout.end_token] = 0.5
        return logits


def test_a_large_local_model_follows_instructions_too(tiny_qwen):
    plan = plan_model(str(tiny_qwen), RunOptions())
    options = plan.prompt_options(PromptOptions(alt_text=True, length=Length.LONG, instructions="Be brief."))
    layout = load_layout(tiny_qwen)
    writer = LoadedModel("qwen", "none", layout, Scripted(layout), 2).writer(replace(options, only_alt_text=True))
    written = dict(writer.write((paper, [Target(figure(png=None))] * size) for paper, size in {"a": 3, "b": 0}.items()))
    assert [(each.alt_text, each.long_description) for each, _ in written["a"]] == [("Bars.", "Five bars")] * 3
    assert written["b"] == []


def test_a_name_from_the_abstract_is_supported(server):
    server.answer = lambda _: completion("Error of ZebraNet and LionNet.")
    assert write(server.url, Target(figure(), (), FrontMatter(None, "We build ZebraNet."))).unsupported == ("LionNet",)


def test_a_refused_alt_text_leaves_the_caption(server):
    server.answer = lambda body: completion("Error.", "content_filter" if "alt text" in text_of(body) else "stop")
    record = write(server.url, alt_text=True)
    assert (record.caption, record.alt_text) == ("Error.", None) and record.error.startswith("no alt text")


@pytest.mark.parametrize(
    ("asked", "flag"), [({"instructions": "In Dutch."}, "--instructions"), ({"grounding": True}, "--grounding")]
)
def test_what_a_model_cannot_do_is_refused_by_name(asked, flag):
    with pytest.raises(UsageError, match=flag):
        PromptOptions(**asked).for_model(Card(), "small-base")
