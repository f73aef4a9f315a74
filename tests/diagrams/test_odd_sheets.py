"""Readings of sheets that are made here, with no file."""

import random

import numpy as np
from PIL import Image, ImageDraw

from capcli.documents.sheet import Mark, Picture, Sheet, Word, image_sheet
from capcli.geometry import Box
from capcli.panels.debug import WIDTH, draw_reading
from capcli.panels.diagrams import read_others

BLACK = (0, 0, 0)
TEXTS = ("A", "Node", "12", "(a)", "•", "x^2", "ˆ", "-", "...", "\x03", "Long label of a box")
blank = image_sheet(Image.new("RGB", (100, 100), "white")).render


def mark(points, **paint):
    points = np.array(points, float)
    return Mark(points, Box(*points.min(axis=0), *points.max(axis=0)), **paint)


def jumble(seed):
    """On a coarse grid, so that points coincide and shapes collapse."""
    chance = random.Random(seed)

    def points(count):
        x, y, step = 10 * chance.randrange(6), 10 * chance.randrange(6), chance.choice((0, 2, 10))
        return [(x + step * chance.randrange(4), y + step * chance.randrange(4)) for _ in range(count)]

    def paint():
        stroke, fill = chance.choice(((BLACK, None), (None, BLACK), (BLACK, (255, 255, 255))))
        return {"stroke": stroke, "fill": fill, "closed": fill is not None, "path": chance.randrange(2)}

    marks = tuple(mark(points(chance.randint(2, 9)), **paint()) for _ in range(40))
    angles = (0, 0, 0, 45, 90, -90, 180)
    words = tuple(Word(chance.choice(TEXTS), mark(points(2)).box, 6, chance.choice(angles)) for _ in range(12))
    return Sheet(Box(0, 0, 100, 100), blank, words, marks, (Picture(mark(points(2)).box.padded(1), 1),)[: seed % 2])


def test_a_jumble_of_marks_gives_a_consistent_reading():
    for seed in range(12):
        sheet = jumble(seed)
        panels = read_others(sheet, ())
        assert panels
        for panel in panels:
            assert all(panel.nodes)
            assert {name for pair in (*panel.edges, *panel.links) for name in pair} <= set(panel.nodes)
    assert draw_reading(sheet, panels).width <= WIDTH


def test_a_border_in_a_bitmap_keeps_two_labels_apart():
    bitmap = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(bitmap).line((0, 47, 150, 47), "black", 2)
    lines = {"input": (20, 20), "model": (20, 54), "hidden": (220, 20), "state": (220, 54), "odel": (120, 150)}
    words = tuple(Word(text, Box(x, y, x + 80, y + 20), 24, recognised=True) for text, (x, y) in lines.items())
    whole = image_sheet(bitmap)
    [panel] = read_others(Sheet(whole.box, whole.render, words, pictures=whole.pictures), ())
    assert panel.phrases == ("input", "hidden state", "model")


def test_a_word_that_ocr_read_in_part_is_left_out():
    words = [Word(text, Box(30, y, 70, y + 7), 10, recognised=True) for text, y in (("coder", 10), ("Output", 60))]
    missed = [mark([(x, 10), (x + 4, 10), (x + 4, 17)], closed=True, fill=BLACK, curved=True) for x in (19, 24)]
    [panel] = read_others(Sheet(Box(0, 0, 100, 100), blank, tuple(words), tuple(missed)), ())
    assert panel.phrases == ("Output",)


def phrases(*lines):
    words = tuple(Word(text, Box(10, 10 + 9 * row, 90, 17 + 9 * row), 8) for row, text in enumerate(lines))
    [panel] = read_others(Sheet(Box(0, 0, 100, 100), blank, words), ())
    return panel.phrases


def test_entries_of_a_list_are_set_apart_and_a_wrapped_name_is_not():
    assert phrases("Rural household", "Urban household") == ("Rural household; Urban household",)
    assert phrases("Learned map of", "Northern lakes") == ("Learned map of Northern lakes",)


def test_a_formula_keeps_its_double_letters_unless_all_are_doubled():
    loss = "\U0001d43f\U0001d45c\U0001d460\U0001d460"
    assert phrases(loss) == phrases("".join(2 * letter for letter in loss)) == ("Loss",)
