"""Add nodes to an ONNX graph, and send its weights to their file as they come."""

from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

# Smaller tensors stay in the graph, where shape inference can read them.
MIN_EXTERNAL_BYTES = 1024
# ONNX Runtime maps a tensor, and does not copy it, if it starts on a page.
PAGE = 4096


class GraphWriter:
    def __init__(self, graph: ir.Graph, weights: BinaryIO) -> None:
        self._graph, self._file = graph, weights
        self._new_nodes: list[ir.Node] = []

    def node(self, operator: str, *inputs: ir.Value | None, domain: str = "", **attributes: int) -> ir.Value:
        if domain:
            self._graph.opset_imports[domain] = 1
        self._new_nodes.append(ir.node(operator, inputs, attributes, domain=domain))
        return self._new_nodes[-1].outputs[0]

    def constant(self, array: NDArray[Any] | ir.TensorProtocol) -> ir.Value:
        name = f"constant_{len(self._graph.initializers)}"
        value = ir.val(name, const_value=self.store(ir.tensor(array), name))
        self._graph.register_initializer(value)
        return value

    def integers(self, *values: int) -> ir.Value:
        return self.constant(np.array(values, np.int64))

    def store(self, tensor: ir.TensorProtocol, name: str) -> ir.TensorProtocol:
        if isinstance(tensor, ir.ExternalTensor) or tensor.nbytes < MIN_EXTERNAL_BYTES:
            tensor.name = name
            return tensor
        self._file.write(bytes(-self._file.tell() % PAGE))
        path, offset = Path(self._file.name), self._file.tell()
        self._file.write(tensor.tobytes())
        return ir.ExternalTensor(
            path.name,
            offset,
            tensor.nbytes,
            tensor.dtype,
            shape=ir.Shape(tensor.shape.numpy()),
            name=name,
            base_dir=path.parent,
        )

    def replace(self, old: ir.Node, output: ir.Value) -> None:
        """Put the nodes made since the last call in the place of one."""
        ir.convenience.replace_nodes_and_values(self._graph, old, [old], self._new_nodes, old.outputs, [output])
        self._new_nodes = []
