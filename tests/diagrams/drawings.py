"""Diagrams whose edges are known, drawn in each of the ways that drawing programs use."""

import math
import random
from itertools import pairwise, product

import numpy as np
from matplotlib.textpath import TextPath
from PIL import Image, ImageDraw, ImageFilter
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfgen.canvas import Canvas

from tests.helpers import FILLER

HEADS = (
    "triangle",
    "barbed",
    "open",
    "two strokes",
    "drawn back",
    "outline",
    "block",
    "bar and triangle",
    "outlined V",
)
NAMES = ("Collect", "Clean", "Train model", "Evaluate", "Deploy", "Monitor", "Report", "Archive")
SIZE = 8


def polygon(page, points, *, closed=True, fill=True):
    path = page.beginPath()
    path.moveTo(*points[0])
    for point in points[1:]:
        path.lineTo(*point)
    if closed:
        path.close()
    page.drawPath(path, stroke=not fill, fill=fill)


def arrow(page, *points, head="triangle"):
    """Outlined kinds are straight."""
    start, tip = np.array(points[-2], float), np.array(points[-1], float)
    along = (tip - start) / np.hypot(*(tip - start))
    across = np.array([-along[1], along[0]])
    length, half, shaft = (9, 6, 2.5) if head == "block" else (6, 2.5, 0.4)
    base = tip - length * along
    left, right, side = base + half * across, base - half * across, shaft * across
    if head in ("outline", "block"):
        polygon(page, [start + side, base + side, left, tip, right, base - side, start - side])
    elif head == "outlined V":
        polygon(page, points, closed=False, fill=False)
        back = 1.6 * along
        polygon(page, [tip, left, left - 0.7 * across, tip - back, right + 0.7 * across, right])
    elif head == "bar and triangle":
        polygon(page, [start + side, base + side, base - side, start - side])
        polygon(page, [left, tip, right])
    elif head == "drawn back":
        polygon(page, [*points, left, tip, right], closed=False, fill=False)
    elif head in ("open", "two strokes"):
        polygon(page, points, closed=False, fill=False)
        for stroke in [[left, tip, right]] if head == "open" else [[left, tip], [right, tip]]:
            polygon(page, stroke, closed=False, fill=False)
    else:
        notch = base + 2 * along if head == "barbed" else base
        polygon(page, [*points[:-1], notch], closed=False, fill=False)
        polygon(page, [left, tip, right, notch] if head == "barbed" else [left, tip, right])


def box(page, x, y, *lines, width=70, height=22):
    page.rect(x - width / 2, y - height / 2, width, height)
    for row, line in enumerate(lines):
        page.drawCentredString(x, y - 3 + 10 * ((len(lines) - 1) / 2 - row), line)


def ring_of_nodes(page, seed, head):
    """Circles on a ring, with random arrows between them. Gives the edges."""
    chance = random.Random(seed)
    names = chance.sample(NAMES, 5)
    turns = chance.random() + np.arange(5) * 2 * math.pi / 5
    places = {
        name: np.array([150 + 120 * math.cos(turn), 125 + 95 * math.sin(turn)])
        for name, turn in zip(names, turns, strict=True)
    }
    pairs = [(one, other) for place, one in enumerate(names) for other in names[:place]]
    edges = {pair if chance.random() < 0.5 else pair[::-1] for pair in chance.sample(pairs, 7)}
    for name, (x, y) in places.items():
        page.circle(x, y, 24)
        page.drawCentredString(x, y - 3, name)
    for start, end in sorted(edges):
        step = 24 * (places[end] - places[start]) / np.hypot(*(places[end] - places[start]))
        arrow(page, places[start] + step, places[end] - step, head=head)
    return edges


def trial(page):
    """A side branch, a fork with elbows, a list, and a remark that is joined without a head."""
    box(page, 120, 230, "Assessed for", "eligibility (n = 90)", width=90, height=28)
    page.rect(190, 170, 110, 40)
    for row, line in enumerate(["Excluded (n = 10)", "• Declined (n = 4)", "• Too young (n = 6)"]):
        page.drawString(195, 198 - 10 * row, line)
    box(page, 120, 140, "Randomised")
    arrow(page, (120, 216), (120, 151))
    arrow(page, (120, 190), (190, 190))
    page.line(120, 129, 120, 110)
    for x, name in ((50, "Drug"), (190, "Placebo")):
        box(page, x, 80, name)
        arrow(page, (120, 110), (x, 110), (x, 91))
        box(page, x, 15, "Analysed")
        arrow(page, (x, 69), (x, 26))
    box(page, 265, 48, "Lost (n = 2)")
    page.line(190, 48, 230, 48)


