"""Open a file with the reader for its format."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from capcli.documents.document import Document
from capcli.documents.images import ImageDocument
from capcli.documents.limits import PastLimitError
from capcli.documents.options import ReadOptions
from capcli.documents.pdf.document import PdfDocument
from capcli.documents.pdf.page.reader import PdfReader
from capcli.documents.sniff import is_image
from capcli.errors import LimitError


@contextmanager
def open_document(source: str, options: ReadOptions) -> Iterator[Document]:
    """Open a PDF or an image, whatever its name ends in."""
    try:
        if is_image(source):
            yield ImageDocument(source, options)
        else:
            with closing(PdfReader(source, options.password)) as reader:
                yield PdfDocument(reader, options)
    except PastLimitError as error:
        raise LimitError(source, str(error)) from None
