"""The networks that find lines of text and read them."""

import warnings
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

import cv2
import numpy as np

from capcli.documents.ocr.strips import Pixels, Strip
from capcli.documents.options import OcrEngine, ReadOptions, check_ocr_available
from capcli.errors import UnavailableError

LEAST_CONFIDENCE = 0.6  # below it, most readings are markers and hatching
SURE_CONFIDENCE = 0.9  # a line that is read upside down stays below it
STRIDE = 32  # pixels; the detector takes sides that are multiples of it
TEXT_PIXEL, TEXT_LINE = 0.3, 0.5  # the detector's scores for a pixel, and for a line on average
REGROWTH = 2.0  # the detector marks the middle of a line; grown by less, lines lose letters
KEPT_MEMORY = 600_000  # pixels; the memory that a larger image took is given back
MOST_LINES = 1_000
LINE_HEIGHT = 48  # pixels, as the recognizer was trained
SHORTEST_LINE, LONGEST_LINE = 40, 4_000  # pixels at that height


class Engine(Protocol):
    def find(self, pixels: Pixels, scale: float) -> list[Strip]:
        """The lines of an RGB image, looked for in a copy of `scale` times its size."""

    def read(self, line: Pixels) -> tuple[str, float]:
        """The text of one upright line, and the confidence in it."""


def engine_for(options: ReadOptions) -> Engine:
    check_ocr_available(options.ocr)
    return _easyocr() if options.ocr == OcrEngine.EASYOCR else _rapidocr(options.ocr_threads)


class _RapidOcr:
    """RapidOCR's two networks, run directly: its own pipeline pads every line to the width of a sentence."""

    def __init__(self, threads: int) -> None:
        package = find_spec("rapidocr")
        assert package is not None and package.origin is not None
        models = Path(package.origin).parent / "models"
        self._detector = _session(_without_denormals(max(models.glob("*_det_*.onnx")).read_bytes()), threads)
        self._recognizer = _session(max(models.glob("*_rec_*.onnx")).read_bytes(), threads)
        self._letters = ["", *self._recognizer.get_modelmeta().custom_metadata_map["character"].splitlines(), " "]

    def find(self, pixels: Pixels, scale: float) -> list[Strip]:
        height, width = (max(round(side * scale), 1) for side in pixels.shape[:2])
        small = _resized(pixels, width, height)
        small = cv2.copyMakeBorder(small, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE)
        scores = _run(self._detector, small)[0, :height, :width]
        marked = cv2.dilate((scores > TEXT_PIXEL).astype(np.uint8), np.ones((2, 2), np.uint8))
        strips = []
        for outline in cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0][:MOST_LINES]:
            core = Strip.around(outline)
            if min(core.length, core.height) >= 3 and core.cut(scores).mean() >= TEXT_LINE:
                margin = REGROWTH * core.length * core.height / (2 * (core.length + core.height))
                x, y, length, thickness, angle = core.padded(margin, margin)
                strips.append(Strip(x / scale, y / scale, length / scale, thickness / scale, angle))
        return strips

    def read(self, line: Pixels) -> tuple[str, float]:
        width = min(max(round(LINE_HEIGHT * line.shape[1] / line.shape[0]), 1), LONGEST_LINE)
        line = _resized(line, width, LINE_HEIGHT)
        line = cv2.copyMakeBorder(line, 0, 0, 0, max(SHORTEST_LINE - width, 0), cv2.BORDER_REPLICATE)
        chances = _run(self._recognizer, line)
        best = chances.argmax(axis=1)
        # A letter spans several steps, and a blank parts it from its repeat.
        steps = np.flatnonzero((best != 0) & (best != np.r_[0, best[:-1]]))
        text = "".join(self._letters[index] for index in best[steps])
        return " ".join(text.split()), float(chances[steps, best[steps]].mean()) if len(steps) else 0.0


def _session(model: bytes, threads: int) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 4
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _without_denormals(model: bytes) -> bytes:
    """Such tiny weights add nothing, and cost an x86 processor two thirds of the detector's time.

    The fields are read by their numbers in ONNX's format, since importing `onnx` takes longer than a figure does.
    """
    from google.protobuf.empty_pb2 import Empty  # type: ignore[import-untyped]
    from google.protobuf.unknown_fields import UnknownFieldSet  # type: ignore[import-untyped]

    def fields(message: bytes, number: int) -> list[Any]:
        return [field.data for field in UnknownFieldSet(Empty.FromString(message)) if field.field_number == number]

    graph, initializer, data_type, raw_data, float32 = 7, 5, 2, 9, 1
    cleaned = bytearray(model)
    for tensor in fields(fields(model, graph)[0], initializer):
        for data in fields(tensor, raw_data) if fields(tensor, data_type) == [float32] else ():
            if (is_denormal := abs(np.frombuffer(data, "<f4")) < np.finfo(np.float32).tiny).any():
                np.frombuffer(cleaned, "<f4", len(is_denormal), model.index(data))[is_denormal] = 0
    return bytes(cleaned)


def _resized(pixels: Pixels, width: int, height: int) -> Pixels:
    method = cv2.INTER_AREA if height < pixels.shape[0] else cv2.INTER_LINEAR
    return cv2.resize(pixels, (width, height), interpolation=method)


def _run(session: Any, pixels: Pixels) -> Pixels:
    import onnxruntime

    options = onnxruntime.RunOptions()
    if pixels.shape[0] * pixels.shape[1] > KEPT_MEMORY:
        options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
    batch = cv2.dnn.blobFromImage(pixels, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)
    return np.asarray(session.run(None, {session.get_inputs()[0].name: batch}, options)[0][0])


class _EasyOcr:
    def __init__(self) -> None:
        import easyocr
        import torch

        try:
            self._reader = easyocr.Reader(["en"], gpu=torch.cuda.is_available(), verbose=False)
        except OSError as error:
            raise UnavailableError(f"easyocr could not download its models ({error}): pass --ocr rapidocr") from None

    def find(self, pixels: Pixels, scale: float) -> list[Strip]:
        with warnings.catch_warnings(action="ignore"):
            (level,), (slanted,) = self._reader.detect(pixels, min_size=0, mag_ratio=scale)
        return [
            Strip.around(np.asarray(corners))
            for corners in (*([(a, c), (b, c), (b, d), (a, d)] for a, b, c, d in level), *slanted)
        ]

    def read(self, line: Pixels) -> tuple[str, float]:
        with warnings.catch_warnings(action="ignore"):
            found = self._reader.recognize(cv2.cvtColor(line, cv2.COLOR_RGB2GRAY))
        return (" ".join(found[0][1].split()), float(found[0][2])) if found else ("", 0.0)


_rapidocr, _easyocr = cache(_RapidOcr), cache(_EasyOcr)
