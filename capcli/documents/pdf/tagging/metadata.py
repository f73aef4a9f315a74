"""What a PDF says of itself: its language and its title."""

import re
import warnings
from collections.abc import Iterator
from typing import Any

import pikepdf
from pikepdf import Dictionary, Name, String

from capcli.documents.annotation import Task
from capcli.documents.pdf.tagging.tree import Tree
from capcli.text.fillers import is_filler
from capcli.text.language import contradicts, language_code

SHARED_WORDS = 0.5  # of a stated title's words are in the printed one, if it is the same
# What a typesetter's job is called: a file, a code, or a range of pages.
_JOB = re.compile(
    r"(?i)microsoft (?:word|powerpoint) - .*|.*\.(?:dvi|tex|docx?|odt|rtf|indd|qxd|qxp|fm|xml|html?|vp)|.* \d+\.\.\d+"
    r"|\S*[\d_]\S*|(?:untitled|document|presentation|powerpoint presentation|slide|template|main|paper)[\s\d-]*"
)


def declared_language(pdf: pikepdf.Pdf) -> str | None:
    return language_code(str(pdf.Root.get(Name.Lang, "")))


def write_language(pdf: pikepdf.Pdf, tree: Tree, language: str | None) -> bool:
    """Whether that has changed anything. An element that only repeated the former language follows the new one."""
    former = pdf.Root.get(Name.Lang)
    if language is None or former == language:
        return False
    for element in tree.elements:
        if former is not None and element.object.get(Name.Lang) == former:
            del element.object.Lang
    pdf.Root.Lang = language
    return True


def language_tasks(declared: str | None, found: str | None) -> Iterator[Task]:
    if declared is None:
        yield Task("Name the language with --lang, since the text does not tell it")
    elif found and contradicts(declared, found):
        yield Task(f"Correct the language with --lang {found}, since the text is not in the declared {declared}")


def stated_title(pdf: pikepdf.Pdf) -> str | None:
    """None also for the name of a file or of a job."""
    info = pdf.trailer.get(Name.Info)
    given = _xmp(pdf).get("dc:title"), info.get(Name.Title) if isinstance(info, Dictionary) else None
    titles = (" ".join(str(each).replace("\0", "").split()) for each in given if isinstance(each, str | String))
    return next((title for title in titles if not (is_filler(title) or _JOB.fullmatch(title))), None)


def write_title(pdf: pikepdf.Pdf, printed: str | None) -> bool:
    """Whether that has changed anything. Viewers are asked to show the title in place of the file's name."""
    given = pdf.Root.get(Name.ViewerPreferences)
    preferences: dict[str, Any] = dict(given.items()) if isinstance(given, Dictionary) else {}
    title = stated_title(pdf) or printed
    if title is None or (_xmp(pdf).get("dc:title") == title and preferences.get("/DisplayDocTitle") is True):
        return False
    is_new = Name.Metadata not in pdf.Root
    # What has no place in XMP stays among the properties.
    with warnings.catch_warnings(action="ignore", category=UserWarning), _xmp(pdf) as xmp:
        if is_new:
            xmp.load_from_docinfo(pdf.docinfo)
        xmp["dc:title"] = title
    # PDF/A wants the two to agree.
    pdf.docinfo.Title = title
    pdf.Root.ViewerPreferences = Dictionary(preferences | {"/DisplayDocTitle": True})
    return True


def title_tasks(stated: str | None, printed: str | None) -> Iterator[Task]:
    if stated is None and printed is None:
        yield Task("Give the document a title in its properties")
    elif stated and printed:
        words, others = (set(re.findall(r"\w+", each.casefold())) for each in (stated, printed))
        if len(words & others) < SHARED_WORDS * min(len(words), len(others)):
            yield Task("Check the title in the document's properties, which is not the printed one")


def _xmp(pdf: pikepdf.Pdf) -> pikepdf.models.PdfMetadata:
    return pdf.open_metadata(set_pikepdf_as_editor=False, update_docinfo=False)
