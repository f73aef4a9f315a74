"""Read a PDF's tags as a screen reader would, with none of the product's code."""

import ctypes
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


def alts(path, password=""):
    return [each.alt for each in tags(path, password) if each.role == "Figure"]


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
