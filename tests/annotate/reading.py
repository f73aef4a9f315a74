"""Read a PDF's tags as a screen reader would, with none of the product's code."""

import ctypes
import re
from collections import defaultdict
from dataclasses import dataclass

import pikepdf
import pypdfium2 as pdfium
import pypdfium2.raw as raw
from pikepdf import Array, Dictionary


@dataclass
class Tag:
    role: str
    alt: str | None
    text: str
    objects: int
    attributes: str


def tags(path, password=""):
    """The elements that hold content, in reading order. Checks the way back from the content, too."""
    with pikepdf.open(path, password=password) as pdf:
        contents = [_marked(page) for page in pdfium.PdfDocument(path, password or None)]
        numbers = {page.obj.objgen: number for number, page in enumerate(pdf.pages)}
        parents = pikepdf.NumberTree(pdf.Root.StructTreeRoot.ParentTree)

        def walk(element, page):
            page, kids = element.get("/Pg", page), element.get("/K", Array())
            kids, found = list(kids) if isinstance(kids, Array) else [kids], []
            inner = [each for each in kids if isinstance(each, Dictionary) and "/S" in each]
            for kid in (each for each in kids if not any(each is other for other in inner)):
                reference = kid if isinstance(kid, Dictionary) else Dictionary(MCID=kid)
                if "/Obj" in reference:
                    assert parents[reference.Obj.StructParent].objgen == element.objgen
                    continue
                stream = reference.get("/Stm", reference.get("/Pg", page))
                assert parents[stream.StructParents][reference.MCID].objgen == element.objgen
                found += contents[numbers[reference.get("/Pg", page).objgen]]["/Stm" in reference, reference.MCID]
            if len(inner) < len(kids):
                alt = str(element.Alt) if "/Alt" in element else None
                yield Tag(str(element.S)[1:], alt, "".join(found), len(found), repr(element.get("/A")))
            for kid in inner:
                assert kid.P.objgen == element.objgen
                yield from walk(kid, page)

        return list(walk(pdf.Root.StructTreeRoot, None))


def spoken(path):
    """The text in the order that it is read, with <Role ...> around each element's."""
    with pikepdf.open(path) as pdf:
        contents = {page.obj.objgen: _marked(shown) for page, shown in zip(pdf.pages, pdfium.PdfDocument(path))}  # noqa: B905

        def say(kid, page):
            if isinstance(kid, int):
                return "".join(contents[page.objgen][False, kid])
            if isinstance(kid, Array):
                return "".join(say(each, page) for each in kid)
            page = kid.get("/Pg", page)
            if "/S" in kid:
                return f"<{str(kid.S)[1:]} {kid.get('/Alt') or say(kid.get('/K', Array()), page)}>"
            return "".join(contents[page.objgen]["/Stm" in kid, kid.MCID]) if "/MCID" in kid else ""

        return re.sub(r"\s+", " ", say(pdf.Root.StructTreeRoot.K, None)).replace(" >", ">")


def markings(path):
    """The marks around each thing that is painted, from the outermost, also through forms."""

    def walk(owner, around):
        marks = [around]
        for operands, operator in pikepdf.parse_content_stream(owner):
            if str(operator) in ("BDC", "BMC"):
                has_id = isinstance(operands[-1], Dictionary) and "/MCID" in operands[-1]
                marks.append(marks[-1] + ("artifact",) * (operands[0] == "/Artifact") + ("content",) * has_id)
            elif str(operator) == "EMC":
                marks.pop()
            elif str(operator) == "Do" and owner.Resources.XObject[operands[0]].Subtype == "/Form":
                yield from walk(owner.Resources.XObject[operands[0]], marks[-1])
            elif str(operator) in ("Do", "Tj", "TJ", "S", "f", "f*", "B", "B*"):
                yield marks[-1]

    with pikepdf.open(path) as pdf:
        return {each for page in pdf.pages for each in walk(page.obj, ())}


def alts(path, password=""):
    return [each.alt for each in tags(path, password) if each.role == "Figure"]


def declared_language(path):
    with pikepdf.open(path) as pdf:
        return str(pdf.Root.Lang)


def looks(path, password=None):
    pages = pdfium.PdfDocument(path, password)
    return [(page.render(1).to_pil().tobytes(), page.get_textpage().get_text_range()) for page in pages]


def _marked(page):
    """The text of each object, by whether it is in a form and by its marked-content id."""
    text_page, found = page.get_textpage(), defaultdict(list)
    for item in page.get_objects():
        buffer = (ctypes.c_ushort * 4096)()
        length = raw.FPDFTextObj_GetText(item, text_page, buffer, ctypes.sizeof(buffer))
        text = bytes(buffer)[: max(length - 2, 0)].decode("utf-16-le")
        found[item.level > 0, raw.FPDFPageObj_GetMarkedContentID(item)].append(text)
    return found
