"""A small article with all that tags have to describe, and the faults that real ones have."""

import pikepdf
from pikepdf import Array, Dictionary, Name
from reportlab.lib.utils import ImageReader, simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from tests.helpers import FILLER

TITLE = "Frost and the Growth of Young Trees"
GERMAN = "Die Bäume wurden im Frühjahr gepflanzt und danach jede Woche gemessen, bis der erste Frost gekommen ist. "
CITING = "As Smith and Jones have found, the data at example.org show that frost slows the growth of all trees."
SECTIONS = ["1 Introduction", "2 Methods", "2.1 The orchard", "References"]


def make_article(path, prose=FILLER, picture=None, pages=1, small_capitals=False):
    """Sections with two links in the middle of a line and a figure, then pages of text. `picture` is on the third."""
    page = Canvas(str(path), pagesize=(612, 792), invariant=True)
    page.setTitle("1234567.dvi")
    page.setAuthor("An Author")

    def write(top, lines, font="Times-Roman", size=10):
        page.setFont(font, size)
        for row, line in enumerate(lines):
            page.drawString(72, top - 12 * row, line)

    paragraph = simpleSplit(prose * 3, "Times-Roman", 10, 468)
    write(740, [TITLE], "Times-Bold", 18)
    write(715, ["Ann Author and Bo Writer"], "Times-Bold", 12)
    write(690, ["Abstract"], "Times-Bold", 12)
    write(672, paragraph)
    for top, name in zip((620, 550, 528, 200), SECTIONS, strict=True):
        if small_capitals:
            write(top, [name.upper()], size=7)
        else:
            write(top, [name], "Times-Bold", 10 if "." in name else 12)
    for top in (510, 182):
        write(top, paragraph)
    write(130, ["Barnes RFW, Hema EM, Nandjui A"], "Times-Bold")
    write(118, paragraph[:1])
    write(602, [CITING, *paragraph[:2]])
    write(250, ["Figure 1: Height of five trees after the frost."])
    page.beginForm("chart")
    page.addLiteral("/Artifact BMC")
    page.rect(180, 275, 250, 160)
    page.addLiteral("EMC")
    for place in range(5):
        page.rect(195 + 46 * place, 275, 32, 30 + 25 * place, fill=True)
    page.endForm()
    page.doForm("chart")
    page.line(72, 100, 540, 100)
    page.bookmarkPage("start")
    page.linkAbsolute("", "start", _around("Smith and Jones"))
    page.linkURL("https://example.org/frost", _around("example.org"))
    page.showPage()
    for number in range(2, pages + 1):
        write(700, [f"Page {'abcdefgh'[number] * 3} goes on.", *paragraph])
        if picture and number == 3:
            page.drawImage(ImageReader(picture), 200, 600, 150, 30)
            write(570, paragraph)
        page.showPage()
    page.save()
    return path


def _around(words):
    left = 72 + stringWidth(CITING[: CITING.index(words)], "Times-Roman", 10)
    return left - 0.5, 599, left + stringWidth(words, "Times-Roman", 10) + 0.5, 610


def with_a_comment_and_a_stray_link(pdf):
    page = pdf.pages[0].obj
    marked = Dictionary(Subtype=Name.Highlight, Rect=_around("frost slows"), F=4)
    page.Annots.extend([marked, Dictionary(Subtype=Name.Link, Rect=[90, 90, 90, 99])])


def stamped(pdf):
    """A pale word across each page, letter by letter, and a pale ring around it."""
    letters = b"".join(b"(%c) Tj 62 0 Td " % each for each in b"RETRACTED")
    ring = b"306 200 m 600 200 600 600 306 600 c 12 600 12 200 306 200 c S"
    for page in pdf.pages:
        stamp = b" q 0.8 g 0.8 G BT /F1 80 Tf 0.6 0.8 -0.8 0.6 170 150 Tm %b ET 6 w %b Q" % (letters, ring)
        page.Contents = pdf.make_stream(page.Contents.read_bytes() + stamp)


def tagged_carelessly(pdf):
    """The first page's text is one paragraph, with artifacts inside it and links outside. A stamp has no tag."""
    page = pdf.pages[0].obj
    stamp = b" BT /F1 8 Tf 72 50 Td (Stamped by the library) Tj ET"
    page.Contents = pdf.make_stream(b"/P <</MCID 0>> BDC " + page.Contents.read_bytes() + b" EMC" + stamp)
    root = pdf.Root.StructTreeRoot = pdf.make_indirect(Dictionary(Type=Name.StructTreeRoot, RoleMap={"/P": Name.P}))
    root.K = pdf.make_indirect(Dictionary(S=Name.P, P=root, Pg=page, K=0))
    page.StructParents, root.ParentTree = 0, Dictionary(Nums=[0, Array([root.K])])
    pdf.Root.OCProperties = Dictionary(OCGs=[], D=Dictionary())


def with_tables_and_shapes(pdf):
    """A row as Word tags it, header cells without a scope, and tags of no standard kind."""
    root = pdf.Root.StructTreeRoot

    def element(role, parent):
        made = pdf.make_indirect(Dictionary(S=Name(role), P=parent, K=[]))
        parent.K.append(made)
        return made

    root.K = Array([root.K])
    for rows in ([["/Span", "/TD", "/TD"]], [["/TD", "/TH"], ["/TH", "/TD"], ["/TH", "/TH"], ["/TD", "/TH"]]):
        table = element("/Table", root)
        for roles in rows:
            row = element("/TR", table)
            for role in roles:
                element(role, row).A = Dictionary(O=Name.Table, ColSpan=1)
    for role in ("/InlineShape", "/Sidebar"):
        element(role, root)


def without_heading_styles(pdf):
    for each in pdf.objects:
        if isinstance(each, Dictionary) and str(each.get("/S")) in ("/H1", "/H2", "/H3"):
            each.S = Name.P


def with_a_layer(pdf, printed):
    layer = pdf.make_indirect(Dictionary(Type=Name.OCG, Name="Stamp", Usage={"/Print": {"/PrintState": Name(printed)}}))
    switch = Dictionary(Event=Name.Print, Category=[Name.Print], OCGs=[layer])
    pdf.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(AS=[switch]))


def change(path, edit, **options):
    with pikepdf.open(path, allow_overwriting_input=True) as pdf:
        edit(pdf)
        pdf.save(**options)
