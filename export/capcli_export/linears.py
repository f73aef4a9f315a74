"""Write a traced graph to its files, with each linear layer in the precision that was asked for."""

from pathlib import Path

import onnx_ir as ir
from onnx_ir.passes import common
from onnx_ir.tensor_adapters import TorchTensor
from torch import Tensor

from capcli.runtime.options import Precision
from capcli_export import weight_only
from capcli_export.graph_writer import GraphWriter
from capcli_export.int8 import RotatedInt8
from capcli_export.job import Job
from capcli_export.to_onnx import PLACEHOLDER_DOMAIN, Traced


def write_graph(traced: Traced, path: Path, precision: Precision, job: Job) -> int:
    """Returns how many layers were quantized."""
    model, graph, dtype = traced.model, traced.model.graph, traced.dtype
    placeholders = [node for node in graph if node.domain == PLACEHOLDER_DOMAIN]
    with path.with_suffix(".data").open("wb") as file:
        writer = GraphWriter(graph, file)
        rotated = RotatedInt8(writer)

        def floats(tensor: Tensor) -> ir.Value:
            return writer.constant(TorchTensor(tensor.to(dtype).contiguous()))

        for node in placeholders:
            name, rows = node.attributes["layer"].as_string(), node.inputs[0]
            layer, bits = traced.linears[name], precision.for_layer(name)
            assert rows is not None
            if bits is Precision.INT4 and layer.in_features % weight_only.BLOCK == 0:
                int4 = weight_only.int4_for_cpu if job.is_for_cpu else weight_only.int4_for_tensorrt
                output = int4(writer, rows, layer.weight, dtype)
            elif bits.is_quantized and job.is_for_cpu:
                output = rotated.multiply(rows, layer.weight)
            elif bits.is_quantized:
                output = weight_only.int8_for_tensorrt(writer, rows, layer.weight, dtype)
            else:
                output = writer.node("Gemm", rows, floats(layer.weight), transB=1)
            writer.replace(node, output if layer.bias is None else writer.node("Add", output, floats(layer.bias)))

        del graph.opset_imports[PLACEHOLDER_DOMAIN]
        common.RemoveUnusedNodesPass()(model)
        common.NameFixPass()(model)
        for name, value in graph.initializers.items():
            assert value.const_value is not None
            value.const_value = writer.store(value.const_value, name)
    ir.save(model, path)
    return len(placeholders) if precision.is_quantized else 0
