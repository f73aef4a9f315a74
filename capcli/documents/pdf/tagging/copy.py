"""Find which figures of a PDF lack alt text, and write a copy that has it."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pikepdf
from pikepdf import Array, Dictionary, Name

from capcli.documents.annotation import AltText, Changes, Existing, Replacing, Survey, Task
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.tagging import alt
from capcli.documents.pdf.tagging.page import PageTags
from capcli.documents.pdf.tagging.parts import Outline
from capcli.documents.pdf.tagging.probe import first_difference
from capcli.documents.pdf.tagging.tree import Element, Tree
from capcli.errors import InputError

# The first with tags.
MIN_VERSION = "1.4"


def survey(source: str, password: str | None, outline: Outline, replacing: Replacing) -> Survey:
    figures = {slot.figure: Existing() for slots in outline.values() for slot in slots if slot.figure}
    with _open(source, password, outline) as pdf:
        tree = Tree(pdf)
        for number, page in enumerate(pdf.pages, 1):
            if page.obj.objgen in tree.last_on_page and any(slot.figure for slot in outline[number]):
                for name, elements in PageTags(pdf, tree, page.obj, outline[number]).elements.items():
                    texts = filter(None, (alt.text_of(each.object) for each in elements))
                    earlier = filter(None, (alt.recorded(each.object).get(alt.FIGURE) for each in elements))
                    needs_text = not elements or any(alt.gives_way(each.object, replacing) for each in elements)
                    figures[name] = Existing(next(texts, None), needs_text, next(earlier, None))
    return Survey(figures, PdfWriter(source, outline, replacing))


@dataclass(frozen=True)
class PdfWriter:
    source: str
    outline: Outline
    replacing: Replacing

    def write(self, changes: Changes, options: ReadOptions, target: Path) -> tuple[Task, ...]:
        write_copy(self.source, options.password, self.outline, changes.alt_texts, self.replacing, target)
        return ()


def write_copy(
    source: str, password: str | None, outline: Outline, texts: Mapping[str, AltText], replacing: Replacing, copy: Path
) -> None:
    """`texts` are by the figures' ids. If they change nothing, the copy has the same bytes."""
    with _open(source, password, outline) as pdf:
        tree = Tree(pdf)
        elements, redrawn = _tag(pdf, tree, outline, texts) if texts else ({}, [])
        if _fill(elements, texts, replacing):
            tree.declare()
            pdf.save(copy, encryption=pdf.is_encrypted, fix_metadata_version=False, min_version=MIN_VERSION)
            if page := first_difference(Path(source), copy, redrawn, password):
                raise InputError(source, f"tags would change how page {page} looks or reads, so no copy is made")
        else:
            shutil.copyfile(source, copy)


def _tag(
    pdf: pikepdf.Pdf, tree: Tree, outline: Outline, texts: Mapping[str, AltText]
) -> tuple[dict[str, list[Element]], list[int]]:
    """Each figure's elements, and the pages whose instructions were written again for them."""
    elements, redrawn, last = dict[str, list[Element]](), [], None
    for number, page in enumerate(pdf.pages, 1):
        if page.obj.objgen in tree.last_on_page:
            last = tree.last_on_page[page.obj.objgen]
            if not any(slot.figure in texts for slot in outline[number]):
                continue
            tags = PageTags(pdf, tree, page.obj, outline[number])
            if missing := [name for name, found in tags.elements.items() if name in texts and not found]:
                tags.tag_figures(missing)
                redrawn.append(number)
        else:
            tags = PageTags(pdf, tree, page.obj, outline[number])
            last = tags.tag_everything(last)
            redrawn.append(number)
        elements |= tags.elements
    return elements, redrawn


def _fill(elements: Mapping[str, list[Element]], texts: Mapping[str, AltText], replacing: Replacing) -> bool:
    """A figure may have an element for each panel, and one element may hold two figures."""
    wanted, parts = defaultdict(list), dict[Element, list[AltText]]()
    for name, text in texts.items():
        free = [each for each in elements[name] if alt.gives_way(each.object, replacing)]
        for element in free[:1]:
            wanted[element].append(text)
        part = f"Another part of figure {text.label}." if text.label else "Another part of the same figure."
        parts |= {element: [replace(text, text=part)] for element in free[1:]}
    changes = [
        alt.write_text(element.object, replace(some[0], text=" ".join(each.text for each in some)))
        for element, some in (parts | wanted).items()
    ]
    return any(changes)


@contextmanager
def _open(source: str, password: str | None, outline: Outline) -> Iterator[pikepdf.Pdf]:
    try:
        with pikepdf.open(source, password=password or "") as pdf:
            if _is_signed(pdf):
                raise InputError(source, "the PDF is signed, and a change would break its signature")
            if pdf.is_encrypted and not (pdf.allow.modify_other or pdf.owner_password_matched):
                raise InputError(
                    source, "the PDF's permissions forbid changes: give its owner's password with --password"
                )
            if len(pdf.pages) != len(outline):
                raise InputError(source, "the PDF is too damaged to be changed: its list of pages is faulty")
            yield pdf
    except pikepdf.PdfError as error:
        cause = str(error).removeprefix(source).strip(": ")
        raise InputError(source, f"the PDF is too damaged to be changed ({cause})") from error


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    """An empty field for a signature is none."""
    fields = _listed(pdf.Root.get(Name.AcroForm), Name.Fields)
    seen = set()
    for field in fields:
        if isinstance(field, Dictionary) and not (field.is_indirect and field.objgen in seen):
            seen.add(field.objgen)
            if isinstance(value := field.get(Name.V), Dictionary) and (
                Name.ByteRange in value or field.get(Name.FT) == Name.Sig
            ):
                return True
            fields += _listed(field, Name.Kids)
    return isinstance(permissions := pdf.Root.get(Name.Perms), Dictionary) and bool(permissions.keys())


def _listed(holder: object, key: Name) -> list[object]:
    found = holder.get(key) if isinstance(holder, Dictionary) else None
    return list(found.as_list()) if isinstance(found, Array) else []
