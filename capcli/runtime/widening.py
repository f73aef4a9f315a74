"""Make a half-precision graph compute in fp32: on a CPU, ONNX Runtime has few kernels for fp16 and fewer for bf16."""

from pathlib import Path

import onnx_ir as ir

HALVES = (ir.DataType.FLOAT16, ir.DataType.BFLOAT16)


def widened(path: Path) -> bytes:
    """The weights stay in their file, and keep their rounding."""
    model = ir.load(path)
    graph = model.graph
    for node in graph:
        if node.op_type == "Cast" and node.attributes.get_int("to") in HALVES:
            node.attributes["to"] = ir.AttrInt64("to", ir.DataType.FLOAT)
    for value in (*graph.inputs, *(output for node in graph for output in node.outputs)):
        if value.dtype in HALVES:
            value.dtype = ir.DataType.FLOAT
    for weight in graph.initializers.values():
        if weight.dtype in HALVES:
            cast = ir.node("Cast", [weight], {"to": ir.DataType.FLOAT}, outputs=[ir.val(f"{weight.name}_fp32")])
            for node, place in weight.uses():
                if node is not cast:
                    node.replace_input_with(place, cast.outputs[0])
            graph.append(cast)
    graph.sort()
    return bytes(ir.to_proto(model).SerializeToString())
