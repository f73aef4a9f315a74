"""Alt text says only what can be checked: the kind of figure, a subject that is borne out, and the labels."""

import numpy as np
import pytest

from capcli.captioning.alt_text import alt_text
from capcli.captioning.kinds import QUESTIONS, KindReader, Look
from capcli_training.trainer.kinds import answers, fit
from tests.captioning.test_candidates import figure

SCATTER, DIAGRAM = Look(("scatter plot",), True), Look(("diagram",), False)
PLOT = figure("own", "Speed of a turbine.", ocr=("(a) Calm (b) Storm", "0.5", "Power", "10", "Wind speed", "power"))
LABELS = "Labels include: Calm; Storm; Power; Wind speed."


@pytest.mark.parametrize(
    ("draft", "look", "opening"),
    [
        (
            "Two line charts of power against wind speed, with red lines. Both rise.",
            SCATTER,
            "Scatter plots of power against wind speed.",
        ),
        ("Two line charts of wind speed against power.", SCATTER, "Scatter plots."),
        ("Two line charts of power against time.", SCATTER, "Scatter plots."),
        ("Block diagram of a turbine, with three blades.", DIAGRAM, "Diagram of a turbine."),
        ("Block diagram of a blue turbine.", DIAGRAM, "Diagram."),
        ("Line chart of power against wind speed.", DIAGRAM, "Diagram."),
        ("", Look(("diagram", "heat map"), True), "Diagram and heat map panels."),
    ],
)
def test_of_the_draft_only_a_subject_that_is_borne_out_stays(draft, look, opening):
    assert alt_text(draft, look, PLOT, "FPMO") == f"{opening} {LABELS}"


@pytest.mark.parametrize(
    ("inner", "labels"),
    [(("Power", "国南南国", "Time"), "Power; Time"), (("风速变化", "功率曲线", "RPM"), "风速变化; 功率曲线; RPM")],
)
def test_a_stray_line_in_another_script_is_no_label(inner, labels):
    assert alt_text("", DIAGRAM, figure("own", ocr=inner), "FO") == f"Diagram. Labels include: {labels}."


def test_the_labels_are_few_and_only_from_the_chosen_inputs():
    crowded = figure("own", ocr=tuple(f"Region number {place}" for place in range(99)))
    assert alt_text("", DIAGRAM, crowded, "FO").count("Region") == 10
    assert alt_text("", DIAGRAM, crowded, "FM") == "Diagram."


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