def network(page):
    """Bare text, a captioned photograph, a group, a box of four lines, a label on an arrow, and a legend."""
    page.drawImage(ImageReader(photograph(0)), 0, 130, 50, 50)
    page.drawCentredString(25, 120, "Input scan")
    arrow(page, (50, 155), (85, 155))
    page.roundRect(85, 105, 90, 100, 5)
    page.drawCentredString(130, 194, "Encoder")
    box(page, 130, 172, "Convolution")
    box(page, 130, 125, "Pooling")
    arrow(page, (130, 161), (130, 136))
    arrow(page, (175, 155), (225, 155))
    page.drawCentredString(200, 159, "features")
    page.lines([(225, 144, 295, 144), (295, 144, 295, 166), (295, 166, 225, 166), (225, 166, 225, 144)])
    page.drawCentredString(260, 152, "Decoder")
    arrow(page, (260, 144), (260, 112))
    page.drawCentredString(260, 103, "Mask")
    for x, meaning in ((60, "Forward"), (126, "Backward")):
        arrow(page, (x, 80), (x + 24, 80))
        page.drawString(x + 27, 77, meaning)


def undirected(page):
    for x, y, name in ((30, 30, "A"), (150, 30, "B"), (90, 130, "C"), (270, 30, "D")):
        page.circle(x, y, 12)
        page.drawCentredString(x, y - 3, name)
    page.lines([(42, 30, 138, 30), (162, 30, 258, 30), (36.2, 40.3, 83.8, 119.7)])


def bus(page):
    """Two senders and two receivers on one line, which does not show who reaches whom."""
    page.line(50, 80, 250, 80)
    for x, sender, receiver in ((50, "Sensor", "Display"), (250, "Camera", "Storage")):
        box(page, x, 140, sender)
        page.line(x, 129, x, 80)
        box(page, x, 20, receiver)
        arrow(page, (x, 80), (x, 31))


def annotated_plot(page):
    page.rect(20, 20, 260, 150)
    for place in range(4):
        page.drawCentredString(40 + 70 * place, 8, str(10 * place))
    polygon(page, [(20, 30), (120, 150), (280, 60)], closed=False, fill=False)
    page.drawString(60, 60, "Before")
    page.drawString(160, 60, "After")
    arrow(page, (87, 63), (157, 63))


def graph_beside_plot(page):
    """Coloured nodes in a column, each with a line beside it, as a legend's names have."""
    page.rect(20, 20, 150, 120)
    for place in range(4):
        page.line(20 + 50 * place, 20, 20 + 50 * place, 17)
        page.drawCentredString(20 + 50 * place, 8, str(10 * place))
        page.line(20, 20 + 40 * place, 17, 20 + 40 * place)
        page.drawRightString(15, 17 + 40 * place, str(place))
    polygon(page, [(20, 30), (70, 120), (120, 90), (170, 60)], closed=False, fill=False)
    for y, colour, names in ((120, "red", "AB"), (96, "blue", "CD"), (72, "green", "EF")):
        page.setStrokeColor(colour)
        for x, name in zip((215, 275), names, strict=True):
            page.circle(x, y, 8)
            page.drawCentredString(x, y - 3, name)
        arrow(page, (223, y), (267, y))
    for y in (120, 96):
        arrow(page, (275, y - 8), (275, y - 16))


def matrix(page):
    """Its first column and its last row count evenly, as ticks do."""
    for row, column in product(range(4), repeat=2):
        box(page, 90 + 30 * column, 20 + 30 * row, str(row + column), width=30, height=30)


def lettered_chains(page):
    """Closer together than panels without letters may be, under subcaptions that run into each other."""
    for x, names in ((0, ("Cause", "Effect")), (76, ("Signal", "Noise"))):
        box(page, x + 36, 110, names[0], width=72)
        box(page, x + 36, 50, names[1], width=72)
        arrow(page, (x + 36, 99), (x + 36, 61))
    page.drawString(0, 25, "(a) A forward model (b) A reverse model")
    page.drawString(12, 16, "of the time-")
    page.drawString(12, 7, "varying data")


def letters_in_one_drawing(page):
    box(page, 40, 60, "Sender")
    box(page, 240, 60, "Receiver")
    arrow(page, (75, 60), (205, 60))
    page.drawCentredString(40, 35, "(a) At home")
    page.drawCentredString(240, 35, "(b) At work")


def false_names(page):
    """Of five arrows, only the one to "Store" joins two things that have a name of their own."""
    box(page, 40, 200, "Source")
    box(page, 40, 140, "Store")
    arrow(page, (40, 189), (40, 151))
    for row, name in enumerate(("Law", "Art", "Sport")):
        box(page, 160, 222 - 22 * row, name)
    arrow(page, (75, 200), (125, 200))
    box(page, 160, 140, "Hidden text")
    page.drawCentredString(160, 137, "Other words")
    arrow(page, (75, 140), (125, 140))
    box(page, 40, 90)
    arrow(page, (40, 129), (40, 101))
    page.drawString(43, 105, "pool")
    page.rect(125, 40, 150, 60)
    page.drawString(128, 90, "Legend")
    box(page, 200, 60, "Part")
    arrow(page, (75, 129), (125, 95))


