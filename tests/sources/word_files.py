"""Write small Word files, with the XML that Word itself writes."""

import zipfile

from tests.sources.projects import COLOURS, plain_png

OFFICE = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": f"{OFFICE}/wordprocessingml/2006/main",
        "r": f"{OFFICE}/officeDocument/2006/relationships",
        "mc": f"{OFFICE}/markup-compatibility/2006",
        "wp": f"{OFFICE}/drawingml/2006/wordprocessingDrawing",
        "a": f"{OFFICE}/drawingml/2006/main",
        "pic": f"{OFFICE}/drawingml/2006/picture",
        "c": f"{OFFICE}/drawingml/2006/chart",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        "wpg": "http://schemas.microsoft.com/office/word/2010/wordprocessingGroup",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)
INCH = 914_400


def run(text):
    return f'<w:r><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*parts, style=None):
    inside = "".join(part if part.startswith("<") else run(part) for part in parts)
    return "<w:p>" + f'<w:pPr><w:pStyle w:val="{style}"/></w:pPr>' * bool(style) + f"{inside}</w:p>"


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{each}"/></w:r>' for each in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText> {instruction} </w:instrText></w:r>{separate}{run(result)}{end}"


def caption(number, *rest, word="Figure"):
    start, end = f'<w:bookmarkStart w:id="{number}" w:name="_Ref{number}"/>', f'<w:bookmarkEnd w:id="{number}"/>'
    return paragraph(start, f"{word} ", field(rf"SEQ {word} \* ARABIC", number), end, *rest, style="Caption")


def drawing(content, alt="", floating=False, width=2 * INCH):
    holder = "wp:anchor" if floating else "wp:inline"
    return (
        f'<w:drawing><{holder}><wp:extent cx="{width}" cy="{INCH}"/><wp:docPr id="1" name="Picture" descr="{alt}"/>'
        f"<a:graphic><a:graphicData>{content}</a:graphicData></a:graphic></{holder}></w:drawing>"
    )


def _place(x, more=""):
    return f'<a:xfrm><a:off x="{x}" y="0"/><a:ext cx="10" cy="10"/>{more}</a:xfrm>'


def _picture(colour, x=0):
    return (
        f'<pic:pic><pic:blipFill><a:blip r:embed="{colour}"/></pic:blipFill><pic:spPr>{_place(x)}</pic:spPr></pic:pic>'
    )


def picture(colour, **options):
    return f"<w:r>{drawing(_picture(colour), **options)}</w:r>"


def _with_fallback(new, old):
    choices = f'<mc:Choice Requires="wps">{new}</mc:Choice><mc:Fallback><w:pict>{old}</w:pict></mc:Fallback>'
    return f"<w:r><mc:AlternateContent>{choices}</mc:AlternateContent></w:r>"


def text_box(content, **options):
    words = f"<w:txbxContent>{content}</w:txbxContent>"
    new = drawing(f"<wps:wsp><wps:txbx>{words}</wps:txbx></wps:wsp>", floating=True, **options)
    return _with_fallback(new, f"<v:shape><v:textbox>{words}</v:textbox></v:shape>")


def group(left, right, words):
    room = _place(0, '<a:chOff x="0" y="0"/><a:chExt cx="30" cy="10"/>')
    label = f"<wps:txbx><w:txbxContent>{paragraph(words)}</w:txbxContent></wps:txbx>"
    parts = f"{_picture(left)}<wps:wsp><wps:spPr>{_place(10)}</wps:spPr>{label}</wps:wsp>{_picture(right, 20)}"
    return _with_fallback(drawing(f"<wpg:wgp><wpg:grpSpPr>{room}</wpg:grpSpPr>{parts}</wpg:wgp>"), "<v:group/>")


CHART = "<w:r>" + drawing('<c:chart r:id="chart"/>') + "</w:r>"


def _chart_part():
    def cached(name, values):
        points = "".join(f'<c:pt idx="{at}"><c:v>{each}</c:v></c:pt>' for at, each in enumerate(values))
        return f"<c:{name}><c:strRef><c:strCache>{points}</c:strCache></c:strRef></c:{name}>"

    series = "".join(
        f"<c:ser>{cached('tx', [name])}{cached('cat', ['North', 'South'])}{cached('val', values)}</c:ser>"
        for name, values in [("Oak", [3, 4.5]), ("Elm", [2, "#N/A"])]
    )
    title = "<c:title><c:tx><c:rich><a:p><a:r><a:t>Height (m)</a:t></a:r></a:p></c:rich></c:tx></c:title>"
    plot = f'<c:barChart><c:barDir val="col"/>{series}<c:axId val="1"/><c:axId val="2"/></c:barChart>'
    axes = f'<c:catAx><c:axId val="1"/></c:catAx><c:valAx><c:axId val="2"/>{title}</c:valAx>'
    return f"<c:chartSpace {NAMESPACES}><c:chart><c:plotArea>{plot}{axes}</c:plotArea></c:chart></c:chartSpace>"


def _relations(*entries):
    listed = "".join(
        f'<Relationship Id="{name}" Type="{OFFICE}/officeDocument/2006/relationships/{kind}" Target="{target}"'
        + ' TargetMode="External"' * target.startswith("file:")
        + "/>"
        for name, kind, target in entries
    )
    return f'<Relationships xmlns="{OFFICE}/package/2006/relationships">{listed}</Relationships>'


def make_docx(path, *paragraphs, parts=None):
    """A picture is red, green or blue, or `linked` to the file linked.png beside the document."""
    pictures = [(name, "image", f"media/{name}.png") for name in COLOURS]
    linked = ("linked", "image", (path.parent / "linked.png").as_uri())
    own = {
        "_rels/.rels": _relations(("main", "officeDocument", "word/document.xml")),
        "word/_rels/document.xml.rels": _relations(*pictures, linked, ("chart", "chart", "charts/chart1.xml")),
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{''.join(paragraphs)}</w:body></w:document>",
        "word/charts/chart1.xml": _chart_part(),
        **{f"word/media/{name}.png": plain_png(name) for name in COLOURS},
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (own | (parts or {})).items():
            archive.writestr(name, content)
    return path


def parts_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
