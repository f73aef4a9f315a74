"""Write a checkpoint as a folder of graphs or engines that needs nothing else to run."""

import logging
import pickle
import shutil
import sys
from pathlib import Path

import numpy as np

from capcli.errors import CapcliError
from capcli.models.card import Card
from capcli.models.families import family_of, load_graphs, load_layout
from capcli.models.layout import Layout
from capcli.runtime.manifest import COPIED_FILES, EMBEDDINGS_FILE, Manifest
from capcli.runtime.options import Precision
from capcli_export.attention import FusedAttention, PortableAttention
from capcli_export.engines import build_engines
from capcli_export.job import Job
from capcli_export.linears import write_graph
from capcli_export.to_onnx import trace_decoder, trace_vision
from capcli_export.verify import Samples

logger = logging.getLogger("capcli")


def export(job: Job, folder: Path) -> Manifest:
    layout = load_layout(job.checkpoint)
    for name in COPIED_FILES:
        shutil.copyfile(job.checkpoint / name, folder / name)
    Card.read(job.checkpoint).write(folder)
    quantized_nodes = _write_graphs(job, layout, folder)
    logger.info("Checking the graphs against torch.")
    samples = Samples(job, layout)
    check = samples.check_graphs(folder)
    if job.engines:
        build_engines(folder, layout, job.engines)
        check = samples.check_engines(folder, job.engines) or check
    manifest = Manifest(job.model, job.runtime, job.precision, quantized_nodes, check, job.engines)
    manifest.write(folder)
    return manifest


def _write_graphs(job: Job, layout: Layout, folder: Path) -> int:
    graphs = load_graphs(job.checkpoint, FusedAttention() if job.is_for_cpu else PortableAttention())
    stored = np.float32 if job.precision is Precision.FP32 else np.float16
    table = np.lib.format.open_memmap(folder / EMBEDDINGS_FILE, "w+", stored, tuple(graphs.embeddings.shape))
    for row, embedding in zip(table, graphs.embeddings, strict=True):
        row[:] = embedding.float().numpy()
    del table

    def floats(precision: Precision) -> Precision:
        return Precision.FP32 if job.is_for_cpu else precision.floats

    logger.info("Writing the vision graph.")
    vision = job.precision.for_vision(family_of(job.checkpoint).vision_overflows_fp16)
    count = write_graph(trace_vision(graphs.vision, layout, floats(vision)), folder / "vision.onnx", vision, job)
    logger.info("Writing the decoder graph.")
    traced = trace_decoder(graphs.decoder, layout, floats(job.precision))
    return count + write_graph(traced, folder / "decoder.onnx", job.precision, job)


if __name__ == "__main__":
    try:
        export(*pickle.load(sys.stdin.buffer))
    except (CapcliError, OSError) as error:
        print(error)
        sys.exit(1)
