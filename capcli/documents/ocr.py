"""Read text from pixels. The engines are loaded on first use."""

import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.errors import UnavailableError
from capcli.geometry import Box

LEAST_CONFIDENCE = 0.6  # below it, most readings are markers and hatching
SURE_CONFIDENCE = 0.9  # a line that is read upside down stays below it
LONG_LINE = 8  # times its height; the check of a line's direction squeezes it to 4, and errs on longer ones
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
    engine = _easyocr() if options.ocr == OcrEngine.EASYOCR else _rapidocr(options.ocr_threads)
    readings = []
    for corners, text, confidence in engine(np.asarray(image)):
        if confidence >= LEAST_CONFIDENCE and text.strip():
            points = np.asarray(corners, float)
            readings.append(Reading(" ".join(text.split()), Box(*points.min(0).tolist(), *points.max(0).tolist())))
    return readings


@cache
def _rapidocr(threads: int) -> _Engine:
    from rapidocr import RapidOCR
    from rapidocr.utils.process_img import get_rotate_crop_image

    reader = RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0.0,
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
        pixels = np.ascontiguousarray(pixels[..., ::-1])
        result: Any = reader(pixels, use_det=True, use_cls=True)
        lines = zip(result.boxes, result.txts, result.scores, strict=True) if getattr(result, "txts", None) else ()
        return [(corners, *either_way_up(pixels, corners, text, confidence)) for corners, text, confidence in lines]

    def either_way_up(pixels: NDArray[np.uint8], corners: Any, text: str, confidence: float) -> tuple[str, float]:
        line = get_rotate_crop_image(pixels, np.asarray(corners, np.float32))
        for turn in (0, 2):
            if confidence < SURE_CONFIDENCE and line.shape[1] > LONG_LINE * line.shape[0]:
                again: Any = reader(np.ascontiguousarray(np.rot90(line, turn)), use_det=False, use_cls=False)
                if getattr(again, "txts", None) and again.scores[0] > confidence:
                    text, confidence = again.txts[0], again.scores[0]
        return text, confidence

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