def centre_to_centre(page):
    places = {"A": (20, 20), "B": (140, 20), "C": (260, 20), "D": (140, 120)}
    for name, (x, y) in places.items():
        page.circle(x, y, 16)
        page.drawCentredString(x, y + 5, name)
    for start, end in ("AB", "BC", "BD"):
        arrow(page, places[start], places[end])


def outlined_names(page):
    """A chain of boxes whose text is drawn as outlines, so that only OCR reads it."""
    names = ("Input", "Encoder", "Decoder", r"$\hat{z}_{t+1}$", r"$L_{rec}$", r"$\theta_k$", r"$X_{obs}$", "Output")
    places = [
        (35 + 100 * column, y) for y, columns in ((150, (0, 1, 2)), (90, (2, 1, 0)), (30, (0, 1))) for column in columns
    ]
    for (x, y), name in zip(places, names, strict=True):
        box(page, x, y, height=26)
        letters, path = TextPath((0, 0), name, 110), page.beginPath()
        for outline in letters.to_polygons():
            points = (outline - (letters.get_extents().width / 2, 30)) / 10 + (x, y)
            path.moveTo(*points[0])
            for before, point in pairwise(points):
                path.curveTo(*before, *point, *point)
            path.close()
        page.drawPath(path, stroke=0, fill=1)
    for start, end in pairwise(np.array(places)):
        step = np.sign(end - start) * (35, 13)
        arrow(page, start + step, end - step)


def photograph(seed):
    noise = Image.frombytes("RGB", (40, 40), random.Random(seed).randbytes(4800)).resize((160, 160))
    return noise.filter(ImageFilter.GaussianBlur(1)).point(lambda value: 0.85 * value)


def grid_of_photographs(page):
    """Six in one bitmap."""
    bitmap = Image.new("RGB", (510, 335), "white")
    for place in range(6):
        bitmap.paste(photograph(place), (175 * (place % 3), 175 * (place // 3)))
    page.drawImage(ImageReader(bitmap), 0, 0, 306, 201)
    for place, title in enumerate(("Input", "Baseline", "Ours")):
        page.drawCentredString(48 + 105 * place, 205, title)


def scans_and_colour_bar(page):
    """The third is nearly blank."""
    pale = Image.new("RGB", (160, 160), "white")
    ImageDraw.Draw(pale).line((0, 0, 160, 160), "red")
    for place, bitmap in enumerate((photograph(0), photograph(1), pale)):
        page.drawImage(ImageReader(bitmap), 85 * place, 0, 80, 80)
    page.drawImage(ImageReader(Image.linear_gradient("L").point(lambda value: 0.9 * value)), 275, 0, 14, 80)


def named_grid(page, *, cell):
    """Framed cells that touch, under the names of columns and beside those of rows."""
    for column, name in enumerate(("Input", "Baseline", "Ours")):
        page.drawCentredString(90 + 80 * column, 164, name)
        for row in range(2):
            page.drawImage(ImageReader(cell(2 * column + row)), 50 + 80 * column, 80 * row, 80, 80)
    page.rect(50, 0, 240, 160)
    for row, name in enumerate(("Liver", "Lung")):
        page.drawRightString(46, 37 + 80 * row, name)


def named_scans(page):
    named_grid(page, cell=photograph)


def named_colours(page):
    named_grid(page, cell=lambda place: Image.new("RGB", (8, 8), (40 * place, 60, 160)))


def flat_drawing(page):
    bitmap = Image.new("RGB", (600, 400), "white")
    ImageDraw.Draw(bitmap).rectangle((0, 0, 280, 399), "#88aadd", "black", 3)
    ImageDraw.Draw(bitmap).ellipse((300, 0, 599, 399), "#ddaa88", "black", 3)
    page.drawImage(ImageReader(bitmap), 0, 0, 300, 200)
    for x, y, text in ((70, 104, "Northern study"), (70, 95, "area"), (225, 100, "Lake"), (225, 60, "oooo")):
        page.drawCentredString(x, y, text)


def write_paper(path, drawings):
    """Each drawing on a page of its own. Gives what each of them returns."""
    page, results = Canvas(str(path), pagesize=(612, 792), invariant=True), []
    for number, (draw, scale, colour) in enumerate(drawings, 1):
        page.setFont("Times-Roman", 10)
        for row, line in enumerate(simpleSplit(FILLER * 4, "Times-Roman", 10, 468)):
            page.drawString(72, 740 - 12 * row, line)
        page.drawString(180, 270, f"Figure {number}: An overview of the method and its parts.")
        page.translate(306 - 150 * scale, 290)
        page.scale(scale, scale)
        page.setFont("Helvetica", SIZE)
        page.setLineWidth(0.6)
        page.setStrokeColor(colour)
        page.setFillColor(colour)
        results.append(draw(page))
        page.showPage()
    page.save()
    return results
