"""Write a checkpoint as a folder of ONNX graphs that needs nothing else to run."""

import json
import os
import shutil
import sys
from pathlib import Path

import onnx_ir as ir

from capcli.errors import CapcliError
from capcli.models.card import Card
from capcli.models.families import load_graphs, load_layout
from capcli.runtime.options import Precision
from capcli_export import int8
from capcli_export.attention import FusedAttention, PortableAttention
from capcli_export.cache import EXPORT_VERSION
from capcli_export.to_onnx import trace_graphs
from capcli_export.verify import check_export, sample_figure


def export(checkpoint: Path, folder: Path, precision: Precision) -> None:
    folder.mkdir()
    quantized_layers = _write_graphs(checkpoint, folder, precision)
    for name in ("config.json", "tokenizer.json"):
        shutil.copyfile(checkpoint / name, folder / name)
    Card.read(checkpoint).write(folder)
    manifest = {
        "version": EXPORT_VERSION,
        "precision": precision,
        "quantized_layers": quantized_layers,
        "logit_error": check_export(checkpoint, folder, precision),
    }
    (folder / "export.json").write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
    for path in folder.iterdir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())


def _write_graphs(checkpoint: Path, folder: Path, precision: Precision) -> int:
    layout = load_layout(checkpoint)
    graphs = load_graphs(checkpoint, FusedAttention() if precision is Precision.INT8 else PortableAttention())
    quantized_layers = 0
    for name, model in trace_graphs(graphs, layout.shape, layout.patches(sample_figure())):
        if precision is Precision.INT8:
            quantized_layers += int8.quantize(model)
        ir.save(model, folder / f"{name}.onnx", external_data=f"{name}.data")
    return quantized_layers


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), Path(sys.argv[2]), Precision(sys.argv[3]))
    except (CapcliError, OSError) as error:
        print(error)
        sys.exit(1)
