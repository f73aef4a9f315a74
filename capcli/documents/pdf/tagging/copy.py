"""Find which figures of a PDF lack alt text, and write a copy that has it."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pikepdf
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name

from capcli.documents.annotation import Changes, Existing, Replacing, Survey, Task
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.tagging import alt, metadata
from capcli.documents.pdf.tagging.matching import figure_elements
from capcli.documents.pdf.tagging.parts import Outline, Role
from capcli.documents.pdf.tagging.pieces import PagePieces
from capcli.documents.pdf.tagging.probe import differing_pages
from capcli.documents.pdf.tagging.repairs import listed, repair
from capcli.documents.pdf.tagging.tagger import Tagger
from capcli.documents.pdf.tagging.tasks import remaining_tasks
from capcli.documents.pdf.tagging.tree import Tree
from capcli.errors import InputError
from capcli.text.language import language_of

# The first in which a viewer follows the tags from link to link.
MIN_VERSION = "1.5"
_OUTDATED = Task(
    "Annotate the original again, since this earlier copy was left as it is and lacks what capcli now writes"
)


def survey(source: str, password: str | None, outline: Outline, replacing: Replacing) -> Survey:
    figures: dict[str, Existing] = {}
    with _open(source, password, outline) as pdf:
        tree = Tree(pdf)
        for page, (number, slots) in zip(pdf.pages, outline.pages.items(), strict=True):
            here = [slot for slot in slots if slot.role is Role.FIGURE]
            figures |= {slot.figure: Existing() for slot in here}
            if here and tree.figures:
                pieces = PagePieces(pdf, tree, page.obj, outline.aside[number])
                pieces.locate([slot.box for slot in slots])
                for name, elements in figure_elements(tree, pieces, here).items():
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
        """If there is nothing to change, the copy has the same bytes."""
        with closing(pdfium.PdfDocument(self.source, options.password)) as shown:
            tasks, redrawn = self._write(changes, options.password, shown, target, ())
            # Text that is split at a link may be placed a hair's breadth off.
            if differing := differing_pages(shown, target, redrawn, options.password):
                tasks, _ = self._write(changes, options.password, shown, target, differing)
                differing = differing_pages(shown, target, differing, options.password)
        if differing:
            raise InputError(
                self.source, f"tags would change how page {differing[0]} looks or reads, so no copy is made"
            )
        return tasks

    def _write(
        self, changes: Changes, password: str | None, shown: pdfium.PdfDocument, target: Path, unsplit: Collection[int]
    ) -> tuple[tuple[Task, ...], list[int]]:
        """What is left to do, and the pages whose instructions were written again."""
        outline, found = self.outline, language_of(self.outline.text)
        with _open(self.source, password, outline) as pdf:
            declared, title = metadata.declared_language(pdf), metadata.stated_title(pdf)
            language = changes.language or declared or found
            tagger = Tagger(pdf, shown, changes.alt_texts)
            was_annotated = tagger.tree.is_capclis
            tagger.tag_pages(outline, unsplit)
            is_set = metadata.write_language(pdf, tagger.tree, language)
            is_asked = tagger.fill(self.replacing, language) or changes.language not in (None, declared)
            mended = [tagger.is_changed, is_set, metadata.write_title(pdf, outline.title), repair(pdf, tagger.tree)]
            mended.append(tagger.tree.declare())
            tasks = (
                *metadata.language_tasks(language, found),
                *metadata.title_tasks(title, outline.title),
                *remaining_tasks(pdf, tagger.tree, outline, tagger.newly_tagged),
            )
            # An annotated copy may have been passed on, and changes only for a new text or language.
            if not (is_asked or (any(mended) and not was_annotated)):
                shutil.copyfile(self.source, target)
                return (_OUTDATED, *tasks) if any(mended) else tasks, []
            pdf.save(target, encryption=pdf.is_encrypted, fix_metadata_version=False, min_version=MIN_VERSION)
        return tasks, tagger.redrawn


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
            if len(pdf.pages) != len(outline.pages):
                raise InputError(source, "the PDF is too damaged to be changed: its list of pages is faulty")
            yield pdf
    except pikepdf.PdfError as error:
        cause = str(error).removeprefix(source).strip(": ")
        raise InputError(source, f"the PDF is too damaged to be changed ({cause})") from error


def _is_signed(pdf: pikepdf.Pdf) -> bool:
    """An empty field for a signature is none."""
    fields = listed(pdf.Root.get(Name.AcroForm), Name.Fields)
    seen = set()
    for field in fields:
        if isinstance(field, Dictionary) and not (field.is_indirect and field.objgen in seen):
            seen.add(field.objgen)
            if isinstance(value := field.get(Name.V), Dictionary) and (
                Name.ByteRange in value or field.get(Name.FT) == Name.Sig
            ):
                return True
            fields += listed(field, Name.Kids)
    return isinstance(permissions := pdf.Root.get(Name.Perms), Dictionary) and bool(permissions.keys())
