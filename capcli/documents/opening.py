"""Open a file with the reader for its format."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from capcli.documents.document import Document
from capcli.documents.images import ImageDocument
from capcli.documents.limits import PastLimitError
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.document import PdfDocument
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.sniff import Format, format_of
from capcli.errors import LimitError


@contextmanager
def open_document(source: str, options: ReadOptions) -> Iterator[Document]:
    try:
        with ExitStack() as stack:
            yield _open(source, options, stack)
    except PastLimitError as error:
        raise LimitError(source, str(error)) from None
    except RecursionError:
        raise LimitError(source, "its parts are nested too deeply to be read") from None


def _open(source: str, options: ReadOptions, stack: ExitStack) -> Document:
    """The sources' readers are imported only for a source, since most runs have none."""
    found = format_of(source)
    if found is Format.IMAGE:
        return ImageDocument(source, options)
    if found is Format.PDF:
        return PdfDocument(stack.enter_context(closing(PdfReader(source, options.password))), options)
    from capcli.documents.latex.manuscript import read_latex
    from capcli.documents.manuscript.document import ManuscriptDocument
    from capcli.documents.word.manuscript import read_word
    from capcli.documents.word.package import open_package

    manuscript = read_latex(source) if found is Format.LATEX else read_word(stack.enter_context(open_package(source)))
    return ManuscriptDocument(manuscript, options, stack)
