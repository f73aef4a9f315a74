"""Read text from pixels. The engines are loaded on first use."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.errors import UnavailableError
from capcli.pdf.geometry import Box
from capcli.pdf.options import OcrEngine, ReadOptions, check_ocr_available

LEAST_CONFIDENCE = 0.6  # below it, most readings are markers and hatching
LONGEST_SIDE = 2_000  # pixels; a whole page of small print reads well at this size


class Reading(NamedTuple):
    """One line of text, with its box in pixels."""

    text: str
    box: Box


_Engine = Callable[[NDArray[np.uint8]], list[tuple[Any, str, float]]]


def read_text(image: Image.Image, options: ReadOptions) -> list[Reading]:
    """The lines of text in an RGB image, from the top down."""
    if options.ocr == OcrEngine.NONE or min(image.size) < 8 or max(image.size) > 60 * min(image.size):
        return []
    check_ocr_available(options.ocr)
    engine = _easyocr() if options.ocr == OcrEngine.EASYOCR else _rapidocr(options.threads)
    readings = []
    for corners, text, confidence in engine(np.asarray(image)):
        if confidence >= LEAST_CONFIDENCE and text.strip():
            points = np.asarray(corners, float)
            readings.append(Reading(" ".join(text.split()), Box(*points.min(0).tolist(), *points.max(0).tolist())))
    return readings


@cache
def _rapidocr(threads: int) -> _Engine:
    from rapidocr import RapidOCR

    reader = RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.max_side_len": LONGEST_SIDE,
            # The default enlarges every image to 736 pixels on its short side, which triples the work on wide plots.
            "Det.limit_type": "max",
            "Det.limit_side_len": LONGEST_SIDE,
            # Lines that are cut out as tightly as the default does lose letters.
            "Det.unclip_ratio": 2.0,
            "Rec.rec_batch_num": 1,
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )

    def read(pixels: NDArray[np.uint8]) -> list[tuple[Any, str, float]]:
        result: Any = reader(np.ascontiguousarray(pixels[..., ::-1]))
        return list(zip(result.boxes, result.txts, result.scores, strict=True)) if getattr(result, "txts", None) else []

    return read


@cache
def _easyocr() -> _Engine:
    import easyocr
    import torch

    try:
        reader = easyocr.Reader(["en"], gpu=torch.cuda.is_available(), verbose=False)
    except OSError as error:
        raise UnavailableError(f"easyocr could not download its models ({error}): pass --ocr rapidocr") from None

    def read(pixels: NDArray[np.uint8]) -> list[tuple[Any, str, float]]:
        with warnings.catch_warnings(action="ignore"):
            return list(reader.readtext(pixels))

    return read
