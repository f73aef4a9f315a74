"""A node's name is read as it is printed, or the node has no edges."""

from itertools import pairwise
from pathlib import Path

import pytest

from capcli.documents.pdf.sheet.encodings import character, is_known
from capcli.documents.sheet import Sheet, Word
from capcli.geometry import Box
from capcli.panels.diagrams import read_others
from tests.diagrams import drawings
from tests.diagrams.test_diagrams import extract, pairs
from tests.diagrams.test_odd_sheets import BLACK, blank, mark
from tests.helpers import run_cli

DATA = Path(__file__).parents[1] / "data" / "diagrams"
# The overline of the last but one is drawn, and so is not in the text.
CHAIN = (
    "θ x_t+1 ẑ_t ϕ^⊤_l α̃_a,k Σ_ψ y^(m)_n L_rec Encoder ū_i "
    "X′ ϵ_1 Λ ψ_k h_t−1 σ^2 Ω x_obs Decoder Output π^∗ X̃ X_i1 ? w_k"
)


@pytest.mark.parametrize(("name", "forms"), [("modern", {}), ("times", str.maketrans("ϕϵ", "φε"))])
def test_tex_symbols_keep_their_scripts_and_accents(name, forms):
    [record] = extract(DATA / f"{name}.pdf")
    [panel] = record["panels"]
    assert pairs(panel) == {pair for pair in pairwise(CHAIN.translate(forms).split()) if "?" not in pair}


def test_fonts_without_a_unicode_map_give_only_words():
    [record] = extract(DATA / "bitmap.pdf")
    [panel] = record["panels"]
    assert panel["nodes"] == ["Encoder", "Output", "Decoder"]
    assert panel["edges"] == [["Decoder", "Output"]]


@pytest.mark.slow
def test_ocr_gives_only_words(tmp_path):
    drawings.write_paper(tmp_path / "paper.pdf", [(drawings.outlined_names, 1, "black")])
    [record] = run_cli("extract", tmp_path / "paper.pdf", "--panels", "--format", "jsonl").records
    [panel] = record["panels"]
    assert panel["nodes"] == ["Input", "Encoder", "Decoder", "Output"]
    assert pairs(panel) == {("Input", "Encoder"), ("Encoder", "Decoder")}


@pytest.mark.parametrize(
    ("font", "code", "meant"),
    [
        ("CMBSY7", ">", "⊤"),
        ("LMMathItalic10-Regular", "✓", "θ"),
        ("LMMathSymbols10-Regular", "2", "∈"),
        ("rtxmi", "\x0b", "α"),
        ("CMBX10", "⌃", "Σ"),
        ("CMEX10", "e", "˜"),
    ],
)
def test_the_name_of_a_tex_font_tells_its_characters(font, code, meant):
    assert character(ord(code), font) == meant
    assert is_known(ord(code), font)
    assert not is_known(ord(code), "F12")


def targets(*words):
    """The names at the head of an arrow from a box "Start" to a box with these words."""
    frames = [mark([(x, 0), (x + 80, 0), (x + 80, 30), (x, 30)], closed=True, stroke=BLACK) for x in (0, 120)]
    shaft, head = mark([(80, 15), (114, 15)], stroke=BLACK), [(114, 12), (120, 15), (114, 18)]
    marks = (*frames, shaft, mark(head, closed=True, fill=BLACK))
    [panel] = read_others(Sheet(Box(0, 0, 200, 30), blank, (Word("Start", Box(30, 11, 50, 18), 10), *words), marks), ())
    return [end for _, end in panel.edges]


def word(text, **traits):
    return Word(text, Box(135, 11, 185, 18), 10, **traits)


@pytest.mark.parametrize("doubt", ["recognised", "guessed"])
def test_words_are_trusted_from_any_source_and_symbols_only_from_a_mapped_font(doubt):
    for text in ("Encoder", "LSTM", "ReLU", "Conv 3x3", "Excluded (n = 10)", "Data (e.g. age)", "Group A", "ResNet50"):
        assert targets(word(text, **{doubt: True})) == [text]
    for text in ("Xt", "xt+1", "Z", "0", "f(θ)", "z_t", "Encoder qo", "p(x|z)"):
        assert targets(word(text)) == [text]
        assert targets(word(text, **{doubt: True})) == []


@pytest.mark.parametrize("text", ["_G", "Σ_", "^2", "f(x", "g ) (x", "x_t ⇠ p", "\U0001d465" * 2])
def test_a_symbol_that_lost_characters_is_no_name(text):
    assert targets(word(text)) == []


def test_a_script_that_is_set_apart_joins_its_letter():
    letter = Word("w", Box(150, 13, 157, 17.5), 10)
    assert targets(letter, Word("k", Box(157.5, 14, 161, 19), 7)) == ["w_k"]
    assert targets(Word("2", Box(157.5, 10, 161, 14.6), 7), letter) == ["w^2"]


def test_typeset_text_that_ocr_read_again_is_given_once():
    assert targets(word("GELU"), word("GELU", recognised=True)) == ["GELU"]
