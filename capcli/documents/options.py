"""What a caller can choose about reading. The command line imports this for --help, so it stays light."""

from dataclasses import dataclass, field
from enum import StrEnum
from importlib.util import find_spec

from capcli.compared import NOT_COMPARED
from capcli.errors import UnavailableError


class OcrEngine(StrEnum):
    """Who reads the text that a file holds only as pixels or outlines."""

    AUTO = "auto"
    NONE = "none"
    RAPIDOCR = "rapidocr"
    EASYOCR = "easyocr"


@dataclass(frozen=True)
class ReadOptions:
    """How to read one input."""

    password: str | None = field(default=None, repr=False, metadata=NOT_COMPARED)
    ocr: OcrEngine = OcrEngine.AUTO
    context: str | None = None
    """What is known about a lone image. It becomes the figure's paragraphs."""
    ocr_threads: int = field(default=1, metadata=NOT_COMPARED)


def check_ocr_available(engine: OcrEngine) -> None:
    """Fail before any work is done if the engine is not installed."""
    if engine == OcrEngine.NONE:
        return
    package, requirement = ("easyocr", "'capcli[easyocr]'") if engine == OcrEngine.EASYOCR else ("rapidocr", "rapidocr")
    if find_spec(package) is None:
        raise UnavailableError(f"{package} is not installed: run `pip install {requirement}`, or pass --ocr none")
